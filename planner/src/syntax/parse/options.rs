//! Lists of options, as `COPY`, `EXPLAIN` and `CREATE TABLE` take them.

use sqlparser::ast::{Array, Expr, Ident, Value};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::cursor::{name, parenthesized, peek};
use crate::Result;
use crate::syntax::statement::Options;
use crate::syntax::tokens::is_any_word;
use crate::syntax::tree::{boolean, string};

/// `(name value, name = value, name => value, name, ...)`
pub fn option_list(parser: &mut Parser) -> Result<Options> {
    parenthesized(parser, option)
}

fn option(parser: &mut Parser) -> Result<(Ident, Expr)> {
    let option = name(parser)?;
    if matches!(peek(parser, 0), Token::Eq | Token::RArrow) {
        parser.advance_token();
    } else if matches!(peek(parser, 0), Token::Comma | Token::RParen) {
        return Ok((option, boolean(true)));
    }
    Ok((option, value(parser)?))
}

/// A bare word is text and parentheses make a list, as in `(FORMAT csv, PARTITION_BY (day, site))`.
fn value(parser: &mut Parser) -> Result<Expr> {
    match peek(parser, 0) {
        Token::LParen => Ok(Expr::Array(Array {
            elem: parenthesized(parser, value)?,
            named: false,
        })),
        word @ Token::Word(_) if !is_any_word(word, &["true", "false"]) => {
            Ok(string(name(parser)?.value))
        }
        _ => Ok(parser.parse_expr()?),
    }
}

/// Whether an option's value is this text, in any letter case.
pub fn is_text(value: &Expr, expected: &str) -> bool {
    let Expr::Value(literal) = value else {
        return false;
    };
    matches!(&literal.value, Value::SingleQuotedString(text) if text.eq_ignore_ascii_case(expected))
}
