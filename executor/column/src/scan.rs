//! Where a job's rows come from. A [`SplitSource`] cuts a table into [`Split`]s and reads them; a [`Scan`] is one
//! map's use of it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow::buffer::{BooleanBuffer, Buffer};
use mrsql_base::report::StageCounters;
use mrsql_base::{Context, Result};
use mrsql_planner::expr::ColumnSet;
use mrsql_planner::job::{Map, StageId, Step};
use mrsql_planner::{Column, Expr};
use serde::{Deserialize, Serialize};

use crate::sift::KeyFilter;
use crate::{Batch, Emit};

pub type Splits<'a, T> = Box<dyn Iterator<Item = Result<T>> + Send + 'a>;

/// A table as the engine knows it.
pub trait SplitSource: Send + Sync {
    /// The splits in input order. Some that cannot pass the scan's conditions may be left out.
    fn splits<'a>(&'a self, scan: &'a Scan) -> Result<Splits<'a, Split>>;

    fn read(&self, scan: &Scan, piece: Piece, emit: Emit) -> Result<()>;

    /// The scan's conditions and key filters as tests, if the source applies them itself. It then gives only the rows
    /// that pass, and only the columns that are needed after them.
    fn tests(&self, _scan: &Scan) -> Result<Option<Vec<Test>>> {
        Ok(None)
    }

    /// The least that is worth reading of a piece for a sample, in the units of its range.
    fn smallest_glimpse(&self) -> u64 {
        u64::MAX
    }

    /// Whether every record must be accounted for.
    fn must_read_all(&self) -> bool {
        false
    }
}

/// The runtime filters that are made of earlier stages' keys.
pub trait KeyFilters: Sync {
    /// `None` if there are too many keys for a filter to pay.
    fn filter(&self, stage: StageId, key: &Expr) -> Result<Option<Arc<KeyFilter>>>;
}

/// Rows that the engine keeps, in memory or on disk, and that can be scanned as a table.
pub trait RowStore: Clone + Send + Sync + 'static {
    fn rows(&self) -> usize;

    fn bytes(&self) -> usize;

    /// The rows in order, in runs of about so many bytes.
    fn into_runs(self, bytes: usize) -> Vec<Self>;

    fn for_each(&self, context: &Context, emit: Emit) -> Result<()>;

    /// All the rows as one batch, unless there are none.
    fn load(&self) -> Result<Option<Batch>>;
}

pub struct Test {
    /// Positions among the scan's columns.
    pub columns: Vec<usize>,
    pub check: Check,
}

pub enum Check {
    Terms(Predicate),
    Keys(Arc<KeyFilter>),
}

/// Which rows of a batch pass.
pub type Predicate = Box<dyn Fn(&Batch) -> Result<BooleanBuffer> + Send + Sync>;

/// Whole records, ending in a line break.
#[derive(Clone)]
pub struct Chunk {
    /// Where it starts in the file's text.
    pub offset: u64,
    pub bytes: Buffer,
    pub ends_file: bool,
}

impl Chunk {
    /// The text with `?` for each byte that is not UTF-8, and where those were. A decoder leaves a mark of its own
    /// for such bytes, if the text `is_transcoded`.
    pub fn mended(&self, is_transcoded: bool) -> (Buffer, Vec<usize>) {
        let (mut bytes, mut places) = (Vec::with_capacity(self.bytes.len()), vec![]);
        for part in self.bytes.utf8_chunks() {
            bytes.extend_from_slice(part.valid().as_bytes());
            places.extend((!part.invalid().is_empty()).then_some(bytes.len()));
            bytes.resize(bytes.len() + part.invalid().len(), b'?');
        }
        places.extend(
            is_transcoded
                .then(|| memchr::memmem::find_iter(&bytes, "\u{fffd}"))
                .into_iter()
                .flatten(),
        );
        (bytes.into(), places)
    }
}

/// What one call of a map reads.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Split {
    pub pieces: Vec<Piece>,
}

/// A range of one part of a source: bytes of a text file, or rows of anything else.
#[derive(Clone, Serialize, Deserialize)]
pub struct Piece {
    pub part: usize,
    pub range: Range<u64>,
    /// About how much there is to read.
    pub bytes: usize,
    /// The text itself, where it had to be read in order to be cut.
    #[serde(skip)]
    pub chunk: Option<Chunk>,
}

impl Piece {
    pub fn new(part: usize, range: Range<u64>, bytes: usize) -> Piece {
        Piece {
            part,
            range,
            bytes,
            chunk: None,
        }
    }

    /// The piece in parts of at most so many bytes.
    pub fn cut(self, bytes: usize) -> impl Iterator<Item = Piece> {
        let count = self.bytes.div_ceil(bytes).max(1);
        let step = (self.range.end - self.range.start)
            .div_ceil(count as u64)
            .max(1);
        let part = move |start: u64| {
            Piece::new(
                self.part,
                start..self.range.end.min(start + step),
                self.bytes / count,
            )
        };
        (self.range.start..self.range.end)
            .step_by(step as usize)
            .map(part)
    }
}

impl Split {
    pub fn bytes(&self) -> usize {
        self.pieces.iter().map(|piece| piece.bytes).sum()
    }

    /// Puts small neighbours together, so that many small files do not make as many splits.
    pub fn pack(pieces: impl IntoIterator<Item = Piece>, bytes: usize) -> Vec<Split> {
        let (mut splits, mut total): (Vec<Split>, _) = (vec![], 0);
        for piece in pieces {
            total += piece.bytes;
            match splits.last_mut() {
                Some(last) if total <= bytes => last.pieces.push(piece),
                _ => {
                    total = piece.bytes;
                    splits.push(Split {
                        pieces: vec![piece],
                    });
                }
            }
        }
        splits
    }
}

pub struct Scan<'a> {
    source: &'a dyn SplitSource,
    pub table: usize,
    /// The columns to give, each with its position in the table.
    pub columns: &'a [(usize, Column)],
    /// What the map will ask of the rows first. A source may use these to read less.
    pub conditions: Vec<&'a Expr>,
    pub key_filters: Vec<(&'a Column, Arc<KeyFilter>)>,
    /// The same as tests, if the source applies them itself.
    pub tests: Vec<Test>,
    /// The columns that reach the map's other steps, by their positions in `columns`, and those steps.
    pub given: Vec<usize>,
    steps: &'a [Step],
    pub context: &'a Context<'a>,
    pub counters: &'a StageCounters,
    is_planned: AtomicBool,
    /// The splits to read, if not all.
    assigned: Option<Vec<Split>>,
}

impl<'a> Scan<'a> {
    /// `output` is what the map must give in the end.
    pub fn new(
        source: &'a dyn SplitSource,
        table: usize,
        map: &'a Map,
        output: &[Column],
        sides: &dyn KeyFilters,
        context: &'a Context,
        counters: &'a StageCounters,
    ) -> Result<Scan<'a>> {
        let (mut conditions, mut key_filters, mut tested) = (vec![], vec![], 0);
        for step in &map.steps {
            match step {
                Step::Filter(terms) => conditions.extend(terms),
                Step::Sift { column, stage, key } => {
                    key_filters.extend(sides.filter(*stage, key)?.map(|filter| (column, filter)))
                }
                _ => break,
            }
            tested += 1;
        }
        let columns = map.columns.as_slice();
        let (tests, given, steps, is_planned) = (
            vec![],
            (0..columns.len()).collect(),
            &map.steps,
            AtomicBool::new(false),
        );
        let mut scan = Scan {
            source,
            table,
            columns,
            conditions,
            key_filters,
            tests,
            given,
            steps,
            context,
            counters,
            is_planned,
            assigned: None,
        };
        if let Some(tests) = source.tests(&scan)? {
            (scan.tests, scan.steps) = (tests, &map.steps[tested..]);
            let wanted = wanted_columns(scan.steps, output).swap_remove(0);
            scan.given.retain(|at| wanted.contains(&columns[*at].1));
        }
        Ok(scan)
    }

    /// The columns of the scan's batches, and the steps of its map that are still to be taken.
    pub fn rest(&self) -> (Vec<Column>, &'a [Step]) {
        (
            self.given
                .iter()
                .map(|at| self.columns[*at].1.clone())
                .collect(),
            self.steps,
        )
    }

    pub fn only(self, splits: Option<Vec<Split>>) -> Scan<'a> {
        Scan {
            assigned: splits,
            ..self
        }
    }

    pub fn splits(&self) -> Result<Splits<'_, Split>> {
        self.assigned.as_ref().map_or_else(
            || self.source.splits(self),
            |splits| Ok(Box::new(splits.iter().cloned().map(Ok))),
        )
    }

    pub fn read(&self, split: Split, emit: Emit) -> Result<()> {
        split
            .pieces
            .into_iter()
            .try_for_each(|piece| self.source.read(self, piece, emit))
    }

    /// Whether a `LIMIT` may not stop the scan, since every record must be accounted for.
    pub fn must_read_all(&self) -> bool {
        self.source.must_read_all()
    }

    /// Parts from across a split that hold about this share of it, and the share that they really hold.
    pub fn glimpses(&self, split: &Split, share: f64) -> (Split, f64) {
        const MOST_PER_PIECE: u64 = 16;
        let (mut pieces, mut read, mut all) = (vec![], 0, 0);
        for piece in &split.pieces {
            let (length, smallest) = (
                piece.range.end - piece.range.start,
                self.source.smallest_glimpse(),
            );
            let wanted = ((length as f64 * share) as u64).max(smallest).min(length);
            let count = (wanted / smallest).clamp(1, MOST_PER_PIECE);
            let starts = (0..count).map(|at| piece.range.start + length / count * at);
            pieces.extend(
                starts.map(|start| Piece::new(piece.part, start..start + wanted / count, 0)),
            );
            (read, all) = (read + wanted, all + length);
        }
        (Split { pieces }, read.max(1) as f64 / all.max(1) as f64)
    }

    /// Notes how much there is to read, and gives the size of split that keeps every task busy with it.
    pub fn plan(&self, bytes: usize) -> usize {
        const SMALLEST_SPLIT: usize = 256_000;
        if !self.is_planned.swap(true, Relaxed) {
            self.counters.work.add(bytes);
        }
        let sizes = self.context.sizes();
        (bytes / (8 * sizes.tasks))
            .max(SMALLEST_SPLIT)
            .min(sizes.split_bytes)
    }
}

/// The columns that must be there before each step, and after the last.
pub fn wanted_columns(steps: &[Step], output: &[Column]) -> Vec<ColumnSet> {
    let mut wanted = vec![output.iter().cloned().collect()];
    steps
        .iter()
        .rev()
        .for_each(|step| wanted.push(step.needs(&wanted[wanted.len() - 1])));
    wanted.reverse();
    wanted
}
