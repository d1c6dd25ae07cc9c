//! Finds a delimited file's dialect, its title and its header from its first lines.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_column::scan::Chunk;
use mrsql_planner::Type;
use mrsql_planner::names::{make_unique, same};

use super::{Dialect, Ending};
use crate::read::source::MAX_COLUMNS;
use crate::read::text::cells::Token;
use crate::read::text::chunks::TextFile;
use crate::read::text::evidence::{Evidence, Place, is_null_marker};
use crate::read::text::format::{Format, Layout};
use crate::read::text::options::TextOptions;

const DELIMITERS: [u8; 5] = [b',', b'\t', b';', b'|', 1];
const MOST_ROWS: usize = 200;
const MOST_TITLE_ROWS: usize = 20;

struct Row {
    span: Range<usize>,
    fields: Vec<Range<usize>>,
    ending: Ending,
}

/// The first lines, read in one dialect.
struct Trial<'a> {
    text: &'a [u8],
    dialect: Dialect,
    rows: Vec<Row>,
    /// The commonest number of fields.
    width: usize,
}

impl<'a> Trial<'a> {
    fn new(text: &'a [u8], dialect: Dialect) -> Trial<'a> {
        let (mut at, mut rows, mut widths) = (0, vec![], BTreeMap::new());
        while at < text.len() && rows.len() < MOST_ROWS {
            let (start, mut fields) = (at, vec![]);
            let ending = dialect.record(text, &mut at, &mut fields);
            if matches!(ending, Ending::OpenQuote | Ending::Text) {
                break;
            }
            if !fields.is_empty() {
                *widths.entry(fields.len()).or_insert(0) += usize::from(ending == Ending::Line);
                rows.push(Row {
                    span: start..at,
                    fields,
                    ending,
                });
            }
        }
        let width = widths
            .into_iter()
            .max_by_key(|(_, count)| *count)
            .map_or(1, |(width, _)| width);
        Trial {
            text,
            dialect,
            rows,
            width,
        }
    }

    fn cell(&self, field: &Range<usize>) -> Cow<'a, str> {
        let raw = String::from_utf8_lossy(&self.text[field.clone()]);
        match self.dialect.syntax().token(&raw) {
            Token::Quoted(text) => text.trim().to_owned().into(),
            _ => raw.trim().to_owned().into(),
        }
    }

    fn cells(&self, row: &Row) -> Vec<Cow<'a, str>> {
        row.fields.iter().map(|field| self.cell(field)).collect()
    }

    /// What the rows after `first` show of each column.
    fn evidence(&self, first: usize, options: &TextOptions) -> Vec<Evidence> {
        let width = self.rows[first].fields.len();
        let mut evidence = vec![Evidence::default(); width];
        for row in self.rows[first + 1..]
            .iter()
            .filter(|row| row.fields.len() == width)
            .take(MOST_ROWS / 4)
        {
            for (column, cell) in evidence.iter_mut().zip(self.cells(row)) {
                column.see(Token::Bare(&cell), Place::default(), &options.conventions);
            }
        }
        evidence
    }

    /// Whether a row that comes before the table proper is a title, and could not be one of its rows.
    fn is_title(&self, at: usize, options: &TextOptions) -> bool {
        let cells = self.cells(&self.rows[at]);
        let filled: Vec<_> = cells.iter().filter(|cell| !cell.is_empty()).collect();
        let is_full = |row: &Row| {
            row.fields.len() == self.width
                && 2 * self
                    .cells(row)
                    .iter()
                    .filter(|cell| !cell.is_empty())
                    .count()
                    > self.width
        };
        let Some(next) =
            (at + 1..self.rows.len().min(MOST_TITLE_ROWS)).find(|next| is_full(&self.rows[*next]))
        else {
            return false;
        };
        let is_apart = self.rows[at..=next]
            .windows(2)
            .any(|pair| pair[0].span.end < pair[1].span.start);
        let is_words = |cell: &Cow<str>| !Evidence::is_value(cell, &options.conventions);
        let names = self.cells(&self.rows[next]);
        let heads_typed_columns = || {
            self.evidence(next, options)
                .iter()
                .zip(&names)
                .any(|(column, name)| column.is_typed() && is_words(name) && !name.is_empty())
        };
        match cells.len() == self.width {
            _ if self.width == 1 || !names.iter().all(|name| is_words(name) || is_year(name)) => {
                false
            }
            _ if filled.is_empty() => true,
            true => {
                2 * filled.len() <= self.width && heads_typed_columns()
                    || filled.len() == 1 && !cells[0].is_empty() && self.width > 2
            }
            false => {
                cells.len() == 1 || is_apart || (cells.len() < self.width && heads_typed_columns())
            }
        }
    }

    fn title_rows(&self, options: &TextOptions) -> usize {
        let may_have_title = options.skip.is_none() && options.csv.header != Some(false);
        (0..self.rows.len())
            .take_while(|at| may_have_title && self.is_title(*at, options))
            .count()
    }

    /// Greater for a dialect that explains the lines better.
    fn score(&self, options: &TextOptions) -> impl Ord + use<> {
        let table = &self.rows[self.title_rows(options)..];
        let even = table
            .iter()
            .filter(|row| row.fields.len() == self.width && row.ending == Ending::Line)
            .count();
        // A decimal comma parts every row but the header, and a header alone may have another mark in a name.
        let heads = table.first().is_some_and(|first| first.fields.len() > 1);
        let is_ragged_table =
            table.first().is_some_and(|first| first.fields.len() > 1) && options.csv.pads;
        let has_columns = heads && (self.width > 1 || is_ragged_table);
        let fits_declared = options
            .columns
            .as_ref()
            .is_some_and(|columns| columns.len() == self.width);
        let cells = || table.iter().take(20).flat_map(|row| self.cells(row));
        let has_other_mark = |cell: &Cow<str>| cell.contains(['\t', ';', '|', '"']);
        let clean = has_columns && !cells().any(|cell| has_other_mark(&cell));
        let is_likely = options.csv.likely_delimiter == Some(self.dialect.delimiter);
        (
            fits_declared,
            has_columns,
            if has_columns {
                20 * even / table.len()
            } else {
                0
            },
            is_likely,
            clean,
            if has_columns { self.width } else { 0 },
        )
    }

    /// The same lines in the quoting and spacing that suit them best.
    fn refined(self, options: &TextOptions) -> Trial<'a> {
        let strays = |trial: &Trial| {
            trial
                .rows
                .iter()
                .filter(|row| row.ending == Ending::StrayQuote || row.fields.len() != trial.width)
                .count()
        };
        let mut best = self;
        if options.csv.escape.is_none()
            && strays(&best) > 0
            && memchr::memmem::find(best.text, b"\\\"").is_some()
        {
            let escaped = Trial::new(
                best.text,
                Dialect {
                    escape: b'\\',
                    ..best.dialect
                },
            );
            best = if strays(&escaped) < strays(&best) && escaped.rows.len() >= best.rows.len() {
                escaped
            } else {
                best
            };
        }
        let is_spaced = |trial: &Trial, field: &Range<usize>| {
            field.is_empty() || b" \"".contains(&trial.text[field.start])
        };
        let has_space = best.rows.iter().any(|row| {
            row.fields
                .iter()
                .skip(1)
                .any(|field| best.text[field.start] == b' ')
        });
        if has_space && best.dialect.delimiter != b' ' {
            let spaced = Trial::new(
                best.text,
                Dialect {
                    skips_space: true,
                    ..best.dialect
                },
            );
            let table = || {
                spaced
                    .rows
                    .iter()
                    .filter(|row| row.fields.len() == spaced.width)
            };
            if table().count() > 1
                && table().all(|row| {
                    row.fields[1..]
                        .iter()
                        .all(|field| is_spaced(&spaced, field))
                })
            {
                return spaced;
            }
        }
        best
    }

    fn has_header(
        &self,
        first: usize,
        file: &TextFile,
        options: &TextOptions,
        earlier: Option<&Layout>,
    ) -> Result<bool> {
        let names = self.cells(&self.rows[first]);
        let known = options.columns.iter().flatten().map(|(name, _)| name);
        let known = known.chain(
            earlier
                .iter()
                .filter(|earlier| earlier.has_header)
                .flat_map(|earlier| &earlier.fields)
                .map(|(name, _)| name),
        );
        if known
            .clone()
            .any(|known| names.iter().any(|name| same(known, name)))
        {
            return Ok(true);
        }
        let evidence = self.evidence(first, options);
        let is_value = |name: &Cow<str>| Evidence::is_value(name, &options.conventions);
        let is_typed =
            |at: usize| match options.columns.as_ref().and_then(|columns| columns.get(at)) {
                Some((_, ty)) => *ty != Type::Text,
                None if self.rows.len() == first + 1 => is_value(&names[at]),
                None => evidence[at].is_typed(),
            };
        let typed: Vec<&Cow<str>> = (0..names.len())
            .filter(|at| is_typed(*at))
            .map(|at| &names[at])
            .collect();
        let is_null = |name: &Cow<str>| {
            is_null_marker(name)
                || options
                    .conventions
                    .nulls
                    .iter()
                    .flatten()
                    .any(|null| null == name)
        };
        if typed.iter().any(|name| !is_null(name)) {
            let years: Vec<i32> = typed
                .iter()
                .filter(|name| is_year(name))
                .filter_map(|name| name.parse().ok())
                .collect();
            let is_run = years.len() > 1
                && years.len() == typed.len()
                && years.windows(2).all(|pair| pair[0].abs_diff(pair[1]) == 1);
            return Ok(is_run || typed.iter().any(|name| !is_value(name) && !is_null(name)));
        }
        let is_index_column = typed.len() == 1 && names[0].is_empty() && is_typed(0);
        if (options.columns.is_some() && earlier.is_none_or(|earlier| !earlier.has_header))
            || (!typed.is_empty() && !is_index_column)
        {
            return Ok(false);
        }
        let below = |at: usize| {
            self.rows[first + 1..]
                .iter()
                .filter_map(move |row| row.fields.get(at))
                .map(|field| self.cell(field))
        };
        let problem = match (0..names.len())
            .find(|at| !names[*at].is_empty() && below(*at).any(|cell| cell == names[*at]))
        {
            Some(at) => {
                format!(
                    "the first row may be a header or data, since {} recurs in its column",
                    excerpt(&names[at])
                )
            }
            None if earlier.is_some_and(|earlier| !earlier.has_header) => return Ok(false),
            None if earlier.is_some() => {
                "its first row shares no name with the first file's, so it may be a header or data"
                    .to_owned()
            }
            None => return Ok(true),
        };
        Err(Error::data(&file.data.name, problem)
            .with_hint("say which with read_csv(..., header => true) or header => false"))
    }
}

fn is_year(name: &str) -> bool {
    name.len() == 4
        && name
            .parse()
            .is_ok_and(|year: i32| (1800..2200).contains(&year))
}

pub fn layout(
    file: &TextFile,
    head: &Chunk,
    options: &TextOptions,
    earlier: Option<&Layout>,
) -> Result<Layout> {
    let csv = &options.csv;
    // Excel reads and writes a first line that names the delimiter.
    let (named, skipped) = match head.bytes.as_slice() {
        [b's', b'e', b'p', b'=', mark, b'\r' | b'\n', ..] => (Some(*mark), 6),
        _ => (None, 0),
    };
    let (text, quote) = (&head.bytes[skipped..], csv.quote.unwrap_or(Some(b'"')));
    let escape = csv.escape.flatten().or(quote).unwrap_or(b'"');
    let dialect = |delimiter| Dialect {
        delimiter,
        quote,
        escape,
        comment: csv.comment,
        skips_space: false,
        pads: csv.pads,
        fields: 0,
    };
    let present = DELIMITERS
        .into_iter()
        .filter(|mark| *mark == b',' || text.contains(mark));
    let delimiters: Vec<u8> = csv
        .delimiter
        .or(named)
        .map_or_else(|| present.rev().collect(), |declared| vec![declared]);
    let trials = delimiters
        .iter()
        .map(|delimiter| Trial::new(text, dialect(*delimiter)).refined(options));
    let mut trial = trials
        .max_by_key(|trial| (delimiters.len() > 1).then(|| trial.score(options)))
        .ok_or_else(|| Error::internal("no delimiter"))?;
    let first = trial.title_rows(options);
    let Some(row) = trial.rows.get(first) else {
        // What is there, if anything, is no record, and a scan will say why.
        let fields = options
            .columns
            .iter()
            .flatten()
            .map(|(name, _)| (name.clone(), None))
            .collect::<Vec<_>>();
        let format = Format::Csv(Dialect {
            fields: fields.len().max(2),
            ..trial.dialect
        });
        return Ok(Layout {
            fields,
            spans_lines: true,
            ..Layout::of(format, head.offset + skipped as u64)
        });
    };
    let has_header = csv
        .header
        .map_or_else(|| trial.has_header(first, file, options, earlier), Ok)?;
    let longest = trial.rows[first..]
        .iter()
        .map(|row| row.fields.len())
        .max()
        .filter(|_| csv.pads);
    let width = options
        .columns
        .as_ref()
        .filter(|_| !has_header)
        .map_or(longest.unwrap_or(row.fields.len()), Vec::len);
    if width > MAX_COLUMNS {
        return Err(Error::data(
            &file.data.name,
            format!("it has more than {MAX_COLUMNS} columns"),
        ));
    }
    if has_header && str::from_utf8(&text[row.span.clone()]).is_err()
        || text[row.span.clone()].contains(&0)
    {
        return Err(file
            .error_at(
                head.offset + row.span.start as u64,
                None,
                super::super::NOT_UTF8,
            )
            .with_hint(super::super::NAME_THE_ENCODING));
    }
    let written = if has_header { trial.cells(row) } else { vec![] };
    let name = |at: usize| {
        written
            .get(at)
            .filter(|name| !name.is_empty())
            .map_or_else(|| format!("c{}", at + 1), Cow::to_string)
    };
    let mut names: Vec<String> = (0..width).map(name).collect();
    make_unique(&mut names, 2);
    let start = head.offset
        + (skipped
            + if has_header {
                row.span.end
            } else {
                row.span.start
            }) as u64;
    let has_breaks = |row: &Row| {
        row.fields
            .iter()
            .any(|field| text[field.clone()].contains(&b'\n'))
            || !text[row.span.clone()].ends_with(b"\n")
    };
    let (spans_lines, is_one_column) = (
        trial.rows.iter().any(has_breaks),
        width == 1 && csv.delimiter.is_none(),
    );
    if is_one_column
        && trial.rows[first + 1..].iter().all(|row| {
            Evidence::is_value(
                String::from_utf8_lossy(&text[row.span.clone()]).trim(),
                &options.conventions,
            )
        })
    {
        // In a lone column of numbers, a comma is a decimal comma.
        trial.dialect.delimiter = b';';
    }
    let format = Format::Csv(Dialect {
        fields: width,
        ..trial.dialect
    });
    Ok(Layout {
        format,
        start,
        fields: names.into_iter().map(|name| (name, None)).collect(),
        has_header,
        spans_lines,
    })
}
