//! Runtime filters: a small summary of a join's keys, which most rows that cannot match fail to pass.

use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;
use mrsql_base::Result;

use crate::key::{Key, hashes};
use crate::test_each;

/// Keys within this range get one bit each, and the filter is exact.
const WIDEST_BITMAP: u64 = 1 << 25;
const BLOOM_BITS_PER_KEY: usize = 16;
/// A filter that has seen this many rows is dropped if most of them passed.
const TRIAL_ROWS: usize = 16_000;
/// After that, it is tried again each time so many rows have gone by.
const RESTING_ROWS: usize = 1_000_000;

pub struct KeyFilter {
    /// The least and the greatest key, for integers. NULL is left out.
    pub range: Option<RangeInclusive<i64>>,
    pub has_null: bool,
    is_bitmap: bool,
    bits: Vec<u64>,
}

#[inline]
fn bloom_place(hash: u64, words: usize) -> (usize, u64) {
    (
        (hash >> 32) as usize & (words - 1),
        1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63),
    )
}

impl KeyFilter {
    pub fn new(columns: &[ArrayRef]) -> Result<KeyFilter> {
        let keys = columns.iter().map(Key::whole).collect::<Result<Vec<_>>>()?;
        let words = || {
            keys.iter().filter_map(|key| {
                if let Key::Words(words) = key {
                    Some(words)
                } else {
                    None
                }
            })
        };
        let ends = words()
            .filter_map(arrow::compute::min)
            .min()
            .zip(words().filter_map(arrow::compute::max).max());
        let (range, has_null) = (
            ends.map(|(least, greatest)| least..=greatest),
            keys.iter().any(|key| key.nulls().is_some()),
        );
        if let Some((least, greatest)) =
            ends.filter(|(least, greatest)| greatest.abs_diff(*least) < WIDEST_BITMAP)
        {
            let mut bits = vec![0; (greatest - least) as usize / 64 + 2];
            words()
                .flatten()
                .flatten()
                .map(|word| (word - least) as usize)
                .for_each(|at| bits[at / 64] |= 1 << (at % 64));
            return Ok(KeyFilter {
                range,
                has_null,
                is_bitmap: true,
                bits,
            });
        }
        let rows: usize = columns.iter().map(|column| column.len()).sum();
        let mut bits = vec![0; (rows * BLOOM_BITS_PER_KEY / 64).next_power_of_two()];
        for hash in keys
            .iter()
            .zip(columns)
            .flat_map(|(key, column)| hashes(std::slice::from_ref(key), column.len()))
        {
            let (at, pattern) = bloom_place(hash, bits.len());
            bits[at] |= pattern;
        }
        Ok(KeyFilter {
            range,
            has_null,
            is_bitmap: false,
            bits,
        })
    }

    pub fn candidates(&self, column: &ArrayRef) -> Result<BooleanBuffer> {
        let key = Key::whole(column)?;
        let (Key::Words(words), Some(range), true) = (&key, &self.range, self.is_bitmap) else {
            let hashes = hashes(&[key], column.len());
            return Ok(test_each(&hashes, |hash| {
                let (at, pattern) = bloom_place(hash, self.bits.len());
                self.bits[at] & pattern == pattern
            }));
        };
        let (words, least): (&[i64], _) = (words.values(), *range.start());
        let found = test_each(words, |word| {
            // The last word has no key in it, and stands for all that are out of range.
            let at = word.wrapping_sub(least) as usize;
            self.bits[(at / 64).min(self.bits.len() - 1)] >> (at % 64) & 1 == 1
        });
        Ok(match key.nulls().filter(|_| self.has_null) {
            Some(nulls) => &found | &!nulls.inner(),
            None => found,
        })
    }
}

/// Applies a filter for as long as it drops enough rows to pay.
pub struct Sifter {
    filter: Option<Arc<KeyFilter>>,
    seen: usize,
    passed: usize,
    resting: usize,
}

impl Sifter {
    pub fn new(filter: Option<Arc<KeyFilter>>) -> Sifter {
        Sifter {
            filter,
            seen: 0,
            passed: 0,
            resting: 0,
        }
    }

    /// The rows that may match, or `None` for all.
    pub fn candidates(&mut self, column: &ArrayRef) -> Result<Option<BooleanBuffer>> {
        self.resting = self.resting.saturating_sub(column.len());
        let Some(filter) = self.filter.as_ref().filter(|_| self.resting == 0) else {
            return Ok(None);
        };
        let candidates = filter.candidates(column)?;
        (self.seen, self.passed) = (
            self.seen + column.len(),
            self.passed + candidates.count_set_bits(),
        );
        if self.seen >= TRIAL_ROWS {
            self.resting = if 4 * self.passed > 3 * self.seen {
                RESTING_ROWS
            } else {
                0
            };
            (self.seen, self.passed) = (0, 0);
        }
        Ok(Some(candidates))
    }
}
