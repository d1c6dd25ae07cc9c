//! Clauses that HiveQL has in another place, or under another name.
//!
//! | Hive's                               | Ours                                        |
//! |--------------------------------------|---------------------------------------------|
//! | `FROM t SELECT a WHERE b`            | `SELECT a FROM t WHERE b`                   |
//! | `FROM t MAP a USING 'cat'`           | `SELECT TRANSFORM (a) USING 'cat' FROM t`   |
//! | `OVER (DISTRIBUTE BY a SORT BY b)`   | `OVER (PARTITION BY a ORDER BY b)`          |

use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::syntax::builder::{sql, starting_with};
use crate::syntax::tokens::{
    Tokens, end_of_enclosure, find_phrase, find_top_level, follows_operand, is_any_word, is_word,
    split_before, starts_any_phrase, starts_phrase, token_at, token_before, unparenthesized,
};

/// The words that start a branch of a multi-insert.
pub const INSERTS: [&str; 2] = ["insert into", "insert overwrite"];

/// The clauses that can follow a select list when `FROM` has come first.
const CLAUSES_AFTER_SELECT_LIST: [&str; 12] = [
    "lateral view",
    "where",
    "group by",
    "having",
    "order by",
    "sort by",
    "distribute by",
    "cluster by",
    "limit",
    "union",
    "intersect",
    "except",
];

/// Puts each query that starts with `FROM` into the usual order.
pub fn move_leading_from(tokens: &mut Tokens) {
    // From the last to the first, so that no position that is still to come moves.
    for start in (0..tokens.len()).rev() {
        let is_query_start = start == 0 || *token_before(tokens, start) == Token::LParen;
        if !is_query_start || !starts_phrase(tokens, start, "from") {
            continue;
        }
        let end = end_of_enclosure(tokens, start);
        let (source, body) = split_before_body(&tokens[start + 1..end]);
        if !body.is_empty() && find_phrase(source, &INSERTS).is_none() {
            let query = with_source(body, source);
            tokens.splice(start..end, query);
        }
    }
}

/// The tokens before a query's `SELECT`, `MAP` or `REDUCE`, and those from there on.
pub fn split_before_body(tokens: &[TokenWithSpan]) -> (&[TokenWithSpan], &[TokenWithSpan]) {
    let starts_body =
        |index| starts_phrase(tokens, index, "select") || starts_program(tokens, index);
    let start = find_top_level(tokens, starts_body).unwrap_or(tokens.len());
    tokens.split_at(start)
}

/// Whether `MAP ... USING 'command'` or `REDUCE ... USING 'command'` starts here. The words are also
/// names, as in `FROM t map JOIN u USING (id)`.
fn starts_program(tokens: &[TokenWithSpan], index: usize) -> bool {
    if !starts_any_phrase(tokens, index, &["map", "reduce"]) || !follows_operand(tokens, index) {
        return false;
    }
    let (_, rest) = split_before(&tokens[index..], &["using", "select", "join"]);
    is_word(token_at(rest, 0), "using")
}

/// A body such as `SELECT a WHERE b`, with `FROM source` put in its place.
pub fn with_source(body: &[TokenWithSpan], source: &[TokenWithSpan]) -> Tokens {
    let list_length = find_top_level(body, |index| ends_select_list(body, index));
    let (list, clauses) = body.split_at(list_length.unwrap_or(body.len()));
    let select = match list.split_first() {
        Some((verb, arguments)) if is_any_word(&verb.token, &["map", "reduce"]) => {
            let (inputs, program) = split_before(arguments, &["using"]);
            let transform = sql("SELECT TRANSFORM (").tokens(unparenthesized(inputs));
            transform.sql(")").tokens(program)
        }
        _ => starting_with(list),
    };
    select.sql("FROM").tokens(source).tokens(clauses).finish()
}

/// A word that stands where an operand must, as in `SELECT a, limit`, is a column.
fn ends_select_list(body: &[TokenWithSpan], index: usize) -> bool {
    let is_after_item = follows_operand(body, index) || *token_before(body, index) == Token::Mul;
    let defines_window =
        starts_phrase(body, index, "window") && is_word(token_at(body, index + 2), "as");
    is_after_item && (defines_window || starts_any_phrase(body, index, &CLAUSES_AFTER_SELECT_LIST))
}

/// In a window, makes `DISTRIBUTE BY` into `PARTITION BY` and `SORT BY` into `ORDER BY`.
pub fn rename_window_clauses(tokens: &mut [TokenWithSpan]) {
    for start in 0..tokens.len() {
        if !starts_window(tokens, start) {
            continue;
        }
        for (written, meant) in [("distribute by", "PARTITION"), ("sort by", "ORDER")] {
            if let Some(offset) = find_phrase(&tokens[start..], &[written]) {
                tokens[start + offset].token = Token::make_keyword(meant);
            }
        }
    }
}

/// Whether this is the first token inside `OVER (...)` or `WINDOW w AS (...)`.
fn starts_window(tokens: &[TokenWithSpan], index: usize) -> bool {
    *token_before(tokens, index) == Token::LParen
        && is_any_word(token_before(tokens, index - 1), &["over", "as"])
        && starts_any_phrase(tokens, index, &["distribute by", "partition by", "sort by"])
}
