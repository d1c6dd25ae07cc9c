//! What the formats of text tell the reader that they share.

use serde::{Deserialize, Serialize};

/// The name of the format that can reopen any text source.
pub(crate) const TEXT: &str = "text";

/// What some text is said to be, by a table function, an option or a file's extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TextKind {
    /// Delimited text, with any delimiter.
    Csv,
    /// Delimited text, most likely with tabs.
    Tsv,
    /// Hive's delimited text: Ctrl-A between fields, `\N` for NULL, and no header.
    HiveText,
    /// JSON objects.
    Json,
    /// Lines that are not taken apart.
    Lines,
    /// A log, in any of the known layouts.
    Log,
}
