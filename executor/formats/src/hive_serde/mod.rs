//! Hive's SerDes for text, which say how a table's rows are written as lines.
//!
//! A [`Serde`] holds a table's marks, which `marks` takes from its definition. `fields` cuts a line at them, a
//! [`ValueReader`] makes columns of the fields, and `write` does the reverse. They are as lenient as Hive: a row may have
//! too few fields or too many, and a field that does not parse is NULL. They work on bytes, since a mark may be one that
//! is no character of UTF-8.

mod definition;
mod fields;
mod marks;
mod read;
mod write;

pub use definition::Serde;
pub(crate) use definition::{DEFAULT_DELIMITER, DEFAULT_NULL};
pub(crate) use read::ValueReader;
