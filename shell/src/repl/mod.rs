//! The interactive shell.
//!
//! [`prompt`] reads entries, with [`assistant`] to complete and colour them as they are typed. The
//! [`shell`] runs each as SQL or as one of the [`commands`] that start with a dot.

mod assistant;
mod commands;
mod completion;
mod prompt;
mod shell;
mod tokens;

pub use prompt::run;
