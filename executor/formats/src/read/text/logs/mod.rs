//! The tokenizers for logs.
//!
//! An [`AccessLog`] is the commonest and largest kind, and has a parser of its own. A [`Pattern`] cuts lines by a regular
//! expression, which is the user's or that of syslog or log4j. Lines of [`logfmt`] name their own values.

mod access;
pub(crate) mod logfmt;
mod pattern;
mod yearless;

pub(crate) use access::AccessLog;
pub(crate) use pattern::Pattern;
pub(crate) use yearless::yearless_timestamp;
