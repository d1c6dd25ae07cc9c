//! Runs `sqlparser` over a run of tokens, or over SQL that was stored as text.

use sqlparser::ast::{Expr, Query};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::grammar::Grammar;
use super::language::Dialect;
use super::lexer::tokenize;
use super::limits::{MAX_DEPTH, check_size};
use super::rewrite;
use super::tokens::{Tokens, without_spaces};
use super::type_names::resolve_type;
use crate::{Error, ErrorKind, Result, Span, Type};

/// Parses a stored query. A Hive view is stored in our own spelling too, so no dialect is needed.
pub fn parse_query(text: &str) -> Result<Box<Query>> {
    parse_text(text, |parser| Ok(parser.parse_query()?))
}

/// Parses a stored expression.
pub fn parse_expr(text: &str) -> Result<Expr> {
    parse_text(text, |parser| Ok(parser.parse_expr()?))
}

/// Parses the name of a type, such as `DECIMAL(9, 2)[]`.
pub fn parse_type(text: &str) -> Result<Type> {
    let parsed = parse_text(text, |parser| resolve_type(&parser.parse_data_type()?));
    parsed.map_err(Error::unplaced)
}

fn parse_text<T>(text: &str, parse: impl FnOnce(&mut Parser) -> Result<T>) -> Result<T> {
    let tokens = tokenize(text, Dialect::Mrsql)?;
    parse_tokens(without_spaces(tokens), parse)
}

/// Hands `parse` a parser over these tokens, which are without spaces. It must read them all.
pub fn parse_tokens<T>(tokens: Tokens, parse: impl FnOnce(&mut Parser) -> Result<T>) -> Result<T> {
    check_size(&tokens)?;
    let tokens = rewrite::to_standard_forms(tokens)?;
    let mut parser = Parser::new(&Grammar)
        .with_recursion_limit(MAX_DEPTH)
        .with_tokens_with_locations(tokens);
    parse_to_end(&mut parser, parse).map_err(|error| with_place(error, parser))
}

fn parse_to_end<T>(parser: &mut Parser, parse: impl FnOnce(&mut Parser) -> Result<T>) -> Result<T> {
    let parsed = parse(parser)?;
    let next = parser.peek_token_ref();
    if next.token != Token::EOF {
        return Ok(parser.expected_ref("the end of the statement", next)?);
    }
    Ok(parsed)
}

/// Gives an error a token to underline.
fn with_place(error: Error, parser: Parser) -> Error {
    let tokens_read = parser.index();
    let spans: Vec<Span> = parser
        .into_tokens()
        .iter()
        .map(|token| token.span)
        .collect();
    if !matches!(error.kind(), ErrorKind::Syntax(_)) {
        // One of our own errors that has no place yet is about the token that was just read.
        let last_read = spans.iter().take(tokens_read.max(1)).next_back();
        return error.at(|| last_read.copied().unwrap_or(Span::empty()));
    }
    // The parser says only where a token starts, and gives no place for the end of the statement.
    let (kind, reported, _) = error.into_parts();
    let start = reported.map(|span| span.start);
    let token = spans.iter().find(|span| Some(span.start) == start);
    let place = token.or(spans.last()).copied();
    Error::from(kind).at(|| place.unwrap_or(Span::empty()))
}
