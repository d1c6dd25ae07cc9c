//! The named options of a table function, a `COPY` or a table.

use mrsql_base::{Error, Result};
use mrsql_planner::syntax::parse_type;
use mrsql_planner::{self as planner, Expr, Type, Value};

/// Each reader of an option takes it out, so that what is left at the end is unknown.
#[derive(Clone, Debug, Default)]
pub struct Options {
    given: Vec<(String, Expr)>,
    known: Vec<&'static str>,
}

impl Options {
    /// The names are in lower case, and the values are literals.
    pub fn new(given: Vec<(String, Expr)>) -> Options {
        Options {
            given,
            known: vec![],
        }
    }

    pub fn set_default(&mut self, name: &str, value: Expr) {
        self.given.insert(0, (name.to_owned(), value));
    }

    /// `names` are the spellings of one option, separated by `|`. The last one given counts.
    pub fn take<T>(
        &mut self,
        names: &'static str,
        what: &str,
        read: impl FnOnce(&Value, &Type) -> Option<T>,
    ) -> Result<Option<T>> {
        self.known.extend(names.split('|').next());
        let Some((name, value)) = self
            .given
            .extract_if(.., |(name, _)| names.split('|').any(|known| known == name))
            .last()
        else {
            return Ok(None);
        };
        let read = value
            .as_literal()
            .and_then(|literal| read(literal, &value.ty));
        read.map(Some)
            .ok_or_else(|| Error::sql(format!("option {name} must be {what}, not {value}")))
    }

    pub fn text(&mut self, names: &'static str) -> Result<Option<String>> {
        self.take(names, "text", |value, _| value.as_text().map(str::to_owned))
    }

    pub fn texts(&mut self, names: &'static str) -> Result<Option<Vec<String>>> {
        self.take(names, "text or a list of text", |value, _| texts(value))
    }

    pub fn switch(&mut self, names: &'static str) -> Result<Option<bool>> {
        self.take(names, "true or false", |value, _| match value {
            Value::Boolean(on) => Some(*on),
            Value::Integer(on @ (0 | 1)) => Some(*on == 1),
            other => mrsql_column::parse::boolean(other.as_text()?),
        })
    }

    pub fn count(&mut self, names: &'static str) -> Result<Option<usize>> {
        self.take(
            names,
            "a whole number, 0 or more",
            |value, ty| match value {
                Value::Integer(count) if ty.is_integer() => usize::try_from(*count).ok(),
                _ => None,
            },
        )
    }

    /// One ASCII character, or `None` inside for the empty string.
    pub fn mark(&mut self, names: &'static str) -> Result<Option<Option<u8>>> {
        self.take(names, "one ASCII character", |value, _| {
            match value.as_text()?.as_bytes() {
                [] => Some(None),
                b"\\t" => Some(Some(b'\t')),
                b"\\001" | b"\\x01" | b"\\u0001" => Some(Some(1)),
                [mark] if !b"\r\n".contains(mark) => Some(Some(*mark)),
                _ => None,
            }
        })
    }

    /// `{'name': 'TYPE', ...}`, or a list of types, which then have no names.
    pub fn types(&mut self, names: &'static str) -> Result<Option<Vec<(String, Type)>>> {
        let spelled = self.take(names, "like {'id': 'BIGINT'}", |value, ty| {
            match (value, ty) {
                (Value::Struct(values), Type::Struct(fields)) => fields
                    .iter()
                    .zip(values)
                    .map(|(field, value)| Some((field.0.clone(), value.as_text()?.to_owned())))
                    .collect(),
                _ => Some(
                    texts(value)?
                        .into_iter()
                        .map(|ty| (String::new(), ty))
                        .collect::<Vec<_>>(),
                ),
            }
        })?;
        spelled
            .map(|spelled| {
                spelled
                    .into_iter()
                    .map(|(name, ty)| Ok((name, parse_type(&ty)?)))
                    .collect()
            })
            .transpose()
    }

    pub fn finish(self) -> Result<()> {
        match self.given.first() {
            Some((name, _)) if matches!(name.as_str(), "ignore_errors" | "store_rejects") => {
                Err(Error::sql(format!("{name} would lose rows unseen"))
                    .with_hint("set them aside with rejects => 'bad.csv'"))
            }
            Some((name, _)) => Err(planner::Error::unknown("option", name, &self.known).into()),
            None => Ok(()),
        }
    }
}

/// One text, or a list of them.
pub fn texts(value: &Value) -> Option<Vec<String>> {
    let items = if let Value::List(items) = value {
        items.as_slice()
    } else {
        std::slice::from_ref(value)
    };
    items
        .iter()
        .map(|item| item.as_text().map(str::to_owned))
        .collect()
}
