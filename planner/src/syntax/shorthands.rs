//! DuckDB's short forms, written out token by token.

use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::sugar::{Tokens, assemble, find_outside_parentheses, is_word};
use crate::{Error, Result};

/// Leads the condition of an `ASOF` join, for which `sqlparser` knows only another dialect's form.
pub(crate) const AS_OF: &str = "as of";

pub fn expand(tokens: Tokens) -> Result<Tokens> {
    let mut tokens = with_select(tokens)?;
    // From the end, so that no position that is still to come moves.
    for at in (0..tokens.len()).rev() {
        let rest = &tokens[at..];
        let starts = |words: &[&str]| {
            rest.len() > words.len()
                && words
                    .iter()
                    .zip(rest)
                    .all(|(word, token)| is_word(token, word))
        };
        let (length, written) = match rest {
            [first, open, next, ..]
                if is_word(first, "filter")
                    && open.token == Token::LParen
                    && !is_word(next, "where")
                    && at > 0
                    && tokens[at - 1].token == Token::RParen =>
            {
                (2, assemble("? WHERE", &[&rest[..2]])?)
            }
            _ if starts(&["asof", "join"])
                || starts(&["asof", "left"])
                || starts(&["asof", "inner"]) =>
            {
                let on = find_outside_parentheses(rest, |token| {
                    is_word(token, "on") || is_word(token, "using")
                });
                if !rest.get(on).is_some_and(|token| is_word(token, "on")) {
                    return Err(Error::invalid("an ASOF join takes its condition after ON")
                        .at(|| rest[0].span));
                }
                (
                    on + 1,
                    assemble(&format!("? \"{AS_OF}\" AND"), &[&rest[1..=on]])?,
                )
            }
            _ if starts(&["using", "sample"]) => {
                let error = Error::unsupported("USING SAMPLE").at(|| rest[1].span);
                return Err(
                    error.hint("write WHERE random() < 0.01, or ORDER BY random() LIMIT 100")
                );
            }
            _ if starts(&["exclude", "current", "row"])
                || (starts(&["exclude", "ties"]) || starts(&["exclude", "group"]))
                    && rest[2].token == Token::RParen =>
            {
                return Err(Error::unsupported("EXCLUDE in a window frame")
                    .at(|| rest[0].span)
                    .hint("combine two frames, or subtract the row's own value"));
            }
            [open, ..]
                if open.token == Token::LBracket
                    && let Some(comprehension) = comprehension(rest)? =>
            {
                comprehension
            }
            _ => continue,
        };
        tokens.splice(at..at + length, written);
    }
    Ok(tokens)
}

/// `[value FOR name IN list IF condition]`, with the number of tokens that it takes.
fn comprehension(tokens: &[TokenWithSpan]) -> Result<Option<(usize, Tokens)>> {
    let end = 1 + find_outside_parentheses(&tokens[1..], |token| {
        matches!(token.token, Token::RBracket | Token::Comma)
    });
    let (value, rest) = tokens[1..end]
        .split_at(find_outside_parentheses(&tokens[1..end], |token| {
            is_word(token, "for")
        }));
    let ([_, name, _, list @ ..], true) = (
        rest,
        tokens
            .get(end)
            .is_some_and(|last| last.token == Token::RBracket),
    ) else {
        return Ok(None);
    };
    let (name, (list, condition)) = (
        std::slice::from_ref(name),
        list.split_at(find_outside_parentheses(list, |token| is_word(token, "if"))),
    );
    let list = if condition.is_empty() {
        list.to_vec()
    } else {
        assemble(
            "list_filter(?, lambda ?: ?)",
            &[list, name, &condition[1..]],
        )?
    };
    Ok(Some((
        end + 1,
        assemble("list_transform(?, lambda ?: ?)", &[&list, name, value])?,
    )))
}

/// Puts `SELECT *` before a `FROM` that starts a query with no select list. Without one, `sqlparser` would take no
/// further clause.
fn with_select(tokens: Tokens) -> Result<Tokens> {
    let is_set_operator = |token: &TokenWithSpan| {
        ["union", "intersect", "except"]
            .iter()
            .any(|word| is_word(token, word))
    };
    // For each open parenthesis, whether a FROM there would be the first word of a query.
    let (mut may_start, mut starts) = (vec![true], vec![]);
    for (at, token) in tokens.iter().enumerate() {
        let level = may_start.len() - 1;
        match &token.token {
            Token::LParen => may_start.push(
                !(at > 0
                    && ["trim", "extract", "substring", "overlay"]
                        .iter()
                        .any(|name| is_word(&tokens[at - 1], name))),
            ),
            Token::RParen if level > 0 => may_start.truncate(level),
            _ if is_set_operator(token) => may_start[level] = true,
            _ if is_word(token, "select")
                || is_word(token, "is")
                || (at == 0 && is_word(token, "copy")) =>
            {
                may_start[level] = false
            }
            _ if is_word(token, "from") && std::mem::take(&mut may_start[level]) => {
                let ends = |token: &TokenWithSpan| {
                    is_word(token, "select")
                        || is_set_operator(token)
                        || token.token == Token::RParen
                };
                let end = at + find_outside_parentheses(&tokens[at..], ends);
                starts.extend(
                    (!tokens.get(end).is_some_and(|last| is_word(last, "select"))).then_some(at),
                );
            }
            _ => {}
        }
    }
    let (select, mut done) = (assemble("SELECT *", &[])?, Vec::with_capacity(tokens.len()));
    for (at, token) in tokens.into_iter().enumerate() {
        done.extend(
            if starts.binary_search(&at).is_ok() {
                select.as_slice()
            } else {
                &[]
            }
            .iter()
            .cloned(),
        );
        done.push(token);
    }
    Ok(done)
}
