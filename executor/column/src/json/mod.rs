//! JSON text, walked without building a tree.
//!
//! A value is the slice of the text that spells it, so reading one field of a record allocates
//! nothing. [`members`] and [`elements`] take one level apart, and [`unquoted`] turns a value into
//! SQL text. [`for_each_member`] is the quicker way through the records of a file.

mod quick;
mod slices;

pub use quick::for_each_member;
pub use slices::{Result, checked, elements, members, minified, unquoted};
