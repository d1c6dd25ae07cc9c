//! `COPY`, in both directions.

use sqlparser::ast::{FunctionArg, FunctionArgOperator, Ident, Query};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::cursor::{accept, dotted_name, expect, next_is, starts_query};
use super::options::option_list;
use crate::Result;
use crate::syntax::statement::{Insert, InsertColumns, Options, Statement};
use crate::syntax::tree::{self, positional, select_all, string};

/// `COPY (query) TO ...`, `COPY table TO ...` or `COPY table FROM ...`
pub fn copy(parser: &mut Parser) -> Result<Statement> {
    if starts_query(parser) {
        let query = parser.parse_query()?;
        return copy_to(parser, query);
    }
    let table = dotted_name(parser)?;
    if accept(parser, "from") {
        return copy_from(parser, table);
    }
    let source = Ident::with_quote_and_span('"', table.span, table.value);
    copy_to(parser, select_all(tree::table(source, None)))
}

/// `TO 'path' [options]`
fn copy_to(parser: &mut Parser, query: Box<Query>) -> Result<Statement> {
    expect(parser, "TO")?;
    let path = parser.parse_literal_string()?;
    let options = trailing_options(parser)?;
    Ok(Statement::Copy {
        query,
        path,
        options,
    })
}

/// `'path' [options]`, as `INSERT INTO table SELECT * FROM read_files('path', name => value, ...)`.
fn copy_from(parser: &mut Parser, table: Ident) -> Result<Statement> {
    // An error about the files underlines the path.
    let function = Ident::with_span(parser.peek_token_ref().span, "read_files");
    let path = parser.parse_literal_string()?;
    let mut args = vec![positional(string(path))];
    for (name, value) in trailing_options(parser)? {
        args.push(FunctionArg::Named {
            name,
            arg: value.into(),
            operator: FunctionArgOperator::RightArrow,
        });
    }
    let files = tree::table(function, Some(args));
    Ok(Statement::Insert(Insert {
        table,
        overwrite: false,
        partition: vec![],
        columns: InsertColumns::InOrder,
        query: select_all(files),
    }))
}

/// `[[WITH] (option, ...)]`
fn trailing_options(parser: &mut Parser) -> Result<Options> {
    if accept(parser, "with") || next_is(parser, &Token::LParen) {
        return option_list(parser);
    }
    Ok(vec![])
}
