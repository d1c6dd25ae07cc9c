//! Values as text.
//!
//! A [`Speller`] is made once for a column, and then appends any of its rows to a buffer, in one
//! of several styles:
//!
//! | Method | For | A map |
//! |---|---|---|
//! | [`write`](Speller::write) | CSV, tables, casts to text | `{a=1, b=NULL}` |
//! | [`write_json`](Speller::write_json) | JSON files, casts to JSON | `{"a":1,"b":null}` |
//! | [`write_as_spark`](Speller::write_as_spark) | Casts in the Hive dialect | `{a -> 1, b -> null}` |
//! | [`write_delimited`](Speller::write_delimited) | Hive's text files | `a^C1^Bb^C\N` |
//!
//! Single numbers and dates are spelled by [`mrsql_planner::spelling`], which `EXPLAIN` uses too.

mod hive;
mod json;
mod padded;
mod plain;
mod speller;

pub use hive::write_as_java;
pub use json::write_json_text;
pub use padded::write_padded;
pub use speller::{Speller, spelled};
