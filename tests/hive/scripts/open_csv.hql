CREATE DATABASE open_csv;
USE open_csv;
CREATE EXTERNAL TABLE q (id STRING, who STRING, note STRING, n STRING)
ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde' LOCATION '${root}/quoted';
SELECT *, n + 1 FROM q;
CREATE EXTERNAL TABLE w (a STRING, b STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
WITH SERDEPROPERTIES ('separatorChar' = '|') LOCATION '${root}/written';
INSERT OVERWRITE TABLE w SELECT who, n FROM q WHERE id < 4;
CREATE EXTERNAL TABLE lines (line STRING) LOCATION '${root}/written';
SELECT line FROM lines ORDER BY line;
