//! The functions of mrsql's own dialect, in one module for each family.
//!
//! Each module starts with its table of declarations, and goes on to the kernels that the table
//! names.

pub(crate) mod aggregates;
pub(crate) mod arithmetic;
mod date_formats;
pub(crate) mod dates;
mod general;
pub(crate) mod hashes;
pub(crate) mod json;
mod lists;
pub(crate) mod math;
pub(crate) mod network;
mod patterns;
pub(crate) mod strings;
mod structs;
mod windows;

use crate::declaration::Declaration;

pub use date_formats::{DateFormat, chrono_format};
pub use patterns::compile_regex;

/// The functions under one heading of the reference page.
pub(crate) struct Family {
    pub title: &'static str,
    pub functions: &'static [Declaration],
}

const fn family(title: &'static str, functions: &'static [Declaration]) -> Family {
    Family { title, functions }
}

/// Every family, in the order of the reference page.
pub(crate) const FAMILIES: [Family; 14] = [
    family("General", general::FUNCTIONS),
    family("Operators", arithmetic::FUNCTIONS),
    family("Math", math::FUNCTIONS),
    family("Text", strings::FUNCTIONS),
    family("Patterns", patterns::FUNCTIONS),
    family("Dates and times", dates::FUNCTIONS),
    family("Date formats", date_formats::FUNCTIONS),
    family("Lists", lists::FUNCTIONS),
    family("Structs and maps", structs::FUNCTIONS),
    family("JSON", json::FUNCTIONS),
    family("Hashes and bytes", hashes::FUNCTIONS),
    family("URLs and IP addresses", network::FUNCTIONS),
    family("Aggregates", aggregates::FUNCTIONS),
    family("Window functions", windows::FUNCTIONS),
];
