//! The kinds of file, one module each, and the list of them.

mod arrow_ipc;
mod csv;
mod json;
mod log;
mod parquet;
mod text;

use crate::format::Format;

pub(crate) use csv::{CSV, HIVE_TEXT};
pub(crate) use parquet::Parquet;
pub(crate) use text::AnyText;

/// Every module's formats. A new kind of file needs its module and a line here, and nothing else.
pub(crate) const KINDS: &[&[&dyn Format]] = &[
    arrow_ipc::FORMATS,
    csv::FORMATS,
    json::FORMATS,
    log::FORMATS,
    parquet::FORMATS,
    text::FORMATS,
];
