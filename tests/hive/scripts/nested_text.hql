CREATE DATABASE nested_text;
USE nested_text;
CREATE EXTERNAL TABLE users (
  id INT COMMENT 'the key', `name` STRING, roles ARRAY<STRING>, prefs MAP<STRING, STRING>, home STRUCT<city: STRING, zip: INT>
) COMMENT 'in the default format' LOCATION '${hivevar:root}/users' TBLPROPERTIES ('creator' = 'etl');
SELECT id, `name`, string(roles), string(prefs), home.city, home.zip, size(roles), prefs['os'], roles[0] FROM users ORDER BY id;
INSERT OVERWRITE DIRECTORY '${hivevar:root}/copy'
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY ':'
SELECT id, roles, prefs, home, id * 1e7 AS big FROM users;
CREATE EXTERNAL TABLE lines (line STRING) LOCATION '${hivevar:root}/copy';
SELECT line FROM lines ORDER BY line;
