//! Functions of JSON.
//!
//! A document stays text, and no tree is ever built of it. A [`Path`] walks the text and gives
//! slices of it.

mod functions;
mod path;

pub(super) use functions::FUNCTIONS;
pub(crate) use path::Path;
