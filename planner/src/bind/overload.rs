//! Chooses among a function's overloads, and converts the arguments to fit.
//!
//! Each parameter of a [`Signature`] has a *pattern*, such as `double`, `T[]` or `map<K;V>`. A
//! capital letter is a type variable, and stands for the common type of all the arguments, or parts
//! of arguments, in its place: `list_contains(l T[], x T)` of an `INTEGER[]` and a `DOUBLE` has `T`
//! as `DOUBLE`.
//!
//! An overload is a [`Fit`] if every argument converts to its pattern's type. Each conversion has a
//! [`Cost`], and the fit with the least total wins. At a tie, the one that is declared first does.

use std::collections::BTreeMap;

use super::binder::Binder;
use super::coerce::{blame_doubtful, decimal_type, refuse_doubtful};
use super::hive;
use crate::expr::Op;
use crate::names::comma_separated;
use crate::signature::{Function, Parameter, Signature};
use crate::{Error, Expr, Result, Type};

/// How far a conversion strays from what the user gave. HiveQL's further ones cost more than all
/// these.
type Cost = u32;

/// The value stays as it is.
const EXACT: Cost = 0;
/// A pattern that takes anything, or a conversion that only fills in: a type for NULL, a time for a
/// date.
const GENERAL: Cost = 1;
/// An integer to a decimal, a decimal to a wider one, or a local time to an instant.
const WIDENING: Cost = 2;
/// An instant to a local time.
const DROPS_ZONE: Cost = 3;
/// An exact number to a double.
const INEXACT: Cost = 4;
/// A decimal without a fraction to a BIGINT, which may overflow.
const NARROWING: Cost = 7;
/// A string literal to anything but text.
const PARSED: Cost = 8;

/// The type variable for values that the function puts in order.
const ORDERED: &str = "O";

/// The type that each variable of a signature stands for.
type Variables = BTreeMap<&'static str, Type>;

/// A call that has been matched with one overload.
pub(super) struct Resolved {
    /// How a job refers to the overload.
    pub function: Function,
    /// Its declaration.
    pub signature: &'static Signature,
    /// The arguments, converted to the parameters' types.
    pub args: Vec<Expr>,
    variables: Variables,
}

impl Resolved {
    /// The type of the call's result.
    pub fn result_type(&self) -> Result<Type> {
        if let Some(rule) = self.signature.result_rule {
            return rule(&self.args);
        }
        let declared = instantiate(self.signature.result(), &self.variables);
        Ok(declared.unwrap_or(Type::Null))
    }

    /// The expression for a call of a scalar function.
    pub fn into_scalar_call(self) -> Result<Expr> {
        let ty = self.result_type()?;
        Ok(Expr::new(Op::Call(self.function), self.args, ty))
    }
}

/// How some arguments can be given to one overload.
struct Fit {
    id: usize,
    signature: &'static Signature,
    parameters: Vec<Parameter>,
    /// The type that each argument converts to.
    types: Vec<Type>,
    variables: Variables,
    cost: Cost,
}

impl Binder<'_> {
    /// Finds the overload of `name` that the arguments fit best.
    pub(super) fn resolve_overload(&self, name: &str, args: Vec<Expr>) -> Result<Resolved> {
        let overloads = self.catalog.overloads(name);
        if overloads.is_empty() {
            return Err(self.unknown_function(name));
        }
        let best = overloads
            .iter()
            .filter_map(|&(id, signature)| self.fit(id, signature, &args))
            .min_by_key(|fit| fit.cost);
        let Some(fit) = best else {
            return Err(blame_doubtful(&args, no_fit(name, &overloads, &args)));
        };
        for (parameter, arg) in fit.parameters.iter().zip(&args) {
            if parameter.pattern == ORDERED {
                refuse_doubtful(arg)?;
            }
        }
        let mut converted = Vec::with_capacity(args.len());
        for (arg, ty) in args.into_iter().zip(&fit.types) {
            converted.push(self.coerce(arg, ty)?);
        }
        Ok(Resolved {
            function: Function {
                id: fit.id,
                name: fit.signature.name().to_owned(),
                purity: fit.signature.purity,
            },
            signature: fit.signature,
            args: converted,
            variables: fit.variables,
        })
    }

    /// The error for a name that no function of the dialect has.
    pub(super) fn unknown_function(&self, name: &str) -> Error {
        let known = self.catalog.function_names(self.language.dialect);
        Error::unknown("function", name, known)
    }

    fn fit(&self, id: usize, signature: &'static Signature, args: &[Expr]) -> Option<Fit> {
        let parameters = signature.parameters(args.len())?;
        let variables = self.infer_variables(&parameters, args)?;
        let mut types = vec![];
        let mut cost = 0;
        for (parameter, arg) in parameters.iter().zip(args) {
            let ty = target_type(parameter.pattern, arg, &variables)?;
            cost += self.cost_of(parameter.pattern, arg, &ty)?;
            types.push(ty);
        }
        Some(Fit {
            id,
            signature,
            parameters,
            types,
            variables,
            cost,
        })
    }

    /// The type of each variable. `None` if the values in one's place have no common type.
    fn infer_variables(&self, parameters: &[Parameter], args: &[Expr]) -> Option<Variables> {
        let mut examples = Examples::new();
        for (parameter, arg) in parameters.iter().zip(args) {
            collect_examples(parameter.pattern, arg, &mut examples);
        }
        let mut variables = Variables::new();
        for (variable, values) in examples {
            variables.insert(variable, self.common_type(&values).ok()?);
        }
        Some(variables)
    }

    /// What it costs to give `arg` as a `target`. `None` if that takes a written cast.
    fn cost_of(&self, pattern: &str, arg: &Expr, target: &Type) -> Option<Cost> {
        match pattern {
            "any" => return Some(GENERAL),
            "decimal" if arg.ty.is_integer() => return Some(WIDENING),
            "decimal" | "struct" => return Some(EXACT),
            _ if is_variable(pattern) => return Some(GENERAL),
            _ => {}
        }
        if self.language.is_hive() {
            let usual = conversion_cost(&arg.ty, target);
            return usual.or_else(|| hive::conversion_cost(&arg.ty, target));
        }
        if let Some(text) = arg.as_text()
            && *target != Type::Text
        {
            let parses = !loses_part(text, target) && self.coerce(arg.clone(), target).is_ok();
            return parses.then_some(PARSED);
        }
        conversion_cost(&arg.ty, target)
    }
}

fn no_fit(name: &str, overloads: &[(usize, &Signature)], args: &[Expr]) -> Error {
    let name = name.trim_start_matches(hive::PREFIX);
    let given = comma_separated(args.iter().map(|arg| &arg.ty));
    let shapes: Vec<String> = overloads
        .iter()
        .map(|(_, signature)| format!("{name}{}", signature.shape()))
        .collect();
    Error::mistyped(format!("\"{name}\" does not take ({given})"))
        .hint(format!("cast the arguments to fit {}", shapes.join(" or ")))
}

/// The type that `arg` must convert to, if the pattern has one for it.
fn target_type(pattern: &'static str, arg: &Expr, variables: &Variables) -> Option<Type> {
    match (pattern, &arg.ty) {
        ("any", _) | ("struct", Type::Struct(_)) => Some(arg.ty.clone()),
        ("struct", _) => None,
        ("decimal", _) => decimal_type(arg),
        _ => instantiate(pattern, variables),
    }
}

/// Whether a cast of this text would succeed by dropping a fraction or a time of day.
fn loses_part(text: &str, target: &Type) -> bool {
    let drops_fraction = target.is_integer() && text.contains('.');
    let drops_time = *target == Type::Date && text.contains(':');
    drops_fraction || drops_time
}

/// The cost of a conversion that needs no written cast.
fn conversion_cost(from: &Type, to: &Type) -> Option<Cost> {
    // All integers are stored as BIGINT is, and FLOAT as DOUBLE is.
    let is_stored_alike = from == to
        || (from.is_integer() && *to == Type::BigInt)
        || (from.is_float() && *to == Type::Double);
    if is_stored_alike {
        return Some(EXACT);
    }
    let is_wider = || from.common(to).as_ref() == Some(to);
    Some(match (from, to) {
        (Type::Null, _) | (Type::Date, Type::Timestamp) | (Type::Json, Type::Text) => GENERAL,
        (Type::Date | Type::Timestamp, Type::TimestampTz) => WIDENING,
        (Type::TimestampTz, Type::Timestamp) => DROPS_ZONE,
        (_, Type::Decimal(..)) if is_wider() => WIDENING,
        (_, Type::Double) if from.is_number() => INEXACT,
        // Sums of integers are decimals, and users expect them to work wherever integers do.
        (Type::Decimal(_, 0), Type::BigInt) => NARROWING,
        (Type::List(from), Type::List(to)) => conversion_cost(from, to)?,
        (Type::List(_) | Type::Map(..) | Type::Struct(_), _) if is_wider() => GENERAL,
        _ if from.is_integer() && is_wider() => EXACT,
        _ => return None,
    })
}

fn is_variable(pattern: &str) -> bool {
    matches!(pattern.as_bytes(), [b'A'..=b'Z'])
}

/// The `T` of `T[]`.
fn element_pattern(pattern: &str) -> Option<&str> {
    pattern.strip_suffix("[]")
}

/// The `K` and the `V` of `map<K;V>`.
fn entry_patterns(pattern: &str) -> Option<(&str, &str)> {
    let inside = pattern.strip_prefix("map<")?.strip_suffix('>')?;
    inside.split_once(';')
}

/// For each variable, the values that stand in its place.
type Examples = BTreeMap<&'static str, Vec<Expr>>;

/// Notes, for each variable in the pattern, the part of the argument that it stands for.
///
/// Only a literal's value has a bearing on a common type. Anything else is noted as a NULL of its
/// type, which is cheap to copy.
fn collect_examples(pattern: &'static str, arg: &Expr, examples: &mut Examples) {
    let of_type = |ty: &Type| Expr::null(ty.clone());
    match &arg.ty {
        Type::List(element) if let Some(pattern) = element_pattern(pattern) => {
            collect_examples(pattern, &of_type(element), examples);
        }
        Type::Map(key, value)
            if let Some((key_pattern, value_pattern)) = entry_patterns(pattern) =>
        {
            collect_examples(key_pattern, &of_type(key), examples);
            collect_examples(value_pattern, &of_type(value), examples);
        }
        _ if is_variable(pattern) => {
            let example = match arg.as_literal() {
                Some(_) => arg.clone(),
                None => of_type(&arg.ty),
            };
            examples.entry(pattern).or_default().push(example);
        }
        _ => {}
    }
}

/// The type that a pattern stands for. A variable that no argument decides is NULL's type.
fn instantiate(pattern: &str, variables: &Variables) -> Option<Type> {
    if let Some(element) = element_pattern(pattern) {
        return instantiate(element, variables).map(Type::list);
    }
    if let Some((key, value)) = entry_patterns(pattern) {
        let key = instantiate(key, variables)?;
        let value = instantiate(value, variables)?;
        return Some(Type::Map(key.into(), value.into()));
    }
    if is_variable(pattern) {
        return Some(variables.get(pattern).cloned().unwrap_or(Type::Null));
    }
    Type::named(pattern)
}
