//! Windows and quantiles give the same when their rows are too many to hold, and come in slices.

use crate::scratch::{csv, session};

const ROWS: &str = "CREATE TABLE t AS SELECT range AS id, CASE WHEN range % 10 < 7 THEN 0 ELSE range % 4 END AS part,
    CASE WHEN range % 13 > 0 THEN (hash(range) % 40)::BIGINT * (range % 2) END AS k,
    CASE WHEN range % 100 < 60 THEN (hash(range, 1) % 1000)::BIGINT END AS x FROM range(600)";

fn same_in_slices(queries: impl IntoIterator<Item = String>) {
    let mut whole = session(ROWS);
    let mut slices = session(&format!("SET partition_size = 2000; {ROWS}"));
    for sql in queries {
        assert_eq!(
            csv(&mut slices, &sql),
            Ok(csv(&mut whole, &sql).unwrap()),
            "{sql}"
        );
    }
}

#[test]
fn windows() {
    let windows = [
        "",
        "PARTITION BY part",
        "ORDER BY k",
        "PARTITION BY part ORDER BY k DESC",
        "PARTITION BY part ORDER BY id ROWS UNBOUNDED PRECEDING",
        "ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 50 PRECEDING",
        "ORDER BY k, id ROWS BETWEEN 3 FOLLOWING AND UNBOUNDED FOLLOWING",
        "PARTITION BY part ORDER BY k RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
        "PARTITION BY part ORDER BY k RANGE BETWEEN 2 PRECEDING AND CURRENT ROW",
        "ORDER BY k GROUPS BETWEEN 1 PRECEDING AND 2 FOLLOWING",
        "ORDER BY id ROWS BETWEEN 70 PRECEDING AND 1 FOLLOWING",
    ];
    // Each has a query of its own, since a call that needs more rows gets them for all.
    let calls = [
        "row_number()@, rank()@, dense_rank()@, percent_rank()@, cume_dist()@, ntile(7)@",
        "sum(x)@, count(*)@, min(x::TEXT)@, count(x) FILTER (WHERE id % 3 = 0)@",
        "first_value(x)@, last_value(x)@, last_value(x IGNORE NULLS)@, first_value(x IGNORE NULLS)@",
        "lag(x, 90, -1)@",
        "lead(x IGNORE NULLS)@",
        "nth_value(x, 3)@, median(x)@, count(DISTINCT x)@",
    ];
    same_in_slices(windows.iter().flat_map(|window| {
        calls.map(|calls| {
            format!(
                "SELECT id, {} FROM t WINDOW w AS ({window}) ORDER BY id",
                calls.replace('@', " OVER w")
            )
        })
    }));
}

#[test]
fn quantiles() {
    let calls = "median(x), quantile_cont(x, [0, 0.33, 1]), quantile_disc(k::TEXT, 0.9), count(*),
        median(x) FILTER (WHERE part = 1), median(x) FILTER (WHERE id < 0), percentile_disc(0.2) WITHIN GROUP (ORDER BY x DESC)";
    same_in_slices([
        format!("SELECT {calls} FROM t"),
        format!("SELECT part, {calls} FROM t GROUP BY part ORDER BY part"),
    ]);
}
