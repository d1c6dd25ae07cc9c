//! Functions that have syntax of their own, such as `EXTRACT(year FROM d)` and `[1, 2]`. Each is
//! bound as a call of an ordinary function.

use sqlparser::ast::{self, Expr as Sql};

use super::binder::Binder;
use super::relation::Item;
use crate::{Error, Expr, Result};

impl Binder<'_> {
    /// Binds the forms that no other module knows, or refuses them.
    pub(super) fn bind_special_form(&mut self, written: &Sql) -> Result<Expr> {
        use ast::CeilFloorKind::DateTimeField;
        use ast::DateTimeField::NoDateTime;
        match written {
            Sql::AtTimeZone {
                timestamp,
                time_zone,
            } => self.bind_call_of("timezone", [time_zone.as_ref(), timestamp.as_ref()]),
            Sql::Extract {
                field,
                expr,
                // `FROM` or a comma
                syntax: _,
            } => {
                let part = Expr::text(field.to_string().trim_matches('\''));
                let value = self.bind_expr(expr)?;
                self.call("date_part", vec![part, value])
            }
            Sql::Ceil {
                expr,
                field: DateTimeField(NoDateTime),
            } => self.bind_call_of("ceil", [expr.as_ref()]),
            Sql::Floor {
                expr,
                field: DateTimeField(NoDateTime),
            } => self.bind_call_of("floor", [expr.as_ref()]),
            Sql::Position { expr, r#in } => {
                self.bind_call_of("strpos", [r#in.as_ref(), expr.as_ref()])
            }
            Sql::Substring {
                expr,
                substring_from,
                substring_for,
                // Commas or keywords, and `SUBSTR` or `SUBSTRING`
                special: _,
                shorthand: _,
            } => {
                let first_letter = Sql::value(ast::Value::Number("1".into(), false));
                let start = substring_from.as_deref().unwrap_or(&first_letter);
                let mut args = vec![expr.as_ref(), start];
                args.extend(substring_for.as_deref());
                self.bind_call_of("substr", args)
            }
            Sql::Trim {
                expr,
                trim_where,
                trim_what,
                trim_characters,
            } => {
                let function = match trim_where {
                    Some(ast::TrimWhereField::Leading) => "ltrim",
                    Some(ast::TrimWhereField::Trailing) => "rtrim",
                    Some(ast::TrimWhereField::Both) | None => "trim",
                };
                // The characters come before `FROM`, or after a comma.
                let mut args = vec![expr.as_ref()];
                args.extend(trim_what.as_deref());
                args.extend(trim_characters.iter().flatten());
                self.bind_call_of(function, args)
            }
            Sql::Overlay {
                expr,
                overlay_what,
                overlay_from,
                overlay_for,
            } => {
                let mut args = vec![expr.as_ref(), overlay_what.as_ref(), overlay_from.as_ref()];
                args.extend(overlay_for.as_deref());
                self.bind_call_of("overlay", args)
            }
            // `named` is whether the word `ARRAY` precedes the brackets.
            Sql::Array(ast::Array { elem, named: _ }) => self.bind_call_of("list_value", elem),
            Sql::Tuple(values) => self.bind_call_of("row", values),
            Sql::Dictionary(fields) => self.bind_struct_literal(fields),
            Sql::Map(ast::Map { entries }) => self.bind_map_literal(entries),
            Sql::Lambda(_) => Err(Error::invalid(
                "a lambda must follow a list, as in list_transform(l, x -> x + 1)",
            )),
            Sql::Collate {
                expr: _,
                collation: _,
            } => Err(Error::unsupported("COLLATE").hint("to ignore letter case, use lower(...)")),
            other => Err(Error::unsupported(format!("\"{other}\""))),
        }
    }

    /// `{'city': 'Lund', 'zip': '221'}`
    fn bind_struct_literal(&mut self, written: &[ast::DictionaryField]) -> Result<Expr> {
        let mut fields = vec![];
        for ast::DictionaryField { key, value } in written {
            fields.push(Item::new(&key.value, self.bind_expr(value)?));
        }
        self.make_struct(fields)
    }

    /// `MAP {'a': 1, 'b': 2}`
    fn bind_map_literal(&mut self, entries: &[ast::MapEntry]) -> Result<Expr> {
        let mut keys = vec![];
        let mut values = vec![];
        for ast::MapEntry { key, value } in entries {
            keys.push(key.as_ref());
            values.push(value.as_ref());
        }
        let keys = self.bind_call_of("list_value", keys)?;
        let values = self.bind_call_of("list_value", values)?;
        self.call("map", vec![keys, values])
    }
}
