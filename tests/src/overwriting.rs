//! Which files a write replaces, keeps, or refuses to touch.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::scratch::{Scratch, csv, session};

#[test]
fn a_partition_is_found_by_value_under_any_spelling() {
    let scratch = Scratch::new();
    for folder in [
        "City=New%20York/hour=07",
        "city=New York/hour=7",
        "city=Oslo/hour=07",
    ] {
        scratch.write(&format!("t/{folder}/part-0.csv"), "v\nold\n");
    }
    let rows = "SELECT 'new' AS v, 'New York' AS city, 7 AS hour";
    let copy = |mode| format!("COPY ({rows}) TO 't' (PARTITION_BY (city, hour), {mode})");
    scratch.sql(&copy("OVERWRITE")).output();
    scratch.sql(&copy("APPEND")).output();
    let files = [
        "City=New%20York/hour=07/part-r-00000.csv",
        "City=New%20York/hour=07/part-r-00001.csv",
        "_SUCCESS",
        "city=Oslo/hour=07/part-0.csv",
    ];
    assert_eq!(scratch.files("t"), files);
}

#[test]
fn an_overwrite_deletes_only_what_a_job_wrote() {
    for name in ["0001.jpg", "data_1.xlsx", "part-1.docx", "scans/part-0.csv"] {
        let scratch = Scratch::new();
        scratch.write(&format!("t/{name}"), "mine");
        let overwrite = scratch.sql("COPY (SELECT 1 AS a) TO 't/' (FORMAT csv, OVERWRITE)");
        overwrite.assert_fails(5, &[name]);
        assert_eq!(scratch.files("t"), [name]);
    }
    let scratch = Scratch::new();
    scratch.write("t/.gitkeep", "").write("t/000000_0", "1\n");
    scratch
        .sql("COPY (SELECT 1 AS a) TO 't/' (OVERWRITE)")
        .output();
    assert_eq!(
        scratch.files("t"),
        [".gitkeep", "_SUCCESS", "part-m-00000.csv"]
    );
}

#[test]
fn a_hive_table_sees_rows_that_went_into_another_spelling() {
    let scratch = Scratch::new();
    scratch.write("t/hour=07/000000_0", "old\n");
    let script = "CREATE EXTERNAL TABLE t (v STRING) PARTITIONED BY (hour INT) LOCATION 't';
        INSERT OVERWRITE TABLE t PARTITION (hour = 7) VALUES ('new'); SELECT v, hour FROM t";
    let run = scratch.run(&["--dialect", "hive", "--format", "csv", "-c", script]);
    assert_eq!(run.output(), "v,hour\nnew,7\n");
}

#[test]
fn a_replaced_table_keeps_no_old_partition() {
    let scratch = Scratch::new();
    let create = |k| {
        let table = "CREATE OR REPLACE TABLE t PARTITIONED BY (k) LOCATION 't'";
        scratch.sql(&format!("{table} AS SELECT 0 AS v, {k} AS k"))
    };
    create(1).output();
    create(1).output();
    create(2).assert_fails(5, &["k=1"]);
}

#[test]
fn rejects_outlast_the_cleaning_of_their_file() {
    let scratch = Scratch::new();
    scratch.write("a.csv", "id,v\n1,a\n2\n3,c\n");
    let clean = "COPY (FROM read_csv('a.csv', rejects => 'bad.csv')) TO 'a.csv'";
    let script = format!("{clean}; {clean}; SELECT line FROM 'bad.csv'");
    assert_eq!(scratch.sql(&script).output(), "line\n3\n");
}

#[test]
fn an_empty_partition_value_is_refused() {
    let scratch = Scratch::new();
    let copy = scratch.sql("COPY (SELECT 1 AS a, '' AS k) TO 't' (PARTITION_BY k)");
    copy.assert_fails(4, &["nullif(k, '')"]);
    assert!(scratch.files("").is_empty());
}

#[test]
fn appended_rows_take_the_folders_types_or_are_refused() {
    let scratch = Scratch::new();
    let copy = |values: &str, option: &str| {
        scratch.sql(&format!(
            "COPY (FROM (VALUES ({values})) t (pay, day)) TO 't/' ({option})"
        ))
    };
    copy("10.25, DATE '2024-01-01'", "FORMAT parquet").output();
    copy("7, '2024-01-02'", "APPEND").output();
    copy("0.5::DOUBLE, NULL", "APPEND").output();
    copy("0.125, NULL", "APPEND").assert_fails(4, &["\"pay\"", "0.125"]);
    copy("1, TIMESTAMP '2024-01-01 10:00:00'", "APPEND").assert_fails(4, &["\"day\"", "10:00"]);
    copy("1, [1]", "APPEND").assert_fails(4, &["\"day\" is DATE"]);
    let rows = "pay,day\n10.25,2024-01-01\n7.00,2024-01-02\n0.50,\n";
    assert_eq!(scratch.sql("FROM 't'").output(), rows);
}

/// Sessions in which `pay` is held in memory, in a warehouse, and at a location.
fn with_each_kind_of_table(columns: &str, test: impl Fn(&mut mrsql_executor::Session)) {
    for kind in ["memory", "warehouse", "location"] {
        let scratch = Scratch::new();
        let mut session = session("");
        let mut create = format!("CREATE TABLE pay ({columns}) PARTITIONED BY (country TEXT)");
        match kind {
            "warehouse" => session.use_warehouse(scratch.path("w")).unwrap(),
            "location" => create += &format!(" LOCATION '{}'", scratch.path("t").display()),
            _ => {}
        }
        session.run(&create, |_| Ok(())).unwrap();
        test(&mut session);
    }
}

#[test]
fn a_key_is_unique_across_partitions() {
    with_each_kind_of_table("id INT PRIMARY KEY", |session| {
        let mut run = |sql: &str| csv(session, &format!("{sql}; FROM pay ORDER BY id"));
        run("INSERT INTO pay VALUES (1, 'DE'), (2, 'CH')").unwrap();
        for clash in [
            "INSERT OVERWRITE TABLE pay PARTITION (country = 'FR') VALUES (1)",
            "INSERT OVERWRITE TABLE pay VALUES (2, 'DE')",
        ] {
            assert!(run(clash).unwrap_err().contains("UNIQUE"), "{clash}");
        }
        let swapped = run("INSERT OVERWRITE TABLE pay VALUES (2, 'DE'), (1, 'CH')");
        assert_eq!(swapped.unwrap(), "id,country\n1,CH\n2,DE\n");
    });
}

#[test]
fn an_overwrite_that_empties_a_partition_of_its_own_input_is_refused() {
    let emptying = [
        "FROM pay WHERE id <> 42",
        "FROM pay WHERE country IN ('DE', 'CH') AND id <> 42",
        "FROM pay WHERE id NOT IN (SELECT 42)",
        "FROM pay ANTI JOIN (SELECT 42 AS id) USING (id)",
        "SELECT p.* FROM (SELECT 1 AS id) JOIN pay AS p USING (id)",
        "WITH kept AS MATERIALIZED (FROM pay WHERE id < 42) FROM kept UNION ALL FROM kept",
        "SELECT min(id), country FROM pay GROUP BY country HAVING count(*) > 1",
        "FROM pay QUALIFY row_number() OVER (PARTITION BY id ORDER BY country DESC) = 1",
        "SELECT id, CASE WHEN country = 'CH' THEN 'DE' ELSE country END FROM pay",
        "SELECT id, replace(country, 'CH', 'DE') FROM pay",
    ];
    let choosing = [
        "FROM pay WHERE country = 'DE'",
        "FROM pay WHERE lower(country) <> 'ch' AND id > 0",
        "FROM pay WHERE country IN (SELECT 'DE')",
        "FROM pay WHERE EXISTS (FROM (SELECT 'DE' AS c) WHERE c = country)",
        "SELECT pay.* FROM pay JOIN (SELECT 'DE' AS country) USING (country)",
        "SELECT id, 'DE' FROM pay WHERE country = 'DE'",
        "SELECT id, upper(country) FROM pay WHERE country = 'DE'",
        "FROM pay",
    ];
    with_each_kind_of_table("id INT", |session| {
        let fill = "INSERT INTO pay VALUES (1, 'DE'), (42, 'DE'), (42, 'CH')";
        session.run(fill, |_| Ok(())).unwrap();
        let mut overwrite = |query: &str| {
            let script = format!("INSERT OVERWRITE pay {query}; FROM pay ORDER BY ALL");
            csv(session, &script)
        };
        for query in emptying {
            let error = overwrite(query).expect_err(query);
            assert!(error.contains("country = \"CH\""), "{query}: {error}");
        }
        for query in choosing {
            let rows = "id,country\n1,DE\n42,CH\n42,DE\n".to_owned();
            assert_eq!(overwrite(query), Ok(rows), "{query}");
        }
    });
}

#[test]
fn a_closed_pipe_skips_no_write() {
    let scratch = Scratch::new();
    let script =
        "FROM range(500000); COPY (SELECT 1 AS a) TO 'after.csv'; FROM range(9); ASSERT false";
    let line = format!("(mrsql -c \"{script}\" 2>/dev/null; echo $? >status) | head -n 1");
    assert_eq!(scratch.shell(&line).output(), "range\n");
    assert_eq!(scratch.read("after.csv"), "a\n1\n");
    assert_eq!(scratch.read("status"), "4\n");
}

#[test]
fn a_copy_to_standard_output_prints_its_rows_or_fails() {
    let scratch = Scratch::new();
    let script = "COPY (SELECT 1 AS a) TO '-'; COPY (SELECT 2 AS a) TO '/dev/stdout' (FORMAT json)";
    let printed = scratch.shell(&format!(
        "echo before >log; mrsql -c \"{script}\" >>log; cat log"
    ));
    assert_eq!(printed.output(), "before\na\n1\n{\"a\":2}\n");
    assert_eq!(scratch.files(""), ["log"]);
    let copy = "mrsql -c \"COPY (FROM range(500000)) TO '-'\" 2>/dev/null";
    scratch
        .shell(&format!("({copy}; echo $? >status) | head -n 1"))
        .output();
    assert_eq!(scratch.read("status"), "5\n");
}

#[test]
fn a_signal_leaves_no_staged_rows() {
    let scratch = Scratch::new();
    let copy = "COPY (FROM range(3000000000)) TO 'out/'";
    for signal in ["-TERM", "-INT"] {
        let mut command = scratch.command(&["-c", copy]);
        let mut run = command.stderr(Stdio::null()).spawn().unwrap();
        while scratch.files("").is_empty() {
            std::thread::sleep(Duration::from_millis(10));
        }
        let id = run.id().to_string();
        Command::new("kill").args([signal, &id]).status().unwrap();
        assert_eq!(run.wait().unwrap().code(), Some(130));
        assert_eq!(scratch.files(""), [""; 0]);
    }
    let limited = scratch.shell(&format!("ulimit -f 100; mrsql -c \"{copy}\""));
    limited.assert_fails(5, &["too large"]);
    assert_eq!(scratch.files(""), [""; 0]);
}
