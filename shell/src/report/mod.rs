//! `--report`: what a run counted, as JSON or as one page that needs nothing else.

mod drawings;
mod file;
mod page;

pub use file::{Report, report_file};
