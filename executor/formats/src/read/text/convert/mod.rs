//! Makes a column of cells. A cell that does not fit becomes NULL and is reported, so that none changes unnoticed.
//!
//! The [`Converter`] holds the loops over the cells, and `column` chooses one of them for each type. `values` has the
//! full rules for one number or date, `text` builds text columns, and `nested` the structs and lists of JSON.

mod column;
mod converter;
mod nested;
mod text;
mod values;

pub(crate) use converter::Converter;
