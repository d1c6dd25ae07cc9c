//! Several grouping sets in one aggregation.
//!
//! Each row is copied once for each set, with NULL for the keys outside that set, and with the
//! set's number as one more key. For `ROLLUP (a, b)` the row `(a: 1, b: 2)` becomes:
//!
//! ```text
//! a     b     set
//! 1     2     0
//! 1     NULL  1
//! NULL  NULL  2
//! ```
//!
//! One aggregation by `(a, b, set)` then gives the groups of all the sets. The number keeps these
//! NULLs apart from those in the data, and `grouping()` is computed from it.
//!
//! Copying every row is costly. Where all the aggregates can be merged, [`copy_groups`] first
//! groups by all the keys and copies only those groups' partial states. [`copy_rows`] serves the
//! rest.
//!
//! The empty set has a group even when there are no rows, but an aggregation with keys makes a
//! group only of a row. So both methods add a *placeholder* row, which every aggregate filters out
//! by the column `is a row`: true in a real row, and NULL in a placeholder.

use crate::expr::{Comparison, Op, columns_of, renaming};
use crate::plan::{Grouping, Node, Plan, firsts, plain_keys};
use crate::{Column, Error, Expr, Result, Type, Value};

/// The keys of one way to group the rows.
pub(super) type GroupingSet = Vec<Expr>;

const SET_NUMBER: &str = "grouping set";
const IS_REAL: &str = "is a row";

/// The input of the final aggregation.
pub(super) struct Tagged {
    /// Gives the copies for all the sets.
    pub plan: Plan,
    /// The index of the set that a row belongs to. It can be read after the aggregation too.
    pub set_number: Expr,
}

/// Prepares `input` for one aggregation of all the sets, and changes `grouping` to be that one.
pub(super) fn tag_rows_by_set(
    input: Plan,
    sets: &[GroupingSet],
    grouping: &mut Grouping,
) -> Tagged {
    if sets.len() <= 1 {
        return Tagged {
            plan: input,
            set_number: Expr::integer(0),
        };
    }
    let is_correlated = !input.outer_columns().is_empty()
        || !columns_of(grouping.exprs()).is_subset(&input.columns());
    let can_merge = grouping.aggregates.iter().all(|(_, call)| call.splits());
    if can_merge && !is_correlated {
        copy_groups(input, sets, grouping)
    } else {
        copy_rows(input, sets, grouping)
    }
}

/// Groups by all the keys, and copies each of those groups once for each set.
fn copy_groups(input: Plan, sets: &[GroupingSet], grouping: &mut Grouping) -> Tagged {
    let set_number = Column::new(SET_NUMBER, Type::BigInt);
    let is_real = Column::new(IS_REAL, Type::Boolean);
    let finest_keys: Vec<Column> = firsts(&grouping.keys).map(|key| key.twin()).collect();
    let finest_groups = group_by_all_keys(input, &finest_keys, &is_real, grouping);

    let finest_values: Vec<Expr> = finest_keys.iter().map(Expr::from).collect();
    let mut variants = vec![];
    for (number, set) in sets.iter().enumerate() {
        let mut variant = keys_in_set(set, number, grouping, &finest_values);
        // The placeholder's group must reach the empty set, and no other.
        variant.push(if set.is_empty() {
            Expr::boolean(true)
        } else {
            Expr::from(&is_real)
        });
        variants.push(variant);
    }
    let mut columns = add_set_number(grouping, &set_number);
    let is_kept = is_real.twin();
    columns.push(is_kept.clone());

    let copies = finest_groups.then(Node::Expand { columns, variants });
    Tagged {
        plan: copies.filter(vec![Expr::from(&is_kept)]),
        set_number: Expr::from(&set_number),
    }
}

/// Aggregates the rows and one placeholder to partial states, by `finest_keys` and `is_real`.
/// Changes each aggregate of `grouping` to merge those states.
fn group_by_all_keys(
    input: Plan,
    finest_keys: &[Column],
    is_real: &Column,
    grouping: &mut Grouping,
) -> Plan {
    let mut columns = finest_keys.to_vec();
    let mut values = key_values(grouping);
    columns.push(is_real.clone());
    values.push(Expr::boolean(true));
    let mut partial = Grouping {
        keys: plain_keys(&columns),
        aggregates: vec![],
    };

    let mut sources: Vec<Column> = columns.iter().map(Column::twin).collect();
    let computed = sources.iter().cloned().zip(values).collect();
    let carried = carry_arguments(grouping, &input);
    skip_placeholders(grouping, is_real);
    sources.extend(carried.below);
    columns.extend(carried.above);
    let placeholder = vec![Value::Null; columns.len()];
    let rows = with_placeholders(input.compute(computed), sources, columns, vec![placeholder]);

    for (_, call) in &mut grouping.aggregates {
        let (partial_call, merging_call) = call.clone().split();
        partial.aggregates.push(partial_call);
        *call = merging_call;
    }
    rows.then(Node::Aggregate(partial))
}

/// Copies each row once for each set, and adds a placeholder for each empty set.
fn copy_rows(input: Plan, sets: &[GroupingSet], grouping: &mut Grouping) -> Tagged {
    let set_number = Column::new(SET_NUMBER, Type::BigInt);
    let is_real = Column::new(IS_REAL, Type::Boolean);
    let values = key_values(grouping);
    let mut variants = vec![];
    for (number, set) in sets.iter().enumerate() {
        let mut variant = keys_in_set(set, number, grouping, &values);
        variant.push(Expr::boolean(true));
        variants.push(variant);
    }
    let mut columns = add_set_number(grouping, &set_number);
    let set_number_index = columns.len() - 1;
    columns.push(is_real.clone());

    let mut sources: Vec<Column> = columns.iter().map(Column::twin).collect();
    let carried = carry_arguments(grouping, &input);
    let copies = input.then(Node::Expand {
        columns: sources.clone(),
        variants,
    });
    sources.extend(carried.below);
    columns.extend(carried.above);

    let mut placeholders = vec![];
    for (number, set) in sets.iter().enumerate() {
        if set.is_empty() {
            let mut row = vec![Value::Null; columns.len()];
            row[set_number_index] = Value::Integer(number as i64);
            placeholders.push(row);
        }
    }
    if !placeholders.is_empty() {
        skip_placeholders(grouping, &is_real);
    }
    Tagged {
        plan: with_placeholders(copies, sources, columns, placeholders),
        set_number: Expr::from(&set_number),
    }
}

fn key_values(grouping: &Grouping) -> Vec<Expr> {
    grouping.keys.iter().map(|(_, key)| key.clone()).collect()
}

/// One set's copy of the keys: for each, its entry of `values` if the set has it, and otherwise
/// NULL. The set's number comes last.
fn keys_in_set(set: &[Expr], number: usize, grouping: &Grouping, values: &[Expr]) -> Vec<Expr> {
    let mut copy = vec![];
    for ((_, key), value) in grouping.keys.iter().zip(values) {
        if set.contains(key) {
            copy.push(value.clone());
        } else {
            copy.push(Expr::null(key.ty.clone()));
        }
    }
    copy.push(Expr::integer(number as i64));
    copy
}

/// Has the aggregation group by its key columns, ready made, and the set's number. Gives them all.
fn add_set_number(grouping: &mut Grouping, set_number: &Column) -> Vec<Column> {
    let mut columns: Vec<Column> = firsts(&grouping.keys).collect();
    columns.push(set_number.clone());
    grouping.keys = plain_keys(&columns);
    columns
}

/// The columns that the aggregates read, on either side of the union with the placeholders.
struct Carried {
    below: Vec<Column>,
    above: Vec<Column>,
}

/// A union gives new columns. This makes them for what the aggregates read, and has them read
/// those.
fn carry_arguments(grouping: &mut Grouping, input: &Plan) -> Carried {
    let arguments = grouping
        .aggregates
        .iter()
        .flat_map(|(_, call)| call.exprs());
    let used = &columns_of(arguments) & &input.columns();
    let below: Vec<Column> = used.into_iter().collect();
    let above: Vec<Column> = below.iter().map(Column::twin).collect();
    let across_the_union = renaming(&below, &above);
    for (_, call) in &mut grouping.aggregates {
        for expr in call.exprs_mut() {
            expr.substitute(&across_the_union);
        }
    }
    Carried { below, above }
}

fn skip_placeholders(grouping: &mut Grouping, is_real: &Column) {
    for (_, call) in &mut grouping.aggregates {
        call.restrict(Expr::from(is_real));
    }
}

/// The union, as `columns`, of the plan's `sources` and some literal rows.
fn with_placeholders(
    plan: Plan,
    sources: Vec<Column>,
    columns: Vec<Column>,
    placeholders: Vec<Vec<Value>>,
) -> Plan {
    let literal_columns: Vec<Column> = columns.iter().map(Column::twin).collect();
    let literal_rows = Plan::from(Node::Values {
        columns: literal_columns.clone(),
        rows: placeholders,
    });
    let branches = vec![(plan, sources), (literal_rows, literal_columns)];
    Plan::union(branches, columns)
}

/// `grouping(a, b)`, as a `CASE` on the set's number. The result has one bit for each argument, the
/// last being the lowest, which is 1 if the row's set lacks that argument.
pub(super) fn grouping_flags(
    args: &[Expr],
    sets: &[GroupingSet],
    set_number: &Expr,
) -> Result<Expr> {
    for arg in args {
        if !sets.iter().any(|set| set.contains(arg)) {
            let message = format!("grouping() is given {arg}, which is not in GROUP BY");
            return Err(Error::invalid(message));
        }
    }
    let mut branches = vec![];
    for (number, set) in sets.iter().enumerate() {
        let mut flags = 0;
        for arg in args {
            flags = flags << 1 | i64::from(!set.contains(arg));
        }
        let number = Expr::integer(number as i64);
        branches.push(set_number.clone().compare(Comparison::Equal, number));
        branches.push(Expr::integer(flags));
    }
    branches.push(Expr::null(Type::BigInt));
    Ok(Expr::new(Op::Case, branches, Type::BigInt))
}
