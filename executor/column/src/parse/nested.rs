//! Lists, structs and maps as results show them: `[1, 2]`, `{'a': 1}`, `{a=1}`. JSON reads too.
//!
//! These functions take one level apart and leave its items as text, which the caller then casts
//! to the type of the elements.

use std::borrow::Cow;

/// The items between the outermost brackets, if the text is enclosed in these.
pub fn items(text: &str, open: char, close: char) -> Option<Vec<&str>> {
    let inside = text.trim().strip_prefix(open)?.strip_suffix(close)?;
    let mut rest = inside.trim();
    let mut items = vec![];
    while !rest.is_empty() {
        let (item, after) = split_once(rest, b",")?;
        items.push(item);
        rest = after;
    }
    Some(items)
}

/// Cuts at the first of the separators that is outside quotes and brackets. Without one, the
/// second part is empty. It gives `None` if a quote or a bracket has no partner.
pub fn split_once<'a>(text: &'a str, separators: &[u8]) -> Option<(&'a str, &'a str)> {
    let mut depth = 0_u32;
    // Only a quote at the start of a value opens a string: the one in `it's` does not.
    let mut starts_value = true;
    let mut bytes = text.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b'\'' | b'"' if starts_value => skip_string(&mut bytes, byte)?,
            b'[' | b'{' | b'(' => depth += 1,
            b']' | b'}' | b')' => depth = depth.checked_sub(1)?,
            _ if depth == 0 && separators.contains(&byte) => {
                return Some((text[..index].trim(), text[index + 1..].trim()));
            }
            _ => {}
        }
        starts_value = b"[{(,:=".contains(&byte) || (starts_value && byte == b' ');
    }
    (depth == 0).then_some((text, ""))
}

/// Moves past the closing quote, if there is one.
fn skip_string(bytes: &mut impl Iterator<Item = (usize, u8)>, quote: u8) -> Option<()> {
    loop {
        let (_, byte) = bytes.next()?;
        if byte == quote {
            return Some(());
        }
        if byte == b'\\' {
            bytes.next();
        }
    }
}

/// An item's text without its quotes and escapes, or `None` for NULL.
pub fn unquoted(item: &str) -> Option<Cow<'_, str>> {
    if item.starts_with('"')
        && let Ok(json_string) = serde_json::from_str::<String>(item)
    {
        return Some(json_string.into());
    }
    for quote in ['\'', '"'] {
        if let Some(rest) = item.strip_prefix(quote)
            && let Some(inside) = rest.strip_suffix(quote)
        {
            return Some(without_backslashes(inside).into());
        }
    }
    if item.eq_ignore_ascii_case("null") {
        return None;
    }
    // Outside quotes a backslash is plain, unless a quote follows it.
    if item.contains('\\') {
        return Some(item.replace("\\'", "'").replace("\\\"", "\"").into());
    }
    Some(item.into())
}

/// A backslash makes the next character stand for itself.
fn without_backslashes(escaped: &str) -> String {
    let mut text = String::with_capacity(escaped.len());
    let mut letters = escaped.chars();
    while let Some(letter) = letters.next() {
        if letter == '\\' {
            text.extend(letters.next());
        } else {
            text.push(letter);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_inside_quotes_and_brackets_do_not_separate() {
        let found = items(r"[it's, 'a\', b', [1, 2], NULL]", '[', ']').unwrap();
        assert_eq!(found, ["it's", r"'a\', b'", "[1, 2]", "NULL"]);
        assert_eq!(unquoted(found[1]).as_deref(), Some("a', b"));
        assert_eq!(unquoted(found[3]), None);
        assert_eq!(items("['open, 1]", '[', ']'), None);
    }
}
