CREATE DATABASE json_lines;
USE json_lines;
CREATE EXTERNAL TABLE raw (line STRING) LOCATION '${root}/events';
SELECT e.who, e.kind, e.price, get_json_object(line, '$.items[*].id')
FROM raw LATERAL VIEW json_tuple(line, 'user', 'kind', 'price') e AS who, kind, price;
SELECT get_json_object(line, '$.user') AS who, sum(get_json_object(line, '$.price')), avg(get_json_object(line, '$.ms')),
  concat_ws('>', sort_array(collect_set(get_json_object(line, '$.kind'))))
FROM raw GROUP BY get_json_object(line, '$.user') ORDER BY who;
