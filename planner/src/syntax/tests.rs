//! Tests of what results cannot show: that stored text reads back as it was written, and that a
//! keyword used as a name gives the same tree as any other name.

use std::collections::HashMap;

use sqlparser::ast::Expr;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::language::{Dialect, Language};
use super::lexer::tokenize;
use super::printer::{print_expr, print_tokens};
use super::script::Script;
use super::statement::Statement;
use super::tokens::without_spaces;
use super::{driver, tree, variables};
use crate::Result;

/// Pieces of text that could end a string, a name or a statement early.
const HOSTILE_PIECES: [&str; 20] = [
    "'", "''", "\"", "`", "\\", "\\'", "--", "/*", "*/", "\n", ";", "$", "{", "}", ")", " ", "a",
    "é", "\0", "?",
];

/// Tokens that could run into their neighbours. The variables are those of `hostile_variables`.
const NEIGHBOURS: [&str; 38] = [
    "-",
    "/",
    "*",
    "<",
    ">",
    "=",
    "|",
    ":",
    "+",
    "&",
    "!",
    "%",
    ".",
    ",",
    "(",
    ")",
    "[",
    "]",
    " ",
    " ",
    "e",
    "x",
    "N",
    "a",
    "0",
    "1",
    "1.5",
    "'${text}'",
    "'${text}'",
    "\"${text}\"",
    "\"${text}\"",
    "`${text}`",
    "${number}",
    "${number}",
    "${literal}",
    "${literal}",
    "${name}",
    "X'1F'",
];

fn random_text(random: &mut fastrand::Rng, pieces: &[&str]) -> String {
    let length = random.usize(0..8);
    (0..length)
        .map(|_| pieces[random.usize(..pieces.len())])
        .collect()
}

fn hostile_variables(random: &mut fastrand::Rng) -> variables::Variables {
    HashMap::from([
        ("text".to_owned(), random_text(random, &HOSTILE_PIECES)),
        ("number".to_owned(), "-1".to_owned()),
        ("literal".to_owned(), "'it''s'".to_owned()),
        ("name".to_owned(), "select.e".to_owned()),
    ])
}

/// The tokens without their places, and with one kind of quote around names.
fn bare(tokens: Vec<TokenWithSpan>) -> Vec<Token> {
    let requoted = |token: TokenWithSpan| match token.token {
        Token::Word(word) if word.quote_style.is_some() => Token::make_word(&word.value, Some('"')),
        other => other,
    };
    without_spaces(tokens).into_iter().map(requoted).collect()
}

#[test]
fn printed_tokens_read_back_the_same() {
    let mut random = fastrand::Rng::with_seed(14);
    for dialect in [Dialect::Mrsql, Dialect::Hive] {
        let mut compared = 0;
        for _ in 0..20_000 {
            let script = format!("SELECT {}", random_text(&mut random, &NEIGHBOURS));
            let values = hostile_variables(&mut random);
            let Ok(tokens) = tokenize(&script, dialect) else {
                continue;
            };
            let Ok(filled) = variables::fill(tokens, &values, dialect) else {
                continue;
            };
            let tokens = without_spaces(filled);
            let printed = print_tokens(&tokens);
            let context = format!("{dialect:?}: {script} with {values:?} printed as {printed}");
            let read_back = tokenize(&printed, Dialect::Mrsql).expect(&context);
            assert_eq!(bare(read_back), bare(tokens), "{context}");
            compared += 1;
        }
        assert!(compared > 10_000, "only {compared} scripts were usable");
    }
}

#[test]
fn printed_expressions_parse_back_the_same() {
    let mut random = fastrand::Rng::with_seed(15);
    for _ in 0..2_000 {
        let values = hostile_variables(&mut random);
        let script = "SET VARIABLE v = ['${text}', {'${text}': \"${text}\"}, 5-${number}]";
        let (Statement::SetVariable { name: _, value }, _) =
            parse(script, Dialect::Mrsql, &values).unwrap()
        else {
            panic!("not a SET VARIABLE");
        };
        let printed = print_expr(&value);
        assert_eq!(driver::parse_expr(&printed).unwrap(), value, "{printed}");
    }
}

#[test]
fn dropped_partitions_must_meet_every_condition() {
    let script = "ALTER TABLE t DROP PARTITION (d = 1 OR d = 2, h = 3)";
    let (statement, _) = parse(script, Dialect::Hive, &HashMap::new()).unwrap();
    let shown = format!("{statement:?}");
    assert!(
        shown.contains("( d = 1 OR d = 2 ) AND ( h = 3 )"),
        "{shown}"
    );
}

#[test]
fn two_signs_are_not_printed_as_a_comment() {
    let printed = print_expr(&driver::parse_expr("- -1").unwrap());
    assert_eq!(printed, "-(-1)");
}

#[test]
fn a_string_is_printed_with_every_quote_doubled() {
    let text: Expr = tree::string(r"\' ''");
    assert_eq!(print_expr(&text), r"'\'' '''''");
}

fn parse(
    text: &str,
    dialect: Dialect,
    values: &variables::Variables,
) -> Result<(Statement, String)> {
    let language = Language {
        dialect,
        ..Language::PLAIN
    };
    let statement = Script::new(text, dialect)?.next().unwrap();
    if let Some(refusal) = statement.refusals(dialect).pop() {
        return Err(refusal);
    }
    statement.parse(values, &language)
}

#[test]
fn a_default_is_for_a_variable_that_is_not_set() {
    let values = HashMap::from([
        ("set".to_owned(), "7".to_owned()),
        ("empty".to_owned(), String::new()),
    ]);
    let cases = [
        ("${set:-1}", "7"),
        ("${unset:-1}", "1"),
        ("${unset:- -1}", "-1"),
        ("${hivevar:unset:-1, 2}", "1,2"),
        ("${unset:-'it''s'}", "'it''s'"),
        ("hits_${unset:-2024}", "\"hits_2024\""),
        ("'${unset:-a: b-c}'", "'a: b-c'"),
        ("'<${unset:-}>'", "'<>'"),
        ("'<${empty:-x}>'", "'<>'"),
        ("'$${unset:-x}'", "'${unset:-x}'"),
    ];
    for dialect in [Dialect::Mrsql, Dialect::Hive] {
        for (written, expected) in cases {
            let (_, text) = parse(&format!("SELECT {written}"), dialect, &values).unwrap();
            assert_eq!(text, format!("SELECT {expected}"), "{dialect:?}");
        }
        for refused in ["${unset}", "${unset:-1 OR 1}", "${a:--1}", "'${a:-${set}}'"] {
            let outcome = parse(&format!("SELECT {refused}"), dialect, &values);
            assert!(outcome.is_err(), "{dialect:?}: {refused}");
        }
    }
}

/// The words that something in this module reacts to, and that SQL does not reserve.
const UNRESERVED_WORDS: &str = "pivot unpivot transform filter sample asof exclude include ties \
    lambda name value key copy trim extract overlay substring map reduce struct div sort cluster \
    distribute view comment stored orc skewed source reflect directory local location partition \
    format start top open output settings global minus apply interval formatted decimal";

/// Statements in which `@` is a column, an alias, a table or a struct's field.
const USES_OF_A_NAME: [&str; 20] = [
    "SELECT @ FROM t",
    "SELECT a, @, @ + 1 FROM t JOIN u ON t.a = u.a",
    "SELECT t.@ FROM t JOIN u ON t.@ = u.@",
    "SELECT a AS @ FROM t JOIN u ON a = b",
    "SELECT (SELECT a AS @) FROM t",
    "SELECT count(*) @ FROM t",
    "SELECT max(@) FROM t WHERE @ < 3 AND b > 1 GROUP BY a, @ ORDER BY a, @",
    "SELECT a FROM @ JOIN u USING (a)",
    "SELECT a FROM t JOIN @ x ON a = b",
    "SELECT a FROM (@ x JOIN u ON a = b)",
    "SELECT @.a FROM t AS @ JOIN u ON a = b",
    "SELECT a FROM t @ WHERE a > 0",
    "SELECT s.@.@ FROM t JOIN u ON a = @ JOIN v ON a = c",
    "FROM t JOIN u USING (@) SELECT @, a WHERE b",
    "FROM @ JOIN u USING (a) SELECT a",
    "WITH @ AS (SELECT 1) SELECT a FROM @ JOIN u ON a = b",
    "CREATE TABLE @ (@ INT, b STRING)",
    "CREATE TABLE @ AS SELECT a FROM t JOIN u ON a = b",
    "INSERT INTO @ SELECT a FROM t JOIN u ON a = b",
    "INSERT OVERWRITE TABLE @ SELECT a FROM t",
];

/// Each statement must parse as it does with a name that is no keyword anywhere.
#[test]
fn keywords_are_free_as_names() {
    const ORDINARY: &str = "zebra";
    let shown = |text: &str, dialect| match parse(text, dialect, &HashMap::new()) {
        Ok((Statement::Query(query), _)) => query.to_string(),
        Ok((Statement::Insert(insert), _)) => format!("{} {}", insert.table, insert.query),
        Ok((Statement::CreateTable(table), _)) => {
            let query = table.query.map(|query| query.to_string());
            format!("{} {:?} {query:?}", table.name, table.columns)
        }
        Ok((other, _)) => panic!("{text} gave {other:?}"),
        Err(error) => format!("error: {error}"),
    };
    let mut faults = vec![];
    for dialect in [Dialect::Mrsql, Dialect::Hive] {
        for template in USES_OF_A_NAME {
            let model = shown(&template.replace('@', ORDINARY), dialect);
            assert!(!model.starts_with("error"), "{template}: {model}");
            for word in UNRESERVED_WORDS.split(' ') {
                // Hive reserves this word, so it is an alias only after AS.
                let is_bare_alias = template.contains(") @") || template.contains("t @");
                if dialect == Dialect::Hive && word == "decimal" && is_bare_alias {
                    continue;
                }
                let text = template.replace('@', word);
                let expected = model.replace(ORDINARY, word).replace('"', "");
                let found = shown(&text, dialect).replace('"', "");
                if found != expected {
                    faults.push(format!("{dialect:?}: {text} gave {found}"));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
