//! Names in SQL and in messages. Names match in any letter case, and keep their spelling.

use std::collections::HashSet;
use std::fmt::Display;

/// How alike two names must be, from 0 to 1, for one to be suggested for the other.
const LEAST_SIMILARITY: f64 = 0.8;

/// Whether two names are the same but for letter case.
pub fn same(a: &str, b: &str) -> bool {
    if a.eq_ignore_ascii_case(b) {
        return true;
    }
    !a.is_ascii() && a.to_lowercase() == b.to_lowercase()
}

/// The known name that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let name = name.to_lowercase();
    let similarity = |candidate: &str| strsim::jaro_winkler(&name, &candidate.to_lowercase());
    let candidates = known.iter().copied();
    let best = candidates.max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
    best.filter(|best| similarity(best) > LEAST_SIMILARITY)
}

/// Gives each repeated name a numbered suffix, counting from `first_suffix` and never taking another's name.
///
/// From 2, `a, a, a_2` becomes `a, a_3, a_2`.
pub fn make_unique<'a>(names: impl IntoIterator<Item = &'a mut String>, first_suffix: usize) {
    let names: Vec<&mut String> = names.into_iter().collect();
    let mut taken: HashSet<String> = names.iter().map(|name| name.to_lowercase()).collect();
    let mut seen = HashSet::new();
    for name in names {
        let is_first = seen.insert(name.to_lowercase());
        if is_first {
            continue;
        }
        for suffix in first_suffix.. {
            let candidate = format!("{name}_{suffix}");
            if taken.insert(candidate.to_lowercase()) {
                *name = candidate;
                break;
            }
        }
    }
}

/// The name as SQL text that can only be read as that name.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// The text as a SQL string literal.
pub fn string_literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// A count with its noun, in the plural unless the count is one: `1 row`, `3 rows`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    if count == "1" {
        format!("1 {noun}")
    } else {
        format!("{count} {noun}s")
    }
}

/// The items with a comma and a space between them.
pub(crate) fn comma_separated<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let texts: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(", ")
}
