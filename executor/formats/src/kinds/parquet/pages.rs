//! Decodes the commonest kind of column, a flat one in plain or dictionary pages, straight to the engine's layout.
//!
//! The library's own reader takes every other kind. It is not used here because it turns codes into values for every
//! row, and a filter needs them for only a few.

use std::sync::Arc;

use super::bytes::ParquetBytes;
use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow::buffer::Buffer;
use arrow::datatypes::{DataType, Float64Type, Int64Type, TimeUnit};
use bytes::Bytes;
use mrsql_column::text::TextBuilder;
use mrsql_column::vectorized;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::runs::Runs;
use crate::read::late::Stretch;

pub struct Pages {
    reader: SerializedPageReader<ParquetBytes>,
    physical: Physical,
    is_optional: bool,
    /// With one more entry, which stands for NULL.
    dictionary: Option<ArrayRef>,
    /// The rows left in this page, and those passed over that it has not been read past.
    left: usize,
    behind: usize,
    /// A page is not decompressed until a row of it is wanted.
    page: Option<Open>,
}

struct Open {
    present: Option<Runs>,
    values: Values,
}

enum Values {
    Plain(Bytes),
    Codes(Runs),
}

fn damaged() -> ParquetError {
    ParquetError::General("a page is damaged".to_owned())
}

/// Takes so many numbers off the front of the bytes, and adds a last one that means nothing.
fn numbers<T: ArrowPrimitiveType, const N: usize>(
    bytes: &mut Bytes,
    count: usize,
    read: impl Fn([u8; N]) -> T::Native,
) -> Option<ArrayRef> {
    let mut values = Vec::with_capacity(count.min(bytes.len()) + 1);
    let stored = bytes.as_chunks().0.get(..count)?;
    vectorized(|| values.extend(stored.iter().map(|stored| read(*stored))));
    values.push(T::Native::default());
    *bytes = bytes.slice(N * count..);
    Some(Arc::new(PrimitiveArray::<T>::new(values.into(), None)))
}

fn texts(bytes: &mut Bytes, count: usize) -> Option<ArrayRef> {
    let (mut ends, mut at) = (Vec::with_capacity(count.min(bytes.len())), 0);
    for _ in 0..count {
        at += 4 + u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize;
        ends.push(at);
    }
    let (stored, mut start) = (bytes.get(..at)?, 4);
    let mut column = TextBuilder::sharing(&Buffer::from(bytes.clone()), count + 1);
    // The lengths between short values are ASCII, so one check usually covers them all.
    let whole = simdutf8::basic::from_utf8(stored).ok();
    for end in ends {
        column.push(whole.map_or_else(
            || simdutf8::basic::from_utf8(&stored[start..end]).ok(),
            |whole| whole.get(start..end),
        )?);
        start = end + 4;
    }
    column.push("");
    *bytes = bytes.slice(at..);
    Some(Arc::new(column.finish()))
}

fn plain(physical: Physical, bytes: &mut Bytes, count: usize) -> Result<ArrayRef> {
    match physical {
        Physical::INT32 => {
            numbers::<Int64Type, 4>(bytes, count, |stored| i32::from_le_bytes(stored).into())
        }
        Physical::INT64 => numbers::<Int64Type, 8>(bytes, count, i64::from_le_bytes),
        Physical::FLOAT => {
            numbers::<Float64Type, 4>(bytes, count, |stored| f32::from_le_bytes(stored).into())
        }
        Physical::DOUBLE => numbers::<Float64Type, 8>(bytes, count, f64::from_le_bytes),
        _ => {
            return texts(bytes, count).ok_or_else(|| {
                ParquetError::General("a page is damaged, or its text is not UTF-8".to_owned())
            });
        }
    }
    .ok_or_else(damaged)
}

impl Pages {
    /// Whether the chunk's stored values are the engine's own, but for their width.
    pub fn can_read(chunk: &ColumnChunkMetaData, arrow: &DataType) -> bool {
        use DataType::*;
        let is_direct = match arrow {
            Timestamp(TimeUnit::Microsecond, _) | Time64(TimeUnit::Microsecond) => {
                chunk.column_type() == Physical::INT64
            }
            Decimal64(precision, _) => *precision <= 18,
            other => matches!(
                other,
                Int8 | Int16 | Int32 | Int64 | Date32 | Float32 | Float64 | Utf8View
            ),
        };
        let has_runs = chunk.column_descr().max_def_level() == 0
            || chunk.encodings().any(|encoding| encoding == Encoding::RLE);
        // Old writers list BIT_PACKED for the levels that a flat column does not have.
        let is_known = |encoding| {
            matches!(
                encoding,
                Encoding::PLAIN
                    | Encoding::RLE
                    | Encoding::PLAIN_DICTIONARY
                    | Encoding::RLE_DICTIONARY
            ) || (has_runs && encoding.to_string() == "BIT_PACKED")
        };
        is_direct && chunk.encodings().all(is_known)
    }

    pub fn new(file: ParquetBytes, chunk: &ColumnChunkMetaData, rows: usize) -> Result<Pages> {
        let (physical, is_optional) = (
            chunk.column_type(),
            chunk.column_descr().max_def_level() > 0,
        );
        Ok(Pages {
            reader: SerializedPageReader::new(Arc::new(file), chunk, rows, None)?,
            physical,
            is_optional,
            dictionary: None,
            left: 0,
            behind: 0,
            page: None,
        })
    }

    /// How many rows can be had at once.
    pub fn ready(&mut self) -> Result<usize> {
        while self.left == 0 {
            if self.page.take().is_none() && self.behind > 0 {
                self.reader.skip_next_page()?;
            }
            let next = self.reader.peek_next_page()?.ok_or_else(damaged)?;
            (self.left, self.behind) = (
                if next.is_dict {
                    0
                } else {
                    next.num_levels.or(next.num_rows).ok_or_else(damaged)?
                },
                0,
            );
            if self.left == 0
                && let Some(Page::DictionaryPage {
                    mut buf,
                    num_values,
                    ..
                }) = self.reader.get_next_page()?
            {
                self.dictionary = Some(plain(self.physical, &mut buf, num_values as usize)?);
            }
        }
        Ok(self.left)
    }

    pub fn dictionary_size(&self) -> Option<usize> {
        self.dictionary.as_ref().map(|dictionary| dictionary.len())
    }

    pub fn skip(&mut self, rows: usize) {
        (self.left, self.behind) = (self.left - rows, self.behind + rows);
    }

    fn open(&mut self) -> Result<Open> {
        let (mut bytes, encoding, levels) = match self.reader.get_next_page()? {
            Some(Page::DataPage { buf, encoding, .. }) if !self.is_optional => {
                (buf, encoding, 0..0)
            }
            Some(Page::DataPage {
                buf,
                encoding,
                def_level_encoding: Encoding::RLE,
                ..
            }) => {
                let length = u32::from_le_bytes(*buf.first_chunk().ok_or_else(damaged)?) as usize;
                (buf, encoding, 4..4 + length)
            }
            Some(Page::DataPageV2 {
                buf,
                encoding,
                def_levels_byte_len,
                rep_levels_byte_len,
                ..
            }) => (
                buf,
                encoding,
                rep_levels_byte_len as usize
                    ..rep_levels_byte_len as usize + def_levels_byte_len as usize,
            ),
            _ => return Err(damaged()),
        };
        bytes.get(levels.clone()).ok_or_else(damaged)?;
        let present =
            Runs::new(bytes.split_to(levels.end).slice(levels), 1).filter(|_| self.is_optional);
        let values = match (encoding, bytes.first()) {
            (Encoding::PLAIN, _) | (_, None) => Values::Plain(bytes),
            (Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY, Some(width)) => {
                Values::Codes(Runs::new(bytes.slice(1..), usize::from(*width)).ok_or_else(damaged)?)
            }
            _ => return Err(damaged()),
        };
        Ok(Open { present, values })
    }

    /// The next rows, which must be ready.
    pub fn next(&mut self, rows: usize) -> Result<Stretch> {
        let mut page = self.page.take().map_or_else(|| self.open(), Ok)?;
        while let passed @ 1.. = self.behind.min(8_192) {
            self.decode(&mut page, passed)?;
            self.behind -= passed;
        }
        let stretch = self.decode(&mut page, rows)?;
        (self.page, self.left) = (Some(page), self.left - rows);
        Ok(stretch)
    }

    fn decode(&self, page: &mut Open, rows: usize) -> Result<Stretch> {
        let present = page
            .present
            .as_mut()
            .and_then(|runs| {
                (!runs.skip_repeats(1, rows)).then(|| runs.read(rows).ok_or_else(damaged))
            })
            .transpose()?;
        let count = present.as_ref().map_or(rows, |present| {
            vectorized(|| present.iter().map(|level| level & 1).sum::<u32>()) as usize
        });
        let (values, mut codes, is_dictionary) = match &mut page.values {
            Values::Plain(bytes) if count == rows => {
                return Ok(Stretch::Values(
                    plain(self.physical, bytes, rows)?.slice(0, rows),
                ));
            }
            Values::Plain(bytes) => (
                plain(self.physical, bytes, count)?,
                (0..count as u32).collect(),
                false,
            ),
            Values::Codes(runs) => (
                self.dictionary.clone().ok_or_else(damaged)?,
                runs.read(count).ok_or_else(damaged)?,
                true,
            ),
        };
        let null = values.len() as u32 - 1;
        if vectorized(|| {
            codes
                .iter()
                .fold(false, |is_past, code| is_past | (*code >= null))
        }) {
            return Err(damaged());
        }
        if let Some(mut present) = present.filter(|_| count < rows) {
            codes.push(null);
            let mut next = 0;
            for level in &mut present {
                (*level, next) = (
                    std::hint::select_unpredictable(*level & 1 == 1, codes[next], null),
                    next + (*level & 1) as usize,
                );
            }
            codes = present;
        }
        Ok(Stretch::Coded {
            values,
            codes,
            has_nulls: count < rows,
            is_dictionary,
        })
    }
}
