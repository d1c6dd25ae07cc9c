//! The plans for several grouping sets in one aggregation.

use crate::expr::{ColumnSet, Comparison, Op, columns_of, renaming};
use crate::plan::{Grouping, Node, Plan, firsts, plain_keys};
use crate::{Column, Error, Expr, Result, Type, Value};

pub type Sets = Vec<Vec<Expr>>;

/// As [`expand_sets`], but the rows are first grouped by all the keys, and only those groups' states are copied.
pub fn merge_sets(input: Plan, sets: &Sets, grouping: &mut Grouping) -> (Plan, Expr) {
    let (set_number, is_real) = (
        Column::new("grouping set", Type::BigInt),
        Column::new("is a row", Type::Boolean),
    );
    let finest: Vec<Column> = firsts(&grouping.keys)
        .map(|key| key.twin())
        .chain([is_real.clone()])
        .collect();
    let values = grouping
        .keys
        .iter()
        .map(|(_, key)| key.clone())
        .chain([Expr::boolean(true)]);
    let computed: Vec<(Column, Expr)> = finest.iter().map(Column::twin).zip(values).collect();
    let (carried, carried_twins) = carry(grouping, &input, Some(&is_real));
    let columns: Vec<Column> = finest.iter().cloned().chain(carried_twins).collect();
    let (sources, placeholders): (_, Vec<Column>) = (
        firsts(&computed).chain(carried).collect(),
        columns.iter().map(Column::twin).collect(),
    );
    let placeholder = Node::Values {
        columns: placeholders.clone(),
        rows: vec![vec![Value::Null; columns.len()]],
    };
    let rows = Plan::union(
        vec![
            (input.compute(computed), sources),
            (placeholder.into(), placeholders),
        ],
        columns,
    );

    let mut states = Grouping {
        keys: plain_keys(&finest),
        aggregates: vec![],
    };
    for (_, call) in &mut grouping.aggregates {
        let partial;
        (partial, *call) = call.clone().split();
        states.aggregates.push(partial);
    }
    let (keys, is_kept): (Vec<Column>, _) = (
        firsts(&grouping.keys).chain([set_number.clone()]).collect(),
        is_real.twin(),
    );
    let variant = |(number, set): (usize, &Vec<Expr>)| {
        let value = |((_, key), own): (&(Column, Expr), &Column)| {
            if set.contains(key) {
                own.into()
            } else {
                Expr::null(key.ty.clone())
            }
        };
        let keeps = if set.is_empty() {
            Expr::boolean(true)
        } else {
            Expr::from(&is_real)
        };
        grouping
            .keys
            .iter()
            .zip(&finest)
            .map(value)
            .chain([Expr::integer(number as i64), keeps])
            .collect()
    };
    let variants = sets.iter().enumerate().map(variant).collect();
    let copies = Node::Expand {
        columns: keys.iter().chain([&is_kept]).cloned().collect(),
        variants,
    };
    grouping.keys = plain_keys(&keys);
    (
        rows.then(Node::Aggregate(states))
            .then(copies)
            .filter(vec![Expr::from(&is_kept)]),
        Expr::from(&set_number),
    )
}

/// Has the aggregates read twins of their columns, as a union gives them, and gives both.
///
/// The empty set has a group even when there are no rows. A row that no aggregate counts makes sure of it.
fn carry(
    grouping: &mut Grouping,
    input: &Plan,
    is_real: Option<&Column>,
) -> (ColumnSet, Vec<Column>) {
    let carried = &columns_of(
        grouping
            .aggregates
            .iter()
            .flat_map(|(_, call)| call.exprs()),
    ) & &input.columns();
    let twins: Vec<Column> = carried.iter().map(Column::twin).collect();
    for (_, call) in &mut grouping.aggregates {
        call.exprs_mut()
            .into_iter()
            .for_each(|expr| expr.substitute(&renaming(&carried, &twins)));
        is_real
            .into_iter()
            .for_each(|is_real| call.restrict(is_real.into()));
    }
    (carried, twins)
}

/// Copies each row once for each set, with NULL for the keys outside that set. Also gives the set's number.
pub fn expand_sets(input: Plan, sets: &Sets, grouping: &mut Grouping) -> (Plan, Expr) {
    let set_number = Column::new("grouping set", Type::BigInt);
    let keys: Vec<Column> = firsts(&grouping.keys).chain([set_number.clone()]).collect();
    let variant = |(number, set): (usize, &Vec<Expr>)| {
        let values = grouping.keys.iter().map(|(_, key)| {
            if set.contains(key) {
                key.clone()
            } else {
                Expr::null(key.ty.clone())
            }
        });
        values
            .chain([Expr::integer(number as i64), Expr::boolean(true)])
            .collect()
    };
    let variants = sets.iter().enumerate().map(variant).collect();
    let is_real = Column::new("is a row", Type::Boolean);
    let expanded: Vec<Column> = keys.iter().chain([&is_real]).map(Column::twin).collect();
    grouping.keys = plain_keys(&keys);

    let (carried, carried_twins) = carry(
        grouping,
        &input,
        sets.iter().any(Vec::is_empty).then_some(&is_real),
    );
    let columns: Vec<Column> = keys
        .iter()
        .cloned()
        .chain([is_real])
        .chain(carried_twins)
        .collect();
    let placeholder = |(number, _)| {
        let mut row = vec![Value::Null; columns.len()];
        row[keys.len() - 1] = Value::Integer(number as i64);
        row
    };
    let rows = sets
        .iter()
        .enumerate()
        .filter(|(_, set)| set.is_empty())
        .map(placeholder)
        .collect();
    let placeholders: Vec<Column> = columns.iter().map(Column::twin).collect();
    let branches = vec![
        (
            input.then(Node::Expand {
                columns: expanded.clone(),
                variants,
            }),
            expanded.into_iter().chain(carried).collect(),
        ),
        (
            Node::Values {
                columns: placeholders.clone(),
                rows,
            }
            .into(),
            placeholders,
        ),
    ];
    (Plan::union(branches, columns), Expr::from(&set_number))
}

/// `grouping(a, b)`: one bit for each argument, set where the row's grouping set lacks it.
pub fn grouping_flags(args: &[Expr], sets: &Sets, set_number: &Expr) -> Result<Expr> {
    if let Some(stranger) = args
        .iter()
        .find(|arg| !sets.iter().any(|set| set.contains(arg)))
    {
        return Err(Error::invalid(format!(
            "grouping() is given {stranger}, which is not in GROUP BY"
        )));
    }
    let branches = sets.iter().enumerate().flat_map(|(number, set)| {
        let flags = args
            .iter()
            .fold(0, |flags, arg| flags << 1 | i64::from(!set.contains(arg)));
        [
            set_number
                .clone()
                .compare(Comparison::Equal, Expr::integer(number as i64)),
            Expr::integer(flags),
        ]
    });
    Ok(Expr::new(
        Op::Case,
        branches.chain([Expr::null(Type::BigInt)]).collect(),
        Type::BigInt,
    ))
}
