//! The settings of a session.
//!
//! [`Settings`] holds their values, in the types that the engine uses. [`SETTINGS`] declares each
//! once, with its names, its help and how it is read and shown. `SET`, `RESET`, `SHOW SETTINGS`
//! and the manual's [`reference_page`] all work from those declarations.

mod declarations;
mod parse;
mod values;

pub use declarations::{SETTINGS, Setting, reference_page};
pub use parse::bytes;
pub use values::Settings;
