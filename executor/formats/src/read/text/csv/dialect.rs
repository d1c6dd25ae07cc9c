//! How one file of delimited text is written.

use serde::{Deserialize, Serialize};

use crate::read::text::token::Syntax;

/// The marks of a file, and how many fields its records have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Dialect {
    /// What parts the fields.
    pub delimiter: u8,
    /// What may enclose a field. `None` if quotes mean nothing.
    pub quote: Option<u8>,
    /// What goes before a quote within quotes.
    pub escape: u8,
    /// What starts a line that is no record.
    pub comment: Option<u8>,
    /// Whether the spaces around a field are no part of it.
    pub skips_space: bool,
    /// Whether a short record is filled with NULLs.
    pub pads: bool,
    /// How many fields a record has, or 0 while that is being found out.
    pub fields: usize,
}

impl Dialect {
    /// How its fields are quoted.
    pub fn syntax(&self) -> Syntax {
        Syntax::Quoted {
            quote: self.quote,
            escape: self.escape,
            skips_space: self.skips_space,
        }
    }

    /// Whether a quote within quotes is written otherwise than as two quotes.
    pub fn has_own_escape(&self) -> bool {
        self.quote.is_some_and(|quote| quote != self.escape)
    }

    /// The dialect as a plan shows it.
    pub fn describe(&self) -> String {
        let delimiter = shown(self.delimiter);
        if self.has_own_escape() {
            format!("delim '{delimiter}', escape '{}'", shown(self.escape))
        } else {
            format!("delim '{delimiter}'")
        }
    }
}

/// A mark in a form that can be seen, such as `\t` for a tab.
fn shown(mark: u8) -> String {
    match mark {
        b'"' => "\"".to_owned(),
        _ => mark.escape_ascii().to_string(),
    }
}
