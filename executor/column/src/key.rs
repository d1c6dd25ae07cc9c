//! Columns as keys. Whatever its type, a key is made of parts that are either words or text, and these compare
//! as SQL says the values do: -0.0 equals 0.0, and NaN equals itself and follows every number.

use std::hash::{BuildHasher, Hasher};
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::NullBuffer;
use arrow::compute::SortOptions;
use arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int64Type};
use arrow::row::{RowConverter, SortField};
use mrsql_base::{Error, Result};

use super::nested;
use super::text::{INLINE, TextBuilder, view_bytes};

/// One part of a key. A NULL row holds 0 or the empty text.
#[derive(Clone, Debug)]
pub enum Key {
    Words(Int64Array),
    Text(StringViewArray),
}

#[inline]
pub fn canonical(number: f64) -> f64 {
    if number.is_nan() {
        f64::NAN
    } else {
        number + 0.0
    }
}

/// Flips the magnitude of negative numbers, so that the bits order as the numbers do. It is its own inverse.
#[inline]
fn order_bits(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

#[inline]
pub fn double_word(number: f64) -> i64 {
    order_bits(canonical(number).to_bits() as i64)
}

/// The same values, with one spelling for each double.
pub fn normalized(column: &ArrayRef) -> ArrayRef {
    match column.data_type() {
        DataType::Float64 => Arc::new(
            column
                .as_primitive::<Float64Type>()
                .unary::<_, Float64Type>(canonical),
        ),
        _ => nested::map_children(column, normalized),
    }
}

fn converter(layout: &DataType) -> Result<RowConverter> {
    let nulls_last = SortOptions {
        descending: false,
        nulls_first: false,
    };
    Ok(RowConverter::new(vec![SortField::new_with_options(
        layout.clone(),
        nulls_last,
    )])?)
}

/// The parts of several columns, one column after the other.
pub fn keys_of(columns: &[ArrayRef]) -> Result<Vec<Key>> {
    let mut keys = Vec::with_capacity(columns.len());
    for column in columns {
        if let Some(wide) = column.as_primitive_opt::<Decimal128Type>() {
            keys.push(Key::words(wide.unary(|value| (value >> 64) as i64)));
            keys.push(Key::words(wide.unary(|value| value as i64 ^ i64::MIN)));
        } else {
            keys.push(Key::whole(column)?);
        }
    }
    Ok(keys)
}

/// Undoes [`keys_of`].
pub fn columns_of(keys: Vec<Key>, layouts: &[DataType]) -> Result<Vec<ArrayRef>> {
    let mut keys = keys.into_iter();
    let mut next = || {
        keys.next()
            .ok_or_else(|| Error::internal("a key has too few parts"))
    };
    let restore = |layout: &DataType| match (next()?, layout) {
        (Key::Words(high), DataType::Decimal128(..)) => {
            let low = next()?.restore(&DataType::Int64)?;
            let join =
                |high: i64, low: i64| i128::from(high) << 64 | i128::from((low ^ i64::MIN) as u64);
            let wide: Decimal128Array =
                arrow::compute::binary(&high, low.as_primitive::<Int64Type>(), join)?;
            Ok(Arc::new(wide) as ArrayRef)
        }
        (key, _) => key.restore(layout),
    };
    layouts.iter().map(restore).collect()
}

impl Key {
    fn words(words: Int64Array) -> Key {
        match words.nulls().filter(|nulls| nulls.null_count() > 0) {
            None => Key::Words(Int64Array::new(words.values().clone(), None)),
            Some(nulls) => {
                let cleared = words
                    .values()
                    .iter()
                    .zip(nulls)
                    .map(|(word, valid)| word & -i64::from(valid));
                Key::Words(Int64Array::new(cleared.collect(), Some(nulls.clone())))
            }
        }
    }

    /// A column as a key of one part.
    pub fn whole(column: &ArrayRef) -> Result<Key> {
        let nulls = column.nulls().filter(|nulls| nulls.null_count() > 0);
        Ok(match column.data_type() {
            DataType::Int64 => Key::words(column.as_primitive().clone()),
            DataType::Float64 => {
                Key::words(column.as_primitive::<Float64Type>().unary(double_word))
            }
            DataType::Boolean => Key::words(Int64Array::from_unary(column.as_boolean(), i64::from)),
            DataType::Utf8View => {
                let text = column.as_string_view();
                if nulls.is_none_or(|nulls| {
                    (!nulls.inner())
                        .set_indices()
                        .all(|row| text.views()[row] == 0)
                }) {
                    return Ok(Key::Text(text.clone()));
                }
                let mut cleared = TextBuilder::new(text.len());
                text.iter()
                    .for_each(|value| cleared.push(value.unwrap_or_default()));
                Key::Text(cleared.finish_with(nulls.cloned()))
            }
            // Arrow's row format orders as the values do, and so does the text with one character for each byte.
            layout => {
                let (mut text, mut letters) = (TextBuilder::new(column.len()), String::new());
                for (at, row) in converter(layout)?
                    .convert_columns(&[normalized(column)])?
                    .iter()
                    .enumerate()
                {
                    letters.clear();
                    letters.extend(
                        row.data()
                            .iter()
                            .filter(|_| column.is_valid(at))
                            .map(|byte| char::from(*byte)),
                    );
                    text.push(&letters);
                }
                Key::Text(text.finish_with(nulls.cloned()))
            }
        })
    }

    /// Undoes [`Key::whole`].
    pub fn restore(self, layout: &DataType) -> Result<ArrayRef> {
        Ok(match (self, layout) {
            (Key::Words(words), DataType::Float64) => Arc::new(
                words.unary::<_, Float64Type>(|word| f64::from_bits(order_bits(word) as u64)),
            ),
            (Key::Words(words), DataType::Boolean) => {
                Arc::new(BooleanArray::from_unary(&words, |word| word != 0))
            }
            (Key::Words(words), _) => Arc::new(words),
            (Key::Text(text), DataType::Utf8View) => Arc::new(text),
            (Key::Text(text), _) => {
                let converter = converter(layout)?;
                let null = converter
                    .convert_columns(&[new_null_array(layout, 1)])?
                    .row(0)
                    .data()
                    .to_vec();
                let bytes = |row: Option<&str>| {
                    row.map_or(null.clone(), |row| {
                        row.chars().map(|letter| letter as u8).collect()
                    })
                };
                let (rows, parser): (Vec<Vec<u8>>, _) =
                    (text.iter().map(bytes).collect(), converter.parser());
                converter
                    .convert_rows(rows.iter().map(|row| parser.parse(row)))?
                    .remove(0)
            }
        })
    }

    #[inline]
    pub fn nulls(&self) -> Option<&NullBuffer> {
        let nulls = match self {
            Key::Words(words) => words.nulls(),
            Key::Text(text) => text.nulls(),
        };
        nulls.filter(|nulls| nulls.null_count() > 0)
    }
}

#[inline]
fn folded(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    (product >> 64) as u64 ^ product as u64
}

/// Spreads the bits of a word. The constants are fixed, since every task must agree on a key's partition.
#[inline]
pub fn mix(word: u64) -> u64 {
    let folded = folded(word ^ 0x2d35_8dcc_aa6c_78a5, 0x9e37_79b9_7f4a_7c15);
    (folded ^ folded >> 29)
        .wrapping_mul(0x8bb8_4b93_962e_acc9)
        .rotate_left(32)
}

pub fn hashes(keys: &[Key], rows: usize) -> Vec<u64> {
    let mut hashes = vec![0; rows];
    for key in keys {
        match key {
            Key::Words(words) => {
                hashes
                    .iter_mut()
                    .zip(words.values())
                    .for_each(|(hash, word)| *hash = mix(*hash ^ *word as u64));
            }
            Key::Text(text) => {
                let (seeded, buffers) =
                    (foldhash::fast::FixedState::default(), text.data_buffers());
                for (hash, view) in hashes.iter_mut().zip(text.views()) {
                    let word = if *view as u32 as usize <= INLINE {
                        folded(
                            *view as u64 ^ 0x243f_6a88_85a3_08d3,
                            (*view >> 64) as u64 ^ 0xf319_8a2e_03f0_73c4,
                        )
                    } else {
                        let mut hasher = seeded.build_hasher();
                        hasher.write(view_bytes(view, |at| &buffers[at]));
                        hasher.finish()
                    };
                    *hash = folded(*hash ^ word, 0x9e37_79b9_7f4a_7c15);
                }
            }
        }
        if let Some(nulls) = key.nulls() {
            (!nulls.inner())
                .set_indices()
                .for_each(|row| hashes[row] = !hashes[row]);
        }
    }
    hashes
}
