//! The plans that queries get, as `EXPLAIN` prints them.

use mrsql_planner::Rewrites;

use crate::scratch::Scratch;

const EXAMPLE_VIEWS: &str = "SET reducers = 4; \
    CREATE VIEW emp AS FROM 'examples/data/emp.csv'; \
    CREATE VIEW dept AS FROM 'examples/data/dept.csv'";

/// Each query, followed by its plan.
fn plans_of(queries: &[&str]) -> String {
    let scratch = Scratch::with_examples();
    let mut text = String::new();
    for query in queries {
        let plan = scratch.sql(&format!("{EXAMPLE_VIEWS}; EXPLAIN {query}"));
        text += &format!("{query}\n{}\n", plan.output());
    }
    text
}

#[test]
fn explain() {
    insta::assert_snapshot!(plans_of(&[
        "SELECT upper(ename) AS name FROM emp WHERE sal > 3000",
        "SELECT loc, count(*) AS n, avg(sal) AS mean FROM emp JOIN dept USING (deptno) WHERE job <> 'CLERK' GROUP BY loc ORDER BY n DESC",
        "SELECT ename FROM emp ORDER BY sal DESC LIMIT 3",
        "SELECT ename FROM emp QUALIFY rank() OVER (PARTITION BY deptno ORDER BY sal) = 1",
        "SELECT deptno, median(sal) AS middle FROM emp GROUP BY deptno",
        "SELECT dname FROM dept d WHERE NOT EXISTS (FROM emp WHERE deptno = d.deptno)",
        "SELECT e.ename FROM emp e FULL JOIN emp m ON e.mgr = m.empno",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5) FROM r",
    ]));
}

#[test]
fn conditions_that_can_fail() {
    insta::assert_snapshot!(plans_of(&[
        // Tested early for speed, and again after the join for errors.
        "SELECT ename FROM emp JOIN dept USING (deptno) WHERE empno * 2 > 15000 AND length(loc) > 6",
        // Tested once where nothing lies between the copy and the original.
        "SELECT ename FROM (FROM emp WHERE job = 'CLERK') WHERE empno * 2 > 15000",
        "SELECT ename FROM emp e, dept d WHERE e.deptno = d.deptno AND e.empno > d.deptno * 300",
        // Still a key.
        "SELECT ename FROM emp e, dept d WHERE e.deptno + 10 = d.deptno",
    ]));
}

/// A query whose plan this rewrite changes.
fn query_that_needs(rewrite: &str) -> &'static str {
    match rewrite {
        "inline_shared_plans" => "WITH e AS (FROM emp) SELECT ename FROM e WHERE sal > 3000",
        "push_filters" => "SELECT ename FROM emp e, dept d WHERE e.deptno = d.deptno",
        "prune_early" => {
            "SELECT count(*) FROM (SELECT e.mgr, sal * 2 FROM emp e JOIN range(9999) r ON empno = r.range) \
             JOIN range(1) s ON mgr = s.range"
        }
        "order_joins" => "SELECT ename FROM dept JOIN emp USING (deptno)",
        "merge_rechecks" => {
            "SELECT ename FROM emp e JOIN dept d USING (deptno) WHERE empno > d.deptno * 300"
        }
        "bound_rankings" => "SELECT ename FROM emp QUALIFY rank() OVER (ORDER BY sal) = 1",
        "split_distinct_aggregates" => "SELECT count(DISTINCT job) FROM emp",
        "share_text_scans" => "SELECT e.ename FROM emp e JOIN emp m ON e.mgr = m.empno",
        "runtime_filters" => "SELECT ename FROM emp JOIN dept USING (deptno) WHERE loc = 'DALLAS'",
        _ => panic!("no query shows what {rewrite} does"),
    }
}

#[test]
fn each_rewrite_can_be_switched_off_by_name() {
    let scratch = Scratch::with_examples();
    for rewrite in Rewrites::names() {
        let query = query_that_needs(rewrite);
        let plan_with = |rewrites: &str| {
            let script = format!("{EXAMPLE_VIEWS}; SET rewrites = '{rewrites}'; EXPLAIN {query}");
            scratch.sql(&script).output()
        };
        let without = plan_with(&format!("except {rewrite}"));
        assert_ne!(plan_with("true"), without, "{rewrite}");
    }
    let misspelled = scratch.sql("SET rewrites = 'except order_join'");
    misspelled.assert_fails(3, &["unknown rewrite", "order_joins"]);
}

#[test]
fn a_table_that_is_read_twice_opens_only_the_partitions_that_are_needed() {
    let scratch = Scratch::new();
    scratch.write("hits/day=1/part.csv", "user,ms\n1,20\n");
    scratch.write("hits/day=2/part.csv", "user,ms\n1,30\n");
    scratch.write(
        "hits/day=3/part.csv",
        "user,ms\n1,40\n1,one field,too many\n",
    );
    let by_filters =
        "SELECT sum(ms) AS ms FROM (FROM 'hits' WHERE day = 1 UNION ALL FROM 'hits' WHERE day = 2)";
    let by_join_key = "SELECT sum(a.ms + b.ms) AS ms FROM 'hits' a \
        SEMI JOIN (VALUES (2)) days(day) USING (day) JOIN (FROM 'hits' WHERE day = 1) b USING (user)";
    for query in [by_filters, by_join_key] {
        assert_eq!(scratch.sql(query).output(), "ms\n50\n", "{query}");
    }
    scratch
        .sql("SELECT sum(ms) FROM 'hits'")
        .assert_fails(4, &["day=3"]);
}

#[test]
fn an_analysis_names_the_heavy_key() {
    let script = "SET reducers = 8; \
        EXPLAIN ANALYZE SELECT if(range % 4 = 0, range, 7) AS k, median(range) FROM range(80000) GROUP BY k";
    let analysis = Scratch::new().sql(script).output();
    let heavy_key = "heavy key CASE WHEN range % 4 = 0 THEN range ELSE 7 END = 7";
    for expected in ["80000 rows", "8 partitions", heavy_key] {
        assert!(analysis.contains(expected), "{analysis}");
    }
}
