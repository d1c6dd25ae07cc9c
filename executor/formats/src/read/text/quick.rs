//! Readers for the commonest spellings of numbers and dates, which take eight bytes at a time.
//!
//! Each is given a [`Window`] of fixed size and the length of the field at its start. So it loads whole words with no
//! bounds check, and has no loop whose length the processor must guess. A reader gives `None` for whatever it does not
//! know, and the caller then applies the full rules. An empty field gives 0, which the caller marks as NULL.
//!
//! Words are little-endian: the first byte of the text is the lowest. Conditions are joined by `&` rather than `&&`
//! where a branch would cost more than the test.

use mrsql_planner::spelling::MICROS_PER_SECOND;

/// A field's bytes, and whatever follows them in the chunk.
pub(crate) type Window = [u8; 32];

const ASCII_ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const HIGH_BITS: u64 = 0x8080_8080_8080_8080;
const POWERS_OF_TEN: [u64; 9] = [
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
const SECONDS_PER_DAY: i64 = 86_400;

/// An integer of up to 16 digits, perhaps with a minus.
#[inline(always)]
pub(crate) fn quick_integer(window: &Window, length: usize) -> Option<i64> {
    let sign_length = sign_length(window, length);
    let magnitude = whole_number(window, sign_length, length - sign_length)? as i64;
    Some(if sign_length == 1 {
        -magnitude
    } else {
        magnitude
    })
}

/// A number such as `-12.50`, of up to 15 bytes and 8 decimals.
///
/// It is read as 1250 divided by 100. With so few digits a double holds both exactly, so the division is the only
/// rounding, and the result is the nearest double.
#[inline(always)]
pub(crate) fn quick_double(window: &Window, length: usize, decimal_mark: u8) -> Option<f64> {
    let sign_length = sign_length(window, length);
    let whole_end = first_index_of(window, decimal_mark)?.min(length);
    let decimals = length.saturating_sub(whole_end + 1);
    let lacks_whole_part = (whole_end == sign_length) & (length > 0);
    if length > 15 || decimals > 8 || lacks_whole_part {
        return None;
    }
    let whole = whole_number(window, sign_length, whole_end - sign_length)?;
    let fraction = digits(word(window, whole_end + 1), decimals)?;
    let scaled = whole * POWERS_OF_TEN[decimals] + fraction;
    // A signed integer becomes a double in one instruction, and an unsigned one does not.
    let magnitude = scaled as i64 as f64 / POWERS_OF_TEN[decimals] as i64 as f64;
    Some(if sign_length == 1 {
        -magnitude
    } else {
        magnitude
    })
}

/// A date such as `2024-06-03`, in days since 1970.
#[inline(always)]
pub(crate) fn quick_date(window: &Window, length: usize) -> Option<i64> {
    match length {
        10 => iso_day(window),
        0 => Some(0),
        _ => None,
    }
}

/// A timestamp such as `2024-06-03 17:45:10` with up to six decimals, in microseconds since 1970.
#[inline(always)]
pub(crate) fn quick_timestamp(window: &Window, length: usize) -> Option<i64> {
    let micros = match length {
        19 => 0,
        21..=26 if window[19] == b'.' => {
            let decimals = digits(word(window, 20), length - 20)? as i64;
            decimals * 10_i64.pow(26 - length as u32)
        }
        0 => return Some(0),
        _ => return None,
    };
    let [hour, minute, second] = three_pairs(word(window, 11), b':')?;
    let is_valid = (hour < 24) & (minute < 60) & (second < 60) & matches!(window[10], b' ' | b'T');
    let day = iso_day(window)?;
    if !is_valid {
        return None;
    }
    let second_of_day = i64::from((hour * 60 + minute) * 60 + second);
    Some((day * SECONDS_PER_DAY + second_of_day) * MICROS_PER_SECOND + micros)
}

/// The eight bytes from `start` on. Keeping `start` within the window lets the compiler drop the bounds check.
#[inline(always)]
fn word(window: &Window, start: usize) -> u64 {
    let bytes = window[start.min(24)..].first_chunk();
    u64::from_le_bytes(*bytes.unwrap_or(&[0; 8]))
}

/// 1 if the field starts with a minus and has more to it, and otherwise 0.
#[inline(always)]
fn sign_length(window: &Window, length: usize) -> usize {
    usize::from((window[0] == b'-') & (length > 1))
}

/// Where a byte first occurs among the window's first 16, or 16 if it does not.
#[inline(always)]
fn first_index_of(window: &Window, wanted: u8) -> Option<usize> {
    const ONES: u128 = u128::from_le_bytes([1; 16]);
    // A byte that matches becomes zero, and the lowest zero is the first to gain a high bit when 1 is taken from each.
    let differences = u128::from_le_bytes(*window.first_chunk()?) ^ (ONES * u128::from(wanted));
    let matches = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
    Some(matches.trailing_zeros() as usize / 8)
}

/// The value of the first `length` bytes of a word, if they are all digits. No digits are 0.
#[inline(always)]
fn digits(word: u64, length: usize) -> Option<u64> {
    // The shift drops the bytes after the field and brings in leading zeros: `123` becomes `00000123`.
    let digits = (word ^ ASCII_ZEROS).unbounded_shl(64 - 8 * length as u32);
    // Adding 0x76 sets the high bit of a byte that is more than 9.
    let is_valid = (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & HIGH_BITS == 0;
    // Each multiplication joins all neighbours at once: eight digits, four pairs, two fours, one number.
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    is_valid.then_some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// Up to 16 digits. A leading zero may make them a code, so that is left to the full rules.
#[inline(always)]
fn whole_number(window: &Window, start: usize, length: usize) -> Option<u64> {
    let first = word(window, start);
    if (first as u8 == b'0') & (length > 1) {
        return None;
    }
    match length {
        ..=8 => digits(first, length),
        9..=16 => {
            let high = digits(first, length - 8)?;
            let low = digits(word(window, start + length - 8), 8)?;
            Some(high * POWERS_OF_TEN[8] + low)
        }
        _ => None,
    }
}

/// The three numbers of `12:34:56`, or of the same shape with another mark.
#[inline(always)]
fn three_pairs(word: u64, mark: u8) -> Option<[u32; 3]> {
    let digits = word ^ u64::from_le_bytes([b'0', b'0', mark, b'0', b'0', mark, b'0', b'0']);
    // Each digit must now be at most 9, and each mark 0.
    let is_valid = (digits | digits.wrapping_add(0x7676_7f76_767f_7676)) & HIGH_BITS == 0;
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8);
    is_valid.then_some([
        pairs as u32 & 0xff,
        (pairs >> 24) as u32 & 0xff,
        (pairs >> 48) as u32 & 0xff,
    ])
}

/// The days since 1970 of the date that starts the window. February 29 is left to the full rules.
#[inline(always)]
fn iso_day(window: &Window) -> Option<i64> {
    const MONTH_LENGTHS: [u32; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    /// What the count below comes to for 1970-01-01.
    const EPOCH: i64 = 865_566;

    let [year, month, day] = three_pairs(word(window, 2), b'-')?;
    let century = digits(word(window, 0), 2)? as u32;
    // Years start in March here, which puts the leap day last. One more cycle of 400 keeps year 0 from going negative.
    let years = 100 * century + year + 400 - u32::from(month < 3);
    let months_since_march = (month + 9) % 12;
    let days_before_year = 365 * years + years / 4 - years / 100 + years / 400;
    // From March on, every five months have 153 days.
    let days_before_month = (153 * months_since_march + 2) / 5;
    let days = days_before_year + days_before_month + day;
    let is_in_month = day.wrapping_sub(1) < *MONTH_LENGTHS.get(month as usize)?;
    is_in_month.then_some(i64::from(days) - EPOCH)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::read::text::numerals::{Marks, is_code, numeral};
    use mrsql_column::parse::{DayOrder, moment};

    fn window(text: &str, filler: u8) -> Window {
        std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(filler))
    }

    proptest! {
        #![proptest_config(mrsql_base::seeded!(4_096))]

        #[test]
        fn quick_numbers_are_the_careful_ones(text in "-?[0-9]{0,17}[.,x-]?[0-9]{0,9}", filler in prop::sample::select(b",.7-".to_vec())) {
            prop_assume!(!text.is_empty());
            let window = window(&text, filler);
            let careful = numeral(&text, Marks::Point).filter(|_| !is_code(&text));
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
