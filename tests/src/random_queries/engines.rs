//! The same tables in SQLite and in mrsql, and a query's rows from each in a form that can be compared.

use mrsql_executor::Session;
use mrsql_executor::report::StageCounters;
use rusqlite::Connection;
use rusqlite::types::Value;

use super::tables::TABLE_NAMES;
use crate::scratch::{Scratch, session};

/// A query's rows, sorted, with each value as text.
pub type Rows = Vec<Vec<Option<String>>>;

/// The engine whose answers are taken to be right.
pub struct Sqlite(Connection);

impl Sqlite {
    pub fn new(create_tables: &str) -> Sqlite {
        let connection = Connection::open_in_memory().unwrap();
        connection.execute_batch(create_tables).unwrap();
        for table in TABLE_NAMES {
            let create_index = format!("CREATE INDEX {table}_a ON {table} (a)");
            connection.execute_batch(&create_index).unwrap();
        }
        Sqlite(connection)
    }

    pub fn rows(&self, query: &str) -> rusqlite::Result<Rows> {
        let mut statement = self.0.prepare(query)?;
        let width = statement.column_count();
        let mut cursor = statement.query([])?;
        let mut rows = Rows::new();
        while let Some(row) = cursor.next()? {
            rows.push(
                (0..width)
                    .map(|column| as_text(row.get_unwrap(column)))
                    .collect(),
            );
        }
        rows.sort();
        Ok(rows)
    }
}

fn as_text(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::Integer(number) => Some(number.to_string()),
        Value::Text(text) => Some(text),
        other => panic!("no query gives {other:?}"),
    }
}

/// The engine under test. One table is in Parquet, one in CSV and one in memory, since each is scanned in its own way.
pub struct Mrsql {
    session: Session,
    _files: Scratch,
}

impl Mrsql {
    pub fn new(create_tables: &str, settings: &str) -> Mrsql {
        let files = Scratch::new();
        let parquet = files.path("t0.parquet").display().to_string();
        let csv = files.path("t1.csv").display().to_string();
        let setup = format!(
            "{settings}; {create_tables}
             COPY t0 TO '{parquet}'; DROP TABLE t0; CREATE VIEW t0 AS FROM '{parquet}';
             COPY t1 TO '{csv}'; DROP TABLE t1;
             CREATE VIEW t1 AS FROM read_csv('{csv}', header => true, types => {{'a': 'BIGINT', 'b': 'BIGINT', 's': 'TEXT'}})"
        );
        Mrsql {
            session: session(&setup),
            _files: files,
        }
    }

    pub fn set_rewrites(&mut self, rewrites: &str) {
        self.session.set("rewrites", rewrites).unwrap();
    }

    pub fn rows(&mut self, query: &str) -> mrsql_executor::Result<Rows> {
        let result = self.session.query(query)?;
        let mut rows = result.cells(0..result.len())?;
        rows.sort();
        Ok(rows)
    }

    pub fn plan(&mut self, query: &str) -> Rows {
        let plan = self.session.query(&format!("EXPLAIN {query}")).unwrap();
        plan.cells(0..plan.len()).unwrap()
    }

    /// A counter of the latest query's report, summed over its stages.
    pub fn latest_total(&self, counter: fn(&StageCounters) -> usize) -> usize {
        let report = self.session.monitor().latest().unwrap();
        report.stages.iter().map(|stage| counter(stage)).sum()
    }
}
