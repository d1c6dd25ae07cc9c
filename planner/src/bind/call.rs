//! Function calls.
//!
//! [`Binder::bind_call`] binds the arguments and clauses of a call that the user wrote.
//! [`Binder::call`] takes bound arguments, and also serves the calls that the binder makes itself.
//! It chooses an overload, whose [`Role`] says what the call becomes: a scalar call, a formula that
//! is expanded in place, or an aggregate.

use sqlparser::ast::{self, Spanned};

use super::binder::Binder;
use super::coerce::null_as_list;
use super::deferred::lambda_column_name;
use super::hive;
use super::overload::Resolved;
use super::relation::Item;
use super::written::{Call, default_name, name_parts, positional, refuse_if};
use crate::expr::Op;
use crate::names::comma_separated;
use crate::plan::Node;
use crate::signature::Role;
use crate::syntax::Language;
use crate::{Column, Error, ErrorKind, Expr, Result, Type, Value};

impl Binder<'_> {
    /// Binds a call that the user wrote.
    pub(super) fn bind_call(&mut self, function: &ast::Function) -> Result<Expr> {
        let mut call = Call::new(function)?;
        if let ("array", Some(query)) = (call.name.as_str(), call.subquery) {
            call.refuse_clauses()?;
            return self.bind_list_subquery(query);
        }
        if call.name == "struct_pack" {
            return self.bind_struct_pack(&call);
        }
        // `x.upper()` is parsed as a function with a dotted name. Unless there is one, it is
        // `upper(x)`.
        if let [receiver @ .., method] = name_parts(call.written_name).as_slice()
            && !receiver.is_empty()
            && !self.language.is_hive()
            && self.catalog.overloads(&call.name).is_empty()
        {
            let receiver = self.bind_identifier(receiver)?;
            call.name = method.value.to_lowercase();
            return self.bind_call_after(vec![receiver], &call);
        }
        self.bind_call_after(vec![], &call)
    }

    /// Binds a call whose written arguments follow `args`, as they follow `x` in `x.f(y)`.
    pub(super) fn bind_call_after(&mut self, mut args: Vec<Expr>, call: &Call) -> Result<Expr> {
        for written in positional(&call.arguments()?)? {
            let arg = match (written, args.first()) {
                (ast::Expr::Lambda(lambda), Some(list)) => {
                    self.bind_lambda(lambda, list.clone())?
                }
                _ => self.bind_expr(written)?,
            };
            args.push(arg);
        }
        if !self.is_aggregate_or_window(&call.name) {
            // This comes first so that a misspelled aggregate is reported as an unknown function.
            let value = self.call_as_written(call, args)?;
            call.refuse_clauses()?;
            return Ok(value);
        }
        let written_modifiers = self.bind_modifiers(call, &mut args)?;
        let modifiers = self.modifiers.clone().around(written_modifiers);
        self.with_modifiers(modifiers, |binder| binder.call_as_written(call, args))
    }

    /// Binds the arguments, and calls a function that some other syntax stands for.
    pub(super) fn bind_call_of<'e>(
        &mut self,
        function: &str,
        args: impl IntoIterator<Item = &'e ast::Expr>,
    ) -> Result<Expr> {
        let args = self.bind_exprs(args)?;
        self.call(function, args)
    }

    fn is_aggregate_or_window(&self, name: &str) -> bool {
        let overloads = self.catalog.overloads(&self.name_in_dialect(name));
        let Some((_, signature)) = overloads.first() else {
            return false;
        };
        !matches!(signature.role, Role::Scalar | Role::Formula(_))
    }

    /// Calls the function that the name means in the user's dialect.
    fn call_as_written(&mut self, call: &Call, args: Vec<Expr>) -> Result<Expr> {
        let result = if self.language.is_hive() {
            self.hive_call(&call.name, args)
        } else {
            self.call(&call.name, args)
        };
        result.map_err(|error| match error.kind() {
            ErrorKind::Unknown {
                what: "function", ..
            } => error.at(|| call.written_name.span()),
            _ => error,
        })
    }

    /// `struct_pack(a := 1, b)`, the only function whose arguments have names.
    fn bind_struct_pack(&mut self, call: &Call) -> Result<Expr> {
        call.refuse_clauses()?;
        let mut fields = vec![];
        for argument in call.arguments()? {
            let name = match argument.name {
                Some(name) => name.value.clone(),
                None => default_name(argument.value),
            };
            fields.push(Item::new(name, self.bind_expr(argument.value)?));
        }
        self.make_struct(fields)
    }

    /// Binds a lambda as the list of its results, one for each element of `list`.
    ///
    /// So no function takes a function: `list_filter(l, lambda x: x > 0)` is given `l` and a list
    /// of booleans. A second parameter is the element's position.
    fn bind_lambda(&mut self, lambda: &ast::LambdaFunction, list: Expr) -> Result<Expr> {
        let ast::LambdaFunction {
            params,
            body,
            // `x -> ...` or `lambda x: ...`
            syntax: _,
        } = lambda;
        let list = null_as_list(list);
        let Type::List(element_type) = &list.ty else {
            let message = format!("a lambda runs over a list, and {list} is {}", list.ty);
            return Err(Error::mistyped(message));
        };
        let (element_name, position_name) = lambda_parameters(params)?;
        let element = Column::new(lambda_column_name(element_name), Type::clone(element_type));
        let position_label = lambda_column_name(position_name.unwrap_or_default());
        let position = Column::new(position_label, Type::BigInt);

        let mut locals = vec![Item::new(element_name, Expr::from(&element))];
        if let Some(name) = position_name {
            let mut value = Expr::from(&position);
            // Positions count from 1, but from 0 in HiveQL.
            if self.language.is_hive() {
                value = self.call("-", vec![value, Expr::integer(1)])?;
            }
            locals.push(Item::new(name, value));
        }
        let body = self.with_locals(locals, |binder| binder.bind_expr(body))?;
        let ty = Type::list(body.ty.clone());
        let each = Op::Each { element, position };
        Ok(Expr::new(each, vec![list, body], ty))
    }

    /// Calls a function by name. The calls that no signature can describe are planned here.
    pub(super) fn call(&mut self, name: &str, mut args: Vec<Expr>) -> Result<Expr> {
        let is_epoch = |part: &Expr| {
            part.as_text()
                .is_some_and(|part| part.eq_ignore_ascii_case("epoch"))
        };
        match (name.to_lowercase().as_str(), args.as_slice()) {
            ("coalesce", [_, ..]) => {
                let (args, ty) = self.unify(args)?;
                Ok(self.fold(Expr::new(Op::Coalesce, args, ty)))
            }
            ("typeof", [value]) => Ok(Expr::text(value.ty.to_string())),
            ("grouping" | "grouping_id", [_, ..]) => Ok(self.call_grouping(args)),
            ("unnest", [list]) if matches!(list.ty, Type::List(_) | Type::Null) => {
                self.call_unnest(args.remove(0))
            }
            // In the next three a literal decides the result's type, so it chooses the function.
            ("list_aggregate" | "list_aggr", [_, aggregate, ..])
                if let Some(aggregate) = aggregate.as_text() =>
            {
                let function = format!("list_{aggregate}");
                args.remove(1);
                self.call(&function, args)
            }
            ("regexp_extract", [text, pattern, names])
                if let Some(Value::List(names)) = names.as_literal() =>
            {
                self.extract_named_groups(text, pattern, names)
            }
            ("date_part" | "datepart", [part, value]) if is_epoch(part) => {
                self.call("epoch", vec![value.clone()])
            }
            (name, _) => {
                let resolved = self.resolve_overload(&self.name_in_dialect(name), args)?;
                self.invoke(resolved)
            }
        }
    }

    /// `grouping(keys)` is a column that is computed once the grouping sets are planned.
    fn call_grouping(&mut self, keys: Vec<Expr>) -> Expr {
        let name = format!("grouping({})", comma_separated(&keys));
        let column = Column::new(name, Type::BigInt);
        self.frame_mut().grouping_calls.push((column.clone(), keys));
        Expr::from(&column)
    }

    /// `unnest(list)` is a column of an operator that repeats each row for each element.
    fn call_unnest(&mut self, list: Expr) -> Result<Expr> {
        let element_type = list.ty.element().unwrap_or(Type::Null);
        let list = self.coerce(list, &Type::list(element_type.clone()))?;
        let element = Column::new("unnest", element_type);
        self.defer(Node::Unnest(vec![(element.clone(), list)]), None)?;
        Ok(Expr::from(&element))
    }

    /// `regexp_extract(text, pattern, ['a', 'b'])` is a struct of the pattern's first groups.
    fn extract_named_groups(
        &mut self,
        text: &Expr,
        pattern: &Expr,
        names: &[Value],
    ) -> Result<Expr> {
        let mut fields = vec![];
        for (group, name) in (1..).zip(names) {
            let args = vec![text.clone(), pattern.clone(), Expr::integer(group)];
            let value = self.call("regexp_extract", args)?;
            fields.push(Item::new(name.as_text().unwrap_or_default(), value));
        }
        self.make_struct(fields)
    }

    /// The name of the dialect's own version of a function if it has one, and otherwise the name.
    fn name_in_dialect(&self, name: &str) -> String {
        if self.language.is_hive() {
            let hive_name = format!("{}{name}", hive::PREFIX);
            if !self.catalog.overloads(&hive_name).is_empty() {
                return hive_name;
            }
        }
        name.to_owned()
    }

    fn invoke(&mut self, resolved: Resolved) -> Result<Expr> {
        match resolved.signature.role {
            Role::Scalar => Ok(self.fold(resolved.into_scalar_call()?)),
            Role::Formula(text) | Role::AggregateFormula(text) => {
                self.expand_formula(text, resolved)
            }
            Role::Aggregate { .. } | Role::Window => self.call_aggregate(resolved),
        }
    }

    /// Binds the formula with the arguments for its parameters. Its type is its own, unless the
    /// signature has a rule for that.
    fn expand_formula(&mut self, text: &str, resolved: Resolved) -> Result<Expr> {
        let declared_type = match resolved.signature.result_rule {
            Some(rule) => Some(rule(&resolved.args)?),
            None => None,
        };
        let parameters = resolved.signature.parameters(resolved.args.len());
        let mut locals = vec![];
        for (parameter, arg) in parameters.unwrap_or_default().iter().zip(resolved.args) {
            locals.push(Item::new(parameter.name, arg));
        }
        let value = self.formula(text, locals)?;
        match declared_type {
            Some(ty) => self.in_language(Language::PLAIN, |binder| binder.cast(value, &ty)),
            None => Ok(value),
        }
    }
}

/// The names that a lambda gives to the element, and perhaps to its position.
fn lambda_parameters(written: &[ast::LambdaFunctionParameter]) -> Result<(&str, Option<&str>)> {
    let mut names = vec![];
    for ast::LambdaFunctionParameter { name, data_type } in written {
        refuse_if(data_type.is_some(), "a type for a lambda's parameter")?;
        names.push(name.value.as_str());
    }
    match names[..] {
        [element] => Ok((element, None)),
        [element, position] => Ok((element, Some(position))),
        _ => Err(Error::invalid(
            "a lambda takes an element, and perhaps its position",
        )),
    }
}
