//! Numbers and bytes from text.

use crate::rounding::numeral_digits;

/// A number in any of Rust's spellings, which include `inf` and `NaN`.
#[inline]
pub fn double(text: &str) -> Option<f64> {
    let number: f64 = text.parse().ok()?;
    // Rust reads `1e999` as infinity, but digits that overflow are no way to spell that.
    if number.is_infinite() && text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Some(number)
}

/// The number times ten to the `scale`, with halves rounded away from zero.
#[inline]
pub fn decimal(text: &str, scale: u8) -> Option<i128> {
    numeral_digits(text, scale.into())
}

/// The bytes of a text in which `\xNN` stands for the byte with these two hexadecimal digits.
pub fn binary(text: &str) -> Option<Vec<u8>> {
    let mut parts = text.split("\\x");
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (hex_digits, plain) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(hex_digits, 16).ok()?);
        bytes.extend_from_slice(plain.as_bytes());
    }
    Some(bytes)
}
