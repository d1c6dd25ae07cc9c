//! Clauses that HiveQL has in another place or form, moved token by token.

use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::syntax::sugar::{Tokens, assemble, find_outside_parentheses, is_word};
use crate::{Error, Result};

/// The table function that `LATERAL VIEW` becomes. It takes the generator's call, and whether it is `OUTER`.
pub const LATERAL_VIEW: &str = "lateral view";

const AFTER_SELECT_LIST: [&str; 11] = [
    "lateral",
    "where",
    "group",
    "having",
    "window",
    "order",
    "sort",
    "distribute",
    "cluster",
    "limit",
    "union",
];

pub fn find(tokens: &[TokenWithSpan], words: &[&str]) -> usize {
    find_outside_parentheses(tokens, |token| {
        words.iter().any(|word| is_word(token, word))
    })
}

/// The length of `(...)` at the start of the tokens.
pub fn parenthesized_length(tokens: &[TokenWithSpan]) -> Option<usize> {
    let inside = tokens
        .split_first()
        .filter(|(open, _)| open.token == Token::LParen)?
        .1;
    Some(find_outside_parentheses(inside, |token| token.token == Token::RParen) + 2)
        .filter(|end| *end <= tokens.len())
}

/// `FROM source SELECT ...` in the usual order.
pub fn from_first(mut tokens: Tokens) -> Result<Tokens> {
    // From the end, so that no position that is still to come moves.
    for at in (0..tokens.len()).rev() {
        let starts_query = at == 0 || tokens[at - 1].token == Token::LParen;
        if starts_query && is_word(&tokens[at], "from") {
            let end =
                at + find_outside_parentheses(&tokens[at..], |token| token.token == Token::RParen);
            let (source, body) = tokens[at + 1..end].split_at(start_of_body(&tokens[at + 1..end]));
            if !body.is_empty() && find(source, &["insert"]) == source.len() {
                tokens.splice(at..end, select_from(body, source)?);
            }
        }
    }
    Ok(tokens)
}

pub fn start_of_body(tokens: &[TokenWithSpan]) -> usize {
    let select = find(tokens, &["select"]);
    let program = find(tokens, &["map", "reduce"]);
    if program < select && find(&tokens[program..], &["using"]) < tokens.len() - program {
        program
    } else {
        select
    }
}

/// `SELECT list rest`, or `MAP` or `REDUCE`, with `FROM source` in its place.
pub fn select_from(body: &[TokenWithSpan], source: &[TokenWithSpan]) -> Result<Tokens> {
    let (list, rest) = body.split_at(find(body, &AFTER_SELECT_LIST));
    match list.split_first() {
        Some((first, list)) if !is_word(first, "select") => {
            let (inputs, program) = list.split_at(find(list, &["using"]));
            let inputs = if parenthesized_length(inputs) == Some(inputs.len()) {
                &inputs[1..inputs.len() - 1]
            } else {
                inputs
            };
            assemble(
                "SELECT TRANSFORM (?) ? FROM ? ?",
                &[inputs, program, source, rest],
            )
        }
        _ => assemble("? FROM ? ?", &[list, source, rest]),
    }
}

/// A window may say `DISTRIBUTE BY` and `SORT BY` for `PARTITION BY` and `ORDER BY`.
pub fn windows(mut tokens: Tokens) -> Tokens {
    for at in 1..tokens.len() {
        let opens = is_word(&tokens[at - 1], "over") || is_word(&tokens[at - 1], "as");
        let Some(length) = opens.then(|| parenthesized_length(&tokens[at..])).flatten() else {
            continue;
        };
        let inside = &mut tokens[at + 1..at + length - 1];
        if inside.first().is_some_and(|first| {
            ["distribute", "partition", "sort"]
                .iter()
                .any(|word| is_word(first, word))
        }) {
            for (written, meant) in [("distribute", "PARTITION"), ("sort", "ORDER")] {
                let by = inside
                    .windows(2)
                    .position(|pair| is_word(&pair[0], written) && is_word(&pair[1], "by"));
                by.into_iter()
                    .for_each(|at| inside[at].token = Token::make_keyword(meant));
            }
        }
    }
    tokens
}

/// `LATERAL VIEW [OUTER] call alias [AS] names` as a join with [`LATERAL_VIEW`].
pub fn lateral_views(mut tokens: Tokens) -> Result<Tokens> {
    for at in (0..tokens.len()).rev() {
        let [lateral, view, rest @ ..] = &tokens[at..] else {
            continue;
        };
        if !is_word(lateral, "lateral") || !is_word(view, "view") {
            continue;
        }
        let is_outer = rest.first().is_some_and(|next| is_word(next, "outer"));
        let rest = &rest[usize::from(is_outer)..];
        let malformed = || {
            Error::invalid(
                "LATERAL VIEW takes a call, an alias, and AS with the names of its columns",
            )
        };
        let call = rest
            .get(1..)
            .and_then(parenthesized_length)
            .filter(|length| length + 1 < rest.len());
        let (call, rest) = rest.split_at(call.ok_or_else(|| malformed().at(|| lateral.span))? + 1);
        let (alias, rest) = rest.split_at(1);
        let has_names = rest.first().is_some_and(|next| is_word(next, "as"));
        let commas = rest
            .iter()
            .skip(2)
            .step_by(2)
            .take_while(|token| token.token == Token::Comma)
            .count();
        let taken = if has_names {
            (2 + 2 * commas).min(rest.len())
        } else {
            0
        };
        let names = if has_names {
            assemble("(?)", &[&rest[1..taken]])?
        } else {
            vec![]
        };
        let join = assemble(
            &format!("CROSS JOIN \"{LATERAL_VIEW}\"(?, {is_outer}) AS ? ?"),
            &[call, alias, &names],
        )?;
        let end = tokens.len() - rest.len() + taken;
        tokens.splice(at..end, join);
    }
    Ok(tokens)
}
