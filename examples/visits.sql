-- Splits each address's requests into visits wherever it is idle for more than half an hour.
WITH starts AS (
    SELECT ip, ts, coalesce(ts - lag(ts) OVER (PARTITION BY ip ORDER BY ts) > INTERVAL 30 MINUTE, true) AS is_start
    FROM read_log('examples/data/access.log', 'combined', rejects => '${out}/rejects.csv')
), numbered AS (
    SELECT ip, ts, count_if(is_start) OVER (PARTITION BY ip ORDER BY ts) AS visit FROM starts
)
SELECT ip, visit, count(*) AS requests, max(ts) - min(ts) AS length
FROM numbered
GROUP BY ip, visit
ORDER BY ip, visit;
