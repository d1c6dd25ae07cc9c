-- One day of an access log into a table of Parquet files. Running a day again replaces that day alone.
--   mrsql -f examples/nightly_logs.sql --var day=2024-06-03 --var out=/tmp
CREATE EXTERNAL TABLE hits (ts TIMESTAMPTZ, ip TEXT, path TEXT, status INTEGER, bytes BIGINT)
PARTITIONED BY (day DATE) STORED AS parquet LOCATION '${out}/hits';

CREATE TEMPORARY TABLE fresh AS
SELECT ts, ip, path, status, bytes
FROM read_log('examples/data/access.log', 'combined', rejects => '${out}/rejects.csv', max_rejects => 10)
WHERE ts::DATE = '${day}';

ASSERT (SELECT count(*) > 0 FROM fresh) AS 'the log has nothing for ${day}';

INSERT OVERWRITE TABLE hits PARTITION (day = '${day}') FROM fresh;

SELECT day, count(*) AS hits, count_if(status >= 500) AS errors FROM hits GROUP BY day ORDER BY day;
