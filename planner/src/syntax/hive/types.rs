//! Types that HiveQL spells its own way.
//!
//! | Hive's                       | Ours                 |
//! |------------------------------|----------------------|
//! | `ARRAY<INT>`                 | `INT[]`              |
//! | `MAP<STRING, INT>`           | `MAP(STRING, INT)`   |
//! | `STRUCT<a: INT COMMENT 'x'>` | `STRUCT("a" INT)`    |
//! | `DECIMAL`                    | `DECIMAL(10, 0)`     |

use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::syntax::builder::sql;
use crate::syntax::tokens::{
    Tokens, follows_operand, is_any_word, is_word, matching_opening, token_at, token_before,
};

/// What takes the place of some of a statement's tokens.
pub struct Replacement {
    /// How many tokens are replaced.
    pub length: usize,
    /// What replaces them.
    pub tokens: Tokens,
}

/// Our spelling of the type that starts at this index, if it has one of those above.
pub fn respell_type(tokens: &[TokenWithSpan], index: usize) -> Option<Replacement> {
    if opens_nested_type(tokens, index) && is_type_position(tokens, index) {
        return respell_nested_type(&tokens[index..]);
    }
    if is_bare_decimal(tokens, index) && is_type_position(tokens, index) {
        return Some(Replacement {
            length: 1,
            tokens: default_decimal(),
        });
    }
    None
}

fn opens_nested_type(tokens: &[TokenWithSpan], index: usize) -> bool {
    is_any_word(token_at(tokens, index), &["array", "map", "struct"])
        && *token_at(tokens, index + 1) == Token::Lt
}

fn is_bare_decimal(tokens: &[TokenWithSpan], index: usize) -> bool {
    is_word(token_at(tokens, index), "decimal") && *token_at(tokens, index + 1) != Token::LParen
}

fn default_decimal() -> Tokens {
    sql("DECIMAL(10, 0)").finish()
}

/// Whether a type stands here: in a cast, after a column's name, or before a literal. Anywhere else
/// the word is a name, as in `WHERE map < 3`.
fn is_type_position(tokens: &[TokenWithSpan], index: usize) -> bool {
    let previous = token_before(tokens, index);
    if is_word(previous, "as") {
        let opening = matching_opening(tokens, index);
        let function = opening.map(|opening| token_before(tokens, opening));
        return function.is_some_and(|name| is_any_word(name, &["cast", "try_cast", "safe_cast"]));
    }
    *previous == Token::DoubleColon
        || follows_operand(tokens, index)
        || matches!(token_at(tokens, index + 1), Token::SingleQuotedString(_))
}

/// What a `<` opened, which decides what its `>` becomes.
enum Opened {
    Array,
    MapOrStruct,
}

/// The tokens start with `ARRAY<`, `MAP<` or `STRUCT<`. `None` if no type follows after all.
///
/// This keeps its own stack, since nothing has limited how deeply angle brackets nest.
fn respell_nested_type(tokens: &[TokenWithSpan]) -> Option<Replacement> {
    let mut output = Tokens::new();
    let mut open = vec![];
    let mut index = 0;
    loop {
        let current = tokens.get(index)?;
        let in_place = |token| TokenWithSpan::new(token, current.span);
        let next = token_at(tokens, index + 1);
        let mut length = 1;
        match &current.token {
            word if opens_nested_type(tokens, index) => {
                if is_word(word, "array") {
                    open.push(Opened::Array);
                } else {
                    open.push(Opened::MapOrStruct);
                    output.extend([current.clone(), in_place(Token::LParen)]);
                }
                length = 2;
            }
            Token::Gt => output.extend(closing_tokens(open.pop()?).map(in_place)),
            // The lexer reads two closing brackets as a shift.
            Token::ShiftRight => {
                output.extend(closing_tokens(open.pop()?).map(in_place));
                output.extend(closing_tokens(open.pop()?).map(in_place));
            }
            Token::Word(field) if *next == Token::Colon => {
                output.push(in_place(Token::make_word(&field.value, Some('"'))));
                length = 2;
            }
            word if is_word(word, "comment") && matches!(next, Token::SingleQuotedString(_)) => {
                length = 2;
            }
            _ if is_bare_decimal(tokens, index) => output.extend(default_decimal()),
            Token::Word(_) | Token::Comma | Token::Number(_, _) | Token::LParen | Token::RParen => {
                output.push(current.clone());
            }
            _ => return None,
        }
        index += length;
        if open.is_empty() {
            return Some(Replacement {
                length: index,
                tokens: output,
            });
        }
    }
}

fn closing_tokens(opened: Opened) -> impl Iterator<Item = Token> {
    match opened {
        Opened::Array => vec![Token::LBracket, Token::RBracket].into_iter(),
        Opened::MapOrStruct => vec![Token::RParen].into_iter(),
    }
}
