//! The result of a query, and the forms in which a program can take it.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema, SchemaRef};
use mrsql_base::error::excerpt;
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

/// A query's complete result. Rows that do not fit in memory are on disk.
pub struct Rows {
    columns: Vec<Column>,
    stored: Partition,
    clock: Clock,
    pool: Arc<ThreadPool>,
    is_report: bool,
}

impl Rows {
    pub(crate) fn new(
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

    /// The same rows, marked as the lines of a text.
    pub(crate) fn into_report(self) -> Rows {
        Rows {
            is_report: true,
            ..self
        }
    }

    pub(crate) fn stored(&self) -> &Partition {
        &self.stored
    }

    /// The name and type of each column.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.stored.rows()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the rows are the lines of a text, such as a plan, and are best shown as they are.
    pub fn is_report(&self) -> bool {
        self.is_report
    }

    /// Some rows as stored batches, each loaded when its turn comes.
    fn stored_batches(&self, rows: Range<usize>) -> impl Iterator<Item = Result<Batch>> + use<> {
        let runs = self.stored.clone().limited(rows).into_runs(0);
        runs.into_iter().filter_map(|run| run.load().transpose())
    }

    /// Some rows as text. `None` is NULL.
    pub fn cells(&self, rows: Range<usize>) -> Result<Vec<Vec<Option<String>>>> {
        let mut cells = vec![];
        for batch in self.stored_batches(rows) {
            let batch = batch?;
            let spellers: Vec<Speller> = std::iter::zip(&batch.columns, &self.columns)
                .map(|(values, column)| Speller::new(values, column.ty(), &self.clock))
                .collect();
            for row in 0..batch.rows {
                let cell = |speller: &Speller| (!speller.is_null(row)).then(|| speller.text(row));
                cells.push(spellers.iter().map(cell).collect());
            }
        }
        Ok(cells)
    }

    /// The first row as a message shows it: `id = "7", name = NULL`.
    pub(crate) fn first_row(&self) -> Result<Option<String>> {
        let Some(row) = self.cells(0..1)?.pop() else {
            return Ok(None);
        };
        let mut pairs = vec![];
        for (column, cell) in self.columns.iter().zip(row) {
            pairs.push(match cell {
                Some(text) => format!("{column} = {}", excerpt(&text)),
                None => format!("{column} = NULL"),
            });
        }
        Ok(Some(pairs.join(", ")))
    }

    /// Every row as values. It is for results that are known to be small.
    pub(crate) fn values(&self) -> Result<Vec<Vec<Value>>> {
        let mut rows = vec![];
        for batch in self.stored_batches(0..self.len()) {
            let batch = batch?;
            for row in 0..batch.rows {
                let values = batch.columns.iter().map(|column| value_at(column, row));
                rows.push(values.collect());
            }
        }
        Ok(rows)
    }

    /// The schema of [`Rows::batches`].
    pub fn schema(&self) -> SchemaRef {
        let field = |column: &Column| Field::new(column.name(), arrow_type(column.ty()), true);
        let fields: Vec<Field> = self.columns.iter().map(field).collect();
        Arc::new(Schema::new(fields))
    }

    /// The rows as Arrow batches, each read when its turn comes.
    pub fn batches(&self) -> impl Iterator<Item = Result<RecordBatch>> {
        let schema = self.schema();
        self.stored_batches(0..self.len())
            .map(move |batch| record_batch(&batch?, &schema))
    }

    /// Writes all the rows. `name` is for messages about `out`.
    ///
    /// One thread writes a run of rows while the others encode the next run.
    pub fn write(
        &self,
        format: &TextFormat,
        out: &mut (dyn Write + Send),
        name: &str,
    ) -> Result<()> {
        const RUN_BYTES: usize = 1 << 20;
        const ROWS_PER_TASK: usize = 4_096;
        let failed = Error::io(name);
        let encoder = TextEncoder {
            format,
            columns: &self.columns,
            clock: &self.clock,
        };
        out.write_all(&encoder.opening()?).map_err(&failed)?;
        let mut text = SeparatedText {
            out,
            separator: encoder.separator(),
            is_first: true,
        };
        let mut encoded = vec![];
        for run in self.stored.clone().into_runs(RUN_BYTES) {
            let batch = run.load()?.unwrap_or_default();
            let chunks: Vec<Batch> = batch.chunks(ROWS_PER_TASK).collect();
            let encode = || -> Result<Vec<Vec<u8>>> {
                let tasks = chunks.par_chunks(1);
                tasks.map(|chunk| encoder.rows(chunk)).collect()
            };
            let (written, next) = self.pool.join(|| text.write(encoded), encode);
            written.map_err(&failed)?;
            encoded = next?;
        }
        text.write(encoded).map_err(&failed)?;
        text.out.write_all(encoder.closing()).map_err(&failed)
    }
}

fn record_batch(batch: &Batch, schema: &SchemaRef) -> Result<RecordBatch> {
    let columns = std::iter::zip(&batch.columns, schema.fields())
        .map(|(column, field)| export(column, field.data_type()))
        .collect::<Result<_>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(batch.rows));
    let batch = RecordBatch::try_new_with_options(schema.clone(), columns, &options)?;
    Ok(batch)
}

/// Writes chunks of text with a separator between them, such as the comma in a JSON array.
struct SeparatedText<'a> {
    out: &'a mut (dyn Write + Send),
    separator: &'a [u8],
    is_first: bool,
}

impl SeparatedText<'_> {
    fn write(&mut self, chunks: Vec<Vec<u8>>) -> io::Result<()> {
        for chunk in chunks {
            if !self.is_first {
                self.out.write_all(self.separator)?;
            }
            self.is_first = false;
            self.out.write_all(&chunk)?;
        }
        Ok(())
    }
}
