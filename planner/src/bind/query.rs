//! A whole query: `WITH`, then the body, then `ORDER BY` and `LIMIT`.

use sqlparser::ast::{self, SetExpr, Spanned};

use super::binder::Binder;
use super::frame::Frame;
use super::placement::Place;
use super::relation::{Item, NamedColumn, Relation};
use super::written;
use crate::expr::columns_of;
use crate::plan::{Limit, Node};
use crate::{Error, Result};

impl Binder<'_> {
    /// Binds a query. Its `WITH` queries go out of scope at its end.
    pub(super) fn bind_query(&mut self, query: &ast::Query) -> Result<Relation> {
        let query = written::Query::new(query)?;
        let enclosing_ctes = self.ctes.len();
        let relation = self.nested(|binder| binder.bind_query_clauses(&query));
        self.ctes.truncate(enclosing_ctes);
        relation
    }

    fn bind_query_clauses(&mut self, query: &written::Query) -> Result<Relation> {
        if let Some(with) = query.with {
            self.bind_with(with)?;
        }
        let mut relation = match (query.body, query.order_by) {
            // A `SELECT` can be ordered by columns that it does not give, so it does its own
            // sorting.
            (SetExpr::Select(select), order_by) => self.bind_select(select, order_by)?,
            (body, Some(order_by)) => {
                let unordered = self.bind_body(body)?;
                self.order_result(unordered, order_by)?
            }
            (body, None) => self.bind_body(body)?,
        };
        let limit = self.bind_limit(query)?;
        if limit.count.is_some() || limit.offset > 0 {
            relation.plan = relation.plan.then(Node::Limit(limit));
        }
        Ok(relation)
    }

    /// Binds the body of a query, or one branch of a set operation.
    pub(super) fn bind_body(&mut self, body: &SetExpr) -> Result<Relation> {
        match body {
            SetExpr::Select(select) => self.bind_select(select, None),
            SetExpr::Query(query) => self.bind_query(query),
            SetExpr::Values(values) => self.bind_values(&written::rows_of(values), &[]),
            SetExpr::SetOperation {
                left,
                op,
                set_quantifier,
                right,
            } => self.nested(|binder| binder.bind_set_operation(left, *op, *set_quantifier, right)),
            other => Err(Error::unsupported(format!("\"{other}\" as a query")).at(|| other.span())),
        }
    }

    /// Sorts a finished result, such as a union's. The keys can use its columns only.
    fn order_result(&mut self, result: Relation, order_by: &ast::OrderByKind) -> Result<Relation> {
        let items: Vec<Item> = result.columns.iter().map(NamedColumn::to_item).collect();
        self.in_frame(Frame::over(&result), |binder| {
            let keys = binder.bind_order_by(order_by, &items)?;
            let used = columns_of(keys.iter().map(|key| &key.expr));
            binder.refuse_aggregates_and_windows(&used, Place::OrderOfResult)?;
            Ok(Relation {
                plan: binder.attach(result.plan, used)?.then(Node::Sort(keys)),
                columns: result.columns,
            })
        })
    }

    /// Evaluates the limits. One that is NULL is as good as absent.
    fn bind_limit(&mut self, query: &written::Query) -> Result<Limit> {
        let count = match (query.fetch, query.limit) {
            (Some(fetch), _) => self.bind_fetch(fetch)?,
            (None, Some(limit)) => self.bind_count(limit, "LIMIT")?,
            (None, None) => None,
        };
        let offset = match query.offset {
            Some(offset) => self.bind_count(offset, "OFFSET")?.unwrap_or(0),
            None => 0,
        };
        Ok(Limit { offset, count })
    }

    fn bind_fetch(&mut self, fetch: &ast::Fetch) -> Result<Option<usize>> {
        let ast::Fetch {
            quantity,
            with_ties,
            percent,
        } = fetch;
        if *with_ties || *percent {
            let error = Error::unsupported(format!("\"{fetch}\""));
            return Err(error.hint("use QUALIFY with rank() or percent_rank()"));
        }
        match quantity {
            Some(quantity) => self.bind_count(quantity, "FETCH"),
            // `FETCH FIRST ROW ONLY`
            None => Ok(Some(1)),
        }
    }
}
