//! Makes two aggregations of one with `DISTINCT`, so that both can use a combiner and spread over all partitions.
//!
//! `count(DISTINCT ip) ... GROUP BY action` first groups by `action, ip`, then counts. With several distinct
//! arguments each row is copied once for each, and a tag says which aggregate the copy is for.

use crate::expr::Comparison;
use crate::plan::{Aggregate, Grouping, Node, Plan, firsts, plain_keys};
use crate::{Column, Expr, Type};

pub fn split_distinct_aggregates(plan: Plan) -> Plan {
    plan.transform_up(&mut |mut plan| match plan.node {
        Node::Aggregate(grouping) if can_split(&grouping) => split(plan.inputs.remove(0), grouping),
        _ => plan,
    })
}

fn can_split(grouping: &Grouping) -> bool {
    let calls = || grouping.aggregates.iter().map(|(_, call)| call);
    calls().any(|call| call.distinct) && calls().all(|call| call.combines && call.order.is_empty())
}

/// What makes two rows the same to a distinct aggregate: its arguments, and whether its filter passes.
fn identity(call: &Aggregate) -> Vec<Expr> {
    let guarded = |arg: &Expr| match &call.filter {
        Some(filter) if arg.can_fail() => {
            Expr::when(filter.clone(), arg.clone(), Expr::null(arg.ty.clone()))
        }
        _ => arg.clone(),
    };
    call.args
        .iter()
        .map(guarded)
        .chain(call.filter.clone())
        .collect()
}

fn split(mut input: Plan, grouping: Grouping) -> Plan {
    let mut identities: Vec<Vec<Expr>> = vec![];
    for (_, call) in grouping.aggregates.iter().filter(|(_, call)| call.distinct) {
        if !identities.contains(&identity(call)) {
            identities.push(identity(call));
        }
    }
    let holders: Vec<Vec<Column>> = identities
        .iter()
        .map(|exprs| {
            exprs
                .iter()
                .map(|expr| expr.to_column(expr.to_string()))
                .collect()
        })
        .collect();
    let tag = (identities.len() > 1).then(|| Column::new("copy", Type::BigInt));
    let is_copy = |number: usize| {
        tag.iter().map(move |tag| {
            Expr::from(tag).compare(Comparison::Equal, Expr::integer(number as i64))
        })
    };

    let mut outer = Grouping {
        keys: plain_keys(&firsts(&grouping.keys).collect::<Vec<_>>()),
        aggregates: vec![],
    };
    let mut inner = Grouping {
        keys: grouping.keys,
        aggregates: vec![],
    };
    if let Some(tag) = &tag {
        let columns: Vec<Column> = holders.concat().into_iter().chain([tag.clone()]).collect();
        let variant = |copy: usize| {
            let values = identities.iter().enumerate().flat_map(|(number, exprs)| {
                exprs.iter().map(move |expr| {
                    if number == copy {
                        expr.clone()
                    } else {
                        Expr::null(expr.ty.clone())
                    }
                })
            });
            values.chain([Expr::integer(copy as i64)]).collect()
        };
        inner.keys.extend(plain_keys(&columns));
        input = input.then(Node::Expand {
            columns,
            variants: (0..identities.len()).map(variant).collect(),
        });
    } else {
        inner.keys.extend(
            holders[0]
                .iter()
                .cloned()
                .zip(identities[0].iter().cloned()),
        );
    }
    for (column, mut call) in grouping.aggregates {
        if let Some(number) = identities
            .iter()
            .position(|exprs| call.distinct && *exprs == identity(&call))
        {
            let mut values = holders[number].iter().map(Expr::from);
            call.args = values.by_ref().take(call.args.len()).collect();
            (call.distinct, call.filter) = (false, values.next());
            is_copy(number).for_each(|test| call.restrict(test));
        } else {
            is_copy(0).for_each(|test| call.restrict(test));
            let (partial, merging) = call.split();
            inner.aggregates.push(partial);
            call = merging;
        }
        outer.aggregates.push((column, call));
    }
    input
        .then(Node::Aggregate(inner))
        .then(Node::Aggregate(outer))
}
