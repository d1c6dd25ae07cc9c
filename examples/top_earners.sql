-- The two best paid in each department. Each map task keeps only its own two, so little is shuffled.
SELECT deptno, ename, sal
FROM 'examples/data/emp.csv'
QUALIFY row_number() OVER (PARTITION BY deptno ORDER BY sal DESC, ename) <= 2
ORDER BY deptno, sal DESC;
