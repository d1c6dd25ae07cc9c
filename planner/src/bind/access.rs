//! Structs, lists and maps: making a struct, and reaching into any of them with `.` and `[]`.

use sqlparser::ast::{self, AccessExpr, Expr as Sql, Ident};

use super::binder::Binder;
use super::relation::Item;
use super::written::{Call, refuse_if};
use crate::names::make_unique;
use crate::syntax::Language;
use crate::{Error, Expr, Result, Type};

impl Binder<'_> {
    /// A struct with these fields. A repeated name gets a suffix.
    pub(super) fn make_struct(&mut self, mut fields: Vec<Item>) -> Result<Expr> {
        make_unique(fields.iter_mut().map(|field| &mut field.name), 1);
        let mut field_types = vec![];
        let mut values = vec![];
        for Item { name, value } in fields {
            field_types.push((name, value.ty.clone()));
            values.push(value);
        }
        // `row` gives fields without names, and the cast names them by position.
        let row = self.call("row", values)?;
        let ty = Type::Struct(field_types.into());
        self.in_language(Language::PLAIN, |binder| binder.cast(row, &ty))
    }

    /// Each field of a struct, under its name.
    pub(super) fn fields_of(&mut self, row: &Expr) -> Result<Vec<Item>> {
        let Type::Struct(field_types) = &row.ty else {
            return Err(has_no_fields(row));
        };
        let mut fields = vec![];
        for (index, (name, _)) in field_types.iter().enumerate() {
            fields.push(Item::new(name, self.field_at(row.clone(), index)?));
        }
        Ok(fields)
    }

    /// A struct's field, counting from 0.
    pub(super) fn field_at(&mut self, row: Expr, index: usize) -> Result<Expr> {
        let position = Expr::integer(index as i64 + 1);
        self.call("struct_extract", vec![row, position])
    }

    /// `parent.name`: a struct's field, a map's value, or in HiveQL that field of each struct in a
    /// list.
    pub(super) fn field_named(&mut self, parent: Expr, name: &Ident) -> Result<Expr> {
        let place = |error: Error| error.at(|| name.span);
        let function = match parent.ty {
            Type::Struct(_) => "struct_extract",
            Type::Map(..) => "map_extract_value",
            Type::List(_) if self.language.is_hive() => "_field_of_each",
            _ => return Err(place(has_no_fields(&parent))),
        };
        self.call(function, vec![parent, Expr::text(&name.value)])
            .map_err(place)
    }

    /// Binds a chain such as `t.tags[1].upper()`.
    pub(super) fn bind_access(&mut self, root: &Sql, mut steps: &[AccessExpr]) -> Result<Expr> {
        let mut value = match root {
            // The leading names are looked up together, since the first may be a table's.
            Sql::Identifier(first) => {
                let mut parts = vec![first.clone()];
                while let [AccessExpr::Dot(Sql::Identifier(part)), rest @ ..] = steps {
                    parts.push(part.clone());
                    steps = rest;
                }
                self.bind_identifier(&parts)?
            }
            _ => self.bind_expr(root)?,
        };
        for step in steps {
            value = self.bind_access_step(value, step)?;
        }
        Ok(value)
    }

    fn bind_access_step(&mut self, value: Expr, step: &AccessExpr) -> Result<Expr> {
        match step {
            AccessExpr::Dot(Sql::Identifier(name)) => self.field_named(value, name),
            AccessExpr::Dot(Sql::Function(method)) => {
                self.bind_call_after(vec![value], &Call::new(method)?)
            }
            AccessExpr::Dot(_) => Err(Error::unsupported(format!("\"{step}\""))),
            AccessExpr::Subscript(ast::Subscript::Index { index }) => {
                let function = match value.ty {
                    Type::Struct(_) => "struct_extract",
                    Type::Map(..) => "map_extract_value",
                    _ => "list_extract",
                };
                let index = self.bind_expr(index)?;
                self.call(function, vec![value, index])
            }
            AccessExpr::Subscript(ast::Subscript::Slice {
                lower_bound,
                upper_bound,
                stride,
            }) => {
                refuse_if(stride.is_some(), "a step in a slice")?;
                // Positions count from 1, and from -1 at the end.
                let first = self.bind_position(lower_bound.as_ref(), 1)?;
                let last = self.bind_position(upper_bound.as_ref(), -1)?;
                self.call("list_slice", vec![value, first, last])
            }
        }
    }

    fn bind_position(&mut self, written: Option<&Sql>, default: i64) -> Result<Expr> {
        match written {
            Some(position) => self.bind_expr(position),
            None => Ok(Expr::integer(default)),
        }
    }
}

fn has_no_fields(value: &Expr) -> Error {
    Error::mistyped(format!("{value} is {}, which has no fields", value.ty))
}
