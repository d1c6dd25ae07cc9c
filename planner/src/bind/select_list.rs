//! The select list. Each written item gives one [`Item`], or several if it is a `*`, has a
//! `COLUMNS(...)`, or spreads a struct.

use sqlparser::ast::{self, SelectItem, SelectItemQualifiedWildcardKind as Qualifier, Spanned};

use super::binder::Binder;
use super::frame::Alias;
use super::relation::Item;
use super::star::columns_call;
use super::written::{Call, StarOptions, default_name};
use crate::names::same;
use crate::{Error, Expr, Result, Type};

/// The aliases that the list defines, in order and not yet bound.
pub(super) fn aliases(list: &[SelectItem]) -> Vec<Alias> {
    let mut aliases = vec![];
    for item in list {
        if let SelectItem::ExprWithAlias { expr, alias } = item {
            aliases.push(Alias::new(&alias.value, expr.clone()));
        }
    }
    aliases
}

impl Binder<'_> {
    /// Binds the select list of the innermost frame, which must hold the list's [`aliases`].
    pub(super) fn bind_select_list(&mut self, list: &[SelectItem]) -> Result<Vec<Item>> {
        if list.is_empty() {
            return self.bind_star(None, &StarOptions::none());
        }
        let mut items = vec![];
        let mut alias_index = 0;
        for written in list {
            items.extend(self.bind_item(written, alias_index)?);
            if let SelectItem::ExprWithAlias { expr: _, alias: _ } = written {
                alias_index += 1;
            }
        }
        if items.is_empty() {
            return Err(Error::invalid("no column is left to select"));
        }
        Ok(items)
    }

    /// `alias_index` is the number of aliases before this item.
    fn bind_item(&mut self, written: &SelectItem, alias_index: usize) -> Result<Vec<Item>> {
        if let Some(generated) = self.bind_generator_item(written)? {
            return Ok(generated);
        }
        match written {
            SelectItem::UnnamedExpr(expr) => self.bind_unnamed_item(expr),
            // The frame has the expression, and may have bound it already for `WHERE`.
            SelectItem::ExprWithAlias { alias, expr: _ } => {
                let innermost = self.frames.len() - 1;
                let value = self.bind_alias(innermost, alias_index)?;
                let value = self.show_result_as(value, &alias.value);
                Ok(vec![Item::new(&alias.value, value)])
            }
            SelectItem::Wildcard(options) => self.bind_star(None, &StarOptions::new(options)?),
            SelectItem::QualifiedWildcard(Qualifier::ObjectName(name), options) => {
                self.bind_star(Some(name), &StarOptions::new(options)?)
            }
            other => Err(Error::unsupported(format!("\"{other}\"")).at(|| other.span())),
        }
    }

    /// If `value` is the result of an aggregate or a window function, has `EXPLAIN` call it
    /// `alias`.
    fn show_result_as(&mut self, value: Expr, alias: &str) -> Expr {
        let Some(column) = value.as_column() else {
            return value;
        };
        if self.frame().named(column).is_some() {
            return value;
        }
        let renamed = column.shown_as(alias);
        self.frame_mut().rename_result(&renamed);
        Expr::from(&renamed)
    }

    fn bind_unnamed_item(&mut self, expr: &ast::Expr) -> Result<Vec<Item>> {
        let place = |error: Error| error.at(|| expr.span());
        if let Some(call) = columns_call(expr) {
            return self.bind_for_each_column(expr, &call);
        }
        let value = match Call::from_expr(expr)? {
            Some(call) if call.name == "unnest" => {
                let args = self.bind_exprs(call.plain_arguments().map_err(place)?)?;
                // A list gives rows, but a struct gives a column for each field.
                if let [row] = args.as_slice()
                    && matches!(row.ty, Type::Struct(_))
                {
                    return self.fields_of(row);
                }
                self.call("unnest", args).map_err(place)?
            }
            _ => self.bind_expr(expr)?,
        };
        Ok(vec![Item::new(self.output_name(expr, &value), value)])
    }

    /// A column keeps the spelling that its table gave it: `SELECT ENAME` may give `ename`.
    fn output_name(&self, expr: &ast::Expr, value: &Expr) -> String {
        let written = default_name(expr);
        for named in &self.frame().columns {
            if value.as_column() == Some(&named.column) && same(&named.name, &written) {
                return named.name.clone();
            }
        }
        written
    }
}
