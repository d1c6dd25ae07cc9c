//! Makes two aggregations of one with `DISTINCT`, so that both can use a combiner and spread over all partitions.
//!
//! `SELECT action, count(DISTINCT ip), sum(ms) ... GROUP BY action` becomes
//!
//! ```text
//! inner   by action, ip: the partial state of sum(ms)
//! outer   by action:     count(ip), and the merged states of the sum
//! ```
//!
//! With different distinct arguments, as in `count(DISTINCT ip), count(DISTINCT url)`, each row is first copied once
//! for each: `(ip, NULL, 0)` and `(NULL, url, 1)`. Each aggregate then counts only the copies with its own number.

use crate::column::Column;
use crate::expr::{Comparison, Expr};
use crate::plan::{Aggregate, Grouping, Node, Plan, firsts, plain_keys};
use crate::types::Type;

pub(super) fn split_distinct_aggregates(plan: Plan) -> Plan {
    plan.transform_up(&mut |mut plan| match plan.node {
        Node::Aggregate(grouping) if can_split(&grouping) => split(plan.inputs.remove(0), grouping),
        _ => plan,
    })
}

fn can_split(grouping: &Grouping) -> bool {
    let has_distinct = grouping.calls().any(|call| call.distinct);
    has_distinct
        && grouping
            .calls()
            .all(|call| call.combines && call.order.is_empty())
}

fn split(input: Plan, grouping: Grouping) -> Plan {
    let sets = DistinctSets::of(&grouping);
    let keys: Vec<Column> = firsts(&grouping.keys).collect();
    let mut outer = Grouping {
        keys: plain_keys(&keys),
        aggregates: vec![],
    };
    let mut inner = Grouping {
        keys: grouping.keys,
        aggregates: vec![],
    };
    let input = sets.add_keys(input, &mut inner);

    for (column, mut call) in grouping.aggregates {
        if let Some(number) = sets.number_of(&call) {
            sets.read_from_keys(&mut call, number);
            outer.aggregates.push((column, call));
        } else {
            // An ordinary aggregate must see each row once, and any one of the copies will do.
            sets.restrict_to_copy(&mut call, 0);
            let (partial, merging) = call.split();
            inner.aggregates.push(partial);
            outer.aggregates.push((column, merging));
        }
    }
    input
        .then(Node::Aggregate(inner))
        .then(Node::Aggregate(outer))
}

/// The different things of which a grouping counts distinct values.
struct DistinctSets {
    sets: Vec<DistinctSet>,
    /// With several sets, the column that says which set a copy of a row is for.
    copy_number: Option<Column>,
}

struct DistinctSet {
    /// See [`identity`].
    values: Vec<Expr>,
    /// The keys of the inner grouping that hold those values.
    columns: Vec<Column>,
}

impl DistinctSets {
    fn of(grouping: &Grouping) -> DistinctSets {
        let mut sets: Vec<DistinctSet> = Vec::new();
        for call in grouping.calls().filter(|call| call.distinct) {
            let values = identity(call);
            if sets.iter().all(|set| set.values != values) {
                let columns = values
                    .iter()
                    .map(|value| value.to_column(value.to_string()))
                    .collect();
                sets.push(DistinctSet { values, columns });
            }
        }
        let mut copy_number = None;
        if sets.len() > 1 {
            copy_number = Some(Column::new("copy", Type::BigInt));
        }
        DistinctSets { sets, copy_number }
    }

    /// The number of the set that a call counts, if it is `DISTINCT`.
    fn number_of(&self, call: &Aggregate) -> Option<usize> {
        if !call.distinct {
            return None;
        }
        let values = identity(call);
        self.sets.iter().position(|set| set.values == values)
    }

    /// Makes the sets' values keys of the inner grouping, and returns the input that it then needs.
    fn add_keys(&self, input: Plan, inner: &mut Grouping) -> Plan {
        let Some(copy_number) = &self.copy_number else {
            let DistinctSet { values, columns } = &self.sets[0];
            inner
                .keys
                .extend(columns.iter().cloned().zip(values.iter().cloned()));
            return input;
        };
        let mut columns: Vec<Column> = self
            .sets
            .iter()
            .flat_map(|set| set.columns.clone())
            .collect();
        columns.push(copy_number.clone());
        inner.keys.extend(plain_keys(&columns));
        let variants = (0..self.sets.len())
            .map(|number| self.copy_for(number))
            .collect();
        input.then(Node::Expand { columns, variants })
    }

    /// The copy of a row for one set: that set's values, NULLs for the other sets', and the set's number.
    fn copy_for(&self, number: usize) -> Vec<Expr> {
        let mut copy = Vec::new();
        for (position, set) in self.sets.iter().enumerate() {
            if position == number {
                copy.extend(set.values.iter().cloned());
            } else {
                copy.extend(set.values.iter().map(|value| Expr::null(value.ty.clone())));
            }
        }
        copy.push(Expr::integer(number as i64));
        copy
    }

    /// Makes a distinct call an ordinary one over the inner grouping's keys, among which each value occurs once.
    fn read_from_keys(&self, call: &mut Aggregate, number: usize) {
        let (args, filter) = self.sets[number].columns.split_at(call.args.len());
        call.args = args.iter().map(Expr::from).collect();
        call.filter = filter.first().map(Expr::from);
        call.distinct = false;
        self.restrict_to_copy(call, number);
    }

    fn restrict_to_copy(&self, call: &mut Aggregate, number: usize) {
        if let Some(copy_number) = &self.copy_number {
            let number = Expr::integer(number as i64);
            call.restrict(Expr::from(copy_number).compare(Comparison::Equal, number));
        }
    }
}

/// What makes two rows the same to a distinct aggregate: its arguments, then its filter if it has one.
fn identity(call: &Aggregate) -> Vec<Expr> {
    let Some(filter) = &call.filter else {
        return call.args.clone();
    };
    let mut values = Vec::new();
    for arg in &call.args {
        if arg.is_infallible() {
            values.push(arg.clone());
        } else {
            // A key is computed for every row, but the argument must not fail on rows that the filter drops.
            values.push(Expr::when(
                filter.clone(),
                arg.clone(),
                Expr::null(arg.ty.clone()),
            ));
        }
    }
    values.push(filter.clone());
    values
}
