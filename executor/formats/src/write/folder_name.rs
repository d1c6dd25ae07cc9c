//! Spells a row's partition values as `key=value` folders.

use arrow::array::ArrayRef;
use mrsql_base::time::Clock;
use mrsql_column::spell::Speller;
use mrsql_planner::Column;
use mrsql_storage::folders::{NULL_FOLDER, escaped};

/// The folder of one row, such as `day=2024-06-03/city=Oslo`. Slashes are escaped, so no value can lead out of it.
pub fn folder_name(columns: &[Column], values: &[ArrayRef], row: usize, clock: &Clock) -> String {
    let mut levels = vec![];
    for (column, values) in columns.iter().zip(values) {
        let speller = Speller::new(values, column.ty(), clock);
        let value = if speller.is_null(row) {
            NULL_FOLDER.to_owned()
        } else {
            escaped(&speller.text(row))
        };
        levels.push(format!("{}={value}", escaped(column.name())));
    }
    levels.join("/")
}
