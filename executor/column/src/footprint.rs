//! How much memory a column needs, and how to make it hold on to no more than that.
//!
//! Filtering or slicing a column shares its buffers. Ten rows of text that were picked from a
//! scan can so keep the scan's whole buffer alive, which matters once they are stored.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType;

use crate::nested::{self, Lists};
use crate::text::TextBuilder;

const VIEW_BYTES: usize = size_of::<u128>();
const LIST_OFFSET_BYTES: usize = size_of::<i32>();

/// The same values, holding on to no text but their own, which is laid out in row order.
pub fn compact(column: &ArrayRef) -> ArrayRef {
    match column.data_type() {
        DataType::Utf8View if !column.as_string_view().data_buffers().is_empty() => {
            Arc::new(TextBuilder::compacted(column.as_string_view()))
        }
        DataType::BinaryView => Arc::new(column.as_binary_view().gc()),
        _ => nested::map_children(column, compact),
    }
}

/// The bytes of the values themselves, leaving out the rest of any buffer that they share.
pub(crate) fn used_bytes(column: &ArrayRef) -> usize {
    let rows = column.len();
    match column.data_type() {
        DataType::Utf8View => VIEW_BYTES * rows + column.as_string_view().total_buffer_bytes_used(),
        DataType::BinaryView => {
            VIEW_BYTES * rows + column.as_binary_view().total_buffer_bytes_used()
        }
        DataType::List(_) => LIST_OFFSET_BYTES * rows + used_bytes(&Lists::of(column).elements),
        DataType::Struct(_) => column.as_struct().columns().iter().map(used_bytes).sum(),
        other => other.primitive_width().unwrap_or(1) * rows,
    }
}

/// Compacts the column if it keeps half as much memory again alive as it uses. Gives the bytes
/// that it is to be charged for.
pub(crate) fn compact_if_wasteful(column: &mut ArrayRef) -> usize {
    let used = used_bytes(column);
    if column.data_type().is_primitive() {
        return used;
    }
    let kept_alive = column.get_buffer_memory_size();
    if kept_alive <= used + used / 2 {
        return kept_alive;
    }
    *column = compact(column);
    used
}
