//! Text to values, for casts and for text files alike.
//!
//! Each function takes one whole value, without spaces around it, and gives `None` for text
//! that is no such value. The caller decides whether that is an error or a NULL.

mod calendar;
mod cursor;
mod formatted;
mod intervals;
pub mod nested;
mod scalars;

pub use calendar::{DayOrder, Moment, moment, time_of_day};
pub use cursor::{Cursor, number_of_digits};
pub use formatted::formatted_moment;
pub use intervals::{interval, scaled, unit};
pub use mrsql_base::boolean;
pub use scalars::{binary, decimal, double};
