-- Word count through a mapper and a reducer that are programs of their own.
-- CLUSTER BY sends each word to one reducer, in order.
SET reducers = 2;

SELECT * FROM (
    SELECT TRANSFORM (word, n) USING 'awk -f examples/streaming/reducer.awk' AS (word, n BIGINT)
    FROM (
        SELECT TRANSFORM (line) USING 'awk -f examples/streaming/mapper.awk' AS (word, n)
        FROM read_lines('examples/data/story.txt')
        CLUSTER BY word
    )
)
ORDER BY n DESC, word
LIMIT 5;
