//! Large statements run, and what is past a limit is refused.

use crate::scratch::{Scratch, csv, session};

fn joined(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[test]
fn generated_sql_runs() {
    let tables = joined(60, ", ", |at| format!("range(3) AS t{at}"));
    for (sql, count) in [
        (
            format!(
                "FROM range(5) WHERE range IN ({})",
                joined(100_000, ", ", |at| (2 * at).to_string())
            ),
            3,
        ),
        (
            joined(1_000, " UNION ALL ", |at| format!("SELECT {at}")),
            1_000,
        ),
        (
            format!(
                "FROM range(2000) WHERE {}",
                joined(1_000, " OR ", |at| format!("range + 1 = {at}"))
            ),
            999,
        ),
        (
            format!(
                "FROM {tables} WHERE {}",
                joined(59, " AND ", |at| format!("t{at}.range = t{}.range", at + 1))
            ),
            3,
        ),
        (format!("SELECT {}1{}", "(".repeat(500), ")".repeat(500)), 1),
    ] {
        assert_eq!(
            csv(
                &mut session(""),
                &format!("SELECT count(*) AS n FROM ({sql})")
            ),
            Ok(format!("n\n{count}\n"))
        );
    }
}

#[test]
fn deep_nesting_is_refused() {
    for sql in [
        format!("SELECT {}1{}", "(".repeat(9_000), ")".repeat(9_000)),
        format!("SELECT {}true", "- ".repeat(9_000)),
        format!("SELECT 1{}", " + range".repeat(500_000)),
    ] {
        let message = csv(&mut session(""), &sql).unwrap_err();
        assert!(
            message.contains("levels deep") || message.contains("longer than"),
            "{message}"
        );
    }
}

#[test]
fn an_endless_record_is_refused() {
    let scratch = Scratch::new();
    scratch
        .write(
            "t.csv",
            format!("a,b\n1,x\n2,\"{}", "3,y\n".repeat(5_000_000)),
        )
        .write(
            "deep.jsonl",
            format!("{{\"a\":1}}\n{{\"a\":{}", "[".repeat(2_000_000)),
        );
    scratch
        .sql("SELECT count(*) FROM 't.csv'")
        .assert_fails(4, &["line 3", "longer than 16 MiB"]);
    scratch
        .sql("FROM 'deep.jsonl'")
        .assert_fails(4, &["line 2", "levels deep"]);
}

#[test]
fn what_cannot_fit_is_a_clear_error() {
    let scratch = Scratch::new();
    let list = "SELECT len(list(repeat('x', 1000) || range)) FROM range(200000)";
    scratch
        .run(&["--memory-limit", "96MB", "-c", list])
        .assert_fails(5, &["needs more memory"]);
    let spill = "trap '' XFSZ; ulimit -f 100; mrsql --temp-dir spill -c 'SET shuffle_memory = 0; FROM range(500000) ORDER BY 1 DESC'";
    scratch.shell(spill).assert_fails(5, &["--temp-dir"]);
    assert_eq!(scratch.files(""), [""; 0]);
}
