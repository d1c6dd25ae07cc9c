//! Columns of text, which are arrays of Arrow's 16-byte views.
//!
//! A [`TextBuilder`] makes such a column without checking again what is already known to be
//! UTF-8, and where it can without copying the text. [`view_bytes`] reads a view.

#[allow(unsafe_code)]
mod builder;
mod view;

pub use builder::TextBuilder;
pub use view::{INLINE, view_bytes};
pub(crate) use view::{inline_text, is_inline, view_length};
