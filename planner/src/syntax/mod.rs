//! Text to statements. `sqlparser` parses queries; the statements around them are parsed here.

mod grammar;
mod hive;
mod language;
mod parse;
mod shorthands;
mod statement;
mod sugar;
mod type_names;
mod variables;

use std::collections::HashMap;

use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer, TokenizerError};

use crate::{Error, ErrorKind, Result, Span, Type};
use grammar::Sql;
use sugar::Tokens;

pub(crate) use hive::LATERAL_VIEW;
pub use hive::MULTI_INSERT_ROWS;
pub use language::{Dialect, Language};
pub(crate) use shorthands::AS_OF;
pub use sqlparser::ast;
pub use statement::*;
pub(crate) use sugar::{PIVOT_GROUPS, TRANSFORM_ROWS};
pub(crate) use type_names::resolve_type;

/// The values of `${name}`, by lower-case name.
pub type Variables = HashMap<String, String>;

/// How deeply expressions and queries may nest.
pub const MAX_DEPTH: usize = 2_500;
const MAX_TOKENS: usize = 10_000_000;
/// A chain of operators is a tree as deep as it is long.
const MAX_CHAIN_TOKENS: usize = 200_000;

/// A script, cut into statements. Each is parsed only when its turn comes, since an earlier one may set a variable.
pub struct Script {
    tokens: std::vec::IntoIter<TokenWithSpan>,
}

/// One statement's tokens.
pub struct Unparsed(Vec<TokenWithSpan>);

impl Script {
    pub fn new(text: &str, dialect: Dialect) -> Result<Script> {
        Ok(Script {
            tokens: tokenize_in(dialect, text)?.into_iter(),
        })
    }

    /// Whether the text ends with a finished statement, so that a prompt need not wait for more.
    pub fn is_complete(text: &str, dialect: Dialect) -> bool {
        match lex(dialect, text) {
            Ok(tokens) => tokens
                .iter()
                .rfind(|token| !is_space(&token.token))
                .is_none_or(|last| last.token == Token::SemiColon),
            Err(error) => !error.message.contains("Unterminated") && !error.message.contains("EOF"),
        }
    }
}

impl Iterator for Script {
    type Item = Unparsed;

    fn next(&mut self) -> Option<Unparsed> {
        let first = self
            .tokens
            .find(|token| !is_space(&token.token) && token.token != Token::SemiColon)?;
        let rest = self
            .tokens
            .by_ref()
            .take_while(|token| token.token != Token::SemiColon);
        let mut tokens: Vec<TokenWithSpan> = [first].into_iter().chain(rest).collect();
        while tokens.pop_if(|token| is_space(&token.token)).is_some() {}
        Some(Unparsed(tokens))
    }
}

impl Unparsed {
    pub fn span(&self) -> Span {
        Span::union_iter(
            self.0
                .first()
                .into_iter()
                .chain(self.0.last())
                .map(|token| token.span),
        )
    }

    /// Each place that needs something of Hive's which mrsql lacks.
    pub fn refusals(&self, dialect: Dialect) -> Vec<Error> {
        match dialect {
            Dialect::Hive => hive::refusals(
                &self
                    .0
                    .iter()
                    .filter(|token| !is_space(&token.token))
                    .cloned()
                    .collect::<Tokens>(),
            ),
            Dialect::Mrsql => vec![],
        }
    }

    /// The statement, and its text with the variables filled in.
    pub fn parse(self, variables: &Variables, language: &Language) -> Result<(Statement, String)> {
        let mut tokens = variables::fill(self.0, variables, language.dialect)?;
        let text = spell(&tokens);
        let parse = |tokens| {
            let statement =
                parse_tokens(tokens, |parser| parse::statement(parser, language.dialect));
            statement.map(|statement| statement.qualified(language))
        };
        if !language.is_hive() {
            return Ok((parse(tokens)?, text));
        }
        tokens.retain(|token| !is_space(&token.token));
        check_size(&tokens)?;
        let statements = hive::statements(tokens)?
            .into_iter()
            .map(|tokens| parse(hive::expand(tokens)?));
        let mut statements = statements.collect::<Result<Vec<_>>>()?;
        let whole = if statements.len() == 1 {
            statements.remove(0)
        } else {
            Statement::Hive(HiveStatement::MultiInsert(statements))
        };
        Ok((whole, text))
    }
}

/// The text of a Hive view is kept in our own spelling too, and differs only in what it means.
pub fn parse_query(text: &str) -> Result<Box<ast::Query>> {
    parse_tokens(tokenize(text)?, |parser| Ok(parser.parse_query()?))
}

pub fn parse_expr(text: &str) -> Result<ast::Expr> {
    parse_tokens(tokenize(text)?, |parser| Ok(parser.parse_expr()?))
}

pub fn parse_type(text: &str) -> Result<Type> {
    parse_tokens(tokenize(text)?, |parser| {
        resolve_type(&parser.parse_data_type()?)
    })
    .map_err(Error::unplaced)
}

fn is_space(token: &Token) -> bool {
    matches!(token, Token::Whitespace(_))
}

/// The tokens as text that reads back as the same tokens.
fn spell(tokens: &[TokenWithSpan]) -> String {
    let spell_one = |token: &TokenWithSpan| match &token.token {
        Token::SingleQuotedString(text) | Token::EscapedStringLiteral(text) => {
            crate::names::string_literal(text)
        }
        Token::Word(word) if word.quote_style.is_some() => crate::names::quoted(&word.value),
        other => other.to_string(),
    };
    tokens.iter().map(spell_one).collect()
}

fn lex(dialect: Dialect, text: &str) -> std::result::Result<Tokens, TokenizerError> {
    match dialect {
        Dialect::Mrsql => Tokenizer::new(&Sql, text).tokenize_with_location(),
        Dialect::Hive => hive::tokenize(text),
    }
}

fn tokenize(text: &str) -> Result<Tokens> {
    tokenize_in(Dialect::Mrsql, text)
}

fn tokenize_in(dialect: Dialect, text: &str) -> Result<Tokens> {
    lex(dialect, text.trim_start_matches('\u{feff}')).map_err(|error| {
        syntax_error(&error.message).at(|| Span::new(error.location, next_column(error.location)))
    })
}

fn next_column(location: Location) -> Location {
    Location::new(location.line, location.column + 1)
}

fn parse_tokens<T>(
    mut tokens: Vec<TokenWithSpan>,
    parse: impl FnOnce(&mut Parser) -> Result<T>,
) -> Result<T> {
    tokens.retain(|token| !is_space(&token.token));
    check_size(&tokens)?;
    let tokens = shorthands::expand(sugar::expand(tokens)?)?;
    let spans: Vec<Span> = tokens.iter().map(|token| token.span).collect();
    let mut parser = Parser::new(&Sql)
        .with_recursion_limit(MAX_DEPTH)
        .with_tokens_with_locations(tokens);
    let parsed = parse(&mut parser).and_then(|parsed| match parser.peek_token_ref() {
        end if end.token == Token::EOF => Ok(parsed),
        extra => Ok(parser.expected_ref("the end of the statement", extra)?),
    });
    parsed.map_err(|error| match error.into_parts() {
        // The parser reports where a token starts; the whole token is underlined.
        (kind @ ErrorKind::Syntax(_), span, _) => {
            let whole = span.and_then(|span| spans.iter().find(|token| token.start == span.start));
            Error::from(kind).at(|| whole.or(spans.last()).copied().unwrap_or(Span::empty()))
        }
        (kind, span, hint) => {
            let near = spans
                .get(parser.index().min(spans.len()).saturating_sub(1))
                .copied();
            hint.into_iter()
                .fold(Error::from(kind), Error::hint)
                .at(|| span.or(near).unwrap_or(Span::empty()))
        }
    })
}

fn check_size(tokens: &[TokenWithSpan]) -> Result<()> {
    if tokens.len() > MAX_TOKENS {
        return Err(Error::invalid(format!(
            "the statement is longer than {MAX_TOKENS} tokens"
        )));
    }
    let (mut chain, mut chain_starts) = (0, vec![]);
    for TokenWithSpan { token, span } in tokens {
        match token {
            Token::LParen | Token::LBracket | Token::LBrace => chain_starts.push(chain),
            Token::RParen | Token::RBracket | Token::RBrace => {
                chain = chain_starts.pop().unwrap_or(0) + 1
            }
            Token::Comma => chain = chain_starts.last().copied().unwrap_or(0),
            _ => chain += 1,
        }
        if chain_starts.len() > MAX_DEPTH {
            return Err(too_deep().at(|| *span));
        }
        if chain > MAX_CHAIN_TOKENS {
            return Err(Error::invalid(format!(
                "an expression is longer than {MAX_CHAIN_TOKENS} tokens"
            ))
            .at(|| *span));
        }
    }
    Ok(())
}

pub(crate) fn too_deep() -> Error {
    Error::invalid(format!(
        "the statement nests more than {MAX_DEPTH} levels deep"
    ))
}

fn syntax_error(message: &str) -> Error {
    let message = if message.starts_with("No infix parser") {
        "this operator is not supported"
    } else {
        message
    };
    let message = message
        .replace("Expected:", "expected")
        .replace("found: EOF", "found the end of the statement");
    let mut letters = message.chars();
    let first = letters.next().into_iter().flat_map(char::to_lowercase);
    ErrorKind::Syntax(
        first
            .chain(letters)
            .collect::<String>()
            .replace("found: ", "found "),
    )
    .into()
}

impl From<ParserError> for Error {
    fn from(error: ParserError) -> Error {
        let (ParserError::TokenizerError(message) | ParserError::ParserError(message)) = error
        else {
            return too_deep();
        };
        // The parser gives the place only as part of its message.
        let placed = message.rsplit_once(" at Line: ").and_then(|(fact, place)| {
            let (line, column) = place.split_once(", Column: ")?;
            let start = Location::new(line.parse().ok()?, column.parse().ok()?);
            Some(syntax_error(fact).at(|| Span::new(start, next_column(start))))
        });
        placed.unwrap_or_else(|| syntax_error(&message))
    }
}
