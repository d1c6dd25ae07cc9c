//! The small steps that every statement is read with.
//!
//! Words are matched by their spelling, because many of ours are no keywords to `sqlparser`.

use sqlparser::ast::{Ident, Query};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use crate::Result;
use crate::syntax::tokens::{Tokens, is_any_word, is_word};
use crate::syntax::tree::select_all;

/// The token after the next `skipped` ones.
pub fn peek<'a>(parser: &'a Parser, skipped: usize) -> &'a Token {
    &parser.peek_nth_token_ref(skipped).token
}

/// Whether this token comes next.
pub fn next_is(parser: &Parser, token: &Token) -> bool {
    peek(parser, 0) == token
}

/// Reads a phrase such as `"if not exists"`, if all of it comes next.
pub fn accept(parser: &mut Parser, phrase: &str) -> bool {
    let mut words = phrase.split(' ').enumerate();
    if !words.all(|(index, word)| is_word(peek(parser, index), word)) {
        return false;
    }
    for _ in phrase.split(' ') {
        parser.advance_token();
    }
    true
}

/// Reads the first of these phrases that comes next, if one does.
pub fn accept_any(parser: &mut Parser, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| accept(parser, phrase))
}

/// Reads a phrase only if the token after it passes a test. That tells a keyword from a name.
pub fn accept_before(parser: &mut Parser, phrase: &str, test: impl Fn(&Token) -> bool) -> bool {
    let following = peek(parser, phrase.split(' ').count());
    test(following) && accept(parser, phrase)
}

/// Whether the token is a string literal.
pub fn is_string(token: &Token) -> bool {
    matches!(token, Token::SingleQuotedString(_))
}

/// Reads a phrase that must come next. The error shows it as it is given here.
pub fn expect(parser: &mut Parser, phrase: &str) -> Result<()> {
    if accept(parser, phrase) {
        return Ok(());
    }
    Ok(parser.expected_ref(phrase, parser.peek_token_ref())?)
}

/// Whether a query starts with this word.
pub fn is_query_word(token: &Token) -> bool {
    is_any_word(token, &["select", "with", "from", "values"])
}

/// Whether a query comes next, in any number of parentheses.
pub fn starts_query(parser: &Parser) -> bool {
    let mut index = parser.index();
    while parser.token_at(index).token == Token::LParen {
        index += 1;
    }
    is_query_word(&parser.token_at(index).token)
}

/// `(item, ...)`, which may be empty and may end with a comma.
pub fn parenthesized<T>(
    parser: &mut Parser,
    mut item: impl FnMut(&mut Parser) -> Result<T>,
) -> Result<Vec<T>> {
    parser.expect_token(&Token::LParen)?;
    let mut items = vec![];
    while !parser.consume_token(&Token::RParen) {
        items.push(item(parser)?);
        if !next_is(parser, &Token::RParen) {
            parser.expect_token(&Token::Comma)?;
        }
    }
    Ok(items)
}

/// `[(item, ...)]`
pub fn optional_list<T>(
    parser: &mut Parser,
    item: impl FnMut(&mut Parser) -> Result<T>,
) -> Result<Vec<T>> {
    if !next_is(parser, &Token::LParen) {
        return Ok(vec![]);
    }
    parenthesized(parser, item)
}

/// A name, with or without quotes.
pub fn name(parser: &mut Parser) -> Result<Ident> {
    Ok(parser.parse_identifier()?)
}

/// `a.b.c` as one name, which is how the catalog knows a table in a database.
pub fn dotted_name(parser: &mut Parser) -> Result<Ident> {
    let mut whole = name(parser)?;
    while parser.consume_token(&Token::Period) {
        let part = name(parser)?;
        let span = whole.span.union(&part.span);
        whole = Ident::with_span(span, format!("{}.{}", whole.value, part.value));
    }
    Ok(whole)
}

/// `[keyword 'text']`
pub fn string_after(parser: &mut Parser, keyword: &str) -> Result<Option<String>> {
    if !accept(parser, keyword) {
        return Ok(None);
    }
    Ok(Some(parser.parse_literal_string()?))
}

/// `[[LOCAL] keyword 'path']`. `LOCAL` keeps a path on this machine, whatever the file system is.
pub fn path_after(parser: &mut Parser, keyword: &str) -> Result<Option<String>> {
    let is_local = accept_before(parser, &format!("local {keyword}"), is_string);
    if !is_local && !accept_before(parser, keyword, is_string) {
        return Ok(None);
    }
    let path = parser.parse_literal_string()?;
    if is_local && path.starts_with('/') {
        return Ok(Some(format!("file://{path}")));
    }
    Ok(Some(path))
}

/// Reads `COMMENT 'text'` if it comes next, and says whether it did. Comments are not kept.
pub fn skip_comment(parser: &mut Parser) -> Result<bool> {
    Ok(string_after(parser, "comment")?.is_some())
}

/// A query, or a table or path that stands for all its rows.
pub fn query_or_table(parser: &mut Parser) -> Result<Box<Query>> {
    if starts_query(parser) {
        return Ok(parser.parse_query()?);
    }
    accept(parser, "table");
    Ok(select_all(parser.parse_table_factor()?))
}

/// The tokens that the parser has read since its `index()` was `start`.
pub fn tokens_since(parser: &Parser, start: usize) -> Tokens {
    let read = (start..parser.index()).map(|index| parser.token_at(index));
    // The parser can step past the end.
    let present = read.filter(|token| token.token != Token::EOF);
    present.cloned().collect()
}

/// Reads an expression that is to be stored, and gives its tokens.
pub fn expression_tokens(parser: &mut Parser) -> Result<Tokens> {
    let start = parser.index();
    parser.parse_expr()?;
    Ok(tokens_since(parser, start))
}
