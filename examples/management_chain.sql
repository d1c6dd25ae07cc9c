-- Who each clerk answers to, up to the top.
WITH RECURSIVE chain AS (
    SELECT empno, job, ename AS path FROM 'examples/data/emp.csv' WHERE mgr IS NULL
    UNION ALL
    SELECT emp.empno, emp.job, path || ' > ' || ename
    FROM 'examples/data/emp.csv' JOIN chain ON mgr = chain.empno
)
SELECT path FROM chain WHERE job = 'CLERK' ORDER BY path;
