-- One sorted file for each department. An integer key k goes to reducer k mod 3, so CASE is a custom partitioner.
SET reducers = 3;

INSERT OVERWRITE DIRECTORY '${out}/departments'
SELECT deptno, ename, sal
FROM 'examples/data/emp.csv'
DISTRIBUTE BY CASE deptno WHEN 10 THEN 0 WHEN 20 THEN 1 ELSE 2 END
SORT BY sal DESC;

SELECT parse_filename(filename) AS file, deptno, ename, sal FROM read_csv('${out}/departments', filename => true);
