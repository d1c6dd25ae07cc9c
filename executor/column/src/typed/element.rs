//! Reading a column's rows as Rust values.

use arrow::array::{Array, AsArray, BinaryViewArray, BooleanArray, StringViewArray};
use arrow::datatypes::{Decimal128Type, Float64Type, Int64Type};

/// A value that a column of the matching layout holds.
pub trait Element<'a>: Copy {
    /// The column once it has been downcast, which is done before the loop over its rows.
    type Reader: Copy;

    /// Downcasts the column. It panics if the column has another layout.
    fn reader(column: &'a dyn Array) -> Self::Reader;

    /// What the row holds, even if it is NULL.
    fn read(reader: Self::Reader, row: usize) -> Self;
}

/// Each row's value, or `None` for NULL.
pub fn values<'a, T: Element<'a>>(
    column: &'a dyn Array,
) -> impl ExactSizeIterator<Item = Option<T>> {
    let reader = T::reader(column);
    let nulls = column.nulls();
    (0..column.len()).map(move |row| {
        let is_valid = nulls.is_none_or(|nulls| nulls.is_valid(row));
        is_valid.then(|| T::read(reader, row))
    })
}

macro_rules! read_from_slice {
    ($native:ty, $arrow:ty) => {
        impl<'a> Element<'a> for $native {
            type Reader = &'a [$native];

            fn reader(column: &'a dyn Array) -> Self::Reader {
                column.as_primitive::<$arrow>().values()
            }

            #[inline]
            fn read(reader: Self::Reader, row: usize) -> Self {
                reader[row]
            }
        }
    };
}

read_from_slice!(i64, Int64Type);
read_from_slice!(i128, Decimal128Type);
read_from_slice!(f64, Float64Type);

macro_rules! read_from_array {
    ($native:ty, $array:ty, $downcast:ident) => {
        impl<'a> Element<'a> for $native {
            type Reader = &'a $array;

            fn reader(column: &'a dyn Array) -> Self::Reader {
                column.$downcast()
            }

            #[inline]
            fn read(reader: Self::Reader, row: usize) -> Self {
                reader.value(row)
            }
        }
    };
}

read_from_array!(bool, BooleanArray, as_boolean);
read_from_array!(&'a str, StringViewArray, as_string_view);
read_from_array!(&'a [u8], BinaryViewArray, as_binary_view);
