//! Writing integers, decimals and floating-point numbers.
//!
//! Most numbers in data are short. For those, all the digits are worked out at once in one 64-bit word, which is
//! appended whole and then cut to length. That takes no loop and no branch that depends on the number's length.

use crate::types::Type;

/// The character `0` in each byte. Or-ed with a word of digits, it makes them characters.
pub(super) const ASCII_ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
/// The least number with more than eight digits.
const NINE_DIGITS: u64 = 100_000_000;
/// An *amount* has at most four digits after the point, and so is a whole number of these parts.
const AMOUNT_PARTS: u64 = 10_000;

/// Appends the first `length` bytes of a window. A copy of a fixed size needs no call.
#[inline(always)]
pub fn write_window<const N: usize>(out: &mut Vec<u8>, window: &[u8; N], length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(window);
    out.truncate(end);
}

/// Signs follow no pattern in most data, so a branch on one would often be mispredicted.
#[inline(always)]
fn write_sign(out: &mut Vec<u8>, is_negative: bool) {
    write_window(out, b"-", usize::from(is_negative));
}

/// The eight digits of a number below 10^8, one in each byte, and the first in the lowest.
///
/// The number is halved three times, each part in its own lane of the word: 12345678 becomes 1234|5678, then
/// 12|34|56|78, then single digits. One multiplication and shift divides every lane at once: 10486 / 2^20 is near enough
/// to 1/100 for four digits, and 103 / 2^10 to 1/10 for two.
#[inline(always)]
pub(super) fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let pairs = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((pairs - 10 * tens) << 8)
}

#[inline(always)]
fn write_digits(out: &mut Vec<u8>, number: u64) {
    if number >= NINE_DIGITS {
        out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
        return;
    }
    let digits = eight_digits(number);
    // The last digit is written even if it is a zero, so a bit is set in it for the count.
    let leading_zeros = (digits | 1 << 56).trailing_zeros() / 8;
    let text = (digits | ASCII_ZEROS) >> (8 * leading_zeros);
    write_window(out, &text.to_le_bytes(), 8 - leading_zeros as usize);
}

#[inline(always)]
pub(super) fn write_whole_number(out: &mut Vec<u8>, value: i64) {
    write_sign(out, value < 0);
    write_digits(out, value.unsigned_abs());
}

/// Writes the fewest digits that read back as the same number.
#[inline]
pub fn write_double(out: &mut Vec<u8>, value: f64, ty: &Type) {
    if *ty == Type::Double
        && let Some(parts) = as_amount(value.abs())
    {
        write_sign(out, value < 0.0);
        write_amount(out, parts);
        return;
    }
    let mut buffer = zmij::Buffer::new();
    let text = match ty {
        _ if value.is_nan() => "nan",
        Type::Float => buffer.format(value as f32),
        _ => buffer.format(value),
    };
    out.extend_from_slice(text.as_bytes());
}

/// The number in ten-thousandths, if it is an amount such as 19.99.
///
/// Two texts of at most twelve digits never read as the same double, so no shorter text reads as this one.
#[inline(always)]
fn as_amount(magnitude: f64) -> Option<u64> {
    let parts = (magnitude * AMOUNT_PARTS as f64 + 0.5) as u64;
    let is_in_range = (1..NINE_DIGITS * AMOUNT_PARTS).contains(&parts);
    // A signed integer converts to a double in one instruction, and an unsigned one does not.
    if is_in_range && parts as i64 as f64 / AMOUNT_PARTS as f64 == magnitude {
        Some(parts)
    } else {
        None
    }
}

#[inline(always)]
fn write_amount(out: &mut Vec<u8>, parts: u64) {
    write_digits(out, parts / AMOUNT_PARTS);
    let decimals = (eight_digits(parts % AMOUNT_PARTS) >> 32) as u32;
    // The first decimal is written even if it is a zero, as in `2.0`.
    let trailing_zeros = (decimals | 1).leading_zeros() as usize / 8;
    let point_and_decimals = (u64::from(decimals) | ASCII_ZEROS) << 8 | u64::from(b'.');
    write_window(out, &point_and_decimals.to_le_bytes(), 5 - trailing_zeros);
}

/// Writes `value / 10^scale`, with exactly `scale` digits after the point.
pub(super) fn write_decimal(out: &mut Vec<u8>, value: i128, scale: u8) {
    let scale = usize::from(scale);
    let magnitude = value.unsigned_abs();
    let mut buffer = itoa::Buffer::new();
    // Dividing 64 bits is much quicker than dividing 128.
    let digits = match u64::try_from(magnitude) {
        Ok(short) => buffer.format(short).as_bytes(),
        Err(_) => buffer.format(magnitude).as_bytes(),
    };
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    if value < 0 {
        out.push(b'-');
    }
    if whole.is_empty() {
        out.push(b'0');
    } else {
        out.extend_from_slice(whole);
    }
    if scale > 0 {
        out.push(b'.');
        let leading_zeros = scale - fraction.len();
        out.resize(out.len() + leading_zeros, b'0');
        out.extend_from_slice(fraction);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_the_standard_library_writes_them() {
        let small = -20_000..20_000;
        let of_every_length = (0..40_000).map(|root: i64| root.pow(3) / 7);
        for number in small.chain(of_every_length) {
            let mut text = Vec::new();
            write_whole_number(&mut text, number);
            assert_eq!(text, number.to_string().into_bytes());

            let amount = number as f64 / 1e3;
            let mut text = Vec::new();
            write_double(&mut text, amount, &Type::Double);
            assert_eq!(text, format!("{amount:?}").into_bytes());
        }
    }
}
