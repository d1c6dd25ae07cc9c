//! What an operator or a function is applied to.

use arrow::array::{Array, ArrayRef, Datum};
use mrsql_base::Result;

use crate::repeated;

/// A column, or one value that stands for every row.
#[derive(Clone, Debug)]
pub struct Vector {
    pub array: ArrayRef,
    pub constant: bool,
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

impl Vector {
    pub fn column(&self, rows: usize) -> Result<ArrayRef> {
        if self.constant {
            repeated(&self.array, rows)
        } else {
            Ok(self.array.clone())
        }
    }
}
