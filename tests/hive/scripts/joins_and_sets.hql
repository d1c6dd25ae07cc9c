CREATE DATABASE joins_and_sets;
USE joins_and_sets;
CREATE EXTERNAL TABLE sales (region STRING, item STRING, dt STRING, n INT, price DECIMAL(8, 2))
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${hivevar:root}/sales';
CREATE TABLE regions AS SELECT 'north' AS region, '1' AS code UNION ALL SELECT 'west', 2;
SELECT /*+ MAPJOIN(r) */ s.item, r.code FROM sales s JOIN regions r ON s.region = r.region ORDER BY 1;
SELECT r.region FROM regions r LEFT SEMI JOIN sales s ON r.region = s.region AND s.n > 2;
SELECT s.item, r.region FROM sales s LEFT OUTER JOIN regions r ON s.n = r.code ORDER BY r.region, s.item;
SELECT count(*) FROM sales JOIN regions;
SELECT region, item, sum(n), grouping__id FROM sales WHERE region IS NOT NULL
GROUP BY region, item GROUPING SETS ((region, item), (region), ()) ORDER BY 4, 1, 2;
SELECT dt, avg(price), sum(n * price) / sum(n) FROM sales GROUP BY dt WITH ROLLUP ORDER BY dt;
SELECT region, item, rank() OVER (PARTITION BY dt ORDER BY region) AS place FROM sales ORDER BY dt, place, item;
FROM sales SELECT item, max(n) WHERE n > 1 GROUP BY item;
