//! The usual kind of date format: numbers of a fixed width, with marks between them.
//!
//! `%d.%m.%Y` becomes the template `00.00.0000`, in which each number has a fixed place. To write
//! is to fill those places, and to read is to compare with the template and pick the digits out.
//! That is several times quicker than `chrono`, which is left whatever does not fit.

use std::ops::Range;

use chrono::Datelike;
use chrono::format::{Item, Numeric, Pad};
use mrsql_base::time;
use mrsql_column::parse::number_of_digits;
use mrsql_planner::spelling::{MICROS_PER_SECOND, calendar_day};

const FIELDS: [Numeric; 6] = [
    Numeric::Year,
    Numeric::Month,
    Numeric::Day,
    Numeric::Hour,
    Numeric::Minute,
    Numeric::Second,
];

/// A template is an array, so that a row's copy of it needs no allocation.
const LONGEST_TEMPLATE: usize = 32;

/// What a template has for each digit.
const DIGIT: char = '0';

pub(super) struct FixedWidthFormat {
    template: [u8; LONGEST_TEMPLATE],
    /// How much of the template is used.
    length: usize,
    /// Where each of [`FIELDS`] is. One that the format lacks has an empty place.
    places: [Range<usize>; FIELDS.len()],
}

impl FixedWidthFormat {
    /// `None` if the format is of another kind.
    pub fn of(items: &[Item]) -> Option<FixedWidthFormat> {
        let mut text = String::new();
        let mut places = [const { 0..0 }; FIELDS.len()];
        for item in items {
            match item {
                Item::OwnedLiteral(marks) | Item::OwnedSpace(marks) if !marks.contains(DIGIT) => {
                    text += marks;
                }
                Item::Numeric(field, Pad::Zero) => {
                    let index = FIELDS.iter().position(|known| known == field)?;
                    let is_repeated = !places[index].is_empty();
                    if is_repeated {
                        return None;
                    }
                    let width = if *field == Numeric::Year { 4 } else { 2 };
                    places[index] = text.len()..text.len() + width;
                    text.extend(std::iter::repeat_n(DIGIT, width));
                }
                _ => return None,
            }
        }
        let length = text.len();
        let mut template = [0; LONGEST_TEMPLATE];
        template.get_mut(..length)?.copy_from_slice(text.as_bytes());
        Some(FixedWidthFormat {
            template,
            length,
            places,
        })
    }

    /// Writes nothing, and says so, if the year does not fit in four digits.
    #[inline]
    pub fn try_write(&self, timestamp: i64, out: &mut String) -> bool {
        let Some(numbers) = field_values(timestamp) else {
            return false;
        };
        let mut bytes = self.template;
        for (place, mut number) in self.places.iter().zip(numbers) {
            for digit in bytes[place.clone()].iter_mut().rev() {
                *digit = b'0' + (number % 10) as u8;
                number /= 10;
            }
        }
        let text = str::from_utf8(&bytes[..self.length]);
        out.push_str(text.expect("only digits have changed"));
        true
    }

    /// `None` unless the text has a whole date, spelled just as the template is.
    #[inline]
    pub fn read(&self, text: &str) -> Option<i64> {
        let text = text.as_bytes();
        let [year_place, ..] = &self.places;
        if year_place.is_empty() || !self.fits(text) {
            return None;
        }
        let number_at = |place: &Range<usize>| number_of_digits(&text[place.clone()]);
        let [year, month, day, hour, minute, second] = self.places.each_ref().map(number_at);
        let date = time::days_of(year, month, day)?;
        time::join(date, time::of_day(hour, minute, second)?)
    }

    #[inline]
    fn fits(&self, text: &[u8]) -> bool {
        let byte_fits = |(&byte, wanted): (&u8, u8)| {
            if wanted == DIGIT as u8 {
                byte.is_ascii_digit()
            } else {
                byte == wanted
            }
        };
        text.len() == self.length && text.iter().zip(self.template).all(byte_fits)
    }
}

/// The value of each of [`FIELDS`], if the year is from 0 to 9999.
#[inline]
fn field_values(timestamp: i64) -> Option<[u32; FIELDS.len()]> {
    let (days, time_of_day) = time::split(timestamp);
    let date = calendar_day(days)?;
    if !(0..=9999).contains(&date.year()) {
        return None;
    }
    let seconds = (time_of_day / MICROS_PER_SECOND) as u32;
    Some([
        date.year() as u32,
        date.month(),
        date.day(),
        seconds / 3_600,
        seconds / 60 % 60,
        seconds % 60,
    ])
}

#[cfg(test)]
mod tests {
    use mrsql_column::parse::formatted_moment;
    use proptest::prelude::*;

    use super::super::syntax::chrono_format;
    use super::*;

    const FORMATS: [&str; 4] = [
        "%Y-%m-%d %H:%M:%S",
        "%d.%m.%Y %H:%M",
        "%Y%m%d",
        "%m/%d/%Y à %Hh",
    ];

    proptest! {
        #![proptest_config(mrsql_base::seeded!(2_000))]
        #[test]
        fn agrees_with_chrono(
            format in prop::sample::select(&FORMATS),
            timestamp in -60_000_000_000_000_000_i64..250_000_000_000_000_000,
            typo_index in 0_usize..8,
            typo in "[0-9 x]",
        ) {
            let items = chrono_format(format, true).unwrap();
            let fixed_width = FixedWidthFormat::of(&items).unwrap();
            let read_by_chrono = |text: &str| formatted_moment(text, &items).unwrap().local();

            let mut text = String::new();
            prop_assert!(fixed_width.try_write(timestamp, &mut text));
            prop_assert_eq!(&text, &time::moment(timestamp).unwrap().format(format).to_string());
            prop_assert_eq!(fixed_width.read(&text), read_by_chrono(&text));

            text.replace_range(typo_index..=typo_index, &typo);
            if let Some(read) = fixed_width.read(&text) {
                prop_assert_eq!(Some(read), read_by_chrono(&text));
            }
        }
    }
}
