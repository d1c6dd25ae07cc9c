//! Dates to and from text, by formats such as `%d/%m/%Y`.
//!
//! `syntax` turns a format into items for `chrono`, which can read and write them all. Most formats
//! are only numbers of a fixed width, and for those `fixed_width` has a quicker way. The kernels in
//! `functions` try that first.

mod fixed_width;
mod functions;
mod syntax;

pub(super) use functions::FUNCTIONS;
pub use syntax::{DateFormat, chrono_format};
