//! Rewrites two clauses of DuckDB's that `sqlparser` spells otherwise, and refuses two that it lacks.
//!
//! | Written                 | Becomes                        |
//! |-------------------------|--------------------------------|
//! | `sum(x) FILTER (x > 0)` | `sum(x) FILTER (WHERE x > 0)`  |
//! | `ASOF JOIN u ON a >= b` | `JOIN u ON "as of" AND a >= b` |

use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::edits::{self, Edit};
use crate::syntax::builder::{quoted_name, sql};
use crate::syntax::tokens::{
    Tokens, find_phrase, follows_operand, is_any_word, is_word, matching_opening,
    starts_any_phrase, starts_phrase, token_at, token_before,
};
use crate::{Error, Result};

/// Leads the condition of an `ASOF` join, of which `sqlparser` knows only another dialect's form.
pub const AS_OF: &str = "as of";

const AS_OF_JOINS: [&str; 3] = ["asof join", "asof left", "asof inner"];

const SAMPLING_METHODS: [&str; 3] = ["bernoulli", "reservoir", "system"];

/// The words that a window's frame can end with.
const FRAME_ENDINGS: [&str; 3] = ["row", "preceding", "following"];

/// Rewrites each of these clauses in a statement, or refuses it by name.
pub fn rewrite_clauses(tokens: Tokens) -> Result<Tokens> {
    let mut changes = vec![];
    for index in 0..tokens.len() {
        refuse_missing_clause(&tokens, index)?;
        if starts_filter_without_where(&tokens, index) {
            changes.push(Edit::Insert(index + 2, sql("WHERE").finish()));
        } else if starts_as_of_join(&tokens, index) {
            let condition = start_of_join_condition(&tokens, index)?;
            let marker = quoted_name(AS_OF).sql("AND").finish();
            changes.push(Edit::Remove(index));
            changes.push(Edit::Insert(condition, marker));
        }
    }
    Ok(edits::apply(tokens, changes))
}

/// `FILTER (` is a clause only after a call. In `DISTINCT ON (a) filter(l, ...)` it is a function.
fn starts_filter_without_where(tokens: &[TokenWithSpan], index: usize) -> bool {
    let has_shape = starts_phrase(tokens, index, "filter")
        && *token_before(tokens, index) == Token::RParen
        && *token_at(tokens, index + 1) == Token::LParen
        && !is_word(token_at(tokens, index + 2), "where");
    if !has_shape {
        return false;
    }
    matching_opening(tokens, index - 1).is_some_and(|opening| follows_operand(tokens, opening))
}

/// In `FROM asof JOIN u` the word is a table.
fn starts_as_of_join(tokens: &[TokenWithSpan], index: usize) -> bool {
    starts_any_phrase(tokens, index, &AS_OF_JOINS) && follows_operand(tokens, index)
}

/// The index after the `ON` of the join that starts here.
fn start_of_join_condition(tokens: &[TokenWithSpan], join: usize) -> Result<usize> {
    let keyword = find_phrase(&tokens[join..], &["on", "using"]).map(|offset| join + offset);
    match keyword {
        Some(index) if is_word(&tokens[index].token, "on") => Ok(index + 1),
        _ => {
            let error = Error::invalid("an ASOF join takes its condition after ON");
            Err(error.at(|| tokens[join].span))
        }
    }
}

/// `sqlparser` would only say that it expected something else, and offer no way out.
fn refuse_missing_clause(tokens: &[TokenWithSpan], index: usize) -> Result<()> {
    if starts_phrase(tokens, index, "using sample") {
        let amount = token_at(tokens, index + 2);
        if matches!(amount, Token::Number(_, _)) || is_any_word(amount, &SAMPLING_METHODS) {
            let error = Error::unsupported("USING SAMPLE").at(|| tokens[index + 1].span);
            return Err(error.hint("write WHERE random() < 0.01, or ORDER BY random() LIMIT 100"));
        }
    }
    let exclusions = ["exclude current row", "exclude ties", "exclude group"];
    if is_any_word(token_before(tokens, index), &FRAME_ENDINGS)
        && starts_any_phrase(tokens, index, &exclusions)
    {
        let error = Error::unsupported("EXCLUDE in a window frame").at(|| tokens[index].span);
        return Err(error.hint("combine two frames, or subtract the row's own value"));
    }
    Ok(())
}
