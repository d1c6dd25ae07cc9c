//! Finds the places where a query starts, and writes out the queries that do not start with a plain
//! `SELECT`.

use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::edits::{self, Edit};
use super::pivot::{expand_pivot, expand_unpivot};
use super::transform::expand_transform;
use crate::Result;
use crate::syntax::builder::sql;
use crate::syntax::tokens::{
    SET_OPERATORS, Tokens, end_of_enclosure, find_top_level, is_any_word, is_closing, is_opening,
    is_word, starts_any_phrase, starts_phrase, token_before,
};

/// The functions that have `FROM` among their arguments, as in `extract(year FROM day)`.
const FUNCTIONS_WITH_FROM: [&str; 5] = ["extract", "overlay", "substr", "substring", "trim"];

/// The words after which a statement names a table, as in `INSERT INTO pivot ...`.
const WORDS_BEFORE_TABLE: [&str; 6] = ["exists", "into", "recursive", "table", "view", "with"];

/// Writes out each `PIVOT`, `UNPIVOT` and `SELECT TRANSFORM` as a standard query.
pub fn expand_short_queries(mut tokens: Tokens) -> Result<Tokens> {
    // From the last to the first: a subquery is done before the query around it, and no start
    // that is still to come has moved.
    for start in possible_starts(&tokens).into_iter().rev() {
        let expand = if starts_phrase(&tokens, start, "select transform") {
            expand_transform
        } else if is_table_name(&tokens, start) {
            continue;
        } else if starts_phrase(&tokens, start, "pivot") {
            expand_pivot
        } else if starts_phrase(&tokens, start, "unpivot") {
            expand_unpivot
        } else {
            continue;
        };
        let end = end_of_enclosure(&tokens, start);
        let expanded = expand(&tokens[start..end]);
        if let Some(query) = expanded.map_err(|error| error.at(|| tokens[start].span))? {
            tokens.splice(start..end, query);
        }
    }
    Ok(tokens)
}

/// Makes `FROM t WHERE ...` into `SELECT * FROM t WHERE ...`. `sqlparser` reads a query that has no
/// select list, but stops after its `FROM` clause.
pub fn add_select_lists(tokens: Tokens) -> Tokens {
    let mut insertions = vec![];
    for start in possible_starts(&tokens) {
        if starts_phrase(&tokens, start, "from") && !has_select_list(&tokens[start..]) {
            insertions.push(Edit::Insert(start, sql("SELECT *").finish()));
        }
    }
    edits::apply(tokens, insertions)
}

/// Whether the query at the start of these tokens says `SELECT` before it ends.
fn has_select_list(tokens: &[TokenWithSpan]) -> bool {
    let is_select = |index| starts_phrase(tokens, index, "select");
    let is_end = |index| starts_any_phrase(tokens, index, &SET_OPERATORS);
    find_top_level(tokens, |index| is_select(index) || is_end(index)).is_some_and(is_select)
}

/// The index of each word that could be the first of a query's body.
///
/// Much can come before the body: `CREATE TABLE t AS`, `WITH a AS (...)`, `UNION ALL`. So rather
/// than look at what precedes a word, this keeps one fact for each open bracket: whether a body may
/// still start there. That holds at first, ends with a word such as `SELECT`, and holds again after
/// a set operator. In `SELECT pivot FROM t UNION FROM u`, only `SELECT` and the last `FROM` qualify.
fn possible_starts(tokens: &[TokenWithSpan]) -> Vec<usize> {
    let mut starts = vec![];
    let mut may_start = true;
    let mut enclosing = vec![];
    for (index, TokenWithSpan { token, span: _ }) in tokens.iter().enumerate() {
        if is_opening(token) {
            enclosing.push(may_start);
            may_start = may_hold_query(tokens, index);
        } else if is_closing(token) {
            may_start = enclosing.pop().unwrap_or(false);
        } else if starts_any_phrase(tokens, index, &SET_OPERATORS) {
            may_start = true;
        } else if may_start {
            if starts_any_phrase(tokens, index, &["select", "from", "pivot", "unpivot"]) {
                starts.push(index);
            }
            may_start = !rules_out_query(tokens, index);
        }
    }
    starts
}

/// Whether a query could stand inside the bracket that opens here.
fn may_hold_query(tokens: &[TokenWithSpan], opening: usize) -> bool {
    tokens[opening].token == Token::LParen
        && !is_any_word(token_before(tokens, opening), &FUNCTIONS_WITH_FROM)
}

/// Whether, after this word, a `FROM` or a `PIVOT` in the same brackets belongs to something that
/// has begun already: a query, a join, `IS DISTINCT FROM` or `COPY t FROM`.
fn rules_out_query(tokens: &[TokenWithSpan], index: usize) -> bool {
    if is_word(&tokens[index].token, "copy") {
        let previous = token_before(tokens, index);
        return index == 0 || is_any_word(previous, &["explain", "analyze", "analyse"]);
    }
    starts_any_phrase(tokens, index, &["select", "from", "join", "is"])
}

fn is_table_name(tokens: &[TokenWithSpan], index: usize) -> bool {
    let previous = token_before(tokens, index);
    *previous == Token::Comma || is_any_word(previous, &WORDS_BEFORE_TABLE)
}
