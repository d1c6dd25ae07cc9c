//! Sorting by normalised keys.
//!
//! [`Words`] presents each row's sort key as a sequence of unsigned 64-bit words that compare as
//! the rows do, with directions and NULLs already taken into account. Rows are sorted by their
//! first word, and only those that tie are read further, by their next.
//!
//! The words are made when they are asked for, and never stored for whole keys. So a sort by a
//! long text, or by many columns, reads no more of each key than it takes to place its row.

mod radix;
mod reader;
mod sort;

pub use reader::{Direction, Place, Words};
pub use sort::{Sorted, TIE};
