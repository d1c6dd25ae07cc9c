//! The build side of a join: its rows, grouped by key.
//!
//! A [`JoinTable`]'s index leads from a key to a group, and its [`Members`] from a group to its rows.
//! It never changes once it is built, so tasks share it without a lock.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;
use mrsql_base::memory::Reservation;
use mrsql_base::{Context, Result};
use mrsql_column::key_table::{ABSENT, KeyTable};
use mrsql_column::{Batch, counting_sort, indices, nulls};
use mrsql_functions::eval::Evaluators;
use mrsql_planner::Column;

use super::index::{Index, IndexedRows};
use super::roles::JoinRoles;
use crate::shuffle::Partition;

/// What the index and the lists of members take at most.
const INDEX_BYTES_PER_ROW: usize = 40;

/// A join's hash table.
pub struct JoinTable {
    pub(super) rows: Batch,
    pub(super) members: Members,
    index: Index,
    /// For each key, whether NULL matches NULL.
    nulls_match: Vec<bool>,
    _memory: Reservation,
}

/// Which rows each group has.
pub(super) enum Members {
    /// The join only asks whether a key is there.
    NotNeeded,
    /// Each group is one row, and has that row's number.
    Unique,
    Listed(MemberLists),
}

/// The rows of all groups, end to end. If rows 0 and 2 have one key and row 1 another, then `rows` is
/// `[0, 2, 1]` and `starts` is `[0, 2, 3]`.
pub(super) struct MemberLists {
    starts: Vec<u32>,
    rows: Vec<u32>,
}

impl MemberLists {
    #[inline]
    pub fn of(&self, group: u32) -> &[u32] {
        let start = self.starts[group as usize] as usize;
        let end = self.starts[group as usize + 1] as usize;
        &self.rows[start..end]
    }
}

impl JoinTable {
    /// Builds the table of a side's rows. `reserve` makes room for about so many bytes, or fails.
    pub fn new(
        roles: &JoinRoles,
        side: &Partition,
        reserve: impl Fn(usize) -> Result<Reservation>,
        context: &Context,
    ) -> Result<JoinTable> {
        let key_exprs = roles.build.keys.iter().copied();
        let keys = Evaluators::new(key_exprs, roles.build.columns, &context.clock)?;
        let nulls_match: Vec<bool> = roles.join.keys.iter().map(|key| key.nulls_match).collect();

        if roles.builds_only_keys() && side.bytes() > context.sizes().largest_partition {
            let distinct = distinct_keys(side, &keys, context)?;
            return Ok(JoinTable {
                _memory: reserve(distinct.bytes())?,
                rows: Batch::default(),
                members: Members::NotNeeded,
                index: Index::Hashed(distinct),
                nulls_match,
            });
        }

        // A block that is in memory is only pointed to, but one from disk is read and then copied.
        let _memory = reserve(2 * side.bytes() + INDEX_BYTES_PER_ROW * side.rows())?;
        let mut rows = match side.load()? {
            Some(rows) => rows,
            None => no_rows(roles.build.columns),
        };
        let key_columns = Batch::new(keys.columns(&rows)?, rows.rows);
        let indexed = Index::build(&key_columns, &nulls_match, context.sizes().batch_rows)?;
        drop(key_columns);
        let members = if roles.builds_only_keys() {
            Members::NotNeeded
        } else {
            list_members(&mut rows, &indexed)?
        };
        Ok(JoinTable {
            rows,
            members,
            index: indexed.index,
            nulls_match,
            _memory,
        })
    }

    /// The group that each probe row matches, or [`ABSENT`].
    pub(super) fn find(&self, keys: &[ArrayRef], rows: usize) -> Result<Vec<u32>> {
        let mut groups = self.index.find(keys, rows)?;
        if let Some(can_match) = self.rows_that_can_match(keys) {
            let cannot_match = !can_match.inner();
            for row in cannot_match.set_indices() {
                groups[row] = ABSENT;
            }
        }
        Ok(groups)
    }

    /// The rows that have no NULL in a key in which NULL finds nothing. `None` stands for all rows.
    fn rows_that_can_match(&self, keys: &[ArrayRef]) -> Option<NullBuffer> {
        let mut can_match: Option<NullBuffer> = None;
        for (key, &nulls_match) in keys.iter().zip(&self.nulls_match) {
            let null_can_match = nulls_match && self.index.can_find_null();
            if !null_can_match {
                can_match = NullBuffer::union(can_match.as_ref(), key.nulls());
            }
        }
        can_match
    }
}

/// Streams through a side that is too large to load, which may well have few distinct keys.
fn distinct_keys(side: &Partition, keys: &Evaluators, context: &Context) -> Result<KeyTable> {
    let mut table = KeyTable::default();
    side.for_each(context, &mut |batch| {
        table.insert(&keys.keys(&batch)?, batch.rows);
        Ok(())
    })?;
    Ok(table)
}

fn no_rows(columns: &[Column]) -> Batch {
    let empty_columns = columns.iter().map(|column| nulls(column.ty(), 0));
    Batch::new(empty_columns.collect(), 0)
}

/// Finds each group's rows. If all keys differ, it puts the rows in the order of their groups.
fn list_members(rows: &mut Batch, indexed: &IndexedRows) -> Result<Members> {
    let keys_are_unique = indexed.group_count == rows.rows;
    if keys_are_unique && indexed.group_of_row.is_sorted() {
        return Ok(Members::Unique);
    }
    let groups = indexed.group_of_row.iter().map(|group| *group as usize);
    let (rows_by_group, starts) = counting_sort(groups, indexed.group_count);
    if keys_are_unique {
        // Keys whose hashes collided were numbered out of turn, so the rows follow suit.
        *rows = rows.take(&indices(rows_by_group))?;
        return Ok(Members::Unique);
    }
    Ok(Members::Listed(MemberLists {
        starts,
        rows: rows_by_group,
    }))
}
