//! `ASOF` joins. Both sides go into one sorted window, where each left row takes the last right row before it.

use sqlparser::ast::{self, BinaryOperator};

use super::Binder;
use super::scope::{Frame, Named, Relation};
use crate::expr::{Comparison, Op};
use crate::plan::{JoinKind, Plan};
use crate::syntax::AS_OF;
use crate::{Column, Error, Expr, Result};

/// The terms of a join's condition, if it is an `ASOF` join's.
pub fn terms(condition: &ast::Expr) -> Option<Vec<&ast::Expr>> {
    match condition {
        ast::Expr::Identifier(marker) if marker.value == AS_OF => Some(vec![]),
        ast::Expr::BinaryOp {
            left,
            op: BinaryOperator::And,
            right,
        } => Some([terms(left)?, vec![right]].concat()),
        _ => None,
    }
}

impl Binder<'_> {
    pub fn as_of(
        &mut self,
        left: Relation,
        right: Relation,
        kind: JoinKind,
        terms: Vec<&ast::Expr>,
    ) -> Result<Relation> {
        let both = Frame::over(&[left.names.as_slice(), &right.names].concat());
        let terms = self.in_frame(both, |binder| {
            terms
                .into_iter()
                .map(|term| binder.condition(term))
                .collect::<Result<Vec<_>>>()
        })?;
        let sides = [left.plan.columns(), right.plan.columns()];
        let across = |term: Expr| match (term.op, <[Expr; 2]>::try_from(term.args).ok()?) {
            (Op::Compare(comparison), [a, b])
                if a.uses_only(&sides[0]) && b.uses_only(&sides[1]) =>
            {
                Some((comparison, [a, b]))
            }
            (Op::Compare(comparison), [b, a])
                if a.uses_only(&sides[0]) && b.uses_only(&sides[1]) =>
            {
                Some((comparison.mirrored(), [a, b]))
            }
            _ => None,
        };
        let mut keys = Expr::all(terms)
            .conjuncts()
            .into_iter()
            .map(across)
            .collect::<Option<Vec<_>>>()
            .unwrap_or_default();
        keys.sort_by_key(|(comparison, _)| *comparison != Comparison::Equal);
        let order = keys
            .iter()
            .map(|(comparison, _)| *comparison)
            .skip_while(|comparison| *comparison == Comparison::Equal)
            .collect::<Vec<_>>();
        let &[
            order @ (Comparison::Less
            | Comparison::LessOrEqual
            | Comparison::Greater
            | Comparison::GreaterOrEqual),
        ] = order.as_slice()
        else {
            return Err(Error::invalid(
                "an ASOF join takes equalities between its sides, and one of <, <=, > and >=",
            ));
        };

        let row = self.call(
            "row",
            right
                .names
                .iter()
                .map(|named| Expr::from(&named.column))
                .collect(),
        )?;
        let mut pairs: Vec<[Expr; 2]> = left
            .names
            .iter()
            .map(|named| {
                [
                    Expr::from(&named.column),
                    Expr::null(named.column.ty().clone()),
                ]
            })
            .collect();
        pairs.extend([
            [Expr::null(row.ty.clone()), row],
            [true, false].map(Expr::boolean),
        ]);
        let known = keys
            .iter()
            .map(|(_, [_, key])| !key.clone().is_null())
            .collect();
        pairs.extend(keys.into_iter().map(|(_, pair)| pair));
        let columns: Vec<Column> = pairs
            .iter()
            .map(|[ours, _]| ours.to_column(ours.to_string()))
            .collect();
        let branch = |(side, plan): (usize, Plan)| {
            let values: Vec<(Column, Expr)> = columns
                .iter()
                .zip(&pairs)
                .map(|(column, pair)| (column.twin(), pair[side].clone()))
                .collect();
            let sources = values.iter().map(|(column, _)| column.clone()).collect();
            (plan.compute(values), sources)
        };
        let all = Plan::union(
            [left.plan, right.plan.filter(known)]
                .into_iter()
                .enumerate()
                .map(branch)
                .collect(),
            columns.clone(),
        );

        let (own, rest) = columns.split_at(left.names.len());
        let names: Vec<String> = (0..rest.len()).map(|at| format!("x{at}")).collect();
        let direction = if matches!(order, Comparison::Less | Comparison::LessOrEqual) {
            "DESC"
        } else {
            ""
        };
        let at_a_tie = if matches!(order, Comparison::Less | Comparison::Greater) {
            "DESC"
        } else {
            ""
        };
        let (time, partition) = (
            &names[rest.len() - 1],
            [&["true".to_owned()], &names[2..rest.len() - 1]]
                .concat()
                .join(", "),
        );
        let window = format!(
            "PARTITION BY {partition} ORDER BY {time} {direction} NULLS FIRST, x1 {at_a_tie} ROWS UNBOUNDED PRECEDING"
        );
        let (plan, nearest) = self.in_frame(Frame::default(), |binder| {
            let parameters = names
                .iter()
                .map(String::as_str)
                .zip(rest.iter().map(Expr::from))
                .collect();
            let nearest = binder.formula(
                &format!("last_value(x0 IGNORE NULLS) OVER ({window})"),
                parameters,
            )?;
            Ok((binder.attach(all, nearest.columns())?, nearest))
        })?;
        let kept = [Expr::from(&rest[1])]
            .into_iter()
            .chain((kind == JoinKind::Inner).then(|| !nearest.clone().is_null()))
            .collect();
        let field = |(at, named): (usize, &Named)| {
            Ok((
                named.column.twin(),
                self.call(
                    "struct_extract",
                    vec![nearest.clone(), Expr::integer(at as i64 + 1)],
                )?,
            ))
        };
        let fields = right
            .names
            .iter()
            .enumerate()
            .map(field)
            .collect::<Result<Vec<_>>>()?;
        let columns = own.iter().chain(fields.iter().map(|(column, _)| column));
        let names = left
            .names
            .into_iter()
            .chain(right.names)
            .zip(columns)
            .map(|(named, column)| Named {
                column: column.clone(),
                ..named
            })
            .collect();
        Ok(Relation {
            plan: plan.filter(kept).compute(fields),
            names,
        })
    }
}
