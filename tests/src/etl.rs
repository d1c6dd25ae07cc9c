//! Writing that is safe to kill and to run again.

use std::process::Stdio;
use std::time::Instant;

use crate::scratch::Scratch;

const DAYS: &str =
    "CREATE EXTERNAL TABLE t (n BIGINT) PARTITIONED BY (day TEXT) STORED AS csv LOCATION 't';";

#[test]
fn an_overwrite_replaces_only_the_partitions_written_or_named() {
    let scratch = Scratch::new();
    let run = |sql: &str| {
        scratch
            .sql(&format!("{DAYS} {sql}; SELECT string_agg(coalesce(day, '?') || n, ' ' ORDER BY day, n) AS x FROM t"))
            .output()
    };
    assert_eq!(
        run("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, '../c'), (4, NULL)"),
        "x\n../c3 a1 b2 ?4\n"
    );
    assert_eq!(
        run("INSERT OVERWRITE TABLE t PARTITION (day) SELECT n * 10, day FROM t WHERE day = 'a'"),
        "x\n../c3 a10 b2 ?4\n"
    );
    assert_eq!(
        run("INSERT OVERWRITE TABLE t PARTITION (day = 'b') SELECT 0 WHERE false"),
        "x\n../c3 a10 ?4\n"
    );
    assert_eq!(
        run(
            "INSERT INTO t PARTITION (day = 'a') VALUES (11); DROP TABLE t; CREATE VIEW t AS FROM './t'"
        ),
        "x\n../c3 a10 a11 ?4\n"
    );
    let folders: Vec<String> = scratch
        .files("")
        .iter()
        .map(|file| file.split("/part-").next().unwrap().to_owned())
        .collect();
    assert_eq!(
        folders,
        [
            "t/_SUCCESS",
            "t/day=%2E.%2Fc",
            "t/day=__HIVE_DEFAULT_PARTITION__",
            "t/day=a",
            "t/day=a",
            "t/day=b"
        ]
    );
}

#[test]
fn a_folder_that_holds_data_is_protected() {
    let scratch = Scratch::new();
    scratch
        .sql("COPY (SELECT 1 AS n, 2 AS k) TO 'out' (PARTITION_BY k)")
        .output();
    scratch
        .sql("COPY (SELECT 1 AS n, 2 AS k) TO 'out' (PARTITION_BY k)")
        .assert_fails(5, &["OVERWRITE or APPEND"]);
    scratch
        .sql("COPY (SELECT 1 AS n, 2 AS k) TO 'out' (PARTITION_BY n, APPEND)")
        .assert_fails(5, &["k=2"]);
    scratch
        .write("out/k=2/notes.txt", "mine")
        .sql("INSERT OVERWRITE DIRECTORY 'out' SELECT 1")
        .assert_fails(5, &["notes.txt"]);
    assert_eq!(
        scratch.files(""),
        [
            "out/_SUCCESS",
            "out/k=2/notes.txt",
            "out/k=2/part-r-00000.csv"
        ]
    );
}

#[test]
fn each_reducer_writes_its_own_file() {
    let scratch = Scratch::new();
    scratch.sql("SET mapreduce.job.reduces = 3; INSERT OVERWRITE DIRECTORY 'd' SELECT 3 * range + 1 AS k FROM range(2) DISTRIBUTE BY k SORT BY k DESC").output();
    assert_eq!(
        [0, 1, 2].map(|at| scratch.read(&format!("d/part-r-0000{at}.csv"))),
        ["k\n", "k\n4\n1\n", "k\n"]
    );
    for (settings, options) in [
        ("SET reducers = 4", ""),
        ("RESET reducers", ", FILE_SIZE_BYTES '20kB'"),
    ] {
        scratch.sql(&format!("{settings}; COPY (SELECT range * 7919 % 20000 AS n FROM range(20000) ORDER BY n) TO 'sorted/' (OVERWRITE{options})")).output();
        assert!(scratch.files("sorted").len() >= 4);
        assert_eq!(
            scratch.sql("FROM 'sorted'").output(),
            scratch.sql("SELECT range AS n FROM range(20000)").output()
        );
    }
}

#[test]
fn many_partitions_need_few_descriptors() {
    let line = "ulimit -n 32; mrsql --threads 2 -c \"COPY (SELECT range AS n, range % 300 AS k FROM range(900)) TO 'out' (FORMAT parquet, PARTITION_BY k); \
        SELECT count(DISTINCT k) AS k, count_if(n % 300 = k) AS n FROM 'out'\"";
    assert_eq!(Scratch::new().shell(line).output(), "k,n\n300,900\n");
}

#[test]
fn a_failed_write_changes_nothing() {
    let scratch = Scratch::new();
    let write = |rows| {
        format!(
            "trap '' XFSZ; ulimit -f 100; mrsql -c \"INSERT OVERWRITE DIRECTORY 'out' FROM range({rows})\""
        )
    };
    scratch.shell(&write(1)).output();
    scratch
        .shell(&write(500_000))
        .assert_fails(5, &["too large"]);
    assert_eq!(
        (
            scratch.files("").len(),
            scratch.read("out/part-m-00000.csv")
        ),
        (2, "range\n0\n".to_owned())
    );
}

#[test]
fn a_kill_at_any_moment_leaves_each_partition_old_or_new() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(1);
    let write = |version: usize| {
        format!(
            "COPY (SELECT {version} AS version, range AS n, range % 6 AS k FROM range(1200)) TO 'out' (PARTITION_BY k, OVERWRITE, FILE_SIZE_BYTES 600)"
        )
    };
    let contents = || {
        scratch
            .files("")
            .into_iter()
            .map(|file| (scratch.read(&file), file))
            .collect::<Vec<_>>()
    };
    let began = Instant::now();
    scratch.sql(&write(0)).output();
    let duration = began.elapsed();
    let undisturbed = contents();
    for version in 1..=100 {
        let mut run = scratch
            .command(&["-c", &write(version)])
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(duration.mul_f64(1.3 * random.f64()));
        run.kill().and_then(|()| run.wait()).unwrap();
        let whole = "SELECT count(*) AS whole FROM (SELECT k FROM 'out' GROUP BY k HAVING count(*) = 200 AND count(DISTINCT version) = 1)";
        assert_eq!(scratch.sql(whole).output(), "whole\n6\n");
    }
    scratch.sql(&write(0)).output();
    assert_eq!(contents(), undisturbed);
}

#[test]
fn a_warehouse_keeps_tables_and_views() {
    let scratch = Scratch::new();
    let run = |sql: &str| scratch.run(&["--warehouse", "w", "-c", sql]);
    run("CREATE TABLE Pay PARTITIONED BY (k) AS SELECT 1 AS k, {'a b': [1.5]} AS s; CREATE VIEW v AS SELECT k FROM pay; CREATE TEMP TABLE gone (n INT)").output();
    run(&format!("{DAYS} INSERT INTO t VALUES (1, 'a'); INSERT INTO pay VALUES (NULL, 2); CREATE TABLE ids (n INT UNIQUE); INSERT INTO ids VALUES (1)")).output();
    run("INSERT INTO ids VALUES (1)").assert_fails(4, &["UNIQUE"]);
    assert_eq!(
        run("SHOW TABLES; FROM v; FROM pay WHERE k = 1").output(),
        "name\nPay\nids\nt\nv\nk\n1\n2\ns,k\n{'a b': [1.5]},1\n"
    );
    assert_eq!(
        run("CREATE OR REPLACE TABLE pay AS SELECT max(k) + 1 AS k FROM pay; DROP TABLE t, ids; FROM v").output(),
        "k\n3\n"
    );
    assert_eq!(scratch.files("t").len(), 2);
    insta::assert_snapshot!(scratch.read("w/pay/table.json"));
    scratch.write("w/v/table.json", "{\"version\": 99}");
    run("FROM v").assert_fails(4, &["format version is 99"]);
}

#[test]
fn a_check_binds_everything_and_writes_nothing() {
    let scratch = Scratch::new();
    scratch.write("old.csv", "n\n1\n");
    let script = format!(
        "{DAYS} COPY (SELECT 1 AS a) TO 'new.parquet'; CREATE TABLE m AS FROM 'new.parquet'; COPY m TO 'old.csv'; INSERT INTO t SELECT a, 'x' FROM 'old.csv';"
    );
    let expected = format!(
        "action,target\ncreate,new.parquet\nreplace,old.csv\nappend to,{}\n",
        scratch.path("").canonicalize().unwrap().join("t").display()
    );
    assert_eq!(scratch.run(&["--check", "-c", &script]).output(), expected);
    scratch
        .run(&["--check", "-c", &script, "-c", "SELECT n FROM m"])
        .assert_fails(3, &["unknown column"]);
    assert_eq!(scratch.files(""), ["old.csv"]);
}

#[test]
fn a_resumed_run_skips_what_is_finished_and_never_doubles_an_append() {
    let scratch = Scratch::new();
    let script = "CREATE TEMP TABLE m AS FROM 'in.csv'; COPY m TO 'copy.csv'; COPY m TO 'log/' (APPEND); ASSERT (FROM 'gate.csv'); COPY m TO 'last.csv'; FROM 'log'";
    scratch
        .write("in.csv", "n\n1\n")
        .write("gate.csv", "open\nfalse\n")
        .write("job.sql", script);
    let resume = || scratch.run(&["-f", "job.sql", "--resume", "--report", "r.json"]);
    let skipped = || scratch.read("r.json").matches("\"skipped\"").count();
    scratch
        .run(&["-f", "job.sql"])
        .assert_fails(4, &["assertion failed"]);
    assert!(!scratch.path("last.csv").exists());
    scratch.write("gate.csv", "open\ntrue\n");
    assert_eq!((resume().output().as_str(), skipped()), ("n\n1\n", 2));
    scratch.write("copy.csv", "changed");
    assert_eq!(
        (
            resume().output().as_str(),
            skipped(),
            scratch.read("copy.csv").as_str()
        ),
        ("n\n1\n", 2, "n\n1\n")
    );
    scratch.write(
        "job.sql",
        script.replace("COPY m TO 'log/'", "COPY (FROM m) TO 'log/'"),
    );
    resume().assert_fails(5, &["without --resume"]);
    scratch.write("job.sql", script).write("in.csv", "n\n22\n");
    resume().assert_fails(5, &["without --resume"]);
    assert_eq!(scratch.run(&["-f", "job.sql"]).output(), "n\n1\n22\n");
}

#[test]
fn statements_that_share_a_rejects_file_add_to_it() {
    let scratch = Scratch::new();
    scratch
        .write("a.csv", "id,v\n1,a\n2\n")
        .write("b.csv", "id,v\n4,a\n5,x,y\n");
    let copy = |name| {
        format!("COPY (FROM read_csv('{name}.csv', rejects => 'bad.csv')) TO '{name}.parquet';")
    };
    let script = ["a", "b", "b"].map(copy).concat() + "SELECT file, line FROM 'bad.csv'";
    assert!(
        scratch
            .run(&["--check", "-c", &script, "-o", "kept.csv"])
            .output()
            .contains("create,bad.csv")
    );
    assert_eq!(scratch.files(""), ["a.csv", "b.csv"]);
    assert_eq!(
        scratch.sql(&script).output(),
        "file,line\na.csv,3\nb.csv,3\n"
    );
}

#[test]
fn a_folder_keeps_its_format() {
    let scratch = Scratch::new();
    let copy = |options| {
        scratch.sql(&format!(
            "COPY (SELECT 1 AS id, 2 AS k) TO 't' (PARTITION_BY k, {options})"
        ))
    };
    copy("FORMAT parquet").output();
    copy("APPEND").output();
    copy("APPEND, FORMAT csv").assert_fails(3, &["another format"]);
    assert_eq!(
        scratch.sql("SELECT count(*) AS n FROM 't'").output(),
        "n\n2\n"
    );
}

#[test]
fn slips_are_refused_before_they_lose_anything() {
    let scratch = Scratch::new();
    scratch
        .write("in.json", "{\"a\":1}")
        .write("job.sql", "FROM 'in.json'")
        .write("sub/in.json", "{\"a\":2}");
    scratch
        .run(&[
            "-c",
            "CREATE TABLE t AS FROM 'in.json'",
            "--report",
            "in.json",
        ])
        .assert_fails(5, &["which the run reads"]);
    scratch
        .run(&["-f", "job.sql", "-o", "job.sql"])
        .assert_fails(2, &["overwrite the script"]);
    scratch
        .run(&["--check", "-c", "COPY (SELECT 1) TO 'no/a.csv'"])
        .assert_fails(5, &["no such folder"]);
    scratch
        .sql("COPY (SELECT 1) TO 'a.xlsx'")
        .assert_fails(3, &["does not write .xlsx"]);
    assert_eq!(
        scratch
            .run(&[
                "--warehouse",
                "w",
                "-c",
                "CREATE VIEW v AS FROM 'in.json'; FROM v"
            ])
            .output(),
        "a\n1\n"
    );
    scratch
        .shell("cd sub; mrsql --warehouse ../w -c 'FROM v'")
        .assert_fails(3, &["relative to"]);
}
