//! Decodes the commonest kind of column, a flat one in plain or dictionary pages, straight to the engine's layout.
//!
//! The library's own reader takes every other kind. It is not used here because it turns codes into values for every
//! row, and a filter needs them for only a few.
//!
//! A chunk is an optional dictionary and then its data pages. A page stores values only for the rows that are not
//! NULL, and before them a *level* for each row, which is 1 if the row has a value and 0 if it has none.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::{DataType, TimeUnit};
use bytes::Bytes;
use mrsql_column::vectorized;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::bytes::ParquetBytes;
use super::plain::{damaged, take_values};
use super::runs::Runs;
use crate::read::decoded::{Coded, Decoded};

/// The level of a row that is not NULL.
const PRESENT: u32 = 1;

/// Skipped rows are decoded and thrown away this many at a time, which stays in the cache.
const CATCH_UP_ROWS: usize = 8_192;

/// The most digits of a decimal that the engine keeps in 64 bits.
const NARROW_DIGITS: u8 = mrsql_planner::Type::NARROW_PRECISION;

/// A reader of one chunk. Skipping rows costs nothing until a later row of the same page is wanted.
pub(super) struct Pages {
    reader: SerializedPageReader<ParquetBytes>,
    physical: Physical,
    is_nullable: bool,
    /// With one more entry, which stands for NULL.
    dictionary: Option<ArrayRef>,
    /// The rows of the current page that have been neither read nor skipped.
    rows_left: usize,
    /// The rows that have been skipped, but that the page's decoding has not yet moved past.
    rows_skipped: usize,
    /// The current page, once a row of it has been wanted.
    page: Option<OpenPage>,
}

/// What is left of a decompressed page.
struct OpenPage {
    /// `None` if the column cannot be NULL.
    levels: Option<Runs>,
    values: Values,
}

enum Values {
    Plain(Bytes),
    /// Positions in the chunk's dictionary.
    Codes(Runs),
}

impl Pages {
    /// Whether the chunk's stored values are the engine's own but for their width, in encodings that are read here.
    pub(super) fn can_read(chunk: &ColumnChunkMetaData, arrow_type: &DataType) -> bool {
        use DataType::*;
        let is_direct = match arrow_type {
            Timestamp(TimeUnit::Microsecond, _) | Time64(TimeUnit::Microsecond) => {
                chunk.column_type() == Physical::INT64
            }
            Decimal64(precision, _) => *precision <= NARROW_DIGITS,
            Int8 | Int16 | Int32 | Int64 | Date32 | Float32 | Float64 | Utf8View => true,
            _ => false,
        };
        let has_no_levels = chunk.column_descr().max_def_level() == 0;
        let levels_are_runs =
            has_no_levels || chunk.encodings().any(|encoding| encoding == Encoding::RLE);
        let is_known = |encoding| match encoding {
            Encoding::PLAIN
            | Encoding::RLE
            | Encoding::PLAIN_DICTIONARY
            | Encoding::RLE_DICTIONARY => true,
            // Old writers list this for the repetition levels that a flat column does not have.
            #[expect(deprecated)]
            Encoding::BIT_PACKED => levels_are_runs,
            _ => false,
        };
        is_direct && chunk.encodings().all(is_known)
    }

    pub(super) fn new(
        file: ParquetBytes,
        chunk: &ColumnChunkMetaData,
        rows: usize,
    ) -> Result<Pages> {
        Ok(Pages {
            reader: SerializedPageReader::new(Arc::new(file), chunk, rows, None)?,
            physical: chunk.column_type(),
            is_nullable: chunk.column_descr().max_def_level() > 0,
            dictionary: None,
            rows_left: 0,
            rows_skipped: 0,
            page: None,
        })
    }

    pub(super) fn dictionary_size(&self) -> Option<usize> {
        self.dictionary.as_ref().map(|dictionary| dictionary.len())
    }

    /// How many rows can be read or skipped at once, which is the rest of the current page.
    pub(super) fn rows_ready(&mut self) -> Result<usize> {
        while self.rows_left == 0 {
            self.leave_page()?;
            self.enter_page()?;
        }
        Ok(self.rows_left)
    }

    /// Passes over rows, which must be ready.
    pub(super) fn skip(&mut self, rows: usize) {
        self.rows_left -= rows;
        self.rows_skipped += rows;
    }

    /// The next rows, which must be ready.
    pub(super) fn read(&mut self, rows: usize) -> Result<Decoded> {
        let mut page = match self.page.take() {
            Some(page) => page,
            None => self.open_page()?,
        };
        while self.rows_skipped > 0 {
            let unwanted = self.rows_skipped.min(CATCH_UP_ROWS);
            self.decode(&mut page, unwanted)?;
            self.rows_skipped -= unwanted;
        }
        let decoded = self.decode(&mut page, rows)?;
        self.page = Some(page);
        self.rows_left -= rows;
        Ok(decoded)
    }

    /// The library has not moved past a page whose rows were all skipped, and is told to.
    fn leave_page(&mut self) -> Result<()> {
        let was_opened = self.page.take().is_some();
        if !was_opened && self.rows_skipped > 0 {
            self.reader.skip_next_page()?;
        }
        self.rows_skipped = 0;
        Ok(())
    }

    /// Learns from the next page's header how many rows it has. A page without rows is read at once.
    fn enter_page(&mut self) -> Result<()> {
        let header = self.reader.peek_next_page()?.ok_or_else(damaged)?;
        if !header.is_dict {
            self.rows_left = header.num_levels.or(header.num_rows).ok_or_else(damaged)?;
        }
        if self.rows_left > 0 {
            return Ok(());
        }
        if let Some(Page::DictionaryPage {
            mut buf,
            num_values,
            ..
        }) = self.reader.get_next_page()?
        {
            self.dictionary = Some(take_values(self.physical, &mut buf, num_values as usize)?);
        }
        Ok(())
    }

    /// Decompresses the current page.
    fn open_page(&mut self) -> Result<OpenPage> {
        let page = self.reader.get_next_page()?.ok_or_else(damaged)?;
        let level_bytes = self.place_of_levels(&page)?;
        let bytes = page.buffer();
        if level_bytes.end > bytes.len() {
            return Err(damaged());
        }
        let stored = bytes.slice(level_bytes.end..);
        let values = match (page.encoding(), stored.first()) {
            // A page of nothing but NULLs may have no bytes at all, whatever its encoding.
            (Encoding::PLAIN, _) | (_, None) => Values::Plain(stored),
            (Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY, Some(bit_width)) => {
                let codes = Runs::new(stored.slice(1..), usize::from(*bit_width));
                Values::Codes(codes.ok_or_else(damaged)?)
            }
            _ => return Err(damaged()),
        };
        let levels = if self.is_nullable {
            Runs::new(bytes.slice(level_bytes), 1)
        } else {
            None
        };
        Ok(OpenPage { levels, values })
    }

    /// Where a page's levels are. Its values follow them.
    fn place_of_levels(&self, page: &Page) -> Result<Range<usize>> {
        match page {
            Page::DataPage { .. } if !self.is_nullable => Ok(0..0),
            Page::DataPage {
                buf,
                def_level_encoding: Encoding::RLE,
                ..
            } => {
                let length = *buf.first_chunk().ok_or_else(damaged)?;
                let start = size_of::<u32>();
                Ok(start..start + u32::from_le_bytes(length) as usize)
            }
            Page::DataPageV2 {
                def_levels_byte_len,
                rep_levels_byte_len,
                ..
            } => {
                let start = *rep_levels_byte_len as usize;
                Ok(start..start + *def_levels_byte_len as usize)
            }
            _ => Err(damaged()),
        }
    }

    fn decode(&self, page: &mut OpenPage, rows: usize) -> Result<Decoded> {
        let levels = page.next_levels(rows)?;
        let present = match &levels {
            Some(levels) => count_present(levels),
            None => rows,
        };
        let has_nulls = present < rows;
        let mut column = match &mut page.values {
            Values::Plain(bytes) => {
                let values = take_values(self.physical, bytes, present)?;
                if !has_nulls {
                    return Ok(Decoded::Plain(values.slice(0, rows)));
                }
                Coded {
                    values,
                    codes: (0..present as u32).collect(),
                    has_nulls,
                    is_dictionary: false,
                }
            }
            Values::Codes(runs) => Coded {
                values: self.dictionary.clone().ok_or_else(damaged)?,
                codes: runs.read(present).ok_or_else(damaged)?,
                has_nulls,
                is_dictionary: true,
            },
        };
        let null_code = column.values.len() as u32 - 1;
        if !are_all_below(&column.codes, null_code) {
            return Err(damaged());
        }
        if has_nulls && let Some(levels) = levels {
            column.codes = spread(column.codes, levels, null_code);
        }
        Ok(Decoded::Coded(column))
    }
}

impl OpenPage {
    /// The levels of the next rows, or `None` if it is plain without unpacking them that no row is NULL.
    fn next_levels(&mut self, rows: usize) -> Result<Option<Vec<u32>>> {
        let Some(runs) = &mut self.levels else {
            return Ok(None);
        };
        if runs.skip_repeats(PRESENT, rows) {
            return Ok(None);
        }
        Ok(Some(runs.read(rows).ok_or_else(damaged)?))
    }
}

/// Only a level's lowest bit counts, here and in [`spread`], so that the two agree even on a damaged page.
fn count_present(levels: &[u32]) -> usize {
    vectorized(|| levels.iter().map(|level| level & 1).sum::<u32>()) as usize
}

/// It does not stop at the first bad code, so that it compiles to vector instructions.
fn are_all_below(codes: &[u32], limit: u32) -> bool {
    vectorized(|| {
        let mut any_past = false;
        for code in codes {
            any_past |= *code >= limit;
        }
        !any_past
    })
}

/// A code for every row, given the codes of those that are not NULL: the codes `7, 9` and the levels `1, 0, 1` give
/// `7, null_code, 9`. Each level is overwritten with its row's code.
fn spread(mut codes: Vec<u32>, mut levels: Vec<u32>, null_code: u32) -> Vec<u32> {
    // The loop has no branch, so it also reads a code for the NULLs after the last value.
    codes.push(null_code);
    let mut next = 0;
    for level in &mut levels {
        let is_present = *level & 1 == PRESENT;
        *level = std::hint::select_unpredictable(is_present, codes[next], null_code);
        next += usize::from(is_present);
    }
    levels
}
