//! The named options of a table function, a `COPY` or a table.
//!
//! No one place lists the options. Each piece of code that honours one takes it out of the [`Options`], so whatever
//! is left at the end was honoured by nothing, and [`Options::finish`] refuses it.

use mrsql_base::{Error, Result};
use mrsql_planner::syntax::parse_type;
use mrsql_planner::{self as planner, Expr, Type, Value};
use serde::{Deserialize, Serialize};

/// The options that nothing has taken yet.
///
/// Its methods take `names`: the spellings of one option, separated by `|`, with the usual one first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    given: Vec<(String, Expr)>,
    /// Every option that has been asked for, to suggest in place of a misspelled one.
    #[serde(skip)]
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

    /// Gives an option a value that counts unless the user gave one.
    pub fn set_default(&mut self, name: &str, value: Expr) {
        self.given.insert(0, (name.to_owned(), value));
    }

    /// Whether an option is there to be taken.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.given.iter().any(|(given, _)| given == name)
    }

    /// Takes an option. If it was given more than once, the last value counts.
    ///
    /// `read` gives `None` for a value that will not do, and the error then says that the option must be `expected`.
    pub fn take<T>(
        &mut self,
        names: &'static str,
        expected: &str,
        read: impl FnOnce(&Value, &Type) -> Option<T>,
    ) -> Result<Option<T>> {
        let (usual_name, _) = names.split_once('|').unwrap_or((names, ""));
        self.known.push(usual_name);

        let is_this_option = |name: &str| names.split('|').any(|spelling| spelling == name);
        let taken = self.given.extract_if(.., |(name, _)| is_this_option(name));
        let Some((name, expr)) = taken.last() else {
            return Ok(None);
        };
        match expr.as_literal().and_then(|value| read(value, &expr.ty)) {
            Some(value) => Ok(Some(value)),
            None => Err(Error::sql(format!(
                "option {name} must be {expected}, not {expr}"
            ))),
        }
    }

    /// Takes an option that is text.
    pub fn text(&mut self, names: &'static str) -> Result<Option<String>> {
        self.take(names, "text", |value, _| value.as_text().map(str::to_owned))
    }

    /// Takes an option that is one text or a list of them.
    pub fn texts(&mut self, names: &'static str) -> Result<Option<Vec<String>>> {
        self.take(names, "text or a list of text", |value, _| texts(value))
    }

    /// Takes an option that is on or off: a boolean, 0 or 1, or a boolean as text.
    pub fn switch(&mut self, names: &'static str) -> Result<Option<bool>> {
        self.take(names, "true or false", |value, _| match value {
            Value::Boolean(is_on) => Some(*is_on),
            Value::Integer(0) => Some(false),
            Value::Integer(1) => Some(true),
            other => mrsql_column::parse::boolean(other.as_text()?),
        })
    }

    /// Takes an option that is a whole number, 0 or more.
    pub fn count(&mut self, names: &'static str) -> Result<Option<usize>> {
        let read = |value: &Value, ty: &Type| match value {
            Value::Integer(count) if ty.is_integer() => usize::try_from(*count).ok(),
            _ => None,
        };
        self.take(names, "a whole number, 0 or more", read)
    }

    /// Takes an option that is one ASCII character, such as a delimiter. The empty string, which says that there is no
    /// such character, gives `Some(None)`.
    pub fn mark(&mut self, names: &'static str) -> Result<Option<Option<u8>>> {
        self.take(names, "one ASCII character", |value, _| {
            match value.as_text()?.as_bytes() {
                [] => Some(None),
                b"\\t" => Some(Some(b'\t')),
                b"\\001" | b"\\x01" | b"\\u0001" => Some(Some(1)),
                b"\r" | b"\n" => None,
                [mark] => Some(Some(*mark)),
                _ => None,
            }
        })
    }

    /// Takes an option like `{'name': 'TYPE', ...}`. It may also be a list of types, whose names are then empty.
    pub fn types(&mut self, names: &'static str) -> Result<Option<Vec<(String, Type)>>> {
        let Some(spelled) = self.take(names, "like {'id': 'BIGINT'}", spelled_types)? else {
            return Ok(None);
        };
        let mut types = vec![];
        for (name, spelling) in spelled {
            types.push((name, parse_type(&spelling)?));
        }
        Ok(Some(types))
    }

    /// Refuses any option that nothing has taken.
    pub fn finish(self) -> Result<()> {
        let Some((name, _)) = self.given.first() else {
            return Ok(());
        };
        if matches!(name.as_str(), "ignore_errors" | "store_rejects") {
            let error = Error::sql(format!("{name} would lose rows unseen"));
            return Err(error.with_hint("set them aside with rejects => 'bad.csv'"));
        }
        Err(planner::Error::unknown("option", name, &self.known).into())
    }
}

/// Each column's name with the spelling of its type.
fn spelled_types(value: &Value, ty: &Type) -> Option<Vec<(String, String)>> {
    let (Value::Struct(values), Type::Struct(fields)) = (value, ty) else {
        let unnamed = |spelling| (String::new(), spelling);
        return Some(texts(value)?.into_iter().map(unnamed).collect());
    };
    let mut spelled = vec![];
    for ((name, _), value) in fields.iter().zip(values) {
        spelled.push((name.clone(), value.as_text()?.to_owned()));
    }
    Some(spelled)
}

/// One text, or a list of them. `None` if the value is anything else.
pub(crate) fn texts(value: &Value) -> Option<Vec<String>> {
    let items = match value {
        Value::List(items) => items.as_slice(),
        one => std::slice::from_ref(one),
    };
    let owned = |item: &Value| item.as_text().map(str::to_owned);
    items.iter().map(owned).collect()
}
