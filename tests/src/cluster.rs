//! A script gives on a cluster what it gives on one machine. These tests need no Spark.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use mrsql_executor::cluster::{Capacity, Cluster, Frame, Reported, Wave};
use mrsql_executor::{ErrorKind, Interrupt, Result};

use crate::scratch::{Done, Scratch, csv, session};
use crate::simulated_cluster;

const SMALL_TASKS: &str = "SET split_size = 2000; SET batch_size = 50";

/// With a column that proves to be text and a quoted line break, both past the sample, and two bad rows.
fn awkward_files() -> Scratch {
    let scratch = Scratch::new();
    let row = |id: usize| match id {
        7_000 => "7000,k1,12x,late\n".to_owned(),
        6_000 => format!("6000,k2,5,\"{}\"\n", "1,k,2,a line\n".repeat(400)),
        _ => format!("{id},k{},{},note {}\n", id % 7, id * 31 % 1_000, id % 13),
    };
    scratch.write(
        "clean.csv",
        "id,k,n,note\n".to_owned() + &(0..3_000).map(row).collect::<String>(),
    );
    scratch.write(
        "awkward.csv",
        "id,k,n,note\n".to_owned() + &(0..8_000).map(row).collect::<String>(),
    );
    scratch
        .write("bad/1.csv", "a,b\n1,2\n3\n4,5\n")
        .write("bad/2.csv", format!("a,b\n{}9,9,9\n", "6,7\n".repeat(900)));
    scratch
}

/// `@` in a script is a folder of fresh files.
fn on_both(script: &str) -> (std::result::Result<String, String>, [Scratch; 2]) {
    let folders = [awkward_files(), awkward_files()];
    let run = |mut session, scratch: &Scratch| {
        let folder = scratch.path("").display().to_string();
        let relative = |text: String| text.replace(&folder, "@");
        csv(&mut session, &script.replace('@', &folder))
            .map(relative)
            .map_err(relative)
    };
    let here = run(session(SMALL_TASKS), &folders[0]);
    assert_eq!(
        run(simulated_cluster::session(SMALL_TASKS), &folders[1]),
        here,
        "{script}"
    );
    (here, folders)
}

#[test]
fn queries_give_the_same_rows_in_the_same_order() {
    for query in [
        "FROM '@clean.csv' WHERE n > 500",
        "FROM '@clean.csv' ORDER BY k",
        "FROM '@clean.csv' LIMIT 7 OFFSET 2000",
        "SELECT id, n, length(note) FROM '@awkward.csv' WHERE id % 1000 = 0",
        "SELECT n, count(*) FROM '@clean.csv' GROUP BY n ORDER BY 2, 1",
        "SET partition_size = 2000; SELECT a.id, b.id FROM '@clean.csv' a FULL JOIN '@clean.csv' b ON nullif(a.n, 0) = b.id ORDER BY ALL",
        "SELECT id, sum(n) OVER (ORDER BY id), rank() OVER (PARTITION BY k ORDER BY n) FROM '@clean.csv' ORDER BY id",
        "SELECT count(*), sum(id) FROM (FROM '@clean.csv' DISTRIBUTE BY random())",
        "SELECT TRANSFORM (k) USING 'uniq -c' AS (line) FROM (FROM '@clean.csv' ORDER BY k)",
        "COPY (FROM '@clean.csv') TO '@p' (FORMAT parquet, PARTITION_BY (k)); FROM '@p' WHERE k > 'k3' ORDER BY id",
        "WITH RECURSIVE r AS (SELECT id, n FROM '@clean.csv' WHERE id < 40 UNION SELECT c.id, c.n FROM r JOIN '@clean.csv' c ON c.id = r.n) FROM r ORDER BY id",
        "FROM read_csv('@bad', rejects => '@rejects.csv'); FROM '@rejects.csv'",
    ] {
        assert!(
            on_both(query).0.is_ok_and(|rows| rows.lines().count() > 1),
            "{query}"
        );
    }
}

#[test]
fn errors_name_the_same_place() {
    assert_eq!(
        on_both("FROM '@bad'").0.unwrap_err().split(':').next(),
        Some("@bad/1.csv, line 3")
    );
    assert!(
        on_both("FROM read_csv('@bad', rejects => '@r.csv', max_rejects => 1)")
            .0
            .is_err()
    );
    assert!(
        on_both("SELECT id // (n - 310) FROM '@clean.csv'")
            .0
            .unwrap_err()
            .contains("zero")
    );
}

#[test]
fn files_have_the_same_bytes_and_no_attempt_doubles_them() {
    let sorted = "(FROM '@clean.csv' ORDER BY n)";
    let script = format!(
        "COPY {sorted} TO '@out.csv'; COPY {sorted} TO '@out.json' (ARRAY); COPY (FROM '@clean.csv' WHERE n < 0) TO '@none.csv';
         COPY {sorted} TO '@out.csv.gz'; COPY {sorted} TO '@out.parquet';
         SET reducers = 3; COPY (FROM '@clean.csv' DISTRIBUTE BY id SORT BY n) TO '@parts/';
         FROM '@out.csv.gz' UNION ALL FROM '@out.parquet'"
    );
    let (rows, [here, there]) = on_both(&script);
    assert_eq!(rows.unwrap().lines().count(), 6_001);
    assert_eq!(there.files(""), here.files(""));
    for file in [
        "out.csv",
        "out.json",
        "none.csv",
        "parts/part-r-00000.csv",
        "parts/part-r-00002.csv",
    ] {
        assert!(there.read(file) == here.read(file), "{file}");
    }
}

#[test]
fn programs_find_their_files_and_counters_come_back() {
    let scratch = awkward_files();
    scratch.write("tools/double.awk", "{ print 2 * $1 }");
    let mut session = simulated_cluster::session(SMALL_TASKS);
    session
        .add_program_file(scratch.path("tools/double.awk").to_str().unwrap())
        .unwrap();
    let doubled = format!(
        "SELECT TRANSFORM (id) USING 'awk -f double.awk' AS (n BIGINT) FROM '{}'",
        scratch.path("clean.csv").display()
    );
    assert_eq!(
        csv(
            &mut session,
            &format!("SELECT sum(n) AS total FROM ({doubled})")
        )
        .unwrap(),
        "total\n8997000\n"
    );
    let first = session.monitor().latest().unwrap().stages[0].clone();
    assert_eq!(
        (first.lines_read.get(), first.map_output_rows.get()),
        (3_000, 3_000)
    );
}

#[test]
fn without_spark_the_message_says_what_to_do() {
    let scratch = Scratch::new();
    let mut command = scratch.command(&["--master", "yarn", "-c", "SELECT 1"]);
    Done::of(command.env("PATH", "").env_remove("SPARK_HOME"))
        .assert_fails(5, &["spark-submit", "SPARK_HOME"]);
    scratch
        .sql("FROM 's3://key:hunter/2@bucket/x'")
        .assert_fails(3, &["credentials"]);
}

/// Notes the size of the first wave, and runs none.
struct Gauge(Arc<Mutex<(usize, usize)>>);

impl Cluster for Gauge {
    fn capacity(&self) -> Result<Capacity> {
        Ok(Capacity {
            slots: 1_600,
            task_bytes: 1 << 30,
        })
    }

    fn ship(&self, _: &Path) -> Result<()> {
        Ok(())
    }

    fn run(&self, wave: Wave, _: &Interrupt, _: Reported) -> Result<()> {
        let frames = wave
            .feeds
            .iter()
            .flat_map(|feed| &feed.given)
            .chain(&wave.shared);
        *self.0.lock().unwrap() = (
            wave.feeds.iter().map(|feed| feed.tasks).sum(),
            frames.map(Vec::len).sum(),
        );
        Err(ErrorKind::Interrupted.into())
    }

    fn fetch(&self, _: usize, _: Range<usize>, _: &Interrupt, _: Reported) -> Result<Vec<Frame>> {
        Ok(vec![])
    }

    fn forget(&self) -> Result<()> {
        Ok(())
    }
}

/// The figures of `docs/cluster.md`. The files are holes, past the rows that are sampled.
#[test]
fn a_sort_of_ten_terabytes_is_planned_as_the_manual_says() {
    let scratch = Scratch::new();
    let seen = Arc::default();
    let rows: String = (0..1_000)
        .map(|row| format!("k{:09},{}\n", row * 7_919, "x".repeat(88)))
        .collect();
    scratch.write("first.csv", format!("key,payload\n{rows}"));
    std::fs::File::options()
        .write(true)
        .open(scratch.path("first.csv"))
        .unwrap()
        .set_len(1_000_000_000)
        .unwrap();
    std::fs::create_dir(scratch.path("in")).unwrap();
    (0..10_000).for_each(|at| {
        std::fs::hard_link(
            scratch.path("first.csv"),
            scratch.path(&format!("in/{at}.csv")),
        )
        .unwrap()
    });
    let mut session = session("");
    let sort = format!("FROM '{}' ORDER BY key", scratch.path("in").display());
    session.use_cluster(Gauge(Arc::clone(&seen)));
    assert!(
        csv(&mut session, &format!("EXPLAIN {sort}"))
            .unwrap()
            .contains("range(key) into 4096 partitions")
    );
    assert_eq!(csv(&mut session, &sort), Err("interrupted".to_owned()));
    let (tasks, bytes) = *seen.lock().unwrap();
    assert_eq!(tasks, 39_063);
    assert!((20_000_000..50_000_000).contains(&bytes), "{bytes}");
}
