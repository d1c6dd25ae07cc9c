//! Parses a Java date pattern. What we would not treat as Java does is refused.

use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};

/// The letters that are supported.
const FIELD_LETTERS: &str = "yMLdDEQqaHkKhmsSZXxz";

/// Java uses these for optional sections, or reserves them.
const RESERVED_MARKS: &str = "[]{}#";

pub(crate) struct DatePattern {
    pub(super) items: Vec<Item>,
}

pub(super) enum Item {
    Text(String),
    Field(Field),
}

/// A letter, and how often it is repeated.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub letter: char,
    pub length: usize,
}

impl Field {
    fn is_supported(self) -> bool {
        // A fraction of a second may go down to nanoseconds.
        let longest = if self.letter == 'S' { 9 } else { 4 };
        FIELD_LETTERS.contains(self.letter) && self.length <= longest
    }
}

impl DatePattern {
    pub fn parse(pattern: &str) -> Result<DatePattern> {
        let refusal =
            |problem: &str| Error::sql(format!("the date pattern {} {problem}", excerpt(pattern)));
        let mut items = vec![];
        let mut rest = pattern;
        while let Some(letter) = rest.chars().next() {
            if letter == '\'' {
                let (text, after) =
                    split_quoted(&rest[1..]).ok_or_else(|| refusal("has an open quote"))?;
                items.push(Item::Text(text));
                rest = after;
                continue;
            }
            let length = rest.len() - rest.trim_start_matches(letter).len();
            let (run, after) = rest.split_at(length);
            let field = Field { letter, length };
            if field.is_supported() {
                items.push(Item::Field(field));
            } else if letter.is_ascii_alphabetic() || RESERVED_MARKS.contains(letter) {
                return Err(refusal(&format!(
                    "has {}, which is not supported",
                    excerpt(run)
                )));
            } else {
                items.push(Item::Text(run.to_owned()));
            }
            rest = after;
        }
        Ok(DatePattern { items })
    }
}

/// Given what follows an opening quote: the quoted text, and what follows the closing one.
///
/// Two quotes stand for one. So `'o''clock'` is read as the two texts `o'` and `clock`.
fn split_quoted(opened: &str) -> Option<(String, &str)> {
    let (inside, rest) = opened.split_once('\'')?;
    let mut text = inside.to_owned();
    if inside.is_empty() || rest.starts_with('\'') {
        text.push('\'');
    }
    Some((text, rest))
}
