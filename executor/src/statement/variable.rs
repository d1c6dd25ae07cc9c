//! `SET VARIABLE`: gives `${name}` the value of an expression, as text.

use mrsql_base::{Error, Result};
use mrsql_column::spell::Speller;
use mrsql_column::{data_type, from_values};
use mrsql_planner::Value;
use mrsql_planner::syntax::ast::{self, Ident};

use super::effect::Effect;
use crate::queries::Queries;
use crate::write::Writer;

pub fn set_variable(writer: Writer, name: &Ident, expr: &ast::Expr) -> Result<Effect> {
    let execution = writer.queries.execution;
    let mut value = text_of(writer.queries, expr)?;
    if let Some(mut receipts) = writer.receipts() {
        value = receipts.variable(execution.sql, &execution.provenance(), value)?;
    }
    Ok(Effect::Variable {
        name: name.value.to_lowercase(),
        value,
    })
}

fn text_of(queries: Queries, expr: &ast::Expr) -> Result<String> {
    let execution = queries.execution;
    let constant = execution.attempts(|| queries.constant(expr))?;
    match constant.as_literal() {
        // Under `--check`, a table that the script fills is empty.
        Some(Value::Null) | None if queries.is_checking() => Ok("NULL".to_owned()),
        Some(Value::Null) | None => {
            let error = Error::value("a variable cannot be NULL");
            Err(error.with_hint("give it a value with coalesce"))
        }
        Some(value) => {
            let column = from_values([value], &data_type(&constant.ty))?;
            Ok(Speller::new(&column, &constant.ty, &execution.clock).text(0))
        }
    }
}
