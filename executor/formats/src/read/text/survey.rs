//! Gathers the evidence for a table's types: from the start of a few files, or from all of every one.

use std::collections::{HashMap, HashSet};

use mrsql_base::{Context, Result};
use mrsql_column::scan::{Chunk, Split, Splits};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cells::{Records, SharedText, Syntax};
use super::evidence::Evidence;
use super::keyed::for_each_member;
use super::rejects::ByPlace;
use super::{HEAD_BYTES, TextSource};
use crate::read::source::{MAX_COLUMNS, Surveyor};

const MOST_FILES_SAMPLED: usize = 8;

#[derive(Default)]
pub struct Sample {
    /// Its fields are the columns.
    pub evidence: Evidence,
    pub distinct: HashMap<String, Variety>,
    pub rows: usize,
    pub bytes: usize,
    /// Whether it covers all the text.
    pub is_all: bool,
    has_open_quote: bool,
}

/// What a task learns of a table from its splits.
#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    pub(super) evidence: Evidence,
    pub(super) has_open_quote: bool,
    pub(super) rejects: ByPlace,
}

impl Findings {
    fn add(&mut self, later: Findings) {
        self.has_open_quote |= later.has_open_quote;
        self.evidence.merge(later.evidence);
    }
}

/// How many different values some rows have.
pub struct Variety {
    values: usize,
    rows: usize,
}

impl Variety {
    /// A guess for the whole table: the nearer the sample is to unique, the more its variety grows with the rows.
    pub fn of(&self, rows: f64) -> f64 {
        let share = self.values as f64 / self.rows.max(1) as f64;
        self.values as f64
            * (rows / self.rows.max(1) as f64)
                .max(1.0)
                .powf(share * share)
    }
}

impl TextSource {
    fn blank_sample(&self) -> Sample {
        let mut sample = Sample::default();
        for parts in self
            .parts
            .chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.keys, &b.keys))
        {
            parts[0]
                .keys
                .iter()
                .for_each(|key| _ = sample.evidence.field(key));
        }
        sample
    }

    pub(super) fn sample(&self, context: &Context) -> Result<Sample> {
        let mut sample = Sample {
            is_all: self.parts.len() <= MOST_FILES_SAMPLED,
            ..self.blank_sample()
        };
        for (at, part) in self
            .parts
            .iter()
            .enumerate()
            .step_by(self.parts.len().div_ceil(MOST_FILES_SAMPLED).max(1))
        {
            context.interrupt.check()?;
            if let Some(chunk) = part
                .file
                .chunks(part.layout.start, Some(&part.layout.format), HEAD_BYTES)?
                .next()
                .transpose()?
            {
                sample.is_all &= chunk.ends_file;
                self.see(at, &chunk, &mut sample, at == 0);
            }
        }
        Ok(sample)
    }

    pub(super) fn survey(
        &mut self,
        context: &Context,
        surveyor: Option<&dyn Surveyor>,
    ) -> Result<Evidence> {
        let (mut all, files) = (
            Findings {
                evidence: self.blank_sample().evidence,
                ..Findings::default()
            },
            0..self.parts.len(),
        );
        match surveyor {
            Some(surveyor) => {
                let splits = self.cut(files.collect(), context.sizes().split_bytes, context);
                for findings in surveyor.survey(self, splits, context)? {
                    all.add(findings.unpack()?);
                }
            }
            None => {
                all.add(self.findings_in(self.cut(files.collect(), 1 << 20, context), context)?)
            }
        }
        if all.has_open_quote && !std::mem::replace(&mut self.spans_lines, true) {
            self.survey(context, surveyor)
        } else {
            Ok(all.evidence)
        }
    }

    pub fn findings_in(&self, mut splits: Splits<Split>, context: &Context) -> Result<Findings> {
        let of_split = |split: Result<Split>| {
            let mut sample = Sample::default();
            for piece in split?.pieces {
                let part = piece.part;
                for chunk in self.chunks(piece)? {
                    context.interrupt.check()?;
                    self.see(part, &chunk?, &mut sample, false);
                }
            }
            Ok(Findings {
                evidence: sample.evidence,
                has_open_quote: sample.has_open_quote,
                ..Findings::default()
            })
        };
        let mut all = Findings::default();
        while let Some(some) = Some(
            splits
                .by_ref()
                .take(4 * context.sizes().tasks)
                .collect::<Vec<_>>(),
        )
        .filter(|some| !some.is_empty())
        {
            for findings in some
                .into_par_iter()
                .map(of_split)
                .collect::<Vec<Result<_>>>()
            {
                all.add(findings?);
            }
            if all.evidence.fields.len() > MAX_COLUMNS || (all.has_open_quote && !self.spans_lines)
            {
                break;
            }
        }
        Ok(all)
    }

    /// A record that cannot be read says nothing here. A scan will report it.
    fn see(&self, at: usize, chunk: &Chunk, sample: &mut Sample, counts_variety: bool) {
        let (part, conventions, (bytes, _)) = (
            &self.parts[at],
            &self.options.conventions,
            chunk.mended(false),
        );
        let Some(text) = SharedText::new(&bytes) else {
            return;
        };
        let (format, mut records) = (&part.layout.format, Records::default());
        format.cut(text.as_str(), chunk.ends_file, &mut records);
        (sample.rows, sample.bytes) = (sample.rows + records.rows, sample.bytes + bytes.len());
        sample.has_open_quote |= records.is_unfinished && !chunk.ends_file;
        let (syntax, place) = (format.syntax(), |row| {
            (part.number, chunk.offset + records.record(row).start as u64)
        });
        let see = |column: &mut Evidence, raw: &str, row| match syntax.token(raw) {
            _ if syntax == Syntax::Json => column.see_json(raw, place(row), conventions, 0),
            token if conventions.is_null(&token, syntax) => {}
            token => column.see(token, place(row), conventions),
        };
        for field in 0..records.fields {
            let cells = records.cells(field, text, syntax);
            let cells = (0..cells.rows).filter_map(|row| Some((row, cells.raw(row)?)));
            if format.has_keys() {
                for (row, record) in cells {
                    let mut members = vec![];
                    if for_each_member(record, syntax, |key, value| members.push((key, value)))
                        .is_ok()
                        && sample.evidence.fields.len() <= MAX_COLUMNS
                    {
                        members
                            .into_iter()
                            .for_each(|(key, value)| see(sample.evidence.field(&key), value, row));
                    }
                }
            } else if let Some(key) = part.keys.get(field) {
                let column = sample.evidence.field(key);
                cells.clone().for_each(|(row, raw)| see(column, raw, row));
                if counts_variety {
                    let values: HashSet<&str, foldhash::fast::RandomState> =
                        cells.map(|(_, raw)| raw).collect();
                    sample.distinct.insert(
                        key.clone(),
                        Variety {
                            values: values.len(),
                            rows: records.rows,
                        },
                    );
                }
            }
        }
    }
}
