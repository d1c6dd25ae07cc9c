//! Names the key that makes a shuffle uneven, so that the user can be told.
//!
//! If one bucket is far larger than the mean, and most of its first rows have one key, then that key
//! is taken to be the cause. Nothing that the job does depends on the answer.

use arrow::array::ArrayRef;
use mrsql_base::report::StageCounters;
use mrsql_base::time::Clock;
use mrsql_base::{Context, Result, locked};
use mrsql_column::Batch;
use mrsql_column::key::keys_of;
use mrsql_column::key_table::KeyTable;
use mrsql_column::spell::Speller;
use mrsql_functions::eval::Evaluators;
use mrsql_planner::Expr;
use mrsql_planner::job::{Shuffle, Stage};

use crate::shuffle::Partition;

/// A bucket with fewer rows than this holds nobody up.
const MIN_SKEWED_ROWS: usize = 10_000;
/// How many times the mean a bucket must be to count as skewed.
const SKEW_FACTOR: usize = 3;
const SAMPLE_ROWS: usize = 1_000;

/// Puts text such as `country = US` in the stage's counters, if one key fills a bucket.
pub fn note_heavy_key(
    stage: &Stage,
    shuffled: &Partition,
    context: &Context,
    counters: &StageCounters,
) -> Result<()> {
    let (Shuffle::Hash { keys, .. } | Shuffle::Distribute { keys, .. }) = &stage.shuffle else {
        return Ok(());
    };
    if keys.is_empty() {
        return Ok(());
    }
    let Some(sample) = sample_of_skewed_bucket(shuffled)? else {
        return Ok(());
    };
    let clock = &context.clock;
    let key_columns = Evaluators::new(keys, &stage.columns, clock)?.columns(&sample)?;
    let heavy_row = row_with_majority_key(&key_columns, sample.rows)?;
    *locked(&counters.heavy_key) = heavy_row.map(|row| describe(keys, &key_columns, row, clock));
    Ok(())
}

fn sample_of_skewed_bucket(shuffled: &Partition) -> Result<Option<Batch>> {
    let buckets = shuffled.buckets().map(|bucket| shuffled.bucket(bucket));
    let Some(largest) = buckets.max_by_key(Partition::rows) else {
        return Ok(None);
    };
    let far_above_mean = SKEW_FACTOR * shuffled.rows() / shuffled.buckets().len();
    if largest.rows() < far_above_mean.max(MIN_SKEWED_ROWS) {
        return Ok(None);
    }
    match largest.limited(0..SAMPLE_ROWS).into_blocks().first() {
        Some(first_block) => first_block.load(),
        None => Ok(None),
    }
}

/// A row whose key more than half of the rows have.
fn row_with_majority_key(key_columns: &[ArrayRef], rows: usize) -> Result<Option<usize>> {
    let group_of_row = KeyTable::default().insert(&keys_of(key_columns)?, rows);
    let mut group_sizes = vec![0; rows];
    for &group in &group_of_row {
        group_sizes[group as usize] += 1;
    }
    let is_majority = |group: &u32| 2 * group_sizes[*group as usize] > rows;
    Ok(group_of_row.iter().position(is_majority))
}

fn describe(keys: &[Expr], key_columns: &[ArrayRef], row: usize, clock: &Clock) -> String {
    let mut equations = vec![];
    for (key, column) in keys.iter().zip(key_columns) {
        let speller = Speller::new(column, &key.ty, clock);
        if speller.is_null(row) {
            equations.push(format!("{key} = NULL"));
        } else {
            equations.push(format!("{key} = {}", speller.text(row)));
        }
    }
    equations.join(", ")
}
