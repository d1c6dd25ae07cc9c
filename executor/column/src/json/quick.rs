//! A quick walk over the members of a typical record.
//!
//! Most records in a file of JSON lines are *plain*: their strings have no escapes, their numbers
//! no exponents, and at most one space stands before a key or a value. Such members are passed
//! over here, several times more quickly than by the library.
//!
//! Each function here is given where something starts and says where it ends. `None` never means
//! that the text is wrong, only that it is not plain: the library then reads the record, and gives
//! the remaining members or the error.

use std::borrow::Cow;
use std::ops::Range;

use super::slices::{Result, checked, members};

/// Deeper values are left to the library, so that the recursion here stays shallow.
const DEEPEST: usize = 32;

/// A word with a 1 in each of its eight bytes. Times a byte, it has that byte in each.
const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = EACH_BYTE * 0x80;

/// Where a member is in the text. The key is without its quotes.
struct Member {
    key: Range<usize>,
    value: Range<usize>,
}

/// Calls `each` with the keys and values of the object that the text is, and checks it from end
/// to end. Some members may have been given before an error is found.
#[inline]
pub fn for_each_member<'a>(
    text: &'a str,
    each: &mut impl FnMut(Cow<'a, str>, &'a str),
) -> Result<()> {
    let bytes = text.as_bytes();
    let mut position = 0;
    let mut given = 0;
    let mut before_member = b'{';
    while bytes.get(position) == Some(&before_member)
        && let Some(Member { key, value }) = plain_member(bytes, position + 1, 0)
    {
        position = value.end;
        given += 1;
        before_member = b',';
        each(text[key].into(), &text[value]);
    }
    if given > 0 && &bytes[position..] == b"}" {
        return Ok(());
    }
    for_each_remaining_member(text, given, each)
}

#[cold]
fn for_each_remaining_member<'a>(
    text: &'a str,
    already_given: usize,
    each: &mut dyn FnMut(Cow<'a, str>, &'a str),
) -> Result<()> {
    for member in members(checked(text)?).skip(already_given) {
        let (key, value) = member?;
        each(key, value);
    }
    Ok(())
}

#[inline(always)]
fn past_one_space(bytes: &[u8], position: usize) -> usize {
    position + usize::from(bytes.get(position) == Some(&b' '))
}

#[inline(always)]
fn plain_member(bytes: &[u8], start: usize, depth: usize) -> Option<Member> {
    let key_start = past_one_space(bytes, start);
    let key_end = plain_string_end(bytes, key_start)?;
    if bytes.get(key_end) != Some(&b':') {
        return None;
    }
    Some(Member {
        key: key_start + 1..key_end - 1,
        value: plain_value(bytes, key_end + 1, depth)?,
    })
}

#[inline(always)]
fn plain_value(bytes: &[u8], start: usize, depth: usize) -> Option<Range<usize>> {
    let start = past_one_space(bytes, start);
    let end = match bytes.get(start)? {
        b'"' => plain_string_end(bytes, start)?,
        b'{' | b'[' => plain_container_end(bytes, start, depth)?,
        _ => plain_literal_end(bytes, start)?,
    };
    Some(start..end)
}

/// The end of an object or an array.
#[inline(never)]
fn plain_container_end(bytes: &[u8], start: usize, depth: usize) -> Option<usize> {
    if depth >= DEEPEST {
        return None;
    }
    let is_object = *bytes.get(start)? == b'{';
    let close = if is_object { b'}' } else { b']' };
    if bytes.get(start + 1) == Some(&close) {
        return Some(start + 2);
    }
    // This is at the opening bracket, and then at the byte after each item.
    let mut position = start;
    loop {
        let value = if is_object {
            plain_member(bytes, position + 1, depth + 1)?.value
        } else {
            plain_value(bytes, position + 1, depth + 1)?
        };
        position = value.end;
        let next = *bytes.get(position)?;
        if next != b',' {
            return (next == close).then_some(position + 1);
        }
    }
}

/// The end of a string, after its closing quote.
#[inline(always)]
fn plain_string_end(bytes: &[u8], start: usize) -> Option<usize> {
    if bytes.get(start) != Some(&b'"') {
        return None;
    }
    let stop = next_special_byte(bytes, start + 1)?;
    (bytes[stop] == b'"').then_some(stop + 1)
}

/// The position of the next quote, backslash or control character. It tests eight bytes at a time.
#[inline(always)]
fn next_special_byte(bytes: &[u8], mut position: usize) -> Option<usize> {
    while let Some(chunk) = bytes[position..].first_chunk() {
        let word = u64::from_le_bytes(*chunk);
        let special = mark_equal(word, b'"') | mark_equal(word, b'\\') | mark_below(word, b' ');
        if special != 0 {
            return Some(position + first_marked(special));
        }
        position += 8;
    }
    let is_special = |byte: &u8| matches!(byte, b'"' | b'\\' | ..b' ');
    Some(position + bytes[position..].iter().position(is_special)?)
}

/// Sets the high bit of the word's first byte that is less than `limit`, which is the first that
/// the subtraction wraps around. Later bytes may be marked wrongly, by what that one borrows.
#[inline(always)]
fn mark_below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(EACH_BYTE * u64::from(limit)) & !word & HIGH_BITS
}

/// Like [`mark_below`], for the first byte that equals `wanted`.
#[inline(always)]
fn mark_equal(word: u64, wanted: u8) -> u64 {
    mark_below(word ^ (EACH_BYTE * u64::from(wanted)), 1)
}

/// The index of the first byte whose high bit is set.
#[inline(always)]
fn first_marked(marks: u64) -> usize {
    marks.trailing_zeros() as usize / 8
}

/// The end of `null`, a boolean or a number, which a comma or a closing brace must follow.
#[inline(always)]
fn plain_literal_end(bytes: &[u8], start: usize) -> Option<usize> {
    let end = match bytes.get(start..)? {
        [b'n', b'u', b'l', b'l', ..] | [b't', b'r', b'u', b'e', ..] => start + 4,
        [b'f', b'a', b'l', b's', b'e', ..] => start + 5,
        // JSON allows no leading zeros.
        [b'0', b'0'..=b'9', ..] | [b'-', b'0', b'0'..=b'9', ..] => return None,
        number => {
            let sign_length = usize::from(number.first() == Some(&b'-'));
            let whole_end = digits_end(bytes, start + sign_length)?;
            if bytes.get(whole_end) == Some(&b'.') {
                digits_end(bytes, whole_end + 1)?
            } else {
                whole_end
            }
        }
    };
    matches!(bytes.get(end)?, b',' | b'}').then_some(end)
}

/// The end of one or more digits. Fewer than eight are measured without a loop.
#[inline(always)]
fn digits_end(bytes: &[u8], start: usize) -> Option<usize> {
    let rest = bytes.get(start..)?;
    let non_digits = match rest.first_chunk() {
        Some(chunk) => mark_non_digits(u64::from_le_bytes(*chunk)),
        None => 0,
    };
    let length = if non_digits == 0 {
        rest.iter().take_while(|byte| byte.is_ascii_digit()).count()
    } else {
        first_marked(non_digits)
    };
    (length > 0).then_some(start + length)
}

/// Like [`mark_below`], for the first byte that is no digit. The XOR makes each digit its value,
/// and the addition carries any byte from 10 up into its high bit.
#[inline(always)]
fn mark_non_digits(word: u64) -> u64 {
    let values = word ^ (EACH_BYTE * u64::from(b'0'));
    (values | values.wrapping_add(EACH_BYTE * (0x80 - 10))) & HIGH_BITS
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A record with up to two characters added, removed or replaced.
    fn damaged_record(random: &mut fastrand::Rng) -> String {
        let record = r#"{"a":{"b":[1,-2.5,{}],"c": "x y"},"long key here":[[],null, true],"e":0}"#;
        let replacements = ["", ",", "}", "]", "\"", " ", "0", "\\", "["];
        let mut text = record.to_owned();
        for _ in 0..random.usize(..3) {
            let start = random.usize(1..text.len());
            let end = start + random.usize(..2);
            text.replace_range(start..end, random.choice(replacements).unwrap());
        }
        text
    }

    #[test]
    fn the_quick_walk_agrees_with_the_library() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text = damaged_record(&mut random);
            let mut found = vec![];
            let walk = for_each_member(&text, &mut |key, value| found.push((key, value)));
            let expected = checked(&text).and_then(|text| members(text).collect());
            assert_eq!(walk.map(|()| found).ok(), expected.ok(), "{text}");
        }
    }
}
