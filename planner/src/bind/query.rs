//! A whole query: `WITH`, its body, `ORDER BY` and `LIMIT`.

use sqlparser::ast::{self, SetExpr, Spanned};

use super::Binder;
use super::scope::{Frame, Named, Relation};
use crate::expr::{Op, columns_of};
use crate::plan::{Limit, Node, Plan};
use crate::{Column, Error, Expr, Result, Type};

impl Binder<'_> {
    pub fn query(&mut self, query: &ast::Query) -> Result<Relation> {
        let visible_ctes = self.ctes.len();
        let relation = self.nested(|binder| {
            query.with.iter().try_for_each(|with| binder.with(with))?;
            let relation = match query.body.as_ref() {
                SetExpr::Select(select) => binder.select(select, query.order_by.as_ref())?,
                body => binder
                    .body(body)
                    .and_then(|body| binder.ordered(body, query.order_by.as_ref()))?,
            };
            let plan = binder
                .limit(query)?
                .map(Node::Limit)
                .into_iter()
                .fold(relation.plan, Plan::then);
            Ok(Relation { plan, ..relation })
        });
        self.ctes.truncate(visible_ctes);
        relation
    }

    pub fn body(&mut self, body: &SetExpr) -> Result<Relation> {
        match body {
            SetExpr::Select(select) => self.select(select, None),
            SetExpr::Query(query) => self.query(query),
            SetExpr::Values(values) => self.values(values, None),
            SetExpr::SetOperation { .. } => self.nested(|binder| binder.set_operation(body)),
            other => Err(Error::unsupported(format!("\"{other}\" as a query")).at(|| other.span())),
        }
    }

    /// Sorts by the columns of a finished result.
    fn ordered(&mut self, relation: Relation, order_by: Option<&ast::OrderBy>) -> Result<Relation> {
        let Some(order_by) = order_by else {
            return Ok(relation);
        };
        let Relation { plan, names } = relation;
        let plan = self.in_frame(Frame::over(&names), |binder| {
            let items: Vec<_> = names
                .iter()
                .map(|named| (named.name.clone(), Expr::from(&named.column)))
                .collect();
            let keys = binder.order_by(order_by, &items)?;
            let used = columns_of(keys.iter().map(|key| &key.expr));
            binder.refuse_computed_later(used.clone(), "to order a UNION")?;
            Ok(binder.attach(plan, used)?.then(Node::Sort(keys)))
        })?;
        Ok(Relation { plan, names })
    }

    fn limit(&mut self, query: &ast::Query) -> Result<Option<Limit>> {
        let (count, offset) = match &query.limit_clause {
            Some(ast::LimitClause::LimitOffset { limit, offset, .. }) => {
                (limit.as_ref(), offset.as_ref().map(|o| &o.value))
            }
            Some(ast::LimitClause::OffsetCommaLimit { offset, limit }) => {
                (Some(limit), Some(offset))
            }
            None => (None, None),
        };
        let mut evaluate =
            |expr: Option<&ast::Expr>, what| expr.map_or(Ok(None), |expr| self.count(expr, what));
        let count = match &query.fetch {
            Some(fetch) if fetch.with_ties || fetch.percent => {
                return Err(Error::unsupported(format!("\"{fetch}\""))
                    .hint("use QUALIFY with rank() or percent_rank()"));
            }
            Some(fetch) => evaluate(fetch.quantity.as_ref(), "FETCH")?.or(Some(1)),
            None => evaluate(count, "LIMIT")?,
        };
        let offset = evaluate(offset, "OFFSET")?.unwrap_or(0);
        Ok((count.is_some() || offset > 0).then_some(Limit { offset, count }))
    }

    /// `VALUES`. Each cell is cast to its column's entry of `types`, or else to the column's common type.
    pub fn values(&mut self, values: &ast::Values, types: Option<&[Type]>) -> Result<Relation> {
        self.in_frame(Frame::default(), |binder| {
            let width = values.rows.first().map_or(0, |row| row.content.len());
            let mut rows = vec![];
            for row in values.rows.iter().map(|row| &row.content) {
                if row.len() != width {
                    let error = Error::invalid(format!(
                        "this row has {} values, and the first has {width}",
                        row.len()
                    ));
                    return Err(error.at(|| crate::Span::union_iter(row.iter().map(Spanned::span))));
                }
                rows.push(binder.exprs(row)?);
            }
            let mut columns = vec![];
            for at in 0..width {
                let declared = types.and_then(|types| types.get(at)).cloned();
                let ty = declared
                    .map_or_else(|| binder.common_type(rows.iter().map(|row| &row[at])), Ok)?;
                for (row, written) in rows.iter_mut().zip(&values.rows) {
                    let cell = std::mem::replace(&mut row[at], Expr::boolean(false));
                    row[at] = binder
                        .coerce(cell, &ty)
                        .map_err(|error| error.at(|| written.content[at].span()))?;
                }
                columns.push(Column::new(format!("col{at}"), ty));
            }
            let plan = binder.rows_of(rows, &columns)?;
            Ok(Relation {
                plan,
                names: columns
                    .into_iter()
                    .map(|c| Named::new(c.name(), c.clone()))
                    .collect(),
            })
        })
    }

    fn rows_of(&mut self, rows: Vec<Vec<Expr>>, columns: &[Column]) -> Result<Plan> {
        if rows
            .iter()
            .flatten()
            .all(|cell| cell.as_literal().is_some())
        {
            let value = |cell: Expr| {
                if let Op::Literal(value) = cell.op {
                    Some(value)
                } else {
                    None
                }
            };
            let rows = rows
                .into_iter()
                .map(|row| row.into_iter().filter_map(value).collect())
                .collect();
            return Ok(Node::Values {
                columns: columns.to_vec(),
                rows,
            }
            .into());
        }
        let used = columns_of(rows.iter().flatten());
        self.refuse_computed_later(used.clone(), "in VALUES")?;
        Ok(self.attach(Plan::default(), used)?.then(Node::Expand {
            columns: columns.to_vec(),
            variants: rows,
        }))
    }
}
