//! Arrow's selection kernels, in the form in which the engine calls them.

use arrow::array::{Array, ArrayRef, UInt32Array, new_null_array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use mrsql_base::Result;

/// Row numbers, as [`take`] wants them.
pub fn indices(rows: impl Into<Vec<u32>>) -> UInt32Array {
    UInt32Array::from(rows.into())
}

/// The values at these rows. A NULL row number gives NULL.
pub fn take(column: &ArrayRef, rows: &UInt32Array) -> Result<ArrayRef> {
    if column.is_empty() {
        // Every row number must be NULL then, as for an outer join with an empty side.
        return Ok(new_null_array(column.data_type(), rows.len()));
    }
    Ok(arrow::compute::take(column, rows, None)?)
}

/// One column with the rows of all the parts, of which there must be at least one.
pub fn concat<'a>(parts: impl IntoIterator<Item = &'a ArrayRef>) -> Result<ArrayRef> {
    let parts: Vec<&dyn Array> = parts.into_iter().map(AsRef::as_ref).collect();
    Ok(arrow::compute::concat(&parts)?)
}

/// A column that repeats the one row of `single`.
pub fn repeated(single: &ArrayRef, rows: usize) -> Result<ArrayRef> {
    if rows == 1 {
        return Ok(single.clone());
    }
    take(single, &indices(vec![0; rows]))
}

/// A column's NULLs, unless it has none. Arrow may keep a buffer in which every row is valid,
/// which would send a loop down its slower path for nothing.
#[inline]
pub(crate) fn actual_nulls<A: Array + ?Sized>(column: &A) -> Option<&NullBuffer> {
    column.nulls().filter(|nulls| nulls.null_count() > 0)
}

/// A bit for each row, set where it is NULL. Arrow's own bits are set where it is not.
#[inline]
pub(crate) fn null_rows(nulls: &NullBuffer) -> BooleanBuffer {
    !nulls.inner()
}
