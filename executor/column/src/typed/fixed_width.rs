//! Building columns of numbers.
//!
//! Arrow's builder notes for every row whether it is NULL. Here a row is valid unless it is said
//! not to be, so adding a number costs only its own store.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{Decimal128Type, Float64Type, Int64Type};
use mrsql_base::Result;

use super::outcome::Outcome;

const ALL_VALID: u64 = u64::MAX;

/// A column of numbers that is being built.
pub struct NumberBuilder<T: ArrowPrimitiveType> {
    values: Vec<T::Native>,
    /// A bit for each row, at least up to the last NULL one. It is empty until there is a NULL.
    validity: Vec<u64>,
}

impl<T: ArrowPrimitiveType> NumberBuilder<T> {
    #[inline]
    fn push_null(&mut self) {
        let row = self.values.len();
        if self.validity.len() <= row / 64 {
            let words = self.values.capacity() / 64 + 1;
            self.validity.resize(words, ALL_VALID);
        }
        self.validity[row / 64] &= !(1 << (row % 64));
        self.values.push(T::Native::default());
    }

    fn finish(mut self) -> ArrayRef {
        let rows = self.values.len();
        let nulls = if self.validity.is_empty() {
            None
        } else {
            self.validity.resize(rows.div_ceil(64), ALL_VALID);
            let bits = BooleanBuffer::new(self.validity.into(), 0, rows);
            Some(NullBuffer::new(bits))
        };
        Arc::new(PrimitiveArray::<T>::new(self.values.into(), nulls))
    }
}

macro_rules! number_outcome {
    ($native:ty, $arrow:ty) => {
        impl Outcome for $native {
            type Builder = NumberBuilder<$arrow>;

            fn builder(rows: usize) -> Self::Builder {
                NumberBuilder {
                    values: Vec::with_capacity(rows),
                    validity: vec![],
                }
            }

            #[inline(always)]
            fn append_to(self, builder: &mut Self::Builder) -> Result<()> {
                builder.values.push(self);
                Ok(())
            }

            #[inline]
            fn push_null(builder: &mut Self::Builder) {
                builder.push_null();
            }

            fn finish(builder: Self::Builder) -> ArrayRef {
                builder.finish()
            }
        }
    };
}

number_outcome!(i64, Int64Type);
number_outcome!(i128, Decimal128Type);
number_outcome!(f64, Float64Type);

#[cfg(test)]
mod tests {
    use arrow::array::{AsArray, Int64Array};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(mrsql_base::seeded!(256))]

        /// The builder starts without room, so NULLs also come after it has grown.
        #[test]
        fn builds_what_arrow_would(
            numbers in prop::collection::vec(prop::option::weighted(0.98, any::<i64>()), 0..300),
        ) {
            let mut builder = i64::builder(0);
            for number in &numbers {
                number.append_to(&mut builder).unwrap();
            }
            let built = builder.finish();
            prop_assert_eq!(built.as_primitive::<Int64Type>(), &Int64Array::from(numbers));
        }
    }
}
