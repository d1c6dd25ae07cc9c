//! The operands of expressions. A constant stays one value, however many rows there are.

use arrow::array::{Array, ArrayRef, Datum};
use mrsql_base::Result;

use crate::arrays::repeated;

/// A column, or one value that stands for every row.
#[derive(Clone, Debug)]
pub struct Vector {
    /// A value for each row or, for a constant, just one.
    pub array: ArrayRef,
    /// Whether the array's one value stands for every row.
    pub constant: bool,
}

impl Vector {
    /// A value for each of so many rows, for a kernel that has no use for constants.
    pub fn column(&self, rows: usize) -> Result<ArrayRef> {
        if self.constant {
            repeated(&self.array, rows)
        } else {
            Ok(self.array.clone())
        }
    }
}

impl From<ArrayRef> for Vector {
    fn from(array: ArrayRef) -> Vector {
        Vector {
            array,
            constant: false,
        }
    }
}

impl Datum for Vector {
    fn get(&self) -> (&dyn Array, bool) {
        (&self.array, self.constant)
    }
}
