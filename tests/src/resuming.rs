//! `--resume` ends with what an undisturbed run would have written, or says why it cannot.

use std::fs::File;
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use mrsql_executor::Session;

use crate::scratch::{Done, Scratch, csv, session};

const GATE: &str = "ASSERT (FROM 'gate.csv')";

/// Runs a script up to its gate.
fn stop_at_gate(scratch: &Scratch, script: &str) {
    scratch
        .write("job.sql", script)
        .write("gate.csv", "open\nfalse\n");
    let stopped = scratch.run(&["--warehouse", "w", "-f", "job.sql"]);
    stopped.assert_fails(4, &["assertion failed"]);
    scratch.write("gate.csv", "open\ntrue\n");
}

fn resume(scratch: &Scratch) -> Done {
    scratch.run(&["--warehouse", "w", "-f", "job.sql", "--resume"])
}

#[test]
fn a_change_made_by_way_of_another_file_is_made_once() {
    let scratch = Scratch::new();
    scratch.write("pay.csv", "pay\n100\n");
    let double = "COPY (SELECT pay * 2 AS pay FROM 'pay.csv') TO 'tmp.csv'";
    let script = format!("{double}; COPY (FROM 'tmp.csv') TO 'pay.csv'; {GATE}; FROM 'pay.csv'");
    stop_at_gate(&scratch, &script);
    assert_eq!(resume(&scratch).output(), "pay\n200\n");
    assert_eq!(resume(&scratch).output(), "pay\n200\n");
    scratch.write("job.sql", script.replace("pay * 2", "2 * pay"));
    resume(&scratch).assert_fails(5, &["pay.csv", "without --resume"]);
    assert_eq!(scratch.read("pay.csv"), "pay\n200\n");
}

#[test]
fn a_variable_keeps_the_value_that_it_had() {
    let scratch = Scratch::new();
    scratch.write("batch.csv", "n\n7\n");
    let script = format!(
        "SET VARIABLE next = (SELECT n + 1 FROM 'batch.csv');
         COPY (SELECT ${{next}} AS n) TO 'batch.csv'; {GATE}; SELECT n, ${{next}} AS m FROM 'batch.csv'"
    );
    stop_at_gate(&scratch, &script);
    assert_eq!(resume(&scratch).output(), "n,m\n8,8\n");
}

#[test]
fn a_finished_insert_is_not_checked_against_its_own_rows() {
    let scratch = Scratch::new();
    let script = "CREATE TABLE IF NOT EXISTS t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)";
    stop_at_gate(
        &scratch,
        &format!("{script}; {GATE}; INSERT INTO t SELECT id + 1 FROM t; FROM t"),
    );
    assert_eq!(resume(&scratch).output(), "id\n1\n2\n");
}

#[test]
fn a_table_that_the_script_drops_is_filled_again() {
    let scratch = Scratch::new();
    let script = "DROP TABLE IF EXISTS t; CREATE TABLE t (id INT); INSERT INTO t VALUES (1)";
    stop_at_gate(&scratch, &format!("{script}; {GATE}; FROM t"));
    assert_eq!(resume(&scratch).output(), "id\n1\n");
}

#[test]
fn a_table_that_another_job_has_added_to_is_not_made_again() {
    let scratch = Scratch::new();
    scratch.write("in.csv", "id\n1\n");
    stop_at_gate(
        &scratch,
        &format!("CREATE TABLE t AS FROM 'in.csv'; {GATE}; FROM t"),
    );
    scratch
        .run(&["--warehouse", "w", "-c", "INSERT INTO t VALUES (2)"])
        .output();
    assert_eq!(resume(&scratch).output(), "id\n1\n2\n");
    scratch.write("in.csv", "id\n33\n");
    resume(&scratch).assert_fails(5, &["did not write"]);
}

#[test]
fn a_reworded_append_is_refused_although_its_files_were_merged() {
    let scratch = Scratch::new();
    let script = "CREATE TABLE t (id INT); INSERT INTO t VALUES (1); INSERT OVERWRITE t FROM t";
    let script = format!("{script}; {GATE}");
    stop_at_gate(&scratch, &script);
    scratch.write("job.sql", script.replace("VALUES (1)", "SELECT 1"));
    resume(&scratch).assert_fails(5, &["an earlier run appended"]);
}

#[test]
fn a_partition_is_dropped_again_from_a_table_that_is_made_again() {
    let scratch = Scratch::new();
    let script = "CREATE OR REPLACE TABLE t PARTITIONED BY (k) AS SELECT rand() AS v, explode(array(1, 2)) AS k;
        ALTER TABLE t DROP PARTITION (k = 1); SELECT k FROM t";
    scratch.write("job.sql", script);
    for _ in 0..2 {
        let options = ["--dialect", "hive", "--format", "csv", "--warehouse", "w"];
        let run = scratch.run(&[&options[..], &["-f", "job.sql", "--resume"]].concat());
        assert_eq!(run.output(), "k\n2\n");
    }
}

#[test]
fn a_new_folder_of_varying_rows_is_written_once() {
    let scratch = Scratch::new();
    let script =
        format!("COPY (SELECT now() AS t) TO 'out/'; {GATE}; SELECT count(*) AS n FROM 'out'");
    stop_at_gate(&scratch, &script);
    assert_eq!(resume(&scratch).output(), "n\n1\n");
}

#[test]
fn a_skipped_statement_keeps_its_rejects() {
    let scratch = Scratch::new();
    scratch
        .write("a.csv", "id,v\n1,a\n007\n")
        .write("b.csv", "id,v\n4,a\n5,x,y\n");
    let [a, b] = ["a", "b"].map(|name| {
        format!("COPY (FROM read_csv('{name}.csv', rejects => 'bad.csv')) TO '{name}.parquet'")
    });
    stop_at_gate(
        &scratch,
        &format!("{a}; {GATE}; {b}; SELECT file, raw FROM 'bad.csv'"),
    );
    assert_eq!(
        resume(&scratch).output(),
        "file,raw\na.csv,007\nb.csv,\"5,x,y\"\n"
    );
}

#[test]
fn old_receipts_are_pruned() {
    let scratch = Scratch::new();
    for (name, days) in [("old.jsonl", 500), ("recent.jsonl", 300)] {
        let file = File::create(scratch.path(name)).unwrap();
        let age = Duration::from_secs(days * 24 * 60 * 60);
        file.set_modified(SystemTime::now() - age).unwrap();
    }
    Session::new().keep_receipts(&scratch.path(""), "job");
    assert_eq!(scratch.files(""), ["pruned", "recent.jsonl"]);
}

/// What random scripts read and write. `@` stands for the folder of the test.
const PLACES: [&str; 4] = ["'@/a.csv'", "'@/b.csv'", "'@/log/'", "kept"];

fn random_statement(random: &mut Rng, has_temporary: &mut bool) -> String {
    let mut source = PLACES[random.usize(..PLACES.len())];
    if *has_temporary && random.usize(..4) == 0 {
        source = "held";
    }
    let rows = format!(
        "SELECT (sum(n) * 2 + {})::BIGINT % 9973 AS n FROM {source}",
        random.u8(..3)
    );
    match random.usize(..8) {
        0 | 1 => format!("COPY ({rows}) TO {}", PLACES[random.usize(..2)]),
        2 => format!("COPY ({rows}) TO '@/log/' (APPEND)"),
        3 => format!("COPY ({rows}) TO '@/log/' (OVERWRITE)"),
        4 => format!("INSERT INTO kept {rows}"),
        5 => format!("INSERT OVERWRITE kept {rows}"),
        6 => format!("CREATE OR REPLACE TABLE kept AS {rows}"),
        _ => {
            *has_temporary = true;
            format!("CREATE OR REPLACE TEMP TABLE held AS {rows}")
        }
    }
}

/// A folder with a row in each of the places.
struct World(Scratch);

impl World {
    fn new() -> World {
        let world = World(Scratch::new());
        for file in ["a.csv", "b.csv", "log/part-m-00000.csv"] {
            world.0.write(file, "n\n1\n");
        }
        let create = "CREATE TABLE kept AS SELECT 1::BIGINT AS n";
        world.session().run(create, |_| Ok(())).unwrap();
        world
    }

    fn session(&self) -> Session {
        let mut session = session("SET threads = 1");
        session.use_warehouse(self.0.path("w")).unwrap();
        session
    }

    fn resolve(&self, sql: &str) -> String {
        sql.replace('@', &self.0.path("").display().to_string())
    }

    fn resume(&self, statements: &[String]) -> mrsql_executor::Result<()> {
        let mut session = self.session();
        session.resume(self.0.state(), "job")?;
        session.run(&self.resolve(&statements.join(";")), |_| Ok(()))
    }

    fn contents(&self) -> [String; 4] {
        PLACES.map(|place| {
            let query = self.resolve(&format!("FROM {place} ORDER BY n"));
            csv(&mut self.session(), &query).unwrap()
        })
    }
}

#[test]
fn a_script_stopped_anywhere_and_resumed_writes_what_one_run_would() {
    const SCRIPTS: u64 = 24;
    let mut refused = 0;
    for seed in 0..SCRIPTS {
        let mut random = Rng::with_seed(seed);
        let mut has_temporary = false;
        let script: Vec<String> = (0..7)
            .map(|_| random_statement(&mut random, &mut has_temporary))
            .collect();
        let undisturbed = World::new();
        undisturbed.resume(&script).unwrap();

        let disturbed = World::new();
        let first_stop = random.usize(1..script.len());
        let second_stop = random.usize(first_stop..=script.len());
        let stops = [first_stop, second_stop, script.len(), script.len()];
        let mut runs = stops.iter().map(|stop| disturbed.resume(&script[..*stop]));
        match runs.find_map(Result::err) {
            None => assert_eq!(disturbed.contents(), undisturbed.contents(), "{script:#?}"),
            // Only a temporary table can need an input as it was before the script rewrote it.
            Some(error) => {
                let is_explained = error
                    .to_string()
                    .contains("before an earlier run rewrote it");
                let is_needed = script.iter().any(|sql| sql.contains("FROM held"));
                assert!(is_explained && is_needed, "{error}: {script:#?}");
                refused += 1;
            }
        }
    }
    assert!(refused < SCRIPTS / 3, "{refused} were refused");
}
