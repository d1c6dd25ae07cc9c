//! What the binary prints, and how it exits.

use std::process::Stdio;
use std::time::Duration;

use crate::scratch::Scratch;

const AWKWARD: &str = "SELECT * FROM (VALUES ('北京', 1.5, true), ('a|b' || chr(27) || '[0m', NULL, NULL), ('NULL', -20, false)) AS t(label, n, ok)";

#[test]
fn each_format() {
    let printed = ["table", "csv", "tsv", "json", "jsonl", "markdown", "chart"].map(|format| {
        format!(
            "--- {format}\n{}",
            Scratch::new()
                .run(&["--format", format, "-c", AWKWARD])
                .output()
                .replace('\x1b', "<ESC>")
        )
    });
    insta::assert_snapshot!(printed.concat());
}

#[test]
fn scripts_run_in_order_up_to_the_first_error() {
    let scratch = Scratch::new();
    scratch.write("a.sql", "\u{feff}SELECT ${n} AS a;\nSELECT nope;\nSELECT 3");
    let done = scratch.run(&[
        "-e",
        "SELECT 0 AS z",
        "--var",
        "n=1",
        "-f",
        "a.sql",
        "-c",
        "SELECT 4",
    ]);
    assert_eq!((done.status, done.stdout.as_str()), (3, "z\n0\na\n1\n"));
    assert!(done.stderr.contains("a.sql:2:8"), "{done:?}");
    assert_eq!(
        scratch.shell("echo 'SELECT 1 AS n' | mrsql").output(),
        "n\n1\n"
    );
}

#[test]
fn an_error_underlines_its_place() {
    insta::assert_snapshot!(
        Scratch::with_examples()
            .sql("SELECT ename,\n  salry FROM 'examples/data/emp.csv'")
            .stderr
    );
}

#[test]
fn each_kind_of_failure_has_its_status() {
    let scratch = Scratch::new();
    scratch.run(&["--nope"]).assert_fails(2, &["--nope"]);
    scratch
        .run(&["--memory-limit", "1MB", "-c", "SELECT 1"])
        .assert_fails(2, &["the least is 96MB"]);
    scratch.sql("SELEC 1").assert_fails(3, &["SELECT"]);
    scratch
        .sql("SELECT ${unset}")
        .assert_fails(3, &["--var unset"]);
    scratch
        .sql("SELECT 1 // (range - 99999) FROM range(100000)")
        .assert_fails(4, &["division by zero"]);
    scratch
        .sql("FROM 'missing.csv'")
        .assert_fails(5, &["missing.csv"]);
    scratch
        .sql("SELECT TRANSFORM (1) USING 'sh -c \"echo oops >&2; exit 1\"'")
        .assert_fails(4, &["oops"]);
    scratch
        .sql("SELECT TRANSFORM (range) USING 'head -n 1' FROM range(500000)")
        .assert_fails(4, &["stopped reading"]);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    assert_eq!(
        Scratch::new()
            .shell("mrsql -c 'FROM range(500000)' | head -n 2")
            .output(),
        "range\n0\n"
    );
}

#[test]
fn a_failure_leaves_the_old_output() {
    let scratch = Scratch::new();
    scratch.write("out.csv", "old");
    scratch
        .sql("COPY (SELECT 1 // (range - 99999) FROM range(100000)) TO 'out.csv'")
        .assert_fails(4, &[]);
    scratch
        .run(&["-o", "out.csv", "-c", "SELECT 1; SELECT nope"])
        .assert_fails(3, &[]);
    assert_eq!(
        (scratch.files(""), scratch.read("out.csv")),
        (vec!["out.csv".to_owned()], "old".to_owned())
    );
    scratch
        .run(&["-o", "out.jsonl", "-c", "SELECT 1 AS n"])
        .output();
    assert_eq!(scratch.read("out.jsonl"), "{\"n\":1}\n");
}

#[test]
fn an_interrupt_stops_the_run_and_clears_up() {
    let scratch = Scratch::new();
    let mut run = scratch
        .command(&[
            "-c",
            "COPY (FROM range(100000000000) WHERE range % 99999 = 0) TO 'out.csv'",
        ])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while std::fs::read_dir(scratch.path(""))
        .unwrap()
        .next()
        .is_none()
    {
        std::thread::sleep(Duration::from_millis(10));
    }
    scratch
        .sql("COPY (SELECT 1) TO 'out.csv'")
        .assert_fails(5, &["another run is writing"]);
    scratch.shell(&format!("kill -INT {}", run.id())).output();
    assert_eq!(
        (run.wait().unwrap().code(), scratch.files("")),
        (Some(130), vec![])
    );
}

#[test]
fn a_report_is_written_also_when_the_run_fails() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "k,n\na,1\na,2\n<script>\n");
    let script = "SELECT k AS \"<b>\", sum(n) FROM read_csv('t.csv', rejects => 'bad.csv') GROUP BY k; SELECT error('<i>')";
    assert_eq!(
        scratch
            .run(&["-c", script, "--report", "r.json", "--report", "r.html"])
            .status,
        4
    );
    let report: serde_json::Value = serde_json::from_str(&scratch.read("r.json")).unwrap();
    let counted = [
        "lines_read",
        "lines_kept",
        "lines_rejected",
        "combine_output_rows",
        "reduce_output_rows",
    ]
    .map(|name| report["statements"][0]["stages"][0][name].as_u64());
    assert_eq!(counted, [3, 2, 1, 1, 1].map(Some));
    assert_eq!(report["statements"][1]["outcome"], "failed");
    let page = scratch.read("r.html");
    assert!(
        page.contains("&lt;script&gt;")
            && ["<script", "<b>", "<i>"]
                .iter()
                .all(|markup| !page.contains(markup))
    );
}
