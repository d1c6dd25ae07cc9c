//! Columns as keys: the one place that says which values are equal, and how they are ordered.
//!
//! Grouping, joining, `IN`, sorting and shuffling all see a column only as its [`Key`] parts,
//! which are 64-bit words or text. Two values are equal in SQL exactly when their parts are, and
//! they sort as their parts do. So none of those operators knows about types, and they cannot
//! disagree with each other.
//!
//! [`keys_of`] makes the parts, and [`hashes`] hashes them.

mod hash;
mod normal_form;
mod parts;

pub use hash::{hashes, mix};
pub use normal_form::double_word;
pub(crate) use normal_form::normalized;
pub(crate) use parts::restore_column;
pub use parts::{Key, keys_of};
