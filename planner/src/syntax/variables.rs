//! Fills `${name}` in a statement that is already cut into tokens, so that a value can never add SQL.

use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::sugar::is_word;
use super::{Dialect, Variables, hive, is_space, tokenize_in};
use crate::{Error, Result};

pub fn fill(
    tokens: Vec<TokenWithSpan>,
    variables: &Variables,
    dialect: Dialect,
) -> Result<Vec<TokenWithSpan>> {
    let mut filled: Vec<TokenWithSpan> = Vec::with_capacity(tokens.len());
    // Hive fills variables in before it reads a string's escapes. The value of a SET has none.
    let has_escapes =
        dialect == Dialect::Hive && !tokens.first().is_some_and(|first| is_word(first, "set"));
    let mut rest = tokens.into_iter().peekable();
    while let Some(mut token) = rest.next() {
        let mut span = token.span;
        match &mut token.token {
            Token::SingleQuotedString(text) | Token::EscapedStringLiteral(text) => {
                *text =
                    fill_text(text, variables, has_escapes).map_err(|error| error.at(|| span))?;
            }
            Token::Word(word) if word.quote_style.is_some() => {
                word.value =
                    fill_text(&word.value, variables, false).map_err(|error| error.at(|| span))?;
            }
            dollar
                if is_dollar(dollar)
                    && rest.peek().is_some_and(|next| next.token == Token::LBrace) =>
            {
                // The variable may be one part of a name: take in everything that touches it.
                let before = filled.pop_if(|before| is_name_part(&before.token));
                let mut template = before
                    .map(|before| before.token.to_string())
                    .unwrap_or_default()
                    + "$";
                let mut open = true;
                while let Some(next) =
                    rest.next_if(|next| open || is_name_part(&next.token) || is_dollar(&next.token))
                {
                    open = is_dollar(&next.token) || (open && next.token != Token::RBrace);
                    template += &next.token.to_string();
                    span = span.union(&next.span);
                }
                let values = outside_strings(&template, variables, dialect)
                    .map_err(|error| error.at(|| span))?;
                filled.extend(
                    values
                        .into_iter()
                        .map(|value| TokenWithSpan::new(value, span)),
                );
                continue;
            }
            _ => {}
        }
        filled.push(token);
    }
    Ok(filled)
}

fn is_dollar(token: &Token) -> bool {
    matches!(token, Token::Placeholder(text) if text == "$")
}

fn is_name_part(token: &Token) -> bool {
    matches!(token, Token::Number(..))
        || matches!(token, Token::Word(word) if word.quote_style.is_none())
}

/// `$${` stands for `${`, and so does a `${` that no name follows, as in the replacement `${1}`.
fn fill_text(text: &str, variables: &Variables, has_escapes: bool) -> Result<String> {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${") {
        let is_name = |name: &str| {
            name.starts_with(|first: char| first.is_alphabetic() || first == '_')
                && name
                    .chars()
                    .all(|letter| letter.is_alphanumeric() || "_.:".contains(letter))
        };
        match after
            .split_once('}')
            .filter(|(name, _)| is_name(name) && !before.ends_with('$'))
        {
            Some((name, after)) => {
                let value = value(name, variables)?;
                filled.extend([
                    before,
                    &if has_escapes {
                        hive::unescaped(value, None)
                    } else {
                        value.to_owned()
                    },
                ]);
                rest = after;
            }
            None => {
                filled.extend([before.strip_suffix('$').unwrap_or(before), "${"]);
                rest = after;
            }
        }
    }
    Ok(filled + rest)
}

fn value<'a>(name: &str, variables: &'a Variables) -> Result<&'a str> {
    let (written, name) = (
        name,
        name.strip_prefix("hivevar:")
            .or(name.strip_prefix("hiveconf:"))
            .unwrap_or(name),
    );
    let unset = || {
        Error::unknown::<&str>("variable", name, [])
            .hint(format!("give it with --var {name}=VALUE"))
    };
    // Hive keeps variables and settings apart, and looks for a name in both.
    let spellings = [written, name, &format!("hiveconf:{name}")].map(str::to_lowercase);
    spellings
        .iter()
        .find_map(|name| variables.get(name))
        .map(String::as_str)
        .ok_or_else(unset)
}

fn outside_strings(template: &str, variables: &Variables, dialect: Dialect) -> Result<Vec<Token>> {
    let text = fill_text(template, variables, false)?;
    let tokens = tokenize_in(dialect, &text)
        .unwrap_or_default()
        .into_iter()
        .map(|token| token.token);
    let tokens: Vec<Token> = tokens.collect();
    let is_blank = |token: &Token| is_space(token) && token.to_string().trim().is_empty();
    let solid: Vec<Token> = tokens
        .into_iter()
        .filter(|token| !is_blank(token))
        .collect();
    let is_literal = |item: &[Token]| match item {
        [Token::Number(..) | Token::SingleQuotedString(_)] | [Token::Minus, Token::Number(..)] => {
            true
        }
        [word @ Token::Word(_)] => {
            ["true", "false", "null"].contains(&word.to_string().to_lowercase().as_str())
        }
        _ => false,
    };
    if solid.split(|token| *token == Token::Comma).all(is_literal) {
        return Ok(solid);
    }
    if text.split('.').all(|part| {
        !part.is_empty()
            && part
                .chars()
                .all(|letter| letter.is_alphanumeric() || letter == '_')
    }) {
        // Quoted, so that it cannot be a keyword.
        return Ok(text
            .split('.')
            .flat_map(|part| [Token::Period, Token::make_word(part, Some('"'))])
            .skip(1)
            .collect());
    }
    let error = Error::invalid(format!(
        "{template} is {text:?}, which is neither a name nor a list of literals"
    ));
    Err(error.hint(format!("write '{template}' to use it as text")))
}
