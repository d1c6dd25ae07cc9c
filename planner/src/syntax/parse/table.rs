//! `CREATE TABLE` and `INSERT`.

use sqlparser::ast::{Expr, Ident, Value};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::storage::{complete_for_hive, storage_clause};
use super::{accept, dotted_name, expect, name, parenthesized, path_after, starts_query, text_of};
use crate::names::quoted;
use crate::syntax::{Dialect, resolve_type, statement::*};
use crate::{Error, Result};

pub fn create(
    parser: &mut Parser,
    name: Ident,
    conflict: Conflict,
    temporary: bool,
    external: bool,
    dialect: Dialect,
) -> Result<CreateTable> {
    let (columns, constraints, partitioned_by, options) = (vec![], vec![], vec![], vec![]);
    let mut table = CreateTable {
        name,
        conflict,
        temporary,
        external,
        columns,
        constraints,
        partitioned_by,
        location: None,
        options,
        query: None,
        like: if accept(parser, "like") {
            Some(dotted_name(parser)?)
        } else {
            None
        },
    };
    if parser.peek_token_ref().token == Token::LParen {
        parenthesized(parser, |parser| element(parser, &mut table))?;
    }
    loop {
        if accept(parser, "partitioned by") {
            table.partitioned_by = parenthesized(parser, partition_column)?;
        } else if accept(parser, "location") {
            table.location = Some(parser.parse_literal_string()?);
        } else if !skip_comment(parser)?
            && !skip_buckets(parser)?
            && !storage_clause(parser, &mut table.options, dialect)?
        {
            break;
        }
    }
    if dialect == Dialect::Hive && (table.like.is_none() || !table.options.is_empty()) {
        complete_for_hive(&mut table.options);
    }
    if accept(parser, "as") {
        table.query = Some(parser.parse_query()?);
    }
    Ok(table)
}

pub fn skip_comment(parser: &mut Parser) -> Result<bool> {
    Ok(accept(parser, "comment") && parser.parse_literal_string().map(|_| true)?)
}

fn partition_column(parser: &mut Parser) -> Result<(Ident, Option<crate::Type>)> {
    let column = name(parser)?;
    let typed = matches!(parser.peek_token_ref().token, Token::Word(_));
    let ty = if typed {
        Some(resolve_type(&parser.parse_data_type()?)?)
    } else {
        None
    };
    skip_comment(parser)?;
    Ok((column, ty))
}

/// `CLUSTERED BY (...) [SORTED BY (...)] INTO n BUCKETS`, which changes no result.
fn skip_buckets(parser: &mut Parser) -> Result<bool> {
    if !accept(parser, "clustered by") {
        return Ok(false);
    }
    parenthesized(parser, name)?;
    if accept(parser, "sorted by") {
        parenthesized(parser, |parser| Ok(parser.parse_order_by_expr()?))?;
    }
    expect(parser, "INTO")?;
    parser.parse_literal_uint()?;
    expect(parser, "BUCKETS").map(|()| true)
}

/// A column with its constraints, or a constraint on the table.
fn element(parser: &mut Parser, table: &mut CreateTable) -> Result<()> {
    if accept(parser, "constraint") {
        name(parser)?;
    }
    if constraint(parser, None, &mut table.constraints)? {
        return Ok(());
    }
    let mut column = ColumnDefinition::new(
        name(parser)?.value,
        resolve_type(&parser.parse_data_type()?)?,
    );
    loop {
        if accept(parser, "default") {
            // Stops short of a following NOT NULL, which would otherwise read as a test.
            column.default = Some(text_of(parser, |parser| Ok(parser.parse_subexpr(20)?))?);
        } else if !accept(parser, "null")
            && !skip_comment(parser)?
            && !constraint(parser, Some(&column.name), &mut table.constraints)?
        {
            table.columns.push(column);
            return Ok(());
        }
    }
}

fn constraint(
    parser: &mut Parser,
    column: Option<&str>,
    all: &mut Vec<Constraint>,
) -> Result<bool> {
    let not_null = |column: &str| Constraint::Check(format!("{} IS NOT NULL", quoted(column)));
    let primary = accept(parser, "primary key");
    if primary || accept(parser, "unique") {
        let columns = match column {
            Some(column) => vec![column.to_owned()],
            None => parenthesized(parser, |parser| Ok(name(parser)?.value))?,
        };
        all.extend(
            columns
                .iter()
                .filter(|_| primary)
                .map(|column| not_null(column)),
        );
        all.push(Constraint::Unique(columns));
    } else if let Some(column) = column.filter(|_| accept(parser, "not null")) {
        all.push(not_null(column));
    } else if parser.peek_nth_token_ref(1).token == Token::LParen && accept(parser, "check") {
        let conditions = parenthesized(parser, |parser| {
            text_of(parser, |parser| Ok(parser.parse_expr()?))
        })?;
        all.extend(conditions.into_iter().map(Constraint::Check));
    } else if accept(parser, "foreign key") || accept(parser, "references") {
        return Err(Error::unsupported("a foreign key").hint("check the rule with ASSERT"));
    } else {
        return Ok(false);
    }
    Ok(true)
}

pub fn partition_values(parser: &mut Parser) -> Result<PartitionValues> {
    parenthesized(parser, |parser| {
        Ok((
            name(parser)?,
            if parser.consume_token(&Token::Eq) {
                Some(parser.parse_expr()?)
            } else {
                None
            },
        ))
    })
}

pub fn insert(parser: &mut Parser, dialect: Dialect) -> Result<Statement> {
    let overwrite = accept(parser, "overwrite");
    if !overwrite {
        expect(parser, "INTO")?;
    } else if let Some(path) = path_after(parser, "directory")? {
        let mut options = vec![(Ident::new("overwrite"), Expr::value(Value::Boolean(true)))];
        while storage_clause(parser, &mut options, dialect)? {}
        if dialect == Dialect::Hive {
            complete_for_hive(&mut options);
        }
        options.push((Ident::new("directory"), Expr::value(Value::Boolean(true))));
        return Ok(Statement::Copy {
            query: parser.parse_query()?,
            path,
            options,
        });
    }
    accept(parser, "table");
    let table = dotted_name(parser)?;
    let partition = if accept(parser, "partition") {
        partition_values(parser)?
    } else {
        vec![]
    };
    if accept(parser, "if not exists") {
        return Err(Error::unsupported("IF NOT EXISTS in an INSERT"));
    }
    let columns = if accept(parser, "by name") {
        InsertColumns::ByName
    } else if accept(parser, "by position") || starts_query(parser) {
        InsertColumns::InOrder
    } else {
        InsertColumns::Listed(parenthesized(parser, name)?)
    };
    Ok(Statement::Insert(Insert {
        table,
        overwrite,
        partition,
        columns,
        query: parser.parse_query()?,
    }))
}
