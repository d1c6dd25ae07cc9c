-- Cleans a log of behaviour into the userid, itemid, score that a recommender trains on.
CREATE VIEW events AS
SELECT DISTINCT ts, userid, itemid, lower(action) AS action
FROM read_log('examples/data/behaviour.log', nullstr => '-',
              pattern => '^(?P<ts>\S+) user=(?P<userid>\S+) item=(?P<itemid>\d+) action=(?P<action>\w+)$')
WHERE userid IS NOT NULL;

COPY (
    SELECT userid, itemid,
           sum(CASE action WHEN 'view' THEN 1 WHEN 'follow' THEN 3 WHEN 'cart' THEN 5 WHEN 'buy' THEN 10 END) AS score
    FROM events
    GROUP BY ALL
    ORDER BY ALL
) TO '${out}/scores.csv';

FROM '${out}/scores.csv';
