//! Cuts HiveQL into the tokens that our parser expects.
//!
//! In HiveQL either kind of quote makes a string, backticks make a name, and a backslash escapes.
//! A few commands are not SQL at all: Hive's shell takes the rest of `SET note=it's` as it stands,
//! up to the semicolon. Such *raw text* would derail a SQL tokenizer, so it is masked first, and
//! comes back afterwards as one string token.

use sqlparser::dialect::Dialect;
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer, TokenizerError};

use crate::syntax::grammar::{is_name_part, is_name_start};
use crate::syntax::tokens::Tokens;

/// The first words of the statements whose rest is raw text.
const RAW_COMMANDS: [&str; 5] = ["set", "add", "dfs", "source", "!"];

/// What `sqlparser`'s tokenizer needs to know about HiveQL. Its own `HiveDialect` has neither
/// double-quoted strings nor backslash escapes.
#[derive(Debug)]
struct HiveText;

impl Dialect for HiveText {
    fn is_identifier_start(&self, letter: char) -> bool {
        is_name_start(letter)
    }

    fn is_identifier_part(&self, letter: char) -> bool {
        is_name_part(letter)
    }

    fn is_delimited_identifier_start(&self, letter: char) -> bool {
        letter == '`'
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        true
    }
}

/// The tokens of a script, with its white space and comments among them.
pub fn tokenize(text: &str) -> Result<Tokens, TokenizerError> {
    let Masked { text, raw_texts } = Masked::new(text);
    // Hive's escapes are not `sqlparser`'s, so strings are taken as written and unescaped here.
    let mut tokens = Tokenizer::new(&HiveText, &text)
        .with_unescape(false)
        .tokenize_with_location()?;

    let mut raw_texts = raw_texts.into_iter();
    let mut position = Position::StatementStart;
    for TokenWithSpan { token, span: _ } in &mut tokens {
        match token {
            Token::Whitespace(_) => {}
            Token::SemiColon => position = Position::StatementStart,
            _ if position == Position::InRawCommand => {
                let raw_text = raw_texts.next().unwrap_or_default();
                *token = Token::SingleQuotedString(raw_text.to_owned());
            }
            _ if position == Position::StatementStart && is_raw_command(&token.to_string()) => {
                position = Position::InRawCommand;
            }
            _ => {
                requote(token);
                position = Position::InSql;
            }
        }
    }
    Ok(tokens)
}

/// Where in its statement a token stands.
#[derive(PartialEq)]
enum Position {
    StatementStart,
    InRawCommand,
    InSql,
}

fn is_raw_command(word: &str) -> bool {
    RAW_COMMANDS
        .iter()
        .any(|command| word.eq_ignore_ascii_case(command))
}

/// Makes a string or a quoted name, as Hive writes it, into the token that our dialect has for it.
fn requote(token: &mut Token) {
    *token = match &*token {
        Token::SingleQuotedString(text) | Token::NationalStringLiteral(text) => {
            Token::SingleQuotedString(unescape(text, Some('\'')))
        }
        Token::DoubleQuotedString(text) => Token::SingleQuotedString(unescape(text, Some('"'))),
        Token::Word(word) if word.quote_style.is_some() => {
            Token::make_word(&word.value.replace("``", "`"), Some('"'))
        }
        _ => return,
    };
}

/// A script in which each raw text is one harmless word.
///
/// A mask has as many lines and columns as what it hides, so every token keeps its place:
/// `SET note=it's; SELECT 1` becomes `SET xxxxxxxxx; SELECT 1`.
struct Masked<'a> {
    text: String,
    /// What the masks hide, in order.
    raw_texts: Vec<&'a str>,
}

impl<'a> Masked<'a> {
    fn new(script: &'a str) -> Self {
        let mut masked = Masked {
            text: String::new(),
            raw_texts: vec![],
        };
        let mut rest = script;
        let mut is_statement_start = true;
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(length_of_first_piece(rest));
            masked.text += piece;
            rest = after;
            if is_statement_start && is_raw_command(piece) {
                let (raw_text, after) = rest.split_at(rest.find(';').unwrap_or(rest.len()));
                masked.hide(raw_text);
                rest = after;
            }
            let is_blank = piece.starts_with(char::is_whitespace) || starts_comment(piece);
            is_statement_start = piece == ";" || (is_statement_start && is_blank);
        }
        masked
    }

    /// Appends the mask of a raw text: a word over its first line, and blanks over the rest.
    fn hide(&mut self, raw_text: &'a str) {
        let indent = raw_text.len() - raw_text.trim_start().len();
        let first_line = raw_text.trim().lines().next().unwrap_or_default();
        // The first character is always blank, or the word would run into the command's own.
        let word = indent.max(1)..indent + first_line.len();
        let mut has_word = false;
        for (offset, letter) in raw_text.char_indices() {
            if word.contains(&offset) {
                self.text.push('x');
                has_word = true;
            } else if letter == '\n' {
                self.text.push('\n');
            } else {
                self.text.push(' ');
            }
        }
        if has_word {
            self.raw_texts.push(raw_text.trim());
        }
    }
}

fn starts_comment(text: &str) -> bool {
    text.starts_with("--") || text.starts_with("/*")
}

/// The length of the comment, quoted text, word or single character that a text starts with. That
/// is all the lexing it takes to tell which semicolons end statements.
fn length_of_first_piece(text: &str) -> usize {
    let length_through = |end: &str| match text[2..].find(end) {
        Some(offset) => 2 + offset + end.len(),
        None => text.len(),
    };
    match text.chars().next() {
        None => 0,
        Some('-') if starts_comment(text) => length_through("\n"),
        Some('/') if starts_comment(text) => length_through("*/"),
        Some(quote @ ('\'' | '"' | '`')) => length_of_quoted(text, quote),
        Some(first) if is_name_part(first) => {
            let end = text.find(|letter| !is_name_part(letter));
            end.unwrap_or(text.len())
        }
        Some(first) => first.len_utf8(),
    }
}

/// The length of the quoted text at the start, with both its quotes.
fn length_of_quoted(text: &str, quote: char) -> usize {
    let mut letters = text.char_indices().skip(1);
    while let Some((offset, letter)) = letters.next() {
        if letter == quote {
            return offset + 1;
        }
        if letter == '\\' && quote != '`' {
            letters.next();
        }
    }
    text.len()
}

/// What a string means, given the text between its quotes. A doubled `quote` stands for one.
pub fn unescape(text: &str, quote: Option<char>) -> String {
    let mut meaning = String::new();
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        if letter == '\\' {
            let (meant, rest) = read_escape(letters.as_str());
            meaning.push(meant);
            letters = rest.chars();
            continue;
        }
        meaning.push(letter);
        if Some(letter) == quote {
            letters.next();
        }
    }
    meaning
}

/// The character that a backslash before this text stands for, and the text after the escape.
fn read_escape(text: &str) -> (char, &str) {
    let mut letters = text.chars();
    let Some(first) = letters.next() else {
        return ('\\', text);
    };
    let rest = letters.as_str();
    let by_code = match first {
        'u' => read_code(rest, 4, 16),
        'U' => read_code(rest, 8, 16),
        '0' | '1' => read_code(text, 3, 8),
        _ => None,
    };
    if let Some(found) = by_code {
        return found;
    }
    let meant = match first {
        // These keep their backslash, which LIKE needs.
        '%' | '_' => return ('\\', text),
        '0' => '\0',
        'b' => '\x08',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'Z' => '\x1a',
        other => other,
    };
    (meant, rest)
}

/// The character whose code is the text's first `length` digits, and the text after them.
fn read_code(text: &str, length: usize, radix: u32) -> Option<(char, &str)> {
    let (digits, rest) = text.split_at_checked(length)?;
    if !digits.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    }
    let code = u32::from_str_radix(digits, radix).ok()?;
    Some((char::from_u32(code)?, rest))
}
