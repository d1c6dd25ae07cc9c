//! Spells a row's partition values as `key=value` folders.

use arrow::array::ArrayRef;
use mrsql_base::time::Clock;
use mrsql_column::spell::Speller;
use mrsql_planner::Column;
use mrsql_storage::folders::{NULL_FOLDER, escaped};

/// The folder of one row. No value can lead out of it.
pub fn folder_name(columns: &[Column], values: &[ArrayRef], row: usize, clock: &Clock) -> String {
    let level = |(column, values): (&Column, &ArrayRef)| {
        let speller = Speller::new(values, column.ty(), clock);
        format!(
            "{}={}",
            escaped(column.name()),
            if speller.is_null(row) {
                NULL_FOLDER.to_owned()
            } else {
                escaped(&speller.text(row))
            }
        )
    };
    columns
        .iter()
        .zip(values)
        .map(level)
        .collect::<Vec<_>>()
        .join("/")
}
