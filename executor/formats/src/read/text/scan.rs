//! Cuts text files into splits, and reads each into batches. Every record is kept, set aside, or an error.

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use mrsql_base::error::{Stop, excerpt};
use mrsql_base::{Context, Error, Result};
use mrsql_column::scan::{Chunk, Piece, Scan, Split, Splits};
use mrsql_column::{Batch, Emit, nulls};

use super::cells::{Cells, Fault, Records, SharedText};
use super::chunks::CHUNK_BYTES;
use super::convert::Converter;
use super::evidence::{date_needs, number_needs};
use super::format::Format;
use super::keyed::{Keys, Surprise};
use super::rejects::too_many;
use super::{NAME_THE_ENCODING, NOT_UTF8, Part, TextSource};
use crate::hive_serde::Tally;

type Chunks<'a> = Box<dyn Iterator<Item = Result<Chunk>> + Send + 'a>;

impl TextSource {
    /// A file that cannot be cut without reading it goes to one task if it is a small part of the whole. Otherwise
    /// whichever task is free reads on in it, while the others parse.
    pub(super) fn cut<'a>(
        &'a self,
        files: Vec<usize>,
        split_bytes: usize,
        context: &Context,
    ) -> Splits<'a, Split> {
        let bytes = move |at: usize| self.parts[at].file.estimated_bytes() as usize;
        let share = files.iter().map(|at| bytes(*at)).sum::<usize>() / (2 * context.sizes().tasks);
        // The tasks of a cluster cannot share a reader.
        let share = if context.is_distributed {
            usize::MAX
        } else {
            share
        };
        let is_streamed = move |at: usize| {
            !self.is_seekable(&self.parts[at]) && bytes(at) > share.max(split_bytes)
        };
        let streamed_bytes = (context.sizes().task_bytes / 8)
            .min(split_bytes)
            .min(4_000_000);
        let splits_of = |run: &[usize]| -> Splits<'a, Split> {
            let whole = |at: usize| {
                Piece::new(
                    at,
                    self.parts[at].layout.start..self.parts[at].file.data.size,
                    bytes(at),
                )
            };
            if !is_streamed(run[0]) {
                let pieces = run.iter().flat_map(|at| {
                    if self.is_seekable(&self.parts[*at]) {
                        whole(*at).cut(split_bytes).collect()
                    } else {
                        vec![whole(*at)]
                    }
                });
                return Box::new(Split::pack(pieces, split_bytes).into_iter().map(Ok));
            }
            let (at, part) = (run[0], &self.parts[run[0]]);
            let open = move |()| {
                part.file.chunks(
                    part.layout.start,
                    self.exact_format(part),
                    CHUNK_BYTES.min(split_bytes),
                )
            };
            let mut chunks = std::iter::once(()).map(open).flat_map(|chunks| {
                chunks.map_or_else(
                    |error| Box::new([Err(error)].into_iter()) as Chunks,
                    |chunks| Box::new(chunks),
                )
            });
            Box::new(std::iter::from_fn(move || {
                let piece = |chunk: Chunk| Piece {
                    part: at,
                    range: 0..0,
                    bytes: chunk.bytes.len(),
                    chunk: Some(chunk),
                };
                let pieces = chunks
                    .by_ref()
                    .take(streamed_bytes.div_ceil(CHUNK_BYTES))
                    .map(|chunk| chunk.map(piece))
                    .collect::<Result<Vec<_>>>();
                pieces
                    .map(|pieces| (!pieces.is_empty()).then_some(Split { pieces }))
                    .transpose()
            }))
        };
        let runs: Vec<_> = files
            .chunk_by(|a, b| !is_streamed(*a) && !is_streamed(*b))
            .map(splits_of)
            .collect();
        runs.into_iter()
            .reduce(|all, later| Box::new(all.chain(later)))
            .unwrap_or_else(|| Box::new(std::iter::empty()))
    }

    pub(super) fn chunks(&self, piece: Piece) -> Result<Chunks<'_>> {
        let part = &self.parts[piece.part];
        Ok(match piece.chunk {
            Some(chunk) => Box::new([Ok(chunk)].into_iter()),
            None if self.is_seekable(part) => {
                Box::new(part.file.lines_in(piece.range, part.layout.start)?)
            }
            None => Box::new(part.file.chunks(
                part.layout.start,
                self.exact_format(part),
                CHUNK_BYTES.min(piece.bytes + 64),
            )?),
        })
    }
}

pub fn read(source: &TextSource, scan: &Scan, piece: Piece, emit: Emit) -> Result<()> {
    let part = &source.parts[piece.part];
    // Whether a record is set aside must not depend on the columns that the query uses.
    let is_wanted = |at: &usize| {
        scan.columns.iter().any(|(own, _)| own == at)
            || (scan.must_read_all() && source.columns[*at].1.is_declared)
    };
    let wanted: Vec<usize> = (0..source.columns.len()).filter(is_wanted).collect();
    let keys = part.layout.format.has_keys().then(|| {
        Keys::new(
            source
                .columns
                .iter()
                .enumerate()
                .map(|(at, (key, _))| (key.as_str(), wanted.binary_search(&at).is_ok())),
            source.options.columns.is_some(),
        )
    });
    let field = |(place, at): (usize, &usize)| match &keys {
        Some(_) => Some(place),
        None if part.keys.get(*at) == Some(&source.columns[*at].0) => Some(*at),
        None => part
            .keys
            .iter()
            .position(|key| *key == source.columns[*at].0),
    };
    let reader = Reader {
        source,
        scan,
        part,
        number: piece.part,
        fields: wanted.iter().enumerate().map(field).collect(),
        wanted,
        keys,
    };
    let (mut records, mut members) = (Records::default(), Records::default());
    source.chunks(piece)?.try_for_each(|chunk| {
        reader
            .batch(&chunk?, &mut records, &mut members)?
            .chunks(scan.context.sizes().batch_rows)
            .try_for_each(&mut *emit)
    })
}

struct Reader<'a> {
    source: &'a TextSource,
    scan: &'a Scan<'a>,
    part: &'a Part,
    number: usize,
    /// The columns that are converted, and the field that each is in this file.
    wanted: Vec<usize>,
    fields: Vec<Option<usize>>,
    keys: Option<Keys<'a>>,
}

impl Reader<'_> {
    fn batch(&self, chunk: &Chunk, records: &mut Records, members: &mut Records) -> Result<Batch> {
        let (source, format) = (self.source, &self.part.layout.format);
        let valid = SharedText::new(&chunk.bytes).filter(|_| !self.part.file.is_transcoded());
        let mended = valid
            .is_none()
            .then(|| chunk.mended(self.part.file.is_transcoded()));
        let text = valid
            .or_else(|| SharedText::new(&mended.as_ref()?.0))
            .ok_or_else(|| Error::internal("mended text is not UTF-8"))?;
        format.cut(text.as_str(), chunk.ends_file, records);
        if records.is_unfinished && !chunk.ends_file {
            return Err(Stop::WrongBoundary {
                table: self.scan.table,
            }
            .into());
        }
        self.scan.counters.lines_ragged.add(records.ragged);
        let mut bad_rows: Vec<(usize, Fault)> = mended
            .iter()
            .flat_map(|(_, places)| self.undecodable(places, records))
            .collect();
        let fields = match &self.keys {
            None => &*records,
            Some(keys) => {
                let mut has_new_key = false;
                keys.cut(
                    &records.cells(0, text, format.syntax()),
                    members,
                    |row, surprise| match surprise {
                        Surprise::Malformed(problem) => {
                            bad_rows.push((row, Fault::new(records.record(row), problem)))
                        }
                        Surprise::NewKey => has_new_key = true,
                    },
                );
                if has_new_key
                    && self.scan.context.open_ended
                    && !source.is_surveyed
                    && source.options.columns.is_none()
                {
                    return Err(Stop::WrongTypes {
                        table: self.scan.table,
                    }
                    .into());
                }
                &*members
            }
        };
        let converted = self
            .wanted
            .iter()
            .zip(&self.fields)
            .map(|(at, field)| match field {
                Some(field) => self.column(
                    *at,
                    &fields.cells(*field, text, format.syntax()),
                    records,
                    &mut bad_rows,
                ),
                None => Ok(nulls(&source.columns[*at].1.ty, records.rows)),
            });
        let converted = converted.collect::<Result<Vec<_>>>()?;
        let column = |(at, _): &(usize, _)| {
            source
                .files
                .column(*at, self.number, records.rows)
                .unwrap_or_else(|| {
                    Ok(converted[self.wanted.partition_point(|own| own < at)].clone())
                })
        };
        let batch = Batch::new(
            self.scan
                .columns
                .iter()
                .map(column)
                .collect::<Result<_>>()?,
            records.rows,
        );
        self.without_faults(batch, chunk, bad_rows, std::mem::take(&mut records.faults))
    }

    /// The rows that hold the bytes at these places.
    fn undecodable(&self, places: &[usize], records: &Records) -> Vec<(usize, Fault)> {
        let problem = if self.part.file.is_transcoded() {
            "the text is not in the encoding that was named"
        } else {
            NOT_UTF8
        };
        let is_hit = |row: &usize| {
            let end = if row + 1 < records.rows && self.part.layout.spans_lines {
                records.record(row + 1).start
            } else {
                records.record(*row).end
            };
            places
                .get(places.partition_point(|place| *place < records.record(*row).start))
                .is_some_and(|place| *place < end)
        };
        let fault = |row| {
            (
                row,
                Fault {
                    hint: Some(NAME_THE_ENCODING),
                    ..Fault::new(records.record(row), problem)
                },
            )
        };
        (0..records.rows).filter(is_hit).map(fault).collect()
    }

    fn column(
        &self,
        at: usize,
        cells: &Cells,
        records: &Records,
        bad_rows: &mut Vec<(usize, Fault)>,
    ) -> Result<ArrayRef> {
        let ((name, reading), conventions) =
            (&self.source.columns[at], &self.source.options.conventions);
        if let Format::Hive(lines) = &self.part.layout.format {
            let (fields, mut tally) = (
                (0..cells.rows)
                    .map(|row| cells.raw(row))
                    .collect::<Vec<_>>(),
                Tally::default(),
            );
            let column = lines.serde.read(
                &fields,
                &reading.ty,
                0,
                &self.scan.context.clock,
                &mut tally,
            );
            self.scan
                .counters
                .fields_unreadable
                .add(tally.unreadable_fields);
            return column;
        }
        let logged = matches!(&self.part.layout.format, Format::Pattern(pattern) if pattern.name == "syslog")
            .then_some(self.part.file.data.modified);
        let mut converter = Converter {
            conventions,
            clock: &self.scan.context.clock,
            logged,
            misfits: vec![],
        };
        let column = converter.column(cells, reading)?;
        for row in converter.misfits {
            let value = cells.raw(row).unwrap_or_default().trim_matches([' ', '"']);
            // Even a declared type may need the rest of the file to say how its values are spelled.
            let needs = if reading.ty.is_number() {
                number_needs(value)
            } else {
                date_needs(value, conventions)
            };
            let is_spelling =
                needs.is_some_and(|needs| needs[2] != needs[0] || needs[2] != needs[1]);
            if !self.source.is_surveyed && (!reading.is_declared || is_spelling) {
                return Err(Stop::WrongTypes {
                    table: self.scan.table,
                }
                .into());
            }
            let hint = match reading.ty.is_instant() {
                true => Some(
                    "say how dates are written, such as dateformat => '%d/%m/%Y' or timestampformat => '...'",
                ),
                false => (is_spelling && reading.marks.is_none())
                    .then_some("say how numbers are written, with decimal_separator => '.' or ','"),
            };
            let problem = format!("{} is not of type {}", excerpt(value), reading.ty);
            bad_rows.push((
                row,
                Fault {
                    record: records.record(row),
                    column: Some(name.clone()),
                    problem,
                    hint,
                },
            ));
        }
        Ok(column)
    }

    fn without_faults(
        &self,
        batch: Batch,
        chunk: &Chunk,
        mut bad_rows: Vec<(usize, Fault)>,
        mut faults: Vec<Fault>,
    ) -> Result<Batch> {
        bad_rows.sort_by_key(|(row, _)| *row);
        bad_rows.dedup_by_key(|(row, _)| *row);
        let is_kept = |row| {
            bad_rows
                .binary_search_by_key(&row, |(bad, _)| *bad)
                .is_err()
        };
        let batch = if bad_rows.is_empty() {
            batch
        } else {
            batch.filter(&BooleanBuffer::collect_bool(batch.rows, is_kept))?
        };
        faults.extend(bad_rows.into_iter().map(|(_, fault)| fault));
        faults.sort_by_key(|fault| fault.record.start);
        for fault in &faults {
            let offset = chunk.offset + fault.record.start as u64;
            let error = || {
                self.part
                    .file
                    .error_at(offset, fault.column.as_deref(), &fault.problem)
            };
            match &self.source.options.rejects {
                None => {
                    return Err(error().with_hint(
                        fault
                            .hint
                            .unwrap_or("set such rows aside with the option rejects => 'bad.csv'"),
                    ));
                }
                Some((_, most))
                    if self.source.rejects.add((self.part.number, offset), fault) > *most =>
                {
                    return Err(too_many(error(), *most));
                }
                Some(_) => {}
            }
        }
        let counters = self.scan.counters;
        counters.lines_read.add(batch.rows + faults.len());
        counters.lines_kept.add(batch.rows);
        counters.lines_rejected.add(faults.len());
        Ok(batch)
    }
}
