//! Types, literals and operators that HiveQL spells its own way.

use sqlparser::keywords::{Keyword, RESERVED_FOR_COLUMN_ALIAS};
use sqlparser::tokenizer::{Token, TokenWithSpan, Word};

use crate::Result;
use crate::syntax::sugar::{Tokens, assemble, is_word};

pub fn expand(tokens: Tokens) -> Result<Tokens> {
    let (mut done, mut rest): (Tokens, _) = (vec![], tokens.as_slice());
    while let [first, after @ ..] = rest {
        let as_token = |token| vec![TokenWithSpan::new(token, first.span)];
        let next = after.first().map_or(&Token::EOF, |next| &next.token);
        let (length, written) = match (&first.token, next) {
            (Token::Word(_), Token::Lt) if let Some(found) = nested_type(rest) => found,
            (Token::Number(digits, _), Token::Word(suffix))
                if first.span.start.line > 0 && first.span.end == after[0].span.start =>
            {
                let ty = match suffix.value.to_lowercase().as_str() {
                    "y" => "TINYINT",
                    "s" => "SMALLINT",
                    "d" => "DOUBLE",
                    "f" => "FLOAT",
                    _ => "",
                };
                match ty {
                    "" if suffix.value.eq_ignore_ascii_case("bd") => (2, vec![first.clone()]),
                    "" => (
                        2,
                        as_token(Token::make_word(
                            &format!("{digits}{}", suffix.value),
                            Some('"'),
                        )),
                    ),
                    ty => (2, assemble(&format!("CAST(? AS {ty})"), &[&rest[..1]])?),
                }
            }
            (Token::SingleQuotedString(text), _)
                if let Some(Token::SingleQuotedString(before)) =
                    done.last_mut().map(|last| &mut last.token) =>
            {
                *before += text;
                (1, vec![])
            }
            (Token::Word(word), _) if is_only_a_name(word, done.last(), next) => {
                (1, as_token(Token::make_word(&word.value, Some('"'))))
            }
            (Token::ExclamationMark, _) => (1, as_token(Token::make_keyword("NOT"))),
            _ if is_word(first, "div")
                && starts_operand(next)
                && done.last().is_some_and(ends_operand) =>
            {
                (1, as_token(Token::DuckIntDiv))
            }
            _ if is_word(first, "decimal") && *next != Token::LParen => {
                (1, assemble("?(10, 0)", &[&rest[..1]])?)
            }
            // The parser would take these for the start of a type or a query.
            (_, Token::LParen) if is_word(first, "struct") => {
                (1, as_token(Token::make_word("struct", Some('"'))))
            }
            _ => (1, vec![first.clone()]),
        };
        done.extend(written);
        rest = &rest[length..];
    }
    Ok(done)
}

/// HiveQL has no trailing commas, so what follows a comma starts no clause.
fn is_only_a_name(word: &Word, before: Option<&TokenWithSpan>, next: &Token) -> bool {
    before.is_some_and(|before| before.token == Token::Comma)
        && RESERVED_FOR_COLUMN_ALIAS.contains(&word.keyword)
        && !matches!(
            word.keyword,
            Keyword::FROM | Keyword::LATERAL | Keyword::VALUES
        )
        && *next != Token::LParen
}

fn is_clause_word(token: &Token) -> bool {
    let words = [
        "select", "distinct", "from", "where", "by", "on", "and", "or", "as", "when", "then",
        "else", "end",
    ];
    matches!(token, Token::Word(word) if word.quote_style.is_none() && words.contains(&word.value.to_lowercase().as_str()))
}

fn starts_operand(token: &Token) -> bool {
    matches!(
        token,
        Token::Word(_)
            | Token::Number(..)
            | Token::SingleQuotedString(_)
            | Token::LParen
            | Token::Minus
    ) && !is_clause_word(token)
}

fn ends_operand(TokenWithSpan { token, .. }: &TokenWithSpan) -> bool {
    matches!(
        token,
        Token::Word(_)
            | Token::Number(..)
            | Token::SingleQuotedString(_)
            | Token::RParen
            | Token::RBracket
    ) && !is_clause_word(token)
}

/// `ARRAY<T>` as `T[]`, `MAP<K, V>` as `MAP(K, V)` and `STRUCT<a: T>` as `STRUCT(a T)`, and how many tokens that took.
fn nested_type(tokens: &[TokenWithSpan]) -> Option<(usize, Tokens)> {
    let (mut open, mut written): (Vec<bool>, Tokens) = (vec![], vec![]);
    let mut rest = tokens.iter().enumerate().peekable();
    while let Some((at, token)) = rest.next() {
        let placed = |own| TokenWithSpan::new(own, token.span);
        let mut next_is = |wanted: Token| rest.next_if(|(_, next)| next.token == wanted).is_some();
        match &token.token {
            _ if ["array", "map", "struct"]
                .iter()
                .any(|word| is_word(token, word))
                && next_is(Token::Lt) =>
            {
                open.push(is_word(token, "array"));
                written.extend(
                    [token.clone(), placed(Token::LParen)]
                        .into_iter()
                        .filter(|_| !is_word(token, "array")),
                );
            }
            _ if open.is_empty() => return None,
            Token::Gt | Token::ShiftRight => {
                for _ in 0..1 + usize::from(token.token == Token::ShiftRight) {
                    let closing = if open.pop()? {
                        vec![Token::LBracket, Token::RBracket]
                    } else {
                        vec![Token::RParen]
                    };
                    written.extend(closing.into_iter().map(placed));
                }
                if open.is_empty() {
                    return Some((at + 1, written));
                }
            }
            Token::Word(name) if next_is(Token::Colon) => {
                written.push(placed(Token::make_word(&name.value, Some('"'))))
            }
            _ if is_word(token, "comment") => drop(rest.next()),
            _ if is_word(token, "decimal") && tokens.get(at + 1)?.token != Token::LParen => {
                written.extend(assemble("DECIMAL(10, 0)", &[]).ok()?);
            }
            Token::Word(_) | Token::Comma | Token::Number(..) | Token::LParen | Token::RParen => {
                written.push(token.clone())
            }
            _ => return None,
        }
    }
    None
}
