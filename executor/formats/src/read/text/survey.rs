//! Gathers the evidence for a table's types.
//!
//! When a table is opened, a [`Sample`] is taken from the start of a few files. If that proves too little, a survey reads
//! all of every file, in parallel. Both cut chunks just as a scan does, and show each cell to its column's evidence. A
//! record that cannot be read says nothing here; a scan will report it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use mrsql_base::{Context, Result};
use mrsql_column::scan::{Chunk, Split, Splits};
use rayon::prelude::*;

use super::cells::{Cells, Records, SharedText};
use super::chunks::{Boundaries, Chunks};
use super::evidence::{Evidence, Place};
use super::file::HEAD_BYTES;
use super::findings::Findings;
use super::keyed::for_each_member;
use super::part::Part;
use super::source::TextSource;
use super::utf8::Mended;
use crate::read::source::{MAX_COLUMNS, Surveyor};

/// The sample is taken from up to so many files, spread evenly over the table.
const MAX_FILES_SAMPLED: usize = 8;
/// The size of a split in a survey on this machine.
const SURVEY_SPLIT_BYTES: usize = 1 << 20;
/// How many splits each task gets in one round of a survey, after which it is asked whether to go on.
const SPLITS_PER_TASK: usize = 4;

/// What the first rows of a few files show of a table.
pub(super) struct Sample {
    /// The evidence whose fields are the columns.
    pub evidence: Evidence,
    /// About how many different values each key has in the whole table.
    pub distinct: HashMap<String, f64>,
    /// About how many rows the whole table has.
    pub estimated_rows: f64,
    /// Whether the sample was all of the text.
    pub is_complete: bool,
}

impl TextSource {
    /// Reads the first chunk of a few files.
    pub(super) fn sample(&self, context: &Context) -> Result<Sample> {
        let mut findings = self.blank_findings();
        let mut is_complete = self.parts.len() <= MAX_FILES_SAMPLED;
        let mut sampled_rows = 0;
        let mut sampled_bytes = 0;
        let mut varieties = vec![];
        let step = self.parts.len().div_ceil(MAX_FILES_SAMPLED).max(1);
        for part in self.parts.iter().step_by(step) {
            context.interrupt.check()?;
            let boundaries = Boundaries::Exact(&part.layout.format);
            let mut chunks =
                Chunks::of_file(&part.file, part.layout.start, boundaries, HEAD_BYTES)?;
            let Some(chunk) = chunks.next().transpose()? else {
                continue;
            };
            is_complete &= chunk.ends_file;
            sampled_bytes += chunk.bytes.len();
            with_records(part, &chunk, |cut| {
                self.observe(cut, &mut findings);
                sampled_rows += cut.records.rows;
                if part.number == 0 {
                    varieties = cut.varieties();
                }
            });
        }

        let estimated_rows = if is_complete {
            sampled_rows as f64
        } else {
            let all_bytes: u64 = self
                .parts
                .iter()
                .map(|part| part.file.estimated_bytes())
                .sum();
            sampled_rows.max(1) as f64 * all_bytes as f64 / sampled_bytes.max(1) as f64
        };
        let mut distinct = HashMap::new();
        for (key, variety) in varieties {
            distinct.insert(key, variety.extrapolated_to(estimated_rows));
        }
        Ok(Sample {
            evidence: findings.evidence,
            distinct,
            estimated_rows,
            is_complete,
        })
    }

    /// The evidence from all the text, which a `surveyor` has other machines read. It may come to light on the way that
    /// records span lines; the survey then starts again, knowing that.
    pub(super) fn survey(
        &mut self,
        context: &Context,
        surveyor: Option<&dyn Surveyor>,
    ) -> Result<Evidence> {
        let mut findings = self.survey_once(context, surveyor)?;
        if findings.has_wrong_boundary && !self.spans_lines {
            self.spans_lines = true;
            findings = self.survey_once(context, surveyor)?;
        }
        Ok(findings.evidence)
    }

    fn survey_once(&self, context: &Context, surveyor: Option<&dyn Surveyor>) -> Result<Findings> {
        let parts: Vec<usize> = (0..self.parts.len()).collect();
        let mut all = self.blank_findings();
        if let Some(surveyor) = surveyor {
            let splits = self.splits_of(&parts, context.sizes().split_bytes, context);
            for findings in surveyor.survey(self, splits, context)? {
                all.merge(findings.unpack()?);
            }
        } else {
            let splits = self.splits_of(&parts, SURVEY_SPLIT_BYTES, context);
            all.merge(self.findings_in(splits, context)?);
        }
        Ok(all)
    }

    /// Surveys some splits on this machine. It stops early once the result can only be an error or a second survey.
    pub fn findings_in(&self, mut splits: Splits<Split>, context: &Context) -> Result<Findings> {
        let round_size = SPLITS_PER_TASK * context.sizes().tasks;
        let mut all = Findings::default();
        loop {
            let round: Vec<Result<Split>> = splits.by_ref().take(round_size).collect();
            if round.is_empty() {
                return Ok(all);
            }
            let survey_split = |split: Result<Split>| self.findings_in_split(split?, context);
            let outcomes: Vec<Result<Findings>> = round.into_par_iter().map(survey_split).collect();
            for findings in outcomes {
                all.merge(findings?);
            }
            let must_start_again = all.has_wrong_boundary && !self.spans_lines;
            if must_start_again || all.evidence.fields.len() > MAX_COLUMNS {
                return Ok(all);
            }
        }
    }

    fn findings_in_split(&self, split: Split, context: &Context) -> Result<Findings> {
        let mut findings = Findings::default();
        for piece in split.pieces {
            let part = &self.parts[piece.part];
            self.for_each_chunk(piece, |chunk| {
                context.interrupt.check()?;
                with_records(part, chunk, |cut| self.observe(cut, &mut findings));
                Ok(())
            })?;
        }
        Ok(findings)
    }

    /// Findings with no values yet, but with the columns of every file in order, also of those that will not be read.
    fn blank_findings(&self) -> Findings {
        let mut findings = Findings::default();
        for alike in self
            .parts
            .chunk_by(|one, next| Arc::ptr_eq(&one.keys, &next.keys))
        {
            for key in alike[0].keys.iter() {
                findings.evidence.field(key);
            }
        }
        findings
    }

    fn observe(&self, cut: &CutChunk, findings: &mut Findings) {
        findings.has_wrong_boundary |= cut.records.is_unfinished && !cut.chunk.ends_file;
        if cut.part.layout.format.has_keys() {
            self.observe_members(cut, &mut findings.evidence);
        } else {
            self.observe_fields(cut, &mut findings.evidence);
        }
    }

    fn observe_fields(&self, cut: &CutChunk, table: &mut Evidence) {
        for (key, cells) in cut.columns() {
            let column = table.field(key);
            for row in 0..cells.rows {
                if let Some(raw) = cells.raw(row) {
                    column.observe_field(
                        raw,
                        cells.syntax,
                        cut.place(row),
                        &self.options.conventions,
                    );
                }
            }
        }
    }

    fn observe_members(&self, cut: &CutChunk, table: &mut Evidence) {
        let cells = cut.cells(0);
        let mut members = vec![];
        for row in 0..cells.rows {
            let Some(record) = cells.raw(row) else {
                continue;
            };
            // They are gathered first, since a record that turns out malformed must add no column.
            members.clear();
            let outcome = for_each_member(record, cells.syntax, |key, value| {
                members.push((key, value))
            });
            if outcome.is_err() || table.fields.len() > MAX_COLUMNS {
                continue;
            }
            for (key, value) in &members {
                let column = table.field(key);
                column.observe_field(
                    value,
                    cells.syntax,
                    cut.place(row),
                    &self.options.conventions,
                );
            }
        }
    }
}

/// A chunk with its records.
struct CutChunk<'a> {
    part: &'a Part,
    chunk: &'a Chunk,
    text: SharedText<'a>,
    records: Records,
}

/// Cuts a chunk and shows it to `visit`. Bytes that are not UTF-8 are mended, and left for a scan to report.
fn with_records(part: &Part, chunk: &Chunk, visit: impl FnOnce(&CutChunk)) {
    let mended = Mended::new(&chunk.bytes);
    if let Some(text) = SharedText::new(&mended.bytes) {
        let mut records = Records::default();
        part.layout
            .format
            .cut(text.as_str(), chunk.ends_file, &mut records);
        visit(&CutChunk {
            part,
            chunk,
            text,
            records,
        });
    }
}

impl CutChunk<'_> {
    fn cells(&self, field: usize) -> Cells<'_> {
        self.records
            .cells(field, self.text, self.part.layout.format.syntax())
    }

    /// The cells of each field, with its column's key. Records that name their own values have none.
    fn columns(&self) -> impl Iterator<Item = (&String, Cells<'_>)> {
        let cells = (0..self.records.fields).map(|field| self.cells(field));
        self.part.keys.iter().zip(cells)
    }

    fn place(&self, row: usize) -> Place {
        Place {
            file: self.part.number,
            offset: self.chunk.offset + self.records.record(row).start as u64,
        }
    }

    /// The variety of each column, with its key.
    fn varieties(&self) -> Vec<(String, Variety)> {
        let mut varieties = vec![];
        for (key, cells) in self.columns() {
            let values = (0..cells.rows).filter_map(|row| cells.raw(row));
            let distinct: HashSet<&str, foldhash::fast::RandomState> = values.collect();
            varieties.push((
                key.clone(),
                Variety {
                    distinct: distinct.len(),
                    rows: cells.rows,
                },
            ));
        }
        varieties
    }
}

/// How many different values a column has in some rows.
struct Variety {
    distinct: usize,
    rows: usize,
}

impl Variety {
    /// A guess for the whole table. A column that is unique in the sample is taken to stay so, and one with few values
    /// to have shown them all. In between, the nearer it is to unique, the more its variety grows with the rows.
    fn extrapolated_to(&self, table_rows: f64) -> f64 {
        let distinct = self.distinct as f64;
        let sampled_rows = self.rows.max(1) as f64;
        let uniqueness = distinct / sampled_rows;
        let growth = (table_rows / sampled_rows).max(1.0);
        distinct * growth.powf(uniqueness * uniqueness)
    }
}
