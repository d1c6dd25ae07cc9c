CREATE DATABASE multi_insert;
USE multi_insert;
SET hive.exec.dynamic.partition.mode=nonstrict;
CREATE EXTERNAL TABLE sales (region STRING, item STRING, dt STRING, n INT, price DECIMAL(8, 2))
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${hivevar:root}/sales';
CREATE TABLE by_item (item STRING, total DECIMAL(10, 2)) PARTITIONED BY (dt STRING) STORED AS PARQUET;
CREATE TABLE big (region STRING, n BIGINT);
CREATE TABLE days (dt STRING);
FROM sales s
INSERT OVERWRITE TABLE by_item PARTITION (dt) SELECT s.item, sum(n * price), dt GROUP BY s.item, dt
INSERT INTO TABLE big SELECT region, n WHERE n >= 3
INSERT OVERWRITE TABLE days SELECT DISTINCT dt;
SELECT * FROM by_item ORDER BY dt, item;
SELECT * FROM days ORDER BY dt;
FROM (SELECT item, n FROM sales WHERE region = 'north') t
INSERT INTO big SELECT item, n * 10 WHERE item = 'tea'
INSERT OVERWRITE TABLE by_item PARTITION (dt = '2026-03-02') SELECT item, n;
SELECT * FROM big ORDER BY n;
ALTER TABLE by_item DROP PARTITION (dt = '2026-03-01');
SHOW PARTITIONS by_item;
SELECT * FROM by_item ORDER BY item;
