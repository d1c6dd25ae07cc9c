-- The product of two sparse matrices, each a table of (row, column, value).
WITH a(i, k, value) AS (VALUES (1, 1, 2), (1, 3, 1), (2, 2, 4)),
     b(k, j, value) AS (VALUES (1, 1, 5), (2, 2, 3), (3, 1, 7), (3, 2, -1))
SELECT i, j, sum(a.value * b.value) AS value
FROM a JOIN b USING (k)
GROUP BY i, j
ORDER BY i, j;
