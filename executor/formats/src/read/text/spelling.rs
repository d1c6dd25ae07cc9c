//! What a single value could be, judged by how it is written.
//!
//! Numbers and dates each have two rival [`Spelling`]s, and a value may be readable under one, both or neither. Its
//! [`Fit`] says which, and for each what it [`Needs`] of its column's type. The other functions recognise the words
//! and shapes that are treated specially when a type is guessed.

use std::marker::PhantomData;

use mrsql_column::parse::{self, DayOrder, Moment};
use serde::{Deserialize, Serialize};

use super::conventions::Conventions;
use super::numerals::{MAX_EXACT_IN_DOUBLE, Marks, has_fraction_or_exponent, numeral};

/// What stands for NULL in a column of numbers or dates, in any letter case.
const NULL_MARKERS: [&str; 6] = ["", "\\N", "NULL", "NA", "N/A", "#N/A"];
const LONGEST_NULL_MARKER: usize = 4;
/// What people and spreadsheets put where a number is missing. It might mean zero as well as NULL.
const PLACEHOLDERS: [&str; 10] = [
    "-", "--", "–", "?", ".", "None", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!",
];
/// What stands around an amount: currency and percent signs, an accountant's brackets, and spaces.
const DECORATIONS: &str = "$€£¥₹%()- \u{a0}";
/// The least integer that has too many digits for the widest integer type.
const TOO_LARGE: u128 = 10_u128.pow(38);

/// A choice between two ways to write the same kind of value.
pub(crate) trait Spelling: Copy + PartialEq {
    /// The two ways, in the order in which a [`Fit`] keeps them.
    const RIVALS: [Self; 2];
}

impl Spelling for Marks {
    const RIVALS: [Marks; 2] = [Marks::Point, Marks::Comma];
}

impl Spelling for DayOrder {
    const RIVALS: [DayOrder; 2] = [DayOrder::DayFirst, DayOrder::MonthFirst];
}

/// What a type must hold beyond small integers, or beyond plain dates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Needs {
    /// A number has decimals or an exponent.
    pub fraction: bool,
    /// An integer is so large that a double might change it.
    pub past_double: bool,
    /// An integer does not fit in 64 bits.
    pub past_bigint: bool,
    /// A date has a time of day.
    pub time: bool,
    /// A date has an offset from UTC.
    pub offset: bool,
}

impl Needs {
    /// The needs of a small integer or a plain date.
    pub const NOTHING: Needs = Needs {
        fraction: false,
        past_double: false,
        past_bigint: false,
        time: false,
        offset: false,
    };
    /// The needs of a number such as `1.5`.
    pub const FRACTION: Needs = Needs {
        fraction: true,
        ..Needs::NOTHING
    };

    /// The needs of two values together, where `None` is a value that cannot be read.
    fn of_both(one: Option<Needs>, other: Option<Needs>) -> Option<Needs> {
        let one = one?;
        let other = other?;
        Some(Needs {
            fraction: one.fraction | other.fraction,
            past_double: one.past_double | other.past_double,
            past_bigint: one.past_bigint | other.past_bigint,
            time: one.time | other.time,
            offset: one.offset | other.offset,
        })
    }

    fn of_moment(moment: Moment) -> Needs {
        Needs {
            time: moment.time.is_some(),
            offset: moment.offset.is_some(),
            ..Needs::NOTHING
        }
    }
}

/// What some values need under each spelling, or `None` where that spelling cannot read them all.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Fit<S> {
    /// In the order of [`Spelling::RIVALS`].
    rivals: [Option<Needs>; 2],
    /// When the spelling is not known. Only values such as `1250` and `2021-04-03` can be read then.
    neutral: Option<Needs>,
    spelling: PhantomData<S>,
}

/// Which spellings read every value of a [`Fit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Readable<S> {
    /// The values do not settle the spelling.
    Both,
    /// The values rule the other one out.
    Only(S),
    /// The values contradict each other.
    Neither,
}

impl<S> Fit<S> {
    /// The fit of a value that means the same under both spellings.
    pub fn regardless_of_spelling(needs: Needs) -> Fit<S> {
        Fit {
            rivals: [Some(needs); 2],
            neutral: Some(needs),
            spelling: PhantomData,
        }
    }

    /// Whether the spelling must be known to read the values.
    pub fn depends_on_spelling(&self) -> bool {
        self.neutral.is_none()
    }

    /// Makes this the fit of the other's values too.
    pub fn include(&mut self, other: &Fit<S>) {
        for (needs, others) in self.rivals.iter_mut().zip(other.rivals) {
            *needs = Needs::of_both(*needs, others);
        }
        self.neutral = Needs::of_both(self.neutral, other.neutral);
    }
}

impl<S: Spelling> Fit<S> {
    /// The fit of a value whose meaning depends on the spelling, unless neither reads it.
    fn by_spelling(needs_under: impl FnMut(S) -> Option<Needs>) -> Option<Fit<S>> {
        let rivals = S::RIVALS.map(needs_under);
        if rivals == [None, None] {
            return None;
        }
        Some(Fit {
            rivals,
            neutral: None,
            spelling: PhantomData,
        })
    }

    /// What the values need under a spelling, or without one.
    pub fn under(&self, spelling: Option<S>) -> Option<Needs> {
        match S::RIVALS.iter().position(|rival| Some(*rival) == spelling) {
            Some(index) => self.rivals[index],
            None => self.neutral,
        }
    }

    /// Which spellings are still possible.
    pub fn readable(&self) -> Readable<S> {
        let [first, second] = S::RIVALS;
        match self.rivals {
            [Some(_), Some(_)] => Readable::Both,
            [Some(_), None] => Readable::Only(first),
            [None, Some(_)] => Readable::Only(second),
            [None, None] => Readable::Neither,
        }
    }
}

/// How the text fits as a number, unless it is none under either spelling.
pub(crate) fn number_fit(text: &str) -> Option<Fit<Marks>> {
    if text.contains(['.', ',']) {
        Fit::by_spelling(|marks| number_needs(text, marks))
    } else {
        number_needs(text, Marks::Point).map(Fit::regardless_of_spelling)
    }
}

fn number_needs(text: &str, marks: Marks) -> Option<Needs> {
    let plain = numeral(text, marks)?;
    if let Ok(integer) = plain.parse::<i128>() {
        let magnitude = integer.unsigned_abs();
        if magnitude >= TOO_LARGE {
            return None;
        }
        return Some(Needs {
            past_double: magnitude > MAX_EXACT_IN_DOUBLE.into(),
            past_bigint: i64::try_from(integer).is_err(),
            ..Needs::NOTHING
        });
    }
    let is_double = has_fraction_or_exponent(&plain) && parse::double(&plain).is_some();
    is_double.then_some(Needs::FRACTION)
}

/// How the text fits as a date or a timestamp, unless it is none in either order of day and month.
pub(crate) fn date_fit(text: &str, conventions: &Conventions) -> Option<Fit<DayOrder>> {
    match conventions.moment(text, DayOrder::Unknown) {
        Some(moment) => Some(Fit::regardless_of_spelling(Needs::of_moment(moment))),
        None => Fit::by_spelling(|order| parse::moment(text, order).map(Needs::of_moment)),
    }
}

/// Whether the text is NULL in a column of numbers or dates.
pub(crate) fn is_null_marker(text: &str) -> bool {
    text.len() <= LONGEST_NULL_MARKER
        && NULL_MARKERS
            .iter()
            .any(|marker| text.eq_ignore_ascii_case(marker))
}

/// Whether the text stands for a missing number without saying what it means, as `-` and `#DIV/0!` do.
pub(crate) fn is_placeholder(text: &str) -> bool {
    PLACEHOLDERS.contains(&text)
}

/// A boolean as it must be written for its type to be guessed. `Y` or `1` could be anything.
pub(crate) fn strict_boolean(text: &str) -> Option<bool> {
    if text.eq_ignore_ascii_case("true") {
        Some(true)
    } else if text.eq_ignore_ascii_case("false") {
        Some(false)
    } else {
        None
    }
}

/// A time of day as it must be written for its type to be guessed. `1:30` is as likely a score or a duration.
pub(crate) fn strict_time(text: &str) -> Option<i64> {
    let has_two_digit_hour = text.as_bytes().get(2) == Some(&b':');
    let has_am_or_pm = text.ends_with(['m', 'M']);
    if has_two_digit_hour || has_am_or_pm {
        parse::time_of_day(text)
    } else {
        None
    }
}

/// Whether the text is a number with something around it, such as `$12`, `5%` or `(300.00)`.
pub(crate) fn is_decorated_number(text: &str) -> bool {
    let bare = text.trim_matches(|letter| DECORATIONS.contains(letter));
    bare.len() < text.len() && number_fit(bare).is_some()
}

/// Whether the text is a date such as `03/04/21` or `17-DEC-80`, whose century no data settles. It is one if it
/// becomes a date when a century is put in.
pub(crate) fn is_date_with_short_year(text: &str) -> bool {
    let (date, time) = text.split_once(' ').unwrap_or((text, ""));
    if date.len() < "3/4/21".len() || !date.is_ascii() {
        return false;
    }
    // `1.2.10` is more likely a version.
    if date.contains('.') && date.len() != "03.04.21".len() {
        return false;
    }
    let (day_and_month, year) = date.split_at(date.len() - 2);
    let with_century = format!("{day_and_month}20{year} {time}");
    let orders = [DayOrder::DayFirst, DayOrder::MonthFirst, DayOrder::Unknown];
    orders
        .into_iter()
        .any(|order| parse::moment(with_century.trim(), order).is_some())
}
