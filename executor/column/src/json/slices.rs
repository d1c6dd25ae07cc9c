//! Any JSON, by way of `sonic-rs`.

use std::borrow::Cow;

use sonic_rs::LazyValue;

/// The error says what is wrong with the text. The caller adds where that text came from.
pub type Result<T> = std::result::Result<T, String>;

/// The library recurses for each level of nesting, and this many still fit on a task's stack.
const DEEPEST: usize = 50_000;

/// The one value that the text is, checked from end to end, without the spaces around it.
pub fn checked(text: &str) -> Result<&str> {
    if nests_too_deeply(text) {
        return Err(format!("it nests more than {DEEPEST} levels deep"));
    }
    sonic_rs::from_str::<LazyValue>(text).map_err(reason)?;
    Ok(text.trim())
}

fn nests_too_deeply(text: &str) -> bool {
    if text.len() <= DEEPEST {
        return false;
    }
    let mut strings = StringTracker::default();
    let mut depth = 0_usize;
    for byte in text.bytes() {
        if strings.is_inside(byte.into()) {
            continue;
        }
        match byte {
            b'[' | b'{' if depth == DEEPEST => return true,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

/// An object's keys and values.
pub fn members(object: &str) -> impl Iterator<Item = Result<(Cow<'_, str>, &str)>> {
    sonic_rs::to_object_iter(object).map(|member| {
        let (key, value) = member.map_err(reason)?;
        Ok((key, slice_of(&value)))
    })
}

/// An array's elements.
pub fn elements(array: &str) -> impl Iterator<Item = Result<&str>> {
    sonic_rs::to_array_iter(array).map(|element| {
        let value = element.map_err(reason)?;
        Ok(slice_of(&value))
    })
}

/// A value as SQL text: a string's contents, or else the JSON itself. `null` is `None`.
#[inline]
pub fn unquoted(value: &str) -> Result<Option<Cow<'_, str>>> {
    if let Some(rest) = value.strip_prefix('"')
        && let Some(contents) = rest.strip_suffix('"')
    {
        if !contents.contains('\\') {
            return Ok(Some(contents.into()));
        }
        let unescaped: String = sonic_rs::from_str(value).map_err(reason)?;
        return Ok(Some(unescaped.into()));
    }
    if value == "null" {
        return Ok(None);
    }
    Ok(Some(minified(value)))
}

/// The value without the spaces between its tokens.
pub fn minified(value: &str) -> Cow<'_, str> {
    if !value.starts_with(['{', '[']) {
        return value.into();
    }
    let mut strings = StringTracker::default();
    let is_kept = |letter: &char| strings.is_inside(*letter) || !letter.is_ascii_whitespace();
    value.chars().filter(is_kept).collect()
}

/// Follows JSON text character by character, and knows when it is inside a string.
#[derive(Default)]
struct StringTracker {
    in_string: bool,
    after_backslash: bool,
}

impl StringTracker {
    /// Takes the next character, and says whether a string was open when it came.
    #[inline]
    fn is_inside(&mut self, letter: char) -> bool {
        let was_in_string = self.in_string;
        if letter == '"' && !self.after_backslash {
            self.in_string = !self.in_string;
        }
        self.after_backslash = letter == '\\' && !self.after_backslash;
        was_in_string
    }
}

fn slice_of<'a>(value: &LazyValue<'a>) -> &'a str {
    match value.as_raw_cow() {
        Cow::Borrowed(text) => text,
        Cow::Owned(_) => unreachable!("a value read from a `str` borrows from it"),
    }
}

/// The library's message without its line and column, which count from the start of the value
/// and would mislead someone who is looking at the file.
fn reason(error: sonic_rs::Error) -> String {
    let message = error.to_string();
    let without_place = message.split(" at line").next().unwrap_or_default();
    without_place.to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spaces_stay_only_inside_strings() {
        assert_eq!(minified(r#"{ "a \" b\\" : [ 1 ] }"#), r#"{"a \" b\\":[1]}"#);
    }

    #[test]
    fn brackets_inside_strings_do_not_count_towards_the_depth() {
        let in_a_string = format!("\"{}\"", "[".repeat(DEEPEST + 1));
        assert!(checked(&in_a_string).is_ok());
        let closed_only_in_strings = r#"["]","#.repeat(DEEPEST + 1);
        assert!(nests_too_deeply(&closed_only_in_strings));
    }
}
