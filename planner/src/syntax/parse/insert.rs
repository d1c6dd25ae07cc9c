//! `INSERT`, into a table or into a folder.

use sqlparser::ast::Ident;
use sqlparser::parser::Parser;

use super::cursor::{accept, dotted_name, expect, name, parenthesized, path_after, starts_query};
use super::partitions::optional_partition;
use super::storage::{complete_for_hive, storage_clause};
use crate::syntax::language::Dialect;
use crate::syntax::statement::{Insert, InsertColumns, Statement};
use crate::syntax::tree::boolean;
use crate::{Error, Result};

/// `INSERT INTO | OVERWRITE [TABLE] name [PARTITION (...)] [columns] query`, or
/// `INSERT OVERWRITE [LOCAL] DIRECTORY ...`
pub fn insert(parser: &mut Parser, dialect: Dialect) -> Result<Statement> {
    let overwrite = accept(parser, "overwrite");
    if !overwrite {
        expect(parser, "INTO")?;
    } else if let Some(path) = path_after(parser, "directory")? {
        return overwrite_directory(parser, path, dialect);
    }
    accept(parser, "table");
    let table = dotted_name(parser)?;
    let partition = optional_partition(parser)?;
    if accept(parser, "if not exists") {
        return Err(Error::unsupported("IF NOT EXISTS in an INSERT"));
    }
    let columns = target_columns(parser)?;
    let query = parser.parse_query()?;
    Ok(Statement::Insert(Insert {
        table,
        overwrite,
        partition,
        columns,
        query,
    }))
}

/// `[BY NAME | BY POSITION | (column, ...)]`
fn target_columns(parser: &mut Parser) -> Result<InsertColumns> {
    if accept(parser, "by name") {
        return Ok(InsertColumns::ByName);
    }
    if accept(parser, "by position") || starts_query(parser) {
        return Ok(InsertColumns::InOrder);
    }
    Ok(InsertColumns::Listed(parenthesized(parser, name)?))
}

/// `[storage clauses] query`, as a `COPY` that overwrites a folder.
fn overwrite_directory(parser: &mut Parser, path: String, dialect: Dialect) -> Result<Statement> {
    let mut options = vec![(Ident::new("overwrite"), boolean(true))];
    while storage_clause(parser, &mut options, dialect)? {}
    if dialect == Dialect::Hive {
        complete_for_hive(&mut options);
    }
    options.push((Ident::new("directory"), boolean(true)));
    Ok(Statement::Copy {
        query: parser.parse_query()?,
        path,
        options,
    })
}
