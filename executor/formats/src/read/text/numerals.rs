//! The rules for numbers as files spell them.
//!
//! [`numeral`] rewrites a number such as `1.250,5` as SQL spells it, `1250.5`, and the ordinary parsers take it from
//! there. It is the one definition of what a number is, both for guessing types and for converting values. The `quick`
//! module has shortcuts for the commonest cases, and is tested against this one.

use std::borrow::Cow;
use std::net::Ipv4Addr;

use serde::{Deserialize, Serialize};

/// Up to here, a double holds every integer.
pub(crate) const MAX_EXACT_IN_DOUBLE: u64 = 1 << 53;

/// The minus of typesetters, which SQL does not know.
const UNICODE_MINUS: char = '−';
/// What may stand between thousands under either [`Marks`]: three kinds of space, and the Swiss apostrophes.
const GAPS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];
/// With fewer digits, a leading `+` is more likely a sign than a country's prefix.
const SHORTEST_PHONE_NUMBER: usize = 8;

/// Which mark comes before decimals. The other may come between thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Marks {
    /// `1,250.5`
    Point,
    /// `1.250,5`
    Comma,
}

impl Marks {
    /// The mark before decimals.
    pub fn decimal(self) -> u8 {
        match self {
            Marks::Point => b'.',
            Marks::Comma => b',',
        }
    }

    fn parts_thousands(self, letter: char) -> bool {
        let mark = match self {
            Marks::Point => ',',
            Marks::Comma => '.',
        };
        letter == mark || GAPS.contains(&letter)
    }
}

/// The number as SQL spells it, if the text is one under these marks.
pub(crate) fn numeral(text: &str, marks: Marks) -> Option<Cow<'_, str>> {
    let unsigned = text.strip_prefix(['-', '+', UNICODE_MINUS]).unwrap_or(text);
    let mantissa = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) if exponent.parse::<i16>().is_ok() => mantissa,
        Some(_) => return None,
        None => unsigned,
    };
    let decimal_mark = char::from(marks.decimal());
    let (whole, fraction) = mantissa.split_once(decimal_mark).unwrap_or((mantissa, ""));
    if (whole.is_empty() && fraction.is_empty()) || !is_digits(fraction) {
        return None;
    }

    let has_decimal_mark = whole.len() < mantissa.len();
    if is_digits(whole) {
        let has_decimal_comma = has_decimal_mark && marks == Marks::Comma;
        if !has_decimal_comma && !text.starts_with(UNICODE_MINUS) {
            return Some(text.into());
        }
    } else {
        // `192.168.100.200` is grouped like a number too.
        let is_address = !has_decimal_mark && whole.parse::<Ipv4Addr>().is_ok();
        if is_address || !is_in_thousands(whole, marks) {
            return None;
        }
    }
    Some(respelled(text, marks).into())
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the text is digits in groups of three, the first of which may be shorter, as in `12,345,678`.
fn is_in_thousands(whole: &str, marks: Marks) -> bool {
    let mut groups = whole.split(|letter| marks.parts_thousands(letter));
    let first = groups.next().unwrap_or_default();
    let starts_well = (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0');
    starts_well && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// A valid numeral with SQL's minus and decimal point, and nothing between its thousands.
fn respelled(text: &str, marks: Marks) -> String {
    let mut plain = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter == UNICODE_MINUS {
            plain.push('-');
        } else if letter == char::from(marks.decimal()) {
            plain.push('.');
        } else if !marks.parts_thousands(letter) {
            plain.push(letter);
        }
    }
    plain
}

/// Whether a number in SQL's spelling is written as anything but an integer.
pub(crate) fn has_fraction_or_exponent(plain: &str) -> bool {
    plain.contains(['.', 'e', 'E'])
}

/// Whether reading the numeral as a number would lose something, as it would of `00123` or `+44 20 7946 0000`.
pub(crate) fn is_code(text: &str) -> bool {
    is_phone_number(text) || is_zero_padded(text)
}

fn is_phone_number(text: &str) -> bool {
    let Some(digits) = text.strip_prefix('+') else {
        return false;
    };
    digits.len() >= SHORTEST_PHONE_NUMBER
        && digits
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b' ')
}

fn is_zero_padded(text: &str) -> bool {
    let unsigned = text.trim_start_matches(['-', '+']);
    if !matches!(unsigned.as_bytes(), [b'0', b'0'..=b'9', ..]) {
        return false;
    }
    let is_numeric = text[1..]
        .bytes()
        .all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b','));
    // With two points it is a date, such as `03.04.2021`.
    is_numeric && text.matches('.').count() < 2
}

/// The value of `NaN`, `inf` or `Infinity`, in any letter case and with any sign.
pub(crate) fn special_double(text: &str) -> Option<f64> {
    if text.ends_with(['n', 'N', 'f', 'F', 'y', 'Y']) {
        text.parse().ok()
    } else {
        None
    }
}
