//! Writes SQL as text, where text is what must be kept: a view's query, a `CHECK` condition, a
//! table's options, the statement that a report or a receipt names.
//!
//! The text reads back, in our own dialect, as the very tokens that were printed. `sqlparser`'s
//! `Display` does not promise that, and a variable's value could use the difference to add SQL.
//! Two things make it hold here:
//!
//! - Every quote inside a string or a name is doubled, whatever stands before it.
//! - Two tokens that could be read as one get a space between them. If `n` is `-1`, then `5-${n}`
//!   is printed as `5- -1`, since `--` would start a comment.

use std::convert::Infallible;
use std::ops::ControlFlow;

use sqlparser::ast::{Expr, Ident, Value, ValueWithSpan, VisitMut, VisitorMut};
use sqlparser::tokenizer::{Token, TokenWithSpan, Word};

use super::tokens::{is_closing, is_comment, is_opening, is_space};
use crate::Span;
use crate::names::{quoted, string_literal};

/// The characters that operators are made of.
const OPERATOR_CHARACTERS: &str = "+-*/%<>=!~^&|:";

/// The letters that can go on with a number, as in `1e3`, `0x1F`, `1L` and `1_000`.
const NUMBER_LETTERS: [char; 5] = ['e', 'E', 'x', 'L', '_'];

/// The tokens as text. They are spaced as in the script, where that is safe.
pub fn print_tokens(tokens: &[TokenWithSpan]) -> String {
    let mut text = String::new();
    let mut previous = None;
    for token in tokens {
        if previous.is_some_and(|previous| needs_space(previous, token)) {
            text.push(' ');
        }
        text += &print_token(&token.token);
        previous = Some(token);
    }
    text
}

/// One token as text.
pub fn print_token(token: &Token) -> String {
    match token {
        Token::SingleQuotedString(text) => string_literal(text),
        // In this kind of string alone, a backslash escapes.
        Token::HexStringLiteral(digits) => {
            format!("X{}", string_literal(&digits.replace('\\', r"\\")))
        }
        Token::Word(Word {
            value,
            quote_style: Some(_),
            keyword: _,
        }) => quoted(value),
        other => other.to_string(),
    }
}

fn needs_space(left: &TokenWithSpan, right: &TokenWithSpan) -> bool {
    if is_space(&left.token) {
        return false;
    }
    if is_space(&right.token) {
        return is_comment(&right.token) && is_operator(&left.token);
    }
    !were_touching(left.span, right.span) || !can_touch(&left.token, &right.token)
}

/// The tokens of one variable's value all have the variable's place.
fn were_touching(left: Span, right: Span) -> bool {
    left != Span::empty() && (left.end == right.start || left == right)
}

/// Whether two tokens are sure to stay two with nothing between them.
fn can_touch(left: &Token, right: &Token) -> bool {
    if is_punctuation(left) || is_punctuation(right) {
        return true;
    }
    match (left, right) {
        (Token::Word(_), Token::Period) | (Token::Period, Token::Word(_) | Token::Mul) => true,
        (Token::Number(_, _), Token::Word(unit)) => !unit.value.starts_with(NUMBER_LETTERS),
        _ => (is_operator(left) && is_operand(right)) || (is_operand(left) && is_operator(right)),
    }
}

fn is_punctuation(token: &Token) -> bool {
    is_opening(token) || is_closing(token) || *token == Token::Comma
}

fn is_operand(token: &Token) -> bool {
    matches!(
        token,
        Token::Word(_) | Token::Number(_, _) | Token::SingleQuotedString(_)
    )
}

fn is_operator(token: &Token) -> bool {
    let is_operator_character = |letter| OPERATOR_CHARACTERS.contains(letter);
    !is_operand(token) && token.to_string().chars().all(is_operator_character)
}

/// The expression as text that parses to the same expression.
pub fn print_expr(expr: &Expr) -> String {
    let mut expr = expr.clone();
    let ControlFlow::Continue(()) = expr.visit(&mut Preprinter);
    expr.to_string()
}

/// Replaces each part of a tree that `Display` could get wrong with one that it prints verbatim.
struct Preprinter;

impl VisitorMut for Preprinter {
    type Break = Infallible;

    fn pre_visit_value(&mut self, literal: &mut ValueWithSpan) -> ControlFlow<Infallible> {
        let token = match &literal.value {
            Value::SingleQuotedString(text) => Token::SingleQuotedString(text.clone()),
            Value::HexStringLiteral(digits) => Token::HexStringLiteral(digits.clone()),
            _ => return ControlFlow::Continue(()),
        };
        literal.value = Value::Placeholder(print_token(&token));
        ControlFlow::Continue(())
    }

    fn pre_visit_ident(&mut self, name: &mut Ident) -> ControlFlow<Infallible> {
        let token = match name.quote_style {
            Some('\'') => Token::SingleQuotedString(name.value.clone()),
            quote => Token::make_word(&name.value, quote),
        };
        *name = Ident::new(print_token(&token));
        ControlFlow::Continue(())
    }

    /// The two signs of `- -1` would be printed as the start of a comment.
    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<Infallible> {
        if let Expr::UnaryOp { op: _, expr: inner } = expr
            && matches!(**inner, Expr::UnaryOp { op: _, expr: _ })
        {
            **inner = Expr::Nested(inner.clone());
        }
        ControlFlow::Continue(())
    }
}
