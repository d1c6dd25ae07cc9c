//! Chooses a statement by its first words, and reads the short ones that wrap or name another.

use sqlparser::ast::{Expr, Ident};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::cursor::{
    accept, accept_any, dotted_name, expect, next_is, peek, query_or_table, starts_query,
};
use super::options::{is_text, option_list};
use super::table::Creation;
use super::{copy, hive, insert, session, table, view};
use crate::syntax::language::Dialect;
use crate::syntax::statement::{Conflict, Listing, Statement};
use crate::syntax::tokens::is_word;
use crate::syntax::tree::boolean;
use crate::{Error, Result};

/// The first words that are offered in place of an unknown one.
const FIRST_WORDS: [&str; 14] = [
    "SELECT",
    "WITH",
    "FROM",
    "VALUES",
    "COPY",
    "CREATE",
    "INSERT",
    "DROP",
    "EXPLAIN",
    "DESCRIBE",
    "SUMMARIZE",
    "SHOW",
    "SET",
    "ASSERT",
];

/// Reads a statement.
pub fn statement(parser: &mut Parser, dialect: Dialect) -> Result<Statement> {
    if dialect == Dialect::Hive
        && let Some(statement) = hive::statement(parser)?
    {
        return Ok(statement);
    }
    if starts_query(parser) {
        return Ok(Statement::Query(parser.parse_query()?));
    }
    let first = parser.next_token();
    let word = first.token.to_string();
    match word.to_lowercase().as_str() {
        "explain" => explain(parser, dialect),
        "describe" | "desc" => Ok(Statement::Describe(query_or_table(parser)?)),
        "summarize" => Ok(Statement::Summarize(query_or_table(parser)?)),
        "table" => Ok(Statement::Query(query_or_table(parser)?)),
        "show" => show(parser),
        "copy" => copy::copy(parser),
        "create" => create(parser, dialect),
        "insert" => insert::insert(parser, dialect),
        "drop" => drop(parser, dialect),
        "set" => session::set(parser),
        "reset" => session::reset(parser),
        "assert" => session::assert(parser),
        "update" | "delete" | "merge" | "alter" | "truncate" | "begin" | "commit" | "rollback" => {
            let error = Error::unsupported(word.to_uppercase()).at(|| first.span);
            Err(error.hint(
                "a table is changed as a whole: use INSERT OVERWRITE or CREATE OR REPLACE TABLE",
            ))
        }
        _ => Err(Error::unknown("statement", &word, FIRST_WORDS).at(|| first.span)),
    }
}

/// `EXPLAIN [ANALYZE] [(option, ...)] statement`
fn explain(parser: &mut Parser, dialect: Dialect) -> Result<Statement> {
    let mut analyze = accept_any(parser, &["analyze", "analyse"]);
    let mut json = false;
    if next_is(parser, &Token::LParen) && !starts_query(parser) {
        for (option, value) in option_list(parser)? {
            match explain_option(&option, &value)? {
                ExplainOption::Analyze => analyze = true,
                ExplainOption::Json => json = true,
                ExplainOption::Text => json = false,
            }
        }
    }
    if is_word(peek(parser, 0), "explain") {
        return Err(Error::invalid("EXPLAIN cannot explain itself"));
    }
    Ok(Statement::Explain {
        analyze,
        json,
        statement: Box::new(statement(parser, dialect)?),
    })
}

enum ExplainOption {
    Analyze,
    Json,
    Text,
}

fn explain_option(option: &Ident, value: &Expr) -> Result<ExplainOption> {
    match option.value.to_lowercase().as_str() {
        "analyze" if *value == boolean(true) => Ok(ExplainOption::Analyze),
        "format" if is_text(value, "json") => Ok(ExplainOption::Json),
        "format" if is_text(value, "text") => Ok(ExplainOption::Text),
        _ => {
            let error = Error::invalid("EXPLAIN takes ANALYZE, FORMAT json or FORMAT text");
            Err(error.at(|| option.span))
        }
    }
}

/// `SHOW [ALL] TABLES | SETTINGS | FUNCTIONS`. To show anything else is to describe it.
fn show(parser: &mut Parser) -> Result<Statement> {
    accept(parser, "all");
    let listing = if accept(parser, "tables") {
        Listing::Tables
    } else if accept(parser, "settings") {
        Listing::Settings
    } else if accept(parser, "functions") {
        Listing::Functions
    } else {
        return Ok(Statement::Describe(query_or_table(parser)?));
    };
    Ok(Statement::Show(listing))
}

/// `CREATE [OR REPLACE] [TEMPORARY] [EXTERNAL] TABLE | VIEW [IF NOT EXISTS] name ...`
fn create(parser: &mut Parser, dialect: Dialect) -> Result<Statement> {
    let replace = accept(parser, "or replace");
    let temporary = accept_any(parser, &["temp", "temporary"]);
    let external = accept(parser, "external");
    let is_view = !external && accept(parser, "view");
    if !is_view {
        expect(parser, "TABLE")?;
    }
    let keep = accept(parser, "if not exists");
    if replace && keep {
        return Err(Error::invalid(
            "OR REPLACE and IF NOT EXISTS contradict each other",
        ));
    }
    let conflict = if replace {
        Conflict::Replace
    } else if keep {
        Conflict::Keep
    } else {
        Conflict::Fail
    };
    let name = dotted_name(parser)?;

    if is_view {
        return Ok(Statement::CreateView {
            name,
            query: view::query_text(parser)?,
            conflict,
            temporary,
        });
    }
    let creation = Creation {
        name,
        conflict,
        temporary,
        external,
    };
    let table = table::create(parser, creation, dialect)?;
    Ok(Statement::CreateTable(table))
}

/// `DROP TABLE | VIEW [IF EXISTS] name, ... [PURGE]`
fn drop(parser: &mut Parser, dialect: Dialect) -> Result<Statement> {
    let view = accept(parser, "view");
    if !view {
        expect(parser, "TABLE")?;
    }
    // Hive never minds an unknown name here.
    let if_exists = accept(parser, "if exists") || dialect == Dialect::Hive;
    let mut names = vec![dotted_name(parser)?];
    while parser.consume_token(&Token::Comma) {
        names.push(dotted_name(parser)?);
    }
    // PURGE skips Hive's trash, and there is none here.
    accept(parser, "purge");
    Ok(Statement::Drop {
        view,
        names,
        if_exists,
    })
}
