//! What the names in a query can refer to.

use std::collections::BTreeMap;

use sqlparser::ast::{self, Ident};

use super::Binder;
use super::deferred::Deferred;
use crate::names::{make_unique, same};
use crate::plan::{Aggregate, Plan};
use crate::{Column, Error, Expr, Result, Span, Type};

/// A plan, and the names of its columns.
#[derive(Clone, Default)]
pub struct Relation {
    pub plan: Plan,
    pub names: Vec<Named>,
}

#[derive(Clone)]
pub struct Named {
    pub table: Option<String>,
    pub name: String,
    pub column: Column,
    /// Left out of `*`. If it has a table it is reachable only through that, as one side's column of `USING` is.
    pub hidden: bool,
}

/// The state of one `SELECT` while its expressions are bound.
#[derive(Default)]
pub struct Frame {
    pub names: Vec<Named>,
    pub aliases: Vec<Alias>,
    pub windows: Vec<ast::NamedWindowDefinition>,
    pub aggregates: Vec<(Column, Aggregate)>,
    /// The calls of `grouping`.
    pub groupings: Vec<(Column, Vec<Expr>)>,
    pub deferred: Vec<Deferred>,
    /// Where each column was last used.
    pub places: BTreeMap<Column, Span>,
}

pub struct Alias {
    pub name: String,
    pub state: AliasState,
}

pub enum AliasState {
    Unbound(Box<ast::Expr>),
    /// Its own expression is being bound, and so cannot use it.
    Binding,
    Bound(Expr),
}

impl Named {
    pub fn new(name: impl Into<String>, column: Column) -> Named {
        Named {
            table: None,
            name: name.into(),
            column,
            hidden: false,
        }
    }

    pub fn is_in(&self, table: &str) -> bool {
        let is_called = |own: &str| {
            same(own, table)
                || own
                    .rsplit_once('.')
                    .is_some_and(|(_, last)| same(last, table))
        };
        self.table.as_deref().is_some_and(is_called)
    }
}

impl Relation {
    pub fn of(plan: Plan, columns: &[Column]) -> Relation {
        Relation {
            plan,
            names: columns
                .iter()
                .map(|column| Named::new(column.name(), column.clone()))
                .collect(),
        }
    }

    pub fn visible(&self) -> impl Iterator<Item = &Named> {
        self.names.iter().filter(|named| !named.hidden)
    }

    pub fn columns(&self) -> Vec<Column> {
        self.visible().map(|named| named.column.clone()).collect()
    }

    /// The relation as a table called `table`, whose first columns get these names.
    pub fn called(
        mut self,
        table: Option<&str>,
        columns: &[ast::TableAliasColumnDef],
    ) -> Result<Relation> {
        self.names.retain(|named| !named.hidden);
        if let Some(extra) = columns.get(self.names.len()) {
            let message = format!(
                "{} names are given for {} columns",
                columns.len(),
                self.names.len()
            );
            return Err(Error::invalid(message).at(|| extra.name.span));
        }
        self.names
            .iter_mut()
            .zip(columns)
            .for_each(|(named, column)| named.name = column.name.value.clone());
        self.names
            .iter_mut()
            .for_each(|named| named.table = table.map(str::to_owned));
        make_unique(self.names.iter_mut().map(|named| &mut named.name), 1);
        Ok(self)
    }
}

/// The position of the one column that a name refers to.
pub fn find(names: &[Named], table: Option<&str>, name: &Ident) -> Result<Option<usize>> {
    let mut matches = names.iter().enumerate().filter(|(_, named)| {
        same(&named.name, &name.value)
            && table.map_or(!named.hidden || named.table.is_none(), |table| {
                named.is_in(table)
            })
    });
    let Some((at, first)) = matches.next() else {
        return Ok(None);
    };
    match matches.find(|(_, other)| other.column != first.column) {
        None => Ok(Some(at)),
        Some((_, other)) => {
            let error =
                Error::invalid(format!("column \"{}\" is ambiguous", name.value)).at(|| name.span);
            Err(match (&first.table, &other.table) {
                (Some(a), Some(b)) if a != b => {
                    error.hint(format!("write {a}.{0} or {b}.{0}", name.value))
                }
                _ => error.hint("give each table an alias"),
            })
        }
    }
}

pub fn require(names: &[Named], name: &Ident) -> Result<usize> {
    let unknown = || {
        Error::unknown("column", &name.value, names.iter().map(|named| &named.name))
            .at(|| name.span)
    };
    find(names, None, name)?.ok_or_else(unknown)
}

impl Frame {
    pub fn over(names: &[Named]) -> Frame {
        Frame {
            names: names.to_vec(),
            ..Frame::default()
        }
    }
}

impl Binder<'_> {
    pub fn in_frame<T>(
        &mut self,
        frame: Frame,
        bind: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.frames.push(frame);
        let bound = bind(self);
        self.frames.pop();
        bound
    }

    pub fn frame(&mut self) -> &mut Frame {
        self.frames
            .last_mut()
            .expect("expressions are bound inside a frame")
    }

    /// A column, a parameter or an alias, and then the fields that the remaining parts name.
    pub fn identifier(&mut self, parts: &[Ident]) -> Result<Expr> {
        let Some((found, length)) = self.resolve(parts)? else {
            return self.unresolved(parts);
        };
        parts[length..]
            .iter()
            .try_fold(found, |parent, field| self.field(parent, field))
    }

    /// What the first parts refer to, and how many they are.
    fn resolve(&mut self, parts: &[Ident]) -> Result<Option<(Expr, usize)>> {
        if let Some((_, local)) = self
            .locals
            .iter()
            .rfind(|(name, _)| same(name, &parts[0].value))
        {
            return Ok(Some((local.clone(), 1)));
        }
        for level in (0..self.frames.len()).rev() {
            for length in (1..=parts.len().min(3)).rev() {
                let table = length.checked_sub(2).map(|at| parts[at].value.as_str());
                let frame = &mut self.frames[level];
                if let Some(at) = find(&frame.names, table, &parts[length - 1])? {
                    let column = &frame.names[at].column;
                    frame
                        .places
                        .insert(column.clone(), parts[0].span.union(&parts[length - 1].span));
                    return Ok(Some((column.into(), length)));
                }
            }
            if let Some(aliased) = self.alias(level, &parts[0].value)? {
                return Ok(Some((self.reusable(aliased), 1)));
            }
        }
        Ok(None)
    }

    fn alias(&mut self, level: usize, name: &str) -> Result<Option<Expr>> {
        let is_usable = |alias: &Alias| match alias.state {
            AliasState::Bound(_) => true,
            AliasState::Unbound(_) => level + 1 == self.frames.len(),
            AliasState::Binding => false,
        };
        let aliases = &self.frames[level].aliases;
        match aliases
            .iter()
            .position(|alias| same(&alias.name, name) && is_usable(alias))
        {
            Some(at) => self.bind_alias(level, at).map(Some),
            None => Ok(None),
        }
    }

    /// Binds an alias once, however often it is used.
    pub fn bind_alias(&mut self, level: usize, at: usize) -> Result<Expr> {
        let bound = match std::mem::replace(
            &mut self.frames[level].aliases[at].state,
            AliasState::Binding,
        ) {
            AliasState::Bound(bound) => bound,
            AliasState::Unbound(expr) => {
                let enclosing = (std::mem::take(&mut self.locals), self.modifiers.take());
                let bound = self.expr(&expr);
                (self.locals, self.modifiers) = enclosing;
                if bound.as_ref().is_ok_and(Expr::is_volatile) {
                    self.reusable(bound?)
                } else {
                    bound?
                }
            }
            AliasState::Binding => return Err(Error::invalid("an alias refers to itself")),
        };
        self.frames[level].aliases[at].state = AliasState::Bound(bound.clone());
        Ok(bound)
    }

    fn unresolved(&mut self, parts: &[Ident]) -> Result<Expr> {
        let in_scope = || self.frames.iter().rev().flat_map(|frame| &frame.names);
        let (first, last) = (&parts[0], &parts[parts.len().min(2) - 1]);
        let row: Vec<&Named> = in_scope()
            .filter(|named| named.is_in(&first.value))
            .collect();
        let error = match parts {
            [_] if !row.is_empty() => {
                let fields = row
                    .iter()
                    .map(|named| (named.name.clone(), Expr::from(&named.column)))
                    .collect();
                return self.structure(fields);
            }
            [name] if name.quote_style.is_none() && is_called_without_parentheses(&name.value) => {
                return self.call(&name.value, vec![]);
            }
            [name] => {
                let aliases = self
                    .frames
                    .iter()
                    .flat_map(|frame| &frame.aliases)
                    .map(|alias| &alias.name);
                let known = in_scope()
                    .map(|named| &named.name)
                    .chain(aliases)
                    .filter(|known| !same(known, &name.value));
                Error::unknown("column", &name.value, known)
            }
            _ if row.is_empty() => {
                let tables: std::collections::BTreeSet<_> = in_scope()
                    .filter_map(|named| named.table.as_ref())
                    .collect();
                return Err(Error::unknown("table", &first.value, tables).at(|| first.span));
            }
            _ => Error::unknown("column", &last.value, row.iter().map(|named| &named.name)),
        };
        Err(error.at(|| last.span))
    }

    /// `parent.name`
    pub fn field(&mut self, parent: Expr, name: &Ident) -> Result<Expr> {
        let function = match parent.ty {
            Type::Struct(_) => "struct_extract",
            Type::Map(..) => "map_extract_value",
            Type::List(_) if self.language.is_hive() => "_field_of_each",
            _ => {
                return Err(Error::mistyped(format!(
                    "{parent} is {}, which has no fields",
                    parent.ty
                ))
                .at(|| name.span));
            }
        };
        self.call(function, vec![parent, Expr::text(&name.value)])
            .map_err(|error| error.at(|| name.span))
    }
}

fn is_called_without_parentheses(name: &str) -> bool {
    [
        "current_date",
        "current_time",
        "current_timestamp",
        "localtime",
        "localtimestamp",
    ]
    .iter()
    .any(|n| same(n, name))
}
