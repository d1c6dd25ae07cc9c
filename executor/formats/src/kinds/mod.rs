//! The kinds of file, one module each, and the list of them.

mod csv;
mod json;
mod log;
mod parquet;
mod text;

use crate::format::Format;

pub(crate) use csv::{CSV, HIVE_TEXT};
pub(crate) use parquet::Parquet;
pub(crate) use text::AnyText;

/// Every format. A new one needs its module and a line here, and nothing else.
pub(crate) const FORMATS: &[&dyn Format] = &[
    &csv::CSV,
    &csv::TSV,
    &csv::HIVE_TEXT,
    &json::Json,
    &log::Lines,
    &log::Log,
    &parquet::Parquet,
    &text::AnyText,
];
