//! A rough lexer for a line that is still being typed, and so may not be SQL yet.

const KEYWORDS: &str = "ALL ANALYZE AND AS ASC ASSERT BETWEEN BY CASE CAST CLUSTER COPY CREATE CROSS CUBE DESC DESCRIBE \
    DIRECTORY DISTINCT DISTRIBUTE DROP ELSE END EXCEPT EXCLUDE EXISTS EXPLAIN EXTERNAL FALSE FILTER FROM FULL FUNCTIONS GROUP \
    HAVING ILIKE IN INNER INSERT INTERSECT INTERVAL INTO IS JOIN LATERAL LEFT LIKE LIMIT LOCATION NOT NULL OFFSET ON OR ORDER \
    OVER OVERWRITE PARTITION PARTITIONED PIVOT QUALIFY RECURSIVE REPLACE RIGHT ROLLUP SELECT SET SETTINGS SHOW SORT STORED \
    SUMMARIZE TABLE TABLES THEN TO TRANSFORM TRUE UNION UNPIVOT USING VALUES VIEW WHEN WHERE WINDOW WITH";

/// The keywords that are offered and coloured, in upper case.
pub fn keywords() -> impl Iterator<Item = &'static str> {
    KEYWORDS.split(' ')
}

pub fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The text in words, quoted parts, comments and single marks. Together they are the whole text.
pub fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let length = match first {
            '\'' | '"' => text[1..].find(first).map(|inside| inside + 2),
            '-' if text.starts_with("--") => text.find('\n'),
            _ if is_word_letter(first) => text.find(|letter| !is_word_letter(letter)),
            _ => Some(first.len_utf8()),
        };
        let (token, rest) = text.split_at(length.unwrap_or(text.len()));
        text = rest;
        Some(token)
    })
}
