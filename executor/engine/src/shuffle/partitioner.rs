//! Says which bucket each row goes to.

use std::sync::Arc;

use arrow::array::Array;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::Batch;
use mrsql_column::key::{hashes, keys_of, mix};
use mrsql_column::typed::values;
use mrsql_functions::eval::Evaluators;
use mrsql_planner::{Column, Expr};

use super::SplitPoints;

pub struct Partitioner {
    pub buckets: usize,
    first_split: usize,
    rule: Rule,
}

enum Rule {
    Single,
    Hash {
        keys: Evaluators,
        /// Each time a partition is split again, other bits of the hash decide.
        level: u64,
        /// The keys in which NULL matches nothing. A row with such a NULL can go anywhere, so these are spread out.
        strict: Vec<bool>,
    },
    Modulo(Evaluators),
    BySplit,
    Range(Arc<SplitPoints>),
}

impl Partitioner {
    pub const SINGLE: Partitioner = Partitioner {
        buckets: 1,
        first_split: 0,
        rule: Rule::Single,
    };

    pub fn hash(
        keys: &[Expr],
        strict: Vec<bool>,
        level: u64,
        buckets: usize,
        columns: &[Column],
        clock: &Clock,
    ) -> Result<Partitioner> {
        Ok(Partitioner {
            buckets,
            first_split: 0,
            rule: Rule::Hash {
                keys: Evaluators::new(keys, columns, clock)?,
                level,
                strict,
            },
        })
    }

    pub fn distribute(
        keys: &[Expr],
        buckets: usize,
        columns: &[Column],
        clock: &Clock,
    ) -> Result<Partitioner> {
        match keys {
            [] => Ok(Partitioner {
                buckets,
                first_split: 0,
                rule: Rule::BySplit,
            }),
            [key] if key.ty.is_integer() => Ok(Partitioner {
                buckets,
                first_split: 0,
                rule: Rule::Modulo(Evaluators::new(keys, columns, clock)?),
            }),
            _ => Partitioner::hash(keys, vec![], 0, buckets, columns, clock),
        }
    }

    pub fn range(points: SplitPoints) -> Partitioner {
        Partitioner {
            buckets: points.buckets(),
            first_split: 0,
            rule: Rule::Range(Arc::new(points)),
        }
    }

    /// For a task whose split 0 is this one of the whole stage.
    pub fn counting_from(self, first_split: usize) -> Partitioner {
        Partitioner {
            first_split,
            ..self
        }
    }

    /// Adds the buckets of a batch that starts at this row of this split.
    pub fn assign(
        &self,
        batch: &Batch,
        (split, first_row): (usize, usize),
        out: &mut Vec<u16>,
    ) -> Result<()> {
        let (first, split) = (out.len(), self.first_split + split);
        match &self.rule {
            Rule::Single => {}
            Rule::BySplit => out.resize(first + batch.rows, (split % self.buckets) as u16),
            Rule::Range(points) => points.assign(batch, (split, first_row), out)?,
            Rule::Modulo(key) => {
                out.extend(
                    values::<i64>(&key.columns(batch)?[0])
                        .map(|key| key.unwrap_or(0).rem_euclid(self.buckets as i64) as u16),
                );
            }
            Rule::Hash {
                keys,
                level,
                strict,
            } => {
                let columns = keys.columns(batch)?;
                let bucket = |hash: u64| {
                    (((if *level == 0 { hash } else { mix(hash ^ level) } >> 32)
                        * self.buckets as u64)
                        >> 32) as u16
                };
                out.extend(
                    hashes(&keys_of(&columns)?, batch.rows)
                        .into_iter()
                        .map(bucket),
                );
                for nulls in columns
                    .iter()
                    .zip(strict)
                    .filter_map(|(column, strict)| column.nulls().filter(|_| *strict))
                {
                    (!nulls.inner()).set_indices().for_each(|row| {
                        out[first + row] = ((split + first_row + row) % self.buckets) as u16
                    });
                }
            }
        }
        Ok(())
    }
}
