//! A table whose rows the engine holds for the run. A change makes a new version of it, which
//! shares the blocks of the rows that stay.

use std::sync::Arc;

use mrsql_base::Result;
use mrsql_engine::shuffle::Partition;
use mrsql_formats::read::{Source, StoredRows};
use mrsql_planner::Query;
use mrsql_planner::names::quoted;
use mrsql_planner::syntax::Language;

use super::constraints::{Survivors, checked};
use super::definition::Definition;
use super::entry::{Storage, TableChange};
use super::seam::{ChosenPartitions, Insertion, Table};
use crate::provenance::Provenance;
use crate::queries::Queries;
use crate::write::{Writer, refuse_emptied_partitions};

pub struct MemoryTable<'a> {
    pub definition: &'a Definition,
    pub rows: &'a Partition,
    pub provenance: &'a Provenance,
}

impl Table for MemoryTable<'_> {
    fn open(&self, queries: Queries) -> Result<Arc<dyn Source>> {
        queries.execution.dependencies().inherit(self.provenance);
        let columns = self.definition.typed_columns();
        Ok(Arc::new(StoredRows::new(&columns, self.rows)))
    }

    fn insert(&self, writer: Writer, insertion: &Insertion) -> Result<Option<TableChange>> {
        let queries = writer.queries;
        let survivors = insertion.survivors();
        let (query, new) = queries.execution.attempts(|| {
            let query = (insertion.bind)()?;
            let valid = checked(queries, query.clone(), self.definition, survivors)?;
            Ok((query, queries.result_of(valid)?))
        })?;
        if let Survivors::All = survivors {
            let rows = Partition::chained([self.rows, new.stored()]);
            return Ok(Some(self.changed(queries, rows)));
        }
        let new_rows = queries.name_rows(&new, &self.definition.typed_columns())?;
        let Some(kept) = survivors.query(queries, self.definition, &new_rows)? else {
            let storage = Storage::memory(new.stored().clone(), queries.execution.provenance());
            return Ok(Some(TableChange::define(self.definition.clone(), storage)));
        };
        if insertion.partition.is_none() {
            self.refuse_emptied(queries, &query, &new_rows)?;
        }
        let kept = queries.run_text(&kept, &Language::PLAIN)?;
        let rows = Partition::chained([kept.stored(), new.stored()]);
        Ok(Some(self.changed(queries, rows)))
    }

    fn delete(&self, writer: Writer, partitions: &ChosenPartitions) -> Result<Option<TableChange>> {
        let queries = writer.queries;
        let table = quoted(&self.definition.name);
        let sql = format!("FROM {table} WHERE ({}) IS NOT TRUE", partitions.condition);
        let kept = queries.run_text(&sql, &queries.language_of_full_names())?;
        Ok(Some(self.changed(queries, kept.stored().clone())))
    }
}

impl MemoryTable<'_> {
    /// The table with other rows, which come from its old ones and from what the statement read.
    fn changed(&self, queries: Queries, rows: Partition) -> TableChange {
        let mut provenance = queries.execution.provenance();
        provenance.inherit(self.provenance);
        TableChange::define(self.definition.clone(), Storage::memory(rows, provenance))
    }

    fn refuse_emptied(&self, queries: Queries, query: &Query, new_rows: &str) -> Result<()> {
        let Some(own_table) = queries.execution.opened(&self.definition.key()) else {
            return Ok(());
        };
        let names = self.definition.key_names();
        let names: Vec<String> = names.iter().map(|name| quoted(name)).collect();
        let sql = format!("SELECT DISTINCT {} FROM {new_rows}", names.join(", "));
        let written = queries.collect_unreported(queries.bind_text(&sql, &Language::PLAIN)?)?;
        let keys = &query.output[self.definition.stored_count()..];
        refuse_emptied_partitions(queries, query, &[own_table.id], keys, &written.values()?)
    }
}
