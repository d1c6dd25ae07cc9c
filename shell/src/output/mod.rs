//! Results as they are printed. A [`Printer`] sends each to standard output or to a file, in one
//! [`Format`].

mod chart;
mod format;
mod markdown;
mod printer;
mod table;
mod terminal;

pub use format::Format;
pub use printer::Printer;
pub use terminal::{escaped, has_colour};
