//! What Hive has and mrsql lacks.
//!
//! These are found in the tokens, without parsing, so that every one in a script can be named
//! before its first statement runs.

use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::Error;
use crate::syntax::tokens::{
    follows_operand, is_any_word, is_word, starts_phrase, token_at, token_before,
};

const NO_JAVA: &str = "mrsql runs no Java: use its own functions, or a program with TRANSFORM";
const CONVERT: &str = "convert the files to Parquet or text";
const OVERWRITE: &str = "a table is changed with INSERT OVERWRITE";

/// The starts of look-ahead and look-behind, which Java's regular expressions have and ours lack.
const LOOK_AROUND: [&str; 4] = ["(?=", "(?!", "(?<=", "(?<!"];

/// A feature that is missing, and the words that ask for it.
struct Missing {
    words: &'static str,
    feature: &'static str,
    way_out: &'static str,
}

const fn missing(words: &'static str, feature: &'static str, way_out: &'static str) -> Missing {
    Missing {
        words,
        feature,
        way_out,
    }
}

/// Those whose words start a statement.
#[rustfmt::skip]
const STATEMENTS: [Missing; 12] = [
    missing("create transactional", "an ACID table", OVERWRITE),
    missing("update", "UPDATE, which needs an ACID table,", OVERWRITE),
    missing("delete from", "DELETE, which needs an ACID table,", OVERWRITE),
    missing("merge", "MERGE, which needs an ACID table,", OVERWRITE),
    missing("create temporary function", "CREATE FUNCTION", NO_JAVA),
    missing("create function", "CREATE FUNCTION", NO_JAVA),
    missing("create temporary macro", "CREATE MACRO", "write the expression out"),
    missing("create materialized view", "a materialized view", "create a table from the query"),
    missing("show create", "SHOW CREATE TABLE", "use DESCRIBE"),
    missing("alter view", "ALTER VIEW", "use CREATE OR REPLACE VIEW"),
    missing("dfs", "dfs", "run hadoop fs before mrsql"),
    missing("source", "SOURCE", "give each file with -f"),
];

/// Those whose words follow a table's name or another clause. `SELECT stored AS orc` has none.
#[rustfmt::skip]
const CLAUSES: [Missing; 8] = [
    missing("stored as orc", "ORC", CONVERT),
    missing("stored as orcfile", "ORC", CONVERT),
    missing("stored as avro", "Avro", CONVERT),
    missing("stored as rcfile", "RCFile", CONVERT),
    missing("stored as sequencefile", "SequenceFile", CONVERT),
    missing("stored by", "a storage handler", CONVERT),
    missing("skewed by", "SKEWED BY", "leave it out: skew is handled as a job runs"),
    missing("tablesample", "TABLESAMPLE", "filter with rand() < 0.01"),
];

/// An error for each missing feature in one statement, whose tokens are without spaces.
pub fn refusals(tokens: &[TokenWithSpan]) -> Vec<Error> {
    let has_patterns = tokens.iter().any(|token| suggests_pattern(&token.token));
    let mut errors = vec![];
    for (index, token) in tokens.iter().enumerate() {
        let refusal = match &token.token {
            _ if index == 0 => refuse_statement(tokens),
            Token::Word(_) => refuse_word(tokens, index),
            Token::SingleQuotedString(text) if has_patterns && has_look_around(text) => refuse(
                "look-around in a regular expression",
                "match the context too, and take a group",
            ),
            Token::SingleQuotedString(_) => refuse_string(tokens, index),
            _ => None,
        };
        if let Some(error) = refusal {
            errors.push(error.at(|| token.span));
        }
    }
    errors
}

fn refuse(feature: &str, way_out: &str) -> Option<Error> {
    Some(Error::unsupported(feature).hint(way_out))
}

fn refuse_listed(list: &[Missing], tokens: &[TokenWithSpan], index: usize) -> Option<Error> {
    let is_here = |entry: &&Missing| starts_phrase(tokens, index, entry.words);
    let found = list.iter().find(is_here)?;
    refuse(found.feature, found.way_out)
}

fn refuse_statement(tokens: &[TokenWithSpan]) -> Option<Error> {
    let first = token_at(tokens, 0);
    if *first == Token::ExclamationMark {
        return refuse("a shell command", "run it before mrsql");
    }
    if is_word(first, "add") {
        let resource = lower_case_string(tokens, 1);
        if resource.starts_with("jar") {
            return refuse("ADD JAR", NO_JAVA);
        }
        if resource.starts_with("archive") {
            return refuse("ADD ARCHIVE", "add each file with ADD FILE");
        }
    }
    refuse_listed(&STATEMENTS, tokens, 0)
}

fn refuse_word(tokens: &[TokenWithSpan], index: usize) -> Option<Error> {
    let word = token_at(tokens, index);
    let next = token_at(tokens, index + 1);
    if is_word(word, "input__file__name") {
        return refuse("INPUT__FILE__NAME", "read the files with filename => true");
    }
    let is_table = is_any_word(token_before(tokens, index), &["table", "exists", "into"]);
    if is_any_word(word, &["reflect", "java_method"]) && *next == Token::LParen && !is_table {
        return refuse("a call of a Java method", NO_JAVA);
    }
    if is_word(word, "uniontype") && *next == Token::Lt {
        return refuse("UNIONTYPE", "use a STRUCT");
    }
    if !follows_operand(tokens, index) {
        return None;
    }
    refuse_listed(&CLAUSES, tokens, index)
}

/// A table's property or SerDe.
fn refuse_string(tokens: &[TokenWithSpan], index: usize) -> Option<Error> {
    let text = lower_case_string(tokens, index);
    let is_set_to_true =
        *token_at(tokens, index + 1) == Token::Eq && lower_case_string(tokens, index + 2) == "true";
    if text == "transactional" && is_set_to_true {
        return refuse("an ACID table", OVERWRITE);
    }
    if text.ends_with(".orcserde") && is_word(token_before(tokens, index), "serde") {
        return refuse("ORC", CONVERT);
    }
    None
}

/// Whether a string in the same statement as this token may well be a regular expression.
fn suggests_pattern(token: &Token) -> bool {
    token.to_string().to_lowercase().contains("regex")
        || is_any_word(token, &["rlike", "split", "str_to_map"])
}

fn has_look_around(pattern: &str) -> bool {
    LOOK_AROUND.iter().any(|start| pattern.contains(start))
}

/// The string at this index in lower case, or nothing if the token is not a string.
fn lower_case_string(tokens: &[TokenWithSpan], index: usize) -> String {
    match token_at(tokens, index) {
        Token::SingleQuotedString(text) => text.to_lowercase(),
        _ => String::new(),
    }
}
