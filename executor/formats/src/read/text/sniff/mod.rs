//! Finds a file's layout from its first lines.
//!
//! `kind` chooses the format, by the options and by what the lines look like. Delimited text takes more, and `delimited`
//! goes through the steps: the lines are read as a `trial` in each likely dialect, `dialect` picks the trial that explains
//! them best, `title` finds the rows above the table, and `header` decides whether the next row names the columns.

mod delimited;
mod dialect;
mod header;
mod kind;
mod title;
mod trial;

pub(crate) use kind::detect_layout;
