//! Where a job's rows come from. A [`Source`] describes a table and cuts it into splits; a [`Scan`] is one map's use
//! of it.

mod computed;
mod files;
mod late;
mod parquet;
mod path_columns;
mod portion;
mod text;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mrsql_planner::job::{Map, Step};
use mrsql_planner::syntax::ColumnDefinition;
use mrsql_planner::{Column, Expr};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::column::Emit;
use crate::file_format::FileFormat;
use crate::operators::sift::KeyFilter;
use crate::operators::{Pipeline, Sides};
use crate::options::Options;
use crate::report::StageCounters;
use crate::run::{Context, Splits};

pub use computed::{Series, StoredRows};
pub use files::{Bytes, DataFile, Spools, list, list_if_any};
pub use path_columns::{NULL_FOLDER, partition_values};
pub use portion::{Excerpt, Portion};
pub use text::{Findings, TextSource};

/// More than a spreadsheet can hold.
pub const MAX_COLUMNS: usize = 20_000;

/// What the planner is told of a source.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    pub columns: Vec<Column>,
    pub estimated_rows: f64,
    pub row_oriented: bool,
    pub seekable: bool,
    pub dialect: Option<String>,
}

/// What a source is asked to put right.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guess {
    Types,
    Columns,
    Boundaries,
}

pub trait Source: Send + Sync {
    fn profile(&self) -> &Profile;

    /// The splits in input order. Some that cannot pass the scan's conditions may be left out.
    fn splits<'a>(&'a self, scan: &'a Scan) -> Result<Splits<'a, Split>>;

    fn read(&self, scan: &Scan, piece: Piece, emit: Emit) -> Result<()>;

    /// The table with only these parts, for another machine.
    fn excerpt(&self, parts: &[usize]) -> Result<Excerpt>;

    /// Whether its rows are nowhere but in this process.
    fn is_held_here(&self) -> bool {
        self.files().iter().all(DataFile::is_pipe)
    }

    /// Whether it gives only the rows that pass the scan's tests, and only the columns that are needed after them.
    fn applies_tests(&self) -> bool {
        false
    }

    /// The least that is worth reading of a piece for a sample, in the units of its range.
    fn smallest_glimpse(&self) -> u64 {
        u64::MAX
    }

    /// The same table, known instead of guessed. `None` if nothing of that kind was a guess.
    fn revised(&self, _guess: Guess, _context: &Context) -> Result<Option<Arc<dyn Source>>> {
        Ok(None)
    }

    fn files(&self) -> &[DataFile] {
        &[]
    }

    fn as_text(&self) -> Option<&TextSource> {
        None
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
    part: usize,
    range: Range<u64>,
    /// About how much there is to read.
    bytes: usize,
    /// The text itself, where it had to be read in order to be cut.
    #[serde(skip)]
    chunk: Option<text::Chunk>,
}

impl Piece {
    fn new(part: usize, range: Range<u64>, bytes: usize) -> Piece {
        Piece {
            part,
            range,
            bytes,
            chunk: None,
        }
    }

    /// The piece in parts of at most so many bytes.
    fn cut(self, bytes: usize) -> impl Iterator<Item = Piece> {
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
    fn pack(pieces: impl IntoIterator<Item = Piece>, bytes: usize) -> Vec<Split> {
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
    source: &'a dyn Source,
    table: usize,
    /// The columns to give, each with its position in the table.
    columns: &'a [(usize, Column)],
    /// What the map will ask of the rows first. A source may use these to read less.
    conditions: Vec<&'a Expr>,
    key_filters: Vec<(&'a Column, Arc<KeyFilter>)>,
    /// The same as tests, if the source applies them itself.
    tests: Vec<late::Test>,
    /// The columns that reach the map's other steps, by their positions in `columns`, and those steps.
    given: Vec<usize>,
    steps: &'a [Step],
    context: &'a Context<'a>,
    counters: &'a StageCounters,
    is_planned: AtomicBool,
    /// The splits to read, if not all.
    assigned: Option<Vec<Split>>,
}

impl<'a> Scan<'a> {
    /// `output` is what the map must give in the end.
    pub fn new(
        table: usize,
        map: &'a Map,
        output: &[Column],
        sides: &dyn Sides,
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
        let (source, columns) = (context.sources[table].as_ref(), map.columns.as_slice());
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
        if source.applies_tests() {
            (scan.tests, scan.steps) = (late::tests(&scan)?, &map.steps[tested..]);
            let wanted = Pipeline::wanted(scan.steps, output).swap_remove(0);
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
        self.source
            .as_text()
            .is_some_and(|text| text.rejects_path().is_some())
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
    fn plan(&self, bytes: usize) -> usize {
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

/// The columns that a table's definition gives its files, with those that name its folders last.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub stored: &'a [ColumnDefinition],
    pub partitions: &'a [ColumnDefinition],
}

/// Opens files as one table. Without a format, the first file's name and contents choose one.
pub fn open(
    files: Vec<DataFile>,
    format: Option<FileFormat>,
    mut options: Options,
    declared: Option<Declared>,
    context: &Context,
) -> Result<Arc<dyn Source>> {
    let named = options.text("format")?;
    let shape = named
        .as_deref()
        .filter(|_| matches!(format, Some(FileFormat::Log | FileFormat::Json)));
    let format = match (format, &named, files.first()) {
        (Some(format), ..) => Some(format),
        (_, Some(name), _) => Some(FileFormat::named(name)?),
        (.., Some(first)) if first.head(4)? == b"PAR1" => Some(FileFormat::Parquet),
        (.., first) => first.and_then(|first| FileFormat::of_path(&first.name)),
    };
    // Files are always matched by column name, and compression is told by their contents.
    let _ = (
        options.switch("union_by_name")?,
        options.text("compression")?,
        options.switch("auto_detect")?,
    );
    let files = path_columns::Files::new(
        files,
        &mut options,
        declared.map(|declared| declared.partitions),
    )?;
    let stored = declared.map(|declared| {
        declared
            .stored
            .iter()
            .map(|column| (column.name.clone(), column.ty.clone()))
            .collect()
    });
    Ok(match format {
        Some(FileFormat::Parquet) => {
            Arc::new(parquet::ParquetSource::open(files, options, stored)?)
        }
        _ => Arc::new(TextSource::open(
            files,
            text::TextOptions::new(format, shape, options, stored)?,
            context,
        )?),
    })
}
