//! Sorting by normalised keys. A row's key is read as a sequence of 64-bit words that compare as the rows do; rows
//! are sorted by their first word, and those that tie by their next.

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_planner::expr::SortKey;

use crate::key::{Key, keys_of};
use crate::text::INLINE;

/// A word of text holds seven bytes, and in its last byte how many of them are there.
const TEXT_BYTES: usize = 7;
const TEXT_GOES_ON: u8 = TEXT_BYTES as u8 + 2;

#[derive(Clone, Copy, Default)]
pub struct Direction {
    pub descending: bool,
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
    pub rows: usize,
}

struct Part {
    key: Key,
    /// Which of the sort keys this is a part of.
    column: u32,
    /// All ones to sort descending.
    flip: u64,
    null_word: u64,
}

/// Which word of a key is meant.
#[derive(Clone, Copy, Default)]
pub struct Place {
    part: usize,
    depth: usize,
}

pub struct Sorted {
    pub rows: Vec<u32>,
    /// For each position, the first sort key in which its row differs from the one before, or [`TIE`].
    pub differs_at: Vec<u32>,
}

pub const TIE: u32 = u32::MAX;

impl Words {
    pub fn new<'a>(
        columns: impl IntoIterator<Item = (&'a ArrayRef, Direction)>,
        rows: usize,
    ) -> Result<Words> {
        let mut parts = vec![];
        for ((values, direction), column) in columns.into_iter().zip(0..) {
            let all_ones_if = |condition: bool| if condition { u64::MAX } else { 0 };
            let (flip, null_word) = (
                all_ones_if(direction.descending),
                all_ones_if(!direction.nulls_first),
            );
            parts.extend(
                keys_of(std::slice::from_ref(values))?
                    .into_iter()
                    .map(|key| Part {
                        key,
                        column,
                        flip,
                        null_word,
                    }),
            );
        }
        Ok(Words { parts, rows })
    }

    /// The first word, unless there are no keys.
    #[inline]
    pub fn first(&self) -> Option<Place> {
        (!self.parts.is_empty()).then(Place::default)
    }

    /// The word that decides between rows that tie on `word`, unless their whole keys are equal.
    #[inline]
    pub fn next(&self, place: Place, word: u64) -> Option<Place> {
        let part = &self.parts[place.part];
        let goes_on = match part.key {
            // NULL shares its word with one number.
            Key::Words(_) => word == part.null_word && place.depth == 0,
            Key::Text(_) => (word ^ part.flip) as u8 == TEXT_GOES_ON,
        };
        match goes_on {
            true => Some(Place {
                depth: place.depth + 1,
                ..place
            }),
            false => (place.part + 1 < self.parts.len()).then_some(Place {
                part: place.part + 1,
                depth: 0,
            }),
        }
    }

    /// Puts the rows' words in `out`.
    #[inline]
    pub fn read(&self, place: Place, rows: &[u32], out: &mut Vec<u64>) {
        let (part, at) = (
            &self.parts[place.part],
            rows.iter().map(|row| *row as usize),
        );
        out.clear();
        match &part.key {
            Key::Words(_) if place.depth > 0 => out.resize(rows.len(), !part.null_word),
            Key::Words(words) => {
                let (words, flip): (&[i64], _) = (words.values(), part.flip ^ 1 << 63);
                out.extend(at.map(|row| words[row] as u64 ^ flip));
            }
            Key::Text(text) => {
                out.extend(at.map(|row| text_word(text, row, place.depth * TEXT_BYTES) ^ part.flip))
            }
        }
        if let Some(nulls) = part.key.nulls() {
            let nulls = out
                .iter_mut()
                .zip(rows)
                .filter(|(_, row)| nulls.is_null(**row as usize));
            nulls.for_each(|(word, _)| *word = part.null_word);
        }
    }

    /// Sorts the rows. Ties keep their order.
    pub fn sort(&self) -> Sorted {
        let mut sorted = Sorted {
            rows: (0..self.rows as u32).collect(),
            differs_at: vec![TIE; self.rows],
        };
        sorted
            .differs_at
            .iter_mut()
            .take(1)
            .for_each(|first| *first = 0);
        let mut unsorted: Vec<_> = self
            .first()
            .filter(|_| self.rows > 1)
            .map(|place| (0..self.rows, place))
            .into_iter()
            .collect();
        let (mut words, mut before, mut spare) = (vec![], vec![], vec![]);
        while let Some((span, place)) = unsorted.pop() {
            let rows = &mut sorted.rows[span.clone()];
            self.read(place, rows, &mut words);
            let (least, greatest) = words.iter().fold((u64::MAX, 0), |(low, high), word| {
                (low.min(*word), high.max(*word))
            });
            if least == greatest {
                unsorted.extend(self.next(place, least).map(|next| (span, next)));
                continue;
            }
            // One word holds as many of the key's leading bits as fit beside the row's position.
            let position_bits = rows.len().next_power_of_two().ilog2();
            let dropped = position_bits.saturating_sub((greatest - least).leading_zeros());
            words.iter_mut().zip(0..).for_each(|(word, position)| {
                *word = (*word - least) >> dropped << position_bits | position
            });
            sort_words(
                &mut words,
                position_bits,
                (greatest - least).ilog2() + 1 - dropped,
                &mut spare,
            );
            before.clear();
            before.extend_from_slice(rows);
            rows.iter_mut().zip(&words).for_each(|(row, word)| {
                *row = before[(word & ((1 << position_bits) - 1)) as usize]
            });

            let mut start = span.start;
            for run in words.chunk_by(|a, b| a >> position_bits == b >> position_bits) {
                if start > span.start {
                    sorted.differs_at[start] = self.parts[place.part].column;
                }
                if run.len() > 1 {
                    let next = if dropped > 0 {
                        Some(place)
                    } else {
                        self.next(place, least + (run[0] >> position_bits))
                    };
                    unsorted.extend(next.map(|next| (start..start + run.len(), next)));
                }
                start += run.len();
            }
        }
        sorted
    }
}

#[inline]
fn text_word(text: &arrow::array::StringViewArray, row: usize, offset: usize) -> u64 {
    let view = text.views()[row];
    let left = (view as u32 as usize).saturating_sub(offset);
    let bytes = if view as u32 as usize <= INLINE {
        ((view >> 32).unbounded_shr(8 * offset as u32) as u64).swap_bytes()
    } else {
        // Near the end, the last eight bytes are read and shifted into place.
        let value = text.value(row).as_bytes();
        let start = offset.min(value.len() - 8);
        u64::from_be_bytes(*value[start..].first_chunk().unwrap_or(&[0; 8]))
            .unbounded_shl(8 * (offset - start) as u32)
    };
    (bytes & !0xff) | (left.min(TEXT_BYTES + 1) as u64 + 1)
}

/// Sorts words whose `low_bits` are already ascending, and which have `key_bits` above those.
fn sort_words(words: &mut Vec<u64>, low_bits: u32, key_bits: u32, spare: &mut Vec<u64>) {
    const DIGIT_BITS: u32 = 11;
    const SMALLEST_RADIX_SORT: usize = 1_024;
    if words.len() < SMALLEST_RADIX_SORT || words.is_sorted() {
        return words.sort_unstable();
    }
    let passes = key_bits.div_ceil(DIGIT_BITS);
    let digit_bits = key_bits.div_ceil(passes);
    spare.resize(words.len(), 0);
    for shift in (0..passes).map(|pass| low_bits + pass * digit_bits) {
        let digit = |word: u64| {
            (word.unbounded_shr(shift) as usize & ((1 << digit_bits) - 1)) % (1 << DIGIT_BITS)
        };
        let (mut starts, mut total) = ([0_u32; 1 << DIGIT_BITS], 0);
        words.iter().for_each(|word| starts[digit(*word)] += 1);
        starts
            .iter_mut()
            .for_each(|count| (*count, total) = (total, total + *count));
        for word in words.iter() {
            let start = &mut starts[digit(*word)];
            spare[*start as usize] = *word;
            *start += 1;
        }
        std::mem::swap(words, spare);
    }
}
