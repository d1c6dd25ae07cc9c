//! Items of a select list that stand for many columns: `*`, `table.*`, `struct.*`, and expressions
//! with a `COLUMNS(...)`.

use std::ops::ControlFlow;

use sqlparser::ast::{self, FunctionArg, FunctionArgExpr, Ident, Spanned};

use super::binder::Binder;
use super::relation::{Item, NamedColumn, require_column};
use super::written::{Call, StarOptions, dotted, name_parts};
use crate::expr::Substitution;
use crate::names::same;
use crate::{Error, Expr, Result, Type, Value};

/// The name that takes the place of `COLUMNS(...)` while an expression is bound for one column.
const EACH_COLUMN: &str = "each column";

/// The `COLUMNS(...)` in an expression, if it has one ahead of any subquery.
pub(super) fn columns_call(expr: &ast::Expr) -> Option<ast::Function> {
    let is_columns =
        |function: &ast::Function| Call::new(function).is_ok_and(|call| call.name == "columns");
    let search = ast::visit_expressions(expr, |part| match part {
        ast::Expr::Function(function) if is_columns(function) => {
            ControlFlow::Break(Some(function.clone()))
        }
        // One in a subquery chooses among that query's columns.
        ast::Expr::Subquery(_)
        | ast::Expr::Exists {
            subquery: _,
            negated: _,
        } => ControlFlow::Break(None),
        _ => ControlFlow::Continue(()),
    });
    search.break_value().flatten()
}

impl Binder<'_> {
    /// Binds `*`, or `qualifier.*` for a table or else a struct.
    pub(super) fn bind_star(
        &mut self,
        qualifier: Option<&ast::ObjectName>,
        options: &StarOptions,
    ) -> Result<Vec<Item>> {
        self.open_ended = true;
        let mut columns = self.frame().columns.clone();
        let Some(qualifier) = qualifier else {
            columns.retain(|named| !named.hidden);
            if columns.is_empty() {
                return Err(Error::invalid("* needs a FROM clause").at(|| options.span));
            }
            return self.apply_star_options(columns, options);
        };
        let table = dotted(qualifier);
        columns.retain(|named| named.is_in(&table));
        if columns.is_empty() {
            let fields = self.bind_struct_star(qualifier, options);
            return fields.map_err(|error| error.at(|| qualifier.span()));
        }
        // `t.*` has the table's side of each `USING` column too.
        for named in &mut columns {
            named.hidden = false;
        }
        self.apply_star_options(columns, options)
    }

    /// Treats the struct as a table, so that the options mean the same for both. Each field is a
    /// stand-in column while they are applied.
    fn bind_struct_star(
        &mut self,
        name: &ast::ObjectName,
        options: &StarOptions,
    ) -> Result<Vec<Item>> {
        let row = self.bind_identifier(&name_parts(name))?;
        let mut stand_ins = vec![];
        let mut fields = Substitution::new();
        for field in self.fields_of(&row)? {
            let column = field.value.to_column(&field.name);
            fields.insert(column.clone(), field.value);
            stand_ins.push(NamedColumn {
                table: Some(dotted(name)),
                ..NamedColumn::new(field.name, column)
            });
        }
        let mut items = self.apply_star_options(stand_ins, options)?;
        for item in &mut items {
            item.value.substitute(&fields);
        }
        Ok(items)
    }

    /// Applies `EXCLUDE`, `REPLACE` and `RENAME`. All three go by the columns' old names.
    fn apply_star_options(
        &mut self,
        mut columns: Vec<NamedColumn>,
        options: &StarOptions,
    ) -> Result<Vec<Item>> {
        for name in options.excluded {
            exclude(&mut columns, name)?;
        }
        for named in &columns {
            let last_uses = &mut self.frame_mut().last_uses;
            last_uses.insert(named.column.clone(), options.span);
        }
        let mut items: Vec<Item> = columns.iter().map(NamedColumn::to_item).collect();
        for (index, value) in by_index(&columns, &options.replaced, "REPLACE")? {
            items[index].value = self.bind_expr(value)?;
        }
        for (index, new_name) in by_index(&columns, &options.renamed, "RENAME")? {
            items[index].name = new_name.value.clone();
        }
        Ok(items)
    }

    /// Binds `expr` once for each column that its `COLUMNS(...)` chooses, so that
    /// `max(COLUMNS('price_.*'))` is the greatest of each price.
    pub(super) fn bind_for_each_column(
        &mut self,
        expr: &ast::Expr,
        call: &ast::Function,
    ) -> Result<Vec<Item>> {
        let place = |error: Error| error.at(|| call.span());
        let chosen = self.chosen_columns(&Call::new(call)?).map_err(place)?;
        if chosen.is_empty() {
            return Err(place(Error::invalid(format!("{call} matches no column"))));
        }
        let template = with_placeholder(expr, call);
        let mut items = vec![];
        for Item { name, value } in chosen {
            let locals = vec![Item::new(EACH_COLUMN, value)];
            let value = self.with_locals(locals, |binder| binder.bind_expr(&template))?;
            items.push(Item { name, value });
        }
        Ok(items)
    }

    /// `COLUMNS` takes a `*` with its options, a pattern, or a list of names.
    fn chosen_columns(&mut self, call: &Call) -> Result<Vec<Item>> {
        call.refuse_clauses()?;
        if let [FunctionArg::Unnamed(FunctionArgExpr::WildcardWithOptions(options))] = call.args {
            return self.bind_star(None, &StarOptions::new(options)?);
        }
        let all = self.bind_star(None, &StarOptions::none())?;
        if call.has_only_a_star() {
            return Ok(all);
        }
        let [choice] = call.plain_arguments()?[..] else {
            return Err(Error::invalid(
                "COLUMNS takes one pattern, one list of names, or *",
            ));
        };
        let choice = self.bind_constant(choice)?;
        let mut chosen = vec![];
        for item in all {
            if self.is_chosen(&item.name, &choice)? {
                chosen.push(item);
            }
        }
        Ok(chosen)
    }

    fn is_chosen(&mut self, name: &str, choice: &Expr) -> Result<bool> {
        let name = Expr::text(name);
        let test = if choice.ty == Type::Text {
            self.call("regexp_matches", vec![name, choice.clone()])?
        } else {
            self.formula(
                "list_contains([lower(n) FOR n IN names], lower(name))",
                vec![Item::new("names", choice.clone()), Item::new("name", name)],
            )?
        };
        Ok(self.catalog.evaluate(&test)? == Value::Boolean(true))
    }
}

/// Removes every column that `name` or `table.name` refers to. There must be one.
fn exclude(columns: &mut Vec<NamedColumn>, name: &ast::ObjectName) -> Result<()> {
    let written = dotted(name);
    let is_meant = |named: &NamedColumn| match written.rsplit_once('.') {
        Some((table, column)) if named.is_in(table) => same(&named.name, column),
        // The dot may be part of a quoted name.
        _ => same(&named.name, &written),
    };
    if !columns.iter().any(is_meant) {
        let known = columns.iter().map(|named| &named.name);
        return Err(Error::unknown("column", &written, known).at(|| name.span()));
    }
    columns.retain(|named| !is_meant(named));
    Ok(())
}

/// Finds the column that each entry of a `REPLACE` or a `RENAME` names. None may be named twice.
fn by_index<T: Copy>(
    columns: &[NamedColumn],
    entries: &[(&Ident, T)],
    option: &str,
) -> Result<Vec<(usize, T)>> {
    let mut found: Vec<(usize, T)> = vec![];
    for (name, change) in entries {
        let index = require_column(columns, name)?;
        if found.iter().any(|(earlier, _)| *earlier == index) {
            let message = format!("{option} names column \"{}\" twice", name.value);
            return Err(Error::invalid(message).at(|| name.span));
        }
        found.push((index, *change));
    }
    Ok(found)
}

/// The expression with [`EACH_COLUMN`] wherever it has `call`.
fn with_placeholder(expr: &ast::Expr, call: &ast::Function) -> ast::Expr {
    let mut template = expr.clone();
    let _ = ast::visit_expressions_mut(&mut template, |part| {
        if matches!(part, ast::Expr::Function(function) if function == call) {
            *part = ast::Expr::Identifier(Ident::new(EACH_COLUMN));
        }
        ControlFlow::<()>::Continue(())
    });
    template
}
