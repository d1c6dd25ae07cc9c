//! Makes a join's batches out of chosen rows of its two sides.
//!
//! Matching works on row numbers alone. Only then does a [`Gatherer`] copy the columns that are
//! wanted, each from the side that has it, as that side's [`Selection`] says.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use mrsql_base::{Error, Result};
use mrsql_column::{Batch, nulls, take};
use mrsql_planner::{Column, Type};

use super::roles::{JoinRoles, Side};

/// What one side adds to each output row.
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    /// The batch's rows as they stand, which takes no copying.
    All(&'a Batch),
    Chosen(&'a Batch, &'a UInt32Array),
    /// NULLs, beside a lone row of the other side.
    Absent,
}

/// The makings of one batch.
pub struct OutputRows<'a> {
    pub probe: Selection<'a>,
    pub build: Selection<'a>,
    /// For lone rows, whether each row of their side has matched.
    pub marks: Option<&'a BooleanBuffer>,
    pub count: usize,
}

/// Knows where each of a list of columns comes from.
pub struct Gatherer {
    origins: Vec<Origin>,
}

enum Origin {
    Probe(SideColumn),
    Build(SideColumn),
    /// A mark join's own column.
    Mark,
}

struct SideColumn {
    position: usize,
    ty: Type,
}

impl Gatherer {
    pub fn new(roles: &JoinRoles, columns: &[Column]) -> Gatherer {
        let origins = columns.iter().map(|column| Origin::of(column, roles));
        Gatherer {
            origins: origins.collect(),
        }
    }

    pub fn gather(&self, rows: &OutputRows) -> Result<Batch> {
        let mut columns = Vec::with_capacity(self.origins.len());
        for origin in &self.origins {
            columns.push(match origin {
                Origin::Probe(column) => column.gather(rows.probe, rows.count)?,
                Origin::Build(column) => column.gather(rows.build, rows.count)?,
                Origin::Mark => mark_column(rows.marks)?,
            });
        }
        Ok(Batch::new(columns, rows.count))
    }
}

impl Origin {
    fn of(column: &Column, roles: &JoinRoles) -> Origin {
        if let Some(found) = SideColumn::find(column, &roles.build) {
            return Origin::Build(found);
        }
        match SideColumn::find(column, &roles.probe) {
            Some(found) => Origin::Probe(found),
            None => Origin::Mark,
        }
    }
}

impl SideColumn {
    fn find(column: &Column, side: &Side) -> Option<SideColumn> {
        Some(SideColumn {
            position: side.columns.iter().position(|other| other == column)?,
            ty: column.ty().clone(),
        })
    }

    fn gather(&self, selection: Selection, count: usize) -> Result<ArrayRef> {
        match selection {
            Selection::All(batch) => Ok(batch.columns[self.position].clone()),
            Selection::Chosen(batch, rows) => take(&batch.columns[self.position], rows),
            Selection::Absent => Ok(nulls(&self.ty, count)),
        }
    }
}

fn mark_column(marks: Option<&BooleanBuffer>) -> Result<ArrayRef> {
    match marks {
        Some(marks) => Ok(Arc::new(BooleanArray::new(marks.clone(), None))),
        None => Err(Error::internal("a join lacks one of its columns")),
    }
}
