//! Functions that give rows and columns, such as `explode`: in a `LATERAL VIEW`, or as an item of a `SELECT`.

use sqlparser::ast::{self, Spanned, TableFactor};

use crate::bind::call::{argument, arguments};
use crate::bind::scope::{Frame, Named, Relation};
use crate::bind::select_list::Item;
use crate::bind::{Binder, dotted};
use crate::plan::Node;
use crate::syntax::LATERAL_VIEW;
use crate::{Column, Error, Expr, Result, Type};

const GENERATORS: [&str; 6] = [
    "explode",
    "posexplode",
    "inline",
    "stack",
    "json_tuple",
    "parse_url_tuple",
];

impl Binder<'_> {
    /// The columns of a generator, if the expression is a call of one. With `outer`, no input row is left without one.
    pub fn generated(&mut self, expr: &ast::Expr, outer: bool) -> Result<Option<Vec<Item>>> {
        let (ast::Expr::Function(call), true) = (expr, self.language.is_hive()) else {
            return Ok(None);
        };
        let written = dotted(&call.name).to_lowercase();
        let Some(name) = GENERATORS
            .into_iter()
            .find(|name| *name == written.trim_end_matches("_outer"))
        else {
            return Ok(None);
        };
        let args = self.exprs(arguments(call)?.into_iter().map(|(_, value)| value))?;
        self.generate(name, args, outer || name != written)
            .map(Some)
            .map_err(|error| error.at(|| expr.span()))
    }

    fn generate(&mut self, name: &str, args: Vec<Expr>, outer: bool) -> Result<Vec<Item>> {
        let misfit = || Error::mistyped(format!("\"{name}\" does not take these arguments"));
        let (first, rest) = args.split_first().ok_or_else(misfit)?;
        let first = self.reusable(first.clone());
        let mut lists = match (name, &first.ty, rest) {
            ("json_tuple" | "parse_url_tuple", _, [_, ..]) => {
                let part = |(at, key): (usize, &Expr)| {
                    Ok((
                        format!("c{at}"),
                        self.call(&format!("_{name}"), vec![first.clone(), key.clone()])?,
                    ))
                };
                return rest.iter().enumerate().map(part).collect();
            }
            ("stack", _, [_, ..])
                if let Some(crate::Value::Integer(rows @ 1..)) = first.as_literal() =>
            {
                let width = rest.len().div_ceil(*rows as usize);
                let column = |at| {
                    Ok((
                        format!("col{at}"),
                        self.call(
                            "list_value",
                            rest[at..].iter().step_by(width).cloned().collect(),
                        )?,
                    ))
                };
                (0..width).map(column).collect::<Result<_>>()?
            }
            ("explode" | "posexplode" | "inline", Type::List(_), []) => {
                vec![("col".to_owned(), first.clone())]
            }
            ("explode" | "posexplode", Type::Map(..), []) => vec![
                (
                    "key".to_owned(),
                    self.call("map_keys", vec![first.clone()])?,
                ),
                (
                    "value".to_owned(),
                    self.call("map_values", vec![first.clone()])?,
                ),
            ],
            _ => return Err(misfit()),
        };
        if name == "posexplode" {
            lists.insert(
                0,
                (
                    "pos".to_owned(),
                    self.formula("range(cardinality(all_of))", vec![("all_of", first)])?,
                ),
            );
        }
        let column = |(name, list): (String, Expr)| {
            (
                Column::new(name, list.ty.element().unwrap_or(Type::Null)),
                list,
            )
        };
        let mut unnested: Vec<(Column, Expr)> = lists.into_iter().map(column).collect();
        let items: Vec<Item> = unnested
            .iter()
            .map(|(column, _)| (column.name().to_owned(), column.into()))
            .collect();
        if outer {
            // Lists are unnested side by side, and the shorter are padded with NULL.
            unnested.push((
                Column::new("at least one", Type::Boolean),
                self.formula("[true]", vec![])?,
            ));
        }
        self.defer(Node::Unnest(unnested), None)?;
        if name == "inline" {
            self.fields(items[0].1.clone())
        } else {
            Ok(items)
        }
    }

    /// The rows so far with a lateral view's columns beside them, if this is one.
    pub fn lateral_view(
        &mut self,
        left: &Relation,
        factor: &TableFactor,
    ) -> Result<Option<Relation>> {
        let TableFactor::Table {
            name,
            alias: Some(alias),
            args: Some(args),
            ..
        } = factor
        else {
            return Ok(None);
        };
        let ([call, outer], true) = (args.args.as_slice(), dotted(name) == LATERAL_VIEW) else {
            return Ok(None);
        };
        let Some((_, call)) = argument(call)? else {
            return Ok(None);
        };
        self.in_frame(Frame::over(&left.names), |binder| {
            let unknown =
                || Error::unknown("generator", &call.to_string(), GENERATORS).at(|| call.span());
            let items = binder
                .generated(call, outer.to_string() == "true")?
                .ok_or_else(unknown)?;
            let items = renamed(
                items,
                alias.columns.iter().map(|column| &column.name).collect(),
            )?;
            let computed: Vec<(Column, Expr)> = items
                .into_iter()
                .map(|(name, value)| (value.to_column(name), value))
                .collect();
            let table = Some(alias.name.value.clone());
            let own = computed.iter().map(|(column, _)| Named {
                table: table.clone(),
                ..Named::new(column.name(), column.clone())
            });
            let (names, all) = (
                left.names.iter().cloned().chain(own).collect(),
                binder.deferred_columns(|_| true),
            );
            Ok(Some(Relation {
                plan: binder.attach(left.plan.clone(), all)?.compute(computed),
                names,
            }))
        })
    }

    /// A generator as an item of a `SELECT`, with the names that it is given there.
    pub fn generated_items(&mut self, item: &ast::SelectItem) -> Result<Option<Vec<Item>>> {
        let (expr, names) = match item {
            ast::SelectItem::UnnamedExpr(expr) => (expr, vec![]),
            ast::SelectItem::ExprWithAlias { expr, alias } => (expr, vec![alias]),
            ast::SelectItem::ExprWithAliases { expr, aliases } => (expr, aliases.iter().collect()),
            _ => return Ok(None),
        };
        self.generated(expr, false)?
            .map(|items| renamed(items, names))
            .transpose()
    }
}

fn renamed(items: Vec<Item>, names: Vec<&ast::Ident>) -> Result<Vec<Item>> {
    match names.as_slice() {
        [] => Ok(items),
        _ if names.len() == items.len() => Ok(names
            .into_iter()
            .zip(items)
            .map(|(name, item)| (name.value.clone(), item.1))
            .collect()),
        [first, ..] => Err(Error::invalid(format!(
            "{} names are given for {} columns",
            names.len(),
            items.len()
        ))
        .at(|| first.span)),
    }
}
