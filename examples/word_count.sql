-- The commonest words of a text.
SELECT word, count(*) AS n
FROM (SELECT unnest(regexp_extract_all(lower(line), '[a-z]+')) AS word FROM read_lines('examples/data/story.txt'))
GROUP BY word
ORDER BY n DESC, word
LIMIT 5;
