CREATE DATABASE streaming_and_zones;
USE streaming_and_zones;
CREATE EXTERNAL TABLE sales (region STRING, item STRING, dt STRING, n INT, price DECIMAL(8, 2))
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${hivevar:root}/sales';
SELECT TRANSFORM (item, n) USING 'cat' AS (a, b) FROM sales WHERE n > 2;
SELECT * FROM (FROM (SELECT item, n FROM sales DISTRIBUTE BY item SORT BY item) s REDUCE item USING 'uniq' AS item) u ORDER BY item;
SET spark.sql.session.timeZone=America/New_York;
SELECT from_unixtime(1772359200), unix_timestamp('2026-07-01 00:00:00'), CAST('2026-07-01T00:00:00Z' AS TIMESTAMP),
  date_format('2026-07-01 00:00:00', 'HH Z z');
SET spark.sql.session.timeZone=UTC;
