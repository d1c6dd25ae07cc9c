//! `VALUES`: rows that are written out in the query.

use sqlparser::ast::{self, Spanned};

use super::binder::Binder;
use super::frame::Frame;
use super::placement::Place;
use super::relation::Relation;
use crate::expr::{Op, columns_of};
use crate::plan::{Node, Plan};
use crate::{Column, Error, Expr, Result, Span, Type, Value};

impl Binder<'_> {
    /// Binds the rows of `VALUES`, as columns called `col0`, `col1` and so on.
    ///
    /// A column takes its entry of `declared_types`, or else the common type of its cells.
    pub(super) fn bind_values(
        &mut self,
        written: &[&[ast::Expr]],
        declared_types: &[Type],
    ) -> Result<Relation> {
        self.in_frame(Frame::default(), |binder| {
            let width = written.first().map_or(0, |row| row.len());
            let mut rows = vec![];
            for row in written {
                check_width(row, width)?;
                rows.push(binder.bind_exprs(*row)?);
            }
            let mut columns = vec![];
            for index in 0..width {
                let ty = match declared_types.get(index) {
                    Some(declared) => declared.clone(),
                    None => binder.common_type(rows.iter().map(|row| &row[index]))?,
                };
                for (row, written_row) in rows.iter_mut().zip(written) {
                    let cell = std::mem::replace(&mut row[index], Expr::null(Type::Null));
                    let place = |error: Error| error.at(|| written_row[index].span());
                    row[index] = binder.coerce(cell, &ty).map_err(place)?;
                }
                columns.push(Column::new(format!("col{index}"), ty));
            }
            let plan = binder.plan_rows(rows, columns.clone())?;
            Ok(Relation::new(plan, &columns))
        })
    }

    /// Literals are stored in the plan. If any cell must be computed, as `random()` must, then each
    /// row is a variant of one empty input row.
    fn plan_rows(&mut self, rows: Vec<Vec<Expr>>, columns: Vec<Column>) -> Result<Plan> {
        let is_literal = |cell: &Expr| cell.as_literal().is_some();
        if rows.iter().flatten().all(is_literal) {
            let rows = rows.into_iter().map(literal_values).collect();
            return Ok(Plan::from(Node::Values { columns, rows }));
        }
        let used = columns_of(rows.iter().flatten());
        self.refuse_aggregates_and_windows(&used, Place::Values)?;
        let one_row = self.attach(Plan::default(), used)?;
        Ok(one_row.then(Node::Expand {
            columns,
            variants: rows,
        }))
    }
}

fn check_width(row: &[ast::Expr], width: usize) -> Result<()> {
    if row.len() == width {
        return Ok(());
    }
    let count = row.len();
    let message = format!("this row has {count} values, and the first has {width}");
    Err(Error::invalid(message).at(|| Span::union_iter(row.iter().map(Spanned::span))))
}

fn literal_values(row: Vec<Expr>) -> Vec<Value> {
    let value = |cell: Expr| match cell.op {
        Op::Literal(value) => Some(value),
        _ => None,
    };
    row.into_iter().filter_map(value).collect()
}
