-- Twenty rounds of PageRank. Each round is one more pass of the same stages.
CREATE TABLE links AS FROM (VALUES
    ('home', 'docs'), ('home', 'blog'), ('docs', 'home'), ('docs', 'faq'),
    ('blog', 'home'), ('faq', 'docs'), ('jobs', 'home')
) AS links(source, target);

-- A page shares its rank among its links. A share of 0 for itself keeps a page that nothing links to.
CREATE TABLE shares AS
SELECT source, target, 1 / count(*) OVER (PARTITION BY source) AS share FROM links
UNION ALL
SELECT DISTINCT source, source, 0 FROM links;

SET VARIABLE pages = (SELECT count(DISTINCT source) FROM links);

WITH RECURSIVE ranks(step, page, rank) AS (
    SELECT DISTINCT 0, source, 1 / ${pages} FROM links
    UNION ALL
    SELECT step + 1, target, 0.15 / ${pages} + 0.85 * sum(rank * share)
    FROM ranks JOIN shares ON page = source
    WHERE step < 20
    GROUP BY step, target
)
SELECT page, round(rank, 3) AS rank FROM ranks WHERE step = 20 ORDER BY rank DESC;
