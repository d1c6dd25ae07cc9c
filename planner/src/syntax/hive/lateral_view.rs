//! `LATERAL VIEW`, as a join with a table function.
//!
//! ```text
//! FROM staff LATERAL VIEW OUTER explode(skills) s AS skill
//! FROM staff CROSS JOIN "lateral view"(explode(skills), true) AS s (skill)
//! ```
//!
//! `sqlparser` has a `LATERAL VIEW` of its own, but only at the very end of a `FROM` clause, and
//! Hive lets a join follow one.

use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::types::Replacement;
use crate::syntax::builder::sql;
use crate::syntax::tokens::{Tokens, is_word, split_parenthesized, starts_phrase, token_at};
use crate::{Error, Result};

/// The table function that `LATERAL VIEW` becomes. It takes the generator's call, and whether the
/// view is `OUTER`.
pub const LATERAL_VIEW: &str = "lateral view";

/// Rewrites each `LATERAL VIEW` in a statement.
pub fn rewrite_as_joins(tokens: &mut Tokens) -> Result<()> {
    // From the last to the first, so that no position that is still to come moves.
    for start in (0..tokens.len()).rev() {
        if !starts_phrase(tokens, start, "lateral view") {
            continue;
        }
        let Some(join) = as_join(&tokens[start..]) else {
            let message =
                "LATERAL VIEW takes a call, an alias, and AS with the names of its columns";
            return Err(Error::invalid(message).at(|| tokens[start].span));
        };
        tokens.splice(start..start + join.length, join.tokens);
    }
    Ok(())
}

/// Reads `LATERAL VIEW [OUTER] generator(arguments) alias [AS name, ...]` from the start.
fn as_join(tokens: &[TokenWithSpan]) -> Option<Replacement> {
    let mut rest = &tokens[2..];
    let mut is_outer = "false";
    if is_word(token_at(rest, 0), "outer") {
        rest = &rest[1..];
        is_outer = "true";
    }
    let (_, after_call) = split_parenthesized(rest.get(1..)?)?;
    let call = &rest[..rest.len() - after_call.len()];
    let (alias, mut rest) = after_call.split_at_checked(1)?;

    let mut join = sql("CROSS JOIN").name(LATERAL_VIEW);
    join = join.sql("(").tokens(call).sql(",").sql(is_outer).sql(")");
    join = join.sql("AS").tokens(alias);
    if is_word(token_at(rest, 0), "as") {
        let (names, after_names) = split_names(&rest[1..])?;
        join = join.sql("(").tokens(names).sql(")");
        rest = after_names;
    }
    Some(Replacement {
        length: tokens.len() - rest.len(),
        tokens: join.finish(),
    })
}

/// The list `a, b, c` at the start, and what follows it.
fn split_names(tokens: &[TokenWithSpan]) -> Option<(&[TokenWithSpan], &[TokenWithSpan])> {
    let mut length = 1;
    while *token_at(tokens, length) == Token::Comma {
        length += 2;
    }
    tokens.split_at_checked(length)
}
