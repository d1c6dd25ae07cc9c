//! What `EXPLAIN` prints.

use crate::scratch::Scratch;

#[test]
fn explain() {
    let setup = "SET reducers = 4; CREATE VIEW emp AS FROM 'examples/data/emp.csv'; CREATE VIEW dept AS FROM 'examples/data/dept.csv'";
    let plans = [
        "SELECT upper(ename) AS name FROM emp WHERE sal > 3000",
        "SELECT loc, count(*) AS n, avg(sal) AS mean FROM emp JOIN dept USING (deptno) WHERE job <> 'CLERK' GROUP BY loc ORDER BY n DESC",
        "SELECT ename FROM emp ORDER BY sal DESC LIMIT 3",
        "SELECT ename FROM emp QUALIFY rank() OVER (PARTITION BY deptno ORDER BY sal) = 1",
        "SELECT deptno, median(sal) AS middle FROM emp GROUP BY deptno",
        "SELECT dname FROM dept d WHERE NOT EXISTS (FROM emp WHERE deptno = d.deptno)",
        "SELECT e.ename FROM emp e FULL JOIN emp m ON e.mgr = m.empno",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5) FROM r",
    ];
    let scratch = Scratch::with_examples();
    insta::assert_snapshot!(
        plans
            .map(|sql| format!(
                "{sql}\n{}\n",
                scratch.sql(&format!("{setup}; EXPLAIN {sql}")).output()
            ))
            .concat()
    );
}

#[test]
fn an_analysis_names_the_heavy_key() {
    let analysis = Scratch::new().sql("SET reducers = 8; EXPLAIN ANALYZE SELECT if(range % 4 = 0, range, 7) AS k, median(range) FROM range(80000) GROUP BY k").output();
    assert!(
        analysis.contains("80000 rows")
            && analysis.contains("8 partitions")
            && analysis.contains("heavy key CASE WHEN range % 4 = 0 THEN range ELSE 7 END = 7"),
        "{analysis}"
    );
}
