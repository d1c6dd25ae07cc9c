//! The built side of a join: its rows, grouped by key.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::Int64Type;
use mrsql_base::memory::Reservation;
use mrsql_base::{Context, Result};
use mrsql_column::key::keys_of;
use mrsql_column::key_table::{ABSENT, KeyTable};
use mrsql_column::typed::{Element, values};
use mrsql_column::{Batch, counting_sort, indices, nulls};
use mrsql_functions::eval::Evaluators;

use super::Roles;
use crate::shuffle::Partition;

/// Integer keys are looked up in a plain array if that takes at most this many places for each row, or is small.
const PLACES_PER_ROW: u64 = 6;
const SMALL_ARRAY: u64 = 1 << 17;
const INDEX_BYTES_PER_ROW: usize = 40;

pub struct JoinTable {
    pub rows: Batch,
    index: Index,
    groups: Groups,
    nulls_match: Vec<bool>,
    _memory: Reservation,
}

/// From a key to its group.
enum Index {
    Dense { least: i64, groups: Vec<u32> },
    Hashed(KeyTable),
}

enum Groups {
    /// No rows are kept.
    OnlyKeys,
    /// Each group is one row, and has that row's number.
    Single,
    Listed {
        starts: Vec<u32>,
        members: Vec<u32>,
    },
}

impl JoinTable {
    /// `reserve` makes room for about so many bytes.
    pub fn new(
        roles: &Roles,
        side: &Partition,
        reserve: impl Fn(usize) -> Result<Reservation>,
        context: &Context,
    ) -> Result<JoinTable> {
        let keys = Evaluators::new(
            roles.build.keys.iter().copied(),
            roles.build.columns,
            &context.clock,
        )?;
        let nulls_match: Vec<bool> = roles.join.keys.iter().map(|key| key.nulls_match).collect();
        if roles.builds_only_keys() && side.bytes() > context.sizes().largest_partition {
            let mut table = KeyTable::default();
            side.for_each(context, &mut |batch| {
                keys.keys(&batch)
                    .map(|keys| drop(table.insert(&keys, batch.rows)))
            })?;
            let (_memory, rows) = (reserve(table.bytes())?, Batch::default());
            return Ok(JoinTable {
                rows,
                index: Index::Hashed(table),
                groups: Groups::OnlyKeys,
                nulls_match,
                _memory,
            });
        }
        // A block that is in memory is only pointed to, but one from disk is read and then copied.
        let _memory = reserve(2 * side.bytes() + INDEX_BYTES_PER_ROW * side.rows())?;
        let empty = || {
            Batch::new(
                roles
                    .build
                    .columns
                    .iter()
                    .map(|column| nulls(column.ty(), 0))
                    .collect(),
                0,
            )
        };
        let mut rows = side.load()?.unwrap_or_else(empty);
        let columns = keys.columns(&rows)?;
        let dense = match (columns.as_slice(), nulls_match.as_slice()) {
            ([key], [nulls_match]) if !nulls_match || key.null_count() == 0 => dense(key),
            _ => None,
        };
        let (index, numbers, count) = match dense {
            Some(dense) => dense,
            None => hashed(&Batch::new(columns, rows.rows), context.sizes().batch_rows)?,
        };
        let groups = if roles.builds_only_keys() {
            Groups::OnlyKeys
        } else if count == rows.rows && numbers.is_sorted() {
            Groups::Single
        } else {
            let (members, starts) =
                counting_sort(numbers.iter().map(|number| *number as usize), count);
            if count == rows.rows {
                // Keys whose hashes collided were numbered out of turn, so the rows follow suit.
                rows = rows.take(&indices(members))?;
                Groups::Single
            } else {
                Groups::Listed { starts, members }
            }
        };
        Ok(JoinTable {
            rows,
            index,
            groups,
            nulls_match,
            _memory,
        })
    }

    pub fn has_only_keys(&self) -> bool {
        matches!(self.groups, Groups::OnlyKeys)
    }

    pub fn has_unique_keys(&self) -> bool {
        matches!(self.groups, Groups::Single)
    }

    #[inline]
    pub fn members(&self, group: u32) -> &[u32] {
        match &self.groups {
            Groups::Listed { starts, members } => {
                &members[starts[group as usize] as usize..starts[group as usize + 1] as usize]
            }
            _ => &[],
        }
    }

    /// Each row's group, or [`ABSENT`].
    pub fn find(&self, keys: &[ArrayRef], rows: usize) -> Result<Vec<u32>> {
        let mut found = match &self.index {
            Index::Hashed(table) => table.find(&keys_of(keys)?, rows),
            Index::Dense { least, groups } => i64::reader(&keys[0])
                .iter()
                .map(|key| {
                    *groups
                        .get(key.wrapping_sub(*least) as usize)
                        .unwrap_or(&ABSENT)
                })
                .collect(),
        };
        let is_dense = matches!(self.index, Index::Dense { .. });
        let strict = keys
            .iter()
            .zip(&self.nulls_match)
            .filter(|(_, nulls_match)| is_dense || !**nulls_match);
        if let Some(nulls) = strict.fold(None, |all: Option<NullBuffer>, (key, _)| {
            NullBuffer::union(all.as_ref(), key.nulls())
        }) {
            (!nulls.inner())
                .set_indices()
                .for_each(|row| found[row] = ABSENT);
        }
        Ok(found)
    }
}

/// An index, each row's group in it, and how many groups there are.
type Numbered = (Index, Vec<u32>, usize);

fn dense(key: &ArrayRef) -> Option<Numbered> {
    let words = key.as_primitive_opt::<Int64Type>()?;
    let (least, greatest) = (arrow::compute::min(words)?, arrow::compute::max(words)?);
    let span = Some(greatest.abs_diff(least))
        .filter(|span| *span < SMALL_ARRAY.max(PLACES_PER_ROW * key.len() as u64))?;
    let (mut groups, mut count) = (vec![ABSENT; span as usize + 1], 0);
    let number = |key: Option<i64>| {
        // A NULL is a group of its own, which no key leads to.
        let mut unreachable = ABSENT;
        let group = key.map_or(&mut unreachable, |key| &mut groups[(key - least) as usize]);
        if *group == ABSENT {
            (*group, count) = (count, count + 1);
        }
        *group
    };
    let numbers = values(key).map(number).collect();
    Some((Index::Dense { least, groups }, numbers, count as usize))
}

fn hashed(keys: &Batch, batch_rows: usize) -> Result<Numbered> {
    let (mut table, mut numbers) = (KeyTable::default(), Vec::with_capacity(keys.rows));
    table.reserve(keys.rows);
    for part in keys.chunks(batch_rows) {
        numbers.extend(table.insert(&keys_of(&part.columns)?, part.rows));
    }
    let count = table.len();
    Ok((Index::Hashed(table), numbers, count))
}
