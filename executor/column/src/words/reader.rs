//! Reads sort keys as words.
//!
//! Each [part](crate::key) of a key gives one word or more:
//!
//! - A number is its bits, with the sign flipped so that it sorts as an unsigned word.
//! - A text gives a word for each seven of its bytes. The word's last byte is one more than the
//!   number of bytes in it, or 9 if the text goes on. That puts `ab` before `ab\0`.
//! - NULL is the least word or the greatest, which no text has. One number does have it, so rows
//!   that tie on that word get a second one, which tells NULL from the number.
//!
//! To sort descending, all the bits of a value's words are flipped.

use arrow::array::{ArrayRef, StringViewArray};
use mrsql_base::Result;
use mrsql_planner::expr::SortKey;

use crate::key::{Key, keys_of};
use crate::text::{inline_text, is_inline, view_length};

/// How many bytes of a text one word holds.
const TEXT_BYTES: usize = 7;

/// The last byte of a word whose text has more bytes after those in the word.
const TEXT_GOES_ON: u8 = TEXT_BYTES as u8 + 2;

const SIGN_BIT: u64 = 1 << 63;

/// How one column is sorted. The default is ascending, with NULLs last.
#[derive(Clone, Copy, Default)]
pub struct Direction {
    /// Whether greater values come first.
    pub descending: bool,
    /// Whether NULLs come before all values, in either direction.
    pub nulls_first: bool,
}

impl From<&SortKey> for Direction {
    fn from(key: &SortKey) -> Direction {
        Direction {
            descending: key.descending,
            nulls_first: key.nulls_first,
        }
    }
}

/// The sort keys of some rows.
pub struct Words {
    parts: Vec<Part>,
    /// How many rows there are.
    pub rows: usize,
}

struct Part {
    key: Key,
    /// Which of the sort columns this is a part of.
    column: u32,
    /// The bits to flip in each value's words: all of them to sort descending, or else none.
    flip: u64,
    null_word: u64,
}

/// Which word of a key is meant.
#[derive(Clone, Copy, Default)]
pub struct Place {
    part: usize,
    /// How many of the part's words come before it.
    depth: usize,
}

impl Words {
    /// The keys that these columns make, with the first column deciding first.
    pub fn new<'a>(
        columns: impl IntoIterator<Item = (&'a ArrayRef, Direction)>,
        rows: usize,
    ) -> Result<Words> {
        let mut parts = vec![];
        for ((values, direction), column) in columns.into_iter().zip(0..) {
            for key in keys_of(std::slice::from_ref(values))? {
                parts.push(Part {
                    key,
                    column,
                    flip: if direction.descending { u64::MAX } else { 0 },
                    null_word: if direction.nulls_first { 0 } else { u64::MAX },
                });
            }
        }
        Ok(Words { parts, rows })
    }

    /// The place of the first word, unless there are no columns.
    #[inline]
    pub fn first(&self) -> Option<Place> {
        if self.parts.is_empty() {
            return None;
        }
        Some(Place::default())
    }

    /// The place of the word that decides between rows which all have `word` at `place`. It is
    /// `None` if that was their last word, so that their whole keys are equal.
    #[inline]
    pub fn next(&self, place: Place, word: u64) -> Option<Place> {
        let part = &self.parts[place.part];
        let part_goes_on = match part.key {
            Key::Words(_) => word == part.null_word && place.depth == 0,
            Key::Text(_) => (word ^ part.flip) as u8 == TEXT_GOES_ON,
        };
        if part_goes_on {
            return Some(Place {
                part: place.part,
                depth: place.depth + 1,
            });
        }
        let part = place.part + 1;
        (part < self.parts.len()).then_some(Place { part, depth: 0 })
    }

    /// Which sort column the word at this place comes from.
    #[inline]
    pub(super) fn column_at(&self, place: Place) -> u32 {
        self.parts[place.part].column
    }

    /// Replaces what is in `out` with these rows' words at one place.
    #[inline]
    pub fn read(&self, place: Place, rows: &[u32], out: &mut Vec<u64>) {
        let part = &self.parts[place.part];
        let indices = rows.iter().map(|row| *row as usize);
        out.clear();
        match &part.key {
            // The second word of a number only has to differ from that of NULL.
            Key::Words(_) if place.depth > 0 => out.resize(rows.len(), !part.null_word),
            Key::Words(numbers) => {
                let numbers: &[i64] = numbers.values();
                let flip = part.flip ^ SIGN_BIT;
                out.extend(indices.map(|row| numbers[row] as u64 ^ flip));
            }
            Key::Text(text) => {
                let offset = place.depth * TEXT_BYTES;
                out.extend(indices.map(|row| text_word(text, row, offset) ^ part.flip));
            }
        }
        if let Some(nulls) = part.key.nulls() {
            for (word, row) in out.iter_mut().zip(rows) {
                if nulls.is_null(*row as usize) {
                    *word = part.null_word;
                }
            }
        }
    }
}

/// The word for a row's text from `offset` on.
#[inline]
fn text_word(text: &StringViewArray, row: usize, offset: usize) -> u64 {
    let view = text.views()[row];
    // Eight bytes from the offset, with the first one highest, and zeros past the text's end.
    let bytes = if is_inline(view) {
        let from_offset = inline_text(view).unbounded_shr(8 * offset as u32);
        (from_offset as u64).swap_bytes()
    } else {
        // Near the end, the last eight bytes are read and shifted into place.
        let value = text.value(row).as_bytes();
        let start = offset.min(value.len() - 8);
        let window = u64::from_be_bytes(*value[start..].first_chunk().unwrap_or(&[0; 8]));
        window.unbounded_shl(8 * (offset - start) as u32)
    };
    let remaining = view_length(view).saturating_sub(offset);
    let last_byte = remaining.min(TEXT_BYTES + 1) + 1;
    (bytes & !0xff) | last_byte as u64
}
