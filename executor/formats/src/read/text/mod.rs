//! Text files as a table: CSV, logs, JSON, plain lines and Hive's text.
//!
//! A [`TextSource`] is opened with the user's [`TextOptions`]. Each file's text then goes this way:
//!
//! ```text
//! file -> chunks of whole records -> cells, cut by a format -> columns, converted by a reading
//! ```
//!
//! | Step | Modules |
//! |---|---|
//! | Find each file's format, header and first record | `part`, `sniff` |
//! | Gather evidence from a sample of the values | `survey`, `evidence`, `spelling` |
//! | Decide each column's type and spelling | `schema`, `reading` |
//! | Share the files out among tasks, and read them | `splits`, `chunks`, `file` |
//! | Cut a chunk into cells | `format`, which calls `csv`, `logs`, `json` or `hive`; then `keyed` |
//! | Convert the cells, and account for every record | `scan`, `convert`, `quick`, `numerals`, `rejects` |
//!
//! Two guesses make this fast: that the sample shows the types, and that every line break ends a record. A scan checks
//! both as it goes. When one proves wrong the scan stops, the source is revised (for types, by one survey of all the
//! text), and the statement is planned again.

mod cells;
mod chunks;
mod conventions;
mod convert;
mod csv;
mod evidence;
mod field;
mod file;
mod findings;
mod format;
mod hive;
mod json;
mod keyed;
mod lines;
mod logs;
mod numerals;
mod options;
mod part;
mod quick;
mod reading;
mod regex_source;
mod rejects;
mod scan;
mod schema;
mod sniff;
mod source;
mod spelling;
mod splits;
mod survey;
mod token;
mod utf8;

pub use findings::Findings;
pub use options::TextOptions;
pub use source::TextSource;
