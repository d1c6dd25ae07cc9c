//! Reads one piece of a text file into batches. Every record is kept, set aside, or an error.
//!
//! A [`PieceReader`] takes each chunk through four steps: check that it is UTF-8, cut it into cells, convert the columns
//! that are needed, and take out the rows in which any step found a fault. A step that finds one of the source's guesses
//! wrong ends the scan with a [`Stop`] instead, and the statement is planned again.

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use mrsql_base::error::{Stop, excerpt};
use mrsql_base::{Error, Result};
use mrsql_column::scan::{Chunk, Piece, Scan};
use mrsql_column::{Batch, Emit, nulls};
use mrsql_planner::Type;

use super::cells::{Cells, Fault, Records, SharedText};
use super::convert::Converter;
use super::evidence::Place;
use super::format::Format;
use super::hive::HiveLines;
use super::keyed::{Keys, Surprise};
use super::part::Part;
use super::reading::Reading;
use super::rejects::too_many_rejects;
use super::schema::StoredColumn;
use super::source::TextSource;
use super::spelling::{date_fit, number_fit};
use super::utf8::{Mended, NAME_THE_ENCODING, NOT_UTF8};
use crate::hive_serde::ValueReader;

const SET_ROWS_ASIDE: &str = "set such rows aside with the option rejects => 'bad.csv'";
const NAME_THE_DATE_FORMAT: &str =
    "say how dates are written, such as dateformat => '%d/%m/%Y' or timestampformat => '...'";
const NAME_THE_DECIMAL_MARK: &str =
    "say how numbers are written, with decimal_separator => '.' or ','";

impl TextSource {
    /// Gives the rows of one piece, with the scan's columns.
    pub(super) fn scan_piece(&self, scan: &Scan, piece: Piece, emit: Emit) -> Result<()> {
        let reader = PieceReader::new(self, scan, piece.part);
        let batch_rows = scan.context.sizes().batch_rows;
        let mut records = Records::default();
        let mut members = Records::default();
        self.for_each_chunk(piece, |chunk| {
            let rows = reader.read(chunk, &mut records, &mut members)?;
            for batch in rows.chunks(batch_rows) {
                emit(batch)?;
            }
            Ok(())
        })
    }
}

/// Makes batches of the chunks of one file.
struct PieceReader<'a> {
    source: &'a TextSource,
    scan: &'a Scan<'a>,
    part: &'a Part,
    /// The part's index in the source.
    part_index: usize,
    /// The columns that are converted, in the table's order.
    wanted: Vec<WantedColumn>,
    /// What takes records apart, if they name their own values.
    keys: Option<Keys<'a>>,
}

struct WantedColumn {
    /// Its index in the table.
    index: usize,
    /// The field that holds it, unless this file lacks it.
    field: Option<usize>,
}

/// A record that was cut into a row, and only then found faulty.
struct BadRow {
    row: usize,
    fault: Fault,
}

impl<'a> PieceReader<'a> {
    fn new(source: &'a TextSource, scan: &'a Scan<'a>, part_index: usize) -> PieceReader<'a> {
        let part = &source.parts[part_index];
        let has_keys = part.layout.format.has_keys();
        let mut wanted = vec![];
        for (index, column) in source.columns.iter().enumerate() {
            let is_scanned = scan.columns.iter().any(|(scanned, _)| *scanned == index);
            // Whether a record is set aside must not depend on the columns that the query uses.
            let may_reject = scan.must_read_all() && column.reading.is_declared;
            if !is_scanned && !may_reject {
                continue;
            }
            let field = if has_keys {
                Some(wanted.len())
            } else if part.keys.get(index) == Some(&column.key) {
                Some(index)
            } else {
                part.keys.iter().position(|key| *key == column.key)
            };
            wanted.push(WantedColumn { index, field });
        }
        let keys = has_keys.then(|| {
            let names = source.columns.iter().map(|column| column.key.as_str());
            let is_wanted = |index| {
                wanted
                    .binary_search_by_key(&index, |column| column.index)
                    .is_ok()
            };
            Keys::new(names, is_wanted, source.options.columns.is_some())
        });
        PieceReader {
            source,
            scan,
            part,
            part_index,
            wanted,
            keys,
        }
    }

    /// The good rows of a chunk. `records` and `members` are only scratch space.
    fn read(&self, chunk: &Chunk, records: &mut Records, members: &mut Records) -> Result<Batch> {
        let mended;
        let (text, damage) = match SharedText::new(&chunk.bytes) {
            Some(text) if !self.part.file.is_transcoded() => (text, &[][..]),
            _ => {
                mended = self.mend(chunk);
                let text = SharedText::new(&mended.bytes)
                    .ok_or_else(|| Error::internal("mended text is not UTF-8"))?;
                (text, mended.damage.as_slice())
            }
        };

        let format = &self.part.layout.format;
        let mut bad_rows = vec![];
        match format {
            // What looks like damage are its marks. Its values are checked as they are converted.
            Format::Hive(lines) if lines.serde.has_binary_marks() => {
                lines.cut_at_delimiters(&chunk.bytes, records)
            }
            _ => {
                format.cut(text.as_str(), chunk.ends_file, records);
                self.note_damaged_rows(damage, records, &mut bad_rows);
            }
        }
        if records.is_unfinished && !chunk.ends_file {
            return Err(Stop::WrongBoundary {
                table: self.scan.table,
            }
            .into());
        }
        self.scan.counters.lines_ragged.add(records.ragged_rows);

        let fields: &Records = match &self.keys {
            Some(keys) => {
                self.cut_members(keys, text, records, members, &mut bad_rows)?;
                members
            }
            None => records,
        };
        let mut converted = Vec::with_capacity(self.wanted.len());
        for wanted in &self.wanted {
            let column = &self.source.columns[wanted.index];
            let Some(field) = wanted.field else {
                converted.push(nulls(&column.reading.ty, records.rows));
                continue;
            };
            let cells = fields.cells(field, text, format.syntax());
            converted.push(match format {
                Format::Hive(lines) => {
                    self.convert_as_hive(lines, &chunk.bytes, &cells, &column.reading.ty)?
                }
                _ => self.convert(column, &cells, records, &mut bad_rows)?,
            });
        }

        let batch = self.assemble(&converted, records.rows)?;
        let mut faults = std::mem::take(&mut records.faults);
        let batch = take_out_bad_rows(batch, bad_rows, &mut faults)?;
        self.account_for(batch.rows, faults, chunk)?;
        Ok(batch)
    }

    fn mend(&self, chunk: &Chunk) -> Mended {
        if self.part.file.is_transcoded() {
            Mended::of_transcoded(&chunk.bytes)
        } else {
            Mended::new(&chunk.bytes)
        }
    }

    /// Notes the rows that hold one of the offsets in `damage`.
    fn note_damaged_rows(&self, damage: &[usize], records: &Records, bad_rows: &mut Vec<BadRow>) {
        if damage.is_empty() {
            return;
        }
        let problem = if self.part.file.is_transcoded() {
            "the text is not in the encoding that was named"
        } else {
            NOT_UTF8
        };
        for row in 0..records.rows {
            let record = records.record(row);
            // The record of a log's entry is only its first line, but the lines up to the next one are its own too.
            let end = if self.part.layout.spans_lines && row + 1 < records.rows {
                records.record(row + 1).start
            } else {
                record.end
            };
            let next_damage = damage.partition_point(|offset| *offset < record.start);
            if damage.get(next_damage).is_some_and(|offset| *offset < end) {
                let fault = Fault::new(record, problem).with_hint(NAME_THE_ENCODING);
                bad_rows.push(BadRow { row, fault });
            }
        }
    }

    /// Takes apart records that name their own values.
    fn cut_members(
        &self,
        keys: &Keys,
        text: SharedText,
        records: &Records,
        members: &mut Records,
        bad_rows: &mut Vec<BadRow>,
    ) -> Result<()> {
        let cells = records.cells(0, text, self.part.layout.format.syntax());
        let mut has_new_key = false;
        keys.cut(&cells, members, |row, surprise| match surprise {
            Surprise::Malformed(problem) => {
                let fault = Fault::new(records.record(row), problem);
                bad_rows.push(BadRow { row, fault });
            }
            Surprise::NewKey => has_new_key = true,
        });
        // A key that the sample lacked is a new column, which matters to a statement that asks for all columns.
        let are_columns_guessed = !self.source.is_surveyed && self.source.options.columns.is_none();
        if has_new_key && are_columns_guessed && self.scan.context.open_ended {
            return Err(self.wrong_types());
        }
        Ok(())
    }

    /// A column by our own rules, under which a value that does not fit makes its row bad.
    fn convert(
        &self,
        column: &StoredColumn,
        cells: &Cells,
        records: &Records,
        bad_rows: &mut Vec<BadRow>,
    ) -> Result<ArrayRef> {
        let reading = &column.reading;
        let syslog_modified = match &self.part.layout.format {
            Format::Pattern(pattern) if pattern.omits_years() => Some(self.part.file.data.modified),
            _ => None,
        };
        let mut converter = Converter {
            conventions: &self.source.options.conventions,
            clock: &self.scan.context.clock,
            syslog_modified,
            misfits: vec![],
        };
        let values = converter.column(cells, reading)?;

        for row in converter.misfits {
            let value = cells.raw(row).unwrap_or_default().trim_matches([' ', '"']);
            // Even a declared type may need the rest of the file to say how its values are spelled.
            let depends_on_spelling = self.depends_on_spelling(value, reading);
            let may_fit_after_survey = !reading.is_declared || depends_on_spelling;
            if may_fit_after_survey && !self.source.is_surveyed {
                return Err(self.wrong_types());
            }
            let problem = format!("{} is not of type {}", excerpt(value), reading.ty);
            let mut fault = Fault::new(records.record(row), problem);
            fault.column = Some(column.key.clone());
            if reading.ty.is_instant() {
                fault.hint = Some(NAME_THE_DATE_FORMAT);
            } else if depends_on_spelling && reading.marks.is_none() {
                fault.hint = Some(NAME_THE_DECIMAL_MARK);
            }
            bad_rows.push(BadRow { row, fault });
        }
        Ok(values)
    }

    fn depends_on_spelling(&self, value: &str, reading: &Reading) -> bool {
        if reading.ty.is_number() {
            number_fit(value).is_some_and(|fit| fit.depends_on_spelling())
        } else {
            date_fit(value, &self.source.options.conventions)
                .is_some_and(|fit| fit.depends_on_spelling())
        }
    }

    /// A column by Hive's rules, under which a value that does not fit is NULL, and is only counted.
    fn convert_as_hive(
        &self,
        lines: &HiveLines,
        chunk: &[u8],
        cells: &Cells,
        ty: &Type,
    ) -> Result<ArrayRef> {
        // Unless its marks are binary, the mended text is read, so that a damaged row is a fault like any other.
        let bytes = if lines.serde.has_binary_marks() {
            chunk
        } else {
            cells.text.as_str().as_bytes()
        };
        let field = |row| cells.span(row).map(|span| &bytes[span]);
        let fields: Vec<Option<&[u8]>> = (0..cells.rows).map(field).collect();
        let mut reader = ValueReader {
            serde: &lines.serde,
            clock: &self.scan.context.clock,
            file: &self.part.file.data.name,
            unreadable_fields: 0,
        };
        let values = reader.column(&fields, ty)?;
        self.scan
            .counters
            .fields_unreadable
            .add(reader.unreadable_fields);
        Ok(values)
    }

    fn wrong_types(&self) -> Error {
        Stop::WrongTypes {
            table: self.scan.table,
        }
        .into()
    }

    /// The scan's columns in its order. One that comes from the file's path wins over one that the file holds.
    fn assemble(&self, converted: &[ArrayRef], rows: usize) -> Result<Batch> {
        let mut columns = Vec::with_capacity(self.scan.columns.len());
        for &(index, _) in self.scan.columns {
            if let Some(from_path) = self.source.files.column(index, self.part_index, rows) {
                columns.push(from_path?);
            } else {
                let position = self.wanted.partition_point(|wanted| wanted.index < index);
                columns.push(converted[position].clone());
            }
        }
        Ok(Batch::new(columns, rows))
    }

    /// Sets each faulty record aside or fails on it, in input order, and counts the chunk's records.
    fn account_for(&self, kept: usize, mut faults: Vec<Fault>, chunk: &Chunk) -> Result<()> {
        faults.sort_by_key(|fault| fault.record.start);
        for fault in &faults {
            self.set_aside(fault, chunk.offset + fault.record.start as u64)?;
        }
        let counters = self.scan.counters;
        counters.lines_read.add(kept + faults.len());
        counters.lines_kept.add(kept);
        counters.lines_rejected.add(faults.len());
        Ok(())
    }

    fn set_aside(&self, fault: &Fault, offset: u64) -> Result<()> {
        let error = || {
            self.part
                .file
                .error_at(offset, fault.column.as_deref(), &fault.problem)
        };
        let Some(options) = &self.source.options.rejects else {
            return Err(error().with_hint(fault.hint.unwrap_or(SET_ROWS_ASIDE)));
        };
        let place = Place {
            file: self.part.number,
            offset,
        };
        let count = self.source.rejects.add(place, fault);
        if count > options.limit {
            return Err(too_many_rejects(error(), options.limit));
        }
        Ok(())
    }
}

/// The batch without its bad rows. The first fault that was found in each of them is added to `faults`.
fn take_out_bad_rows(
    batch: Batch,
    mut bad_rows: Vec<BadRow>,
    faults: &mut Vec<Fault>,
) -> Result<Batch> {
    if bad_rows.is_empty() {
        return Ok(batch);
    }
    bad_rows.sort_by_key(|bad| bad.row);
    bad_rows.dedup_by_key(|bad| bad.row);
    let is_kept = |row| bad_rows.binary_search_by_key(&row, |bad| bad.row).is_err();
    let kept = batch.filter(&BooleanBuffer::collect_bool(batch.rows, is_kept))?;
    faults.extend(bad_rows.into_iter().map(|bad| bad.fault));
    Ok(kept)
}
