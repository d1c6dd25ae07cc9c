//! One item of a `FROM` clause: finds its rows, and names them.

use sqlparser::ast::{self, Spanned};

use super::binder::Binder;
use super::relation::{NamedColumn, Relation};
use super::table_function::scan;
use super::written::{FromItem, FromSource, dotted, name_parts};
use crate::catalog;
use crate::names::same;
use crate::syntax::{Language, parse_query};
use crate::{Error, Result};

impl Binder<'_> {
    /// Binds a table, a path, a view, a subquery or a table function, with its alias.
    pub(super) fn bind_from_item(&mut self, factor: &ast::TableFactor) -> Result<Relation> {
        let bound = self.nested(|binder| {
            let item = FromItem::new(factor)?;
            let relation = binder.bind_source(&item.source)?;
            name_rows(relation, &item)
        });
        bound.map_err(|error| error.at(|| factor.span()))
    }

    fn bind_source(&mut self, source: &FromSource) -> Result<Relation> {
        match source {
            FromSource::Named(name) => self
                .bind_named(name)
                .map_err(|error| error.at(|| name.span())),
            FromSource::Function(call) => self.bind_table_function(call),
            FromSource::Subquery(query) => self.bind_query(query),
            FromSource::Joins(joins) => self.bind_joins(joins),
            FromSource::Pivot(pivot) => self.bind_pivot(pivot),
            FromSource::Unpivot(unpivot) => self.bind_unpivot(unpivot),
        }
    }

    /// Looks for a `WITH` query of this name, and then asks the catalog.
    fn bind_named(&mut self, written: &ast::ObjectName) -> Result<Relation> {
        let mut name = dotted(written);
        if let Some(cte) = self.read_cte(&name) {
            return Ok(cte);
        }
        // In HiveQL `sales.orders` is always a table of a database, and only a string is a path.
        let is_string = |part: &ast::Ident| part.quote_style == Some('\'');
        let may_be_path = !self.language.is_hive() || name_parts(written).iter().any(is_string);
        if !may_be_path {
            name = self.language.qualified(&name);
        }
        match self.catalog.relation(&name, may_be_path)? {
            catalog::Relation::Table(table) => Ok(scan(table)),
            catalog::Relation::View(text, language) => self.bind_view(name, &text, language),
        }
    }

    /// Binds a view's query in place, in the language that it was written in.
    fn bind_view(&mut self, name: String, text: &str, language: Language) -> Result<Relation> {
        if self.open_views.iter().any(|open| same(open, &name)) {
            return Err(Error::invalid(format!("view \"{name}\" reads itself")));
        }
        let query = parse_query(text).map_err(Error::unplaced)?;

        // A view means the same wherever it is read, so it sees nothing of the query around it.
        let enclosing_frames = std::mem::take(&mut self.frames);
        let enclosing_ctes = std::mem::take(&mut self.ctes);
        self.open_views.push(name);
        let relation = self.in_language(language, |binder| binder.bind_query(&query));
        self.open_views.pop();
        self.ctes = enclosing_ctes;
        self.frames = enclosing_frames;

        relation.map_err(Error::unplaced)
    }
}

/// Puts the columns under the item's alias, or else under the name that its source suggests.
fn name_rows(relation: Relation, item: &FromItem) -> Result<Relation> {
    let Some(alias) = &item.alias else {
        return match &item.source {
            FromSource::Named(name) => relation.aliased(Some(&implied_alias(name)), &[]),
            FromSource::Function(call) => relation.aliased(Some(&call.name), &[]),
            // The tables inside the parentheses keep their names.
            FromSource::Joins(_) => Ok(relation),
            FromSource::Subquery(_) | FromSource::Pivot(_) | FromSource::Unpivot(_) => {
                relation.aliased(None, &[])
            }
        };
    };
    let mut relation = relation.aliased(Some(&alias.name.value), &alias.columns)?;
    // As in PostgreSQL, the alias of a function that gives one column names that column too:
    // `SELECT n FROM range(3) AS n`.
    if matches!(item.source, FromSource::Function(_))
        && alias.columns.is_empty()
        && let [only] = relation.columns.as_slice()
    {
        let mut second_name = NamedColumn::new(&alias.name.value, only.column.clone());
        second_name.hidden = true;
        relation.columns.push(second_name);
    }
    Ok(relation)
}

/// A table is known by its name, and a file by its stem: `'data/emp.csv.gz'` is `emp`.
fn implied_alias(written: &ast::ObjectName) -> String {
    let name = dotted(written);
    if name_parts(written).len() > 1 {
        return name;
    }
    let file_name = name.rsplit('/').next().unwrap_or_default();
    file_name.split('.').next().unwrap_or_default().to_owned()
}
