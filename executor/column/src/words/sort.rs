//! The sort itself: all rows by their first word, then each run of ties by its next, and so on.
//!
//! To sort a run, each row's word and its position in the run are packed into one integer, so
//! that plain integers are sorted and ties keep their order. The run's least word is subtracted
//! first, which usually leaves room for the position: the words 1003, 1001, 1003 at positions
//! 0, 1, 2 become (2, 0), (0, 1), (2, 2). If there is no room, the word's lowest bits are dropped.
//! Rows that then tie are sorted by the same word again, and by then they span a smaller range.

use std::ops::Range;

use super::radix::sort_words;
use super::reader::{Place, Words};

/// In [`Sorted::differs_at`], a row that equals the one before it in every sort column.
pub const TIE: u32 = u32::MAX;

/// The order of some rows, and where their keys change. Windows find their partitions and peers
/// in that, without comparing any rows again.
pub struct Sorted {
    /// The rows' numbers, in sorted order.
    pub rows: Vec<u32>,
    /// For each position, the first sort column in which its row differs from the one before, or
    /// [`TIE`]. For the first position it is 0.
    pub differs_at: Vec<u32>,
}

impl Words {
    /// Sorts the rows. Ties keep their order.
    pub fn sort(&self) -> Sorted {
        let mut sorter = Sorter::new(self);
        if self.rows > 1 {
            sorter.schedule(0..self.rows, self.first());
        }
        while let Some(run) = sorter.unsorted.pop() {
            sorter.sort_run(run);
        }
        sorter.sorted
    }
}

/// Neighbouring rows that tie on all the words before `place`.
struct Run {
    positions: Range<usize>,
    place: Place,
}

struct Sorter<'a> {
    keys: &'a Words,
    sorted: Sorted,
    /// The runs that are still to be sorted. A long text makes too many levels for recursion.
    unsorted: Vec<Run>,
    /// The words of the run at hand. This and the next two only save allocating for each run.
    words: Vec<u64>,
    spare_words: Vec<u64>,
    rows_before: Vec<u32>,
}

impl<'a> Sorter<'a> {
    fn new(keys: &'a Words) -> Sorter<'a> {
        let mut differs_at = vec![TIE; keys.rows];
        if let Some(first) = differs_at.first_mut() {
            *first = 0;
        }
        let rows = (0..keys.rows as u32).collect();
        Sorter {
            keys,
            sorted: Sorted { rows, differs_at },
            unsorted: vec![],
            words: vec![],
            spare_words: vec![],
            rows_before: vec![],
        }
    }

    /// Has these rows sorted by the word at `place`, if their keys have one more.
    fn schedule(&mut self, positions: Range<usize>, place: Option<Place>) {
        if let Some(place) = place {
            self.unsorted.push(Run { positions, place });
        }
    }

    fn sort_run(&mut self, run: Run) {
        let rows = &mut self.sorted.rows[run.positions.clone()];
        self.keys.read(run.place, rows, &mut self.words);
        let (least, greatest) = least_and_greatest(&self.words);
        if least == greatest {
            self.schedule(run.positions, self.keys.next(run.place, least));
            return;
        }

        let packing = Packing::new(least, greatest, rows.len());
        for (word, position) in self.words.iter_mut().zip(0..) {
            *word = packing.pack(*word, position);
        }
        sort_words(
            &mut self.words,
            packing.position_bits,
            packing.key_bits,
            &mut self.spare_words,
        );

        self.rows_before.clear();
        self.rows_before.extend_from_slice(rows);
        let rows_before = self.rows_before.as_slice();
        for (row, packed) in rows.iter_mut().zip(&self.words) {
            *row = rows_before[packing.position(*packed)];
        }
        self.split_into_ties(&run, packing);
    }

    /// Notes where the words of a run that has just been sorted change, and schedules the rows
    /// that still tie.
    fn split_into_ties(&mut self, run: &Run, packing: Packing) {
        let column = self.keys.column_at(run.place);
        let is_tie = |left: &u64, right: &u64| packing.key(*left) == packing.key(*right);
        let mut start = run.positions.start;
        for ties in self.words.chunk_by(is_tie) {
            if start > run.positions.start {
                self.sorted.differs_at[start] = column;
            }
            let positions = start..start + ties.len();
            start = positions.end;
            if ties.len() == 1 {
                continue;
            }
            let next_place = match packing.whole_word(ties[0]) {
                Some(word) => self.keys.next(run.place, word),
                None => Some(run.place),
            };
            if let Some(place) = next_place {
                self.unsorted.push(Run { positions, place });
            }
        }
    }
}

fn least_and_greatest(words: &[u64]) -> (u64, u64) {
    let mut least = u64::MAX;
    let mut greatest = 0;
    for word in words {
        least = least.min(*word);
        greatest = greatest.max(*word);
    }
    (least, greatest)
}

/// How the words of one run share their 64 bits with positions: the *key* above, which is as much
/// of the word as fits, and the position below.
#[derive(Clone, Copy)]
struct Packing {
    least: u64,
    dropped_bits: u32,
    key_bits: u32,
    position_bits: u32,
}

impl Packing {
    fn new(least: u64, greatest: u64, rows: usize) -> Packing {
        let position_bits = rows.next_power_of_two().ilog2();
        let range_bits = (greatest - least).ilog2() + 1;
        let dropped_bits = (range_bits + position_bits).saturating_sub(u64::BITS);
        Packing {
            least,
            dropped_bits,
            key_bits: range_bits - dropped_bits,
            position_bits,
        }
    }

    #[inline]
    fn pack(self, word: u64, position: u64) -> u64 {
        let key = (word - self.least) >> self.dropped_bits;
        key << self.position_bits | position
    }

    #[inline]
    fn key(self, packed: u64) -> u64 {
        packed >> self.position_bits
    }

    #[inline]
    fn position(self, packed: u64) -> usize {
        (packed & ((1 << self.position_bits) - 1)) as usize
    }

    /// The word that was packed, unless some of its bits were dropped.
    #[inline]
    fn whole_word(self, packed: u64) -> Option<u64> {
        (self.dropped_bits == 0).then(|| self.least + self.key(packed))
    }
}
