//! Finding one text in another: to give its position, to split there, or to replace it.

use std::borrow::Cow;

use mrsql_column::typed::List;

use super::positions::char_count;

/// The byte offset of the first occurrence.
#[inline]
fn find(text: &str, part: &str) -> Option<usize> {
    match part.as_bytes() {
        [byte] => find_byte(text.as_bytes(), *byte),
        bytes => memchr::memmem::find(text.as_bytes(), bytes),
    }
}

/// A separator is usually a few bytes away, too near for a call of `memchr` to pay. So the first 16
/// bytes are tested at once, as one integer.
///
/// An exclusive or with the wanted byte in every place turns each match into zero. Subtracting 1
/// from every byte then sets the top bit of the first zero, and of no byte before it that lacked
/// that bit.
#[inline]
fn find_byte(text: &[u8], wanted: u8) -> Option<usize> {
    const ONES: u128 = u128::from_le_bytes([1; 16]);
    const TOP_BITS: u128 = ONES << 7;

    let Some(start) = text.first_chunk() else {
        return text.iter().position(|&byte| byte == wanted);
    };
    let differences = u128::from_le_bytes(*start) ^ (ONES * u128::from(wanted));
    let matches = differences.wrapping_sub(ONES) & !differences & TOP_BITS;
    if matches == 0 {
        return memchr::memchr(wanted, text);
    }
    Some(matches.trailing_zeros() as usize / 8)
}

#[inline]
pub(super) fn position(text: &str, part: &str) -> i64 {
    match find(text, part) {
        Some(offset) => char_count(&text[..offset]) + 1,
        None => 0,
    }
}

/// The parts between separators. An empty separator separates every character.
#[inline]
fn parts<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = &'a str> {
    let mut remaining = Some(text);
    std::iter::from_fn(move || {
        let rest = remaining?;
        let end = if separator.is_empty() {
            rest.char_indices().nth(1).map(|(offset, _)| offset)
        } else {
            find(rest, separator)
        };
        remaining = end.map(|end| &rest[end + separator.len()..]);
        Some(&rest[..end.unwrap_or(rest.len())])
    })
}

#[inline]
pub(super) fn split<'a>(text: &'a str, separator: &'a str) -> List<impl Iterator<Item = &'a str>> {
    List(parts(text, separator))
}

pub(super) fn split_part<'a>(text: &'a str, separator: &'a str, position: i64) -> &'a str {
    let index = if position < 0 {
        parts(text, separator).count() as i64 + position
    } else {
        position - 1
    };
    let Ok(index) = usize::try_from(index) else {
        return "";
    };
    parts(text, separator).nth(index).unwrap_or_default()
}

/// A text without an occurrence is not copied.
pub(super) fn replace<'a>(text: &'a str, old: &str, new: &str) -> Cow<'a, str> {
    if old.is_empty() || find(text, old).is_none() {
        return text.into();
    }
    text.replace(old, new).into()
}

pub(super) fn translate(text: &str, old: &str, new: &str) -> String {
    let translated = |letter| match old.chars().position(|other| other == letter) {
        Some(index) => new.chars().nth(index),
        None => Some(letter),
    };
    text.chars().filter_map(translated).collect()
}
