//! Function calls.

use sqlparser::ast::{self, FunctionArg, FunctionArgExpr, Spanned};

use super::deferred::lambda_name;
use super::overload::Resolved;
use super::{Binder, dotted};
use crate::expr::Op;
use crate::plan::Node;
use crate::signature::Role;
use crate::syntax::Language;
use crate::{Column, Error, Expr, Result, Type};

/// An argument as written, with its name if it has one. `*` is no argument.
pub fn argument(arg: &FunctionArg) -> Result<Option<(Option<&ast::Ident>, &ast::Expr)>> {
    match arg {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => Ok(Some((None, value))),
        FunctionArg::Named {
            name,
            arg: FunctionArgExpr::Expr(value),
            ..
        } => Ok(Some((Some(name), value))),
        FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => Ok(None),
        other => Err(Error::unsupported(format!("the argument {other}"))),
    }
}

pub fn arguments(function: &ast::Function) -> Result<Vec<(Option<&ast::Ident>, &ast::Expr)>> {
    let ast::FunctionArguments::List(list) = &function.args else {
        return Ok(vec![]);
    };
    list.args
        .iter()
        .filter_map(|arg| argument(arg).transpose())
        .collect()
}

impl Binder<'_> {
    pub fn function(&mut self, function: &ast::Function) -> Result<Expr> {
        let name = dotted(&function.name).to_lowercase();
        if let ast::FunctionArguments::Subquery(query) = &function.args {
            let value = if name == "array" {
                return self.list_subquery(query);
            } else {
                self.scalar_subquery(query)?
            };
            return self.call(&name, vec![value]);
        }
        let written = arguments(function)?;
        let mut args: Vec<Expr> = vec![];
        for (_, value) in &written {
            args.push(match (value, args.first()) {
                (ast::Expr::Lambda(lambda), Some(list)) => self.lambda(lambda, list.clone())?,
                _ => self.expr(value)?,
            });
        }
        if name == "struct_pack" {
            let names = written.iter().map(|(name, value)| {
                name.map_or(super::select_list::name_of(value), |n| n.value.clone())
            });
            return self.structure(names.zip(args).collect());
        }
        if let Some(name) = written.iter().find_map(|(name, _)| *name) {
            return Err(Error::invalid("this function's arguments have no names").at(|| name.span));
        }
        let modifiers = self.modifiers_of(function, &name, &mut args)?;
        let is_scalar = |(_, signature): &(usize, &crate::signature::Signature)| {
            matches!(signature.role, Role::Scalar | Role::Formula(_))
        };
        if modifiers.is_some()
            && self
                .catalog
                .overloads(&self.in_dialect(&name))
                .first()
                .is_some_and(is_scalar)
        {
            return Err(Error::invalid(format!(
                "\"{name}\" is not an aggregate or a window function"
            )));
        }
        let enclosing = self.modifiers.clone();
        self.modifiers = enclosing
            .clone()
            .into_iter()
            .chain(modifiers)
            .reduce(super::aggregate::Modifiers::and);
        let called = if self.language.is_hive() {
            self.hive_call(&name, args)
        } else {
            self.call(&name, args)
        };
        self.modifiers = enclosing;
        called.map_err(|error| match error.kind() {
            crate::ErrorKind::Unknown {
                what: "function", ..
            } => error.at(|| function.name.span()),
            _ => error,
        })
    }

    /// A lambda stands for the list of its results, one for each element of the function's first argument.
    fn lambda(&mut self, lambda: &ast::LambdaFunction, list: Expr) -> Result<Expr> {
        let list = if list.ty == Type::Null {
            Expr::null(Type::list(Type::Null))
        } else {
            list
        };
        let Type::List(element) = &list.ty else {
            return Err(Error::mistyped(format!(
                "a lambda runs over a list, and {list} is {}",
                list.ty
            )));
        };
        let names: Vec<&str> = lambda
            .params
            .iter()
            .map(|parameter| parameter.name.value.as_str())
            .collect();
        let element = Column::new(lambda_name(names[0]), Type::clone(element));
        let position = Column::new(lambda_name(names.get(1).unwrap_or(&"")), Type::BigInt);
        let counted = match self.language.is_hive() {
            true => self.call("-", vec![Expr::from(&position), Expr::integer(1)])?,
            false => Expr::from(&position),
        };
        let locals = names
            .iter()
            .map(|name| name.to_string())
            .zip([Expr::from(&element), counted]);
        let body = self.with_locals(locals.collect(), |binder| binder.expr(&lambda.body))?;
        let ty = Type::list(body.ty.clone());
        Ok(Expr::new(
            Op::Each { element, position },
            vec![list, body],
            ty,
        ))
    }

    pub fn call(&mut self, name: &str, mut args: Vec<Expr>) -> Result<Expr> {
        match (name.to_lowercase().as_str(), args.as_slice()) {
            ("coalesce", [_, ..]) => {
                let (args, ty) = self.unify(args)?;
                Ok(self.fold(Expr::new(Op::Coalesce, args, ty)))
            }
            ("typeof", [value]) => Ok(Expr::text(value.ty.to_string())),
            ("grouping" | "grouping_id", [_, ..]) => {
                let column = Column::new(
                    format!("grouping({})", crate::names::comma_separated(&args)),
                    Type::BigInt,
                );
                self.frame().groupings.push((column.clone(), args));
                Ok(Expr::from(&column))
            }
            ("unnest", [list]) if matches!(list.ty, Type::List(_) | Type::Null) => {
                let column = Column::new("unnest", list.ty.element().unwrap_or(Type::Null));
                let list = self.coerce(args.remove(0), &Type::list(column.ty().clone()))?;
                self.defer(Node::Unnest(vec![(column.clone(), list)]), None)?;
                Ok(Expr::from(&column))
            }
            // The function that these name by a string is chosen now, since it decides the result's type.
            ("list_aggregate" | "list_aggr", [_, aggregate, ..])
                if aggregate.as_text().is_some() =>
            {
                let function = format!("list_{}", args.remove(1).as_text().unwrap_or_default());
                self.call(&function, args)
            }
            ("regexp_extract", [text, pattern, names])
                if let Some(crate::Value::List(names)) = names.as_literal() =>
            {
                let group = |(at, name): (usize, &crate::Value)| {
                    let value = self.call(
                        "regexp_extract",
                        vec![text.clone(), pattern.clone(), Expr::integer(at as i64 + 1)],
                    )?;
                    Ok((name.as_text().unwrap_or_default().to_owned(), value))
                };
                let fields = names.iter().enumerate().map(group).collect::<Result<_>>()?;
                self.structure(fields)
            }
            ("date_part" | "datepart", [part, _])
                if part
                    .as_text()
                    .is_some_and(|part| part.eq_ignore_ascii_case("epoch")) =>
            {
                self.call("epoch", args.split_off(1))
            }
            (name, _) => {
                let resolved = self.resolve_overload(&self.in_dialect(name), args)?;
                self.invoke(resolved)
            }
        }
    }

    /// The name of the dialect's own version of a function, if it has one.
    fn in_dialect(&self, name: &str) -> String {
        let own = self
            .language
            .is_hive()
            .then(|| format!("{}{name}", super::hive::PREFIX));
        own.filter(|own| !self.catalog.overloads(own).is_empty())
            .unwrap_or_else(|| name.to_owned())
    }

    fn invoke(&mut self, resolved: Resolved) -> Result<Expr> {
        match resolved.signature.role {
            Role::Scalar => {
                let ty = resolved.result_type()?;
                Ok(self.fold(Expr::new(Op::Call(resolved.function), resolved.args, ty)))
            }
            Role::Formula(text) | Role::AggregateFormula(text) => {
                let parameters = resolved
                    .signature
                    .parameters(resolved.args.len())
                    .unwrap_or_default();
                let ty = resolved
                    .signature
                    .result_rule
                    .map(|rule| rule(&resolved.args))
                    .transpose()?;
                let value = self.formula(
                    text,
                    parameters
                        .iter()
                        .map(|parameter| parameter.name)
                        .zip(resolved.args)
                        .collect(),
                )?;
                ty.map_or(Ok(value.clone()), |ty| {
                    self.speaking(Language::PLAIN, |binder| binder.cast(value, &ty))
                })
            }
            Role::Aggregate { .. } | Role::Window => self.aggregate(resolved),
        }
    }
}
