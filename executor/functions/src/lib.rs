//! Every scalar, aggregate and window function, and the evaluator of expressions.
//!
//! A function is declared once, as a [`Declaration`]: its signature, its help and its [`Kernel`].
//! Binding, constant folding, completion and the reference page all use that declaration.
//!
//! The binder asks for a name's [`overloads`], chooses one, and leaves its id in the plan. When the
//! plan runs, [`by_id`] leads back to the kernel, which is called in one of three ways:
//!
//! - a scalar function by an [`eval::Evaluator`], with the [`Args`] of one batch;
//! - an aggregate through an [`aggregates::Accumulator`], which keeps a state for each group;
//! - a window function with [`windows::WindowArgs`], the sorted rows of its partitions.
//!
//! To add a function, add a line to its family's table in `builtin`, or in [`hive`] for that
//! dialect.

#![deny(unsafe_code)]
#![warn(missing_docs)]

pub mod aggregates;
mod builtin;
mod declaration;
pub mod eval;
pub mod hive;
mod kernel;
mod reference;
mod registry;

pub use builtin::{DateFormat, chrono_format, compile_regex};
pub use declaration::{Declaration, Kernel};
pub use hive::java_regex;
pub use kernel::{Args, windows};
pub use reference::{Entry, entries, reference_page};
pub use registry::{by_id, names, overloads};
