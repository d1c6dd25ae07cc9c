//! Chooses among a function's overloads, and converts the arguments to fit.

use std::collections::BTreeMap;

use super::coerce::{decimal_type, refuse_doubtful};
use super::{Binder, hive};
use crate::names::comma_separated;
use crate::signature::{Function, Signature};
use crate::{Error, Expr, Result, Type};

/// A call that fits one overload.
pub struct Resolved {
    pub function: Function,
    pub signature: &'static Signature,
    pub args: Vec<Expr>,
    variables: Variables,
}

/// The type that each capital letter of a signature stands for.
type Variables = BTreeMap<&'static str, Type>;

impl Resolved {
    pub fn result_type(&self) -> Result<Type> {
        match self.signature.result_rule {
            Some(rule) => rule(&self.args),
            None => Ok(instantiate(self.signature.result(), &self.variables).unwrap_or(Type::Null)),
        }
    }
}

impl Binder<'_> {
    pub fn resolve_overload(&self, name: &str, args: Vec<Expr>) -> Result<Resolved> {
        let overloads = self.catalog.overloads(name);
        if overloads.is_empty() {
            return Err(Error::unknown(
                "function",
                name,
                self.catalog.function_names(self.language.dialect),
            ));
        }
        let fits = overloads
            .iter()
            .filter_map(|&(id, signature)| Some((self.fit(signature, &args)?, id, signature)));
        let Some(((_, types, variables), id, signature)) =
            fits.min_by_key(|((cost, ..), ..)| *cost)
        else {
            args.iter().try_for_each(refuse_doubtful)?;
            let name = name.trim_start_matches(hive::PREFIX);
            let given = comma_separated(args.iter().map(|arg| &arg.ty));
            let shapes = overloads
                .iter()
                .map(|(_, signature)| format!("{name}{}", signature.shape()));
            let error = Error::mistyped(format!("\"{name}\" does not take ({given})"));
            return Err(error.hint(format!(
                "cast the arguments to fit {}",
                shapes.collect::<Vec<_>>().join(" or ")
            )));
        };
        for (parameter, arg) in signature
            .parameters(args.len())
            .into_iter()
            .flatten()
            .zip(&args)
        {
            if parameter.pattern == "O" {
                refuse_doubtful(arg)?;
            }
        }
        let args = args
            .into_iter()
            .zip(&types)
            .map(|(arg, ty)| self.coerce(arg, ty))
            .collect::<Result<_>>()?;
        let function = Function {
            id,
            name: signature.name().to_owned(),
            purity: signature.purity,
        };
        Ok(Resolved {
            function,
            signature,
            args,
            variables,
        })
    }

    /// How far the arguments must be converted to fit, and to which types.
    fn fit(&self, signature: &Signature, args: &[Expr]) -> Option<(u32, Vec<Type>, Variables)> {
        let parameters = signature.parameters(args.len())?;
        let mut examples: BTreeMap<&str, Vec<Expr>> = BTreeMap::new();
        for (parameter, arg) in parameters.iter().zip(args) {
            collect_examples(parameter.pattern, arg, &mut examples);
        }
        let variables = examples
            .iter()
            .map(|(letter, examples)| Some((*letter, self.common_type(examples).ok()?)));
        let variables: Variables = variables.collect::<Option<_>>()?;
        let (mut total, mut types) = (0, vec![]);
        for (parameter, arg) in parameters.iter().zip(args) {
            let (cost, ty) = match parameter.pattern {
                "any" => (1, arg.ty.clone()),
                "decimal" => (if arg.ty.is_integer() { 2 } else { 0 }, decimal_type(arg)?),
                "struct" => (
                    0,
                    Some(arg.ty.clone()).filter(|ty| matches!(ty, Type::Struct(_)))?,
                ),
                letter if is_variable(letter) => (1, instantiate(letter, &variables)?),
                pattern => instantiate(pattern, &variables)
                    .and_then(|ty| Some((self.conversion_cost(arg, &ty)?, ty)))?,
            };
            total += cost;
            types.push(ty);
        }
        Some((total, types, variables))
    }

    fn conversion_cost(&self, arg: &Expr, target: &Type) -> Option<u32> {
        match arg.as_text() {
            _ if self.language.is_hive() => type_conversion_cost(&arg.ty, target)
                .or_else(|| hive::conversion_cost(&arg.ty, target)),
            Some(_) if *target != Type::Text => {
                let is_whole = |text: &str| !target.is_integer() || !text.contains('.');
                let has_time = |text: &str| *target == Type::Date && text.contains(':');
                let fits = arg
                    .as_text()
                    .is_some_and(|text| is_whole(text) && !has_time(text));
                (fits && self.coerce(arg.clone(), target).is_ok()).then_some(8)
            }
            _ => type_conversion_cost(&arg.ty, target),
        }
    }
}

fn type_conversion_cost(from: &Type, to: &Type) -> Option<u32> {
    Some(match (from, to) {
        _ if from == to
            || (from.is_integer() && *to == Type::BigInt)
            || (from.is_float() && *to == Type::Double) =>
        {
            0
        }
        (Type::Null, _) | (Type::Date, Type::Timestamp) | (Type::Json, Type::Text) => 1,
        (Type::Date | Type::Timestamp, Type::TimestampTz) => 2,
        (Type::TimestampTz, Type::Timestamp) => 3,
        (_, Type::Decimal(..)) if from.common(to).as_ref() == Some(to) => 2,
        (_, Type::Double) if from.is_number() => 4,
        // Sums of integers are decimals, and users expect them to work wherever integers do.
        (Type::Decimal(_, 0), Type::BigInt) => 7,
        (Type::List(from), Type::List(to)) => type_conversion_cost(from, to)?,
        (Type::List(_) | Type::Map(..) | Type::Struct(_), _)
            if from.common(to).as_ref() == Some(to) =>
        {
            1
        }
        (_, _) if from.is_integer() && from.common(to).as_ref() == Some(to) => 0,
        _ => return None,
    })
}

fn is_variable(pattern: &str) -> bool {
    matches!(pattern.as_bytes(), [b'A'..=b'Z'])
}

fn map_parts(pattern: &'static str) -> Option<(&'static str, &'static str)> {
    pattern
        .strip_prefix("map<")?
        .strip_suffix('>')?
        .split_once(';')
}

/// Notes, for each letter in the pattern, the part of the argument that it stands for.
fn collect_examples(
    pattern: &'static str,
    arg: &Expr,
    examples: &mut BTreeMap<&'static str, Vec<Expr>>,
) {
    let mut part =
        |pattern, ty: &Type| collect_examples(pattern, &Expr::null(ty.clone()), examples);
    match (&arg.ty, pattern.strip_suffix("[]"), map_parts(pattern)) {
        (Type::List(element), Some(pattern), _) => part(pattern, element),
        (Type::Map(key, value), _, Some(patterns)) => {
            part(patterns.0, key);
            part(patterns.1, value);
        }
        _ if !is_variable(pattern) => {}
        // Only a literal's value has a bearing on the common type.
        _ if arg.as_literal().is_some() => examples.entry(pattern).or_default().push(arg.clone()),
        _ => examples
            .entry(pattern)
            .or_default()
            .push(Expr::null(arg.ty.clone())),
    }
}

fn instantiate(pattern: &'static str, variables: &Variables) -> Option<Type> {
    if let Some(element) = pattern.strip_suffix("[]") {
        instantiate(element, variables).map(Type::list)
    } else if let Some((key, value)) = map_parts(pattern) {
        Some(Type::Map(
            instantiate(key, variables)?.into(),
            instantiate(value, variables)?.into(),
        ))
    } else if is_variable(pattern) {
        Some(variables.get(pattern).cloned().unwrap_or(Type::Null))
    } else {
        Type::named(pattern)
    }
}
