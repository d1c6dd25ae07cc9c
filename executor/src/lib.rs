//! Runs SQL as map, combine, shuffle and reduce stages on Arrow batches.
//!
//! A [`Session`] takes scripts and gives [`Rows`]. It has `mrsql-planner` compile each query to a job, whose tasks
//! (`run`) read their splits (`read`), pass the batches (`column`) through `operators` and `functions`, and hand them
//! to the `shuffle` or to a file (`write`).

pub mod cluster;
mod column;
mod error;
mod eval;
mod file_format;
mod functions;
mod hive;
mod json;
mod memory;
mod operators;
mod options;
mod read;
pub mod report;
mod run;
mod session;
mod settings;
mod shuffle;
mod storage;
mod write;

pub use arrow;
pub use mrsql_planner::syntax::{Dialect, Script};
pub use mrsql_planner::{Column, Span, Type};

pub use error::{Error, ErrorKind, Result};
pub use run::Interrupt;
pub use session::{Rows, Session};
pub use write::{OutputFile, TextFormat};

/// What the manual and the shell's help are made from.
pub mod reference {
    pub use crate::functions::{
        Entry, entries as functions, names as function_names, reference_page as function_page,
    };
    pub use crate::session::table_functions;
    pub use crate::settings::reference_page as settings_page;
}

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
