//! The Hive dialect. The results in `hive/` are Spark SQL's, as `hive/record.py` recorded them.

use std::fs;

use mrsql_executor::{Dialect, Session, reference};

use crate::scratch::{SETTINGS, Scratch, copy_folder, project, session};
use crate::{manual, simulated_cluster};

fn hive(mut session: Session) -> Session {
    session.set_dialect(Dialect::Hive);
    session
}

#[test]
fn expressions_give_what_spark_gives() {
    let mut session = hive(Session::new());
    let recorded = fs::read_to_string(project("tests/hive/expressions.txt")).unwrap();
    let cases: Vec<_> = recorded
        .lines()
        .filter_map(|line| line.strip_suffix('$')?.split_once("  =>  "))
        .collect();
    let wrong = cases.iter().filter_map(|(expression, expected)| {
        let text = session
            .query(&format!("SELECT string(x) FROM (SELECT {expression}) t(x)"))
            .and_then(|rows| rows.cells(0..1));
        let given = text.map(|mut cells| cells[0][0].take().unwrap_or("NULL".to_owned()));
        (given.as_deref().unwrap_or("ERROR") != *expected)
            .then(|| format!("{expression} gives {given:?}, not {expected}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(cases.len() > 300 && wrong.is_empty(), "{wrong}");
}

#[test]
fn scripts_give_what_spark_gives() {
    let mut wrong = String::new();
    for script in manual::files("tests/hive/scripts", ".hql")
        .into_iter()
        .map(|name| project(&name))
    {
        for place in ["in memory", "in a warehouse", "on a cluster"] {
            let scratch = Scratch::new();
            let mut session = hive(if place == "on a cluster" {
                simulated_cluster::session(SETTINGS[2])
            } else {
                session("")
            });
            copy_folder(&project("tests/hive/data"), &scratch.path(""));
            session.set_variable(
                "root",
                scratch.path("").to_str().unwrap().trim_end_matches('/'),
            );
            if place == "in a warehouse" {
                session.use_warehouse(scratch.path("warehouse")).unwrap();
            }
            let mut printed = String::new();
            let outcome = session.run(&fs::read_to_string(&script).unwrap(), |rows| {
                for row in rows.cells(0..rows.len())? {
                    printed += &(row
                        .iter()
                        .map(|cell| cell.as_deref().unwrap_or("NULL"))
                        .collect::<Vec<_>>()
                        .join("|")
                        + "\n");
                }
                printed += "--\n";
                Ok(())
            });
            if outcome.is_err()
                || printed != fs::read_to_string(script.with_extension("out")).unwrap()
            {
                wrong += &format!("{} {place}: {outcome:?}\n{printed}", script.display());
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

fn run(scratch: &Scratch, more: &[&str], script: &str) -> crate::scratch::Done {
    scratch.run(&[&["--dialect", "hive", "-c", script], more].concat())
}

#[test]
fn check_names_all_that_is_missing_and_a_run_starts_nothing() {
    let scratch = Scratch::new();
    let script = "INSERT OVERWRITE DIRECTORY 'out' SELECT 1;
        ADD JAR /opt/*/udfs.jar;
        CREATE TABLE t (s STRING) STORED AS ORC TBLPROPERTIES ('transactional' = 'true');
        SELECT regexp_extract(s, '(?<=a)b', 0), split(s, 'x(?!y)') FROM t;
        SELECT my_udf(1);
        SET hive.support.quoted.identifiers=none;";
    let done = run(&scratch, &["--check"], script);
    done.assert_fails(
        3,
        &[
            "ADD JAR is",
            "ORC is",
            "an ACID table is",
            "look-around",
            "my_udf",
            "would change results",
        ],
    );
    assert_eq!(done.stderr.matches("error: ").count(), 7, "{}", done.stderr);
    run(&scratch, &[], script).assert_fails(3, &["ADD JAR is"]);
    assert_eq!(scratch.files(""), [""; 0]);
}

#[test]
fn overflow_and_unwritable_text_are_errors() {
    let scratch = Scratch::new();
    for query in [
        "SELECT 9223372036854775807 + 1",
        "SELECT CAST(3000000000 AS INT)",
        "SELECT CAST(1e30 AS BIGINT)",
    ] {
        run(&scratch, &[], query).assert_fails(4, &["out of range"]);
    }
    run(
        &scratch,
        &[],
        "INSERT OVERWRITE DIRECTORY 'out' SELECT 'a\\nb'",
    )
    .assert_fails(4, &["line break"]);
    run(&scratch, &[], "SELECT 'a' RLIKE '[a-z&&[^b]]'").assert_fails(3, &["intersection"]);
}

#[test]
fn mended_rows_are_counted_and_a_multi_insert_scans_once() {
    let scratch = Scratch::new();
    scratch.write("t/0", "id,n\n1,2\n3\n4,x\n5,6,7\n");
    let script = "CREATE EXTERNAL TABLE t (id INT, n INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
        LOCATION 't' TBLPROPERTIES ('skip.header.line.count' = '1');
        FROM t INSERT OVERWRITE DIRECTORY 'ids' SELECT id ORDER BY id DESC INSERT OVERWRITE DIRECTORY 'total' SELECT sum(n)";
    run(&scratch, &["--report", "run.json"], script).output();
    let contents = |folder: &str| scratch.read(&format!("{folder}/{}", scratch.files(folder)[1]));
    assert_eq!(
        [contents("ids"), contents("total")],
        ["5\n4\n3\n1\n", "8\n"]
    );
    let report: serde_json::Value = serde_json::from_str(&scratch.read("run.json")).unwrap();
    let stages = || report["statements"][1]["stages"].as_array().unwrap().iter();
    let counts = ["lines_read", "lines_ragged", "fields_unreadable"].map(|name| {
        stages()
            .map(|stage| stage[name].as_u64().unwrap())
            .sum::<u64>()
    });
    assert_eq!(counts, [4, 2, 1]);
}

#[test]
fn the_warehouse_keeps_partitions_and_the_meaning_of_views() {
    let scratch = Scratch::new();
    scratch
        .write(
            "a/0.json",
            r#"{"User": "ana", "tags": ["x", "y"], "seen": {"home": 2}}"#,
        )
        .write("b/0.json", r#"{"user": "bo"}"#);
    let define = "USE web; CREATE EXTERNAL TABLE e (`user` STRING, tags ARRAY<STRING>, seen MAP<STRING, INT>) PARTITIONED BY (p INT)
        ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe';
        ALTER TABLE e ADD PARTITION (p = 1) LOCATION 'a' PARTITION (p = 2) LOCATION 'b';
        CREATE VIEW v AS SELECT `user`, tags[0] AS tag, seen['home'] / 0 AS none, seen['home'] AS home, p FROM e";
    run(&scratch, &["--warehouse", "w"], define).output();
    let read = || {
        scratch
            .run(&["--warehouse", "w", "-c", "FROM web.v"])
            .output()
    };
    assert_eq!(read(), "user,tag,none,home,p\nana,x,,2,1\nbo,,,,2\n");
    run(
        &scratch,
        &["--warehouse", "w"],
        "ALTER TABLE web.e DROP PARTITION (p < 2)",
    )
    .output();
    assert_eq!(
        (read().as_str(), scratch.files("a").len()),
        ("user,tag,none,home,p\nbo,,,,2\n", 1)
    );
}

#[test]
fn the_manual_lists_every_function() {
    let page = fs::read_to_string(project("docs/hive.md")).unwrap();
    let words: Vec<&str> = page
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .collect();
    let missing: Vec<_> = reference::function_names(Dialect::Hive)
        .into_iter()
        .filter(|name| !words.contains(name))
        .collect();
    assert_eq!(missing, [""; 0]);
}

/// The bytes of the one data file in a folder, which sorts after `_SUCCESS`.
fn written(scratch: &Scratch, folder: &str) -> Vec<u8> {
    let name = &scratch.files(folder)[1];
    fs::read(scratch.path(&format!("{folder}/{name}"))).unwrap()
}

#[test]
fn delimiters_are_read_and_written_as_each_serde_takes_them() {
    let cases: [(&str, &[u8]); 11] = [
        ("DELIMITED FIELDS TERMINATED BY '-2'", b"1\xfe\xc3\xa9\n"),
        ("DELIMITED FIELDS TERMINATED BY 'þ'", b"1\xfe\xc3\xa9\n"),
        ("DELIMITED FIELDS TERMINATED BY '||'", "1|é\n".as_bytes()),
        ("DELIMITED FIELDS TERMINATED BY '254'", "12é\n".as_bytes()),
        ("DELIMITED FIELDS TERMINATED BY '50'", "12é\n".as_bytes()),
        (
            "DELIMITED FIELDS TERMINATED BY '9' LINES TERMINATED BY '10'",
            "1\té\n".as_bytes(),
        ),
        (
            "SERDE 'LazySimpleSerDe' WITH SERDEPROPERTIES ('serialization.format' = '1')",
            "1\x01é\n".as_bytes(),
        ),
        (
            "SERDE 'MultiDelimitSerDe' WITH SERDEPROPERTIES ('field.delim' = '||')",
            "1||é\n".as_bytes(),
        ),
        (
            "SERDE 'MultiDelimitSerDe' WITH SERDEPROPERTIES ('field.delim' = 'þ')",
            "1þé\n".as_bytes(),
        ),
        (
            "SERDE 'OpenCSVSerde' WITH SERDEPROPERTIES ('separatorChar' = ';;')",
            "\"1\";\"é\"\n".as_bytes(),
        ),
        (
            "SERDE 'OpenCSVSerde' WITH SERDEPROPERTIES ('serialization.format' = '1')",
            "\"1\",\"é\"\n".as_bytes(),
        ),
    ];
    for (row_format, line) in cases {
        let scratch = Scratch::new();
        scratch.write("source/0", line);
        let script = format!(
            "CREATE EXTERNAL TABLE source (id INT, s STRING) ROW FORMAT {row_format} LOCATION 'source';
            CREATE EXTERNAL TABLE target (id INT, s STRING) ROW FORMAT {row_format} LOCATION 'target';
            INSERT OVERWRITE TABLE target SELECT * FROM source;
            SELECT * FROM target"
        );
        let output = run(&scratch, &["--format", "csv"], &script).output();
        assert_eq!(output, "id,s\n1,é\n", "{row_format}");
        assert_eq!(written(&scratch, "target"), line, "{row_format}");
    }
}

#[test]
fn nested_marks_and_the_escape_may_be_any_byte() {
    // The key's mark, 0xA7, is also the second byte of `ç`, and so is escaped there.
    let line = b"a\xfdb\xfek\xa7\xc3\xfc\xa7\n";
    let columns = "(a ARRAY<STRING>, m MAP<STRING, STRING>) ROW FORMAT DELIMITED
        FIELDS TERMINATED BY '-2' ESCAPED BY '-4'
        COLLECTION ITEMS TERMINATED BY '-3' MAP KEYS TERMINATED BY '-89'";
    let scratch = Scratch::new();
    scratch.write("source/0", line);
    let script = format!(
        "CREATE EXTERNAL TABLE source {columns} LOCATION 'source';
        CREATE EXTERNAL TABLE target {columns} LOCATION 'target';
        INSERT OVERWRITE TABLE target SELECT * FROM source;
        SELECT a[1] AS item, m['k'] AS entry FROM target"
    );
    let output = run(&scratch, &["--format", "csv"], &script).output();
    assert_eq!(output, "item,entry\nb,ç\n");
    assert_eq!(written(&scratch, "target"), line);
}

#[test]
fn a_byte_that_cuts_a_character_in_two_is_an_error() {
    let scratch = Scratch::new();
    scratch.write("t/0", "a§b\n");
    let table = "CREATE EXTERNAL TABLE t (a STRING, b STRING)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY '§' LOCATION 't'";
    let query = format!("{table}; SELECT * FROM t");
    run(&scratch, &[], &query).assert_fails(4, &["not UTF-8", "MultiDelimitSerDe"]);
    let query =
        format!("{table} TBLPROPERTIES ('serialization.encoding' = 'latin1'); SELECT * FROM t");
    run(&scratch, &[], &query).assert_fails(3, &["encoding", "MultiDelimitSerDe"]);
}
