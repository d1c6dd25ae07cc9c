//! Hash aggregation, for the combiner and the reducer.
//!
//! An [`Aggregator`] gives each distinct key a dense group number. Each of its [`AggregateCall`]s
//! then updates one state per group, a whole batch at a time. The plan says whether a call reads rows
//! or partial states, and which of the two it gives, so the same code serves before and after a
//! shuffle.

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::{Batch, GroupKeys, labelled};
use mrsql_functions::aggregates::{Accumulator, Groups, accumulator};
use mrsql_functions::eval::Evaluators;
use mrsql_planner::expr::SortKey;
use mrsql_planner::plan::{Aggregate, Grouping};
use mrsql_planner::{Column, Expr, Type};

/// One aggregate function, with what feeds it.
pub struct AggregateCall {
    pub accumulator: Box<dyn Accumulator>,
    /// The arguments, followed by the keys of the call's own `ORDER BY`; or else the partial states.
    pub inputs: Evaluators,
    /// The condition of the call's `FILTER`, if it has one and reads rows.
    pub filter: Evaluators,
    result_type: Type,
    reads_states: bool,
    gives_states: bool,
}

impl AggregateCall {
    pub fn new(call: &Aggregate, columns: &[Column], clock: &Clock) -> Result<AggregateCall> {
        let mut inputs: Vec<&Expr> = vec![];
        let mut filter: Option<&Expr> = None;
        if let Some(states) = &call.merges {
            inputs.push(states);
        } else {
            inputs.extend(&call.args);
            inputs.extend(call.order.iter().map(|key| &key.expr));
            filter = call.filter.as_ref();
        }
        Ok(AggregateCall {
            accumulator: accumulator(call)?,
            inputs: Evaluators::new(inputs, columns, clock)?,
            filter: Evaluators::new(filter, columns, clock)?,
            result_type: call.ty.clone(),
            reads_states: call.merges.is_some(),
            gives_states: call.partial,
        })
    }

    /// Adds each row of a batch to its group.
    fn update(&mut self, groups: Groups, batch: &Batch) -> Result<()> {
        if self.reads_states {
            let inputs = self.inputs.columns(batch)?;
            return self.accumulator.merge(groups, &inputs[0]);
        }
        if !self.filter.is_empty() {
            let passing = self.filter.all_true(batch)?;
            if passing.count_set_bits() < batch.rows {
                // The arguments of the other rows are never computed, and so raise no error.
                let inputs = self.inputs.columns_where(batch, &passing)?;
                let ids: Vec<u32> = passing.set_indices().map(|row| groups.ids[row]).collect();
                let passing_groups = Groups {
                    ids: &ids,
                    count: groups.count,
                };
                return self.accumulator.update(passing_groups, &inputs);
            }
        }
        let inputs = self.inputs.columns(batch)?;
        self.accumulator.update(groups, &inputs)
    }

    /// Gives each group's partial state or result, as the plan asks, and starts afresh.
    fn take(&mut self, group_count: usize) -> Result<ArrayRef> {
        if self.gives_states {
            self.accumulator.states(group_count)
        } else {
            self.finish(group_count)
        }
    }

    /// Gives each group's result, and starts afresh.
    pub fn finish(&mut self, group_count: usize) -> Result<ArrayRef> {
        let results = self.accumulator.finish(group_count)?;
        Ok(labelled(results, &self.result_type))
    }
}

/// A second reading of the rows, in sorted order, which spares some calls from holding their values.
///
/// `median(x)`, for example, counts each group's rows the first time. The second time they come in
/// the order of `x`, and it keeps only the middle ones.
pub struct SortedPass {
    /// The order in which the rows must come.
    pub key: SortKey,
    /// The calls that take part, by their positions in the grouping.
    pub calls: Vec<usize>,
}

/// The sorted passes that a grouping can make use of. Calls on the same argument share one.
pub fn sorted_passes(grouping: &Grouping) -> Result<Vec<SortedPass>> {
    let mut passes: Vec<SortedPass> = vec![];
    for (index, (_, call)) in grouping.aggregates.iter().enumerate() {
        let works_in_passes = accumulator(call)?.start_pass();
        if !works_in_passes {
            continue;
        }
        let key = SortKey::ascending(call.args[0].clone());
        match passes.iter_mut().find(|pass| pass.key == key) {
            Some(pass) => pass.calls.push(index),
            None => passes.push(SortedPass {
                key,
                calls: vec![index],
            }),
        }
    }
    Ok(passes)
}

/// The groups of a `GROUP BY`, with the states of its aggregates.
pub struct Aggregator {
    keys: Evaluators,
    groups: GroupKeys,
    calls: Vec<AggregateCall>,
}

impl Aggregator {
    pub fn new(grouping: &Grouping, columns: &[Column], clock: &Clock) -> Result<Aggregator> {
        let key_exprs = grouping.keys.iter().map(|(_, key)| key);
        let keys = Evaluators::new(key_exprs, columns, clock)?;
        let key_types = grouping.keys.iter().map(|(column, _)| column.ty());
        let mut calls = vec![];
        for (_, call) in &grouping.aggregates {
            calls.push(AggregateCall::new(call, columns, clock)?);
        }
        Ok(Aggregator {
            keys,
            groups: GroupKeys::new(key_types),
            calls,
        })
    }

    pub fn group_count(&self) -> usize {
        self.groups.count()
    }

    /// The memory that the keys and the states take.
    pub fn bytes(&self) -> usize {
        let states = self.calls.iter().map(|call| call.accumulator.bytes());
        self.groups.bytes() + states.sum::<usize>()
    }

    /// Makes room for so many groups, so that the table need not grow step by step.
    pub fn reserve(&mut self, groups: usize) {
        self.groups.reserve(groups);
    }

    /// Adds the rows to every call.
    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        let ids = self.group_ids(batch)?;
        self.update_all(&ids, self.groups.count(), batch)
    }

    /// Has a pass's calls start their next reading of the rows.
    pub fn start_pass(&mut self, pass: &SortedPass) {
        for &index in &pass.calls {
            self.calls[index].accumulator.start_pass();
        }
    }

    /// Adds the rows only to a pass's calls.
    pub fn push_to_pass(&mut self, pass: &SortedPass, batch: &Batch) -> Result<()> {
        let ids = self.group_ids(batch)?;
        let groups = Groups {
            ids: &ids,
            count: self.groups.count(),
        };
        for &index in &pass.calls {
            self.calls[index].update(groups, batch)?;
        }
        Ok(())
    }

    /// Gives a row for each group so far, and starts afresh. Without keys there is always one group,
    /// even of no rows.
    pub fn take(&mut self) -> Result<Batch> {
        let group_count = if self.keys.is_empty() {
            1
        } else {
            self.groups.count()
        };
        if group_count == 0 {
            return Ok(Batch::default());
        }
        let keys = self.groups.take_columns()?;
        self.take_beside(keys, group_count)
    }

    /// Makes a group of each row, without looking for equal keys. The aggregator must be empty.
    pub fn pass_through(&mut self, batch: &Batch) -> Result<Batch> {
        let ids: Vec<u32> = (0..batch.rows as u32).collect();
        self.update_all(&ids, batch.rows, batch)?;
        let keys = self.keys.columns(batch)?;
        self.take_beside(keys, batch.rows)
    }

    /// Each row's group. A new key gets the next number.
    fn group_ids(&mut self, batch: &Batch) -> Result<Vec<u32>> {
        let keys = self.keys.columns(batch)?;
        self.groups.insert(&keys, batch.rows)
    }

    fn update_all(&mut self, ids: &[u32], count: usize, batch: &Batch) -> Result<()> {
        for call in &mut self.calls {
            call.update(Groups { ids, count }, batch)?;
        }
        Ok(())
    }

    /// The groups' keys, followed by a column from each call.
    fn take_beside(&mut self, keys: Vec<ArrayRef>, group_count: usize) -> Result<Batch> {
        let mut columns = keys;
        for call in &mut self.calls {
            columns.push(call.take(group_count)?);
        }
        Ok(Batch::new(columns, group_count))
    }
}
