//! Parses one statement with `sqlparser`'s public methods.

mod hive;
mod storage;
mod table;

use sqlparser::ast::{Expr, Ident, Query, Value};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::statement::*;
use super::{Dialect, parse_query, spell};
use crate::names::{comma_separated, quoted};
use crate::{Error, Result};

const STATEMENTS: [&str; 14] = [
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
    match first.token.to_string().to_lowercase().as_str() {
        "explain" => explain(parser, dialect),
        "describe" | "desc" => Ok(Statement::Describe(query_or_table(parser)?)),
        "summarize" => Ok(Statement::Summarize(query_or_table(parser)?)),
        "table" => Ok(Statement::Query(query_or_table(parser)?)),
        "show" => show(parser),
        "copy" => copy(parser),
        "create" => create(parser, dialect),
        "insert" => table::insert(parser, dialect),
        "drop" => drop(parser, dialect),
        "set" => set(parser),
        "reset" => Ok(Statement::Set {
            name: dotted_name(parser)?,
            value: None,
        }),
        "assert" => assert(parser),
        name @ ("update" | "delete" | "merge" | "alter" | "truncate" | "begin" | "commit"
        | "rollback") => {
            let error = Error::unsupported(name.to_uppercase()).at(|| first.span);
            Err(error.hint(
                "a table is changed as a whole: use INSERT OVERWRITE or CREATE OR REPLACE TABLE",
            ))
        }
        _ => {
            Err(Error::unknown("statement", &first.token.to_string(), STATEMENTS).at(|| first.span))
        }
    }
}

fn is_word(token: &Token, expected: &str) -> bool {
    matches!(token, Token::Word(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(expected))
}

/// Takes these space-separated words if they come next.
fn accept(parser: &mut Parser, words: &str) -> bool {
    let found = words
        .split(' ')
        .enumerate()
        .all(|(at, word)| is_word(&parser.peek_nth_token_ref(at).token, word));
    if found {
        words.split(' ').for_each(|_| parser.advance_token());
    }
    found
}

fn expect(parser: &mut Parser, words: &str) -> Result<()> {
    if accept(parser, words) {
        Ok(())
    } else {
        Ok(parser.expected_ref(words, parser.peek_token_ref())?)
    }
}

fn is_query_word(token: &Token) -> bool {
    ["select", "with", "from", "values"]
        .iter()
        .any(|word| is_word(token, word))
}

fn starts_query(parser: &Parser) -> bool {
    let mut tokens = (0..).map(|at| &parser.peek_nth_token_ref(at).token);
    tokens
        .find(|token| **token != Token::LParen)
        .is_some_and(is_query_word)
}

/// `(item, ...)`
fn parenthesized<T>(
    parser: &mut Parser,
    mut item: impl FnMut(&mut Parser) -> Result<T>,
) -> Result<Vec<T>> {
    parser.expect_token(&Token::LParen)?;
    let mut items = vec![];
    while !parser.consume_token(&Token::RParen) {
        items.push(item(parser)?);
        if parser.peek_token_ref().token != Token::RParen {
            parser.expect_token(&Token::Comma)?;
        }
    }
    Ok(items)
}

fn name(parser: &mut Parser) -> Result<Ident> {
    Ok(parser.parse_identifier()?)
}

/// `a.b.c` as one name.
fn dotted_name(parser: &mut Parser) -> Result<Ident> {
    let mut whole = name(parser)?;
    while parser.consume_token(&Token::Period) {
        let part = name(parser)?;
        whole = Ident::with_span(
            whole.span.union(&part.span),
            format!("{}.{}", whole.value, part.value),
        );
    }
    Ok(whole)
}

/// `[LOCAL] keyword 'path'`, if that comes next. `LOCAL` keeps the path on this machine.
fn path_after(parser: &mut Parser, keyword: &str) -> Result<Option<String>> {
    let is_local = accept(parser, &format!("local {keyword}"));
    let path = (is_local || accept(parser, keyword))
        .then(|| parser.parse_literal_string())
        .transpose()?;
    Ok(path.map(|path| {
        if is_local && path.starts_with('/') {
            format!("file://{path}")
        } else {
            path
        }
    }))
}

fn text_value(text: impl Into<String>) -> Expr {
    Expr::value(Value::SingleQuotedString(text.into()))
}

fn select_all_from(source: &str) -> Result<Box<Query>> {
    parse_query(&format!("SELECT * FROM {source}"))
}

fn query_or_table(parser: &mut Parser) -> Result<Box<Query>> {
    if starts_query(parser) {
        return Ok(parser.parse_query()?);
    }
    accept(parser, "table");
    let mut query = select_all_from("t")?;
    if let sqlparser::ast::SetExpr::Select(select) = query.body.as_mut() {
        select.from[0].relation = parser.parse_table_factor()?;
    }
    Ok(query)
}

/// `(name value, name = value, name, ...)`. A bare word is text, and words in parentheses are a list.
fn options(parser: &mut Parser) -> Result<Options> {
    fn value(parser: &mut Parser) -> Result<Expr> {
        Ok(match &parser.peek_token_ref().token {
            Token::Comma | Token::RParen => Expr::value(Value::Boolean(true)),
            Token::LParen => Expr::Array(sqlparser::ast::Array {
                elem: parenthesized(parser, value)?,
                named: false,
            }),
            word @ Token::Word(_) if !is_word(word, "true") && !is_word(word, "false") => {
                text_value(name(parser)?.value)
            }
            _ => parser.parse_expr()?,
        })
    }
    parenthesized(parser, |parser| {
        let option = name(parser)?;
        let _ = parser.consume_token(&Token::Eq) || parser.consume_token(&Token::RArrow);
        Ok((option, value(parser)?))
    })
}

fn explain(parser: &mut Parser, dialect: Dialect) -> Result<Statement> {
    let (mut analyze, mut json) = (
        accept(parser, "analyze") || accept(parser, "analyse"),
        false,
    );
    if parser.peek_token_ref().token == Token::LParen && !starts_query(parser) {
        for (option, value) in options(parser)? {
            match (
                option.value.to_lowercase().as_str(),
                value.to_string().to_lowercase().as_str(),
            ) {
                ("analyze", "true") => analyze = true,
                ("format", format @ ("'json'" | "'text'")) => json = format == "'json'",
                _ => {
                    return Err(Error::invalid(
                        "EXPLAIN takes ANALYZE, FORMAT json or FORMAT text",
                    )
                    .at(|| option.span));
                }
            }
        }
    }
    if is_word(&parser.peek_token_ref().token, "explain") {
        return Err(Error::invalid("EXPLAIN cannot explain itself"));
    }
    Ok(Statement::Explain {
        analyze,
        json,
        statement: Box::new(statement(parser, dialect)?),
    })
}

fn show(parser: &mut Parser) -> Result<Statement> {
    accept(parser, "all");
    let listings = [
        ("tables", Listing::Tables),
        ("settings", Listing::Settings),
        ("functions", Listing::Functions),
    ];
    match listings.into_iter().find(|(word, _)| accept(parser, word)) {
        Some((_, listing)) => Ok(Statement::Show(listing)),
        None => Ok(Statement::Describe(query_or_table(parser)?)),
    }
}

fn copy(parser: &mut Parser) -> Result<Statement> {
    let table = if starts_query(parser) {
        None
    } else {
        Some(dotted_name(parser)?)
    };
    let query = match &table {
        Some(table) => select_all_from(&quoted(&table.value))?,
        None => parser.parse_query()?,
    };
    let reads = table.is_some() && accept(parser, "from");
    if !reads {
        expect(parser, "TO")?;
    }
    let path = parser.parse_literal_string()?;
    accept(parser, "with");
    let options = if parser.peek_token_ref().token == Token::LParen {
        options(parser)?
    } else {
        vec![]
    };
    let Some(table) = table.filter(|_| reads) else {
        return Ok(Statement::Copy {
            query,
            path,
            options,
        });
    };
    let options = options
        .iter()
        .map(|(name, value)| format!("{} => {value}", quoted(&name.value)));
    let args = comma_separated(
        [crate::names::string_literal(&path)]
            .into_iter()
            .chain(options),
    );
    let query = select_all_from(&format!("read_files({args})"))?;
    Ok(Statement::Insert(Insert {
        table,
        overwrite: false,
        partition: vec![],
        columns: InsertColumns::InOrder,
        query,
    }))
}

fn create(parser: &mut Parser, dialect: Dialect) -> Result<Statement> {
    let replace = accept(parser, "or replace");
    let temporary = accept(parser, "temp") || accept(parser, "temporary");
    let external = accept(parser, "external");
    let view = !external && accept(parser, "view");
    if !view {
        expect(parser, "TABLE")?;
    }
    let conflict = match accept(parser, "if not exists") {
        true => Conflict::Keep,
        false if replace => Conflict::Replace,
        false => Conflict::Fail,
    };
    let name = dotted_name(parser)?;
    if !view {
        return table::create(parser, name, conflict, temporary, external, dialect)
            .map(Statement::CreateTable);
    }
    let column = |parser: &mut Parser| {
        self::name(parser).and_then(|name| table::skip_comment(parser).map(|_| name))
    };
    let columns = if parser.peek_token_ref().token == Token::LParen {
        parenthesized(parser, column)?
    } else {
        vec![]
    };
    table::skip_comment(parser)?;
    expect(parser, "AS")?;
    let mut query = text_of(parser, |parser| Ok(parser.parse_query()?))?;
    if !columns.is_empty() {
        let columns = comma_separated(columns.iter().map(|column| quoted(&column.value)));
        query = format!("SELECT * FROM ({query}) AS renamed({columns})");
    }
    Ok(Statement::CreateView {
        name,
        query,
        conflict,
        temporary,
    })
}

/// Parses something, and gives the text that it spans.
fn text_of<T>(parser: &mut Parser, parse: impl FnOnce(&mut Parser) -> Result<T>) -> Result<String> {
    let start = parser.index();
    parse(parser)?;
    let tokens: Vec<&TokenWithSpan> = (start..parser.index())
        .map(|at| parser.token_at(at))
        .collect();
    let mut text = String::new();
    for (at, token) in tokens.iter().enumerate() {
        let touches =
            at == 0 || (tokens[at - 1].span.end == token.span.start && token.span.start.line > 0);
        if token.token != Token::EOF {
            text.extend([
                if touches { "" } else { " " },
                &spell(std::slice::from_ref(token)),
            ]);
        }
    }
    Ok(text)
}

fn drop(parser: &mut Parser, dialect: Dialect) -> Result<Statement> {
    let view = accept(parser, "view");
    if !view {
        expect(parser, "TABLE")?;
    }
    let if_exists = accept(parser, "if exists") || dialect == Dialect::Hive;
    let mut names = vec![dotted_name(parser)?];
    while parser.consume_token(&Token::Comma) {
        names.push(dotted_name(parser)?);
    }
    accept(parser, "purge");
    Ok(Statement::Drop {
        view,
        names,
        if_exists,
    })
}

fn set(parser: &mut Parser) -> Result<Statement> {
    let variable = accept(parser, "variable")
        || (accept(parser, "hivevar") && parser.consume_token(&Token::Colon));
    let zone = accept(parser, "time zone");
    let name = if zone {
        Ident::new("timezone")
    } else {
        dotted_name(parser)?
    };
    if !parser.consume_token(&Token::Eq) && !zone {
        expect(parser, "TO")?;
    }
    if variable {
        return Ok(Statement::SetVariable {
            name,
            value: parser.parse_expr()?,
        });
    }
    // A value needs no quotes: 256MB, 0.8 and org.apache.hadoop.io.compress.GzipCodec are all taken as written.
    let mut value = String::new();
    while parser.peek_token_ref().token != Token::EOF {
        match parser.next_token().token {
            Token::SingleQuotedString(text) => value += &text,
            Token::Word(word) => value += &word.value,
            other => value += &other.to_string(),
        }
    }
    Ok(Statement::Set {
        name,
        value: Some(value).filter(|value| !value.eq_ignore_ascii_case("default")),
    })
}

fn assert(parser: &mut Parser) -> Result<Statement> {
    let start = parser.index();
    let mut condition = None;
    let text = text_of(parser, |parser| {
        let bare_query = is_query_word(&parser.peek_token_ref().token);
        condition = Some(if bare_query {
            Expr::Subquery(parser.parse_query()?)
        } else {
            parser.parse_expr()?
        });
        Ok(())
    })?;
    let query = match condition {
        Some(Expr::Subquery(query)) => query,
        condition => {
            let mut query = parse_query("SELECT 0")?;
            if let (sqlparser::ast::SetExpr::Select(select), Some(condition)) =
                (query.body.as_mut(), condition)
            {
                let test = Expr::IsTrue(Box::new(Expr::Nested(Box::new(condition))));
                let alias = Ident::with_span(parser.token_at(start).span, "holds");
                select.projection =
                    vec![sqlparser::ast::SelectItem::ExprWithAlias { expr: test, alias }];
            }
            query
        }
    };
    let message = if accept(parser, "as") {
        parser.parse_literal_string()?
    } else {
        text
    };
    Ok(Statement::Assert { query, message })
}
