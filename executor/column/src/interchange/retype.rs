//! The two ways to give an array another Arrow type: by converting its values, or by keeping them.

use arrow::array::{Array, ArrayRef, make_array};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::DataType;
use mrsql_base::{Error, Result};

/// Arrow counts an interval's time in nanoseconds, and the engine in microseconds.
pub(super) const NANOS_PER_MICRO: i64 = 1_000;

/// Arrow's own cast. A value that does not fit is an error, where Arrow would make it NULL.
pub(super) fn convert(column: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    let strict = CastOptions {
        safe: false,
        ..CastOptions::default()
    };
    cast_with_options(column, to, &strict).map_err(|error| Error::value(error.to_string()))
}

/// The same buffers under another type of the same width.
pub(super) fn reinterpret(column: &dyn Array, to: DataType) -> Result<ArrayRef> {
    let data = column.to_data().into_builder().data_type(to).build()?;
    Ok(make_array(data))
}
