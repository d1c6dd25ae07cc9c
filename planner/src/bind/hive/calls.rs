//! The calls that no one signature can describe.

use sqlparser::ast;

use super::PREFIX;
use crate::bind::Binder;
use crate::bind::scope::{Alias, AliasState};
use crate::expr::Comparison;
use crate::syntax::Language;
use crate::{Error, Expr, Result, Type, Value};

const GROUPING_ID: &str = "grouping__id";
const CASTS: [&str; 10] = [
    "boolean",
    "tinyint",
    "smallint",
    "int",
    "bigint",
    "float",
    "double",
    "string",
    "date",
    "timestamp",
];

impl Binder<'_> {
    /// A call that the user wrote. A function that Hive lacks, or means differently and we do not, is unknown.
    pub fn hive_call(&mut self, name: &str, mut args: Vec<Expr>) -> Result<Expr> {
        let is_list = |arg: &Expr| matches!(arg.ty, Type::List(_));
        match (name, args.as_slice()) {
            (_, [_]) if CASTS.contains(&name) => {
                self.cast(args.remove(0), &Type::named(name).unwrap_or(Type::Text))
            }
            ("concat", [first, ..]) => {
                let ty = if is_list(first) {
                    self.common_type(&args)?
                } else {
                    Type::Text
                };
                let mut parts = args
                    .into_iter()
                    .map(|arg| self.coerce(arg, &ty))
                    .collect::<Result<Vec<_>>>()?
                    .into_iter();
                let first = parts.next().unwrap_or(Expr::text(""));
                parts.try_fold(first, |all, part| self.call("_joined", vec![all, part]))
            }
            ("concat_ws", [_, ..]) if args.iter().any(is_list) => {
                let mut lists = vec![];
                for arg in args.split_off(1) {
                    let list = if is_list(&arg) {
                        arg
                    } else {
                        self.call("list_value", vec![arg])?
                    };
                    lists.push(self.coerce(list, &Type::list(Type::Text))?);
                }
                args.push(self.call("list_value", lists)?);
                self.call("_concat_lists", args)
            }
            ("concat_ws", _) => {
                let args = args
                    .into_iter()
                    .map(|arg| self.coerce(arg, &Type::Text))
                    .collect::<Result<_>>()?;
                self.call(name, args)
            }
            ("elt" | "field", [_, _, ..]) => {
                let choices = args.split_off(1);
                args.push(self.call("list_value", choices)?);
                self.call(name, args)
            }
            ("printf" | "format_string", [_, ..]) => {
                self.speaking(Language::PLAIN, |binder| binder.call("printf", args))
            }
            ("map", _) if args.len().is_multiple_of(2) => {
                let mut side = |at| {
                    self.call(
                        "list_value",
                        args.iter().skip(at).step_by(2).cloned().collect(),
                    )
                };
                let sides = vec![side(0)?, side(1)?];
                self.call("map_from_arrays", sides)
            }
            ("named_struct", [_, ..]) => {
                let field =
                    |pair: &[Expr]| Some((pair[0].as_text()?.to_owned(), pair.get(1)?.clone()));
                let fields = args.chunks(2).map(field).collect::<Option<_>>();
                self.structure(fields.ok_or_else(|| {
                    Error::invalid("named_struct takes pairs of a constant name and a value")
                })?)
            }
            ("struct", [_, ..]) => {
                let name = |at: usize, arg: &Expr| {
                    arg.as_column()
                        .map_or(format!("col{}", at + 1), |column| column.name().to_owned())
                };
                self.structure(
                    args.into_iter()
                        .enumerate()
                        .map(|(at, arg)| (name(at, &arg), arg))
                        .collect(),
                )
            }
            ("min" | "max", [value]) if matches!(value.ty, Type::Struct(_) | Type::List(_)) => {
                self.hive_call(&format!("{name}_by"), vec![value.clone(), value.clone()])
            }
            ("min_by" | "max_by", [value, rank]) => {
                self.call(name, vec![value.clone(), self.ranked(rank.clone())?])
            }
            ("lag" | "lead", [value, _, fallback]) => {
                args[2] = self.cast(fallback.clone(), &value.ty)?;
                self.call(name, args)
            }
            ("nullif", [value, other]) => {
                let value = self.reusable(value.clone());
                let is_same = self.compare(value.clone(), Comparison::Equal, other.clone())?;
                self.formula(
                    "CASE WHEN is_same THEN NULL ELSE x END",
                    vec![("is_same", is_same), ("x", value)],
                )
            }
            ("grouping_id", []) => self.identifier(&[ast::Ident::new(GROUPING_ID)]),
            ("count", [_, _, ..]) => {
                let is_whole = Expr::all(args.iter().map(|arg| !arg.clone().is_null()));
                let row = self.call("row", args)?;
                self.formula(
                    "count(CASE WHEN is_whole THEN r END)",
                    vec![("is_whole", is_whole), ("r", row)],
                )
            }
            ("first" | "last" | "first_value" | "last_value", [_] | [_, _]) => {
                let skips_nulls = args
                    .drain(1..)
                    .any(|flag| flag.as_literal() == Some(&Value::Boolean(true)));
                let is_windowed = self
                    .modifiers
                    .get_or_insert_default()
                    .for_first_or_last(skips_nulls);
                self.call(
                    &(name.trim_end_matches("_value").to_owned()
                        + if is_windowed { "_value" } else { "" }),
                    args,
                )
            }
            _ if name.starts_with('_')
                || self
                    .catalog
                    .overloads(&format!("{PREFIX}{name}"))
                    .is_empty() =>
            {
                Err(Error::unknown(
                    "function",
                    name,
                    self.catalog.function_names(self.language.dialect),
                ))
            }
            _ => self.call(name, args),
        }
    }

    /// `GROUPING__ID`, for a `SELECT` that has grouping sets.
    pub fn hive_aliases(&self, group_by: &ast::GroupByExpr) -> Option<Alias> {
        let ast::GroupByExpr::Expressions(written, _) = group_by else {
            return None;
        };
        let mut keys: Vec<ast::Expr> = vec![];
        for key in written.iter().filter(|_| self.language.is_hive()) {
            let own = match key {
                ast::Expr::Rollup(lists)
                | ast::Expr::Cube(lists)
                | ast::Expr::GroupingSets(lists) => lists.concat(),
                key => vec![key.clone()],
            };
            own.into_iter()
                .for_each(|key| keys.extend(Some(key).filter(|key| !keys.contains(key))));
        }
        let Ok(ast::Expr::Function(mut call)) = keys
            .first()
            .map(|_| crate::syntax::parse_expr("grouping_id(0)"))?
        else {
            return None;
        };
        if let ast::FunctionArguments::List(list) = &mut call.args {
            list.args = keys
                .into_iter()
                .map(|key| ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(key)))
                .collect();
        }
        Some(Alias {
            name: GROUPING_ID.to_owned(),
            state: AliasState::Unbound(ast::Expr::Function(call).into()),
        })
    }
}
