//! SQL types.
//!
//! - `definition` has [`Type`], its names, and the [`Layout`] in which each type's values are held.
//! - `conversion` says which types convert to which, and what type two others meet in.

mod conversion;
mod definition;

pub use definition::{Layout, Type};
