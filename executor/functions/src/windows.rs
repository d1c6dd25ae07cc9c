//! Functions that exist only with `OVER`.

use std::cell::Cell;
use std::ops::Range;

use arrow::array::{Array, ArrayRef, BooleanArray, UInt32Array};
use mrsql_base::{Error, Result};
use mrsql_column::take;
use mrsql_column::typed::{Outcome, collect, values};
use mrsql_planner::signature::Role;

use super::{Declaration, Kernel, declare};

/// Sorted rows, and where each stands.
pub struct WindowArgs<'a> {
    pub values: &'a [ArrayRef],
    /// The rows of each row's partition.
    pub partitions: &'a [Range<u32>],
    /// The rows that tie with each row.
    pub peers: &'a [Range<u32>],
    pub frames: &'a dyn Fn() -> Result<Vec<Range<u32>>>,
    pub ignore_nulls: bool,
    pub surroundings: &'a Surroundings,
}

pub const BEFORE: usize = 0;
pub const AFTER: usize = 1;
pub const PARTITION: usize = 0;
pub const PEERS: usize = 1;

/// What lies beyond the rows at hand, when they are only a part of their partition.
#[derive(Default)]
pub struct Surroundings {
    /// How many more rows there are `BEFORE` and `AFTER`, in the `PARTITION` and among the `PEERS` at that end.
    pub rows: [[u32; 2]; 2],
    /// How many sets of ties start before the first row, in its partition.
    pub ranks_before: u32,
    /// The rows whose results are used.
    pub wanted: Range<usize>,
    /// Whether one of those depends on a row that is not at hand.
    pub fell_short: Cell<bool>,
}

impl Surroundings {
    /// Notes that a wanted row looked as far as `edge`, among `total` rows.
    pub fn reach(&self, edge: u32, total: usize) {
        if edge == 0 && self.rows[BEFORE][PARTITION] > 0
            || edge as usize == total && self.rows[AFTER][PARTITION] > 0
        {
            self.fell_short.set(true);
        }
    }

    /// A run of rows at hand, as positions that count those beyond too.
    #[inline]
    fn extend(&self, run: &Range<u32>, level: usize, total: usize) -> Range<u32> {
        let shift = self.rows[BEFORE][PARTITION];
        let start = shift + run.start
            - if run.start == 0 {
                self.rows[BEFORE][level]
            } else {
                0
            };
        start
            ..shift
                + run.end
                + if run.end as usize == total {
                    self.rows[AFTER][level]
                } else {
                    0
                }
    }
}

const fn window(text: &'static str, kernel: fn(&WindowArgs) -> Result<ArrayRef>) -> Declaration {
    declare(text, Role::Window, Kernel::Window(kernel))
}

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    window("row_number() -> bigint", |args| args.each(|row, all, _| i64::from(row - all.start) + 1)).help("The row's position in its partition.", "row_number() OVER (ORDER BY k)", "1 2 3 4"),
    window("rank() -> bigint", |args| args.each(|_, all, peers| i64::from(peers.start - all.start) + 1)).help("The position of the first row that ties with this one.", "rank() OVER (ORDER BY x)", "1 2 2 4"),
    window("dense_rank|rank_dense() -> bigint", dense_rank).help("The rank, without gaps.", "dense_rank() OVER (ORDER BY x)", "1 2 2 3"),
    window("percent_rank() -> double", |args| args.each(|_, all, peers| f64::from(peers.start - all.start) / (all.len().max(2) - 1) as f64))
        .help("The rank, from 0 to 1.", "round(percent_rank() OVER (ORDER BY x), 1)", "0.0 0.3 0.3 1.0"),
    window("cume_dist() -> double", |args| args.each(|_, all, peers| f64::from(peers.end - all.start) / all.len() as f64))
        .help("The share of rows up to and including this one's ties.", "cume_dist() OVER (ORDER BY x)", "0.25 0.75 0.75 1.0"),
    window("ntile(n bigint) -> bigint", ntile).help("Which of `n` nearly equal parts the row is in.", "ntile(3) OVER (ORDER BY k)", "1 1 2 3"),
    window("lag(x T, rows bigint?, fallback T?) -> T", |args| shifted(args, -1)).help("The value so many rows back, or 1. It takes `IGNORE NULLS`, as do those below.", "lag(x, 1, 0) OVER (ORDER BY k)", "0 1 2 2"),
    window("lead(x T, rows bigint?, fallback T?) -> T", |args| shifted(args, 1)).help("The value so many rows on, or 1.", "lead(x) OVER (ORDER BY k)", "2 2 7 NULL"),
    window("first_value(x T) -> T", |args| from_frame(args, |mut frame, _| frame.next())).help("The frame's first value.", "first_value(k) OVER (ORDER BY k ROWS 1 PRECEDING)", "a a b c"),
    window("last_value(x T) -> T", |args| from_frame(args, |frame, _| frame.last())).help("The frame's last value.", "last_value(x) OVER (ORDER BY x)", "1 2 2 7"),
    window("nth_value(x T, n bigint) -> T", nth_value).help("The frame's nth value.", "nth_value(k, 2) OVER (ORDER BY k)", "NULL b b b"),
];

impl WindowArgs<'_> {
    fn each<R: Outcome>(
        &self,
        mut kernel: impl FnMut(u32, &Range<u32>, &Range<u32>) -> R,
    ) -> Result<ArrayRef> {
        let (around, total) = (self.surroundings, self.partitions.len());
        collect((0..total).map(|row| {
            let (all, peers) = (
                around.extend(&self.partitions[row], PARTITION, total),
                around.extend(&self.peers[row], PEERS, total),
            );
            kernel(around.rows[BEFORE][PARTITION] + row as u32, &all, &peers)
        }))
    }

    /// An integer argument for each row, or `default` if it is not given.
    fn numbers(&self, at: usize, default: i64) -> impl Fn(usize) -> Option<i64> {
        let given: Option<Vec<Option<i64>>> =
            self.values.get(at).map(|column| values(column).collect());
        move |row| given.as_ref().map_or(Some(default), |given| given[row])
    }
}

/// The rows that count, numbered on their own.
pub struct Counted {
    /// How many counted rows precede each row, and which row each counted one is. Absent if all count.
    numbering: Option<(Vec<u32>, Vec<u32>)>,
}

impl Counted {
    pub fn new(counts: Option<&arrow::buffer::BooleanBuffer>) -> Counted {
        let numbering = counts.map(|counts| {
            let before = counts.iter().scan(0, |total, counted| {
                *total += u32::from(counted);
                Some(*total)
            });
            (
                [0].into_iter().chain(before).collect(),
                counts.set_indices_u32().collect(),
            )
        });
        Counted { numbering }
    }

    fn values_of(args: &WindowArgs) -> Counted {
        Counted::new(
            args.values[0]
                .nulls()
                .filter(|_| args.ignore_nulls)
                .map(|nulls| nulls.inner()),
        )
    }

    #[inline]
    pub fn within(&self, rows: &Range<u32>) -> Range<u32> {
        self.numbering.as_ref().map_or(rows.clone(), |(before, _)| {
            before[rows.start as usize]..before[rows.end as usize]
        })
    }

    #[inline]
    fn row(&self, number: u32) -> u32 {
        self.numbering
            .as_ref()
            .map_or(number, |(_, rows)| rows[number as usize])
    }
}

fn dense_rank(args: &WindowArgs) -> Result<ArrayRef> {
    let mut rank = i64::from(args.surroundings.ranks_before);
    args.each(|row, all, peers| {
        rank = if row == all.start {
            1
        } else {
            rank + i64::from(row == peers.start)
        };
        rank
    })
}

fn ntile(args: &WindowArgs) -> Result<ArrayRef> {
    let counts = args.numbers(0, 1);
    args.each(|row, all, _| {
        let (position, rows) = (i64::from(row - all.start), all.len() as i64);
        counts((row - args.surroundings.rows[BEFORE][PARTITION]) as usize).map(|parts| {
            let parts = Some(parts.min(rows))
                .filter(|parts| *parts > 0)
                .ok_or_else(|| Error::value("ntile needs a number above 0"))?;
            let (size, larger) = (rows / parts, rows % parts);
            Ok(1 + if position < larger * (size + 1) {
                position / (size + 1)
            } else {
                (position - larger) / size
            })
        })
    })
}

fn shifted(args: &WindowArgs, direction: i64) -> Result<ArrayRef> {
    let (offsets, counted) = (args.numbers(1, 1), Counted::values_of(args));
    let source = |(row, all): (usize, &Range<u32>)| {
        let offset = offsets(row)?.saturating_mul(direction);
        let (row, distance) = (row as u32, (offset.unsigned_abs() as usize).wrapping_sub(1));
        match offset {
            0 => Some(row),
            1.. => counted
                .within(&(row + 1..all.end))
                .nth(distance)
                .map(|number| counted.row(number)),
            _ => counted
                .within(&(all.start..row))
                .nth_back(distance)
                .map(|number| counted.row(number)),
        }
    };
    let sources: UInt32Array = args.partitions.iter().enumerate().map(source).collect();
    for row in args
        .surroundings
        .wanted
        .clone()
        .filter(|row| sources.is_null(*row))
    {
        let (all, looks_on) = (
            &args.partitions[row],
            offsets(row).map(|offset| offset.saturating_mul(direction) > 0),
        );
        looks_on.inspect(|on| {
            args.surroundings
                .reach(if *on { all.end } else { all.start }, sources.len())
        });
    }
    let found = take(&args.values[0], &sources)?;
    let Some(fallback) = args.values.get(2) else {
        return Ok(found);
    };
    let falls_back: BooleanArray = (0..sources.len())
        .map(|row| sources.is_null(row) && offsets(row).is_some())
        .collect();
    Ok(arrow::compute::kernels::zip::zip(
        &falls_back,
        fallback,
        &found,
    )?)
}

fn from_frame(
    args: &WindowArgs,
    choose: impl Fn(Range<u32>, usize) -> Option<u32>,
) -> Result<ArrayRef> {
    let (counted, frames) = (Counted::values_of(args), (args.frames)()?);
    let sources = frames
        .iter()
        .enumerate()
        .map(|(row, frame)| choose(counted.within(frame), row).map(|number| counted.row(number)));
    take(&args.values[0], &sources.collect())
}

fn nth_value(args: &WindowArgs) -> Result<ArrayRef> {
    let positions = args.numbers(1, 1);
    from_frame(args, |mut frame, row| {
        frame.nth(usize::try_from(positions(row)?).ok()?.checked_sub(1)?)
    })
}
