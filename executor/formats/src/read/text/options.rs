//! What the user declares about text files. All else is found out from them.

use encoding_rs::Encoding;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_functions::{DateFormat, chrono_format};
use mrsql_planner::{self as planner, Type, Value};
use serde::{Deserialize, Serialize};

use super::format::Format;
use super::hive::HiveLines;
use super::logs::{self, Pattern};
use super::numerals::Marks;
use crate::hive_serde::Serde;
use crate::options::Options;
use crate::read::text_kind::TextKind;

const DEFAULT_MAX_REJECTS: usize = 1_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TextOptions {
    pub kind: Option<TextKind>,
    /// The format of a log, if it was named.
    pub log: Option<Format>,
    pub hive: Option<HiveLines>,
    pub encoding: Option<&'static Encoding>,
    pub skip: Option<usize>,
    pub csv: CsvOptions,
    /// All the columns, in order.
    pub columns: Option<Vec<(String, Type)>>,
    pub names: Vec<String>,
    /// The types of some columns, by name or else by position.
    pub types: Vec<(String, Type)>,
    pub all_text: bool,
    pub conventions: Conventions,
    /// Where bad records go, and how many there may be.
    pub rejects: Option<(String, usize)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CsvOptions {
    pub delimiter: Option<u8>,
    /// The delimiter that the file's name suggests.
    pub likely_delimiter: Option<u8>,
    pub quote: Option<Option<u8>>,
    pub escape: Option<Option<u8>>,
    pub comment: Option<u8>,
    pub header: Option<bool>,
    pub pads: bool,
}

/// How values are spelled.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Conventions {
    /// What stands for NULL, in place of an empty field.
    pub nulls: Option<Vec<String>>,
    pub marks: Option<Marks>,
    pub date_format: Option<GivenFormat>,
    pub timestamp_format: Option<GivenFormat>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct GivenFormat {
    written: String,
    pub items: DateFormat,
}

impl TryFrom<String> for GivenFormat {
    type Error = Error;

    fn try_from(written: String) -> Result<GivenFormat> {
        Ok(GivenFormat {
            items: chrono_format(&written, true)?,
            written,
        })
    }
}

impl From<GivenFormat> for String {
    fn from(format: GivenFormat) -> String {
        format.written
    }
}

impl TextOptions {
    /// `shape` names a log's format. `declared` are the columns of a table.
    pub fn new(
        kind: Option<TextKind>,
        shape: Option<&str>,
        mut given: Options,
        declared: Option<Vec<(String, Type)>>,
    ) -> Result<Self> {
        let hive = Serde::new(&mut given)?
            .map(|serde| HiveLines::new(serde, declared.as_ref().map_or(0, Vec::len)));
        let is_delimited = !matches!(kind, Some(TextKind::Json | TextKind::Lines | TextKind::Log));
        let encoding = given.take(
            "encoding",
            "the name of an encoding, such as 'latin1'",
            |name, _| {
                let name = name.as_text()?;
                [name.to_owned(), name.replace('-', "")]
                    .iter()
                    .find_map(|name| Encoding::for_label_no_replacement(name.as_bytes()))
            },
        )?;
        let pattern = if kind == Some(TextKind::Log) {
            given.text("pattern")?
        } else {
            None
        };
        let rejects = match (given.text("rejects")?, given.count("max_rejects")?) {
            (None, Some(_)) => {
                return Err(Error::sql(
                    "max_rejects needs rejects => 'file.csv', so that no row is lost",
                ));
            }
            (path, most) => path.map(|path| (path, most.unwrap_or(DEFAULT_MAX_REJECTS))),
        };
        let mut options = TextOptions {
            kind,
            hive: hive.transpose()?,
            log: match (pattern, shape.filter(|_| kind == Some(TextKind::Log))) {
                (Some(pattern), _) => Some(Format::Pattern(Pattern::new(&pattern)?)),
                (_, Some(name)) => Some(named_log(name)?),
                _ => None,
            },
            encoding: encoding.filter(|encoding| *encoding != encoding_rs::UTF_8),
            skip: given.count("skip")?,
            csv: if is_delimited {
                CsvOptions::new(&mut given)?
            } else {
                CsvOptions::default()
            },
            columns: given.types("columns")?.or(declared),
            names: given.texts("names|column_names")?.unwrap_or_default(),
            types: given
                .types("types|dtypes|column_types")?
                .unwrap_or_default(),
            all_text: given.switch("all_varchar")?.unwrap_or(false),
            conventions: Conventions::new(&mut given)?,
            rejects,
        };
        // Every row is checked, so the size of the sample changes no result.
        given.take("sample_size", "a number", |size, _| {
            matches!(size, Value::Integer(_)).then_some(())
        })?;
        given.finish()?;
        let csv = &mut options.csv;
        csv.likely_delimiter = (kind == Some(TextKind::Tsv)).then_some(b'\t');
        if kind == Some(TextKind::HiveText) {
            let _ = (
                csv.delimiter.get_or_insert(1),
                csv.quote.get_or_insert(None),
                csv.header.get_or_insert(false),
            );
            options
                .conventions
                .nulls
                .get_or_insert(vec!["\\N".to_owned()]);
        }
        Ok(options)
    }
}

fn named_log(name: &str) -> Result<Format> {
    let unknown = || planner::Error::unknown("log format", name, logs::NAMES).into();
    logs::named(&name.to_lowercase()).ok_or_else(unknown)
}

impl CsvOptions {
    fn new(given: &mut Options) -> Result<CsvOptions> {
        let options = CsvOptions {
            delimiter: given.mark("delim|sep|delimiter|separator")?.flatten(),
            likely_delimiter: None,
            quote: given.mark("quote")?,
            escape: given.mark("escape")?,
            comment: given.mark("comment")?.flatten(),
            header: given.switch("header")?,
            pads: given.switch("null_padding")?.unwrap_or(false),
        };
        match options.delimiter.is_some()
            && options.delimiter == options.quote.unwrap_or(Some(b'"'))
        {
            true => Err(Error::sql("the delimiter and the quote must differ")),
            false => Ok(options),
        }
    }
}

impl Conventions {
    fn new(given: &mut Options) -> Result<Conventions> {
        let marks = match (
            given.text("decimal_separator")?.as_deref(),
            given.text("thousands")?.as_deref(),
        ) {
            (None, None) => None,
            (Some(","), None | Some("." | " " | "'" | "")) | (None, Some(".")) => {
                Some(Marks::Comma)
            }
            (Some(".") | None, None | Some("," | " " | "'" | "")) => Some(Marks::Point),
            (decimal, thousands) => {
                let [decimal, thousands] =
                    [decimal.unwrap_or("."), thousands.unwrap_or("")].map(excerpt);
                return Err(Error::sql(format!(
                    "numbers cannot have {decimal} before decimals and {thousands} between thousands"
                )));
            }
        };
        let mut format = |names| given.text(names)?.map(GivenFormat::try_from).transpose();
        let (date_format, timestamp_format) = (
            format("dateformat|date_format")?,
            format("timestampformat|timestamp_format")?,
        );
        Ok(Conventions {
            nulls: given.texts("nullstr|null")?,
            marks,
            date_format,
            timestamp_format,
        })
    }
}
