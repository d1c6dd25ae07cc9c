//! A table of text files, as the planner and the engine see it.
//!
//! A [`TextSource`] never changes once it is shared. When a guess proves wrong, [`Source::revised`] makes a new one that
//! knows better. Its methods for the larger jobs are in `survey`, `splits` and `scan`.

use std::sync::Arc;

use mrsql_base::error::Stop;
use mrsql_base::report::Reject;
use mrsql_base::{Context, Result};
use mrsql_column::Emit;
use mrsql_column::scan::{Piece, Scan, Split, SplitSource, Splits};
use mrsql_storage::files::DataFile;
use serde::{Deserialize, Serialize};

use super::chunks::Boundaries;
use super::evidence::Evidence;
use super::findings::Findings;
use super::options::TextOptions;
use super::part::{Part, open_parts};
use super::rejects::Rejects;
use super::schema::{SchemaBuilder, StoredColumn};
use crate::read::path_columns::Files;
use crate::read::source::{Excerpt, Guess, Profile, Source, Surveyor};
use crate::read::text_kind::TEXT;

/// A sample of less than a page of a file would cost as much to read as the page.
const SMALLEST_SAMPLE_BYTES: u64 = 4_096;

/// Text files as one table.
#[derive(Clone, Serialize, Deserialize)]
pub struct TextSource {
    /// The files, and the columns that come from their paths.
    pub(super) files: Files,
    /// The same files, with their layouts.
    pub(super) parts: Vec<Part>,
    pub(super) options: TextOptions,
    /// The columns that the files hold. They come first in the table.
    pub(super) columns: Vec<StoredColumn>,
    profile: Profile,
    /// Whether the columns were decided from all the text, and not from a sample.
    pub(super) is_surveyed: bool,
    /// Whether a line break has proved to lie inside a record.
    pub(super) spans_lines: bool,
    /// What this statement's scans have set aside.
    #[serde(skip)]
    pub(super) rejects: Arc<Rejects>,
}

impl TextSource {
    /// Finds each file's layout, and guesses the columns from a sample.
    pub fn open(files: Files, options: TextOptions, context: &Context) -> Result<TextSource> {
        let parts = open_parts(&files.list, &options)?;
        let mut source = TextSource {
            files,
            parts,
            options,
            columns: vec![],
            profile: Profile::default(),
            is_surveyed: false,
            spans_lines: false,
            rejects: Arc::default(),
        };
        let sample = source.sample(context)?;
        source.is_surveyed = sample.is_complete;
        source.profile.estimated_rows = sample.estimated_rows;
        source.decide_columns(sample.evidence, |key| sample.distinct.get(key).copied())?;
        Ok(source)
    }

    /// Decides each column's reading, and describes the table for the planner.
    fn decide_columns(
        &mut self,
        evidence: Evidence,
        distinct: impl Fn(&str) -> Option<f64>,
    ) -> Result<()> {
        let builder = SchemaBuilder {
            parts: &self.parts,
            options: &self.options,
            estimated_rows: self.profile.estimated_rows,
        };
        let mut schema = builder.build(evidence, distinct)?;
        self.files.complete(&mut schema.described)?;
        self.columns = schema.stored;
        self.profile.columns = schema.described;
        self.profile.row_oriented = true;
        self.profile.seekable = self.parts.iter().all(|part| self.is_seekable(part));
        self.profile.dialect = self.parts.first().map(|first| first.layout.describe());
        Ok(())
    }

    /// How the ends of a file's records are found.
    ///
    /// That any line break ends one is a guess for CSV, where it may lie inside quotes. A scan notices when its chunk
    /// ends in an open quote, and starts again. But a record that has been set aside cannot be taken back, so a table
    /// with rejects does not guess.
    pub(super) fn boundaries<'a>(&self, part: &'a Part) -> Boundaries<'a> {
        let layout = &part.layout;
        let must_not_guess = self.spans_lines || self.options.rejects.is_some();
        if layout.spans_lines || (layout.format.is_csv() && must_not_guess) {
            Boundaries::Exact(&layout.format)
        } else {
            Boundaries::AnyLine
        }
    }

    /// Whether a task can start anywhere in the file, without reading what comes before.
    pub(super) fn is_seekable(&self, part: &Part) -> bool {
        part.file.is_plain() && matches!(self.boundaries(part), Boundaries::AnyLine)
    }

    /// Where bad records are set aside, if anywhere.
    pub fn rejects_path(&self) -> Option<&str> {
        self.options
            .rejects
            .as_ref()
            .map(|rejects| rejects.path.as_str())
    }

    /// Hands over the records that have been set aside here, to be sent to the machine that runs the statement.
    pub fn take_rejects(&self) -> Findings {
        Findings {
            rejects: self.rejects.take(),
            ..Findings::default()
        }
    }

    /// Counts in what a task on another machine set aside.
    pub fn add_rejects(&self, findings: Findings) -> Result<()> {
        let limit = self
            .options
            .rejects
            .as_ref()
            .map_or(0, |rejects| rejects.limit);
        self.rejects.add_all(findings.rejects, limit, &self.parts)
    }

    /// Gives each record that has been set aside, in input order.
    pub fn rejects(&self, emit: &mut dyn FnMut(Reject) -> Result<()>) -> Result<()> {
        self.rejects.report(&self.parts, emit)
    }

    /// Whether something of this kind is still a guess.
    fn is_guessing(&self, guess: Guess) -> bool {
        match guess {
            Guess::Boundaries => !self.spans_lines,
            Guess::Types => !self.is_surveyed,
            // A header or a format names every column. Only records with keys can bring new ones later.
            Guess::Columns => {
                !self.is_surveyed && self.parts.iter().any(|part| part.layout.format.has_keys())
            }
        }
    }

    /// The estimate that the sample gave, which a survey does not repeat.
    fn distinct_values(&self, key: &str) -> Option<f64> {
        let index = self.columns.iter().position(|column| column.key == key)?;
        self.profile.columns[index].statistics().distinct
    }
}

impl SplitSource for TextSource {
    fn splits<'a>(&'a self, scan: &'a Scan) -> Result<Splits<'a, Split>> {
        // Every value fits a text column, so no scan would find out that one should have had another type.
        let mut scanned = scan
            .columns
            .iter()
            .filter_map(|(index, _)| self.columns.get(*index));
        if !self.is_surveyed && scanned.any(|column| column.reading.has_unsure_parts()) {
            return Err(Stop::WrongTypes { table: scan.table }.into());
        }
        let kept = self.files.kept(scan)?;
        let split_bytes = scan.plan(self.estimated_bytes(&kept));
        Ok(self.splits_of(&kept, split_bytes, scan.context))
    }

    fn read(&self, scan: &Scan, piece: Piece, emit: Emit) -> Result<()> {
        self.scan_piece(scan, piece, emit)
    }

    fn must_read_all(&self) -> bool {
        self.options.rejects.is_some()
    }

    fn smallest_sample(&self) -> u64 {
        SMALLEST_SAMPLE_BYTES
    }
}

impl Source for TextSource {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn excerpt(&self, parts: &[usize]) -> Result<Excerpt> {
        let excerpt = TextSource {
            files: self.files.only(parts)?,
            parts: parts
                .iter()
                .map(|index| self.parts[*index].clone())
                .collect(),
            options: self.options.clone(),
            columns: self.columns.clone(),
            profile: self.profile.clone(),
            is_surveyed: self.is_surveyed,
            spans_lines: self.spans_lines,
            rejects: Arc::default(),
        };
        Excerpt::of_files(TEXT, &excerpt)
    }

    fn revised(
        &self,
        guess: Guess,
        context: &Context,
        surveyor: Option<&dyn Surveyor>,
    ) -> Result<Option<Arc<dyn Source>>> {
        if !self.is_guessing(guess) {
            return Ok(None);
        }
        let mut revised = self.clone();
        revised.rejects = Arc::default();
        match guess {
            Guess::Boundaries => {
                revised.spans_lines = true;
                revised.profile.seekable = false;
            }
            Guess::Types | Guess::Columns => {
                let evidence = revised.survey(context, surveyor)?;
                revised.is_surveyed = true;
                revised.decide_columns(evidence, |key| self.distinct_values(key))?;
            }
        }
        Ok(Some(Arc::new(revised)))
    }

    fn files(&self) -> &[DataFile] {
        &self.files.list
    }
}
