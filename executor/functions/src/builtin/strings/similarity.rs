//! How alike two texts are.

use mrsql_base::{Error, Result};

pub(super) fn levenshtein(a: &str, b: &str) -> i64 {
    strsim::levenshtein(a, b) as i64
}

pub(super) fn damerau_levenshtein(a: &str, b: &str) -> i64 {
    strsim::damerau_levenshtein(a, b) as i64
}

pub(super) fn hamming(a: &str, b: &str) -> Result<i64> {
    match strsim::hamming(a, b) {
        Ok(differences) => Ok(differences as i64),
        Err(_) => Err(Error::value("hamming takes texts of one length")),
    }
}

/// An empty text is like no other, not even an empty one: two records without a name are no match.
pub(super) fn jaro_winkler(a: &str, b: &str) -> f64 {
    if a.is_empty() || b.is_empty() {
        return 0.0;
    }
    strsim::jaro_winkler(a, b)
}
