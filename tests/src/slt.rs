//! Runs each `.slt` file under each of the settings, and on a simulated cluster.

use mrsql_executor::{Error, Session};
use sqllogictest::{DB, DBOutput, DefaultColumnType, Runner};

use crate::scratch::{SETTINGS, session};
use crate::simulated_cluster;

struct Database(Session);

impl DB for Database {
    type Error = Error;
    type ColumnType = DefaultColumnType;

    fn run(&mut self, sql: &str) -> Result<DBOutput<DefaultColumnType>, Error> {
        let shown = |cell: Option<String>| {
            cell.map_or("NULL".to_owned(), |text| {
                if text.is_empty() {
                    "(empty)".to_owned()
                } else {
                    text
                }
            })
        };
        let mut output = DBOutput::StatementComplete(0);
        self.0.run(sql, |result| {
            let rows = result
                .cells(0..result.len())?
                .into_iter()
                .map(|row| row.into_iter().map(shown).collect())
                .collect();
            output = DBOutput::Rows {
                types: vec![DefaultColumnType::Any; result.columns().len()],
                rows,
            };
            Ok(())
        })?;
        Ok(output)
    }
}

fn run(name: &str) {
    let on_clusters = SETTINGS[1..3].iter().map(|settings| (*settings, true));
    for (settings, is_on_cluster) in SETTINGS
        .map(|settings| (settings, false))
        .into_iter()
        .chain(on_clusters)
    {
        let connect = || {
            if is_on_cluster {
                simulated_cluster::session(settings)
            } else {
                session(settings)
            }
        };
        let mut runner = Runner::new(|| async { Ok(Database(connect())) });
        runner
            .run_file(format!("slt/{name}.slt"))
            .unwrap_or_else(|error| {
                panic!(
                    "{settings}, on a cluster: {is_on_cluster}\n{}",
                    error.display(false)
                )
            });
    }
}

macro_rules! files {
    ($($name:ident)*) => { $(#[test] fn $name() { run(stringify!($name)) })* };
}

files!(aggregates errors functions joins select streaming subqueries tables types windows);
