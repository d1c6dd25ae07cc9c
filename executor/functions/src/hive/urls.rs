//! `parse_url` and `parse_url_tuple`. Unlike our own functions of URLs, they decode nothing.

use crate::builtin::network::Url;
use crate::kernel::Optional;

/// Java takes no URL that has one of these.
const FORBIDDEN: [char; 10] = [' ', '"', '<', '>', '\\', '^', '`', '{', '|', '}'];

/// Only the part `QUERY` takes a key, which chooses one parameter.
pub(super) fn part<'a>(
    text: &'a str,
    name: &str,
    Optional(key): Optional<&str>,
) -> Option<&'a str> {
    if text.contains(FORBIDDEN) {
        return None;
    }
    let url = Url::of(text);
    if let Some(key) = key {
        return if name == "QUERY" {
            parameter(url.query?, key)
        } else {
            None
        };
    }
    match name {
        "PROTOCOL" => url.scheme,
        "AUTHORITY" => url.authority,
        "USERINFO" => url.authority?.rsplit_once('@').map(|(user, _)| user),
        "HOST" => url.host(),
        "PATH" => Some(url.path),
        "QUERY" => url.query,
        "FILE" => path_and_query(text, &url),
        "REF" => url.fragment,
        _ => None,
    }
}

/// Here a key is written in the part's name, as `QUERY:id`.
pub(super) fn part_of_tuple<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    match name.strip_prefix("QUERY:") {
        Some(key) => part(text, "QUERY", Optional(Some(key))),
        None => part(text, name, Optional(None)),
    }
}

fn parameter<'a>(query: &'a str, key: &str) -> Option<&'a str> {
    let value_in = |pair: &'a str| pair.strip_prefix(key)?.strip_prefix('=');
    query.split('&').find_map(value_in)
}

fn path_and_query<'a>(text: &'a str, url: &Url) -> Option<&'a str> {
    // The path is a slice of the text.
    let path_start = url.path.as_ptr().addr() - text.as_ptr().addr();
    text[path_start..].split('#').next()
}
