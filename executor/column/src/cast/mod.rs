//! `CAST` and `TRY_CAST`, a column at a time.
//!
//! Each conversion is written once, as one that gives NULL where it fails. That is all that
//! [`try_cast`] needs. [`cast`] then looks for a row that has become NULL, and reports it.

mod caster;
mod from_text;
mod numbers;
mod rows;

pub use caster::{cast, try_cast};
pub use rows::each;
