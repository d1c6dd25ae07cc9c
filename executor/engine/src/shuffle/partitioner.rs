//! Says which bucket each row goes to.
//!
//! A [`Partitioner`] has one of a few rules. Each depends only on the row and on its position in the
//! input, so a row goes to the same bucket whichever task reads it, and however often.

use arrow::array::Array;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::Batch;
use mrsql_column::key::{hashes, keys_of, mix};
use mrsql_column::typed::values;
use mrsql_functions::eval::Evaluators;
use mrsql_planner::job::Join;
use mrsql_planner::{Column, Expr};

use super::position::InputPosition;
use super::split_points::SplitPoints;

/// Deals rows to buckets.
pub struct Partitioner {
    pub(crate) buckets: usize,
    /// The number, in the whole stage, of this process's split 0.
    first_split: usize,
    rule: Rule,
}

enum Rule {
    /// There is only one bucket.
    Single,
    Hash(HashRule),
    /// An integer key `k` goes to bucket `k mod buckets`, and NULL to bucket 0.
    Modulo(Evaluators),
    /// Whole splits take turns.
    RoundRobin,
    Range(Box<SplitPoints>),
}

struct HashRule {
    keys: Evaluators,
    /// How often the rows have been shuffled before. The hashes in a bucket all begin alike, so to
    /// split that bucket again they must be mixed anew.
    round: u64,
    spreads_nulls: Vec<bool>,
}

/// What rows are hashed by.
pub struct HashKeys<'a> {
    exprs: Vec<&'a Expr>,
    columns: &'a [Column],
    /// For each key, whether a row that has NULL there may go to any bucket. Empty if none may.
    spreads_nulls: Vec<bool>,
}

impl<'a> HashKeys<'a> {
    /// Keys of rows that have these columns. Equal keys meet, NULL included.
    pub fn new(exprs: impl IntoIterator<Item = &'a Expr>, columns: &'a [Column]) -> HashKeys<'a> {
        HashKeys {
            exprs: exprs.into_iter().collect(),
            columns,
            spreads_nulls: vec![],
        }
    }

    /// The same keys, as those of one side of a join. A row whose NULL matches nothing has no row to
    /// meet, so such rows are spread out instead of filling one bucket.
    pub fn for_join(self, join: &Join) -> HashKeys<'a> {
        HashKeys {
            spreads_nulls: join.keys.iter().map(|key| !key.nulls_match).collect(),
            ..self
        }
    }
}

impl Partitioner {
    /// Puts every row in one bucket.
    pub const SINGLE: Partitioner = Partitioner::new(1, Rule::Single);

    const fn new(buckets: usize, rule: Rule) -> Partitioner {
        Partitioner {
            buckets,
            first_split: 0,
            rule,
        }
    }

    /// Deals by the hash of the keys. `round` says how often the rows have been so dealt before.
    pub(crate) fn hash(
        keys: &HashKeys,
        round: u64,
        buckets: usize,
        clock: &Clock,
    ) -> Result<Partitioner> {
        let rule = HashRule {
            keys: Evaluators::new(keys.exprs.iter().copied(), keys.columns, clock)?,
            round,
            spreads_nulls: keys.spreads_nulls.clone(),
        };
        Ok(Partitioner::new(buckets, Rule::Hash(rule)))
    }

    /// Deals as `DISTRIBUTE BY` promises to.
    pub(crate) fn distribute(
        keys: &[Expr],
        buckets: usize,
        columns: &[Column],
        clock: &Clock,
    ) -> Result<Partitioner> {
        match keys {
            [] => Ok(Partitioner::new(buckets, Rule::RoundRobin)),
            [key] if key.ty.is_integer() => {
                let key = Evaluators::new(keys, columns, clock)?;
                Ok(Partitioner::new(buckets, Rule::Modulo(key)))
            }
            _ => Partitioner::hash(&HashKeys::new(keys, columns), 0, buckets, clock),
        }
    }

    /// Deals by ranges of the sort keys.
    pub fn range(points: SplitPoints) -> Partitioner {
        Partitioner::new(points.buckets(), Rule::Range(Box::new(points)))
    }

    /// The same, for a task whose split 0 is `first_split` of the whole stage.
    pub fn counting_from(self, first_split: usize) -> Partitioner {
        Partitioner {
            first_split,
            ..self
        }
    }

    /// Appends to `out` the bucket of each row of a batch that begins at `start`. With a single
    /// bucket there may be nothing to append.
    pub(super) fn assign(
        &self,
        batch: &Batch,
        mut start: InputPosition,
        out: &mut Vec<u16>,
    ) -> Result<()> {
        start.split += self.first_split;
        match &self.rule {
            Rule::Single => {}
            Rule::Hash(rule) => rule.assign(batch, start, self.buckets, out)?,
            Rule::Modulo(key) => {
                let columns = key.columns(batch)?;
                let buckets = self.buckets as i64;
                let bucket_of = |key: Option<i64>| key.unwrap_or(0).rem_euclid(buckets) as u16;
                out.extend(values::<i64>(&columns[0]).map(bucket_of));
            }
            Rule::RoundRobin => {
                let bucket = (start.split % self.buckets) as u16;
                out.resize(out.len() + batch.rows, bucket);
            }
            Rule::Range(points) => points.assign(batch, start, out)?,
        }
        Ok(())
    }
}

impl HashRule {
    fn assign(
        &self,
        batch: &Batch,
        start: InputPosition,
        buckets: usize,
        out: &mut Vec<u16>,
    ) -> Result<()> {
        let first = out.len();
        let columns = self.keys.columns(batch)?;
        let hashes = hashes(&keys_of(&columns)?, batch.rows);
        let round = self.round;
        out.extend(
            hashes
                .into_iter()
                .map(|hash| bucket_of(hash, round, buckets)),
        );

        for (column, &spreads_nulls) in columns.iter().zip(&self.spreads_nulls) {
            if spreads_nulls && let Some(validity) = column.nulls() {
                let is_null = !validity.inner();
                for row in is_null.set_indices() {
                    out[first + row] = ((start.split + start.row + row) % buckets) as u16;
                }
            }
        }
        Ok(())
    }
}

/// Reads the hash's upper half as a fraction of the buckets, which takes no division.
#[inline]
fn bucket_of(hash: u64, round: u64, buckets: usize) -> u16 {
    let hash = if round == 0 { hash } else { mix(hash ^ round) };
    (((hash >> 32) * buckets as u64) >> 32) as u16
}
