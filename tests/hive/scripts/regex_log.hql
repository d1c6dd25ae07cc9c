CREATE DATABASE regex_log;
USE regex_log;
CREATE EXTERNAL TABLE log (ip STRING, stamp STRING, verb STRING, url STRING, status INT, bytes BIGINT)
ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
WITH SERDEPROPERTIES ("input.regex" = "(\\S+) \\S+ \\S+ \\[([^\\]]+)\\] \"(\\S+) (\\S+) [^\"]*\" (\\d+) (\\S+)")
STORED AS TEXTFILE LOCATION '${root}/access';
SELECT ip, from_unixtime(unix_timestamp(stamp, 'dd/MMM/yyyy:HH:mm:ss Z')), split(url, '\\?')[0],
  parse_url(concat('http://h', url), 'QUERY', 'item'), status, bytes
FROM log;
WITH hits AS (SELECT ip, unix_timestamp(stamp, 'dd/MMM/yyyy:HH:mm:ss Z') AS t FROM log WHERE ip RLIKE '^10\\.')
SELECT ip, sum(if(gap IS NULL OR gap > 1800, 1, 0)) AS visits
FROM (SELECT ip, t - lag(t) OVER (PARTITION BY ip ORDER BY t) AS gap FROM hits) g GROUP BY ip ORDER BY ip;
SET hivevar:digits=\\d+;
SELECT regexp_replace(url, '${digits}', 'N') FROM log WHERE status = 404;
