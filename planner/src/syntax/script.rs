//! Cuts a script into statements.
//!
//! A [`Script`] yields each statement as [`Unparsed`] tokens. A statement is parsed only when its
//! turn comes, because an earlier one may set a variable or choose the database that it uses.

use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::driver::parse_tokens;
use super::language::{Dialect, Language};
use super::lexer::tokenize;
use super::limits::check_size;
use super::printer::print_tokens;
use super::statement::{HiveStatement, Statement};
use super::tokens::{Tokens, is_space, without_spaces};
use super::variables::{self, Variables};
use super::{hive, parse};
use crate::{Error, Result, Span};

/// An iterator over the statements of a script.
pub struct Script {
    tokens: std::vec::IntoIter<TokenWithSpan>,
}

/// One statement's tokens, without its semicolon or the spaces around it.
pub struct Unparsed(Tokens);

impl Script {
    /// Fails if the text cannot be cut into tokens, as when a string never ends.
    pub fn new(text: &str, dialect: Dialect) -> Result<Script> {
        let tokens = tokenize(text, dialect)?.into_iter();
        Ok(Script { tokens })
    }

    /// Whether the text ends with a finished statement, so that a prompt need not wait for more.
    pub fn is_complete(text: &str, dialect: Dialect) -> bool {
        match tokenize(text, dialect) {
            Ok(tokens) => {
                let last = without_spaces(tokens).pop();
                last.is_none_or(|last| last.token == Token::SemiColon)
            }
            // More text can close a string or a comment. It cannot mend any other fault.
            Err(error) => !error.message.contains("Unterminated") && !error.message.contains("EOF"),
        }
    }
}

impl Iterator for Script {
    type Item = Unparsed;

    fn next(&mut self) -> Option<Unparsed> {
        let mut tokens = Tokens::new();
        for token in self.tokens.by_ref() {
            let is_end = token.token == Token::SemiColon;
            if tokens.is_empty() && (is_end || is_space(&token.token)) {
                continue;
            }
            if is_end {
                break;
            }
            tokens.push(token);
        }
        let last = tokens.iter().rposition(|token| !is_space(&token.token))?;
        tokens.truncate(last + 1);
        Some(Unparsed(tokens))
    }
}

impl Unparsed {
    /// Where the statement stands in its script.
    pub fn span(&self) -> Span {
        Span::union_iter(self.0.iter().map(|token| token.span))
    }

    /// An error for each place that needs something of Hive's which mrsql lacks.
    pub fn refusals(&self, dialect: Dialect) -> Vec<Error> {
        match dialect {
            Dialect::Hive => hive::refusals(&without_spaces(self.0.clone())),
            Dialect::Mrsql => vec![],
        }
    }

    /// The statement, and its text with the variables filled in.
    pub fn parse(self, variables: &Variables, language: &Language) -> Result<(Statement, String)> {
        let tokens = variables::fill(self.0, variables, language.dialect)?;
        let text = print_tokens(&tokens);
        let tokens = without_spaces(tokens);
        let statement = match language.dialect {
            Dialect::Mrsql => parse_statement(tokens, language)?,
            Dialect::Hive => parse_hive_statement(tokens, language)?,
        };
        Ok((statement, text))
    }
}

fn parse_statement(tokens: Tokens, language: &Language) -> Result<Statement> {
    let mut statement = parse_tokens(tokens, |parser| parse::statement(parser, language.dialect))?;
    statement.qualify(language);
    Ok(statement)
}

/// One statement of Hive's can be several of ours.
fn parse_hive_statement(tokens: Tokens, language: &Language) -> Result<Statement> {
    check_size(&tokens)?;
    let mut statements = vec![];
    for part in hive::split_multi_insert(tokens) {
        statements.push(parse_statement(hive::translate(&part)?, language)?);
    }
    if statements.len() == 1 {
        return Ok(statements.remove(0));
    }
    Ok(Statement::Hive(HiveStatement::MultiInsert(statements)))
}
