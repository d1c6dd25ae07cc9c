//! Statements that define a warehouse's tables, killed at each of their calls to storage in turn.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mrsql_executor::Session;
use mrsql_storage::faults::{Fault, inject};

use crate::scratch::{csv, session};

const OLD_TABLE: &str =
    "CREATE OR REPLACE TABLE t PARTITIONED BY (k) AS SELECT range AS old, range AS k FROM range(2)";
const NEW_TABLE: &str = "CREATE OR REPLACE TABLE t PARTITIONED BY (k) AS SELECT range AS new, range AS k FROM range(1, 3)";

fn open(warehouse: &Path) -> Session {
    let mut session = session("SET threads = 1");
    session.use_warehouse(warehouse).unwrap();
    session
}

/// The names of the tables, and the rows of `t`.
fn contents(warehouse: &Path) -> [Option<String>; 2] {
    ["SHOW TABLES", "FROM t ORDER BY k"].map(|sql| csv(&mut open(warehouse), sql).ok())
}

/// Runs a statement whose calls all fail from number `first_failure` on. Gives whether any did.
fn run_until(warehouse: &Path, sql: &str, first_failure: usize, usual: Option<Fault>) -> bool {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let _injection = inject(warehouse, move |_| {
        let is_killed = counter.fetch_add(1, Ordering::SeqCst) >= first_failure;
        if is_killed {
            Some(Fault::Failure)
        } else {
            usual
        }
    });
    let _ = open(warehouse).run(sql, |_| Ok(()));
    calls.load(Ordering::SeqCst) > first_failure
}

fn kill_at_each_call(setup: &str, sql: &str, usual: Option<Fault>) {
    let folder = tempfile::tempdir().unwrap();
    let warehouse = &folder.path().canonicalize().unwrap();
    let run = |sql: &str| open(warehouse).run(sql, |_| Ok(())).unwrap();
    run(setup);
    let old = contents(warehouse);
    run(sql);
    let new = contents(warehouse);
    assert_ne!(old, new);

    for call in 0.. {
        run(setup);
        let was_killed = run_until(warehouse, sql, call, usual);
        let found = contents(warehouse);
        assert!(
            found == new || (was_killed && found == old),
            "{sql}, killed at call {call}, left {found:?}"
        );
        if !was_killed {
            return;
        }
    }
}

#[test]
fn a_killed_definition_leaves_the_old_table_or_the_new_one() {
    kill_at_each_call("DROP TABLE IF EXISTS t", NEW_TABLE, None);
    for usual in [None, Some(Fault::NoExchange)] {
        kill_at_each_call(OLD_TABLE, NEW_TABLE, usual);
        kill_at_each_call(OLD_TABLE, "DROP TABLE t", usual);
    }
}
