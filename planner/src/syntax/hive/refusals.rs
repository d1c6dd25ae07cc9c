//! What Hive has and mrsql has not. These are found in the tokens, so that all in a script can be named at once.

use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::Error;
use crate::syntax::sugar::is_word;

const NO_JAVA: &str = "mrsql runs no Java: use its own functions, or a program with TRANSFORM";
const CONVERT: &str = "convert the files to Parquet or text";
const REWRITE: &str = "a table is changed with INSERT OVERWRITE";

/// The words that start each, its name, and a way out. `^` is the start of the statement.
const BY_WORDS: [(&str, &str, &str); 22] = [
    ("stored as orc", "ORC", CONVERT),
    ("stored as orcfile", "ORC", CONVERT),
    ("stored as avro", "Avro", CONVERT),
    ("stored as rcfile", "RCFile", CONVERT),
    ("stored as sequencefile", "SequenceFile", CONVERT),
    ("stored by", "a storage handler", CONVERT),
    ("^ create transactional", "an ACID table", REWRITE),
    ("^ update", "UPDATE, which needs an ACID table,", REWRITE),
    (
        "^ delete from",
        "DELETE, which needs an ACID table,",
        REWRITE,
    ),
    ("^ merge", "MERGE, which needs an ACID table,", REWRITE),
    ("^ create temporary function", "CREATE FUNCTION", NO_JAVA),
    ("^ create function", "CREATE FUNCTION", NO_JAVA),
    (
        "^ create temporary macro",
        "CREATE MACRO",
        "write the expression out",
    ),
    (
        "^ create materialized view",
        "a materialized view",
        "create a table from the query",
    ),
    ("^ show create", "SHOW CREATE TABLE", "use DESCRIBE"),
    ("^ alter view", "ALTER VIEW", "use CREATE OR REPLACE VIEW"),
    (
        "input__file__name",
        "INPUT__FILE__NAME",
        "read the files with filename => true",
    ),
    ("^ dfs", "dfs", "run hadoop fs before mrsql"),
    ("^ source", "SOURCE", "give each file with -f"),
    ("tablesample", "TABLESAMPLE", "filter with rand() < 0.01"),
    ("uniontype", "UNIONTYPE", "use a STRUCT"),
    (
        "skewed by",
        "SKEWED BY",
        "leave it out: skew is handled as a job runs",
    ),
];

/// `tokens` are one statement's, without spaces.
pub fn refusals(tokens: &[TokenWithSpan]) -> Vec<Error> {
    let text = |at: usize| match tokens.get(at).map(|token| &token.token) {
        Some(Token::SingleQuotedString(text)) => text.to_lowercase(),
        _ => String::new(),
    };
    let has_patterns = (0..tokens.len()).any(|at| {
        let word = tokens[at].token.to_string().to_lowercase();
        word.contains("regex") || ["rlike", "split", "str_to_map"].contains(&word.as_str())
    });
    let refusal = |(at, token): (usize, &TokenWithSpan)| {
        let starts = |words: &str| {
            let own = words.strip_prefix("^ ");
            (own.is_none() || at == 0)
                && own
                    .unwrap_or(words)
                    .split(' ')
                    .zip(at..)
                    .all(|(word, at)| tokens.get(at).is_some_and(|token| is_word(token, word)))
        };
        let (own, is_called) = (
            text(at),
            tokens
                .get(at + 1)
                .is_some_and(|next| next.token == Token::LParen),
        );
        let (name, hint) = match BY_WORDS.iter().find(|(words, ..)| starts(words)) {
            Some((_, name, hint)) => (*name, *hint),
            _ if starts("^ add") && text(1).starts_with("jar") => ("ADD JAR", NO_JAVA),
            _ if starts("^ add") && text(1).starts_with("archive") => {
                ("ADD ARCHIVE", "add each file with ADD FILE")
            }
            _ if at == 0 && token.token == Token::ExclamationMark => {
                ("a shell command", "run it before mrsql")
            }
            _ if is_called && (starts("reflect") || starts("java_method")) => {
                ("a call of a Java method", NO_JAVA)
            }
            _ if own == "transactional" && text(at + 2) == "true" => ("an ACID table", REWRITE),
            _ if own.ends_with(".orcserde") => ("ORC", CONVERT),
            _ if has_patterns
                && ["(?=", "(?!", "(?<=", "(?<!"]
                    .iter()
                    .any(|mark| own.contains(mark)) =>
            {
                (
                    "look-around in a regular expression",
                    "match the context too, and take a group",
                )
            }
            _ => return None,
        };
        Some(Error::unsupported(name).hint(hint).at(|| token.span))
    };
    tokens.iter().enumerate().filter_map(refusal).collect()
}
