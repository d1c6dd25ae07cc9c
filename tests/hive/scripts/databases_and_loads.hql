SET mapreduce.job.queuename=etl;
SET hive.exec.parallel=true;
SET hivevar:since=2026-03-02;
SET least=2;
CREATE DATABASE IF NOT EXISTS mart COMMENT 'reports';
USE mart;
DROP TABLE IF EXISTS staged;
CREATE TABLE staged (region STRING, item STRING, dt DATE, n INT) PARTITIONED BY (batch INT)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
LOAD DATA LOCAL INPATH '${root}/sales/part-0' OVERWRITE INTO TABLE staged PARTITION (batch = 1);
LOAD DATA LOCAL INPATH '${root}/sales/part-0' INTO TABLE staged PARTITION (batch = 2);
CREATE VIEW recent AS SELECT item, split(string(dt), '-')[2] AS day, n FROM staged WHERE dt >= '${since}';
CREATE TABLE copy LIKE staged;
WITH kept AS (SELECT * FROM staged WHERE n >= ${hiveconf:least} AND batch = 2)
INSERT INTO copy PARTITION (batch = 9) SELECT region, item, dt, n FROM kept;
USE default;
SELECT * FROM mart.recent ORDER BY item, n;
SELECT copy.item, n, batch FROM mart.copy ORDER BY n;
TRUNCATE TABLE mart.copy;
SELECT count(*) FROM mart.copy;
