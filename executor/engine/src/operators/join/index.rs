//! From a join key to the number of its group: the build rows that have that key.
//!
//! An [`Index`] is a hash table in general. A single integer key that spans a narrow range, as most
//! surrogate keys do, gets a plain array instead: with keys from 100 to 199, the group of 142 is at
//! slot 42, and finding it takes no hashing and no comparison.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::Int64Type;
use mrsql_base::Result;
use mrsql_column::Batch;
use mrsql_column::key::keys_of;
use mrsql_column::key_table::{ABSENT, KeyTable};
use mrsql_column::typed::{Element, values};

/// An array is used if it has fewer slots than this for each row, or is small in any case.
const MAX_SLOTS_PER_ROW: u64 = 6;
const SMALL_ARRAY_SLOTS: u64 = 1 << 17;

pub enum Index {
    /// The group of key `k` is `groups[k - least_key]`.
    Dense {
        least_key: i64,
        groups: Vec<u32>,
    },
    Hashed(KeyTable),
}

/// An index, with what making it has shown about the build rows.
pub struct IndexedRows {
    pub index: Index,
    pub group_of_row: Vec<u32>,
    pub group_count: usize,
}

impl Index {
    /// Indexes the build side's keys. `nulls_match` says, for each, whether NULL must find NULL.
    pub fn build(keys: &Batch, nulls_match: &[bool], batch_rows: usize) -> Result<IndexedRows> {
        if let [key] = keys.columns.as_slice() {
            // An array has no slot for NULL.
            let must_find_null = nulls_match[0] && key.null_count() > 0;
            if !must_find_null && let Some(indexed) = build_dense(key) {
                return Ok(indexed);
            }
        }
        build_hashed(keys, batch_rows)
    }

    /// Whether [`Index::find`] treats NULL as a value. If not, its answer for NULL means nothing.
    pub fn can_find_null(&self) -> bool {
        matches!(self, Index::Hashed(_))
    }

    /// Each row's group, or [`ABSENT`].
    pub fn find(&self, keys: &[ArrayRef], rows: usize) -> Result<Vec<u32>> {
        match self {
            Index::Hashed(table) => Ok(table.find(&keys_of(keys)?, rows)),
            Index::Dense { least_key, groups } => {
                let group_of = |key: &i64| {
                    // A key below the least wraps around, and so is out of bounds too.
                    let slot = key.wrapping_sub(*least_key) as usize;
                    *groups.get(slot).unwrap_or(&ABSENT)
                };
                Ok(i64::reader(&keys[0]).iter().map(group_of).collect())
            }
        }
    }
}

/// Gives `None` if the key is no integer, or if its values lie too far apart.
fn build_dense(key: &ArrayRef) -> Option<IndexedRows> {
    let integers = key.as_primitive_opt::<Int64Type>()?;
    let least_key = arrow::compute::min(integers)?;
    let greatest_key = arrow::compute::max(integers)?;
    let span = greatest_key.abs_diff(least_key);
    if span >= SMALL_ARRAY_SLOTS.max(MAX_SLOTS_PER_ROW * key.len() as u64) {
        return None;
    }

    let mut groups = vec![ABSENT; span as usize + 1];
    let mut group_count = 0;
    let assign_group = |key: Option<i64>| {
        // Each NULL is a group of its own, to which no slot leads.
        let mut no_slot = ABSENT;
        let slot = match key {
            Some(key) => &mut groups[(key - least_key) as usize],
            None => &mut no_slot,
        };
        if *slot == ABSENT {
            *slot = group_count;
            group_count += 1;
        }
        *slot
    };
    let group_of_row = values(key).map(assign_group).collect();
    Some(IndexedRows {
        index: Index::Dense { least_key, groups },
        group_of_row,
        group_count: group_count as usize,
    })
}

fn build_hashed(keys: &Batch, batch_rows: usize) -> Result<IndexedRows> {
    let mut table = KeyTable::default();
    table.reserve(keys.rows);
    let mut group_of_row = Vec::with_capacity(keys.rows);
    for batch in keys.chunks(batch_rows) {
        group_of_row.extend(table.insert(&keys_of(&batch.columns)?, batch.rows));
    }
    Ok(IndexedRows {
        group_count: table.len(),
        index: Index::Hashed(table),
        group_of_row,
    })
}
