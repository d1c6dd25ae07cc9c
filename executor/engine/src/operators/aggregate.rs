//! Hash aggregation, for the combiner and the reducer.

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::{Batch, GroupKeys, labelled};
use mrsql_functions::aggregates::{Accumulator, Groups, accumulator};
use mrsql_functions::eval::Evaluators;
use mrsql_planner::expr::SortKey;
use mrsql_planner::plan::{Aggregate, Grouping};
use mrsql_planner::{Column, Type};

pub struct Aggregator {
    keys: Evaluators,
    table: GroupKeys,
    calls: Vec<Call>,
}

/// One aggregate, with what feeds it.
pub struct Call {
    pub accumulator: Box<dyn Accumulator>,
    pub inputs: Evaluators,
    pub filter: Evaluators,
    result: Type,
    merges: bool,
    partial: bool,
}

impl Call {
    pub fn new(call: &Aggregate, columns: &[Column], clock: &Clock) -> Result<Call> {
        let inputs: Vec<_> = match &call.merges {
            Some(states) => vec![states],
            None => call
                .args
                .iter()
                .chain(call.order.iter().map(|key| &key.expr))
                .collect(),
        };
        Ok(Call {
            accumulator: accumulator(call)?,
            inputs: Evaluators::new(inputs, columns, clock)?,
            filter: Evaluators::new(
                call.filter.iter().filter(|_| call.merges.is_none()),
                columns,
                clock,
            )?,
            result: call.ty.clone(),
            merges: call.merges.is_some(),
            partial: call.partial,
        })
    }

    fn update(&mut self, groups: Groups, batch: &Batch) -> Result<()> {
        if self.merges {
            return self
                .accumulator
                .merge(groups, &self.inputs.columns(batch)?[0]);
        }
        let passing = (!self.filter.is_empty())
            .then(|| self.filter.all_true(batch))
            .transpose()?;
        let Some(passing) = passing.filter(|passing| passing.count_set_bits() < batch.rows) else {
            return self
                .accumulator
                .update(groups, &self.inputs.columns(batch)?);
        };
        let ids: Vec<u32> = passing.set_indices().map(|row| groups.ids[row]).collect();
        self.accumulator.update(
            Groups {
                ids: &ids,
                ..groups
            },
            &self.inputs.columns_where(batch, &passing)?,
        )
    }

    fn take(&mut self, count: usize) -> Result<ArrayRef> {
        if self.partial {
            self.accumulator.states(count)
        } else {
            self.finish(count)
        }
    }

    /// The aggregate's result for each of so many groups.
    pub fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        Ok(labelled(self.accumulator.finish(count)?, &self.result))
    }
}

/// The orders in which two passes can take the place of holding rows, each with the positions of its calls.
pub fn pass_orders(grouping: &Grouping) -> Result<Vec<(SortKey, Vec<usize>)>> {
    let mut orders: Vec<(SortKey, Vec<usize>)> = vec![];
    for (at, (_, call)) in grouping.aggregates.iter().enumerate() {
        if accumulator(call)?.start_pass() {
            let key = SortKey::ascending(call.args[0].clone());
            match orders.iter_mut().find(|(known, _)| *known == key) {
                Some((_, calls)) => calls.push(at),
                None => orders.push((key, vec![at])),
            }
        }
    }
    Ok(orders)
}

impl Aggregator {
    pub fn new(grouping: &Grouping, columns: &[Column], clock: &Clock) -> Result<Aggregator> {
        Ok(Aggregator {
            keys: Evaluators::new(grouping.keys.iter().map(|(_, key)| key), columns, clock)?,
            table: GroupKeys::new(grouping.keys.iter().map(|(column, _)| column.ty())),
            calls: grouping
                .aggregates
                .iter()
                .map(|(_, call)| Call::new(call, columns, clock))
                .collect::<Result<_>>()?,
        })
    }

    pub fn groups(&self) -> usize {
        self.table.count()
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes()
            + self
                .calls
                .iter()
                .map(|call| call.accumulator.bytes())
                .sum::<usize>()
    }

    pub fn expect(&mut self, groups: usize) {
        self.table.reserve(groups);
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        let ids = self.table.insert(&self.keys.columns(batch)?, batch.rows)?;
        let groups = Groups {
            ids: &ids,
            count: self.table.count(),
        };
        self.calls
            .iter_mut()
            .try_for_each(|call| call.update(groups, batch))
    }

    /// Has the calls at these positions start their next pass.
    pub fn start_pass(&mut self, calls: &[usize]) {
        calls
            .iter()
            .for_each(|at| _ = self.calls[*at].accumulator.start_pass());
    }

    pub fn push_to(&mut self, calls: &[usize], batch: &Batch) -> Result<()> {
        let ids = self.table.insert(&self.keys.columns(batch)?, batch.rows)?;
        let groups = Groups {
            ids: &ids,
            count: self.table.count(),
        };
        calls
            .iter()
            .try_for_each(|at| self.calls[*at].update(groups, batch))
    }

    /// Gives the groups so far, and starts afresh. Without keys there is always one.
    pub fn take(&mut self) -> Result<Batch> {
        let count = if self.keys.is_empty() {
            1
        } else {
            self.table.count()
        };
        if count == 0 {
            return Ok(Batch::default());
        }
        let keys = self.table.take_columns()?;
        self.with_results(keys, count)
    }

    /// Makes a group of each row, without looking for equal keys. The table must be empty.
    pub fn pass_through(&mut self, batch: &Batch) -> Result<Batch> {
        let ids: Vec<u32> = (0..batch.rows as u32).collect();
        self.calls.iter_mut().try_for_each(|call| {
            call.update(
                Groups {
                    ids: &ids,
                    count: batch.rows,
                },
                batch,
            )
        })?;
        self.with_results(self.keys.columns(batch)?, batch.rows)
    }

    fn with_results(&mut self, mut columns: Vec<ArrayRef>, count: usize) -> Result<Batch> {
        for call in &mut self.calls {
            columns.push(call.take(count)?);
        }
        Ok(Batch::new(columns, count))
    }
}
