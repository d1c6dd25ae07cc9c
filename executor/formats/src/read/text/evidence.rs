//! What a column's values show of its type.

use std::collections::HashMap;

use mrsql_column::json;
use mrsql_column::parse::{self, DayOrder, Moment};
use serde::{Deserialize, Serialize};

use super::cells::{Syntax, Token};
use super::numerals::{EXACT_DOUBLE, Marks, is_code, numeral, special_double};
use super::options::{Conventions, GivenFormat};

/// Values nested deeper than this are kept as JSON text.
const DEEPEST: usize = 32;
/// An object with more keys than this is a map by some id, and is kept as JSON text.
pub const MOST_NESTED_KEYS: usize = 200;

/// A file, and the offset of a record in it.
pub type Place = (usize, u64);

#[derive(Clone, Serialize, Deserialize)]
pub struct Example {
    pub value: String,
    pub place: Place,
}

/// The values of a column that look like numbers, or like dates.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Family {
    pub count: u64,
    /// For each way of spelling, the narrowest type that the values need, as a set of bits.
    pub needs: [u8; 3],
    /// The first value that is not of the family, or that no spelling can read.
    pub odd: Option<Example>,
    /// The first value whose meaning depends on the spelling.
    pub marked: Option<Example>,
}

pub const UNREADABLE: u8 = 1;
pub const FRACTION: u8 = 2;
pub const PAST_DOUBLE: u8 = 4;
pub const PAST_BIGINT: u8 = 8;
pub const TIME: u8 = 2;
pub const OFFSET: u8 = 4;
pub const ORDERS: [DayOrder; 3] = [DayOrder::DayFirst, DayOrder::MonthFirst, DayOrder::Unknown];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// Leaves out NULLs and what may stand for them.
    pub values: u64,
    pub bytes: u64,
    pub has_markers: bool,
    pub has_codes: bool,
    pub has_commas: bool,
    /// Numbers by [`Marks`], and then those that have no marks.
    pub numbers: Family,
    /// Numbers that are words, such as NaN, and those that could be phone numbers in threes.
    pub wordy_numbers: u64,
    /// Dates by [`ORDERS`].
    pub dates: Family,
    pub booleans: u64,
    pub times: u64,
    pub objects: u64,
    pub arrays: u64,
    pub fields: Vec<(String, Evidence)>,
    positions: HashMap<String, usize>,
    pub element: Option<Box<Evidence>>,
}

pub fn is_null_marker(text: &str) -> bool {
    text.len() <= 4
        && ["", "\\N", "NULL", "NA", "N/A", "#N/A"]
            .iter()
            .any(|marker| text.eq_ignore_ascii_case(marker))
}

pub fn strict_boolean(text: &str) -> Option<bool> {
    ["false", "true"]
        .iter()
        .position(|word| text.eq_ignore_ascii_case(word))
        .map(|at| at == 1)
}

/// `1:30` is as likely a score or a duration.
pub fn strict_time(text: &str) -> Option<i64> {
    (text.as_bytes().get(2) == Some(&b':') || text.ends_with(['m', 'M']))
        .then(|| parse::time_of_day(text))
        .flatten()
}

impl Conventions {
    pub fn has_formats(&self) -> bool {
        self.date_format.is_some() || self.timestamp_format.is_some()
    }

    pub fn moment(&self, text: &str, order: DayOrder) -> Option<Moment> {
        let by =
            |format: &Option<GivenFormat>| parse::formatted_moment(text, &format.as_ref()?.items);
        let date = || {
            by(&self.date_format).map(|moment| Moment {
                time: moment.time.filter(|time| *time != 0),
                ..moment
            })
        };
        by(&self.timestamp_format)
            .or_else(date)
            .or_else(|| parse::moment(text, order))
    }

    pub fn is_null(&self, token: &Token, syntax: Syntax) -> bool {
        match (token, &self.nulls) {
            (Token::Bare(text), Some(nulls)) => nulls.iter().any(|null| null == text),
            (Token::Bare(text), None) => text.is_empty() && syntax != Syntax::Raw,
            (token, _) => matches!(token, Token::Missing),
        }
    }
}

/// What a number needs under each spelling, unless it is a number under none.
pub fn number_needs(text: &str) -> Option<[u8; 3]> {
    let needs = |marks| {
        numeral(text, marks).map_or(UNREADABLE, |plain| {
            match plain.parse::<i128>().map(|whole| whole.unsigned_abs()) {
                Ok(whole) if whole <= EXACT_DOUBLE.into() => 0,
                Ok(_) if plain.parse::<i64>().is_ok() => PAST_DOUBLE,
                Ok(whole) if whole < 10_u128.pow(38) => PAST_DOUBLE | PAST_BIGINT,
                _ if plain.contains(['.', 'e', 'E']) && parse::double(&plain).is_some() => FRACTION,
                _ => UNREADABLE,
            }
        })
    };
    let point = needs(Marks::Point);
    let all = if text.contains(['.', ',']) {
        [point, needs(Marks::Comma), UNREADABLE]
    } else {
        [point; 3]
    };
    (all != [UNREADABLE; 3]).then_some(all)
}

pub fn date_needs(text: &str, conventions: &Conventions) -> Option<[u8; 3]> {
    let needs = |moment: Moment| {
        (TIME * u8::from(moment.time.is_some())) | (OFFSET * u8::from(moment.offset.is_some()))
    };
    if let Some(moment) = conventions.moment(text, DayOrder::Unknown) {
        return Some([needs(moment); 3]);
    }
    let [day_first, month_first] = [DayOrder::DayFirst, DayOrder::MonthFirst]
        .map(|order| parse::moment(text, order).map_or(UNREADABLE, needs));
    Some([day_first, month_first, UNREADABLE]).filter(|all| *all != [UNREADABLE; 3])
}

/// An amount with a currency or a percent sign, or in an accountant's brackets.
fn is_dressed_number(text: &str) -> bool {
    let bare = text.trim_matches(|letter| "$€£¥₹%()- \u{a0}".contains(letter));
    bare.len() < text.len() && number_needs(bare).is_some()
}

/// What people and spreadsheets put where a number is missing. However common, it leaves a column doubtful.
fn is_placeholder(text: &str) -> bool {
    [
        "-", "--", "–", "?", ".", "None", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!",
    ]
    .contains(&text)
}

/// Such as `03/04/21` and `17-DEC-80`, whose century no data settles.
fn is_short_date(text: &str) -> bool {
    let (date, time) = text.split_once(' ').unwrap_or((text, ""));
    let Some(year) = date
        .len()
        .checked_sub(2)
        .filter(|year| *year >= 4 && date.is_ascii())
    else {
        return false;
    };
    let whole = format!("{}20{} {time}", &date[..year], &date[year..]);
    (!date.contains('.') || date.len() == 8)
        && ORDERS
            .iter()
            .any(|order| parse::moment(whole.trim(), *order).is_some())
}

impl Family {
    fn see(
        &mut self,
        needs: Option<[u8; 3]>,
        resembles: impl FnOnce() -> bool,
        text: &str,
        place: Place,
    ) {
        let example = || Example {
            value: text.chars().take(100).collect(),
            place,
        };
        let Some(needs) = needs else {
            self.count += u64::from(resembles());
            self.odd.get_or_insert_with(example);
            return;
        };
        self.count += 1;
        self.needs = std::array::from_fn(|at| self.needs[at] | needs[at]);
        if needs[2] == UNREADABLE {
            self.marked.get_or_insert_with(example);
        }
    }

    fn merge(&mut self, later: Family) {
        self.count += later.count;
        self.needs = std::array::from_fn(|at| self.needs[at] | later.needs[at]);
        (self.odd, self.marked) = (
            self.odd.take().or(later.odd),
            self.marked.take().or(later.marked),
        );
    }
}

impl Evidence {
    /// Whether the text is anything but words.
    pub fn is_value(text: &str, conventions: &Conventions) -> bool {
        let mut evidence = Evidence::default();
        evidence.see(Token::Bare(text), Place::default(), conventions);
        evidence.is_typed()
    }

    /// Whether nearly all of the values are anything but words.
    pub fn is_typed(&self) -> bool {
        let typed = (self.numbers.count - self.wordy_numbers)
            .max(self.dates.count)
            .max(self.booleans)
            .max(self.times);
        typed > 0 && 5 * typed >= 4 * self.values
    }

    pub fn field(&mut self, key: &str) -> &mut Evidence {
        let at = self.positions.get(key).copied().unwrap_or_else(|| {
            self.positions.insert(key.to_owned(), self.fields.len());
            self.fields.push((key.to_owned(), Evidence::default()));
            self.fields.len() - 1
        });
        &mut self.fields[at].1
    }

    /// Takes in a value of delimited text or of a log.
    pub fn see(&mut self, token: Token, place: Place, conventions: &Conventions) {
        match token {
            Token::Bare(text) => self.see_text(text, true, place, conventions),
            Token::Quoted(text) => self.see_text(&text, true, place, conventions),
            _ => {}
        }
    }

    pub fn see_json(&mut self, value: &str, place: Place, conventions: &Conventions, depth: usize) {
        match Syntax::Json.token(value) {
            Token::Missing => {}
            Token::Bare(text) => self.see_text(text, true, place, conventions),
            Token::Quoted(text) => self.see_text(&text, false, place, conventions),
            _ if depth >= DEEPEST => self.values += 1,
            Token::Object(object) => {
                (self.values, self.objects) = (self.values + 1, self.objects + 1);
                for (key, value) in json::members(object).flatten() {
                    if self.fields.len() <= MOST_NESTED_KEYS {
                        self.field(&key)
                            .see_json(value, place, conventions, depth + 1);
                    }
                }
            }
            Token::Array(array) => {
                (self.values, self.arrays) = (self.values + 1, self.arrays + 1);
                let element = self.element.get_or_insert_default();
                json::elements(array)
                    .flatten()
                    .for_each(|value| element.see_json(value, place, conventions, depth + 1));
            }
        }
    }

    /// A JSON string says that it is no number, and so is not `bare`.
    fn see_text(&mut self, text: &str, bare: bool, place: Place, conventions: &Conventions) {
        let text = text.trim();
        if is_null_marker(text) {
            self.has_markers = true;
            return;
        }
        (self.values, self.bytes) = (self.values + 1, self.bytes + text.len() as u64);
        let has_digit = text.len() <= 64 && text.bytes().any(|byte| byte.is_ascii_digit());
        let number = match text.parse::<u32>() {
            _ if !bare => None,
            Ok(_) => Some([0; 3]),
            _ if has_digit => number_needs(text),
            _ => special_double(text).map(|_| [FRACTION; 3]),
        };
        let may_be_date = has_digit && (number.is_none() || conventions.has_formats());
        let date = may_be_date.then(|| date_needs(text, conventions)).flatten();
        self.has_codes |= bare && has_digit && is_code(text);
        self.has_commas |= number.is_some() && text.contains(',');
        self.wordy_numbers += u64::from(number.is_some_and(|needs| {
            !has_digit || (needs[2] == 0 && text.len() > 10 && text.contains(' '))
        }));
        let is_gap = is_placeholder(text);
        self.wordy_numbers += u64::from(is_gap);
        self.numbers.see(
            number,
            || is_gap || (bare && has_digit && is_dressed_number(text)),
            text,
            place,
        );
        self.dates
            .see(date, || may_be_date && is_short_date(text), text, place);
        self.booleans += u64::from(bare && strict_boolean(text).is_some());
        self.times += u64::from(may_be_date && strict_time(text).is_some());
    }

    pub fn merge(&mut self, later: Evidence) {
        self.values += later.values;
        self.bytes += later.bytes;
        self.has_markers |= later.has_markers;
        self.has_codes |= later.has_codes;
        self.has_commas |= later.has_commas;
        self.numbers.merge(later.numbers);
        self.wordy_numbers += later.wordy_numbers;
        self.dates.merge(later.dates);
        self.booleans += later.booleans;
        self.times += later.times;
        self.objects += later.objects;
        self.arrays += later.arrays;
        later
            .fields
            .into_iter()
            .for_each(|(key, field)| self.field(&key).merge(field));
        later
            .element
            .into_iter()
            .for_each(|element| self.element.get_or_insert_default().merge(*element));
    }
}
