//! Numbers and dates as files spell them: quick readers for the commonest spellings, and the rules for all others.

use std::borrow::Cow;

use mrsql_planner::spelling::MICROS_PER_SECOND;

use serde::{Deserialize, Serialize};

/// Which mark comes before decimals. The other may come between thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Marks {
    Point,
    Comma,
}

/// Up to here, a double holds every integer.
pub const EXACT_DOUBLE: u64 = 1 << 53;

/// The number as SQL spells it, if the text is one under these marks.
pub fn numeral(text: &str, marks: Marks) -> Option<Cow<'_, str>> {
    let (point, group) = if marks == Marks::Point {
        ('.', ',')
    } else {
        (',', '.')
    };
    let unsigned = text.strip_prefix(['-', '+', '−']).unwrap_or(text);
    let (mantissa, exponent) = unsigned
        .split_once(['e', 'E'])
        .map_or((unsigned, None), |(mantissa, exponent)| {
            (mantissa, Some(exponent))
        });
    let (whole, fraction) = mantissa.split_once(point).unwrap_or((mantissa, ""));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_exponent = |text: &str| text.parse::<i16>().is_ok();
    if whole.len() + fraction.len() == 0
        || !is_digits(fraction)
        || !exponent.is_none_or(is_exponent)
    {
        return None;
    }
    if is_digits(whole) && (marks == Marks::Point || whole == mantissa) && !text.starts_with('−')
    {
        return Some(text.into());
    }
    let is_gap =
        |letter: char| letter == group || [' ', '\u{a0}', '\u{202f}', '\'', '’'].contains(&letter);
    let groups: Vec<&str> = whole.split(is_gap).collect();
    let is_grouped = (1..=3).contains(&groups[0].len())
        && !whole.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let is_address = whole == mantissa && whole.parse::<std::net::Ipv4Addr>().is_ok();
    let plain = |letter| match letter {
        '−' => Some('-'),
        _ if letter == point => Some('.'),
        _ => (!is_gap(letter)).then_some(letter),
    };
    (groups.iter().all(|group| is_digits(group))
        && (groups.len() == 1 || is_grouped)
        && !is_address)
        .then(|| text.chars().filter_map(plain).collect())
}

/// Whether reading the numeral as a number would lose something: it has leading zeros, or is a phone number.
pub fn is_code(text: &str) -> bool {
    let has_leading_zero = matches!(
        text.trim_start_matches(['-', '+']).as_bytes(),
        [b'0', b'0'..=b'9', ..]
    );
    let is_phone = text.strip_prefix('+').is_some_and(|digits| {
        digits.len() >= 8
            && digits
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte == b' ')
    });
    is_phone
        || (has_leading_zero
            && text[1..]
                .bytes()
                .all(|byte| byte.is_ascii_digit() || b".,".contains(&byte))
            && text.matches('.').count() < 2)
}

pub fn special_double(text: &str) -> Option<f64> {
    text.ends_with(['n', 'N', 'f', 'F', 'y', 'Y'])
        .then(|| text.parse().ok())
        .flatten()
}

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The value of the first `length` bytes of a word, if they are all digits. No digits are 0.
#[inline(always)]
fn digits(word: u64, length: usize) -> Option<u64> {
    let digits = (word ^ ZEROS).unbounded_shl(64 - 8 * length as u32);
    let is_valid =
        (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 == 0;
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    is_valid.then_some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// A field's bytes and those after it.
pub type Window = [u8; 32];

#[inline(always)]
fn word(window: &Window, at: usize) -> u64 {
    u64::from_le_bytes(*window[at.min(24)..].first_chunk().unwrap_or(&[0; 8]))
}

/// Up to 16 digits without a leading zero.
#[inline(always)]
fn whole_number(window: &Window, start: usize, length: usize) -> Option<u64> {
    let first = word(window, start);
    if (first as u8 == b'0') & (length > 1) {
        return None;
    }
    match length {
        ..=8 => digits(first, length),
        9..=16 => Some(
            digits(first, length - 8)? * 100_000_000 + digits(word(window, start + length - 8), 8)?,
        ),
        _ => None,
    }
}

/// The quick readers give `None` for what they do not know, which may still be a value. An empty field gives 0.
#[inline(always)]
pub fn quick_integer(window: &Window, length: usize) -> Option<i64> {
    let sign = usize::from((window[0] == b'-') & (length > 1));
    whole_number(window, sign, length - sign).map(|magnitude| {
        if sign == 1 {
            -(magnitude as i64)
        } else {
            magnitude as i64
        }
    })
}

#[inline(always)]
pub fn quick_double(window: &Window, length: usize, point: u8) -> Option<f64> {
    const POWERS: [u64; 9] = [
        1,
        10,
        100,
        1_000,
        10_000,
        100_000,
        1_000_000,
        10_000_000,
        100_000_000,
    ];
    const ONES: u128 = u128::from_le_bytes([1; 16]);
    let sign = usize::from((window[0] == b'-') & (length > 1));
    let others = u128::from_le_bytes(*window.first_chunk()?) ^ (ONES * u128::from(point));
    let at = ((others.wrapping_sub(ONES) & !others & (ONES << 7)).trailing_zeros() as usize / 8)
        .min(length);
    let decimals = length.saturating_sub(at + 1);
    // With at most 15 digits both numbers are exact, so their quotient is rounded just once.
    if length > 15 || decimals > 8 || ((at == sign) & (length > 0)) {
        return None;
    }
    let scaled = whole_number(window, sign, at - sign)? * POWERS[decimals]
        + digits(word(window, at + 1), decimals)?;
    let magnitude = scaled as i64 as f64 / POWERS[decimals] as i64 as f64;
    Some(if sign == 1 { -magnitude } else { magnitude })
}

/// The three numbers of `12:34:56`, or of the same shape with another mark.
#[inline(always)]
fn triple(word: u64, mark: u8) -> Option<[u32; 3]> {
    let digits = word ^ u64::from_le_bytes([b'0', b'0', mark, b'0', b'0', mark, b'0', b'0']);
    let is_valid =
        (digits | digits.wrapping_add(0x7676_7f76_767f_7676)) & 0x8080_8080_8080_8080 == 0;
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8);
    is_valid.then_some([
        pairs as u32 & 0xff,
        (pairs >> 24) as u32 & 0xff,
        (pairs >> 48) as u32 & 0xff,
    ])
}

#[inline(always)]
fn iso_day(window: &Window) -> Option<i64> {
    let ([year, month, day], century) = (
        triple(word(window, 2), b'-')?,
        digits(word(window, 0), 2)? as u32,
    );
    const LENGTHS: [u32; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    // Years are counted from March, which puts the leap day last. That day itself is left to the careful reader.
    let (years, months) = (
        100 * century + year + 400 - u32::from(month < 3),
        (month + 9) % 12,
    );
    let days = 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day;
    (day.wrapping_sub(1) < *LENGTHS.get(month as usize)?).then_some(i64::from(days) - 865_566)
}

#[inline(always)]
pub fn quick_date(window: &Window, length: usize) -> Option<i64> {
    if length == 10 {
        iso_day(window)
    } else {
        (length == 0).then_some(0)
    }
}

#[inline(always)]
pub fn quick_timestamp(window: &Window, length: usize) -> Option<i64> {
    let micros = match length {
        19 => 0,
        21..=26 if window[19] == b'.' => {
            digits(word(window, 20), length - 20)? as i64 * 10_i64.pow(26 - length as u32)
        }
        _ => return (length == 0).then_some(0),
    };
    let [hour, minute, second] = triple(word(window, 11), b':')?;
    let is_valid = (hour < 24) & (minute < 60) & (second < 60) & matches!(window[10], b' ' | b'T');
    Some(
        (iso_day(window).filter(|_| is_valid)? * 86_400
            + i64::from((hour * 60 + minute) * 60 + second))
            * MICROS_PER_SECOND
            + micros,
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use mrsql_column::parse::{DayOrder, moment};

    fn window(text: &str, filler: u8) -> Window {
        std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(filler))
    }

    proptest! {
        #![proptest_config(mrsql_base::seeded!(4_096))]

        #[test]
        fn quick_numbers_are_the_careful_ones(text in "-?[0-9]{0,17}[.,x-]?[0-9]{0,9}", filler in prop::sample::select(b",.7-".to_vec())) {
            prop_assume!(!text.is_empty());
            let (window, careful) = (window(&text, filler), numeral(&text, Marks::Point).filter(|_| !is_code(&text)));
            if let Some(integer) = quick_integer(&window, text.len()) {
                prop_assert_eq!(careful.as_ref().and_then(|plain| plain.parse().ok()), Some(integer));
            }
            if let Some(double) = quick_double(&window, text.len(), b'.') {
                prop_assert_eq!(careful.and_then(|plain| plain.parse().ok()).map(f64::to_bits), Some(double.to_bits()));
            }
        }

        #[test]
        fn quick_timestamps_are_the_careful_ones(text in "[12][0-9]{3}-[01][0-9][-/][0-3][0-9][ Tx][0-2][0-9]:[0-6][0-9]:[0-6][0-9x](\\.[0-9]{1,6})?") {
            let careful = moment(&text, DayOrder::Unknown).and_then(|moment| moment.local()).filter(|_| &text[11..13] != "24" && &text[5..10] != "02-29");
            prop_assert_eq!(quick_timestamp(&window(&text, b','), text.len()), careful);
        }
    }
}
