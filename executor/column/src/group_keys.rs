//! The keys of a `GROUP BY`: numbers the groups, and in the end gives each group's key values.
//!
//! The hash table holds each key's [parts](crate::key), from which most values can be made
//! again. An interval cannot: `1 month` and `30 days` have the same part, and yet they print
//! differently and move a date differently. So for a column that holds intervals, the value of
//! each group's first row is kept beside the table.

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use mrsql_base::Result;
use mrsql_planner::Type;

use crate::arrays::{concat, indices, take};
use crate::footprint::{compact, used_bytes};
use crate::key::{keys_of, restore_column};
use crate::key_table::KeyTable;
use crate::layout::data_type;

/// The distinct keys that have been seen, numbered from 0.
pub struct GroupKeys {
    table: KeyTable,
    columns: Vec<KeyColumn>,
    /// The memory that the values kept beside the table take.
    kept_bytes: usize,
}

/// Where one column's values come from when the groups are given out.
enum KeyColumn {
    /// From the table's parts, as a column of this layout.
    Restored(DataType),
    /// From these arrays, which together have a row for each group.
    Kept(Vec<ArrayRef>),
}

impl GroupKeys {
    /// For keys whose columns have these types.
    pub fn new<'a>(types: impl IntoIterator<Item = &'a Type>) -> GroupKeys {
        let key_column = |ty: &Type| {
            if ty.holds_intervals() {
                KeyColumn::Kept(vec![])
            } else {
                KeyColumn::Restored(data_type(ty))
            }
        };
        GroupKeys {
            table: KeyTable::default(),
            columns: types.into_iter().map(key_column).collect(),
            kept_bytes: 0,
        }
    }

    /// How many groups there are.
    #[inline]
    pub fn count(&self) -> usize {
        self.table.len()
    }

    /// The memory that the keys take.
    pub fn bytes(&self) -> usize {
        self.table.bytes() + self.kept_bytes
    }

    /// Makes room for so many more groups.
    pub fn reserve(&mut self, more: usize) {
        self.table.reserve(more);
    }

    /// Each row's group. A key that is new starts one.
    pub fn insert(&mut self, columns: &[ArrayRef], rows: usize) -> Result<Vec<u32>> {
        let known_groups = self.table.len();
        let groups = self.table.insert(&keys_of(columns)?, rows);
        let new_groups = self.table.len() - known_groups;
        if new_groups == 0 {
            return Ok(groups);
        }
        for (key_column, column) in self.columns.iter_mut().zip(columns) {
            if let KeyColumn::Kept(kept) = key_column {
                let rows = indices(first_rows(&groups, known_groups, new_groups));
                let values = compact(&take(column, &rows)?);
                self.kept_bytes += used_bytes(&values);
                kept.push(values);
            }
        }
        Ok(groups)
    }

    /// Gives the keys' columns, with a row for each group, and starts afresh. If the keys have
    /// any columns, there must be a group.
    pub fn take_columns(&mut self) -> Result<Vec<ArrayRef>> {
        let mut parts = self.table.take_keys().into_iter();
        self.kept_bytes = 0;
        let mut columns = Vec::with_capacity(self.columns.len());
        for key_column in &mut self.columns {
            columns.push(match key_column {
                KeyColumn::Restored(layout) => restore_column(&mut parts, layout)?,
                KeyColumn::Kept(kept) => {
                    // Such a column has one part in the table, which is passed over.
                    parts.next();
                    concat(&std::mem::take(kept))?
                }
            });
        }
        Ok(columns)
    }
}

/// The first row of each of the `count` groups that are numbered from `first_group`.
fn first_rows(groups: &[u32], first_group: usize, count: usize) -> Vec<u32> {
    let mut first_rows = vec![0; count];
    // Going backwards, a group's first row is the last to be written.
    for (row, group) in groups.iter().enumerate().rev() {
        if let Some(index) = (*group as usize).checked_sub(first_group) {
            first_rows[index] = row as u32;
        }
    }
    first_rows
}
