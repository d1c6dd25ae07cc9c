//! The statements that only HiveQL has, and those that mean something else there.

use sqlparser::ast::Ident;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::cursor::{
    accept, accept_any, accept_before, dotted_name, expect, name, next_is, path_after,
    query_or_table, string_after,
};
use super::partitions::{optional_partition, partition_condition, partition_values};
use crate::syntax::builder::TokenBuilder;
use crate::syntax::printer::print_tokens;
use crate::syntax::statement::{HiveStatement, Statement, TableAction};
use crate::syntax::tokens::is_word;
use crate::{Error, Result, Span};

/// The forms of `DESCRIBE` that show more in Hive, and the same as the plain one here.
const LONG_DESCRIBES: [&str; 4] = [
    "describe formatted",
    "describe extended",
    "desc formatted",
    "desc extended",
];

/// Reads a statement if it is one of these. `None` leaves the parser where it was.
pub fn statement(parser: &mut Parser) -> Result<Option<Statement>> {
    for phrase in LONG_DESCRIBES {
        // With nothing after it, the second word is the table.
        if accept_before(parser, phrase, |next| *next != Token::EOF) {
            return Ok(Some(Statement::Describe(query_or_table(parser)?)));
        }
    }
    let statement = if accept(parser, "set") {
        set(parser)?
    } else if accept(parser, "add") {
        add_files(parser)?
    } else if accept(parser, "use") {
        use_database(parser)?
    } else if accept_any(parser, &["create database", "create schema"]) {
        create_database(parser)?
    } else if accept_any(parser, &["drop database", "drop schema"]) {
        drop_database(parser)?
    } else if accept_any(parser, &["show databases", "show schemas"]) {
        HiveStatement::ShowDatabases
    } else if accept_any(parser, &["analyze table", "reset", "refresh"]) {
        skip_rest(parser);
        HiveStatement::Nothing
    } else if accept(parser, "load data") {
        load_data(parser)?
    } else if accept(parser, "alter table") {
        on_table(parser, alter_table)?
    } else if accept(parser, "msck") {
        accept(parser, "repair");
        expect(parser, "TABLE")?;
        on_table(parser, |_| Ok(TableAction::Repair))?
    } else if accept(parser, "show partitions") {
        on_table(parser, |parser| {
            chosen_partitions(parser).map(TableAction::ShowPartitions)
        })?
    } else if accept_any(parser, &["truncate table", "truncate"]) {
        on_table(parser, |parser| {
            chosen_partitions(parser).map(TableAction::Truncate)
        })?
    } else {
        return Ok(None);
    };
    Ok(Some(Statement::Hive(statement)))
}

fn skip_rest(parser: &mut Parser) {
    while !next_is(parser, &Token::EOF) {
        parser.advance_token();
    }
}

/// `SET name=value` or `SET TIME ZONE 'zone'`. The lexer gives what follows `SET` as one string.
/// Without a value, Hive would only print the setting.
fn set(parser: &mut Parser) -> Result<HiveStatement> {
    if next_is(parser, &Token::EOF) {
        return Ok(HiveStatement::Nothing);
    }
    let place = parser.peek_token_ref().span;
    let text = parser.parse_literal_string()?;
    if let Some((start, zone)) = text.split_at_checked("time zone".len())
        && start.eq_ignore_ascii_case("time zone")
    {
        let zone = zone.trim().trim_matches('\'');
        return Ok(setting("hive.local.time.zone", zone, place));
    }
    match text.split_once('=') {
        Some((name, value)) => Ok(setting(name, value, place)),
        None => Ok(HiveStatement::Nothing),
    }
}

fn setting(name: &str, value: &str, place: Span) -> HiveStatement {
    HiveStatement::Set {
        name: Ident::with_span(place, name.trim().to_lowercase()),
        value: value.trim().to_owned(),
    }
}

/// `ADD FILE[S] path ...`. The lexer gives what follows `ADD` as one string.
fn add_files(parser: &mut Parser) -> Result<HiveStatement> {
    let place = parser.peek_token_ref().span;
    let text = parser.parse_literal_string()?;
    let mut words = text.split_whitespace();
    let kind = words.next().unwrap_or_default().to_lowercase();
    if kind != "file" && kind != "files" {
        return Err(Error::invalid("ADD takes FILE and paths").at(|| place));
    }
    let paths = words.map(|path| path.trim_matches(['\'', '"']).to_owned());
    Ok(HiveStatement::AddFiles(paths.collect()))
}

/// `USE name`
fn use_database(parser: &mut Parser) -> Result<HiveStatement> {
    let database = name(parser)?.value;
    if database.eq_ignore_ascii_case("default") {
        return Ok(HiveStatement::Use(None));
    }
    Ok(HiveStatement::Use(Some(database)))
}

/// `CREATE DATABASE [IF NOT EXISTS] name ...`. A database is only the start of its tables' names, so
/// there is nothing to create, and nowhere to keep a location.
fn create_database(parser: &mut Parser) -> Result<HiveStatement> {
    accept(parser, "if not exists");
    name(parser)?;
    while !next_is(parser, &Token::EOF) {
        let next = parser.next_token();
        if is_word(&next.token, "location") {
            let error = Error::unsupported("a database's LOCATION").at(|| next.span);
            return Err(error.hint("give each table its own"));
        }
    }
    Ok(HiveStatement::Nothing)
}

/// `DROP DATABASE [IF EXISTS] name [RESTRICT | CASCADE]`
fn drop_database(parser: &mut Parser) -> Result<HiveStatement> {
    accept(parser, "if exists");
    let name = name(parser)?;
    let cascade = !accept(parser, "restrict") && accept(parser, "cascade");
    Ok(HiveStatement::DropDatabase { name, cascade })
}

/// `LOAD DATA [LOCAL] INPATH 'path' [OVERWRITE] INTO TABLE name [PARTITION (...)]`
fn load_data(parser: &mut Parser) -> Result<HiveStatement> {
    let Some(path) = path_after(parser, "inpath")? else {
        return Err(Error::invalid("LOAD DATA takes INPATH and a path"));
    };
    let overwrite = accept(parser, "overwrite");
    expect(parser, "INTO TABLE")?;
    on_table(parser, |parser| {
        Ok(TableAction::Load {
            path,
            overwrite,
            partition: optional_partition(parser)?,
        })
    })
}

/// Reads a table's name, and then what is to be done with it.
fn on_table(
    parser: &mut Parser,
    read_action: impl FnOnce(&mut Parser) -> Result<TableAction>,
) -> Result<HiveStatement> {
    let table = dotted_name(parser)?;
    let action = read_action(parser)?;
    Ok(HiveStatement::OnTable { table, action })
}

/// `[PARTITION (condition, ...)]`, as the text of a condition. Without the clause, all are chosen.
fn chosen_partitions(parser: &mut Parser) -> Result<String> {
    if !accept(parser, "partition") {
        return Ok("true".to_owned());
    }
    Ok(print_tokens(&partition_condition(parser)?))
}

/// What follows `ALTER TABLE name`.
fn alter_table(parser: &mut Parser) -> Result<TableAction> {
    let place = parser.peek_token_ref().span;
    let action = if accept(parser, "recover partitions") {
        Some(TableAction::Repair)
    } else if accept(parser, "add") {
        add_partitions(parser)?
    } else if accept(parser, "drop") {
        drop_partitions(parser)?
    } else {
        None
    };
    action.ok_or_else(|| {
        let error = Error::unsupported("this ALTER TABLE").at(|| place);
        error.hint("it can ADD, DROP and RECOVER partitions")
    })
}

/// `[IF NOT EXISTS] PARTITION (...) [LOCATION 'path'] ...`. `None` if something else is added.
fn add_partitions(parser: &mut Parser) -> Result<Option<TableAction>> {
    let if_not_exists = accept(parser, "if not exists");
    let mut partitions = vec![];
    while accept_next_partition(parser) {
        let values = partition_values(parser)?;
        let location = string_after(parser, "location")?;
        partitions.push((values, location));
    }
    if partitions.is_empty() {
        return Ok(None);
    }
    Ok(Some(TableAction::AddPartitions {
        partitions,
        if_not_exists,
    }))
}

/// `[IF EXISTS] PARTITION (...), ... [PURGE]`. `None` if something else is dropped.
fn drop_partitions(parser: &mut Parser) -> Result<Option<TableAction>> {
    accept(parser, "if exists");
    let mut conditions = vec![];
    while accept_next_partition(parser) {
        conditions.push(partition_condition(parser)?);
    }
    accept(parser, "purge");
    if conditions.is_empty() {
        return Ok(None);
    }
    let any = TokenBuilder::default().separated("OR", conditions).finish();
    Ok(Some(TableAction::DropPartitions(print_tokens(&any))))
}

/// `[,] PARTITION`
fn accept_next_partition(parser: &mut Parser) -> bool {
    let _optional = parser.consume_token(&Token::Comma);
    accept(parser, "partition")
}
