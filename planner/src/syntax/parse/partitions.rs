//! The `PARTITION (...)` clause, which either gives values or chooses among partitions.

use sqlparser::ast::{Expr, Ident};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::cursor::{accept, expression_tokens, name, parenthesized};
use crate::syntax::builder::{TokenBuilder, sql};
use crate::syntax::statement::PartitionValues;
use crate::syntax::tokens::Tokens;
use crate::{Error, Result};

/// `[PARTITION (column [= value], ...)]`
pub fn optional_partition(parser: &mut Parser) -> Result<PartitionValues> {
    if !accept(parser, "partition") {
        return Ok(vec![]);
    }
    partition_values(parser)
}

/// `(column [= value], ...)`
pub fn partition_values(parser: &mut Parser) -> Result<PartitionValues> {
    parenthesized(parser, partition_value)
}

fn partition_value(parser: &mut Parser) -> Result<(Ident, Option<Expr>)> {
    let column = name(parser)?;
    if !parser.consume_token(&Token::Eq) {
        return Ok((column, None));
    }
    Ok((column, Some(parser.parse_expr()?)))
}

/// Reads `(day = 'x', hour < 3)` as the one condition `(day = 'x') AND (hour < 3)`.
pub fn partition_condition(parser: &mut Parser) -> Result<Tokens> {
    let terms = parenthesized(parser, expression_tokens)?;
    if terms.is_empty() {
        return Err(Error::invalid("PARTITION takes a condition"));
    }
    let enclosed = terms
        .iter()
        .map(|term| sql("(").tokens(term).sql(")").finish());
    Ok(TokenBuilder::default().separated("AND", enclosed).finish())
}
