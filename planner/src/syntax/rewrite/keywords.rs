//! Frees as names the words that `sqlparser` reserves for the sake of one clause.
//!
//! `sqlparser` takes `sort` after a comma for the end of the select list, because `SORT BY` might
//! follow, and so `SELECT a, sort FROM t` fails. The word's neighbours say whether the clause is
//! really there. Where it is not, the token loses its mark as a keyword and keeps its spelling.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::syntax::tokens::{is_any_word, is_word, token_at, token_before};

/// The words that go on after an operand, and never start one.
const WORDS_AFTER_OPERAND: [&str; 20] = [
    "and", "as", "asc", "between", "desc", "else", "end", "from", "group", "having", "in", "is",
    "join", "limit", "on", "or", "order", "then", "when", "where",
];

/// Makes a plain name of each such word that does not start its clause.
pub fn release_names(tokens: &mut [TokenWithSpan]) {
    for index in 0..tokens.len() {
        let Token::Word(word) = &tokens[index].token else {
            continue;
        };
        if !may_be_keyword(word.keyword, tokens, index)
            && let Token::Word(word) = &mut tokens[index].token
        {
            word.keyword = Keyword::NoKeyword;
        }
    }
}

fn may_be_keyword(keyword: Keyword, tokens: &[TokenWithSpan], index: usize) -> bool {
    let previous = token_before(tokens, index);
    let next = token_at(tokens, index + 1);
    let opens = *next == Token::LParen;
    match keyword {
        Keyword::CLUSTER | Keyword::CONNECT | Keyword::DISTRIBUTE | Keyword::SORT => {
            is_word(next, "by")
        }
        Keyword::FILTER | Keyword::OPERATOR | Keyword::PIVOT | Keyword::TRIM => opens,
        Keyword::PARTITION => opens || is_word(next, "by"),
        Keyword::VALUES => opens || is_word(next, "row"),
        Keyword::UNPIVOT => opens || is_any_word(next, &["include", "exclude"]),
        Keyword::MINUS => opens || is_any_word(next, &["select", "all", "distinct"]),
        Keyword::SAMPLE | Keyword::TOP => opens || matches!(next, Token::Number(_, _)),
        Keyword::ANTI | Keyword::SEMI => is_word(next, "join"),
        // An ASOF that is still here belongs to a join that we lack, and must not become an alias.
        Keyword::ASOF => is_any_word(next, &["right", "full", "cross", "semi", "anti", "natural"]),
        Keyword::START => is_word(next, "with"),
        Keyword::MEMBER => is_word(next, "of"),
        Keyword::EXCLUDE => *previous == Token::Mul || is_word(previous, "unpivot"),
        Keyword::VIEW => is_word(previous, "lateral"),
        Keyword::INTERVAL => *previous == Token::DoubleColon || !is_interval_column(tokens, index),
        // These mean something inside a query only in other dialects.
        Keyword::DIV
        | Keyword::EXPLAIN
        | Keyword::FORMAT
        | Keyword::GLOBAL
        | Keyword::OPEN
        | Keyword::OUTPUT
        | Keyword::SETTINGS => false,
        _ => true,
    }
}

/// `sqlparser` takes whatever follows `interval` for its length, even `FROM` or the `+ 1` of a sum.
/// A signed number is a length only if a unit comes next, as in `INTERVAL -1 DAY`.
fn is_interval_column(tokens: &[TokenWithSpan], index: usize) -> bool {
    let next = token_at(tokens, index + 1);
    let is_signed_number = matches!(next, Token::Plus | Token::Minus)
        && matches!(token_at(tokens, index + 2), Token::Number(_, _));
    if !is_signed_number {
        return is_any_word(next, &WORDS_AFTER_OPERAND);
    }
    let unit = token_at(tokens, index + 3);
    !matches!(unit, Token::Word(_)) || is_any_word(unit, &WORDS_AFTER_OPERAND)
}
