//! JSON text, walked without building a tree. A value is the slice of the text that spells it.

use std::borrow::Cow;

use sonic_rs::LazyValue;

pub type Result<T> = std::result::Result<T, String>;

/// The first line of a parser's message, without a place that means nothing outside the value.
fn reason(error: sonic_rs::Error) -> String {
    error.to_string().split(" at line").next().unwrap_or_default().to_lowercase()
}

fn slice_of<'a>(value: &LazyValue<'a>) -> &'a str {
    match value.as_raw_cow() {
        Cow::Borrowed(text) => text,
        Cow::Owned(_) => unreachable!("a value read from a `str` borrows from it"),
    }
}

/// The one value that the text is, checked from end to end.
pub fn checked(text: &str) -> Result<&str> {
    sonic_rs::from_str::<LazyValue>(text).map(|_| text.trim()).map_err(reason)
}

/// An object's keys and values.
pub fn members(object: &str) -> impl Iterator<Item = Result<(Cow<'_, str>, &str)>> {
    sonic_rs::to_object_iter(object).map(|member| member.map(|(key, value)| (key, slice_of(&value))).map_err(reason))
}

pub fn elements(array: &str) -> impl Iterator<Item = Result<&str>> {
    sonic_rs::to_array_iter(array).map(|element| element.map(|value| slice_of(&value)).map_err(reason))
}

/// A value as SQL text: a string's contents, or else the JSON itself. `null` is `None`.
pub fn unquoted(value: &str) -> Result<Option<Cow<'_, str>>> {
    Ok(match value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(plain) if !plain.contains('\\') => Some(plain.into()),
        Some(_) => Some(sonic_rs::from_str::<String>(value).map_err(reason)?.into()),
        None => (value != "null").then(|| minified(value)),
    })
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
