//! Spellings that `sqlparser` does not know, turned into ones that it does.

use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::tokenize;
use crate::{Error, Result, Span};

pub type Tokens = Vec<TokenWithSpan>;

/// Stands among a `PIVOT`'s aggregates and holds its `GROUP BY`, for which the standard form has no place.
pub(crate) const PIVOT_GROUPS: &str = "pivot groups";

/// The table function that `TRANSFORM` becomes. It takes a query, a command, and the name of each field.
pub(crate) const TRANSFORM_ROWS: &str = "transform rows";

pub fn expand(tokens: Tokens) -> Result<Tokens> {
    let mut tokens = operators(tokens);
    // From the end, so that a nested statement is rewritten before the one around it.
    for start in (0..tokens.len()).rev() {
        let rewrite = match &tokens[start..] {
            [first, next, ..] if is_word(first, "select") && is_word(next, "transform") => {
                transform
            }
            [_, next, ..] if next.token == Token::LParen && !is_statement_start(&tokens, start) => {
                continue;
            }
            [first, next, ..]
                if is_word(first, "unpivot")
                    && (is_word(next, "include") || is_word(next, "exclude")) =>
            {
                continue;
            }
            [first, ..] if is_word(first, "pivot") => pivot,
            [first, ..] if is_word(first, "unpivot") => unpivot,
            _ => continue,
        };
        let end = start
            + find_outside_parentheses(&tokens[start..], |token| token.token == Token::RParen);
        if let Some(standard) =
            rewrite(&tokens[start + 1..end]).map_err(|error| error.at(|| tokens[start].span))?
        {
            tokens.splice(start..end, standard);
        }
    }
    Ok(tokens)
}

pub fn is_word(token: &TokenWithSpan, expected: &str) -> bool {
    matches!(&token.token, Token::Word(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(expected))
}

fn is_statement_start(tokens: &[TokenWithSpan], at: usize) -> bool {
    at == 0 || tokens[at - 1].token == Token::LParen || is_word(&tokens[at - 1], "as")
}

/// `a ** b` becomes `a ^ b`, and an argument `x -> body` becomes `lambda x: body` unless it extracts JSON.
fn operators(tokens: Tokens) -> Tokens {
    let mut done: Tokens = Vec::with_capacity(tokens.len());
    let mut rest = tokens.into_iter().peekable();
    while let Some(mut token) = rest.next() {
        let is_path = |next: &TokenWithSpan| {
            matches!(next.token, Token::SingleQuotedString(_) | Token::Number(..))
        };
        if token.token == Token::Mul
            && rest
                .next_if(|n| n.token == Token::Mul && n.span.start == token.span.end)
                .is_some()
        {
            token.token = Token::Caret;
        } else if token.token == Token::Arrow && !rest.peek().is_some_and(is_path) {
            let before: Vec<&Token> = done
                .iter()
                .rev()
                .take(6)
                .map(|token| &token.token)
                .collect();
            let length = match before.as_slice() {
                [Token::Word(_), Token::Comma, ..] => 1,
                [
                    Token::RParen,
                    Token::Word(_),
                    Token::Comma,
                    Token::Word(_),
                    Token::LParen,
                    Token::Comma,
                ] => 5,
                _ => 0,
            };
            if length > 0 {
                let mut parameters = done.split_off(done.len() - length);
                parameters.retain(|token| !matches!(token.token, Token::LParen | Token::RParen));
                done.push(TokenWithSpan::new(
                    Token::make_keyword("lambda"),
                    token.span,
                ));
                done.extend(parameters);
                token.token = Token::Colon;
            }
        }
        done.push(token);
    }
    done
}

/// The position of the first token outside any brackets that passes the test, or the length.
pub fn find_outside_parentheses(
    tokens: &[TokenWithSpan],
    test: impl Fn(&TokenWithSpan) -> bool,
) -> usize {
    let mut depth = 0;
    let found = tokens.iter().position(|token| {
        let found = depth == 0 && test(token);
        depth += i32::from(matches!(
            token.token,
            Token::LParen | Token::LBracket | Token::LBrace
        ));
        depth -= i32::from(matches!(
            token.token,
            Token::RParen | Token::RBracket | Token::RBrace
        ));
        found
    });
    found.unwrap_or(tokens.len())
}

/// Cuts at the keywords, which come in this order or not at all. The last part starts at `ORDER` or `LIMIT`.
fn clauses<'a, const N: usize>(tokens: &'a [TokenWithSpan], keywords: [&str; N]) -> Parts<'a, N> {
    let tail = find_outside_parentheses(tokens, |token| {
        is_word(token, "order") || is_word(token, "limit")
    });
    let (mut head, tail) = tokens.split_at(tail);
    let mut parts = [&tokens[..0]; N];
    for (part, keyword) in parts.iter_mut().zip(keywords).rev() {
        let at = find_outside_parentheses(head, |token| is_word(token, keyword));
        (head, *part) = (&head[..at], head.get(at + 1..).unwrap_or_default());
    }
    (head, parts, tail)
}

type Parts<'a, const N: usize> = (
    &'a [TokenWithSpan],
    [&'a [TokenWithSpan]; N],
    &'a [TokenWithSpan],
);

/// Fills each `?` of the template with the next part.
pub fn assemble(template: &str, parts: &[&[TokenWithSpan]]) -> Result<Tokens> {
    let (mut tokens, mut parts) = (vec![], parts.iter());
    for piece in template.split('?') {
        let words = tokenize(piece)?
            .into_iter()
            .filter(|token| !super::is_space(&token.token));
        tokens.extend(words.map(|word| TokenWithSpan::new(word.token, Span::empty())));
        tokens.extend(
            parts
                .next()
                .into_iter()
                .flat_map(|part| part.iter().cloned()),
        );
    }
    Ok(tokens)
}

/// `PIVOT source ON columns [IN (values)] [USING aggregates] [GROUP BY columns]`
fn pivot(tokens: &[TokenWithSpan]) -> Result<Option<Tokens>> {
    let (source, [on, values, using, group], tail) =
        clauses(tokens, ["on", "in", "using", "group"]);
    if source.is_empty() || on.is_empty() {
        return Ok(None);
    }
    let or = |part: &[TokenWithSpan], default| {
        if part.is_empty() {
            assemble(default, &[])
        } else {
            Ok(part.to_vec())
        }
    };
    let groups = match group {
        [_by, columns @ ..] => assemble(&format!(", \"{PIVOT_GROUPS}\"(?)"), &[columns])?,
        [] => vec![],
    };
    let parts = [
        source,
        &or(using, "count(*)")?,
        &groups,
        on,
        &or(values, "(ANY)")?,
        tail,
    ];
    assemble("SELECT * FROM ? PIVOT (? ? FOR (?) IN ?) ?", &parts).map(Some)
}

/// `SELECT TRANSFORM (inputs) USING 'command' [AS (name [type], ...)] FROM ...`. What sorts or distributes rows
/// applies to the program's output.
fn transform(tokens: &[TokenWithSpan]) -> Result<Option<Tokens>> {
    let find = |tokens: &[TokenWithSpan], words: &[&str]| {
        find_outside_parentheses(tokens, |token| {
            words.iter().any(|word| is_word(token, word))
        })
    };
    let (head, rest) = tokens.split_at(find(
        tokens,
        &["from", "limit", "order", "union", "intersect", "except"],
    ));
    let is_tail = |pair: &[TokenWithSpan]| {
        ["limit", "union", "intersect", "except"]
            .iter()
            .any(|word| is_word(&pair[0], word))
            || pair.get(1).is_some_and(|by| is_word(by, "by")) && !is_word(&pair[0], "group")
    };
    let starts: Vec<Span> = (0..rest.len())
        .filter(|at| is_tail(&rest[*at..]))
        .map(|at| rest[at].span)
        .collect();
    let (source, tail) = rest.split_at(find_outside_parentheses(rest, |token| {
        token.span != Span::empty() && starts.contains(&token.span)
    }));
    let ([_, _, inputs @ .., _], [_, command, fields @ ..]) = head.split_at(find(head, &["using"]))
    else {
        return Ok(None);
    };
    let defaults = assemble("key, value", &[])?;
    let mut fields = match fields {
        [] => &defaults[..],
        [_, open, inside @ .., _] if open.token == Token::LParen => inside,
        [_, fields @ ..] => fields,
    };
    let (mut items, mut names) = (vec![], vec![]);
    while let (field @ [name, ty @ ..], others) = fields
        .split_at(find_outside_parentheses(fields, |token| {
            token.token == Token::Comma
        }))
    {
        let (name, text) = (
            &field[..1],
            if let Token::Word(word) = &name.token {
                word.value.clone()
            } else {
                name.token.to_string()
            },
        );
        items.extend(if ty.is_empty() {
            assemble("?,", &[name])
        } else {
            assemble("CAST(? AS ?) AS ?,", &[name, ty, name])
        }?);
        names.extend([Token::Comma, Token::SingleQuotedString(text)].map(TokenWithSpan::wrap));
        fields = others.get(1..).unwrap_or_default();
    }
    let parts = [
        &items,
        inputs,
        source,
        std::slice::from_ref(command),
        &names,
        tail,
    ];
    assemble(
        &format!("SELECT ? FROM \"{TRANSFORM_ROWS}\"((SELECT ? ?), ? ?) ?"),
        &parts,
    )
    .map(Some)
}

/// `UNPIVOT source ON columns [INTO NAME name VALUE value]`
fn unpivot(tokens: &[TokenWithSpan]) -> Result<Option<Tokens>> {
    let (source, [on, into], tail) = clauses(tokens, ["on", "into"]);
    let defaults = assemble("NAME name VALUE value", &[])?;
    match if into.is_empty() { &defaults } else { into } {
        _ if source.is_empty() || on.is_empty() => Ok(None),
        [first, name, second, value] if is_word(first, "name") && is_word(second, "value") => {
            let [name, value] = [name, value].map(std::slice::from_ref);
            assemble(
                "SELECT * FROM ? UNPIVOT (? FOR ? IN (?)) ?",
                &[source, value, name, on, tail],
            )
            .map(Some)
        }
        _ => Err(Error::invalid(
            "UNPIVOT ends with INTO NAME <column> VALUE <column>",
        )),
    }
}
