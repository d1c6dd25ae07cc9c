//! `printf` and `format`: two spellings of the same fields.
//!
//! `%-8.2f` and `{:<8.2f}` mean the same. `template` cuts either spelling into text and fields, and
//! `field` writes one value as its field says.

mod field;
mod template;

pub(crate) use field::insert_thousands_separators;
pub(super) use template::{format, printf};
