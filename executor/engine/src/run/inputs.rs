//! Cuts a map's input into splits.
//!
//! A table's scan makes its own splits. An earlier stage's output is in partitions already, and each
//! is a split. The two sides of a shuffled join are paired up here, since only now are both known.

use std::sync::Arc;

use mrsql_base::report::StageCounters;
use mrsql_base::{Result, locked};
use mrsql_column::scan::{Scan, Splits};
use mrsql_planner::job::{Input, Join, Map, Shuffle, StageId};

use super::outputs::Outputs;
use super::rebalance::{Consumer, JoinPairer, Reshuffler, Target};
use super::split::{Split, SplitRows};
use crate::shuffle::Partition;

/// What one stage's maps can read.
pub struct StageInputs<'a> {
    pub id: StageId,
    pub outputs: &'a Outputs<'a>,
    /// The counters of every stage.
    pub counters: &'a [Arc<StageCounters>],
}

impl StageInputs<'_> {
    /// The splits, in input order, of the map at this position. `scan` is its scan, if it has one.
    pub fn splits<'s>(&self, map: usize, scan: Option<&'s Scan>) -> Result<Splits<'s, Split>> {
        let split_of = move |rows| Split { map, rows };
        if let Some(scan) = scan {
            // A table may have very many splits, so they are made only as they are taken.
            let parts = scan.splits()?;
            let splits = parts.map(move |part| Ok(split_of(SplitRows::Table(part?))));
            return Ok(Box::new(splits));
        }
        let parts = self.stored_parts(&self.outputs.job.stages[self.id].maps[map])?;
        Ok(Box::new(parts.into_iter().map(split_of).map(Ok)))
    }

    fn stored_parts(&self, map: &Map) -> Result<Vec<SplitRows>> {
        let stages = &self.outputs.job.stages;
        match map.input {
            Input::Stage(input) => {
                if let Some(join) = map.shuffled_join(stages) {
                    return self.join_pairs(input, join);
                }
                let shuffle = &stages[input].shuffle;
                let partitions = match shuffle {
                    Shuffle::None => self.runs(self.outputs.rows(input)?.clone()),
                    _ => self.outputs.partitions(input)?.to_vec(),
                };
                Ok(self.group_partitions(&partitions, shuffle, map))
            }
            Input::Rounds { anchor, all } => {
                let rounds = &self.outputs.rounds[anchor];
                let first = if all { 0 } else { rounds.len() - 1 };
                let runs = self.runs(Partition::chained(&rounds[first..]));
                Ok(self.group_partitions(&runs, &Shuffle::None, map))
            }
            Input::Values(_) | Input::Scan(_) => Ok(vec![SplitRows::Values]),
        }
    }

    /// Rows that were not shuffled can be cut anywhere.
    fn runs(&self, rows: Partition) -> Vec<Partition> {
        let target = Target::new(rows.bytes(), Consumer::Sequential, self.outputs.context);
        rows.into_runs(target.bytes)
    }

    /// Makes each partition a split, unless the map runs a program. That is started once for each
    /// split and must see all the rows of a key, so it gets a whole reducer's, or a whole sort's.
    fn group_partitions(
        &self,
        partitions: &[Partition],
        shuffle: &Shuffle,
        map: &Map,
    ) -> Vec<SplitRows> {
        let bytes = partitions.iter().map(Partition::bytes).sum();
        self.counters[self.id].work.add(bytes);

        let runs_a_program = map.runs_a_program();
        let share_a_split = |one: &Partition, next: &Partition| match shuffle {
            Shuffle::Range { .. } | Shuffle::Gather => runs_a_program,
            Shuffle::Distribute { .. } => runs_a_program && one.reducer == next.reducer,
            _ => false,
        };
        partitions
            .chunk_by(share_a_split)
            .map(|group| SplitRows::Partitions(group.to_vec()))
            .collect()
    }

    fn join_pairs(&self, left: StageId, join: &Join) -> Result<Vec<SplitRows>> {
        let left_counters = &self.counters[left];
        let pairer = JoinPairer {
            join,
            left_columns: &self.outputs.job.stages[left].columns,
            reshuffler: Reshuffler::new(self.outputs.context, left_counters),
        };
        let left_rows = self.outputs.rows(left)?.clone();
        let right_rows = self.outputs.rows(join.stage)?.clone();
        let pairs = pairer.pair(left_rows, right_rows)?;

        let mut row_counts = vec![];
        for pair in &pairs {
            row_counts.push(pair.probe.rows() + pair.build.rows());
            self.counters[self.id].work.add(pair.probe.bytes());
        }
        *locked(&left_counters.partition_rows) = row_counts;
        Ok(pairs.into_iter().map(SplitRows::Join).collect())
    }
}
