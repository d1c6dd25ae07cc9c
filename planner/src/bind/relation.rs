//! A plan together with the names by which SQL reaches its columns.
//!
//! A plan knows its columns by identity alone. Names exist only in the binder: a [`Relation`] lists
//! them as [`NamedColumn`]s, so renaming or reordering columns adds no operator to the plan.

use sqlparser::ast::Ident;

use crate::names::{make_unique, same};
use crate::plan::Plan;
use crate::{Column, Error, Expr, Result};

/// What a query or an item of `FROM` is bound to. The default is one row with no columns.
#[derive(Clone, Default)]
pub(super) struct Relation {
    /// Gives the rows, perhaps with more columns than have names.
    pub plan: Plan,
    /// The columns that can be named, in the order of `*`.
    pub columns: Vec<NamedColumn>,
}

/// A column of a plan under the name `table.name`.
#[derive(Clone)]
pub(super) struct NamedColumn {
    /// The name or alias of its table, if it has one.
    pub table: Option<String>,
    /// The name, as it is spelled in the output.
    pub name: String,
    /// The column that the name stands for.
    pub column: Column,
    /// Whether `*` leaves it out. A hidden column that has a table can be reached only through
    /// that table: after `a JOIN b USING (id)`, `a.id` and `b.id` are hidden behind `id`.
    pub hidden: bool,
}

/// A bound expression with a name: an item of a select list, a field, or a parameter.
#[derive(Clone)]
pub(super) struct Item {
    /// What it is called.
    pub name: String,
    /// What the name stands for.
    pub value: Expr,
}

impl Item {
    /// Gives `value` a name.
    pub fn new(name: impl Into<String>, value: Expr) -> Item {
        Item {
            name: name.into(),
            value,
        }
    }
}

impl NamedColumn {
    /// A visible column that belongs to no table.
    pub fn new(name: impl Into<String>, column: Column) -> NamedColumn {
        NamedColumn {
            table: None,
            name: name.into(),
            column,
            hidden: false,
        }
    }

    /// The expression that reads this column.
    pub fn value(&self) -> Expr {
        Expr::from(&self.column)
    }

    /// The column as an item of a select list.
    pub fn to_item(&self) -> Item {
        Item::new(&self.name, self.value())
    }

    /// Whether `table` names this column's table. `sales.orders` also answers to `orders`.
    pub fn is_in(&self, table: &str) -> bool {
        let Some(full_name) = &self.table else {
            return false;
        };
        let short_name = full_name.rsplit('.').next().unwrap_or(full_name);
        same(full_name, table) || same(short_name, table)
    }

    fn answers_to(&self, table: Option<&str>, name: &str) -> bool {
        if !same(&self.name, name) {
            return false;
        }
        match table {
            Some(table) => self.is_in(table),
            None => !self.hidden || self.table.is_none(),
        }
    }
}

impl Relation {
    /// The plan, with each of these columns under the name that it carries.
    pub fn new(plan: Plan, columns: &[Column]) -> Relation {
        let named = |column: &Column| NamedColumn::new(column.name(), column.clone());
        Relation {
            plan,
            columns: columns.iter().map(named).collect(),
        }
    }

    /// The columns that `*` stands for.
    pub fn visible(&self) -> impl Iterator<Item = &NamedColumn> {
        self.columns.iter().filter(|named| !named.hidden)
    }

    /// The plan's columns behind the visible names.
    pub fn plan_columns(&self) -> Vec<Column> {
        self.visible().map(|named| named.column.clone()).collect()
    }

    /// As [`Self::plan_columns`], but each carries the name that it has here.
    pub fn shown_columns(&self) -> Vec<Column> {
        self.visible()
            .map(|named| named.column.shown_as(&named.name))
            .collect()
    }

    /// The relation after `AS table (column_names)`. Columns past the list keep their names, and a
    /// repeated name gets a suffix.
    pub fn aliased(mut self, table: Option<&str>, column_names: &[&Ident]) -> Result<Relation> {
        self.columns.retain(|named| !named.hidden);
        if let Some(extra) = column_names.get(self.columns.len()) {
            let error = wrong_number_of_names(column_names.len(), self.columns.len());
            return Err(error.at(|| extra.span));
        }
        for (named, name) in self.columns.iter_mut().zip(column_names) {
            named.name = name.value.clone();
        }
        for named in &mut self.columns {
            named.table = table.map(str::to_owned);
        }
        self.make_names_unique();
        Ok(self)
    }

    /// Renames the second `x` to `x_1`, and so on.
    pub fn make_names_unique(&mut self) {
        make_unique(self.columns.iter_mut().map(|named| &mut named.name), 1);
    }
}

/// The error for a list of aliases that does not fit the columns.
pub(super) fn wrong_number_of_names(names: usize, columns: usize) -> Error {
    Error::invalid(format!("{names} names are given for {columns} columns"))
}

/// The error for a name that could mean either of two things.
pub(super) fn ambiguous_column(name: &Ident) -> Error {
    Error::invalid(format!("column \"{}\" is ambiguous", name.value)).at(|| name.span)
}

/// The error for a name that is none of `columns`, with the nearest of them as a hint.
pub(super) fn unknown_column(columns: &[NamedColumn], name: &Ident) -> Error {
    let known = columns.iter().map(|named| &named.name);
    Error::unknown("column", &name.value, known).at(|| name.span)
}

/// The index of the column that `table.name` or `name` refers to, if any. Two are an error.
pub(super) fn find_column(
    columns: &[NamedColumn],
    table: Option<&str>,
    name: &Ident,
) -> Result<Option<usize>> {
    let is_match = |named: &NamedColumn| named.answers_to(table, &name.value);
    let Some(index) = columns.iter().position(is_match) else {
        return Ok(None);
    };
    let first = &columns[index];
    let rival = columns[index + 1..]
        .iter()
        .find(|other| is_match(other) && other.column != first.column);
    let Some(rival) = rival else {
        return Ok(Some(index));
    };
    let hint = match (&first.table, &rival.table) {
        (Some(one), Some(other)) if one != other => {
            format!("write {one}.{0} or {other}.{0}", name.value)
        }
        _ => "give each table an alias".to_owned(),
    };
    Err(ambiguous_column(name).hint(hint))
}

/// The index of the column with this unqualified name, which must exist.
pub(super) fn require_column(columns: &[NamedColumn], name: &Ident) -> Result<usize> {
    find_column(columns, None, name)?.ok_or_else(|| unknown_column(columns, name))
}
