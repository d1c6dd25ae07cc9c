-- Pay by department.
SELECT dname, loc, count(*) AS staff, sum(sal + coalesce(comm, 0)) AS payroll, max(hiredate) AS last_hire
FROM 'examples/data/emp.csv' JOIN 'examples/data/dept.csv' USING (deptno)
GROUP BY dname, loc
ORDER BY payroll DESC;
