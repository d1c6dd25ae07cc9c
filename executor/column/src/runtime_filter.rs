//! Runtime filters: a small summary of the keys on one side of a join, with which the other side
//! drops most rows that cannot match, before they are shuffled or even fully read.
//!
//! A [`KeyFilter`] is that summary. It may pass a row that has no match, which the join then
//! drops, but it never drops one that has. An [`AdaptiveFilter`] is one task's use of a filter.

use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array};
use arrow::buffer::BooleanBuffer;
use mrsql_base::Result;

use crate::arrays::null_rows;
use crate::key::{Key, hashes};
use crate::simd::test_each;

/// Integer keys that span less than this get a bitmap, which then takes at most 4 MB.
const WIDEST_BITMAP: u64 = 1 << 25;

/// With this many bits or more, about one in a hundred other keys passes a Bloom filter.
const BLOOM_BITS_PER_KEY: usize = 16;

/// A filter is judged each time it has seen this many rows.
const TRIAL_ROWS: usize = 16_000;

/// A filter that did not pay is left out for this many rows, and then tried again: in sorted
/// data, the next stretch may be quite different.
const RESTING_ROWS: usize = 1_000_000;

/// A summary of a set of keys.
pub struct KeyFilter {
    /// The least and the greatest key, if the keys are [words](Key::Words). NULL is left out.
    pub range: Option<RangeInclusive<i64>>,
    /// Whether NULL is among the keys.
    pub has_null: bool,
    members: Members,
}

enum Members {
    Exact(Bitmap),
    Approximate(BloomFilter),
}

impl KeyFilter {
    /// A filter for the keys in these arrays, which are the pieces of one column.
    pub fn new(columns: &[ArrayRef]) -> Result<KeyFilter> {
        let keys: Vec<Key> = columns.iter().map(Key::whole).collect::<Result<_>>()?;
        let words: Vec<&Int64Array> = keys.iter().filter_map(as_words).collect();
        let range = range_of(&words);
        let members = match &range {
            Some(range) if range.end().abs_diff(*range.start()) < WIDEST_BITMAP => {
                Members::Exact(Bitmap::new(&words, range))
            }
            _ => Members::Approximate(BloomFilter::new(&keys)),
        };
        Ok(KeyFilter {
            range,
            has_null: keys.iter().any(|key| key.nulls().is_some()),
            members,
        })
    }

    /// A bit for each row, which is set if its value may be among the keys.
    pub fn candidates(&self, column: &ArrayRef) -> Result<BooleanBuffer> {
        let key = Key::whole(column)?;
        let found = match (&self.members, &key) {
            (Members::Approximate(bloom), _) => return Ok(bloom.test(&key)),
            (Members::Exact(bitmap), Key::Words(words)) => bitmap.test(words.values()),
            (Members::Exact(_), Key::Text(_)) => unreachable!("a join's keys have one layout"),
        };
        // A bitmap has no bit for NULL.
        Ok(match key.nulls() {
            Some(nulls) if self.has_null => &found | &null_rows(nulls),
            _ => found,
        })
    }
}

fn as_words(key: &Key) -> Option<&Int64Array> {
    match key {
        Key::Words(words) => Some(words),
        Key::Text(_) => None,
    }
}

fn range_of(words: &[&Int64Array]) -> Option<RangeInclusive<i64>> {
    let arrays = || words.iter().copied();
    let least = arrays().filter_map(arrow::compute::min).min()?;
    let greatest = arrays().filter_map(arrow::compute::max).max()?;
    Some(least..=greatest)
}

/// A bit for each integer from the least key on.
struct Bitmap {
    least: i64,
    /// The last word has no key in it. It stands for all integers that are out of range, so that
    /// testing one needs no branch.
    bits: Vec<u64>,
}

impl Bitmap {
    fn new(words: &[&Int64Array], range: &RangeInclusive<i64>) -> Bitmap {
        let least = *range.start();
        let greatest_bit = (range.end() - least) as usize;
        let mut bits = vec![0; greatest_bit / 64 + 2];
        for array in words {
            for key in array.iter().flatten() {
                let bit = (key - least) as usize;
                bits[bit / 64] |= 1 << (bit % 64);
            }
        }
        Bitmap { least, bits }
    }

    fn test(&self, keys: &[i64]) -> BooleanBuffer {
        let least = self.least;
        test_each(keys, |key| {
            let bit = key.wrapping_sub(least) as usize;
            let word = self.bits[(bit / 64).min(self.bits.len() - 1)];
            word >> (bit % 64) & 1 == 1
        })
    }
}

/// A Bloom filter in which each key sets three bits of one word, so that a test is one load.
struct BloomFilter {
    /// There are a power of two of them.
    words: Vec<u64>,
}

impl BloomFilter {
    fn new(keys: &[Key]) -> BloomFilter {
        let rows: usize = keys.iter().map(Key::rows).sum();
        let word_count = (rows * BLOOM_BITS_PER_KEY / 64).next_power_of_two();
        let mut filter = BloomFilter {
            words: vec![0; word_count],
        };
        for key in keys {
            for hash in hashes_of(key) {
                let index = filter.word_index(hash);
                filter.words[index] |= three_bits(hash);
            }
        }
        filter
    }

    fn test(&self, key: &Key) -> BooleanBuffer {
        test_each(&hashes_of(key), |hash| {
            let bits = three_bits(hash);
            self.words[self.word_index(hash)] & bits == bits
        })
    }

    #[inline]
    fn word_index(&self, hash: u64) -> usize {
        (hash >> 32) as usize & (self.words.len() - 1)
    }
}

fn hashes_of(key: &Key) -> Vec<u64> {
    hashes(std::slice::from_ref(key), key.rows())
}

/// Each is chosen by six bits from the hash's lower half. The upper half chooses the word.
#[inline]
fn three_bits(hash: u64) -> u64 {
    1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63)
}

/// Applies a filter for as long as it drops enough rows to pay: at least one in four.
pub struct AdaptiveFilter {
    filter: Option<Arc<KeyFilter>>,
    /// The rows that were tested since the filter was last judged, and those of them that passed.
    tested_rows: usize,
    passed_rows: usize,
    /// How many more rows are to go by untested.
    resting_rows: usize,
}

impl AdaptiveFilter {
    /// Without a filter, all rows pass.
    pub fn new(filter: Option<Arc<KeyFilter>>) -> AdaptiveFilter {
        AdaptiveFilter {
            filter,
            tested_rows: 0,
            passed_rows: 0,
            resting_rows: 0,
        }
    }

    /// The rows that may match, or `None` for all.
    pub fn candidates(&mut self, column: &ArrayRef) -> Result<Option<BooleanBuffer>> {
        let Some(filter) = &self.filter else {
            return Ok(None);
        };
        self.resting_rows = self.resting_rows.saturating_sub(column.len());
        if self.resting_rows > 0 {
            return Ok(None);
        }
        let candidates = filter.candidates(column)?;
        self.tested_rows += column.len();
        self.passed_rows += candidates.count_set_bits();
        if self.tested_rows >= TRIAL_ROWS {
            self.judge();
        }
        Ok(Some(candidates))
    }

    fn judge(&mut self) {
        if 4 * self.passed_rows > 3 * self.tested_rows {
            self.resting_rows = RESTING_ROWS;
        }
        self.tested_rows = 0;
        self.passed_rows = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn multiples(of: i64, count: i64) -> ArrayRef {
        Arc::new(Int64Array::from_iter_values((0..count).map(|n| n * of)))
    }

    #[test]
    fn close_keys_are_filtered_exactly_and_far_ones_nearly() {
        for (step, most_strangers) in [(1, 0), (1 << 30, 100)] {
            let filter = KeyFilter::new(&[multiples(2 * step, 1_000)]).unwrap();
            let passed = filter.candidates(&multiples(step, 4_000)).unwrap();
            assert!((0..1_000).all(|key| passed.value(2 * key)));
            assert!(passed.count_set_bits() <= 1_000 + most_strangers);
        }
    }

    #[test]
    fn a_filter_that_drops_nothing_rests_and_is_tried_again() {
        let keys = multiples(1, TRIAL_ROWS as i64);
        let filter = KeyFilter::new(std::slice::from_ref(&keys)).unwrap();
        let mut key_filter = AdaptiveFilter::new(Some(filter.into()));
        let is_applied = |_: &usize| key_filter.candidates(&keys).unwrap().is_some();
        let applied: Vec<usize> = (0..100).filter(is_applied).collect();
        assert_eq!(applied, [0, RESTING_ROWS.div_ceil(TRIAL_ROWS)]);
    }
}
