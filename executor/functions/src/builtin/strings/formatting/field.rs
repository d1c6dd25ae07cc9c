//! Writes one value as a field of `printf` or `format` says.
//!
//! The value arrives as its usual text, whatever its type. It is converted, a number gets its sign,
//! commas and zeros, and lastly the text is padded to the field's width.

use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_planner::Type;

/// The places of `%f` and `%e` when the field does not say, as in C.
const DEFAULT_PLACES: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Align {
    Left,
    Center,
    Right,
}

/// How a value is to be written.
pub(super) struct Field {
    /// The letter that ends the field, such as the `f` of `%.2f`.
    pub kind: char,
    /// The places of a number, or the most characters of a text.
    pub precision: Option<usize>,
    /// The fewest characters of the result.
    pub width: usize,
    pub fill: char,
    /// `None` puts numbers to the right and everything else to the left.
    pub align: Option<Align>,
    pub shows_plus: bool,
    pub pads_with_zeros: bool,
    pub groups_thousands: bool,
}

impl Field {
    pub fn write(&self, value: &str, ty: &Type) -> Result<String> {
        let Some(mut text) = self.convert(value, ty) else {
            let problem = format!(
                "{} cannot be formatted as \"{}\"",
                excerpt(value),
                self.kind
            );
            return Err(Error::value(problem));
        };
        let mut natural_align = Align::Left;
        if ty.is_number() {
            self.decorate_number(&mut text);
            natural_align = Align::Right;
        }
        Ok(self.pad(&text, self.align.unwrap_or(natural_align)))
    }

    /// `None` if the value is not of the field's kind.
    fn convert(&self, value: &str, ty: &Type) -> Option<String> {
        let integer = || value.parse::<i128>().ok();
        let number = || value.parse::<f64>().ok();
        let places = self.precision.unwrap_or(DEFAULT_PLACES);
        Some(match self.kind {
            's' => match self.precision {
                None => value.to_owned(),
                // Cutting a number's text short would change its value.
                Some(_) if ty.is_number() => return None,
                Some(length) => value.chars().take(length).collect(),
            },
            'f' => format!("{:.places$}", number()?),
            'e' => scientific(number()?, places)?,
            'x' => format!("{:x}", integer()?),
            'X' => format!("{:X}", integer()?),
            'o' => format!("{:o}", integer()?),
            'b' => format!("{:b}", integer()?),
            _ => integer()?.to_string(),
        })
    }

    fn decorate_number(&self, numeral: &mut String) {
        if self.shows_plus && !numeral.starts_with('-') {
            numeral.insert(0, '+');
        }
        if self.groups_thousands {
            insert_thousands_separators(numeral);
        }
        if self.pads_with_zeros && self.align != Some(Align::Left) {
            let zeros = "0".repeat(self.width.saturating_sub(numeral.len()));
            numeral.insert_str(sign_length(numeral), &zeros);
        }
    }

    fn pad(&self, text: &str, align: Align) -> String {
        let missing = self.width.saturating_sub(text.chars().count());
        let before = match align {
            Align::Left => 0,
            Align::Center => missing / 2,
            Align::Right => missing,
        };
        let padding = |count| String::from(self.fill).repeat(count);
        padding(before) + text + &padding(missing - before)
    }
}

/// As C writes it, `1.5e+03`, where Rust writes `1.5e3`.
fn scientific(number: f64, places: usize) -> Option<String> {
    let text = format!("{number:.places$e}");
    let (mantissa, exponent) = text.split_once('e')?;
    let exponent: i32 = exponent.parse().ok()?;
    Some(format!("{mantissa}e{exponent:+03}"))
}

fn sign_length(numeral: &str) -> usize {
    usize::from(numeral.starts_with(['+', '-']))
}

/// Turns `-1234567.8901` into `-1,234,567.8901`.
pub(crate) fn insert_thousands_separators(numeral: &mut String) {
    let start = sign_length(numeral);
    let mut digits_left = numeral[start..]
        .bytes()
        .take_while(u8::is_ascii_digit)
        .count();
    while digits_left > 3 {
        digits_left -= 3;
        numeral.insert(start + digits_left, ',');
    }
}
