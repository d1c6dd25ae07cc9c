//! The calls of HiveQL that no one signature can describe. Each is rewritten to calls that one can.

use sqlparser::ast::Ident;

use super::grouping_id::GROUPING_ID;
use crate::bind::binder::Binder;
use crate::bind::relation::Item;
use crate::expr::Comparison;
use crate::syntax::Language;
use crate::{Error, Expr, Result, Type, Value};

/// Starts the name under which HiveQL's version of a function is declared, as in `hive.round`.
pub const PREFIX: &str = "hive.";

/// The types whose names are also functions: `int(x)` is `CAST(x AS INT)`.
const CAST_FUNCTIONS: [&str; 10] = [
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

fn is_list(arg: &Expr) -> bool {
    matches!(arg.ty, Type::List(_))
}

impl Binder<'_> {
    /// Calls a function that the user named in HiveQL.
    pub(in crate::bind) fn hive_call(&mut self, name: &str, mut args: Vec<Expr>) -> Result<Expr> {
        match (name, args.as_slice()) {
            (_, [_]) if CAST_FUNCTIONS.contains(&name) => {
                let ty = Type::named(name).unwrap_or(Type::Text);
                self.cast(args.remove(0), &ty)
            }
            ("concat", [_, ..]) => self.hive_concat(args),
            ("concat_ws", _) => self.hive_concat_ws(args),
            ("elt" | "field", [_, _, ..]) => {
                let choices = args.split_off(1);
                args.push(self.call("list_value", choices)?);
                self.call(name, args)
            }
            ("printf" | "format_string", [_, ..]) => {
                self.in_language(Language::PLAIN, |binder| binder.call("printf", args))
            }
            ("map", _) if args.len().is_multiple_of(2) => self.hive_map(&args),
            ("named_struct", [_, ..]) => self.hive_named_struct(&args),
            ("struct", [_, ..]) => self.hive_struct(args),
            // Nested values have an order of their own in Hive, which `min_by` and `max_by` apply.
            ("min" | "max", [value]) if matches!(value.ty, Type::Struct(_) | Type::List(_)) => {
                self.hive_call(&format!("{name}_by"), vec![value.clone(), value.clone()])
            }
            ("min_by" | "max_by", [value, rank]) => {
                let rank = self.ranked(rank.clone())?;
                self.call(name, vec![value.clone(), rank])
            }
            // The default takes the value's type, and does not widen it.
            ("lag" | "lead", [value, _, default]) => {
                args[2] = self.cast(default.clone(), &value.ty)?;
                self.call(name, args)
            }
            ("nullif", [value, other]) => self.hive_nullif(value.clone(), other.clone()),
            ("grouping_id", []) => self.bind_identifier(&[Ident::new(GROUPING_ID)]),
            ("count", [_, _, ..]) => self.hive_count_rows(args),
            ("first" | "last" | "first_value" | "last_value", [_] | [_, _]) => {
                self.hive_first_or_last(name, args)
            }
            // One of our own functions might mean something else in Hive, so it is not offered.
            _ if !self.is_hive_function(name) => Err(self.unknown_function(name)),
            _ => self.call(name, args),
        }
    }

    fn is_hive_function(&self, name: &str) -> bool {
        let is_internal = name.starts_with('_');
        !is_internal
            && !self
                .catalog
                .overloads(&format!("{PREFIX}{name}"))
                .is_empty()
    }

    /// Joins lists, or else anything as text. One NULL makes the result NULL. `args` is not empty.
    pub(super) fn hive_concat(&mut self, args: Vec<Expr>) -> Result<Expr> {
        let ty = if is_list(&args[0]) {
            self.common_type(&args)?
        } else {
            Type::Text
        };
        let mut parts = self.coerce_all(args, &ty)?;
        let mut joined = parts.remove(0);
        for part in parts {
            joined = self.call("_joined", vec![joined, part])?;
        }
        Ok(joined)
    }

    /// After the separator, any argument may be a list of strings. Then all are made lists.
    fn hive_concat_ws(&mut self, mut args: Vec<Expr>) -> Result<Expr> {
        if !args.iter().any(is_list) {
            let texts = self.coerce_all(args, &Type::Text)?;
            return self.call("concat_ws", texts);
        }
        let separator = args.remove(0);
        let mut lists = vec![];
        for mut arg in args {
            if !is_list(&arg) {
                arg = self.call("list_value", vec![arg])?;
            }
            lists.push(self.coerce(arg, &Type::list(Type::Text))?);
        }
        let lists = self.call("list_value", lists)?;
        self.call("_concat_lists", vec![separator, lists])
    }

    /// `map(key, value, key, value, ...)`
    fn hive_map(&mut self, args: &[Expr]) -> Result<Expr> {
        let keys = args.iter().step_by(2).cloned().collect();
        let values = args.iter().skip(1).step_by(2).cloned().collect();
        let keys = self.call("list_value", keys)?;
        let values = self.call("list_value", values)?;
        self.call("map_from_arrays", vec![keys, values])
    }

    /// `named_struct(name, value, name, value, ...)`
    fn hive_named_struct(&mut self, args: &[Expr]) -> Result<Expr> {
        let mut fields = vec![];
        for pair in args.chunks(2) {
            let (Some(name), Some(value)) = (pair[0].as_text(), pair.get(1)) else {
                return Err(Error::invalid(
                    "named_struct takes pairs of a constant name and a value",
                ));
            };
            fields.push(Item::new(name, value.clone()));
        }
        self.make_struct(fields)
    }

    /// `struct(x, 1)` has the fields `x` and `col2`.
    fn hive_struct(&mut self, args: Vec<Expr>) -> Result<Expr> {
        let mut fields = vec![];
        for (position, arg) in (1..).zip(args) {
            let name = match arg.as_column() {
                Some(column) => column.name().to_owned(),
                None => format!("col{position}"),
            };
            fields.push(Item::new(name, arg));
        }
        self.make_struct(fields)
    }

    /// The comparison follows Hive's rules, which it would not inside a formula.
    fn hive_nullif(&mut self, value: Expr, other: Expr) -> Result<Expr> {
        let value = self.reusable(value);
        let is_same = self.compare(value.clone(), Comparison::Equal, other)?;
        self.formula(
            "CASE WHEN is_same THEN NULL ELSE x END",
            vec![Item::new("is_same", is_same), Item::new("x", value)],
        )
    }

    /// `count(a, b)` counts the rows in which neither is NULL, and with `DISTINCT` their
    /// combinations.
    fn hive_count_rows(&mut self, args: Vec<Expr>) -> Result<Expr> {
        let is_whole = Expr::all(args.iter().map(|arg| !arg.clone().is_null()));
        let row = self.call("row", args)?;
        self.formula(
            "count(CASE WHEN is_whole THEN r END)",
            vec![Item::new("is_whole", is_whole), Item::new("r", row)],
        )
    }

    /// `first` and `first_value` are one function in Hive, and a second argument of `true` means
    /// `IGNORE NULLS`. Here `first` is the aggregate, and `first_value` the window function.
    fn hive_first_or_last(&mut self, name: &str, mut args: Vec<Expr>) -> Result<Expr> {
        if args.len() == 2 {
            let flag = args.remove(1);
            let Some(Value::Boolean(skips_nulls)) = flag.as_literal() else {
                let message = format!("the second argument of \"{name}\" must be true or false");
                return Err(Error::invalid(message));
            };
            self.modifiers.ignore_nulls |= skips_nulls;
        }
        let aggregate = name.trim_end_matches("_value");
        match self.modifiers.over {
            Some(_) => self.call(&format!("{aggregate}_value"), args),
            None => self.call(aggregate, args),
        }
    }
}
