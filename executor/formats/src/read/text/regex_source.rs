//! Sends a regular expression to another machine as its source text. For use with `#[serde(with = "regex_source")]`.

use regex::Regex;
use serde::{Deserialize, Deserializer, Serializer, de};

/// Writes the source.
pub(crate) fn serialize<S: Serializer>(regex: &Regex, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(regex.as_str())
}

/// Compiles the source again.
pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    let source = String::deserialize(deserializer)?;
    Regex::new(&source).map_err(de::Error::custom)
}
