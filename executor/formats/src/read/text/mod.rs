//! Text files as a table.
//!
//! A file is read as [`chunks`] of whole records, which its [`format`] cuts into [`cells`]. A sample of those is the
//! [`evidence`] for each column's [`reading`], by which [`convert`] makes its values. When a value does not fit, one
//! [`survey`] of all the text replaces the sample, and the statement is planned again.

mod cells;
mod chunks;
mod convert;
mod csv;
mod evidence;
mod format;
mod hive;
mod json;
mod keyed;
mod logs;
mod numerals;
mod options;
mod reading;
mod rejects;
mod scan;
mod survey;

use std::collections::HashMap;
use std::sync::Arc;

use mrsql_base::error::excerpt;
use mrsql_base::{Context, Error, Result};
use mrsql_column::Emit;
use mrsql_column::scan::{Piece, Scan, Split, SplitSource, Splits};
use mrsql_planner::names::{make_unique, same};
use mrsql_planner::{self as planner, Column, Statistics, Type};
use mrsql_storage::files::DataFile;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::path_columns::Files;
use super::source::{Excerpt, Guess, MAX_COLUMNS, Profile, Source, Surveyor};
use super::text_kind::{TEXT, TextKind};
use chunks::TextFile;
use evidence::Evidence;
use format::{Format, Layout};
use reading::{Habits, Reading};
use rejects::Rejects;

pub use options::TextOptions;
pub use survey::Findings;

const NOT_UTF8: &str = "the text is not UTF-8";
const NAME_THE_ENCODING: &str =
    "name its encoding, such as read_csv(..., encoding => 'windows-1252')";
const HEAD_BYTES: usize = 1 << 16;

#[derive(Clone, Serialize, Deserialize)]
pub struct TextSource {
    files: Files,
    parts: Vec<Part>,
    options: TextOptions,
    /// The columns that the files hold, each with the key or name that it has there.
    columns: Vec<(String, Reading)>,
    profile: Profile,
    /// Whether the readings come from all the text.
    is_surveyed: bool,
    /// Whether a line break has proved to lie inside a record.
    spans_lines: bool,
    #[serde(skip)]
    rejects: Arc<Rejects>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Part {
    /// Its place in the whole table.
    number: usize,
    file: TextFile,
    layout: Arc<Layout>,
    /// The key of each field's column.
    keys: Arc<[String]>,
}

impl Part {
    fn new(
        file: TextFile,
        layout: Layout,
        options: &TextOptions,
        spellings: &mut HashMap<String, String>,
    ) -> Result<Part> {
        let mut keys: Vec<String> = layout.fields.iter().map(|(name, _)| name.clone()).collect();
        let declared: Vec<&String> = options
            .columns
            .iter()
            .flatten()
            .map(|(name, _)| name)
            .collect();
        // Declared columns are found by name where a header has any of their names, and otherwise by position.
        let is_by_name = layout.has_header || !matches!(layout.format, Format::Csv(_));
        let found = declared
            .iter()
            .filter(|name| keys.iter().any(|key| same(key, name)))
            .count();
        let is_in_place = |(key, name): (&String, &&String)| {
            same(key, name) || !declared.iter().any(|other| same(key, other))
        };
        let is_renamed =
            declared.len() == keys.len() && keys.iter().zip(&declared).all(is_in_place);
        if !keys.is_empty() && !declared.is_empty() && (is_renamed || !is_by_name || found == 0) {
            if declared.len() != keys.len() {
                return Err(Error::data(
                    &file.data.name,
                    format!(
                        "it has {} columns, and {} are declared",
                        keys.len(),
                        declared.len()
                    ),
                ));
            }
            keys = declared.into_iter().cloned().collect();
        }
        keys.iter_mut()
            .zip(&options.names)
            .for_each(|(key, name)| key.clone_from(name));
        make_unique(&mut keys, 2);
        let keys = keys
            .into_iter()
            .map(|key| spellings.entry(key.to_lowercase()).or_insert(key).clone())
            .collect();
        Ok(Part {
            number: 0,
            file,
            layout: Arc::new(layout),
            keys,
        })
    }
}

/// Each file with its layout. Files that start with the same header have the same one.
fn parts(files: &[DataFile], options: &TextOptions) -> Result<Vec<Part>> {
    let skip = options.skip.unwrap_or(0);
    let (mut parts, mut spellings): (Vec<Part>, _) = (vec![], HashMap::new());
    spellings.extend(
        options
            .columns
            .iter()
            .flatten()
            .map(|(name, _)| (name.to_lowercase(), name.clone())),
    );
    let mut known: Vec<(Vec<u8>, usize)> = vec![];
    for some in files.chunks(256) {
        let open = |data| {
            TextFile::new(data, options.encoding)
                .and_then(|file| Ok((file.first_lines(1_024, skip)?, file)))
        };
        for opened in some.par_iter().map(open).collect::<Vec<_>>() {
            let (head, file) = opened?;
            let has_same_header = |(header, at): &&(Vec<u8>, usize)| {
                head.bytes.starts_with(header)
                    && parts[*at].layout.start == head.offset + header.len() as u64
            };
            if let Some((_, at)) = known.iter().find(has_same_header) {
                parts.push(Part {
                    file,
                    ..parts[*at].clone()
                });
                continue;
            }
            let head = if head.ends_file {
                head
            } else {
                file.first_lines(HEAD_BYTES, skip)?
            };
            let first = parts
                .iter()
                .map(|part| part.layout.as_ref())
                .find(|layout| !layout.fields.is_empty() || layout.format.has_keys());
            let layout = Layout::detect(&file, &head, options, first)?;
            if layout.has_header && known.len() < 16 {
                known.push((
                    head.bytes[..(layout.start - head.offset) as usize].to_vec(),
                    parts.len(),
                ));
            }
            parts.push(Part::new(file, layout, options, &mut spellings)?);
        }
    }
    parts
        .iter_mut()
        .enumerate()
        .for_each(|(number, part)| part.number = number);
    Ok(parts)
}

impl TextSource {
    pub fn open(files: Files, options: TextOptions, context: &Context) -> Result<TextSource> {
        let parts = parts(&files.list, &options)?;
        let (columns, profile, rejects) = (vec![], Profile::default(), Arc::default());
        let mut source = TextSource {
            files,
            parts,
            options,
            columns,
            profile,
            is_surveyed: false,
            spans_lines: false,
            rejects,
        };
        let sample = source.sample(context)?;
        let bytes: u64 = source
            .parts
            .iter()
            .map(|part| part.file.estimated_bytes())
            .sum();
        let rows = if sample.is_all {
            sample.rows as f64
        } else {
            sample.rows.max(1) as f64 * bytes as f64 / sample.bytes.max(1) as f64
        };
        source.is_surveyed = sample.is_all;
        source.profile.estimated_rows = rows;
        source.settle(sample.evidence, |key| {
            sample.distinct.get(key).map(|share| share.of(rows))
        })?;
        Ok(source)
    }

    /// Decides each column's reading, and describes the table.
    fn settle(&mut self, mut all: Evidence, distinct: impl Fn(&str) -> Option<f64>) -> Result<()> {
        let (options, first) = (&self.options, self.parts.first());
        let mut keys: Vec<String> = match &options.columns {
            Some(declared) => declared
                .iter()
                .map(|(name, _)| {
                    all.fields
                        .iter()
                        .map(|(key, _)| key)
                        .find(|key| same(key, name))
                        .unwrap_or(name)
                        .clone()
                })
                .collect(),
            None => all.fields.iter().map(|(key, _)| key.clone()).collect(),
        };
        if keys.len() > MAX_COLUMNS || (keys.is_empty() && options.kind != Some(TextKind::Lines)) {
            let problem = if keys.is_empty() {
                "it has no rows to take columns from".to_owned()
            } else {
                format!("it has more than {MAX_COLUMNS} columns")
            };
            return Err(
                Error::data(first.map_or("", |first| &first.file.data.name), problem)
                    .with_hint("declare them with columns => {'name': 'TYPE', ...}"),
            );
        }
        keys.extend(keys.is_empty().then(|| "line".to_owned()));
        if let Some((name, _)) = options
            .types
            .iter()
            .find(|(name, _)| !name.is_empty() && !keys.iter().any(|key| same(key, name)))
        {
            return Err(planner::Error::unknown("column", name, &keys).into());
        }
        let points_may_group = first.is_some_and(
            |first| matches!(first.layout.format, Format::Csv(dialect) if dialect.has_semicolons()),
        );
        let habits = Habits::of(
            all.fields.iter().map(|(_, column)| column),
            &options.conventions,
            points_may_group,
        );
        let mut names: Vec<String> = keys
            .iter()
            .enumerate()
            .map(|(at, key)| {
                options
                    .columns
                    .as_ref()
                    .map_or(key, |declared| &declared[at].0)
                    .clone()
            })
            .collect();
        make_unique(&mut names, 2);
        let (mut columns, mut described) = (vec![], vec![]);
        for (at, (key, name)) in keys.into_iter().zip(names).enumerate() {
            let given =
                options.types.iter().enumerate().find(|(place, (name, _))| {
                    same(name, &key) || (name.is_empty() && *place == at)
                });
            let fixed = first.and_then(|first| first.layout.fields.get(at)?.1.as_ref());
            let declared = given
                .map(|(_, (_, ty))| ty)
                .or(options.columns.as_ref().map(|declared| &declared[at].1));
            let declared = declared
                .or(options.all_text.then_some(&Type::Text))
                .or(fixed)
                .or(first.is_none().then_some(&Type::Text));
            let evidence = all.field(&key);
            let reading = Reading::new(evidence, declared, habits, &options.conventions);
            let bytes = Some(evidence.bytes as f64 / evidence.values.max(1) as f64);
            let statistics = Statistics {
                distinct: distinct(&key),
                table_rows: Some(self.profile.estimated_rows),
                bytes,
                range: None,
            };
            let doubt = reading.doubt.as_ref().map(|(problem, example)| {
                let (file, offset) = example.place;
                self.parts[file]
                    .file
                    .error_at(
                        offset,
                        None,
                        &format!("{} {problem}", excerpt(&example.value)),
                    )
                    .to_string()
            });
            described.push(Column::described(
                name,
                reading.ty.clone(),
                doubt,
                statistics,
            ));
            columns.push((key, reading));
        }
        self.files.complete(&mut described)?;
        let dialect = first.map(|first| {
            let (format, header) = (
                &first.layout.format,
                if first.layout.has_header {
                    ", header"
                } else {
                    ", no header"
                },
            );
            format.describe()
                + if matches!(format, Format::Csv(_)) {
                    header
                } else {
                    ""
                }
        });
        let seekable = self.parts.iter().all(|part| self.is_seekable(part));
        (self.columns, self.profile) = (
            columns,
            Profile {
                columns: described,
                row_oriented: true,
                seekable,
                dialect,
                ..self.profile
            },
        );
        Ok(())
    }

    /// The format that must say where records end, unless any line is taken to end one. That is a guess, which the
    /// split before checks; but a record that has been set aside cannot be taken back.
    fn exact_format<'a>(&self, part: &'a Part) -> Option<&'a Format> {
        let may_be_wrong = matches!(part.layout.format, Format::Csv(_))
            && (self.spans_lines || self.options.rejects.is_some());
        (part.layout.spans_lines || may_be_wrong).then_some(&part.layout.format)
    }

    fn is_seekable(&self, part: &Part) -> bool {
        part.file.is_plain() && self.exact_format(part).is_none()
    }
}

impl SplitSource for TextSource {
    fn splits<'a>(&'a self, scan: &'a Scan) -> Result<Splits<'a, Split>> {
        let is_unsure = |(at, _): &(usize, Column)| {
            self.columns
                .get(*at)
                .is_some_and(|(_, reading)| reading.has_unsure_parts())
        };
        if !self.is_surveyed && scan.columns.iter().any(is_unsure) {
            return Err(mrsql_base::error::Stop::WrongTypes { table: scan.table }.into());
        }
        let kept = self.files.kept(scan)?;
        let bytes = scan.plan(
            kept.iter()
                .map(|at| self.parts[*at].file.estimated_bytes() as usize)
                .sum(),
        );
        Ok(self.cut(kept, bytes, scan.context))
    }

    fn read(&self, scan: &Scan, piece: Piece, emit: Emit) -> Result<()> {
        scan::read(self, scan, piece, emit)
    }

    fn must_read_all(&self) -> bool {
        self.rejects_path().is_some()
    }

    fn smallest_glimpse(&self) -> u64 {
        4_096
    }
}

impl Source for TextSource {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn excerpt(&self, parts: &[usize]) -> Result<Excerpt> {
        Excerpt::of_files(
            TEXT,
            &TextSource {
                files: self.files.only(parts)?,
                parts: parts.iter().map(|at| self.parts[*at].clone()).collect(),
                options: self.options.clone(),
                columns: self.columns.clone(),
                profile: self.profile.clone(),
                rejects: Arc::default(),
                ..*self
            },
        )
    }

    fn revised(
        &self,
        guess: Guess,
        context: &Context,
        surveyor: Option<&dyn Surveyor>,
    ) -> Result<Option<Arc<dyn Source>>> {
        let is_known = match guess {
            Guess::Boundaries => self.spans_lines,
            Guess::Columns if !self.parts.iter().any(|part| part.layout.format.has_keys()) => true,
            _ => self.is_surveyed,
        };
        if is_known {
            return Ok(None);
        }
        let mut source = TextSource {
            rejects: Arc::default(),
            ..self.clone()
        };
        source.spans_lines |= guess == Guess::Boundaries;
        source.profile.seekable &= guess != Guess::Boundaries;
        if guess != Guess::Boundaries {
            let evidence = source.survey(context, surveyor)?;
            let known = |key: &str| self.columns.iter().position(|(own, _)| own == key);
            source.is_surveyed = true;
            source.settle(evidence, |key| {
                self.profile.columns[known(key)?].statistics().distinct
            })?;
        }
        Ok(Some(Arc::new(source)))
    }

    fn files(&self) -> &[DataFile] {
        &self.files.list
    }
}
