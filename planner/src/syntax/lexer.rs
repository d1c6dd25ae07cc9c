//! Cuts text into tokens. Both dialects give the same kinds of token, so that what comes later need
//! not know how a string or a name was quoted.

use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer, TokenizerError};

use super::grammar::Grammar;
use super::hive;
use super::language::Dialect;
use super::tokens::Tokens;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The tokens of a text, with its white space and comments among them.
pub fn tokenize(text: &str, dialect: Dialect) -> Result<Tokens, TokenizerError> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    match dialect {
        Dialect::Mrsql => {
            let tokens = Tokenizer::new(&Grammar, text).tokenize_with_location()?;
            Ok(with_one_spelling(tokens))
        }
        Dialect::Hive => hive::tokenize(text),
    }
}

/// Makes `E'...'` and `N'...'` plain strings, and `**` the operator `^`.
fn with_one_spelling(tokens: Tokens) -> Tokens {
    let mut output = Tokens::with_capacity(tokens.len());
    for TokenWithSpan { token, span } in tokens {
        match token {
            Token::EscapedStringLiteral(text) | Token::NationalStringLiteral(text) => {
                output.push(TokenWithSpan::new(Token::SingleQuotedString(text), span));
            }
            Token::Mul if let Some(first) = output.pop_if(|last| last.token == Token::Mul) => {
                output.push(TokenWithSpan::new(Token::Caret, first.span.union(&span)));
            }
            other => output.push(TokenWithSpan::new(other, span)),
        }
    }
    output
}
