//! The statements that only HiveQL has.

use sqlparser::ast::Ident;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::table::partition_values;
use super::{
    accept, dotted_name, expect, name, parenthesized, path_after, query_or_table, text_of,
};
use crate::syntax::statement::*;
use crate::{Error, Result};

/// `None` leaves the parser where it was.
pub fn statement(parser: &mut Parser) -> Result<Option<Statement>> {
    let mut starts = |forms: &[&str]| forms.iter().any(|words| accept(parser, words));
    let own = if starts(&["set"]) {
        set(parser)?
    } else if starts(&["add"]) {
        let (place, rest) = (parser.peek_token_ref().span, parser.parse_literal_string()?);
        let mut words = rest
            .split_whitespace()
            .map(|word| word.trim_matches(['\'', '"']).to_owned());
        if !words
            .next()
            .is_some_and(|kind| kind.to_lowercase().starts_with("file"))
        {
            return Err(Error::invalid("ADD takes FILE and paths").at(|| place));
        }
        HiveStatement::AddFiles(words.collect())
    } else if starts(&["use"]) {
        HiveStatement::Use(
            Some(name(parser)?.value).filter(|name| !name.eq_ignore_ascii_case("default")),
        )
    } else if starts(&["create database", "create schema"]) {
        accept(parser, "if not exists");
        name(parser)?;
        if let Some(place) = skip_rest(parser, "location") {
            return Err(Error::unsupported("a database's LOCATION")
                .at(|| place)
                .hint("give each table its own"));
        }
        HiveStatement::Nothing
    } else if starts(&["analyze table", "reset", "refresh"]) {
        skip_rest(parser, "");
        HiveStatement::Nothing
    } else if starts(&["drop database", "drop schema"]) {
        accept(parser, "if exists");
        let name = name(parser)?;
        HiveStatement::DropDatabase {
            name,
            cascade: !accept(parser, "restrict") && accept(parser, "cascade"),
        }
    } else if starts(&["show databases", "show schemas"]) {
        HiveStatement::ShowDatabases
    } else if starts(&[
        "describe formatted",
        "describe extended",
        "desc formatted",
        "desc extended",
    ]) {
        return Ok(Some(Statement::Describe(query_or_table(parser)?)));
    } else {
        return Ok(on_table(parser)?
            .map(|(table, action)| Statement::Hive(HiveStatement::OnTable { table, action })));
    };
    Ok(Some(Statement::Hive(own)))
}

/// Gives the place of this word, if it is among the rest.
fn skip_rest(parser: &mut Parser, word: &str) -> Option<crate::Span> {
    let rest: Vec<_> = std::iter::repeat_with(|| parser.next_token())
        .take_while(|next| next.token != Token::EOF)
        .collect();
    rest.iter()
        .find(|next| super::is_word(&next.token, word))
        .map(|found| found.span)
}

fn set(parser: &mut Parser) -> Result<HiveStatement> {
    let place = parser.peek_token_ref().span;
    let text = if parser.peek_token_ref().token == Token::EOF {
        String::new()
    } else {
        parser.parse_literal_string()?
    };
    let zone = text
        .to_lowercase()
        .starts_with("time zone")
        .then(|| ("hive.local.time.zone", text[9..].trim().trim_matches('\'')));
    Ok(zone
        .or(text.split_once('='))
        .map_or(HiveStatement::Nothing, |(name, value)| HiveStatement::Set {
            name: Ident::with_span(place, name.trim().to_lowercase()),
            value: value.trim().to_owned(),
        }))
}

fn on_table(parser: &mut Parser) -> Result<Option<(Ident, TableAction)>> {
    Ok(Some(if accept(parser, "alter table") {
        (dotted_name(parser)?, alter(parser)?)
    } else if accept(parser, "msck") {
        accept(parser, "repair");
        expect(parser, "TABLE")?;
        (dotted_name(parser)?, TableAction::Repair)
    } else if accept(parser, "show partitions") {
        let table = dotted_name(parser)?;
        (
            table,
            TableAction::ShowPartitions(if accept(parser, "partition") {
                condition(parser)?
            } else {
                "true".to_owned()
            }),
        )
    } else if accept(parser, "truncate") {
        accept(parser, "table");
        let table = dotted_name(parser)?;
        (
            table,
            TableAction::Truncate(if accept(parser, "partition") {
                condition(parser)?
            } else {
                "true".to_owned()
            }),
        )
    } else if accept(parser, "load data") {
        let missing = || Error::invalid("LOAD DATA takes INPATH and a path");
        let (path, overwrite) = (
            path_after(parser, "inpath")?.ok_or_else(missing)?,
            accept(parser, "overwrite"),
        );
        expect(parser, "INTO TABLE")?;
        let table = dotted_name(parser)?;
        let partition = if accept(parser, "partition") {
            partition_values(parser)?
        } else {
            vec![]
        };
        (
            table,
            TableAction::Load {
                path,
                overwrite,
                partition,
            },
        )
    } else {
        return Ok(None);
    }))
}

/// `(day = 'x', hour < 3)` as one condition.
fn condition(parser: &mut Parser) -> Result<String> {
    Ok(parenthesized(parser, |parser| {
        text_of(parser, |parser| Ok(parser.parse_expr()?))
    })?
    .join(" AND "))
}

fn alter(parser: &mut Parser) -> Result<TableAction> {
    let next_partition = |parser: &mut Parser| {
        let _ = parser.consume_token(&Token::Comma);
        accept(parser, "partition")
    };
    if accept(parser, "recover partitions") {
        return Ok(TableAction::Repair);
    }
    let place = parser.peek_token_ref().span;
    if accept(parser, "add") {
        let (if_not_exists, mut partitions) = (accept(parser, "if not exists"), vec![]);
        while next_partition(parser) {
            let values = partition_values(parser)?;
            partitions.push((
                values,
                if accept(parser, "location") {
                    Some(parser.parse_literal_string()?)
                } else {
                    None
                },
            ));
        }
        if !partitions.is_empty() {
            return Ok(TableAction::AddPartitions {
                partitions,
                if_not_exists,
            });
        }
    } else if accept(parser, "drop") {
        let mut conditions = vec![];
        accept(parser, "if exists");
        while next_partition(parser) {
            conditions.push(condition(parser)?);
        }
        accept(parser, "purge");
        if !conditions.is_empty() {
            return Ok(TableAction::DropPartitions(conditions.join(" OR ")));
        }
    }
    Err(Error::unsupported("this ALTER TABLE")
        .at(|| place)
        .hint("it can ADD, DROP and RECOVER partitions"))
}
