//! JSON text, walked without building a tree. A value is the slice of the text that spells it.

use std::borrow::Cow;
use std::ops::Range;

use sonic_rs::LazyValue;

pub type Result<T> = std::result::Result<T, String>;

/// The first line of a parser's message, without a place that means nothing outside the value.
fn reason(error: sonic_rs::Error) -> String {
    error
        .to_string()
        .split(" at line")
        .next()
        .unwrap_or_default()
        .to_lowercase()
}

fn slice_of<'a>(value: &LazyValue<'a>) -> &'a str {
    match value.as_raw_cow() {
        Cow::Borrowed(text) => text,
        Cow::Owned(_) => unreachable!("a value read from a `str` borrows from it"),
    }
}

/// The one value that the text is, checked from end to end.
pub fn checked(text: &str) -> Result<&str> {
    // The library recurses for each level, and only a long text can have enough to fill the stack.
    const DEEPEST: usize = 50_000;
    let mut depths = text.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(matches!(byte, b'[' | b'{')))
            .saturating_sub(usize::from(matches!(byte, b']' | b'}')));
        Some(*depth)
    });
    if text.len() > DEEPEST && depths.any(|depth| depth > DEEPEST) {
        return Err(format!("it nests more than {DEEPEST} levels deep"));
    }
    sonic_rs::from_str::<LazyValue>(text)
        .map(|_| text.trim())
        .map_err(reason)
}

/// An object's keys and values.
pub fn members(object: &str) -> impl Iterator<Item = Result<(Cow<'_, str>, &str)>> {
    sonic_rs::to_object_iter(object).map(|member| {
        member
            .map(|(key, value)| (key, slice_of(&value)))
            .map_err(reason)
    })
}

/// Gives the keys and values of the object that the text is, from end to end.
///
/// Most records are compact, with plain keys and values. Those members are passed over here, several times quicker
/// than by the library, which takes over at the first that is not.
#[inline]
pub fn for_each_member<'a>(
    text: &'a str,
    each: &mut impl FnMut(Cow<'a, str>, &'a str),
) -> Result<()> {
    let (bytes, mut at, mut given) = (text.as_bytes(), 0, 0);
    while bytes.get(at) == Some(if given == 0 { &b'{' } else { &b',' })
        && let Some((key, value)) = plain_member(bytes, at + 1, 0)
    {
        (at, given) = (value.end, given + 1);
        each(text[key].into(), &text[value]);
    }
    if given > 0 && &bytes[at..] == b"}" {
        return Ok(());
    }
    for_each_other_member(text, given, each)
}

#[cold]
fn for_each_other_member<'a>(
    text: &'a str,
    given: usize,
    each: &mut dyn FnMut(Cow<'a, str>, &'a str),
) -> Result<()> {
    members(checked(text)?)
        .skip(given)
        .try_for_each(|member| member.map(|(key, value)| each(key, value)))
}

#[inline(always)]
fn past_space(bytes: &[u8], at: usize) -> usize {
    at + usize::from(bytes.get(at) == Some(&b' '))
}

#[inline(always)]
fn plain_member(bytes: &[u8], start: usize, depth: usize) -> Option<(Range<usize>, Range<usize>)> {
    let key = past_space(bytes, start);
    let colon = plain_string_end(bytes, key).filter(|end| bytes.get(*end) == Some(&b':'))?;
    Some((key + 1..colon - 1, plain_value(bytes, colon + 1, depth)?))
}

#[inline(always)]
fn plain_value(bytes: &[u8], start: usize, depth: usize) -> Option<Range<usize>> {
    let start = past_space(bytes, start);
    let end = match bytes.get(start)? {
        b'"' => plain_string_end(bytes, start),
        b'{' | b'[' => plain_container_end(bytes, start, depth),
        _ => word_end(bytes, start),
    };
    Some(start..end?)
}

#[inline(never)]
fn plain_container_end(bytes: &[u8], mut at: usize, depth: usize) -> Option<usize> {
    const DEEPEST: usize = 32;
    let close = if *bytes.get(at).filter(|_| depth < DEEPEST)? == b'{' {
        b'}'
    } else {
        b']'
    };
    if bytes.get(at + 1) == Some(&close) {
        return Some(at + 2);
    }
    loop {
        at = if close == b'}' {
            plain_member(bytes, at + 1, depth + 1)?.1
        } else {
            plain_value(bytes, at + 1, depth + 1)?
        }
        .end;
        if *bytes.get(at)? != b',' {
            return (bytes[at] == close).then_some(at + 1);
        }
    }
}

/// The end of a string that starts here and has no escapes.
#[inline(always)]
fn plain_string_end(bytes: &[u8], start: usize) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let mut at = (bytes.get(start) == Some(&b'"')).then_some(start + 1)?;
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES << 7);
    while let Some(word) = bytes[at..]
        .first_chunk()
        .map(|word| u64::from_le_bytes(*word))
    {
        let stops = below(word ^ (ONES * u64::from(b'"')), 1)
            | below(word ^ (ONES * u64::from(b'\\')), 1)
            | below(word, 0x20);
        if stops != 0 {
            at += stops.trailing_zeros() as usize / 8;
            return (bytes[at] == b'"').then_some(at + 1);
        }
        at += 8;
    }
    at += bytes[at..]
        .iter()
        .position(|byte| matches!(byte, b'"' | b'\\' | ..0x20))?;
    (bytes[at] == b'"').then_some(at + 1)
}

/// The end of `null`, a boolean or a number without an exponent that starts here.
#[inline(always)]
fn word_end(bytes: &[u8], start: usize) -> Option<usize> {
    #[inline(always)]
    fn digits_end(bytes: &[u8], start: usize) -> Option<usize> {
        let rest = bytes.get(start..)?;
        let word = rest.first_chunk().map_or(0, |word| {
            u64::from_le_bytes(*word) ^ u64::from_le_bytes([b'0'; 8])
        });
        let length = match (word | word.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080
        {
            0 => rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
            others => others.trailing_zeros() as usize / 8,
        };
        (length > 0).then_some(start + length)
    }
    let end = match bytes.get(start..)? {
        [b'n', b'u', b'l', b'l', ..] | [b't', b'r', b'u', b'e', ..] => start + 4,
        [b'f', b'a', b'l', b's', b'e', ..] => start + 5,
        [b'0', b'0'..=b'9', ..] | [b'-', b'0', b'0'..=b'9', ..] => return None,
        number => {
            let whole = digits_end(bytes, start + usize::from(number.first() == Some(&b'-')))?;
            if bytes.get(whole) == Some(&b'.') {
                digits_end(bytes, whole + 1)?
            } else {
                whole
            }
        }
    };
    matches!(bytes.get(end)?, b',' | b'}').then_some(end)
}

pub fn elements(array: &str) -> impl Iterator<Item = Result<&str>> {
    sonic_rs::to_array_iter(array)
        .map(|element| element.map(|value| slice_of(&value)).map_err(reason))
}

/// A value as SQL text: a string's contents, or else the JSON itself. `null` is `None`.
#[inline]
pub fn unquoted(value: &str) -> Result<Option<Cow<'_, str>>> {
    Ok(
        match value
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
        {
            Some(plain) if !plain.contains('\\') => Some(plain.into()),
            Some(_) => Some(sonic_rs::from_str::<String>(value).map_err(reason)?.into()),
            None => (value != "null").then(|| minified(value)),
        },
    )
}

/// The value without the spaces between its tokens.
pub fn minified(value: &str) -> Cow<'_, str> {
    if !value.starts_with(['{', '[']) {
        return value.into();
    }
    let (mut in_string, mut escaped) = (false, false);
    let is_kept = |letter: &char| {
        let kept = in_string || !letter.is_ascii_whitespace();
        in_string ^= *letter == '"' && !escaped;
        escaped = *letter == '\\' && !escaped;
        kept
    };
    value.chars().filter(is_kept).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_quick_walk_agrees_with_the_library() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut text =
                r#"{"a":{"b":[1,-2.5,{}],"c": "x y"},"long key here":[[],null, true],"e":0}"#
                    .to_owned();
            for _ in 0..random.usize(..3) {
                let at = random.usize(1..text.len());
                text.replace_range(
                    at..at + random.usize(..2),
                    random
                        .choice(["", ",", "}", "]", "\"", " ", "0", "\\", "["])
                        .unwrap(),
                );
            }
            let mut found = vec![];
            let ours = super::for_each_member(&text, &mut |key, value| found.push((key, value)))
                .map(|()| found);
            let theirs = super::checked(&text).and_then(|text| super::members(text).collect());
            assert_eq!(ours.ok(), theirs.ok(), "{text}");
        }
    }
}
