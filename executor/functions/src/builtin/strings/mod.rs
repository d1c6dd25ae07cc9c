//! Functions of text, which `declarations` lists.
//!
//! Positions and lengths count characters, and not bytes. Most text is ASCII, where the two are the
//! same, so the kernels look for that case first.

mod case;
mod characters;
mod declarations;
mod formatting;
mod joining;
mod positions;
mod search;
mod similarity;

pub(super) use declarations::FUNCTIONS;
pub(crate) use formatting::insert_thousands_separators;
pub(super) use joining::join_elements;
pub(crate) use positions::{between, char_count};
