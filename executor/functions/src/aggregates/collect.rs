//! Aggregates that hold all their rows until the end.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array, UInt32Array};
use arrow::buffer::BooleanBuffer;
use mrsql_base::Result;
use mrsql_column::nested::{self, Shape};
use mrsql_column::typed::{Written, collect, values};
use mrsql_column::words::{Direction, Sorted, TIE, Words};
use mrsql_column::{Batch, indices, nulls, take};

use super::{Accumulator, Call, Groups};

/// Rows, each with its group in the first column.
#[derive(Default)]
pub struct Held {
    batches: Vec<Batch>,
    pub bytes: usize,
}

impl Held {
    pub fn push(&mut self, groups: Groups, columns: &[ArrayRef], skips_nulls: bool) -> Result<()> {
        let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(
            groups.ids.iter().map(|id| i64::from(*id)),
        ));
        let batch = Batch::new([&[ids], columns].concat(), groups.ids.len());
        let known: Option<&BooleanBuffer> = columns[0]
            .nulls()
            .filter(|_| skips_nulls)
            .map(|nulls| nulls.inner());
        let (batch, bytes) = known
            .map_or(Ok(batch.clone()), |known| batch.filter(known))?
            .for_holding();
        self.batches.extend((batch.rows > 0).then_some(batch));
        self.bytes += bytes;
        Ok(())
    }

    /// All the rows, unless there are none.
    pub fn take(&mut self) -> Result<Option<Batch>> {
        let Held { batches, .. } = std::mem::take(self);
        (!batches.is_empty())
            .then(|| Batch::concat(&batches))
            .transpose()
    }
}

/// The rows of all groups, sorted by group and perhaps by value.
pub struct Collected {
    pub args: Vec<ArrayRef>,
    pub sorted: Sorted,
    /// Where each group's rows are in `sorted`.
    pub groups: Vec<Range<usize>>,
}

impl Collected {
    pub fn new(mut rows: Batch, count: usize, by_value: bool) -> Result<Collected> {
        let keys = rows.columns[..1 + usize::from(by_value)]
            .iter()
            .map(|column| (column, Direction::default()));
        let sorted = Words::new(keys, rows.rows)?.sort();
        let mut sizes = vec![0; count];
        values::<i64>(&rows.columns[0])
            .flatten()
            .for_each(|group| sizes[group as usize] += 1);
        let groups = sizes
            .into_iter()
            .scan(0, |end, size| {
                Some(std::mem::replace(end, *end + size)..*end)
            })
            .collect();
        Ok(Collected {
            args: rows.columns.split_off(1),
            sorted,
            groups,
        })
    }

    /// The first row and the length of each run of equal values in a group.
    fn runs(&self, group: &Range<usize>) -> impl Iterator<Item = (u32, usize)> {
        let mut start = group.start;
        self.sorted.differs_at[group.clone()]
            .chunk_by(|_, next| *next == TIE)
            .map(move |run| {
                start += run.len();
                (self.sorted.rows[start - run.len()], run.len())
            })
    }
}

struct Collect {
    held: Held,
    result: mrsql_planner::Type,
    by_value: bool,
    skips_nulls: bool,
    finish: fn(&Collected) -> Result<ArrayRef>,
}

fn collecting(
    call: &Call,
    by_value: bool,
    skips_nulls: bool,
    finish: fn(&Collected) -> Result<ArrayRef>,
) -> Box<dyn Accumulator> {
    Box::new(Collect {
        held: Held::default(),
        result: call.result.clone(),
        by_value,
        skips_nulls,
        finish,
    })
}

impl Accumulator for Collect {
    fn update(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        self.held.push(groups, args, self.skips_nulls)
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        match self.held.take()? {
            Some(rows) => (self.finish)(&Collected::new(rows, count, self.by_value)?),
            None => Ok(nulls(&self.result, count)),
        }
    }

    fn bytes(&self) -> usize {
        self.held.bytes
    }
}

/// Lists of these lengths, with NULL for an empty one.
fn shape(lengths: impl ExactSizeIterator<Item = usize>) -> Result<Shape> {
    let mut shape = Shape::new(lengths.len());
    for length in lengths {
        if length == 0 {
            shape.push_null()
        } else {
            shape.push(length)?
        }
    }
    Ok(shape)
}

pub fn list(call: &Call) -> Box<dyn Accumulator> {
    collecting(call, false, false, |all| {
        Ok(shape(all.groups.iter().map(Range::len))?
            .around(take(&all.args[0], &indices(all.sorted.rows.as_slice()))?))
    })
}

pub fn joined(call: &Call) -> Box<dyn Accumulator> {
    collecting(call, false, true, |all| {
        let [texts, separators] =
            [0, 1].map(|at| arrow::array::AsArray::as_string_view(&all.args[at]));
        collect(all.groups.iter().map(|group| {
            let rows = all.sorted.rows[group.clone()]
                .iter()
                .map(|row| *row as usize);
            (!group.is_empty() && separators.null_count() == 0).then_some(Written(
                move |out: &mut String| {
                    rows.enumerate().for_each(|(at, row)| {
                        out.extend([
                            if at > 0 { separators.value(row) } else { "" },
                            texts.value(row),
                        ])
                    });
                    Ok(())
                },
            ))
        }))
    })
}

pub fn mode(call: &Call) -> Box<dyn Accumulator> {
    collecting(call, true, true, |all| {
        let commonest = |group| {
            all.runs(group)
                .min_by_key(|(first, length)| (std::cmp::Reverse(*length), *first))
                .map(|run| run.0)
        };
        take(
            &all.args[0],
            &all.groups.iter().map(commonest).collect::<UInt32Array>(),
        )
    })
}

pub fn histogram(call: &Call) -> Box<dyn Accumulator> {
    collecting(call, true, true, |all| {
        let (rows, lengths): (Vec<u32>, Vec<usize>) =
            all.groups.iter().flat_map(|group| all.runs(group)).unzip();
        let entries = vec![
            take(&all.args[0], &indices(rows))?,
            collect(lengths.into_iter().map(|length| length as i64))?,
        ];
        Ok(
            shape(all.groups.iter().map(|group| all.runs(group).count()))?
                .around(nested::structure(entries, None)),
        )
    })
}
