//! The hash table of grouping, joining and `IN`. It numbers distinct keys from 0.
//!
//! The slots know nothing of types: each maps a *tag*, 32 bits of a key's hash, to a number. The
//! keys themselves are stored beside them, one array for each part, in the order of their
//! numbers. A batch is looked up in two passes, each a tight loop:
//!
//! 1. Every row gets the number in the slot that has its tag.
//! 2. One part at a time, every row is compared with the stored key of that number.
//!
//! A row fails the comparison when another key has the same tag, which is rare. Such a row mixes
//! its hash to get another, and goes through both passes again. Its key takes the same steps
//! whenever it comes, so it always ends at the same slot, and no two slots have the same tag.

use arrow::array::Int64Array;
use arrow::buffer::NullBuffer;

use crate::key::{Key, hashes, mix};
use crate::text::TextBuilder;

/// The number of a key that is not in the table.
pub const ABSENT: u32 = u32::MAX;

/// A slot without a key. Its number reads as [`ABSENT`], so a look-up needs no branch for it.
const EMPTY: u64 = u64::MAX;

const FEWEST_SLOTS: usize = 16;

/// A table with more keys than this does not stay in the processor's nearest caches.
const CACHED_KEYS: usize = 30_000;

/// A set of distinct keys, each with a number. NULL is a value like any other here.
#[derive(Default)]
pub struct KeyTable {
    /// A tag in the upper half of each, and a number in the lower. There are a power of two of
    /// them, and at most half are in use.
    slots: Vec<u64>,
    parts: Vec<StoredPart>,
    len: usize,
}

impl KeyTable {
    /// How many distinct keys there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The memory that the table holds.
    pub fn bytes(&self) -> usize {
        let key_bytes: usize = self.parts.iter().map(StoredPart::bytes).sum();
        size_of_val(self.slots.as_slice()) + key_bytes
    }

    /// Makes room for so many more keys.
    pub fn reserve(&mut self, more: usize) {
        let needed = (2 * (self.len + more)).max(FEWEST_SLOTS);
        if needed <= self.slots.len() {
            return;
        }
        let larger = vec![EMPTY; needed.next_power_of_two()];
        // A slot's place follows from its tag alone, so no key is hashed again.
        for slot in std::mem::replace(&mut self.slots, larger) {
            if slot != EMPTY {
                let index = probe(&self.slots, tag_in(slot));
                self.slots[index] = slot;
            }
        }
    }

    /// Each row's number. New keys get the next numbers, though not always in row order.
    pub fn insert(&mut self, keys: &[Key], rows: usize) -> Vec<u32> {
        let mut numbers = vec![0; rows];
        if keys.is_empty() {
            // There is only one key without parts.
            if rows > 0 {
                self.len = 1;
            }
            return numbers;
        }
        if self.parts.is_empty() {
            self.parts = keys.iter().map(StoredPart::empty_like).collect();
        }
        self.reserve(rows);

        let mut hashes = hashes(keys, rows);
        let mut collided = self.insert_rows(keys, 0..rows, &hashes, &mut numbers);
        while !collided.is_empty() {
            rehash(&collided, &mut hashes);
            collided = self.insert_rows(keys, as_indices(&collided), &hashes, &mut numbers);
        }
        numbers
    }

    /// One round of inserting. It gives the rows that met another key with their tag.
    fn insert_rows(
        &mut self,
        keys: &[Key],
        rows: impl Iterator<Item = usize> + Clone,
        hashes: &[u64],
        numbers: &mut [u32],
    ) -> Vec<u32> {
        self.prefetch_slots(rows.clone(), hashes);
        let slots = self.slots.as_mut_slice();
        let mut new_rows = vec![];
        for row in rows.clone() {
            let tag = hashes[row] as u32;
            let index = probe(slots, tag);
            if slots[index] == EMPTY {
                slots[index] = filled_slot(tag, self.len + new_rows.len());
                new_rows.push(row as u32);
            }
            numbers[row] = number_in(slots[index]);
        }
        for (stored, key) in self.parts.iter_mut().zip(keys) {
            stored.append(key, &new_rows, self.len);
        }
        self.len += new_rows.len();
        self.collided_rows(keys, rows, numbers)
    }

    /// Each row's number, or [`ABSENT`].
    pub fn find(&self, keys: &[Key], rows: usize) -> Vec<u32> {
        if self.is_empty() {
            return vec![ABSENT; rows];
        }
        if keys.is_empty() {
            return vec![0; rows];
        }
        let mut hashes = hashes(keys, rows);
        let mut numbers = vec![ABSENT; rows];
        let mut collided = self.find_rows(keys, 0..rows, &hashes, &mut numbers);
        while !collided.is_empty() {
            rehash(&collided, &mut hashes);
            collided = self.find_rows(keys, as_indices(&collided), &hashes, &mut numbers);
        }
        numbers
    }

    /// One round of looking up. It gives the rows that met another key with their tag.
    fn find_rows(
        &self,
        keys: &[Key],
        rows: impl ExactSizeIterator<Item = usize> + Clone,
        hashes: &[u64],
        numbers: &mut [u32],
    ) -> Vec<u32> {
        self.prefetch_slots(rows.clone(), hashes);
        let mut found_rows = vec![0; rows.len()];
        let mut found_count = 0;
        for row in rows {
            let index = probe(&self.slots, hashes[row] as u32);
            numbers[row] = number_in(self.slots[index]);
            // Every row is written, but only a found one is kept: a branch would be mispredicted.
            found_rows[found_count] = row as u32;
            found_count += usize::from(numbers[row] != ABSENT);
        }
        self.collided_rows(keys, as_indices(&found_rows[..found_count]), numbers)
    }

    /// Loads the rows' slots into the processor's cache. This loop has no branches, so it waits
    /// for many slots at once, where the loop that probes would wait for each in turn.
    fn prefetch_slots(&self, rows: impl Iterator<Item = usize>, hashes: &[u64]) {
        if self.len <= CACHED_KEYS {
            return;
        }
        let mask = self.slots.len() - 1;
        let mut loaded = 0;
        for row in rows {
            loaded |= self.slots[hashes[row] as usize & mask];
        }
        std::hint::black_box(loaded);
    }

    /// Those of the rows whose key is not the one that their number stands for.
    fn collided_rows(
        &self,
        keys: &[Key],
        rows: impl Iterator<Item = usize> + Clone,
        numbers: &[u32],
    ) -> Vec<u32> {
        let mut collided = vec![];
        for (stored, key) in self.parts.iter().zip(keys) {
            stored.add_differing_rows(key, rows.clone(), numbers, &mut collided);
        }
        collided.sort_unstable();
        collided.dedup();
        collided
    }

    /// Empties the table, and gives its keys in the order of their numbers.
    pub fn take_keys(&mut self) -> Vec<Key> {
        let count = std::mem::take(&mut self.len);
        self.slots.fill(EMPTY);
        let parts = self.parts.drain(..);
        parts.map(|stored| stored.into_key(count)).collect()
    }
}

#[inline]
fn filled_slot(tag: u32, number: usize) -> u64 {
    u64::from(tag) << 32 | number as u64
}

#[inline]
fn tag_in(slot: u64) -> u32 {
    (slot >> 32) as u32
}

#[inline]
fn number_in(slot: u64) -> u32 {
    slot as u32
}

/// The index of the slot that has this tag, or of the empty one where it would go.
#[inline]
fn probe(slots: &[u64], tag: u32) -> usize {
    let mask = slots.len() - 1;
    let mut index = tag as usize & mask;
    while tag_in(slots[index]) != tag && slots[index] != EMPTY {
        index = (index + 1) & mask;
    }
    index
}

/// Gives these rows their next hashes.
fn rehash(rows: &[u32], hashes: &mut [u64]) {
    for row in as_indices(rows) {
        hashes[row] = mix(hashes[row]);
    }
}

#[inline]
fn as_indices(rows: &[u32]) -> impl ExactSizeIterator<Item = usize> + Clone {
    rows.iter().map(|row| *row as usize)
}

/// One part of all the table's keys, in the order of their numbers.
struct StoredPart {
    values: StoredValues,
    /// Which keys are NULL in this part. It ends early if the later keys came without NULLs.
    is_null: Vec<bool>,
}

enum StoredValues {
    Words(Vec<i64>),
    Text(TextBuilder),
}

impl StoredPart {
    fn empty_like(key: &Key) -> StoredPart {
        let values = match key {
            Key::Words(_) => StoredValues::Words(vec![]),
            Key::Text(_) => StoredValues::Text(TextBuilder::new(0)),
        };
        StoredPart {
            values,
            is_null: vec![],
        }
    }

    fn bytes(&self) -> usize {
        let value_bytes = match &self.values {
            StoredValues::Words(words) => size_of::<i64>() * words.capacity(),
            StoredValues::Text(text) => text.bytes(),
        };
        value_bytes + self.is_null.len()
    }

    #[inline]
    fn is_null(&self, number: usize) -> bool {
        self.is_null.get(number) == Some(&true)
    }

    /// Stores these rows of `key`, as the keys from `first_number` on.
    fn append(&mut self, key: &Key, rows: &[u32], first_number: usize) {
        match (&mut self.values, key) {
            (StoredValues::Words(stored), Key::Words(words)) => {
                stored.extend(as_indices(rows).map(|row| words.values()[row]));
            }
            (StoredValues::Text(stored), Key::Text(text)) => {
                for row in as_indices(rows) {
                    stored.push_row(text, row);
                }
            }
            _ => unreachable!("the keys of one table have one layout"),
        }
        if let Some(nulls) = key.nulls() {
            self.is_null.resize(first_number, false);
            let new_nulls = as_indices(rows).map(|row| nulls.is_null(row));
            self.is_null.extend(new_nulls);
        }
    }

    /// Adds the rows in which `key` differs from the stored key that their number stands for.
    fn add_differing_rows(
        &self,
        key: &Key,
        rows: impl Iterator<Item = usize> + Clone,
        numbers: &[u32],
        differing: &mut Vec<u32>,
    ) {
        match (&self.values, key) {
            (StoredValues::Words(stored), Key::Words(words)) => {
                let stored: &[i64] = stored;
                let words: &[i64] = words.values();
                let is_same = |number: usize, row: usize| stored[number] == words[row];
                add_rows_unless(is_same, rows.clone(), numbers, differing);
            }
            (StoredValues::Text(stored), Key::Text(text)) => {
                if stored.rows() > CACHED_KEYS {
                    stored.prefetch(rows.clone().map(|row| numbers[row] as usize));
                }
                add_rows_unless(stored.matcher(text), rows.clone(), numbers, differing);
            }
            _ => unreachable!("the keys of one table have one layout"),
        }

        let nulls = key.nulls();
        if nulls.is_some() || !self.is_null.is_empty() {
            let is_same = |number: usize, row: usize| {
                nulls.is_some_and(|nulls| nulls.is_null(row)) == self.is_null(number)
            };
            add_rows_unless(is_same, rows, numbers, differing);
        }
    }

    fn into_key(self, count: usize) -> Key {
        let nulls: Option<NullBuffer> = if self.is_null.is_empty() {
            None
        } else {
            Some((0..count).map(|number| !self.is_null(number)).collect())
        };
        match self.values {
            StoredValues::Words(words) => Key::Words(Int64Array::new(words.into(), nulls)),
            StoredValues::Text(text) => Key::Text(text.finish_with(nulls)),
        }
    }
}

/// Adds each row for which `is_same(its number, the row)` is false.
#[inline(always)]
fn add_rows_unless(
    is_same: impl Fn(usize, usize) -> bool,
    rows: impl Iterator<Item = usize>,
    numbers: &[u32],
    differing: &mut Vec<u32>,
) {
    for row in rows {
        if !is_same(numbers[row] as usize, row) {
            std::hint::cold_path();
            differing.push(row as u32);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    /// With this many keys, some share the 32 bits of their hashes.
    #[test]
    fn keys_that_share_a_tag_stay_apart() {
        let rows = 300_000;
        let keys = [Key::Words(Int64Array::from_iter_values(0..rows as i64))];
        let tags = hashes(&keys, rows).into_iter().map(|hash| hash as u32);
        assert!(tags.collect::<HashSet<u32>>().len() < rows);

        let mut table = KeyTable::default();
        let numbers = table.insert(&keys, rows);
        assert_eq!(table.len(), rows);
        assert_eq!(table.find(&keys, rows), numbers);

        let strangers = [Key::Words(Int64Array::from_iter_values(-(rows as i64)..0))];
        assert_eq!(table.find(&strangers, rows), vec![ABSENT; rows]);
    }
}
