//! Turns columns into the parts of a key, and back.
//!
//! | Column | Parts |
//! |---|---|
//! | Integers, dates, short decimals, booleans | One word: the value |
//! | Doubles | One word: [`double_word`] |
//! | Intervals | One word: the length |
//! | Long decimals | Two words: the upper half, then the lower |
//! | Text | The text |
//! | Bytes, lists, structs | A text that spells the value in Arrow's row format |

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Decimal128Array, Int64Array, StringViewArray,
    new_null_array,
};
use arrow::buffer::NullBuffer;
use arrow::compute::SortOptions;
use arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int64Type};
use arrow::row::{RowConverter, SortField};
use mrsql_base::{Error, Result};

use super::normal_form::{double_of_word, double_word, normalized};
use crate::arrays::{actual_nulls, null_rows};
use crate::layout::INTERVAL;
use crate::text::TextBuilder;

/// One part of a key, for each of some rows.
///
/// A NULL row holds 0 or the empty text, so that hashing and comparing can go through the values
/// without a branch, and see to the NULLs afterwards.
#[derive(Clone, Debug)]
pub enum Key {
    /// Signed integers.
    Words(Int64Array),
    /// Text, which is ordered by its bytes.
    Text(StringViewArray),
}

/// The parts of several columns, one column after the other.
pub fn keys_of(columns: &[ArrayRef]) -> Result<Vec<Key>> {
    let mut parts = Vec::with_capacity(columns.len());
    for column in columns {
        if is_long_decimal(column.data_type()) {
            let decimals = column.as_primitive::<Decimal128Type>();
            parts.push(Key::of_words(decimals.unary(upper_word)));
            parts.push(Key::of_words(decimals.unary(lower_word)));
        } else {
            parts.push(Key::whole(column)?);
        }
    }
    Ok(parts)
}

/// Takes one column's parts from the front of what [`keys_of`] gave, and makes the column again.
/// It must hold no intervals, since their parts keep only their lengths.
pub(crate) fn restore_column(
    parts: &mut impl Iterator<Item = Key>,
    layout: &DataType,
) -> Result<ArrayRef> {
    let too_few = || Error::internal("a key has too few parts");
    Ok(match parts.next().ok_or_else(too_few)? {
        Key::Words(upper) if is_long_decimal(layout) => {
            let Some(Key::Words(lower)) = parts.next() else {
                return Err(too_few());
            };
            let decimals: Decimal128Array = arrow::compute::binary(&upper, &lower, join_words)?;
            Arc::new(decimals)
        }
        Key::Words(words) => match layout {
            DataType::Float64 => Arc::new(words.unary::<_, Float64Type>(double_of_word)),
            DataType::Boolean => Arc::new(BooleanArray::from_unary(&words, |word| word != 0)),
            _ => Arc::new(words),
        },
        Key::Text(text) if *layout == DataType::Utf8View => Arc::new(text),
        Key::Text(text) => decode_rows(&text, layout)?,
    })
}

impl Key {
    /// A column as a key of one part. For long decimals, [`keys_of`] is quicker.
    pub fn whole(column: &ArrayRef) -> Result<Key> {
        Ok(match column.data_type() {
            DataType::Int64 => Key::of_words(column.as_primitive().clone()),
            DataType::Float64 => {
                Key::of_words(column.as_primitive::<Float64Type>().unary(double_word))
            }
            DataType::Boolean => {
                Key::of_words(Int64Array::from_unary(column.as_boolean(), i64::from))
            }
            DataType::Utf8View => Key::of_text(column.as_string_view()),
            layout if *layout == INTERVAL => {
                Key::of_words(normalized(column).as_primitive::<Int64Type>().clone())
            }
            _ => Key::Text(encode_rows(&normalized(column))?),
        })
    }

    /// Clears whatever the NULL rows hold.
    fn of_words(words: Int64Array) -> Key {
        let Some(nulls) = actual_nulls(&words) else {
            return Key::Words(Int64Array::new(words.values().clone(), None));
        };
        let rows = words.values().iter().zip(nulls);
        // The mask is all ones for a valid row, and zero for a NULL one.
        let cleared = rows.map(|(word, is_valid)| word & -i64::from(is_valid));
        Key::Words(Int64Array::new(cleared.collect(), Some(nulls.clone())))
    }

    /// Clears whatever the NULL rows hold. Usually they are empty already.
    fn of_text(text: &StringViewArray) -> Key {
        let nulls = actual_nulls(text);
        let is_empty = |row: usize| text.views()[row] == 0;
        if nulls.is_none_or(|nulls| null_rows(nulls).set_indices().all(is_empty)) {
            return Key::Text(text.clone());
        }
        let mut cleared = TextBuilder::new(text.len());
        for value in text {
            cleared.push(value.unwrap_or_default());
        }
        Key::Text(cleared.finish_with(nulls.cloned()))
    }

    pub(crate) fn rows(&self) -> usize {
        match self {
            Key::Words(words) => words.len(),
            Key::Text(text) => text.len(),
        }
    }

    /// Which rows are NULL, unless none is.
    #[inline]
    pub fn nulls(&self) -> Option<&NullBuffer> {
        match self {
            Key::Words(words) => actual_nulls(words),
            Key::Text(text) => actual_nulls(text),
        }
    }
}

fn is_long_decimal(layout: &DataType) -> bool {
    matches!(layout, DataType::Decimal128(..)) && *layout != INTERVAL
}

fn upper_word(digits: i128) -> i64 {
    (digits >> 64) as i64
}

/// The lower half has no sign. Flipping its top bit makes it sort rightly as a signed word.
fn lower_word(digits: i128) -> i64 {
    digits as i64 ^ i64::MIN
}

fn join_words(upper: i64, lower: i64) -> i128 {
    let lower_half = (lower ^ i64::MIN) as u64;
    i128::from(upper) << 64 | i128::from(lower_half)
}

/// Inside a list or a struct, NULL sorts after every value.
fn row_converter(layout: &DataType) -> Result<RowConverter> {
    let nulls_last = SortOptions {
        descending: false,
        nulls_first: false,
    };
    let field = SortField::new_with_options(layout.clone(), nulls_last);
    Ok(RowConverter::new(vec![field])?)
}

/// Each value as a text that sorts as the value does.
///
/// Arrow's row format gives bytes that do so, but they need not be UTF-8. Each byte is therefore
/// written as the character with its number, which keeps their order.
fn encode_rows(column: &ArrayRef) -> Result<StringViewArray> {
    let converter = row_converter(column.data_type())?;
    let rows = converter.convert_columns(std::slice::from_ref(column))?;
    let mut text = TextBuilder::new(column.len());
    let mut letters = String::new();
    for (index, row) in rows.iter().enumerate() {
        letters.clear();
        if column.is_valid(index) {
            letters.extend(row.data().iter().copied().map(char::from));
        }
        text.push(&letters);
    }
    Ok(text.finish_with(actual_nulls(column).cloned()))
}

/// Undoes [`encode_rows`].
fn decode_rows(text: &StringViewArray, layout: &DataType) -> Result<ArrayRef> {
    let converter = row_converter(layout)?;
    let null = converter.convert_columns(&[new_null_array(layout, 1)])?;
    let bytes_of = |letters: Option<&str>| match letters {
        Some(letters) => letters.chars().map(|letter| letter as u8).collect(),
        None => null.row(0).data().to_vec(),
    };
    let rows: Vec<Vec<u8>> = text.iter().map(bytes_of).collect();
    let parser = converter.parser();
    let mut columns = converter.convert_rows(rows.iter().map(|row| parser.parse(row)))?;
    Ok(columns.remove(0))
}
