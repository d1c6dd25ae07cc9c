//! Making text from its characters: trimming, padding, repeating and reversing.

use mrsql_base::{Error, Result};

use super::positions::{between, char_count};
use crate::kernel::Optional;

/// The longest text that a function makes by repeating or padding.
const MAX_BYTES: usize = 1 << 28;

pub(super) fn trim<'a>(text: &'a str, characters: Optional<&str>) -> &'a str {
    text.trim_matches(|letter| is_trimmed(letter, characters))
}

pub(super) fn trim_start<'a>(text: &'a str, characters: Optional<&str>) -> &'a str {
    text.trim_start_matches(|letter| is_trimmed(letter, characters))
}

pub(super) fn trim_end<'a>(text: &'a str, characters: Optional<&str>) -> &'a str {
    text.trim_end_matches(|letter| is_trimmed(letter, characters))
}

/// By default every kind of space is trimmed, but no tab or line break.
#[inline]
fn is_trimmed(letter: char, Optional(characters): Optional<&str>) -> bool {
    match characters {
        Some(characters) => characters.contains(letter),
        None => letter == ' ' || (letter.is_whitespace() && !letter.is_control()),
    }
}

pub(super) fn pad_start(text: &str, length: i64, fill: Optional<&str>) -> Result<String> {
    Ok(padding(text, length, fill)? + between(text, 0, length))
}

pub(super) fn pad_end(text: &str, length: i64, fill: Optional<&str>) -> Result<String> {
    Ok(between(text, 0, length).to_owned() + &padding(text, length, fill)?)
}

/// As much of `fill`, over and over, as the text lacks to this length.
fn padding(text: &str, length: i64, Optional(fill): Optional<&str>) -> Result<String> {
    let length = length.max(0) as usize;
    check_size(length)?;
    let missing = length.saturating_sub(char_count(text) as usize);
    let fill = fill.unwrap_or(" ");
    Ok(fill.chars().cycle().take(missing).collect())
}

pub(super) fn repeat(text: &str, times: i64) -> Result<String> {
    let times = times.max(0) as usize;
    check_size(text.len().saturating_mul(times))?;
    Ok(text.repeat(times))
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_BYTES {
        let problem = format!("a text value would be longer than {MAX_BYTES} bytes");
        return Err(Error::resources(problem));
    }
    Ok(())
}

pub(super) fn reverse(text: &str) -> String {
    text.chars().rev().collect()
}

pub(super) fn first_code_point(text: &str) -> i64 {
    text.chars().next().map_or(-1, |first| first as i64)
}

pub(super) fn character(code_point: i64) -> Result<String> {
    match u32::try_from(code_point).ok().and_then(char::from_u32) {
        Some(letter) => Ok(letter.into()),
        None => Err(Error::value(format!(
            "{code_point} is not the code of a character"
        ))),
    }
}
