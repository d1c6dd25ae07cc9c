//! `DISTINCT` and `ORDER BY` inside a call, as wrappers around any accumulator.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, Int64Array};
use arrow::buffer::BooleanBuffer;
use mrsql_base::Result;
use mrsql_column::key::{Key, keys_of};
use mrsql_column::key_table::KeyTable;
use mrsql_column::typed::{Element, collect};
use mrsql_column::words::{Direction, Words};
use mrsql_column::{Batch, indices};
use mrsql_planner::plan::Aggregate;

use super::collect::Held;
use super::{Accumulator, Groups};

pub fn wrap(mut inner: Box<dyn Accumulator>, call: &Aggregate) -> Box<dyn Accumulator> {
    if call.distinct {
        inner = Box::new(Distinct {
            inner,
            seen: KeyTable::default(),
            counts: call.function.name == "count",
        });
    }
    if !call.order.is_empty() {
        inner = Box::new(Ordered {
            inner,
            held: Held::default(),
            directions: call.order.iter().map(Direction::from).collect(),
        });
    }
    inner
}

struct Distinct {
    inner: Box<dyn Accumulator>,
    /// Each group's arguments so far.
    seen: KeyTable,
    counts: bool,
}

impl Accumulator for Distinct {
    fn update(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        let mut keys = keys_of(args)?;
        keys.push(Key::Words(Int64Array::from_iter_values(
            groups.ids.iter().map(|id| i64::from(*id)),
        )));
        let known = self.seen.len();
        let numbers = self.seen.insert(&keys, groups.ids.len());
        let mut met = vec![false; self.seen.len() - known];
        let is_new = BooleanBuffer::collect_bool(numbers.len(), |row| {
            (numbers[row] as usize)
                .checked_sub(known)
                .is_some_and(|at| !std::mem::replace(&mut met[at], true))
        });
        let ids: Vec<u32> = is_new.set_indices().map(|row| groups.ids[row]).collect();
        self.inner.update(
            Groups {
                ids: &ids,
                ..groups
            },
            &Batch::new(args.to_vec(), numbers.len())
                .filter(&is_new)?
                .columns,
        )
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        self.seen = KeyTable::default();
        self.inner.finish(count)
    }

    fn bytes(&self) -> usize {
        self.seen.bytes() + self.inner.bytes()
    }

    /// A count needs only how often each value is in the frame.
    fn slide(
        &mut self,
        args: &[ArrayRef],
        rows: usize,
        frames: &[Range<u32>],
    ) -> Option<Result<ArrayRef>> {
        self.counts.then(|| {
            let numbers = KeyTable::default().insert(&keys_of(args)?, rows);
            let (mut times, mut distinct, mut held) = (vec![0_i32; rows], 0_i64, 0..0);
            collect(frames.iter().map(|frame| {
                for (rows, change) in moved(std::mem::replace(&mut held, frame.clone()), frame) {
                    for row in rows
                        .filter(|row| args.first().is_none_or(|arg| arg.is_valid(*row as usize)))
                    {
                        let times = &mut times[numbers[row as usize] as usize];
                        distinct += i64::from(*times == 0) - i64::from(*times + change == 0);
                        *times += change;
                    }
                }
                distinct
            }))
        })
    }
}

/// The rows that leave (-1) and enter (+1) as a frame moves on.
pub fn moved(from: Range<u32>, to: &Range<u32>) -> [(Range<u32>, i32); 2] {
    [
        (from.start..to.start.min(from.end), -1),
        (from.end.max(to.start)..to.end, 1),
    ]
}

/// Its last arguments are the sort keys.
struct Ordered {
    inner: Box<dyn Accumulator>,
    held: Held,
    directions: Vec<Direction>,
}

impl Accumulator for Ordered {
    fn update(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        self.held.push(groups, args, false)
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        if let Some(mut rows) = self.held.take()? {
            let keys = rows
                .columns
                .split_off(rows.columns.len() - self.directions.len());
            let sorted =
                Words::new(keys.iter().zip(self.directions.iter().copied()), rows.rows)?.sort();
            let rows = rows.take(&indices(sorted.rows))?;
            let ids: Vec<u32> = i64::reader(&rows.columns[0])
                .iter()
                .map(|id| *id as u32)
                .collect();
            self.inner
                .update(Groups { ids: &ids, count }, &rows.columns[1..])?;
        }
        self.inner.finish(count)
    }

    fn bytes(&self) -> usize {
        self.held.bytes
    }
}
