//! What the user declares about text files. All else is found out from them.
//!
//! [`TextOptions::new`] takes each option that applies to the kind of file, and refuses any that is left.

use encoding_rs::Encoding;
use mrsql_base::{Error, Result};
use mrsql_planner::{self as planner, Type, Value};
use serde::{Deserialize, Serialize};

use super::conventions::Conventions;
use super::csv::Dialect;
use super::field::Field;
use super::format::{Format, LOG_NAMES};
use super::hive::HiveLines;
use super::logs::Pattern;
use crate::hive_serde::{DEFAULT_DELIMITER, DEFAULT_NULL, Serde};
use crate::options::Options;
use crate::read::text_kind::TextKind;

const DEFAULT_MAX_REJECTS: usize = 1_000;
const DEFAULT_QUOTE: u8 = b'"';

/// The options of a table of text files.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TextOptions {
    /// The kind of file, if the reader or the file's name says.
    pub(crate) kind: Option<TextKind>,
    /// The format of a log, if it was named or given as a pattern.
    pub(crate) log: Option<Format>,
    /// The format of a Hive table with a SerDe.
    pub(crate) hive: Option<HiveLines>,
    /// The encoding, unless it is UTF-8.
    pub(crate) encoding: Option<&'static Encoding>,
    /// How many lines to pass over at the start of each file.
    pub(crate) skip: Option<usize>,
    /// What concerns delimited text alone.
    pub(crate) csv: CsvOptions,
    /// The names and types of all the columns, in order.
    pub(crate) columns: Option<Vec<(String, Type)>>,
    /// New names for the first columns.
    pub(crate) names: Vec<String>,
    /// The types of some columns. One that has no name is for the column at its own position.
    pub(crate) types: Vec<(String, Type)>,
    /// Whether every column without a given type is text.
    pub(crate) all_text: bool,
    /// How values are spelled.
    pub(crate) conventions: Conventions,
    /// What becomes of bad records. Without this the first one is an error.
    pub(crate) rejects: Option<RejectOptions>,
}

/// The options of delimited text. What is `None` is guessed, or has its usual value.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct CsvOptions {
    /// What parts the fields.
    pub delimiter: Option<u8>,
    /// The delimiter that the file's name suggests.
    pub likely_delimiter: Option<u8>,
    /// What encloses a field. `Some(None)` says that nothing does.
    quote: Option<Option<u8>>,
    /// What goes before a quote within quotes. `Some(None)` says that it is just a second quote.
    pub escape: Option<Option<u8>>,
    /// What starts a line that is no record.
    comment: Option<u8>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// Whether a short record is filled with NULLs.
    pub pads: bool,
}

/// Where bad records are set aside.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RejectOptions {
    /// The file that lists them.
    pub path: String,
    /// How many there may be before the statement fails after all.
    pub limit: usize,
}

impl TextOptions {
    /// `log_name` names a log's format. `declared` are the columns in a table's definition.
    pub fn new(
        kind: Option<TextKind>,
        log_name: Option<&str>,
        mut given: Options,
        declared: Option<Vec<(String, Type)>>,
    ) -> Result<Self> {
        let mut options = TextOptions {
            kind,
            ..TextOptions::default()
        };
        let serde = Serde::new(&mut given)?;
        options.encoding = take_encoding(&mut given)?;
        if let Some(serde) = serde {
            if options.encoding.is_some() {
                serde.check_can_be_transcoded()?;
            }
            let columns = declared.as_ref().map_or(0, Vec::len);
            options.hive = Some(HiveLines::new(serde, columns)?);
        }
        if kind == Some(TextKind::Log) {
            options.log = take_log_format(&mut given, log_name)?;
        }
        options.rejects = RejectOptions::take(&mut given)?;
        options.skip = given.count("skip")?;
        if !matches!(kind, Some(TextKind::Json | TextKind::Lines | TextKind::Log)) {
            options.csv = CsvOptions::take(&mut given)?;
        }
        options.columns = given.types("columns")?.or(declared);
        options.names = given.texts("names|column_names")?.unwrap_or_default();
        options.types = given
            .types("types|dtypes|column_types")?
            .unwrap_or_default();
        options.all_text = given.switch("all_varchar")?.unwrap_or(false);
        options.conventions = Conventions::new(&mut given)?;
        // Every row is checked, so the size of the sample changes no result.
        given.take("sample_size", "a number", |size, _| {
            matches!(size, Value::Integer(_)).then_some(())
        })?;
        given.finish()?;

        match kind {
            Some(TextKind::Tsv) => options.csv.likely_delimiter = Some(b'\t'),
            Some(TextKind::HiveText) => options.default_to_hive_text(),
            _ => {}
        }
        Ok(options)
    }

    fn default_to_hive_text(&mut self) {
        self.csv.delimiter.get_or_insert(DEFAULT_DELIMITER);
        self.csv.quote.get_or_insert(None);
        self.csv.header.get_or_insert(false);
        self.conventions
            .nulls
            .get_or_insert(vec![DEFAULT_NULL.to_owned()]);
    }

    /// The names of the declared columns, if there are any.
    pub(crate) fn declared_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().flatten().map(|(name, _)| name.as_str())
    }

    /// The declared columns, as the fields of a file that does not name its own.
    pub(crate) fn declared_fields(&self) -> Vec<Field> {
        self.declared_names().map(Field::untyped).collect()
    }

    /// Whether the user has described the file as one does delimited text. It is then not tried as a log.
    pub(crate) fn imply_delimited_text(&self) -> bool {
        self.csv.delimiter.is_some() || self.csv.header.is_some() || self.columns.is_some()
    }
}

fn take_encoding(given: &mut Options) -> Result<Option<&'static Encoding>> {
    let what = "the name of an encoding, such as 'latin1'";
    let encoding = given.take("encoding", what, |name, _| encoding_named(name.as_text()?))?;
    Ok(encoding.filter(|encoding| *encoding != encoding_rs::UTF_8))
}

/// People write `latin-1` where the standard's label is `latin1`.
fn encoding_named(name: &str) -> Option<&'static Encoding> {
    let by_label = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    by_label(name).or_else(|| by_label(&name.replace('-', "")))
}

fn take_log_format(given: &mut Options, name: Option<&str>) -> Result<Option<Format>> {
    if let Some(pattern) = given.text("pattern")? {
        return Ok(Some(Format::Pattern(Pattern::new(&pattern)?)));
    }
    let Some(name) = name else {
        return Ok(None);
    };
    match Format::named_log(&name.to_lowercase()) {
        Some(format) => Ok(Some(format)),
        None => Err(planner::Error::unknown("log format", name, LOG_NAMES).into()),
    }
}

impl CsvOptions {
    fn take(given: &mut Options) -> Result<CsvOptions> {
        let options = CsvOptions {
            delimiter: given.mark("delim|sep|delimiter|separator")?.flatten(),
            likely_delimiter: None,
            quote: given.mark("quote")?,
            escape: given.mark("escape")?,
            comment: given.mark("comment")?.flatten(),
            header: given.switch("header")?,
            pads: given.switch("null_padding")?.unwrap_or(false),
        };
        if options.delimiter.is_some() && options.delimiter == options.quote() {
            return Err(Error::sql("the delimiter and the quote must differ"));
        }
        Ok(options)
    }

    fn quote(&self) -> Option<u8> {
        self.quote.unwrap_or(Some(DEFAULT_QUOTE))
    }

    /// The dialect with this delimiter, before anything has been guessed.
    pub fn dialect(&self, delimiter: u8) -> Dialect {
        let quote = self.quote();
        Dialect {
            delimiter,
            quote,
            escape: self.escape.flatten().or(quote).unwrap_or(DEFAULT_QUOTE),
            comment: self.comment,
            skips_space: false,
            pads: self.pads,
            fields: 0,
        }
    }
}

impl RejectOptions {
    fn take(given: &mut Options) -> Result<Option<RejectOptions>> {
        let path = given.text("rejects")?;
        let limit = given.count("max_rejects")?;
        if path.is_none() && limit.is_some() {
            return Err(Error::sql(
                "max_rejects needs rejects => 'file.csv', so that no row is lost",
            ));
        }
        let limit = limit.unwrap_or(DEFAULT_MAX_REJECTS);
        Ok(path.map(|path| RejectOptions { path, limit }))
    }
}
