//! The part of `CREATE VIEW` after the view's name.

use sqlparser::parser::Parser;

use super::cursor::{expect, name, optional_list, skip_comment, tokens_since};
use crate::Result;
use crate::syntax::builder::{quoted_name, sql};
use crate::syntax::printer::print_tokens;
use crate::syntax::tokens::Tokens;

/// Reads `[(column, ...)] AS query`, and gives the text that is stored as the view.
pub fn query_text(parser: &mut Parser) -> Result<String> {
    let columns = optional_list(parser, column_name)?;
    skip_comment(parser)?;
    expect(parser, "AS")?;
    let start = parser.index();
    parser.parse_query()?;
    let query = tokens_since(parser, start);
    if columns.is_empty() {
        return Ok(print_tokens(&query));
    }
    let renamed = sql("SELECT * FROM (")
        .tokens(&query)
        .sql(") AS renamed(")
        .separated(",", columns)
        .sql(")");
    Ok(print_tokens(&renamed.finish()))
}

fn column_name(parser: &mut Parser) -> Result<Tokens> {
    let column = name(parser)?;
    skip_comment(parser)?;
    Ok(quoted_name(&column.value).finish())
}
