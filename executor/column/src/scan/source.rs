//! A table as the engine sees it, and one map's scan of it.
//!
//! The filters at the start of a map are offered to the source, which can do one of two things.
//! It can use them as hints, say to skip files, and the map still applies them. Or it can apply
//! them itself, as [`Test`]s: those steps then leave the map, and so do the columns that only they
//! needed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result};
use mrsql_planner::expr::ColumnSet;
use mrsql_planner::job::{Map, Step};
use mrsql_planner::{Column, Expr};

use super::filters::{KeyFilters, Test};
use super::split::{Piece, Split, Splits};
use crate::batch::Emit;
use crate::runtime_filter::KeyFilter;

/// With this many splits for each task, tasks that run at different speeds still end together.
const SPLITS_PER_TASK: usize = 8;

/// Below this, starting a split costs more than sharing the work saves.
const SMALLEST_SPLIT_BYTES: usize = 256_000;

/// A sample reads each piece in at most this many places.
const MOST_SAMPLES_PER_PIECE: u64 = 16;

/// A table that can be read in splits.
pub trait SplitSource: Send + Sync {
    /// The splits in input order. Some that cannot pass the scan's conditions may be left out.
    fn splits<'a>(&'a self, scan: &'a Scan) -> Result<Splits<'a, Split>>;

    /// Emits one piece's rows in order, with the columns that the scan is to be given.
    fn read(&self, scan: &Scan, piece: Piece, emit: Emit) -> Result<()>;

    /// The scan's conditions and key filters as tests, if the source applies them itself. It must
    /// then give only the rows that pass.
    fn tests(&self, _scan: &Scan) -> Result<Option<Vec<Test>>> {
        Ok(None)
    }

    /// The least that is worth reading of a piece for a sample, in the units of its range. By
    /// default, a piece is read whole.
    fn smallest_sample(&self) -> u64 {
        u64::MAX
    }

    /// Whether every record must be accounted for, as when bad ones are set aside.
    fn must_read_all(&self) -> bool {
        false
    }
}

/// One map's use of a source. All the map's tasks share it.
pub struct Scan<'a> {
    source: &'a dyn SplitSource,
    /// The table's number in its statement.
    pub table: usize,
    /// The columns that the map uses, each with its position in the table.
    pub columns: &'a [(usize, Column)],
    /// The terms of the filters that the map starts with. A source may use them to read less.
    pub conditions: Vec<&'a Expr>,
    /// The runtime filters that the map starts with, each with the column that it tests.
    pub key_filters: Vec<(&'a Column, Arc<KeyFilter>)>,
    /// The conditions and key filters as tests, if the source applies them itself.
    pub tests: Vec<Test>,
    /// The columns that the source must give, by their positions in `columns`.
    pub given: Vec<usize>,
    /// The map's steps that the source does not take for it.
    remaining_steps: &'a [Step],
    /// The statement's settings, clock and memory.
    pub context: &'a Context<'a>,
    /// Where the source counts what it has read.
    pub counters: &'a StageCounters,
    /// Whether the size of the input has been added to the counters. It may be cut into splits
    /// twice, once to be sampled and once to be read.
    is_counted: AtomicBool,
    /// The splits to read, if not all.
    assigned_splits: Option<Vec<Split>>,
}

impl<'a> Scan<'a> {
    /// The scan of a map that must give the columns `output` in the end.
    pub fn new(
        source: &'a dyn SplitSource,
        table: usize,
        map: &'a Map,
        output: &[Column],
        key_filters: &dyn KeyFilters,
        context: &'a Context,
        counters: &'a StageCounters,
    ) -> Result<Scan<'a>> {
        let mut scan = Scan {
            source,
            table,
            columns: &map.columns,
            conditions: vec![],
            key_filters: vec![],
            tests: vec![],
            given: (0..map.columns.len()).collect(),
            remaining_steps: &map.steps,
            context,
            counters,
            is_counted: AtomicBool::new(false),
            assigned_splits: None,
        };
        let later_steps = scan.add_leading_filters(&map.steps, key_filters)?;
        if let Some(tests) = source.tests(&scan)? {
            scan.tests = tests;
            scan.remaining_steps = later_steps;
            let wanted = &wanted_columns(later_steps, output)[0];
            scan.given.retain(|index| {
                let (_, column) = &map.columns[*index];
                wanted.contains(column)
            });
        }
        Ok(scan)
    }

    /// Notes the filters that the steps start with, and gives the steps after them.
    fn add_leading_filters(
        &mut self,
        steps: &'a [Step],
        key_filters: &dyn KeyFilters,
    ) -> Result<&'a [Step]> {
        for (index, step) in steps.iter().enumerate() {
            match step {
                Step::Filter(terms) => self.conditions.extend(terms),
                Step::RuntimeFilter { column, stage, key } => {
                    if let Some(filter) = key_filters.filter(*stage, key)? {
                        self.key_filters.push((column, filter));
                    }
                }
                _ => return Ok(&steps[index..]),
            }
        }
        Ok(&[])
    }

    /// The columns of the scan's batches, and the steps of its map that are still to be taken.
    pub fn rest(&self) -> (Vec<Column>, &'a [Step]) {
        let columns = self.given.iter().map(|index| {
            let (_, column) = &self.columns[*index];
            column.clone()
        });
        (columns.collect(), self.remaining_steps)
    }

    /// Limits the scan to these splits, if any are given: one machine's share of a cluster's work.
    pub fn only(self, splits: Option<Vec<Split>>) -> Scan<'a> {
        Scan {
            assigned_splits: splits,
            ..self
        }
    }

    /// The splits to read, in input order.
    pub fn splits(&self) -> Result<Splits<'_, Split>> {
        match &self.assigned_splits {
            Some(splits) => Ok(Box::new(splits.iter().cloned().map(Ok))),
            None => self.source.splits(self),
        }
    }

    /// Emits a split's rows in order.
    pub fn read(&self, split: Split, emit: Emit) -> Result<()> {
        for piece in split.pieces {
            self.source.read(self, piece, emit)?;
        }
        Ok(())
    }

    /// Whether a `LIMIT` may not stop the scan, since every record must be accounted for.
    pub fn must_read_all(&self) -> bool {
        self.source.must_read_all()
    }

    /// A sample of a split: short ranges from all over it, which hold about this share of it.
    /// Also gives the share that they really hold, which is more where pieces are small.
    pub fn sample(&self, split: &Split, share: f64) -> (Split, f64) {
        let shortest = self.source.smallest_sample();
        let mut sample = Split::default();
        let mut sampled_length = 0;
        let mut whole_length = 0;
        for piece in &split.pieces {
            let length = piece.length();
            let wanted = ((length as f64 * share) as u64).max(shortest).min(length);
            let places = (wanted / shortest).clamp(1, MOST_SAMPLES_PER_PIECE);
            for place in 0..places {
                let start = piece.range.start + length / places * place;
                let range = start..start + wanted / places;
                sample.pieces.push(Piece::new(piece.part, range, 0));
            }
            sampled_length += wanted;
            whole_length += length;
        }
        let real_share = sampled_length.max(1) as f64 / whole_length.max(1) as f64;
        (sample, real_share)
    }

    /// Notes how many bytes there are to read, for the display of progress, and gives the size of
    /// split that keeps every task busy with them.
    pub fn plan(&self, bytes: usize) -> usize {
        if !self.is_counted.swap(true, Relaxed) {
            self.counters.work.add(bytes);
        }
        let sizes = self.context.sizes();
        let even_share = bytes / (SPLITS_PER_TASK * sizes.tasks);
        even_share.max(SMALLEST_SPLIT_BYTES).min(sizes.split_bytes)
    }
}

/// The columns that must be there before each of the steps and, last, after them all.
pub fn wanted_columns(steps: &[Step], output: &[Column]) -> Vec<ColumnSet> {
    let mut wanted: Vec<ColumnSet> = vec![output.iter().cloned().collect()];
    for step in steps.iter().rev() {
        let after_step = &wanted[wanted.len() - 1];
        wanted.push(step.needs(after_step));
    }
    wanted.reverse();
    wanted
}
