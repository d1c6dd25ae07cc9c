//! The select list, and the clauses that can refer to its items by name or by number.

use std::ops::ControlFlow;

use sqlparser::ast::{self, SelectItem, SelectItemQualifiedWildcardKind as Qualifier, Spanned};

use super::scope::{Alias, AliasState};
use super::{Binder, call, deferred, dotted};
use crate::expr::SortKey;
use crate::names::same;
use crate::{Error, Expr, Result, Type, Value};

/// An output column: its name and its value.
pub type Item = (String, Expr);

/// The name of a column that was given none.
pub fn name_of(expr: &ast::Expr) -> String {
    match expr {
        ast::Expr::Identifier(name) => name.value.clone(),
        ast::Expr::CompoundIdentifier(parts) => parts
            .last()
            .map(|name| name.value.clone())
            .unwrap_or_default(),
        ast::Expr::Nested(inner) => name_of(inner),
        other => other.to_string(),
    }
}

fn columns_call(expr: &ast::Expr) -> Option<ast::Function> {
    let found = ast::visit_expressions(expr, |part| match part {
        ast::Expr::Function(function) if same(&dotted(&function.name), "columns") => {
            ControlFlow::Break(Some(function.clone()))
        }
        ast::Expr::Subquery(_) | ast::Expr::Exists { .. } => ControlFlow::Break(None),
        _ => ControlFlow::Continue(()),
    });
    found.break_value().flatten()
}

pub fn aliases(projection: &[SelectItem]) -> Vec<Alias> {
    let alias = |item: &SelectItem| match item {
        SelectItem::ExprWithAlias { expr, alias } => Some(Alias {
            name: alias.value.clone(),
            state: AliasState::Unbound(Box::new(expr.clone())),
        }),
        _ => None,
    };
    projection.iter().filter_map(alias).collect()
}

impl Binder<'_> {
    pub fn select_list(&mut self, projection: &[SelectItem]) -> Result<Vec<Item>> {
        if projection.is_empty() {
            return self.star(None, &Default::default());
        }
        let (mut items, mut aliases_seen) = (vec![], 0);
        for item in projection {
            match item {
                _ if let Some(generated) = self.generated_items(item)? => {
                    aliases_seen += usize::from(matches!(item, SelectItem::ExprWithAlias { .. }));
                    items.extend(generated);
                }
                SelectItem::UnnamedExpr(expr) if let Some(call) = columns_call(expr) => {
                    items.extend(self.for_each_column(expr, &call)?)
                }
                SelectItem::UnnamedExpr(expr) => items.extend(self.unnamed_item(expr)?),
                SelectItem::ExprWithAlias { alias, .. } => {
                    let value = self.bind_alias(self.frames.len() - 1, aliases_seen)?;
                    aliases_seen += 1;
                    items.push((alias.value.clone(), self.shown_as(value, &alias.value)));
                }
                SelectItem::Wildcard(options) => items.extend(self.star(None, options)?),
                SelectItem::QualifiedWildcard(Qualifier::ObjectName(name), options) => {
                    items.extend(self.star(Some(name), options)?);
                }
                other => return Err(Error::unsupported(format!("\"{other}\"")).at(|| other.span())),
            }
        }
        if items.is_empty() {
            Err(Error::invalid("no column is left to select"))
        } else {
            Ok(items)
        }
    }

    /// Lets `EXPLAIN` call an aggregate's or a window function's column by its alias.
    fn shown_as(&mut self, value: Expr, alias: &str) -> Expr {
        let Some(column) = value.as_column() else {
            return value;
        };
        let frame = self.frame();
        if frame.names.iter().any(|named| named.column == *column) {
            return value;
        }
        let renamed = column.shown_as(alias);
        frame
            .aggregates
            .iter_mut()
            .filter(|(own, _)| own == column)
            .for_each(|(own, _)| *own = renamed.clone());
        deferred::rename(&mut frame.deferred, &renamed);
        Expr::from(&renamed)
    }

    fn unnamed_item(&mut self, expr: &ast::Expr) -> Result<Vec<Item>> {
        let value = match expr {
            // unnest of a struct spreads its fields over columns.
            ast::Expr::Function(function) if same(&dotted(&function.name), "unnest") => {
                let args = self.exprs(
                    call::arguments(function)?
                        .into_iter()
                        .map(|(_, value)| value),
                )?;
                match args.as_slice() {
                    [row] if matches!(row.ty, Type::Struct(_)) => return self.fields(row.clone()),
                    _ => self
                        .call("unnest", args)
                        .map_err(|error| error.at(|| expr.span()))?,
                }
            }
            _ => self.expr(expr)?,
        };
        // A column keeps the spelling that its table gave it.
        let (written, names) = (name_of(expr), &self.frame().names);
        let own = names
            .iter()
            .find(|named| Some(&named.column) == value.as_column() && same(&named.name, &written));
        Ok(vec![(
            own.map_or(written, |named| named.name.clone()),
            value,
        )])
    }

    /// The expression once for each column that its `COLUMNS(...)` chooses: by a pattern, a list of names, or `*`.
    fn for_each_column(&mut self, expr: &ast::Expr, call: &ast::Function) -> Result<Vec<Item>> {
        let options = match &call.args {
            ast::FunctionArguments::List(list)
                if let [
                    ast::FunctionArg::Unnamed(ast::FunctionArgExpr::WildcardWithOptions(options)),
                ] = list.args.as_slice() =>
            {
                options
            }
            _ => &Default::default(),
        };
        let all = self.star(None, options)?;
        let choice = if *options == Default::default() {
            call::arguments(call)?
                .first()
                .map(|(_, choice)| self.constant(choice))
                .transpose()?
        } else {
            None
        };
        let mut items = vec![];
        for (name, value) in all {
            let is_chosen = match &choice {
                Some(names) if names.ty != Type::Text => self.formula(
                    "list_contains([lower(n) FOR n IN names], lower(name))",
                    vec![("names", names.clone()), ("name", Expr::text(&name))],
                )?,
                Some(pattern) => {
                    self.call("regexp_matches", vec![Expr::text(&name), pattern.clone()])?
                }
                None => Expr::boolean(true),
            };
            if self.catalog.evaluate(&is_chosen)? == Value::Boolean(true) {
                let mut own = expr.clone();
                let _ = ast::visit_expressions_mut(&mut own, |part| {
                    if matches!(part, ast::Expr::Function(function) if function == call) {
                        *part = ast::Expr::Identifier(ast::Ident::new("each column"));
                    }
                    ControlFlow::<()>::Continue(())
                });
                items.push((
                    name,
                    self.with_locals(vec![("each column".to_owned(), value)], |binder| {
                        binder.expr(&own)
                    })?,
                ));
            }
        }
        if items.is_empty() {
            Err(Error::invalid(format!("{call} matches no column")).at(|| call.span()))
        } else {
            Ok(items)
        }
    }

    pub fn fields(&mut self, row: Expr) -> Result<Vec<Item>> {
        let Type::Struct(fields) = row.ty.clone() else {
            return Err(Error::mistyped(format!(
                "{row} is {}, which has no fields",
                row.ty
            )));
        };
        let field = |(at, (name, _)): (usize, &(String, Type))| {
            Ok((
                name.clone(),
                self.call(
                    "struct_extract",
                    vec![row.clone(), Expr::integer(at as i64 + 1)],
                )?,
            ))
        };
        fields.iter().enumerate().map(field).collect()
    }

    fn star(
        &mut self,
        table: Option<&ast::ObjectName>,
        options: &ast::WildcardAdditionalOptions,
    ) -> Result<Vec<Item>> {
        self.open_ended = true;
        let place = options.wildcard_token.0.span;
        let mut names = self.frame().names.clone();
        names.retain(|named| table.map_or(!named.hidden, |table| named.is_in(&dotted(table))));
        if names.is_empty() {
            let Some(table) = table else {
                return Err(Error::invalid("* needs a FROM clause").at(|| place));
            };
            let parts: Vec<ast::Ident> = table
                .0
                .iter()
                .filter_map(|part| part.as_ident().cloned())
                .collect();
            return self
                .identifier(&parts)
                .and_then(|row| self.fields(row))
                .map_err(|error| error.at(|| table.span()));
        }
        let excluded = match &options.opt_exclude {
            Some(ast::ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ast::ExcludeSelectItem::Multiple(names)) => names,
            None => &[],
        };
        for name in excluded {
            let written = dotted(name);
            let is_meant = |named: &mut super::scope::Named| {
                let qualified = written
                    .rsplit_once('.')
                    .filter(|(table, _)| named.is_in(table));
                same(
                    &named.name,
                    qualified.map_or(&written, |(_, column)| column),
                )
            };
            if names.extract_if(.., is_meant).count() == 0 {
                return Err(Error::unknown(
                    "column",
                    &written,
                    names.iter().map(|named| &named.name),
                )
                .at(|| name.span()));
            }
        }
        self.frame()
            .places
            .extend(names.iter().map(|named| (named.column.clone(), place)));
        let mut items: Vec<Item> = names
            .iter()
            .map(|named| (named.name.clone(), Expr::from(&named.column)))
            .collect();
        for replacement in options
            .opt_replace
            .iter()
            .flat_map(|replace| &replace.items)
        {
            items[super::scope::require(&names, &replacement.column_name)?].1 =
                self.expr(&replacement.expr)?;
        }
        let renamed = match &options.opt_rename {
            Some(ast::RenameSelectItem::Single(one)) => std::slice::from_ref(one),
            Some(ast::RenameSelectItem::Multiple(several)) => several,
            None => &[],
        };
        for ast::IdentWithAlias { ident, alias } in renamed {
            items[super::scope::require(&names, ident)?].0 = alias.value.clone();
        }
        Ok(items)
    }

    /// The item that a number stands for, or else the expression.
    pub fn numbered_item_or_expr(&mut self, expr: &ast::Expr, items: &[Item]) -> Result<Expr> {
        let bound = self.expr(expr)?;
        let (ast::Expr::Value(_), Some(Value::Integer(number))) = (expr, bound.as_literal()) else {
            return Ok(bound);
        };
        let item = usize::try_from(number - 1)
            .ok()
            .and_then(|at| items.get(at))
            .filter(|_| bound.ty.is_integer());
        let missing = || {
            Error::invalid(format!(
                "there is no column number {bound}; the query has {}",
                items.len()
            ))
        };
        Ok(item.ok_or_else(|| missing().at(|| expr.span()))?.1.clone())
    }

    /// As in `ORDER BY`: an output column's name comes before an input column's.
    pub fn item_or_expr(&mut self, expr: &ast::Expr, items: &[Item]) -> Result<Expr> {
        if let ast::Expr::Identifier(name) = expr {
            let mut named = items.iter().filter(|item| same(&item.0, &name.value));
            if let Some((_, first)) = named.next() {
                let ambiguous = || {
                    Error::invalid(format!("column \"{}\" is ambiguous", name.value))
                        .at(|| name.span)
                };
                return if named.all(|(_, other)| other == first) {
                    Ok(first.clone())
                } else {
                    Err(ambiguous())
                };
            }
        }
        self.numbered_item_or_expr(expr, items)
    }

    pub fn order_by(&mut self, order_by: &ast::OrderBy, items: &[Item]) -> Result<Vec<SortKey>> {
        match &order_by.kind {
            ast::OrderByKind::All(options) => items
                .iter()
                .map(|item| self.sort_key(item.1.clone(), options))
                .collect(),
            ast::OrderByKind::Expressions(keys) => self.output_sort_keys(keys, items),
        }
    }

    pub fn output_sort_keys(
        &mut self,
        keys: &[ast::OrderByExpr],
        items: &[Item],
    ) -> Result<Vec<SortKey>> {
        let bind = |key: &ast::OrderByExpr| {
            self.item_or_expr(&key.expr, items)
                .and_then(|bound| self.sort_key(bound, &key.options))
                .map_err(|error| error.at(|| key.expr.span()))
        };
        keys.iter().map(bind).collect()
    }
}
