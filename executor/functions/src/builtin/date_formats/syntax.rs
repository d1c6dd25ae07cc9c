//! SQL's date formats in `chrono`'s spelling, which differs in a few codes.

use chrono::format::{Item, StrftimeItems};
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};

/// A date format that `chrono` can read and write by.
pub type DateFormat = Vec<Item<'static>>;

/// Compiles a format such as `%d/%m/%Y`. One for `reading` is more lenient: it takes a fraction of
/// a second of any length, and an offset with or without its minutes.
pub fn chrono_format(format: &str, reading: bool) -> Result<DateFormat> {
    let mut translated = String::new();
    let mut letters = format.chars();
    while let Some(letter) = letters.next() {
        if letter == '%'
            && let Some(code) = letters.next()
        {
            translate_code(code, reading, &mut translated);
        } else {
            translated.push(letter);
        }
    }
    let items = StrftimeItems::new(&translated).parse_to_owned();
    items.map_err(|_| Error::sql(format!("{} is not a date format", excerpt(format))))
}

fn translate_code(code: char, reading: bool, out: &mut String) {
    match code {
        // The code for a fraction of any length includes the point.
        'f' | 'g' | 'n' if reading && out.ends_with('.') => {
            out.pop();
            *out += "%.f";
        }
        'g' => *out += "%3f",
        'f' => *out += "%6f",
        'n' => *out += "%9f",
        'z' if reading => *out += "%#z",
        'z' => *out += "%:z",
        'c' => *out += "%F %T",
        'x' => *out += "%F",
        _ => out.extend(['%', code]),
    }
}
