//! Functions that exist only with `OVER`.
//!
//! A ranking function needs only where a row stands among its partition and its peers: its
//! [`Standing`]. The others choose, for each row, another row to take a value from.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, BooleanArray, UInt32Array};
use arrow::compute::kernels::zip::zip;
use mrsql_base::{Error, Result};
use mrsql_column::take;
use mrsql_column::typed::{Outcome, collect, values};

use crate::declaration::{Declaration, window};
use crate::kernel::windows::{Counted, PARTITION, PEERS, WindowArgs};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Declaration] = &[
    window("row_number() -> bigint", row_number)
        .help("The row's position in its partition.", "row_number() OVER (ORDER BY k)", "1 2 3 4"),
    window("rank() -> bigint", rank)
        .help(
            "The position of the first row that ties with this one.",
            "rank() OVER (ORDER BY x)", "1 2 2 4",
        ),
    window("dense_rank|rank_dense() -> bigint", dense_rank)
        .help("The rank, without gaps.", "dense_rank() OVER (ORDER BY x)", "1 2 2 3"),
    window("percent_rank() -> double", percent_rank)
        .help(
            "The rank, from 0 to 1.",
            "round(percent_rank() OVER (ORDER BY x), 1)", "0.0 0.3 0.3 1.0",
        ),
    window("cume_dist() -> double", cumulative_distribution)
        .help(
            "The share of rows up to and including this one's ties.",
            "cume_dist() OVER (ORDER BY x)", "0.25 0.75 0.75 1.0",
        ),
    window("ntile(n bigint) -> bigint", ntile)
        .help(
            "Which of `n` nearly equal parts the row is in.",
            "ntile(3) OVER (ORDER BY k)", "1 1 2 3",
        ),
    window("lag(x T, rows bigint?, fallback T?) -> T", |args| shift(args, Toward::Start))
        .help(
            "The value so many rows back, or 1. It takes `IGNORE NULLS`, as do those below.",
            "lag(x, 1, 0) OVER (ORDER BY k)", "0 1 2 2",
        ),
    window("lead(x T, rows bigint?, fallback T?) -> T", |args| shift(args, Toward::End))
        .help("The value so many rows on, or 1.", "lead(x) OVER (ORDER BY k)", "2 2 7 NULL"),
    window("first_value(x T) -> T", first_value)
        .help(
            "The frame's first value.",
            "first_value(k) OVER (ORDER BY k ROWS 1 PRECEDING)", "a a b c",
        ),
    window("last_value(x T) -> T", last_value)
        .help("The frame's last value.", "last_value(x) OVER (ORDER BY x)", "1 2 2 7"),
    window("nth_value(x T, n bigint) -> T", nth_value)
        .help("The frame's nth value.", "nth_value(k, 2) OVER (ORDER BY k)", "NULL b b b"),
];

/// Where a row stands in its whole partition, counting from 0.
struct Standing {
    /// Its index among the rows at hand.
    row: usize,
    position: u32,
    /// The positions of the rows that tie with it.
    peers: Range<u32>,
    partition_size: u32,
}

fn map_standings<R: Outcome>(
    args: &WindowArgs,
    mut function: impl FnMut(Standing) -> R,
) -> Result<ArrayRef> {
    let surroundings = args.surroundings;
    let rows = args.partitions.len();
    collect((0..rows).map(|row| {
        let partition = surroundings.whole_run(&args.partitions[row], PARTITION, rows);
        let peers = surroundings.whole_run(&args.peers[row], PEERS, rows);
        function(Standing {
            row,
            position: surroundings.position(row as u32) - partition.start,
            peers: peers.start - partition.start..peers.end - partition.start,
            partition_size: partition.end - partition.start,
        })
    }))
}

/// A reader of an integer argument by row. One that the call leaves out is 1.
fn integers_or_one(args: &WindowArgs, index: usize) -> impl Fn(usize) -> Option<i64> {
    let column = args.values.get(index);
    let given: Option<Vec<Option<i64>>> = column.map(|column| values(column).collect());
    move |row| match &given {
        Some(given) => given[row],
        None => Some(1),
    }
}

fn row_number(args: &WindowArgs) -> Result<ArrayRef> {
    map_standings(args, |standing| i64::from(standing.position) + 1)
}

fn rank(args: &WindowArgs) -> Result<ArrayRef> {
    map_standings(args, |standing| i64::from(standing.peers.start) + 1)
}

fn dense_rank(args: &WindowArgs) -> Result<ArrayRef> {
    let mut rank = i64::from(args.surroundings.ranks_before);
    map_standings(args, |standing| {
        if standing.position == 0 {
            rank = 1;
        } else {
            rank += i64::from(standing.position == standing.peers.start);
        }
        rank
    })
}

fn percent_rank(args: &WindowArgs) -> Result<ArrayRef> {
    map_standings(args, |standing| {
        let other_rows = standing.partition_size - 1;
        f64::from(standing.peers.start) / f64::from(other_rows.max(1))
    })
}

fn cumulative_distribution(args: &WindowArgs) -> Result<ArrayRef> {
    map_standings(args, |standing| {
        f64::from(standing.peers.end) / f64::from(standing.partition_size)
    })
}

fn ntile(args: &WindowArgs) -> Result<ArrayRef> {
    let tile_counts = integers_or_one(args, 0);
    map_standings(args, |standing| {
        let tile_count = tile_counts(standing.row)?;
        Some(tile_of(&standing, tile_count))
    })
}

/// The first tiles take one more row each, until none is left over: 10 rows in 4 tiles are 3, 3, 2,
/// 2.
#[inline]
fn tile_of(standing: &Standing, tile_count: i64) -> Result<i64> {
    if tile_count <= 0 {
        return Err(Error::value("ntile needs a number above 0"));
    }
    let position = i64::from(standing.position);
    let rows = i64::from(standing.partition_size);
    let tile_count = tile_count.min(rows);
    let small_size = rows / tile_count;
    let large_tiles = rows % tile_count;
    let index = if position < large_tiles * (small_size + 1) {
        position / (small_size + 1)
    } else {
        (position - large_tiles) / small_size
    };
    Ok(index + 1)
}

/// The rows that a value may be taken from.
fn candidates(args: &WindowArgs) -> Counted {
    if args.ignore_nulls {
        Counted::not_null(&args.values[0])
    } else {
        Counted::new(None)
    }
}

/// Where a positive offset leads.
#[derive(Clone, Copy)]
enum Toward {
    Start,
    End,
}

/// `lag` or `lead`.
fn shift(args: &WindowArgs, toward: Toward) -> Result<ArrayRef> {
    let written_offsets = integers_or_one(args, 1);
    let offset_of = |row: usize| match toward {
        Toward::Start => written_offsets(row).map(i64::saturating_neg),
        Toward::End => written_offsets(row),
    };
    let candidates = candidates(args);
    let source_of = |(row, partition): (usize, &Range<u32>)| {
        row_at_offset(&candidates, partition, row as u32, offset_of(row)?)
    };
    let sources: UInt32Array = args.partitions.iter().enumerate().map(source_of).collect();

    // A row that found no source looked as far as an end of its partition. If only a slice of that
    // is at hand, the source may lie beyond.
    for row in args.surroundings.wanted.clone() {
        if sources.is_null(row)
            && let Some(offset) = offset_of(row)
        {
            let partition = &args.partitions[row];
            let edge = if offset > 0 {
                partition.end
            } else {
                partition.start
            };
            args.surroundings.reach(edge, sources.len());
        }
    }

    let shifted = take(&args.values[0], &sources)?;
    let Some(fallback) = args.values.get(2) else {
        return Ok(shifted);
    };
    let is_past_end = |row| sources.is_null(row) && offset_of(row).is_some();
    let falls_back: BooleanArray = (0..sources.len()).map(is_past_end).collect();
    Ok(zip(&falls_back, fallback, &shifted)?)
}

/// The candidate that is `offset` candidates after `row`, or before it if that is negative.
#[inline]
fn row_at_offset(
    candidates: &Counted,
    partition: &Range<u32>,
    row: u32,
    offset: i64,
) -> Option<u32> {
    if offset == 0 {
        return Some(row);
    }
    let skipped = offset.unsigned_abs() as usize - 1;
    let number = if offset > 0 {
        candidates.within(&(row + 1..partition.end)).nth(skipped)
    } else {
        candidates.within(&(partition.start..row)).nth_back(skipped)
    };
    Some(candidates.row(number?))
}

fn first_value(args: &WindowArgs) -> Result<ArrayRef> {
    value_from_frame(args, |mut frame, _| frame.next())
}

fn last_value(args: &WindowArgs) -> Result<ArrayRef> {
    value_from_frame(args, |mut frame, _| frame.next_back())
}

fn nth_value(args: &WindowArgs) -> Result<ArrayRef> {
    let positions = integers_or_one(args, 1);
    value_from_frame(args, |mut frame, row| {
        let position = usize::try_from(positions(row)?).ok()?;
        frame.nth(position.checked_sub(1)?)
    })
}

/// `choose` is given the numbers of the candidates in a row's frame, and the row, and picks one
/// number.
fn value_from_frame(
    args: &WindowArgs,
    choose: impl Fn(Range<u32>, usize) -> Option<u32>,
) -> Result<ArrayRef> {
    let candidates = candidates(args);
    let frames = (args.frames)()?;
    let source_of = |(row, frame): (usize, &Range<u32>)| {
        let number = choose(candidates.within(frame), row)?;
        Some(candidates.row(number))
    };
    let sources: UInt32Array = frames.iter().enumerate().map(source_of).collect();
    take(&args.values[0], &sources)
}
