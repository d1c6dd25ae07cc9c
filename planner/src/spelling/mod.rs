//! How numbers, dates and intervals are written, in results and in plans alike.
//!
//! Writing a CSV file calls these for every cell, so they append to a buffer and allocate nothing.
//!
//! - `typed` chooses how to write a value by its type.
//! - `numbers` and `times` write it.

mod numbers;
mod times;
mod typed;

pub use crate::interval::{
    MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_MONTH, MICROS_PER_SECOND,
};
pub use numbers::{write_double, write_window};
pub use times::{calendar_day, write_zoned};
pub use typed::{write_integer, write_wide};
