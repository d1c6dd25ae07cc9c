//! Questions about a run of tokens, for the code that works before the parser does.
//!
//! Most SQL words are not reserved, so a word's spelling does not make it a keyword: `t.limit` is a
//! column. The searches here therefore pass over a word that stands where only a name can. They
//! also pass over whatever is in brackets, since a clause of a subquery is no clause of the query
//! around it. All of them expect tokens without spaces.

use sqlparser::tokenizer::{Token, TokenWithSpan, Whitespace};

/// Tokens, each with its place in the script. One that we made up has an empty place.
pub type Tokens = Vec<TokenWithSpan>;

/// The words that join two queries.
pub const SET_OPERATORS: [&str; 3] = ["union", "intersect", "except"];

/// The words that can start a query right after `AS`, as in `CREATE VIEW v AS FROM t`.
const QUERY_WORDS: [&str; 4] = ["select", "from", "pivot", "unpivot"];

/// The words that an operand or a table's name must follow.
const WORDS_BEFORE_OPERAND: [&str; 27] = [
    "all", "and", "as", "between", "by", "case", "distinct", "else", "exists", "from", "having",
    "in", "into", "join", "like", "not", "on", "or", "qualify", "regexp", "rlike", "select",
    "table", "then", "when", "where", "with",
];

/// The token at this index, or `EOF` past the end.
pub fn token_at(tokens: &[TokenWithSpan], index: usize) -> &Token {
    tokens.get(index).map_or(&Token::EOF, |found| &found.token)
}

/// The token before this index, or `EOF` at the start.
pub fn token_before(tokens: &[TokenWithSpan], index: usize) -> &Token {
    match index.checked_sub(1) {
        Some(previous) => token_at(tokens, previous),
        None => &Token::EOF,
    }
}

/// Whether the token is white space or a comment.
pub fn is_space(token: &Token) -> bool {
    matches!(token, Token::Whitespace(_))
}

/// Whether the token is a comment of either kind.
pub fn is_comment(token: &Token) -> bool {
    let Token::Whitespace(space) = token else {
        return false;
    };
    !matches!(
        space,
        Whitespace::Space | Whitespace::Tab | Whitespace::Newline
    )
}

/// The tokens that are neither white space nor comments.
pub fn without_spaces(mut tokens: Tokens) -> Tokens {
    tokens.retain(|token| !is_space(&token.token));
    tokens
}

/// Whether the token is this word, in any letter case and without quotes.
pub fn is_word(token: &Token, expected: &str) -> bool {
    let Token::Word(word) = token else {
        return false;
    };
    word.quote_style.is_none() && word.value.eq_ignore_ascii_case(expected)
}

/// Whether the token is one of these words.
pub fn is_any_word(token: &Token, words: &[&str]) -> bool {
    words.iter().any(|word| is_word(token, word))
}

/// Whether the token is `(`, `[` or `{`.
pub fn is_opening(token: &Token) -> bool {
    matches!(token, Token::LParen | Token::LBracket | Token::LBrace)
}

/// Whether the token is `)`, `]` or `}`.
pub fn is_closing(token: &Token) -> bool {
    matches!(token, Token::RParen | Token::RBracket | Token::RBrace)
}

/// Whether a word at this index can only be a name: it is beside a dot, or it is an alias.
fn is_name_position(tokens: &[TokenWithSpan], index: usize) -> bool {
    let previous = token_before(tokens, index);
    if *previous == Token::Period || *token_at(tokens, index + 1) == Token::Period {
        return true;
    }
    is_word(previous, "as") && !is_any_word(token_at(tokens, index), &QUERY_WORDS)
}

/// Whether a phrase of keywords, such as `"group by"`, starts at this index.
pub fn starts_phrase(tokens: &[TokenWithSpan], index: usize, phrase: &str) -> bool {
    let mut words = phrase.split(' ').zip(index..);
    let is_spelled_so = words.all(|(word, position)| is_word(token_at(tokens, position), word));
    is_spelled_so && !is_name_position(tokens, index)
}

/// Whether one of these phrases starts at this index.
pub fn starts_any_phrase(tokens: &[TokenWithSpan], index: usize, phrases: &[&str]) -> bool {
    phrases
        .iter()
        .any(|phrase| starts_phrase(tokens, index, phrase))
}

/// Whether a complete operand or name ends just before this index.
///
/// What comes there is an operator, an alias, a type or the next clause. So `div` is an operator in
/// `a div b`, and a column in `WHERE div > 0`.
pub fn follows_operand(tokens: &[TokenWithSpan], index: usize) -> bool {
    match token_before(tokens, index) {
        Token::Word(_) => !starts_any_phrase(tokens, index - 1, &WORDS_BEFORE_OPERAND),
        Token::Number(_, _) | Token::SingleQuotedString(_) => true,
        other => is_closing(other),
    }
}

/// The first index outside all brackets that passes the test.
///
/// The search ends at a bracket that was opened before these tokens, which it tests last.
pub fn find_top_level(tokens: &[TokenWithSpan], test: impl Fn(usize) -> bool) -> Option<usize> {
    let mut depth: usize = 0;
    for (index, token) in tokens.iter().enumerate() {
        if depth == 0 && test(index) {
            return Some(index);
        }
        if is_opening(&token.token) {
            depth += 1;
        } else if is_closing(&token.token) {
            depth = depth.checked_sub(1)?;
        }
    }
    None
}

/// Where the first of these phrases starts, outside all brackets.
pub fn find_phrase(tokens: &[TokenWithSpan], phrases: &[&str]) -> Option<usize> {
    find_top_level(tokens, |index| starts_any_phrase(tokens, index, phrases))
}

/// The tokens before the first of these phrases, and the rest, which is empty if there is none.
pub fn split_before<'a>(
    tokens: &'a [TokenWithSpan],
    phrases: &[&str],
) -> (&'a [TokenWithSpan], &'a [TokenWithSpan]) {
    let index = find_phrase(tokens, phrases).unwrap_or(tokens.len());
    tokens.split_at(index)
}

/// The items of a list, without the commas between them. The last may have a comma too.
pub fn split_at_commas(mut tokens: &[TokenWithSpan]) -> Vec<&[TokenWithSpan]> {
    let mut items = vec![];
    while let Some(comma) = find_top_level(tokens, |index| tokens[index].token == Token::Comma) {
        items.push(&tokens[..comma]);
        tokens = &tokens[comma + 1..];
    }
    if !tokens.is_empty() {
        items.push(tokens);
    }
    items
}

/// The index of the bracket that closes around `start`, or the length if there is none.
pub fn end_of_enclosure(tokens: &[TokenWithSpan], start: usize) -> usize {
    let rest = &tokens[start..];
    let closing = find_top_level(rest, |index| is_closing(&rest[index].token));
    start + closing.unwrap_or(rest.len())
}

/// The index of the bracket that the one at `closing` closes.
pub fn matching_opening(tokens: &[TokenWithSpan], closing: usize) -> Option<usize> {
    let mut depth: usize = 0;
    for (index, token) in tokens[..closing].iter().enumerate().rev() {
        if is_closing(&token.token) {
            depth += 1;
        } else if is_opening(&token.token) {
            if depth == 0 {
                return Some(index);
            }
            depth -= 1;
        }
    }
    None
}

/// If the tokens start with `(...)`: what is inside, and what comes after.
pub fn split_parenthesized(
    tokens: &[TokenWithSpan],
) -> Option<(&[TokenWithSpan], &[TokenWithSpan])> {
    if *token_at(tokens, 0) != Token::LParen {
        return None;
    }
    let closing = end_of_enclosure(tokens, 1);
    if *token_at(tokens, closing) != Token::RParen {
        return None;
    }
    Some((&tokens[1..closing], &tokens[closing + 1..]))
}

/// The tokens without the parentheses around them all, if they have such a pair.
pub fn unparenthesized(tokens: &[TokenWithSpan]) -> &[TokenWithSpan] {
    match split_parenthesized(tokens) {
        Some((inside, [])) => inside,
        _ => tokens,
    }
}
