//! Literals, operators and names that HiveQL spells its own way.
//!
//! | Hive's        | Ours                  |
//! |---------------|-----------------------|
//! | `7Y`          | `CAST(7 AS TINYINT)`  |
//! | `7th`         | `"7th"`               |
//! | `'a' 'b'`     | `'ab'`                |
//! | `!a`          | `NOT a`               |
//! | `a DIV b`     | `a // b`              |

use sqlparser::keywords::{Keyword, RESERVED_FOR_COLUMN_ALIAS};
use sqlparser::tokenizer::{Token, TokenWithSpan, Word};

use super::types::{Replacement, respell_type};
use crate::Span;
use crate::syntax::builder::sql;
use crate::syntax::tokens::{
    Tokens, follows_operand, is_word, starts_any_phrase, token_at, token_before,
};

/// What can follow an alias, and cannot start an operand.
const PHRASES_AFTER_ALIAS: [&str; 20] = [
    "from",
    "where",
    "on",
    "as",
    "select",
    "having",
    "union",
    "join",
    "inner join",
    "cross join",
    "left join",
    "left outer",
    "left semi",
    "right join",
    "right outer",
    "full join",
    "full outer",
    "lateral view",
    "group by",
    "order by",
];

/// The tokens with each of Hive's spellings, and each of its types, replaced by ours.
pub fn respell(tokens: &[TokenWithSpan]) -> Tokens {
    let mut output = Tokens::with_capacity(tokens.len());
    let mut index = 0;
    while index < tokens.len() {
        let replacement = respell_type(tokens, index)
            .or_else(|| number_with_suffix(&tokens[index..]))
            .or_else(|| adjacent_strings(&tokens[index..]));
        if let Some(replacement) = replacement {
            output.extend(replacement.tokens);
            index += replacement.length;
        } else {
            let token = respell_token(tokens, index);
            output.push(TokenWithSpan::new(token, tokens[index].span));
            index += 1;
        }
    }
    output
}

/// Letters that touch a number give its type, or else make a name that starts with digits.
fn number_with_suffix(tokens: &[TokenWithSpan]) -> Option<Replacement> {
    let [number, letters, ..] = tokens else {
        return None;
    };
    let (Token::Number(digits, _), Token::Word(suffix)) = (&number.token, &letters.token) else {
        return None;
    };
    if number.span == Span::empty() || number.span.end != letters.span.start {
        return None;
    }
    let cast_to = |ty| sql("CAST(").tokens(&tokens[..1]).sql(ty).sql(")").finish();
    let replacement = match suffix.value.to_lowercase().as_str() {
        "y" => cast_to("AS TINYINT"),
        "s" => cast_to("AS SMALLINT"),
        "f" => cast_to("AS FLOAT"),
        "d" => cast_to("AS DOUBLE"),
        // A big decimal, and our literals are exact as they are.
        "bd" => vec![number.clone()],
        _ => {
            let name = quoted(&format!("{digits}{}", suffix.value));
            vec![TokenWithSpan::new(name, number.span.union(&letters.span))]
        }
    };
    Some(Replacement {
        length: 2,
        tokens: replacement,
    })
}

/// Strings in a row are one string.
fn adjacent_strings(tokens: &[TokenWithSpan]) -> Option<Replacement> {
    let mut joined = String::new();
    let mut length = 0;
    while let Token::SingleQuotedString(text) = token_at(tokens, length) {
        joined += text;
        length += 1;
    }
    if length < 2 {
        return None;
    }
    let span = tokens[0].span.union(&tokens[length - 1].span);
    let tokens = vec![TokenWithSpan::new(Token::SingleQuotedString(joined), span)];
    Some(Replacement { length, tokens })
}

/// Our spelling of a single token, which is usually the same.
fn respell_token(tokens: &[TokenWithSpan], index: usize) -> Token {
    let token = &tokens[index].token;
    let is_called = *token_at(tokens, index + 1) == Token::LParen;
    match token {
        Token::ExclamationMark => Token::make_keyword("NOT"),
        Token::Word(_) if is_integer_division(tokens, index) => Token::DuckIntDiv,
        // The parser would take this function for the start of a type.
        Token::Word(_) if is_called && is_word(token, "struct") => quoted("struct"),
        Token::Word(word) if !is_called && is_reserved_after_comma(word, tokens, index) => {
            quoted(&word.value)
        }
        _ => token.clone(),
    }
}

/// `div` is the operator only between two operands.
fn is_integer_division(tokens: &[TokenWithSpan], index: usize) -> bool {
    if !is_word(&tokens[index].token, "div") || !follows_operand(tokens, index) {
        return false;
    }
    match token_at(tokens, index + 1) {
        Token::Word(_) => !starts_any_phrase(tokens, index + 1, &PHRASES_AFTER_ALIAS),
        Token::Number(_, _) | Token::SingleQuotedString(_) | Token::LParen | Token::Minus => true,
        _ => false,
    }
}

/// Our grammar lets a list end with a comma, so in `SELECT a, offset` it would see a clause start.
/// HiveQL has no such commas, so there the word is a name.
fn is_reserved_after_comma(word: &Word, tokens: &[TokenWithSpan], index: usize) -> bool {
    let starts_table = [Keyword::FROM, Keyword::LATERAL, Keyword::VALUES].contains(&word.keyword);
    *token_before(tokens, index) == Token::Comma
        && RESERVED_FOR_COLUMN_ALIAS.contains(&word.keyword)
        && !starts_table
}

fn quoted(name: &str) -> Token {
    Token::make_word(name, Some('"'))
}
