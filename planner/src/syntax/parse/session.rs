//! The statements that steer a script and touch no table: `SET`, `RESET` and `ASSERT`.

use sqlparser::ast::{Expr, Ident};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::cursor::{
    accept, accept_before, dotted_name, expect, is_query_word, next_is, peek, string_after,
    tokens_since,
};
use crate::Result;
use crate::syntax::printer::print_tokens;
use crate::syntax::statement::Statement;
use crate::syntax::tree::select_value;

/// `SET name = value`, `SET TIME ZONE value`, `SET VARIABLE name = expression` or
/// `SET hivevar:name = expression`
pub fn set(parser: &mut Parser) -> Result<Statement> {
    if accept(parser, "time zone") {
        let _optional = parser.consume_token(&Token::Eq);
        let name = Ident::new("timezone");
        let value = setting_value(parser)?;
        return Ok(Statement::Set { name, value });
    }
    if accept_before(parser, "hivevar", |next| *next == Token::Colon) {
        parser.advance_token();
        return set_variable(parser);
    }
    if accept(parser, "variable") {
        return set_variable(parser);
    }
    let name = assigned_name(parser)?;
    let value = setting_value(parser)?;
    Ok(Statement::Set { name, value })
}

fn set_variable(parser: &mut Parser) -> Result<Statement> {
    let name = assigned_name(parser)?;
    let value = parser.parse_expr()?;
    Ok(Statement::SetVariable { name, value })
}

/// `name =` or `name TO`
fn assigned_name(parser: &mut Parser) -> Result<Ident> {
    let name = dotted_name(parser)?;
    if !parser.consume_token(&Token::Eq) {
        expect(parser, "TO")?;
    }
    Ok(name)
}

/// The rest of the statement as one text, or `None` for `DEFAULT`. It needs no quotes: `256MB`,
/// `0.8` and `Europe/Lisbon` are all taken as written.
fn setting_value(parser: &mut Parser) -> Result<Option<String>> {
    if next_is(parser, &Token::EOF) {
        return Ok(parser.expected_ref("a value", parser.peek_token_ref())?);
    }
    let mut value = String::new();
    while !next_is(parser, &Token::EOF) {
        match parser.next_token().token {
            Token::SingleQuotedString(text) => value += &text,
            Token::Word(word) => value += &word.value,
            other => value += &other.to_string(),
        }
    }
    if value.eq_ignore_ascii_case("default") {
        return Ok(None);
    }
    Ok(Some(value))
}

/// `RESET name`
pub fn reset(parser: &mut Parser) -> Result<Statement> {
    let name = dotted_name(parser)?;
    Ok(Statement::Set { name, value: None })
}

/// `ASSERT query | condition [AS 'message']`. Without a message, the assertion is its own.
pub fn assert(parser: &mut Parser) -> Result<Statement> {
    let start = parser.index();
    let place = parser.peek_token_ref().span;
    let query = if is_query_word(peek(parser, 0)) {
        parser.parse_query()?
    } else {
        match parser.parse_expr()? {
            Expr::Subquery(query) => query,
            condition => {
                let holds = Expr::IsTrue(Box::new(Expr::Nested(Box::new(condition))));
                select_value(holds, Ident::with_span(place, "holds"))
            }
        }
    };
    let assertion = print_tokens(&tokens_since(parser, start));
    let message = string_after(parser, "as")?.unwrap_or(assertion);
    Ok(Statement::Assert { query, message })
}
