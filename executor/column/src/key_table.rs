//! Numbers distinct keys from 0, for grouping, joining and `IN`.
//!
//! The table maps 32 bits of a key's hash to a number, and knows nothing of types. The rows of a batch are first
//! all looked up, and then checked against the stored keys one column at a time. The rare row that met another
//! key's number tries again with a new hash.

use arrow::array::Int64Array;
use arrow::buffer::NullBuffer;

use crate::key::{Key, hashes, mix};
use crate::text::TextBuilder;

/// The number of a key that is not in the table.
pub const ABSENT: u32 = u32::MAX;

/// A table with more keys than this no longer stays in the nearest caches.
const CACHED_KEYS: usize = 30_000;
const EMPTY: u64 = u64::MAX;

#[derive(Default)]
pub struct KeyTable {
    /// A tag from the hash in the high half, and a number in the low half.
    slots: Vec<u64>,
    parts: Vec<Part>,
    len: usize,
}

struct Part {
    values: Stored,
    /// Which keys are NULL here. It reaches only to the last that is.
    nulls: Vec<bool>,
}

enum Stored {
    Words(Vec<i64>),
    Text(TextBuilder),
}

impl Part {
    fn like(key: &Key) -> Part {
        let values = if matches!(key, Key::Words(_)) {
            Stored::Words(vec![])
        } else {
            Stored::Text(TextBuilder::new(0))
        };
        Part {
            values,
            nulls: vec![],
        }
    }

    fn append(&mut self, key: &Key, rows: &[u32], first_number: usize) {
        match (&mut self.values, key) {
            (Stored::Words(stored), Key::Words(words)) => {
                stored.extend(rows.iter().map(|row| words.values()[*row as usize]))
            }
            (Stored::Text(stored), Key::Text(text)) => rows
                .iter()
                .for_each(|row| stored.push_row(text, *row as usize)),
            _ => unreachable!("the keys of one table have one layout"),
        }
        if let Some(nulls) = key.nulls() {
            self.nulls.resize(first_number, false);
            self.nulls
                .extend(rows.iter().map(|row| nulls.is_null(*row as usize)));
        }
    }

    /// Adds the rows whose key is not the one that their number stands for.
    fn check(
        &self,
        key: &Key,
        rows: impl Iterator<Item = usize> + Clone,
        numbers: &[u32],
        wrong: &mut Vec<u32>,
    ) {
        #[inline(always)]
        fn unless(
            rows: impl Iterator<Item = usize>,
            numbers: &[u32],
            wrong: &mut Vec<u32>,
            is_same: impl Fn(usize, usize) -> bool,
        ) {
            for row in rows {
                if !is_same(numbers[row] as usize, row) {
                    std::hint::cold_path();
                    wrong.push(row as u32);
                }
            }
        }
        match (&self.values, key) {
            (Stored::Words(stored), Key::Words(words)) => {
                let (stored, words): (&[i64], &[i64]) = (stored, words.values());
                unless(rows.clone(), numbers, wrong, |number, row| {
                    stored[number] == words[row]
                });
            }
            (Stored::Text(stored), Key::Text(text)) => {
                if stored.rows() > CACHED_KEYS {
                    stored.warm(rows.clone().map(|row| numbers[row] as usize));
                }
                unless(rows.clone(), numbers, wrong, stored.matcher(text));
            }
            _ => unreachable!("the keys of one table have one layout"),
        }
        let nulls = key.nulls();
        if nulls.is_some() || !self.nulls.is_empty() {
            unless(rows, numbers, wrong, |number, row| {
                nulls.is_some_and(|nulls| nulls.is_null(row))
                    == (self.nulls.get(number) == Some(&true))
            });
        }
    }
}

/// The slot that holds this hash's tag, or the empty one where it would go.
#[inline]
fn slot_for(slots: &[u64], hash: u64) -> usize {
    let (tag, mask) = (hash as u32, slots.len() - 1);
    let mut at = tag as usize & mask;
    while (slots[at] >> 32) as u32 != tag && slots[at] != EMPTY {
        at = (at + 1) & mask;
    }
    at
}

impl KeyTable {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn bytes(&self) -> usize {
        let part = |part: &Part| match &part.values {
            Stored::Words(words) => 8 * words.capacity() + part.nulls.len(),
            Stored::Text(text) => text.bytes() + part.nulls.len(),
        };
        8 * self.slots.len() + self.parts.iter().map(part).sum::<usize>()
    }

    /// Makes room for so many more keys.
    pub fn reserve(&mut self, more: usize) {
        let needed = (2 * (self.len + more)).max(16);
        if needed > self.slots.len() {
            let old = std::mem::replace(&mut self.slots, vec![EMPTY; needed.next_power_of_two()]);
            for slot in old.into_iter().filter(|slot| *slot != EMPTY) {
                let at = slot_for(&self.slots, slot >> 32);
                self.slots[at] = slot;
            }
        }
    }

    /// Each row's number. New keys get the next ones.
    pub fn insert(&mut self, keys: &[Key], rows: usize) -> Vec<u32> {
        let mut numbers = vec![0; rows];
        if keys.is_empty() {
            self.len = self.len.max(rows.min(1));
            return numbers;
        }
        if self.parts.is_empty() {
            self.parts = keys.iter().map(Part::like).collect();
        }
        self.reserve(rows);
        let mut hashes = hashes(keys, rows);
        let mut wrong = self.insert_rows(keys, 0..rows, &hashes, &mut numbers);
        while !wrong.is_empty() {
            wrong = self.insert_rows(keys, rehashed(&wrong, &mut hashes), &hashes, &mut numbers);
        }
        numbers
    }

    fn insert_rows(
        &mut self,
        keys: &[Key],
        rows: impl Iterator<Item = usize> + Clone,
        hashes: &[u64],
        numbers: &mut [u32],
    ) -> Vec<u32> {
        self.warm(rows.clone(), hashes);
        let (mut new_rows, slots) = (vec![], self.slots.as_mut_slice());
        for row in rows.clone() {
            let at = slot_for(slots, hashes[row]);
            if slots[at] == EMPTY {
                slots[at] = hashes[row] << 32 | (self.len + new_rows.len()) as u64;
                new_rows.push(row as u32);
            }
            numbers[row] = slots[at] as u32;
        }
        self.parts
            .iter_mut()
            .zip(keys)
            .for_each(|(part, key)| part.append(key, &new_rows, self.len));
        self.len += new_rows.len();
        self.wrong_rows(keys, rows, numbers)
    }

    /// Loads the rows' slots into the cache. A loop without branches waits for many at once.
    fn warm(&self, rows: impl Iterator<Item = usize>, hashes: &[u64]) {
        if self.len > CACHED_KEYS {
            std::hint::black_box(rows.fold(0, |any, row| {
                any | self.slots[hashes[row] as usize & (self.slots.len() - 1)]
            }));
        }
    }

    fn wrong_rows(
        &self,
        keys: &[Key],
        rows: impl Iterator<Item = usize> + Clone,
        numbers: &[u32],
    ) -> Vec<u32> {
        let mut wrong = vec![];
        self.parts
            .iter()
            .zip(keys)
            .for_each(|(part, key)| part.check(key, rows.clone(), numbers, &mut wrong));
        wrong.sort_unstable();
        wrong.dedup();
        wrong
    }

    /// Each row's number, or [`ABSENT`].
    pub fn find(&self, keys: &[Key], rows: usize) -> Vec<u32> {
        if self.len == 0 || keys.is_empty() {
            return vec![if self.len == 0 { ABSENT } else { 0 }; rows];
        }
        let (mut hashes, mut numbers) = (hashes(keys, rows), vec![ABSENT; rows]);
        let mut wrong = self.find_rows(keys, 0..rows, &hashes, &mut numbers);
        while !wrong.is_empty() {
            wrong = self.find_rows(keys, rehashed(&wrong, &mut hashes), &hashes, &mut numbers);
        }
        numbers
    }

    fn find_rows(
        &self,
        keys: &[Key],
        rows: impl ExactSizeIterator<Item = usize> + Clone,
        hashes: &[u64],
        numbers: &mut [u32],
    ) -> Vec<u32> {
        self.warm(rows.clone(), hashes);
        let (mut found, mut count) = (vec![0; rows.len()], 0);
        for row in rows {
            numbers[row] = self.slots[slot_for(&self.slots, hashes[row])] as u32;
            found[count] = row as u32;
            count += usize::from(numbers[row] != ABSENT);
        }
        self.wrong_rows(
            keys,
            found[..count].iter().map(|row| *row as usize),
            numbers,
        )
    }

    /// Empties the table, and gives its keys in the order of their numbers.
    pub fn take_keys(&mut self) -> Vec<Key> {
        let len = std::mem::take(&mut self.len);
        self.slots.fill(EMPTY);
        let key = |Part { values, nulls }| {
            let nulls = (!nulls.is_empty()).then(|| {
                (0..len)
                    .map(|at| nulls.get(at) != Some(&true))
                    .collect::<NullBuffer>()
            });
            match values {
                Stored::Words(words) => Key::Words(Int64Array::new(words.into(), nulls)),
                Stored::Text(text) => Key::Text(text.finish_with(nulls)),
            }
        };
        self.parts.drain(..).map(key).collect()
    }
}

/// Gives the rows their next hashes.
fn rehashed<'a>(
    rows: &'a [u32],
    hashes: &mut [u64],
) -> impl ExactSizeIterator<Item = usize> + Clone + use<'a> {
    rows.iter()
        .for_each(|row| hashes[*row as usize] = mix(hashes[*row as usize]));
    rows.iter().map(|row| *row as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With this many keys, some share the 32 bits of their hashes.
    #[test]
    fn keys_that_share_a_tag_stay_apart() {
        let rows = 300_000;
        let keys = [Key::Words(Int64Array::from_iter_values(0..rows as i64))];
        let tags: std::collections::HashSet<u32> = hashes(&keys, rows)
            .iter()
            .map(|hash| *hash as u32)
            .collect();
        assert!(tags.len() < rows);
        let mut table = KeyTable::default();
        let numbers = table.insert(&keys, rows);
        assert_eq!(table.len(), rows);
        assert_eq!(table.find(&keys, rows), numbers);
        let strangers = [Key::Words(Int64Array::from_iter_values(-(rows as i64)..0))];
        assert_eq!(table.find(&strangers, rows), vec![ABSENT; rows]);
    }
}
