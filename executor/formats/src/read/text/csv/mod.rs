//! The tokenizers for delimited text.
//!
//! A [`Dialect`] says how one file is written. The `simd` tokenizer takes a chunk whose quoting is regular and whose rows
//! all have the right number of fields, as nearly every chunk does. It gives any other up to the `plain` one, which goes
//! byte by byte and can say what is wrong with a record. The `cut` module chooses between them.

mod cut;
mod dialect;
mod plain;
mod simd;

pub(crate) use dialect::Dialect;
pub(crate) use plain::{Ending, RecordReader};
