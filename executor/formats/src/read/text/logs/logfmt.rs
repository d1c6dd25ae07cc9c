//! Lines of `key=value` pairs, such as `level=info msg="user signed in" cached`.

use crate::read::text::token::Syntax;

/// How values are quoted.
pub(crate) const SYNTAX: Syntax = Syntax::Quoted {
    quote: Some(b'"'),
    escape: b'\\',
    skips_space: false,
};

const MALFORMED: &str = "the line is not logfmt: a quote or a key is missing";

/// A key, and what follows its `=`.
pub(crate) struct Pair<'a> {
    /// The key.
    pub key: &'a str,
    /// The value with any quotes, or `None` for a key that stands alone.
    pub value: Option<&'a str>,
}

/// The pairs of a line, or why it is not logfmt.
pub(crate) fn pairs(line: &str) -> Result<Vec<Pair<'_>>, &'static str> {
    let mut pairs = vec![];
    let mut rest = line.trim_ascii();
    while !rest.is_empty() {
        let key_length = rest.find(['=', ' ', '"']).unwrap_or(rest.len());
        let (key, after_key) = rest.split_at(key_length);
        if key.is_empty() {
            return Err(MALFORMED);
        }
        let length = assignment_length(after_key).ok_or(MALFORMED)?;
        let (assignment, after_value) = after_key.split_at(length);
        pairs.push(Pair {
            key,
            value: assignment.strip_prefix('='),
        });
        rest = after_value.trim_ascii_start();
    }
    Ok(pairs)
}

/// Whether a line is plainly logfmt. Any words can be read as keys that stand alone, so those do not count.
pub(crate) fn is_evident(line: &str) -> bool {
    pairs(line).is_ok_and(|pairs| pairs.len() > 1 && pairs.iter().all(|pair| pair.value.is_some()))
}

/// The length of the `=value` that follows a key, which is 0 if it has none. `None` if a quote is out of place.
fn assignment_length(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b'=', b'"', quoted @ ..] => Some("=\"\"".len() + closing_quote(quoted)?),
        [b'"', ..] => None,
        _ => Some(text.find(' ').unwrap_or(text.len())),
    }
}

/// The index of the first quote that no backslash escapes.
fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut is_escaped = false;
    for (index, &byte) in text.iter().enumerate() {
        if byte == b'"' && !is_escaped {
            return Some(index);
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    None
}
