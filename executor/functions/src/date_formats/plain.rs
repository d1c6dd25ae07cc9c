//! The usual kind of date format: numbers of a fixed width, with marks between them. Each number has its place in the
//! text, which is several times quicker to fill or read than by `chrono`.

use std::ops::Range;

use chrono::format::{Item, Numeric, Pad};
use chrono::{Datelike, NaiveDate};
use mrsql_base::time;
use mrsql_planner::spelling::{MICROS_PER_SECOND, calendar_day};

const FIELDS: [Numeric; 6] = [
    Numeric::Year,
    Numeric::Month,
    Numeric::Day,
    Numeric::Hour,
    Numeric::Minute,
    Numeric::Second,
];
const LONGEST: usize = 32;

pub struct PlainFormat {
    /// With a zero for each digit.
    template: [u8; LONGEST],
    length: usize,
    /// Where each of [`FIELDS`] is. One that is not there has an empty place.
    places: [Range<usize>; 6],
}

impl PlainFormat {
    pub fn of(items: &[Item]) -> Option<PlainFormat> {
        let (mut text, mut places) = (String::new(), [const { 0..0 }; 6]);
        for item in items {
            match item {
                Item::OwnedLiteral(marks) | Item::OwnedSpace(marks) if !marks.contains('0') => {
                    text += marks
                }
                Item::Numeric(field, Pad::Zero) => {
                    let place = &mut places[FIELDS.iter().position(|known| known == field)?];
                    let start = Some(text.len()).filter(|_| Range::is_empty(place))?;
                    text += if *field == Numeric::Year {
                        "0000"
                    } else {
                        "00"
                    };
                    *place = start..text.len();
                }
                _ => return None,
            }
        }
        let mut template = [0; LONGEST];
        template
            .get_mut(..text.len())?
            .copy_from_slice(text.as_bytes());
        Some(PlainFormat {
            template,
            length: text.len(),
            places,
        })
    }

    /// `None` for a year without four digits.
    #[inline]
    pub fn write(&self, moment: i64, out: &mut String) -> Option<()> {
        let ((day, micros), mut text) = (time::split(moment), self.template);
        let (day, seconds) = (calendar_day(day)?, (micros / MICROS_PER_SECOND) as u32);
        let year = u32::try_from(day.year())
            .ok()
            .filter(|year| *year < 10_000)?;
        let numbers = [
            year,
            day.month(),
            day.day(),
            seconds / 3_600,
            seconds / 60 % 60,
            seconds % 60,
        ];
        for (place, mut number) in self.places.iter().zip(numbers) {
            for digit in text[place.clone()].iter_mut().rev() {
                (*digit, number) = (b'0' + (number % 10) as u8, number / 10);
            }
        }
        str::from_utf8(&text[..self.length])
            .ok()
            .map(|text| *out += text)
    }

    /// `None` unless the text is a whole date, spelled just so.
    #[inline]
    pub fn read(&self, text: &str) -> Option<i64> {
        let fits = |(byte, wanted): (u8, u8)| {
            if wanted == b'0' {
                byte.is_ascii_digit()
            } else {
                byte == wanted
            }
        };
        if text.len() != self.length
            || self.places[0].is_empty()
            || !text.bytes().zip(self.template).all(fits)
        {
            return None;
        }
        let number = |place: &Range<usize>| {
            text.as_bytes()[place.clone()]
                .iter()
                .fold(0, |all, digit| 10 * all + u32::from(digit - b'0'))
        };
        let [year, month, day, hour, minute, second] = self.places.each_ref().map(number);
        let day = time::days(NaiveDate::from_ymd_opt(year as i32, month, day)?);
        time::join(
            day,
            time::of_day(hour.into(), minute.into(), second.into())?,
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::chrono_format;
    use super::*;
    use mrsql_column::parse::formatted_moment;

    proptest! {
        #![proptest_config(mrsql_base::seeded!(2_000))]
        #[test]
        fn agrees_with_chrono(
            format in prop::sample::select(vec!["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M", "%Y%m%d", "%m/%d/%Y à %Hh"]),
            moment in -60_000_000_000_000_000_i64..250_000_000_000_000_000,
            (at, typo) in (0_usize..8, "[0-9 x]"),
        ) {
            let items = chrono_format(format, true).unwrap();
            let (plain, mut text) = (PlainFormat::of(&items).unwrap(), String::new());
            plain.write(moment, &mut text).unwrap();
            prop_assert_eq!(&text, &time::moment(moment).unwrap().format(format).to_string());
            prop_assert_eq!(plain.read(&text), formatted_moment(&text, &items).unwrap().local());
            text.replace_range(at..=at, &typo);
            prop_assert!(plain.read(&text).is_none_or(|read| formatted_moment(&text, &items).unwrap().local() == Some(read)));
        }
    }
}
