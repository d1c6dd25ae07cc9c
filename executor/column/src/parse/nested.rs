//! Lists, structs and maps as they are written in results: `[1, 2]`, `{'a': 1}`, `{a=1}`. JSON reads too.

use std::borrow::Cow;

/// The parts between the outermost brackets.
pub fn items(text: &str, open: char, close: char) -> Option<Vec<&str>> {
    let mut rest = text.trim().strip_prefix(open)?.strip_suffix(close)?.trim();
    let mut items = vec![];
    while !rest.is_empty() {
        let item;
        (item, rest) = split_once(rest, b",")?;
        items.push(item);
    }
    Some(items)
}

/// Cuts at the first separator outside quotes and brackets. Without one, the second part is empty.
pub fn split_once<'a>(text: &'a str, separators: &[u8]) -> Option<(&'a str, &'a str)> {
    let (mut depth, mut quote, mut bytes, mut starts_value) =
        (0_u32, None, text.bytes().enumerate(), true);
    while let Some((at, byte)) = bytes.next() {
        match (quote, byte) {
            (Some(_), b'\\') => drop(bytes.next()),
            (Some(open), _) => quote = quote.filter(|_| byte != open),
            (None, b'\'' | b'"') if starts_value => quote = Some(byte),
            (None, b'[' | b'{' | b'(') => depth += 1,
            (None, b']' | b'}' | b')') => depth = depth.checked_sub(1)?,
            _ if depth == 0 && separators.contains(&byte) => {
                return Some((text[..at].trim(), text[at + 1..].trim()));
            }
            _ => {}
        }
        starts_value = b"[{(,:=".contains(&byte) || (starts_value && byte == b' ');
    }
    (depth == 0 && quote.is_none()).then_some((text, ""))
}

/// An item's text, or `None` for NULL.
pub fn unquoted(item: &str) -> Option<Cow<'_, str>> {
    if item.starts_with('"')
        && let Ok(json) = serde_json::from_str::<String>(item)
    {
        return Some(json.into());
    }
    let Some(inside) = item
        .strip_prefix('\'')
        .and_then(|rest| rest.strip_suffix('\''))
    else {
        return (!item.eq_ignore_ascii_case("null")).then_some(item.into());
    };
    let mut letters = inside.chars();
    Some(
        std::iter::from_fn(|| {
            letters.next().and_then(|letter| {
                if letter == '\\' {
                    letters.next()
                } else {
                    Some(letter)
                }
            })
        })
        .collect(),
    )
}
