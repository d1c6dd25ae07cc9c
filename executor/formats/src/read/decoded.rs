//! A column that is read from its file, but whose dictionary codes may not yet have been turned into values.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, PrimitiveArray, UInt32Array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{ArrowPrimitiveType, DataType, Float64Type, Int64Type};
use mrsql_base::Result;
use mrsql_column::text::TextBuilder;
use mrsql_column::{take, test_each};

/// One column of a batch of rows.
pub(crate) enum Decoded {
    /// A value for each row.
    Plain(ArrayRef),
    /// A code for each row.
    Coded(Coded),
}

/// Each row is the value at its code: the values `Oslo, Rome, -` and the codes `1, 2, 1` are Rome, NULL, Rome.
pub(crate) struct Coded {
    /// Integers, doubles or text. The last is only a placeholder, and its code stands for NULL.
    pub(crate) values: ArrayRef,
    pub(crate) codes: Vec<u32>,
    /// Whether any row has the code for NULL.
    pub(crate) has_nulls: bool,
    /// Whether `values` is a dictionary that later batches share. Otherwise it has just this batch's values, and the
    /// codes serve only to leave gaps for NULLs.
    pub(crate) is_dictionary: bool,
}

impl Decoded {
    /// The column's codes, if they point into a dictionary.
    pub(crate) fn as_dictionary(&self) -> Option<&Coded> {
        match self {
            Decoded::Coded(coded) if coded.is_dictionary => Some(coded),
            _ => None,
        }
    }

    /// The value of every row.
    pub(crate) fn all_values(&self) -> Result<ArrayRef> {
        match self {
            Decoded::Plain(values) => Ok(values.clone()),
            Decoded::Coded(coded) => Ok(coded.look_up(&coded.codes)),
        }
    }

    /// The values of these rows.
    pub(crate) fn values_in(&self, rows: &UInt32Array) -> Result<ArrayRef> {
        match self {
            Decoded::Plain(values) => take(values, rows),
            Decoded::Coded(coded) => {
                let code_of = |row: &u32| coded.codes[*row as usize];
                let codes: Vec<u32> = rows.values().iter().map(code_of).collect();
                Ok(coded.look_up(&codes))
            }
        }
    }
}

impl Coded {
    /// The value of each code, with a real NULL in place of the placeholder.
    pub(crate) fn entries(&self) -> Result<ArrayRef> {
        let count = self.values.len();
        let is_last = BooleanBuffer::collect_bool(count, |code| code + 1 == count);
        let is_last = BooleanArray::new(is_last, None);
        Ok(arrow::compute::nullif(&self.values, &is_last)?)
    }

    fn look_up(&self, codes: &[u32]) -> ArrayRef {
        let null_code = self.values.len() as u32 - 1;
        let nulls = self
            .has_nulls
            .then(|| NullBuffer::new(test_each(codes, |code| code != null_code)));
        match self.values.data_type() {
            DataType::Int64 => look_up_numbers::<Int64Type>(&self.values, codes, nulls),
            DataType::Float64 => look_up_numbers::<Float64Type>(&self.values, codes, nulls),
            _ => {
                let texts = self.values.as_string_view();
                Arc::new(TextBuilder::picked(texts, codes, nulls))
            }
        }
    }
}

fn look_up_numbers<T: ArrowPrimitiveType>(
    values: &ArrayRef,
    codes: &[u32],
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    let values: &[T::Native] = values.as_primitive::<T>().values();
    let picked = codes.iter().map(|code| values[*code as usize]).collect();
    Arc::new(PrimitiveArray::<T>::new(picked, nulls))
}
