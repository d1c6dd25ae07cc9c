//! What the engine gives to a window function.
//!
//! [`WindowArgs`] has sorted rows, and says for each where its partition, its peers and its frame
//! lie. A partition that does not fit in memory is given a slice at a time; [`Surroundings`] then
//! tells what lies beyond the slice. [`Counted`] numbers the rows that are left after
//! `IGNORE NULLS` or `FILTER`.

use std::cell::Cell;
use std::ops::Range;

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use mrsql_base::Result;

/// Sorted rows, and where each stands.
pub struct WindowArgs<'a> {
    /// Each argument of the call, with a value for every row.
    pub values: &'a [ArrayRef],
    /// For each row, the rows of its partition.
    pub partitions: &'a [Range<u32>],
    /// For each row, its peers: the rows that tie with it in the window's order.
    pub peers: &'a [Range<u32>],
    /// Works out each row's frame. Most window functions have no use for it.
    pub frames: &'a dyn Fn() -> Result<Vec<Range<u32>>>,
    /// Whether the call says `IGNORE NULLS`.
    pub ignore_nulls: bool,
    /// What lies beyond these rows.
    pub surroundings: &'a Surroundings,
}

/// The side of [`Surroundings::rows`] that precedes the rows at hand.
pub const BEFORE: usize = 0;
/// The side of [`Surroundings::rows`] that follows the rows at hand.
pub const AFTER: usize = 1;
/// The level of [`Surroundings::rows`] that counts the rows of a partition.
pub const PARTITION: usize = 0;
/// The level of [`Surroundings::rows`] that counts a row's peers.
pub const PEERS: usize = 1;

/// What lies beyond the rows at hand, when they are only a slice of their partition. By default,
/// nothing does.
#[derive(Default)]
pub struct Surroundings {
    /// How many more rows there are, by side and then by level. `rows[BEFORE][PEERS]` counts the
    /// earlier rows that tie with the first row at hand.
    pub rows: [[u32; 2]; 2],
    /// How many sets of peers start before the first row, in its partition.
    pub ranks_before: u32,
    /// The rows whose results are used. The others are at hand only for these to look at.
    pub wanted: Range<usize>,
    /// Whether a wanted result depends on a row that is not at hand. The engine then loads a wider
    /// slice and tries again.
    pub fell_short: Cell<bool>,
}

impl Surroundings {
    /// Notes that a wanted row looked as far as `edge`, among the `total` rows at hand.
    pub fn reach(&self, edge: u32, total: usize) {
        let misses_earlier_rows = edge == 0 && self.rows[BEFORE][PARTITION] > 0;
        let misses_later_rows = edge as usize == total && self.rows[AFTER][PARTITION] > 0;
        if misses_earlier_rows || misses_later_rows {
            self.fell_short.set(true);
        }
    }

    /// A row's position when the rows of its partition that are not at hand count too.
    #[inline]
    pub(crate) fn position(&self, row: u32) -> u32 {
        self.rows[BEFORE][PARTITION] + row
    }

    /// The positions of a whole partition or set of peers, of which `run` is the part at hand.
    #[inline]
    pub(crate) fn whole_run(&self, run: &Range<u32>, level: usize, total: usize) -> Range<u32> {
        let mut whole = self.position(run.start)..self.position(run.end);
        if run.start == 0 {
            whole.start -= self.rows[BEFORE][level];
        }
        if run.end as usize == total {
            whole.end += self.rows[AFTER][level];
        }
        whole
    }
}

/// The rows that count, numbered on their own.
///
/// If of five rows only 1, 3 and 4 count, they have the numbers 0, 1 and 2, and the frame `2..5`
/// holds the numbers `1..3`. So a frame's nth counted row is found without a search.
pub struct Counted {
    /// Absent if every row counts.
    numbering: Option<Numbering>,
}

struct Numbering {
    /// How many counted rows precede each row, and lastly how many there are.
    counted_before: Vec<u32>,
    /// The row that has each number.
    rows: Vec<u32>,
}

impl Numbering {
    fn new(counts: &BooleanBuffer) -> Numbering {
        let mut counted_before = Vec::with_capacity(counts.len() + 1);
        let mut total = 0;
        for is_counted in counts {
            counted_before.push(total);
            total += u32::from(is_counted);
        }
        counted_before.push(total);
        Numbering {
            counted_before,
            rows: counts.set_indices_u32().collect(),
        }
    }
}

impl Counted {
    /// Counts the rows whose bit is set, or all rows if there are no bits.
    pub fn new(counts: Option<&BooleanBuffer>) -> Counted {
        Counted {
            numbering: counts.map(Numbering::new),
        }
    }

    /// Counts the rows in which a column is not NULL.
    pub(crate) fn not_null(column: &ArrayRef) -> Counted {
        Counted::new(column.nulls().map(|nulls| nulls.inner()))
    }

    /// The numbers of the counted ones among these rows.
    #[inline]
    pub fn within(&self, rows: &Range<u32>) -> Range<u32> {
        let Some(Numbering { counted_before, .. }) = &self.numbering else {
            return rows.clone();
        };
        counted_before[rows.start as usize]..counted_before[rows.end as usize]
    }

    /// The row that has this number.
    #[inline]
    pub(crate) fn row(&self, number: u32) -> u32 {
        match &self.numbering {
            Some(numbering) => numbering.rows[number as usize],
            None => number,
        }
    }
}
