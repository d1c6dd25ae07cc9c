//! Fills in `${name}` and `${name:-default}`, in such a way that a value can never add SQL.
//!
//! The statement is already cut into tokens. Inside a string or a quoted name, a value becomes part
//! of that one token, so a quote in it is only a character. Anywhere else the value must be a list
//! of literals or a name, and a name is quoted so that it cannot be a keyword:
//!
//! | Written               | Value       | Result                 |
//! |-----------------------|-------------|------------------------|
//! | `note = '${v}'`       | `it's`      | `note = 'it''s'`       |
//! | `id IN (${v})`        | `1, -2`     | `id IN (1, -2)`        |
//! | `FROM hits_${v}`      | `2024`      | `FROM "hits_2024"`     |
//! | `LIMIT ${v:-10}`      | not set     | `LIMIT 10`             |
//! | `WHERE ${v}`          | `1 OR true` | an error               |

use std::collections::HashMap;
use std::iter::Peekable;

use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::grammar::{is_name_part, is_name_start};
use super::hive;
use super::language::Dialect;
use super::lexer::tokenize;
use super::printer::print_token;
use super::tokens::{Tokens, is_any_word, is_comment, is_space, is_word, token_at};
use crate::{Error, Result, Span};

/// The values of `${name}`, by lower-case name.
pub type Variables = HashMap<String, String>;

/// The tokens of a statement that are still to be looked at.
type Remaining = Peekable<std::vec::IntoIter<TokenWithSpan>>;

/// The statement's tokens, which include its spaces, with every variable replaced by its value.
pub fn fill(tokens: Tokens, variables: &Variables, dialect: Dialect) -> Result<Tokens> {
    // Hive fills variables in before it reads a string's escapes, but the text of a SET has none.
    let is_set = is_word(token_at(&tokens, 0), "set");
    let escapes_in_strings = if dialect == Dialect::Hive && !is_set {
        Escapes::Backslash
    } else {
        Escapes::None
    };

    let mut filled = Tokens::with_capacity(tokens.len());
    let mut remaining = tokens.into_iter().peekable();
    while let Some(mut token) = remaining.next() {
        if is_dollar(&token.token) && next_is(&mut remaining, &Token::LBrace) {
            // A variable can be the end of a name, as in `hits_${year}`.
            let prefix = filled.pop_if(|previous| is_piece_of_name(&previous.token));
            let template = Template::read(prefix, token, &mut remaining)?;
            let value = template.fill(variables, dialect);
            filled.extend(value.map_err(|error| error.at(|| template.span))?);
            continue;
        }
        let outcome = fill_quoted(&mut token.token, variables, escapes_in_strings);
        outcome.map_err(|error| error.at(|| token.span))?;
        filled.push(token);
    }
    Ok(filled)
}

/// What a backslash in a variable's value means.
#[derive(Clone, Copy)]
enum Escapes {
    /// It is a character like any other.
    None,
    /// It starts one of Hive's escapes, such as `\t`.
    Backslash,
}

/// Fills the variables in a string or a quoted name. Any other token stays as it is.
fn fill_quoted(token: &mut Token, variables: &Variables, in_strings: Escapes) -> Result<()> {
    match token {
        Token::SingleQuotedString(text) => *text = fill_text(text, variables, in_strings)?,
        Token::Word(word) if word.quote_style.is_some() => {
            word.value = fill_text(&word.value, variables, Escapes::None)?;
        }
        _ => {}
    }
    Ok(())
}

/// Replaces each variable in a text. A value is not searched for further variables.
///
/// `$${` stands for `${`. So does a `${` that no name follows, as in the regex replacement `${1}`.
fn fill_text(text: &str, variables: &Variables, escapes: Escapes) -> Result<String> {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        rest = after;
        if let Some(before) = before.strip_suffix('$') {
            filled += before;
            filled += "${";
            continue;
        }
        filled += before;
        match Reference::read(after) {
            Some((reference, after_reference)) => {
                filled += &reference.value(variables, escapes)?;
                rest = after_reference;
            }
            None => filled += "${",
        }
    }
    Ok(filled + rest)
}

/// What stands between `${` and `}`.
struct Reference<'a> {
    /// As written, perhaps with one of Hive's namespaces: `day`, `hiveconf:mapred.job.name`.
    name: &'a str,
    /// What follows `:-`.
    default: Option<&'a str>,
}

impl<'a> Reference<'a> {
    /// Reads the text after a `${`, and gives what follows the `}` as well.
    fn read(text: &'a str) -> Option<(Self, &'a str)> {
        let (inside, rest) = text.split_once('}')?;
        let (name, default) = match inside.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (inside, None),
        };
        let is_allowed = |letter| is_name_part(letter) || letter == '.' || letter == ':';
        if !name.starts_with(is_name_start) || !name.chars().all(is_allowed) {
            return None;
        }
        Some((Reference { name, default }, rest))
    }

    /// The variable's value, even if that is empty. The default is for a variable that is not set.
    fn value(&self, variables: &Variables, escapes: Escapes) -> Result<String> {
        if self.default.is_some_and(|default| default.contains("${")) {
            return Err(Error::unsupported("a variable in another's default"));
        }
        if let Some(value) = self.look_up(variables) {
            return Ok(match escapes {
                Escapes::None => value.clone(),
                Escapes::Backslash => hive::unescape(value, None),
            });
        }
        if let Some(default) = self.default {
            return Ok(default.to_owned());
        }
        let name = self.bare_name();
        let error = Error::unknown::<&str>("variable", name, []);
        Err(error.hint(format!("give it with --var {name}=VALUE")))
    }

    /// Hive keeps variables and settings apart, and looks for a name among both.
    fn look_up<'v>(&self, variables: &'v Variables) -> Option<&'v String> {
        let as_setting = format!("hiveconf:{}", self.bare_name());
        [self.name, self.bare_name(), &as_setting]
            .into_iter()
            .find_map(|name| variables.get(&name.to_lowercase()))
    }

    fn bare_name(&self) -> &'a str {
        ["hivevar:", "hiveconf:"]
            .into_iter()
            .find_map(|namespace| self.name.strip_prefix(namespace))
            .unwrap_or(self.name)
    }
}

/// A variable outside quotes, with all that touches it: `${n}`, or `hits_${year}_${month}`.
struct Template {
    text: String,
    span: Span,
}

impl Template {
    /// Puts the template together again from the tokens that the lexer cut it into.
    fn read(
        prefix: Option<TokenWithSpan>,
        dollar: TokenWithSpan,
        remaining: &mut Remaining,
    ) -> Result<Template> {
        let mut tokens = Tokens::from_iter(prefix);
        tokens.push(dollar);
        let mut is_in_braces = true;
        while let Some(next) = remaining
            .next_if(|next| is_in_braces || is_piece_of_name(&next.token) || is_dollar(&next.token))
        {
            if is_comment(&next.token) {
                let error = Error::invalid("a comment starts inside a variable").at(|| next.span);
                return Err(error.hint("write a negative default with a space: ${n:- -1}"));
            }
            if is_dollar(&next.token) {
                is_in_braces = true;
            } else if next.token == Token::RBrace {
                is_in_braces = false;
            }
            tokens.push(next);
        }
        let pieces = tokens.iter().map(|token| print_token(&token.token));
        Ok(Template {
            text: pieces.collect(),
            span: Span::union_iter(tokens.iter().map(|token| token.span)),
        })
    }

    /// The tokens that take the template's place.
    fn fill(&self, variables: &Variables, dialect: Dialect) -> Result<Tokens> {
        let template = &self.text;
        let text = fill_text(template, variables, Escapes::None)?;
        // A default was printed from its tokens, so it is in our spelling whatever the script's is.
        let spelling = if self.takes_default(variables) {
            Dialect::Mrsql
        } else {
            dialect
        };
        let Some(tokens) = as_literals(&text, spelling).or_else(|| as_name(&text)) else {
            let error = Error::invalid(format!(
                "{template} is {text:?}, which is neither a name nor a list of literals"
            ));
            return Err(error.hint(format!("write '{template}' to use it as text")));
        };
        let placed = |token| TokenWithSpan::new(token, self.span);
        Ok(tokens.into_iter().map(placed).collect())
    }

    /// Whether the template starts with a variable that is not set.
    fn takes_default(&self, variables: &Variables) -> bool {
        let first = self.text.strip_prefix("${").and_then(Reference::read);
        first.is_some_and(|(reference, _)| reference.look_up(variables).is_none())
    }
}

/// The tokens of a text such as `1, -2.5, 'a', NULL`.
fn as_literals(text: &str, dialect: Dialect) -> Option<Vec<Token>> {
    let mut tokens = vec![];
    for TokenWithSpan { token, span: _ } in tokenize(text, dialect).ok()? {
        // A comment stays, and so fails the test below: `1 -- 2` is not the number 1.
        if !is_space(&token) || is_comment(&token) {
            tokens.push(token);
        }
    }
    let mut items = tokens.split(|token| *token == Token::Comma);
    items.all(is_literal).then_some(tokens)
}

fn is_literal(tokens: &[Token]) -> bool {
    match tokens {
        [Token::Number(_, _) | Token::SingleQuotedString(_)] => true,
        [Token::Minus, Token::Number(_, _)] => true,
        [word] => is_any_word(word, &["true", "false", "null"]),
        _ => false,
    }
}

/// The tokens of a text such as `sales.hits_2024`, with each part quoted.
fn as_name(text: &str) -> Option<Vec<Token>> {
    let mut tokens = vec![];
    for part in text.split('.') {
        if part.is_empty() || !part.chars().all(is_name_part) {
            return None;
        }
        if !tokens.is_empty() {
            tokens.push(Token::Period);
        }
        tokens.push(Token::make_word(part, Some('"')));
    }
    Some(tokens)
}

fn next_is(remaining: &mut Remaining, expected: &Token) -> bool {
    remaining.peek().is_some_and(|next| next.token == *expected)
}

fn is_dollar(token: &Token) -> bool {
    matches!(token, Token::Placeholder(text) if text == "$")
}

fn is_piece_of_name(token: &Token) -> bool {
    match token {
        Token::Number(_, _) => true,
        Token::Word(word) => word.quote_style.is_none(),
        _ => false,
    }
}
