//! What a name in an expression refers to.
//!
//! The parameters of lambdas and formulas come first. Then each frame is searched, from the
//! innermost `SELECT` outwards: its columns, and then its aliases. A name that is found in an outer
//! frame makes the subquery correlated, which needs no bookkeeping here: the plan simply uses a
//! column that it does not make.
//!
//! Of a dotted name, as many parts as possible are taken for the column. So `a.b` is column `b` of
//! table `a` if there is one, and otherwise field `b` of column `a`.

use std::collections::BTreeSet;

use sqlparser::ast::{self, Ident};

use super::binder::Binder;
use super::frame::AliasState;
use super::modifiers::Modifiers;
use super::relation::{NamedColumn, find_column};
use crate::names::same;
use crate::{Error, Expr, Result};

/// The most parts that name a column: `database.table.column`.
const MAX_COLUMN_PARTS: usize = 3;

/// What DuckDB and Hive call the database of a table whose name has none.
const DEFAULT_DATABASES: [&str; 2] = ["main", "default"];

/// The functions that the standard writes without parentheses.
const BARE_FUNCTIONS: [&str; 5] = [
    "current_date",
    "current_time",
    "current_timestamp",
    "localtime",
    "localtimestamp",
];

/// What the start of a dotted name refers to.
struct Found<'a> {
    value: Expr,
    /// The parts that are left, each a field of what precedes it.
    fields: &'a [Ident],
}

impl Binder<'_> {
    /// Binds a name of one or more parts.
    pub(super) fn bind_identifier(&mut self, parts: &[Ident]) -> Result<Expr> {
        let Some(Found { mut value, fields }) = self.look_up(parts)? else {
            return self.bind_other_name(parts);
        };
        for field in fields {
            value = self.field_named(value, field)?;
        }
        Ok(value)
    }

    fn look_up<'p>(&mut self, parts: &'p [Ident]) -> Result<Option<Found<'p>>> {
        let first = &parts[0].value;
        let fields = &parts[1..];
        if let Some(local) = self.locals.iter().rfind(|local| same(&local.name, first)) {
            let value = local.value.clone();
            return Ok(Some(Found { value, fields }));
        }
        for level in (0..self.frames.len()).rev() {
            if let Some(found) = self.look_up_column(level, parts)? {
                return Ok(Some(found));
            }
            if let Some(index) = self.usable_alias(level, first) {
                let aliased = self.bind_alias(level, index)?;
                let value = self.reusable(aliased);
                return Ok(Some(Found { value, fields }));
            }
        }
        Ok(None)
    }

    fn look_up_column<'p>(
        &mut self,
        level: usize,
        parts: &'p [Ident],
    ) -> Result<Option<Found<'p>>> {
        for length in (1..=parts.len().min(MAX_COLUMN_PARTS)).rev() {
            let name = &parts[length - 1];
            let table = self.table_name(&parts[..length - 1]);
            let frame = &mut self.frames[level];
            if let Some(index) = find_column(&frame.columns, table.as_deref(), name)? {
                let column = &frame.columns[index].column;
                let span = parts[0].span.union(&name.span);
                frame.last_uses.insert(column.clone(), span);
                return Ok(Some(Found {
                    value: Expr::from(column),
                    fields: &parts[length..],
                }));
            }
        }
        Ok(None)
    }

    /// The table that the parts before a column's name stand for. `FROM` may have left out a
    /// database that goes without saying, so that one is left out here too.
    fn table_name(&self, qualifier: &[Ident]) -> Option<String> {
        let is_implied = |database: &str| {
            let mut implied = DEFAULT_DATABASES
                .into_iter()
                .chain(self.language.database.as_deref());
            implied.any(|implied| same(implied, database))
        };
        match qualifier {
            [database, table] if !is_implied(&database.value) => {
                Some(format!("{}.{}", database.value, table.value))
            }
            _ => qualifier.last().map(|table| table.value.clone()),
        }
    }

    /// The index of the first alias of this name that can be used from here.
    fn usable_alias(&self, level: usize, name: &str) -> Option<usize> {
        let is_innermost = level + 1 == self.frames.len();
        let is_usable = |state: &AliasState| match state {
            AliasState::Bound(_) => true,
            // Binding it from inside a subquery would let it see the subquery's names.
            AliasState::Unbound(_) => is_innermost,
            AliasState::Binding => false,
        };
        let mut aliases = self.frames[level].aliases.iter();
        aliases.position(|alias| same(&alias.name, name) && is_usable(&alias.state))
    }

    /// The value of an alias of the frame at `level`. It is bound once, however often it is used.
    pub(super) fn bind_alias(&mut self, level: usize, index: usize) -> Result<Expr> {
        let state = &mut self.frames[level].aliases[index].state;
        let value = match std::mem::replace(state, AliasState::Binding) {
            AliasState::Bound(value) => value,
            AliasState::Unbound(expr) => self.bind_alias_definition(&expr)?,
            AliasState::Binding => return Err(Error::invalid("an alias refers to itself")),
        };
        self.frames[level].aliases[index].state = AliasState::Bound(value.clone());
        Ok(value)
    }

    /// Binds the expression as if in the select list, though its first use may be inside a lambda.
    fn bind_alias_definition(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let enclosing_locals = std::mem::take(&mut self.locals);
        let value = self.with_modifiers(Modifiers::default(), |binder| binder.bind_expr(expr));
        self.locals = enclosing_locals;
        let value = value?;
        // Every use of `random() AS r` must see the same number.
        if value.is_volatile() {
            return Ok(self.reusable(value));
        }
        Ok(value)
    }

    /// A name that is no column may still be a table, which stands for its row as a struct, or a
    /// function such as `current_date`.
    fn bind_other_name(&mut self, parts: &[Ident]) -> Result<Expr> {
        let first = &parts[0];
        let row: Vec<&NamedColumn> = self
            .columns_in_scope()
            .filter(|named| named.is_in(&first.value))
            .collect();
        let is_bare_function = first.quote_style.is_none()
            && BARE_FUNCTIONS.iter().any(|name| same(name, &first.value));
        match parts.get(1) {
            None if !row.is_empty() => {
                let fields = row.into_iter().map(NamedColumn::to_item).collect();
                self.make_struct(fields)
            }
            None if is_bare_function => self.call(&first.value, vec![]),
            None => Err(self.unknown_name(first)),
            Some(_) if row.is_empty() => Err(self.unknown_table(first)),
            Some(column) => {
                let known = row.iter().map(|named| &named.name);
                Err(Error::unknown("column", &column.value, known).at(|| column.span))
            }
        }
    }

    fn columns_in_scope(&self) -> impl Iterator<Item = &NamedColumn> {
        self.frames.iter().rev().flat_map(|frame| &frame.columns)
    }

    fn unknown_name(&self, name: &Ident) -> Error {
        let mut known: Vec<&String> = self.columns_in_scope().map(|named| &named.name).collect();
        for frame in &self.frames {
            known.extend(frame.aliases.iter().map(|alias| &alias.name));
        }
        // The name itself may be an alias that cannot be used here, and is no help as a hint.
        known.retain(|known| !same(known, &name.value));
        Error::unknown("column", &name.value, known).at(|| name.span)
    }

    fn unknown_table(&self, name: &Ident) -> Error {
        let known: BTreeSet<&String> = self
            .columns_in_scope()
            .filter_map(|named| named.table.as_ref())
            .collect();
        Error::unknown("table", &name.value, known).at(|| name.span)
    }
}
