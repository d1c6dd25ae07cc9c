//! What every other part of mrsql's executor stands on.
//!
//! Each task is lent a [`Context`], through which it reaches:
//!
//! - the session's [`settings`];
//! - the statement's clock, from [`time`];
//! - the [`memory`] budget, and the sizes of buffers and partitions that follow from it;
//! - the [`report`] whose counters it adds to;
//! - the [`Interrupt`] that stops it.
//!
//! Whatever fails, in any crate of the executor, gives an [`Error`].

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod boolean;
mod codec;
mod context;
pub mod error;
mod interrupt;
pub mod limits;
pub mod memory;
mod program_files;
pub mod report;
pub mod settings;
mod threads;
pub mod time;

pub use boolean::boolean;
pub use codec::Codec;
pub use context::Context;
pub use error::{Error, ErrorKind, Result};
pub use interrupt::Interrupt;
pub use program_files::ProgramFiles;
pub use threads::{caught, locked, thread_pool};

/// The configuration of a property test that tries the same cases in every run. It is a macro so
/// that only the tests depend on `proptest`.
#[doc(hidden)]
#[macro_export]
macro_rules! seeded {
    ($cases:expr) => {
        ::proptest::test_runner::Config {
            cases: $cases,
            rng_seed: ::proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..::proptest::test_runner::Config::default()
        }
    };
}
