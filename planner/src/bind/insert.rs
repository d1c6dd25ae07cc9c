//! `INSERT`: a query whose columns are exactly a table's.

use sqlparser::ast::{self, Ident, SetExpr};

use super::Binder;
use super::scope::{Frame, Named, Relation, require};
use crate::syntax::{ColumnDefinition, Insert, InsertColumns, Language, parse_expr};
use crate::{Catalog, Column, Error, Expr, Query, Result, Type};

pub fn bind_insert(
    insert: &Insert,
    table: &[ColumnDefinition],
    language: &Language,
    catalog: &dyn Catalog,
) -> Result<Query> {
    let mut binder = Binder::new(language, catalog);
    let columns: Vec<Column> = table
        .iter()
        .map(|column| Column::new(&column.name, column.ty.clone()))
        .collect();
    let names: Vec<Named> = Relation::of(Default::default(), &columns).names;
    let mut values: Vec<Option<Expr>> = vec![None; table.len()];
    for (name, value) in &insert.partition {
        values[require(&names, name)?] = value
            .as_ref()
            .map(|value| binder.constant(value))
            .transpose()?;
    }
    let open = (0..table.len()).filter(|at| values[*at].is_none());
    let mut targets: Vec<usize> = match &insert.columns {
        InsertColumns::InOrder => open.collect(),
        InsertColumns::Listed(listed) => listed
            .iter()
            .map(|name| require(&names, name))
            .collect::<Result<_>>()?,
        InsertColumns::ByName => vec![],
    };
    let source = binder.inserted_rows(
        &insert.query,
        &targets.iter().map(|at| &table[*at]).collect::<Vec<_>>(),
    )?;
    if matches!(insert.columns, InsertColumns::ByName) {
        targets = source
            .names
            .iter()
            .map(|named| require(&names, &Ident::new(&named.name)))
            .collect::<Result<_>>()?;
    }
    if targets.len() != source.names.len() {
        let message = format!(
            "the query gives {} columns, and {} are to be filled",
            source.names.len(),
            targets.len()
        );
        return Err(Error::invalid(message).at(|| insert.table.span));
    }
    for (at, named) in targets.into_iter().zip(&source.names) {
        if values[at].replace(Expr::from(&named.column)).is_some() {
            return Err(
                Error::invalid(format!("column \"{}\" is given twice", table[at].name))
                    .at(|| insert.table.span),
            );
        }
    }
    let mut computed = vec![];
    for ((column, definition), value) in columns.iter().zip(table).zip(values) {
        let default = |binder: &mut Binder| {
            binder.formula(definition.default.as_deref().unwrap_or("NULL"), vec![])
        };
        let value = value.map_or_else(|| binder.in_frame(Frame::default(), default), Ok)?;
        let mut cast = binder.cast(value, column.ty());
        let is_key = insert
            .partition
            .iter()
            .any(|(name, _)| crate::names::same(&name.value, column.name()));
        if language.is_hive() && is_key && *column.ty() == Type::Text {
            cast = cast.and_then(|key| {
                binder.in_frame(Frame::default(), |binder| {
                    binder.formula("nullif(k, '')", vec![("k", key)])
                })
            });
        }
        let mismatch = |error| {
            Error::mistyped(format!("column \"{column}\": {error}")).at(|| insert.table.span)
        };
        computed.push((column.clone(), cast.map_err(mismatch)?));
    }
    Ok(binder.finish(Relation::of(source.plan.compute(computed), &columns)))
}

impl Binder<'_> {
    /// Each cell of a plain `VALUES` converts straight to its column's type, and may be `DEFAULT`.
    fn inserted_rows(
        &mut self,
        query: &ast::Query,
        targets: &[&ColumnDefinition],
    ) -> Result<Relation> {
        let is_plain =
            query.with.is_none() && query.order_by.is_none() && query.limit_clause.is_none();
        let (SetExpr::Values(values), true) = (query.body.as_ref(), is_plain) else {
            return self.query(query);
        };
        let is_default = |cell: &ast::Expr| matches!(cell, ast::Expr::Identifier(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case("default"));
        let mut values = std::borrow::Cow::Borrowed(values);
        if values
            .rows
            .iter()
            .any(|row| row.content.iter().any(is_default))
        {
            let cells = values
                .to_mut()
                .rows
                .iter_mut()
                .flat_map(|row| row.content.iter_mut().zip(targets));
            for (cell, target) in cells.filter(|(cell, _)| is_default(cell)) {
                *cell = parse_expr(target.default.as_deref().unwrap_or("NULL"))?;
            }
        }
        self.values(
            &values,
            Some(
                &targets
                    .iter()
                    .map(|target| target.ty.clone())
                    .collect::<Vec<Type>>(),
            ),
        )
    }
}
