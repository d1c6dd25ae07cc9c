//! The front door: a [`Session`] runs scripts, and its `State` keeps their settings, variables and
//! tables from one statement to the next.

mod api;
mod state;

pub use api::Session;
