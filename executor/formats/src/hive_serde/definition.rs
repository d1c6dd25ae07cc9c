//! A table's SerDe and its marks, as the table's options define them.

use mrsql_base::{Error, Result};
use serde::{Deserialize, Serialize};

use super::marks::{take_ascii, take_byte, take_character, take_text};
use crate::options::Options;

/// What parts fields unless the table says otherwise: Ctrl-A.
pub(crate) const DEFAULT_DELIMITER: u8 = 0x01;
/// What stands for NULL unless the table says otherwise.
pub(crate) const DEFAULT_NULL: &str = "\\N";
/// What parts the items at each level of nesting: Ctrl-B, Ctrl-C and so on. A table can name the first two.
const DEFAULT_NESTED_MARKS: [u8; 7] = [2, 3, 4, 5, 6, 7, 8];

/// How a Hive table's rows are written as lines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Serde {
    pub(super) kind: Kind,
    /// What parts the fields. It is never empty.
    pub(super) delimiter: Vec<u8>,
    /// What parts the items of a nested value, for each level of nesting.
    pub(super) nested_marks: [u8; 7],
    /// What goes before a mark that is part of a value.
    pub(super) escape: Option<u8>,
    /// What stands for NULL, if anything does.
    pub(super) null: Option<String>,
}

/// Which SerDe it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Kind {
    /// `LazySimpleSerDe` or `MultiDelimitSerDe`, which differ only in the delimiters that they allow.
    Delimited,
    /// `OpenCSVSerde`.
    Csv {
        /// What encloses a field.
        quote: u8,
    },
    /// `RegexSerDe`, with the pattern whose groups are the fields.
    Regex(String),
}

impl Serde {
    /// Takes the options of a SerDe. `None` unless they name one.
    pub(crate) fn new(options: &mut Options) -> Result<Option<Serde>> {
        let Some(name) = options.text("serde")? else {
            return Ok(None);
        };
        let mut serde = Serde {
            kind: Kind::Delimited,
            delimiter: vec![DEFAULT_DELIMITER],
            nested_marks: DEFAULT_NESTED_MARKS,
            escape: None,
            null: None,
        };
        for (level, option) in ["item_delim", "key_delim"].into_iter().enumerate() {
            if let Some(mark) = take_byte(options, option)? {
                serde.nested_marks[level] = mark;
            }
        }
        // The line feed may be given by its code, like any other mark.
        if options
            .text("line_delim")?
            .is_some_and(|mark| mark != "\n" && mark != "10")
        {
            return Err(Error::sql("lines can only be terminated by '\\n'"));
        }

        match (name.as_str(), options.text("pattern")?) {
            ("lazy_simple", _) => {
                let delimiter = take_byte(options, "delim")?;
                serde.take_delimited(delimiter.map(|byte| vec![byte]), options)?;
            }
            ("delimited", _) => {
                let delimiter = take_text(options, "delim")?;
                serde.take_delimited(delimiter.map(String::into_bytes), options)?;
            }
            ("csv", _) => serde.take_csv(options)?,
            ("regex", Some(pattern)) => serde.kind = Kind::Regex(pattern),
            _ => {
                return Err(Error::sql(
                    "serde is 'lazy_simple', 'delimited', 'csv', or 'regex' with a pattern, which Hive calls input.regex",
                ));
            }
        }
        // Hive passes over the properties that its SerDe has no use for.
        for unused in ["delim", "escape", "quote", "nullstr"] {
            options.text(unused)?;
        }
        Ok(Some(serde))
    }

    fn take_delimited(&mut self, delimiter: Option<Vec<u8>>, options: &mut Options) -> Result<()> {
        if let Some(delimiter) = delimiter {
            self.delimiter = delimiter;
        }
        self.escape = take_byte(options, "escape")?;
        self.null = Some(options.text("nullstr")?.unwrap_or(DEFAULT_NULL.to_owned()));
        Ok(())
    }

    fn take_csv(&mut self, options: &mut Options) -> Result<()> {
        let delimiter = take_character(options, "delim")?.unwrap_or(',');
        let quote = take_ascii(options, "quote")?.unwrap_or(b'"');
        self.kind = Kind::Csv { quote };
        self.delimiter = delimiter.to_string().into_bytes();
        // A doubled quote always stands for one, so naming the quote as the escape changes nothing.
        self.escape = match take_ascii(options, "escape")? {
            Some(escape) if escape != quote => Some(escape),
            _ => Some(b'\\'),
        };
        Ok(())
    }

    /// The pattern of a `RegexSerDe`.
    pub(crate) fn pattern(&self) -> Option<&str> {
        match &self.kind {
            Kind::Regex(pattern) => Some(pattern),
            Kind::Delimited | Kind::Csv { .. } => None,
        }
    }

    /// The quote of an `OpenCSVSerde`.
    pub(super) fn quote(&self) -> Option<u8> {
        match self.kind {
            Kind::Csv { quote } => Some(quote),
            Kind::Delimited | Kind::Regex(_) => None,
        }
    }

    /// Whether some mark is a byte that is no character of UTF-8. Only the values are text then, and not whole lines.
    pub(crate) fn has_binary_marks(&self) -> bool {
        let are_all_text = str::from_utf8(&self.delimiter).is_ok()
            && self.nested_marks.is_ascii()
            && self.escape.is_none_or(|escape| escape.is_ascii());
        matches!(self.kind, Kind::Delimited) && !are_all_text
    }

    /// Files in another encoding are decoded before they are cut, and a binary mark would not survive that.
    pub(crate) fn check_can_be_transcoded(&self) -> Result<()> {
        if self.has_binary_marks() {
            let error = Error::sql(
                "a delimiter beyond ASCII is a single byte, and cannot be used with an encoding",
            );
            return Err(
                error.with_hint("declare MultiDelimitSerDe, which takes field.delim as text")
            );
        }
        Ok(())
    }

    /// The SerDe as a plan shows it.
    pub(crate) fn describe(&self) -> String {
        match &self.kind {
            Kind::Regex(_) => "RegexSerDe".to_owned(),
            Kind::Csv { .. } => "OpenCSVSerde".to_owned(),
            Kind::Delimited => format!("Hive text, delim '{}'", self.delimiter.escape_ascii()),
        }
    }
}
