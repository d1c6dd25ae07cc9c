//! Parquet's plain encoding: numbers one after another, or texts that each follow their length in four bytes.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow::buffer::Buffer;
use arrow::datatypes::{Float64Type, Int64Type};
use bytes::Bytes;
use mrsql_column::text::TextBuilder;
use mrsql_column::vectorized;
use parquet::basic::Type as Physical;
use parquet::errors::{ParquetError, Result};
use simdutf8::basic::from_utf8;

const LENGTH_BYTES: usize = 4;

pub(super) fn damaged() -> ParquetError {
    ParquetError::General("a page is damaged".to_owned())
}

/// Takes `count` values off the front of the bytes, widened to the engine's layouts.
///
/// The array has one more value at its end, which is the placeholder that a coded column needs for NULL.
pub(super) fn take_values(physical: Physical, bytes: &mut Bytes, count: usize) -> Result<ArrayRef> {
    match physical {
        Physical::INT32 => {
            take_numbers::<Int64Type, 4>(bytes, count, |stored| i32::from_le_bytes(stored).into())
        }
        Physical::INT64 => take_numbers::<Int64Type, 8>(bytes, count, i64::from_le_bytes),
        Physical::FLOAT => {
            take_numbers::<Float64Type, 4>(bytes, count, |stored| f32::from_le_bytes(stored).into())
        }
        Physical::DOUBLE => take_numbers::<Float64Type, 8>(bytes, count, f64::from_le_bytes),
        _ => take_texts(bytes, count).ok_or_else(|| {
            ParquetError::General("a page is damaged, or its text is not UTF-8".to_owned())
        }),
    }
}

fn take_numbers<T: ArrowPrimitiveType, const WIDTH: usize>(
    bytes: &mut Bytes,
    count: usize,
    decode: impl Fn([u8; WIDTH]) -> T::Native,
) -> Result<ArrayRef> {
    let (all_stored, _) = bytes.as_chunks();
    let stored = all_stored.get(..count).ok_or_else(damaged)?;
    let mut values = Vec::with_capacity(count + 1);
    vectorized(|| values.extend(stored.iter().map(|number| decode(*number))));
    values.push(T::Native::default());
    *bytes = bytes.slice(WIDTH * count..);
    Ok(Arc::new(PrimitiveArray::<T>::new(values.into(), None)))
}

/// The texts point into the page, and are not copied.
fn take_texts(bytes: &mut Bytes, count: usize) -> Option<ArrayRef> {
    // A damaged count must not decide how much memory is taken.
    let mut ends = Vec::with_capacity(count.min(bytes.len()));
    let mut total = 0;
    for _ in 0..count {
        let length = u32::from_le_bytes(*bytes.get(total..)?.first_chunk()?);
        total += LENGTH_BYTES + length as usize;
        ends.push(total);
    }
    let stored = bytes.get(..total)?;

    // A length below 128 is four ASCII bytes, so one check of the whole stretch usually covers every text in it.
    let whole = from_utf8(stored).ok();
    let mut texts = TextBuilder::sharing(&Buffer::from(bytes.clone()), count + 1);
    let mut start = LENGTH_BYTES;
    for end in ends {
        let text = match whole {
            Some(whole) => whole.get(start..end)?,
            None => from_utf8(&stored[start..end]).ok()?,
        };
        texts.push(text);
        start = end + LENGTH_BYTES;
    }
    texts.push("");
    *bytes = bytes.slice(total..);
    Some(Arc::new(texts.finish()))
}
