//! The part of `CREATE TABLE` after the table's name: its columns, constraints and layout.

use sqlparser::ast::Ident;
use sqlparser::dialect::{Dialect as _, Precedence};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::cursor::{
    accept, accept_any, accept_before, dotted_name, expect, expression_tokens, is_string, name,
    optional_list, parenthesized, peek, skip_comment, string_after, tokens_since,
};
use super::storage::{complete_for_hive, storage_clause};
use crate::syntax::builder::quoted_name;
use crate::syntax::grammar::Grammar;
use crate::syntax::language::Dialect;
use crate::syntax::printer::print_tokens;
use crate::syntax::statement::{ColumnDefinition, Conflict, Constraint, CreateTable};
use crate::syntax::type_names::{DeclaredType, resolve_type};
use crate::{Error, Result, Type};

/// What a `CREATE TABLE` says up to the table's name.
pub struct Creation {
    /// The table's name.
    pub name: Ident,
    /// What to do if the name is taken.
    pub conflict: Conflict,
    /// Whether it says `TEMPORARY`.
    pub temporary: bool,
    /// Whether it says `EXTERNAL`.
    pub external: bool,
}

/// `[LIKE table] [(column or constraint, ...)] [clauses in any order] [AS query]`
pub fn create(parser: &mut Parser, creation: Creation, dialect: Dialect) -> Result<CreateTable> {
    let mut table = CreateTable {
        name: creation.name,
        conflict: creation.conflict,
        temporary: creation.temporary,
        external: creation.external,
        columns: vec![],
        constraints: vec![],
        partitioned_by: vec![],
        location: None,
        options: vec![],
        query: None,
        like: None,
    };
    if accept(parser, "like") {
        table.like = Some(dotted_name(parser)?);
    }
    optional_list(parser, |parser| element(parser, &mut table))?;
    while layout_clause(parser, &mut table, dialect)? {}

    let takes_model_layout = table.like.is_some() && table.options.is_empty();
    if dialect == Dialect::Hive && !takes_model_layout {
        complete_for_hive(&mut table.options);
    }
    if accept(parser, "as") {
        table.query = Some(parser.parse_query()?);
    }
    Ok(table)
}

/// Reads one of the clauses that follow the columns, and says whether one came.
fn layout_clause(parser: &mut Parser, table: &mut CreateTable, dialect: Dialect) -> Result<bool> {
    if accept(parser, "partitioned by") {
        if !table.partitioned_by.is_empty() {
            return Err(given_twice("PARTITIONED BY"));
        }
        table.partitioned_by = parenthesized(parser, partition_column)?;
    } else if let Some(location) = string_after(parser, "location")? {
        if table.location.is_some() {
            return Err(given_twice("LOCATION"));
        }
        table.location = Some(location);
    } else if accept(parser, "clustered by") {
        skip_buckets(parser)?;
    } else if !skip_comment(parser)? {
        return storage_clause(parser, &mut table.options, dialect);
    }
    Ok(true)
}

fn given_twice(clause: &str) -> Error {
    Error::invalid(format!("{clause} is given twice"))
}

/// `name [type] [COMMENT 'text']`
fn partition_column(parser: &mut Parser) -> Result<(Ident, Option<Type>)> {
    let column = name(parser)?;
    let mut ty = None;
    if matches!(peek(parser, 0), Token::Word(_)) && !is_string(peek(parser, 1)) {
        ty = Some(resolve_type(&parser.parse_data_type()?)?);
    }
    skip_comment(parser)?;
    Ok((column, ty))
}

/// `(column, ...) [SORTED BY (...)] INTO n BUCKETS`, which changes no result.
fn skip_buckets(parser: &mut Parser) -> Result<()> {
    parenthesized(parser, name)?;
    if accept(parser, "sorted by") {
        parenthesized(parser, |parser| Ok(parser.parse_order_by_expr()?))?;
    }
    expect(parser, "INTO")?;
    parser.parse_literal_uint()?;
    expect(parser, "BUCKETS")
}

/// A constraint on the table, or a column with its own constraints.
fn element(parser: &mut Parser, table: &mut CreateTable) -> Result<()> {
    // A constraint's name is of use only to `ALTER TABLE`, so it is not kept.
    let is_named_constraint = accept(parser, "constraint");
    if is_named_constraint {
        name(parser)?;
    }
    if let Some(constraints) = constraint(parser, None)? {
        table.constraints.extend(constraints);
        return Ok(());
    }
    if is_named_constraint {
        let expected = "PRIMARY KEY, UNIQUE or CHECK";
        return Ok(parser.expected_ref(expected, parser.peek_token_ref())?);
    }
    let column = column(parser, &mut table.constraints)?;
    table.columns.push(column);
    Ok(())
}

/// `name type`, and then a default, a comment and constraints in any order.
fn column(parser: &mut Parser, constraints: &mut Vec<Constraint>) -> Result<ColumnDefinition> {
    let column_name = name(parser)?.value;
    let declared = DeclaredType::resolve(&parser.parse_data_type()?)?;
    if let Some(condition) = declared.condition(&column_name) {
        constraints.push(Constraint::Check(condition));
    }
    let mut column = ColumnDefinition::new(column_name, declared.ty);
    loop {
        if accept(parser, "default") {
            if column.default.is_some() {
                return Err(given_twice("DEFAULT"));
            }
            column.default = Some(default_value(parser)?);
        } else if let Some(more) = constraint(parser, Some(&column.name))? {
            constraints.extend(more);
        } else if !accept(parser, "null") && !skip_comment(parser)? {
            return Ok(column);
        }
    }
}

/// The text of a default. It takes only operators that bind tighter than a comparison, because the
/// parser would otherwise read `DEFAULT 0 NOT NULL` as a test of whether 0 is not null.
fn default_value(parser: &mut Parser) -> Result<String> {
    let start = parser.index();
    parser.parse_subexpr(Grammar.prec_value(Precedence::Eq))?;
    Ok(print_tokens(&tokens_since(parser, start)))
}

/// Reads a constraint if one comes next, and gives the rules that it amounts to. `column` is the
/// one that it is written beside, if any.
fn constraint(parser: &mut Parser, column: Option<&str>) -> Result<Option<Vec<Constraint>>> {
    if accept(parser, "primary key") {
        let key = key_columns(parser, column)?;
        let mut rules: Vec<Constraint> = key.iter().map(|column| not_null(column)).collect();
        rules.push(Constraint::Unique(key));
        return Ok(Some(rules));
    }
    if accept(parser, "unique") {
        let key = key_columns(parser, column)?;
        return Ok(Some(vec![Constraint::Unique(key)]));
    }
    if let Some(column) = column
        && accept(parser, "not null")
    {
        return Ok(Some(vec![not_null(column)]));
    }
    if accept_before(parser, "check", |next| *next == Token::LParen) {
        parser.expect_token(&Token::LParen)?;
        let condition = expression_tokens(parser)?;
        parser.expect_token(&Token::RParen)?;
        return Ok(Some(vec![Constraint::Check(print_tokens(&condition))]));
    }
    if accept_any(parser, &["foreign key", "references"]) {
        return Err(Error::unsupported("a foreign key").hint("check the rule with ASSERT"));
    }
    Ok(None)
}

/// The column that a key is written beside, or else the list that follows.
fn key_columns(parser: &mut Parser, column: Option<&str>) -> Result<Vec<String>> {
    if let Some(column) = column {
        return Ok(vec![column.to_owned()]);
    }
    let columns = parenthesized(parser, name)?;
    Ok(columns.into_iter().map(|column| column.value).collect())
}

fn not_null(column: &str) -> Constraint {
    let condition = quoted_name(column).sql("IS NOT NULL").finish();
    Constraint::Check(print_tokens(&condition))
}
