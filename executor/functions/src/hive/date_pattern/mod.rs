//! Java's date patterns, such as `dd/MMM/yyyy:HH:mm:ss Z`.
//!
//! A pattern is a list of texts and fields. A field is a letter that is repeated, and the count
//! chooses its form: May is `5` by `M`, `05` by `MM` and `May` by `MMM`. `pattern` parses a
//! [`DatePattern`], and `read` and `write` use it.

mod names;
mod pattern;
mod read;
mod write;

pub(super) use pattern::DatePattern;
