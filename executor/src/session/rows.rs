//! The result of a query.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema, SchemaRef};
use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_column::interchange::{arrow_type, export};
use mrsql_column::spell::Speller;
use mrsql_column::{Batch, value_at};
use mrsql_engine::shuffle::Partition;
use mrsql_formats::write::{TextEncoder, TextFormat};
use mrsql_planner::{Column, Value};
use rayon::ThreadPool;
use rayon::prelude::*;

/// The rows are complete. Those that do not fit in memory are on disk.
pub struct Rows {
    columns: Vec<Column>,
    pub(super) stored: Partition,
    clock: Clock,
    pool: Arc<ThreadPool>,
    pub(super) is_report: bool,
}

impl Rows {
    pub(super) fn new(
        columns: Vec<Column>,
        stored: Partition,
        clock: Clock,
        pool: Arc<ThreadPool>,
    ) -> Rows {
        Rows {
            columns,
            stored,
            clock,
            pool,
            is_report: false,
        }
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn len(&self) -> usize {
        self.stored.rows()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the rows are the lines of a text, such as a plan, and are best shown as they are.
    pub fn is_report(&self) -> bool {
        self.is_report
    }

    fn map_rows<T>(
        &self,
        rows: Range<usize>,
        of_batch: impl Fn(&Batch) -> Vec<T>,
    ) -> Result<Vec<T>> {
        let mut all = vec![];
        for run in self.stored.clone().limited(rows).into_runs(0) {
            all.extend(run.load()?.iter().flat_map(&of_batch));
        }
        Ok(all)
    }

    /// Some rows as text. `None` is NULL.
    pub fn cells(&self, rows: Range<usize>) -> Result<Vec<Vec<Option<String>>>> {
        self.map_rows(rows, |batch| {
            let cells: Vec<Speller> = batch
                .columns
                .iter()
                .zip(&self.columns)
                .map(|(values, column)| Speller::new(values, column.ty(), &self.clock))
                .collect();
            (0..batch.rows)
                .map(|row| {
                    cells
                        .iter()
                        .map(|cell| (!cell.is_null(row)).then(|| cell.text(row)))
                        .collect()
                })
                .collect()
        })
    }

    /// The first row as a message shows it.
    pub(super) fn first_row(&self) -> Result<Option<String>> {
        let named = |(column, cell): (&Column, Option<String>)| {
            format!(
                "{column} = {}",
                cell.map_or("NULL".to_owned(), |text| mrsql_base::error::excerpt(&text))
            )
        };
        Ok(self.cells(0..1)?.pop().map(|row| {
            self.columns
                .iter()
                .zip(row)
                .map(named)
                .collect::<Vec<_>>()
                .join(", ")
        }))
    }

    pub(super) fn values(&self) -> Result<Vec<Vec<Value>>> {
        self.map_rows(0..usize::MAX, |batch| {
            (0..batch.rows)
                .map(|row| {
                    batch
                        .columns
                        .iter()
                        .map(|column| value_at(column, row))
                        .collect()
                })
                .collect()
        })
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(
            self.columns
                .iter()
                .map(|column| Field::new(column.name(), arrow_type(column.ty()), true))
                .collect::<Vec<_>>(),
        ))
    }

    /// The rows as Arrow batches, each read when its turn comes.
    pub fn batches(&self) -> impl Iterator<Item = Result<RecordBatch>> {
        let schema = self.schema();
        self.stored
            .clone()
            .into_runs(0)
            .into_iter()
            .map(move |run| {
                let batch = run.load()?.unwrap_or_default();
                let columns = batch
                    .columns
                    .iter()
                    .zip(schema.fields())
                    .map(|(column, field)| export(column, field.data_type()));
                let rows = RecordBatchOptions::new().with_row_count(Some(batch.rows));
                Ok(RecordBatch::try_new_with_options(
                    schema.clone(),
                    columns.collect::<Result<_>>()?,
                    &rows,
                )?)
            })
    }

    /// Writes all the rows. `name` is for messages about `out`.
    pub fn write(
        &self,
        format: &TextFormat,
        out: &mut (dyn Write + Send),
        name: &str,
    ) -> Result<()> {
        const ROWS_AT_ONCE: usize = 4_096;
        let encoder = TextEncoder {
            format,
            columns: &self.columns,
            clock: &self.clock,
        };
        out.write_all(&encoder.opening()?)
            .map_err(Error::io(name))?;
        let (mut pending, mut separator): (Vec<Vec<u8>>, &[u8]) = (vec![], b"");
        let mut write = |pieces: Vec<Vec<u8>>| -> io::Result<()> {
            pieces.iter().try_for_each(|piece| {
                out.write_all(std::mem::replace(&mut separator, encoder.separator()))
                    .and_then(|()| out.write_all(piece))
            })
        };
        for run in self.stored.clone().into_runs(1 << 20) {
            let parts: Vec<Batch> = run
                .load()?
                .unwrap_or_default()
                .chunks(ROWS_AT_ONCE)
                .collect();
            let encode = || {
                parts
                    .par_chunks(1)
                    .map(|part| encoder.rows(part))
                    .collect::<Result<Vec<_>>>()
            };
            let (written, encoded) = self.pool.join(|| write(pending), encode);
            written.map_err(Error::io(name))?;
            pending = encoded?;
        }
        write(pending)
            .and_then(|()| out.write_all(encoder.closing()))
            .map_err(Error::io(name))
    }
}
