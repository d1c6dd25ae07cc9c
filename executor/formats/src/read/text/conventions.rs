//! What the user says about how values are spelled: the text for NULL, the decimal mark, and the formats of dates.
//!
//! [`Conventions`] hold for a whole table, both when its types are guessed and when its values are converted.

use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_column::parse::{self, DayOrder, Moment};
use mrsql_functions::{DateFormat, chrono_format};
use serde::{Deserialize, Serialize};

use super::numerals::Marks;
use super::token::{Syntax, Token};
use crate::options::Options;

/// How a table's values are spelled, as far as its options say.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Conventions {
    /// What stands for NULL, in place of an empty field.
    pub nulls: Option<Vec<String>>,
    /// The mark before decimals.
    pub marks: Option<Marks>,
    date_format: Option<GivenFormat>,
    timestamp_format: Option<GivenFormat>,
}

impl Conventions {
    /// Takes the options that concern spelling.
    pub fn new(given: &mut Options) -> Result<Conventions> {
        let decimal = given.text("decimal_separator")?;
        let thousands = given.text("thousands")?;
        Ok(Conventions {
            marks: given_marks(decimal.as_deref(), thousands.as_deref())?,
            date_format: GivenFormat::take(given, "dateformat|date_format")?,
            timestamp_format: GivenFormat::take(given, "timestampformat|timestamp_format")?,
            nulls: given.texts("nullstr|null")?,
        })
    }

    /// Whether the user gave a format for dates or for timestamps.
    pub fn has_formats(&self) -> bool {
        self.date_format.is_some() || self.timestamp_format.is_some()
    }

    /// Reads a date or a timestamp by the user's formats, and failing those by the usual rules.
    pub fn moment(&self, text: &str, order: DayOrder) -> Option<Moment> {
        if let Some(format) = &self.timestamp_format
            && let Some(moment) = parse::formatted_moment(text, &format.items)
        {
            return Some(moment);
        }
        if let Some(format) = &self.date_format
            && let Some(mut moment) = parse::formatted_moment(text, &format.items)
        {
            // The user calls it a date, so midnight does not make it a timestamp.
            if moment.time == Some(0) {
                moment.time = None;
            }
            return Some(moment);
        }
        parse::moment(text, order)
    }

    /// Whether a field is NULL in a column of any type. One in quotes never is.
    pub fn is_null(&self, token: &Token, syntax: Syntax) -> bool {
        match token {
            Token::Missing => true,
            Token::Bare(text) => match &self.nulls {
                Some(nulls) => nulls.iter().any(|null| null == text),
                // A format without quotes has no other way to write the empty string.
                None => text.is_empty() && syntax != Syntax::Raw,
            },
            Token::Quoted(_) | Token::Object(_) | Token::Array(_) => false,
        }
    }
}

/// The marks that the options `decimal_separator` and `thousands` come to. Either one implies the other.
fn given_marks(decimal: Option<&str>, thousands: Option<&str>) -> Result<Option<Marks>> {
    match (decimal, thousands) {
        (None, None) => Ok(None),
        (Some(","), None | Some("." | " " | "'" | "")) | (None, Some(".")) => {
            Ok(Some(Marks::Comma))
        }
        (Some(".") | None, None | Some("," | " " | "'" | "")) => Ok(Some(Marks::Point)),
        _ => {
            let decimal = excerpt(decimal.unwrap_or("."));
            let thousands = excerpt(thousands.unwrap_or(""));
            Err(Error::sql(format!(
                "numbers cannot have {decimal} before decimals and {thousands} between thousands"
            )))
        }
    }
}

/// A format such as `%d/%m/%Y`. It goes to other machines as it was written, and is compiled again there.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct GivenFormat {
    written: String,
    items: DateFormat,
}

impl GivenFormat {
    fn take(given: &mut Options, names: &'static str) -> Result<Option<GivenFormat>> {
        given.text(names)?.map(GivenFormat::try_from).transpose()
    }
}

impl TryFrom<String> for GivenFormat {
    type Error = Error;

    fn try_from(written: String) -> Result<GivenFormat> {
        let items = chrono_format(&written, true)?;
        Ok(GivenFormat { written, items })
    }
}

impl From<GivenFormat> for String {
    fn from(format: GivenFormat) -> String {
        format.written
    }
}
