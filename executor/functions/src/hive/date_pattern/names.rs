//! The English names of months and weekdays, in the length that a field asks for.

use chrono::Month;

const WEEKDAYS: [&str; 7] = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
];

/// In full for a field of four letters, and otherwise the first three.
fn shortened(name: &str, field_length: usize) -> &str {
    if field_length >= 4 { name } else { &name[..3] }
}

/// From 1 for January.
pub(super) fn month_name(month: u8, field_length: usize) -> Option<&'static str> {
    let month = Month::try_from(month).ok()?;
    Some(shortened(month.name(), field_length))
}

/// From Monday on.
pub(super) fn weekday_names(field_length: usize) -> [&'static str; 7] {
    WEEKDAYS.map(|name| shortened(name, field_length))
}
