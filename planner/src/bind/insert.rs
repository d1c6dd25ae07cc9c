//! `INSERT`, bound as a query whose columns are exactly the table's, in its order and of its types.
//!
//! Each column of the table gets its value from one of three places: a constant in the `PARTITION`
//! clause, a column of the statement's query, or else its default.

use sqlparser::ast::{self, Ident, SetExpr};

use super::binder::Binder;
use super::frame::Frame;
use super::relation::{Item, NamedColumn, Relation, require_column};
use super::written;
use crate::names::same;
use crate::plan::Plan;
use crate::syntax::{ColumnDefinition, Insert, InsertColumns, Language, parse_expr};
use crate::{Catalog, Column, Error, Expr, Query, Result, Type};

/// Gives the query for the rows that `insert` adds to a table with these columns.
pub fn bind_insert(
    insert: &Insert,
    table: &[ColumnDefinition],
    language: &Language,
    catalog: &dyn Catalog,
) -> Result<Query> {
    let mut binder = Binder::new(language, catalog);
    let mut target = Target::new(insert, table);
    for (name, value) in &insert.partition {
        let index = target.index_of(name)?;
        // A key without a value is filled by the query.
        if let Some(value) = value {
            target.assign(index, binder.bind_constant(value)?)?;
        }
    }
    let source = binder.bind_inserted_query(&mut target)?;

    let mut computed = vec![];
    for (index, column) in target.columns.iter().enumerate() {
        let value = binder.in_frame(Frame::default(), |binder| {
            binder.stored_value(&target, index)
        })?;
        computed.push((column.clone(), value));
    }
    let plan = source.compute(computed);
    Ok(binder.finish(Relation::new(plan, &target.columns)))
}

/// The table's columns, and the values that the statement has given them so far.
struct Target<'a> {
    insert: &'a Insert,
    definitions: &'a [ColumnDefinition],
    columns: Vec<Column>,
    names: Vec<NamedColumn>,
    values: Vec<Option<Expr>>,
}

impl<'a> Target<'a> {
    fn new(insert: &'a Insert, definitions: &'a [ColumnDefinition]) -> Self {
        let columns: Vec<Column> = definitions
            .iter()
            .map(|definition| Column::new(&definition.name, definition.ty.clone()))
            .collect();
        Target {
            insert,
            definitions,
            names: Relation::new(Plan::default(), &columns).columns,
            values: vec![None; columns.len()],
            columns,
        }
    }

    fn index_of(&self, name: &Ident) -> Result<usize> {
        require_column(&self.names, name)
    }

    fn indexes_of(&self, names: &[Ident]) -> Result<Vec<usize>> {
        names.iter().map(|name| self.index_of(name)).collect()
    }

    fn unassigned(&self) -> Vec<usize> {
        let indexes = 0..self.values.len();
        indexes
            .filter(|index| self.values[*index].is_none())
            .collect()
    }

    fn assign(&mut self, index: usize, value: Expr) -> Result<()> {
        if self.values[index].is_some() {
            let message = format!("column \"{}\" is given twice", self.columns[index]);
            return Err(self.place(Error::invalid(message)));
        }
        self.values[index] = Some(value);
        Ok(())
    }

    fn is_partition_key(&self, column: &Column) -> bool {
        let mut keys = self.insert.partition.iter();
        keys.any(|(name, _)| same(&name.value, column.name()))
    }

    fn place(&self, error: Error) -> Error {
        error.at(|| self.insert.table.span)
    }
}

impl Binder<'_> {
    /// Binds the statement's query, and assigns each of its columns to one of the table's.
    fn bind_inserted_query(&mut self, target: &mut Target) -> Result<Plan> {
        let insert = target.insert;
        let mut indexes = match &insert.columns {
            InsertColumns::InOrder => target.unassigned(),
            InsertColumns::Listed(names) => target.indexes_of(names)?,
            // Not known until the query is bound.
            InsertColumns::ByName => vec![],
        };
        let filled: Vec<&ColumnDefinition> = indexes
            .iter()
            .map(|index| &target.definitions[*index])
            .collect();
        let source = self.bind_inserted_rows(&insert.query, &filled)?;
        if matches!(insert.columns, InsertColumns::ByName) {
            for named in &source.columns {
                indexes.push(target.index_of(&Ident::new(&named.name))?);
            }
        }
        if indexes.len() != source.columns.len() {
            return Err(target.place(Error::invalid(format!(
                "the query gives {} columns, and {} are to be filled",
                source.columns.len(),
                indexes.len()
            ))));
        }
        for (index, named) in indexes.into_iter().zip(&source.columns) {
            target.assign(index, named.value())?;
        }
        Ok(source.plan)
    }

    /// Binds any query as usual, except a plain `VALUES`. Each cell of that converts straight to
    /// its column's type, whatever the other rows hold, and may be `DEFAULT`.
    fn bind_inserted_rows(
        &mut self,
        query: &ast::Query,
        filled: &[&ColumnDefinition],
    ) -> Result<Relation> {
        let clauses = written::Query::new(query)?;
        let SetExpr::Values(values) = clauses.body else {
            return self.bind_query(query);
        };
        if clauses.with.is_some() || clauses.is_ordered_or_limited() {
            return self.bind_query(query);
        }
        let types: Vec<Type> = filled.iter().map(|column| column.ty.clone()).collect();
        let rows = written::rows_of(values);
        // There may be a great many rows, so they are copied only if one must change.
        if !rows.iter().any(|row| row.iter().any(is_default_keyword)) {
            return self.bind_values(&rows, &types);
        }
        let mut completed = vec![];
        for row in rows {
            completed.push(with_defaults(row, filled)?);
        }
        let rows: Vec<&[ast::Expr]> = completed.iter().map(Vec::as_slice).collect();
        self.bind_values(&rows, &types)
    }

    /// What is stored in one column: its assigned value or its default, cast to its type.
    fn stored_value(&mut self, target: &Target, index: usize) -> Result<Expr> {
        let column = &target.columns[index];
        let value = match &target.values[index] {
            Some(value) => value.clone(),
            None => self.formula(default_text(&target.definitions[index]), vec![])?,
        };
        let name_the_column =
            |error| target.place(Error::mistyped(format!("column \"{column}\": {error}")));
        let value = self.cast(value, column.ty()).map_err(name_the_column)?;
        // Hive files an empty partition value under the same folder as NULL.
        if self.language.is_hive() && *column.ty() == Type::Text && target.is_partition_key(column)
        {
            return self.formula("nullif(k, '')", vec![Item::new("k", value)]);
        }
        Ok(value)
    }
}

fn default_text(column: &ColumnDefinition) -> &str {
    column.default.as_deref().unwrap_or("NULL")
}

fn is_default_keyword(cell: &ast::Expr) -> bool {
    let ast::Expr::Identifier(word) = cell else {
        return false;
    };
    word.quote_style.is_none() && word.value.eq_ignore_ascii_case("default")
}

/// The row with each `DEFAULT` replaced by its column's default.
fn with_defaults(row: &[ast::Expr], columns: &[&ColumnDefinition]) -> Result<Vec<ast::Expr>> {
    let mut row = row.to_vec();
    for (cell, column) in row.iter_mut().zip(columns) {
        if is_default_keyword(cell) {
            *cell = parse_expr(default_text(column))?;
        }
    }
    Ok(row)
}
