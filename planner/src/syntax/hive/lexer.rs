//! HiveQL's text as the tokens that the parser expects: any quotes make a string, and backticks a name.

use sqlparser::dialect::Dialect;
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer, TokenizerError};

#[derive(Debug)]
struct HiveText;

impl Dialect for HiveText {
    fn is_identifier_start(&self, letter: char) -> bool {
        letter.is_alphabetic() || letter == '_'
    }

    fn is_identifier_part(&self, letter: char) -> bool {
        letter.is_alphanumeric() || letter == '_'
    }

    fn is_delimited_identifier_start(&self, letter: char) -> bool {
        letter == '`'
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        true
    }
}

/// Whether Hive's shell takes the rest of a statement that starts so as it stands, with no regard for quotes.
fn is_raw_command(word: &str) -> bool {
    ["set", "add", "dfs", "source", "!"]
        .iter()
        .any(|command| word.eq_ignore_ascii_case(command))
}

/// The rest of a raw command comes as one string.
pub fn tokenize(text: &str) -> Result<Vec<TokenWithSpan>, TokenizerError> {
    let (text, raw) = without_raw_text(text);
    let mut tokens = Tokenizer::new(&HiveText, &text)
        .with_unescape(false)
        .tokenize_with_location()?;
    let (mut raw, mut first_word) = (raw.into_iter(), None);
    for TokenWithSpan { token, .. } in &mut tokens {
        match token {
            Token::Whitespace(_) => continue,
            Token::SemiColon => {
                first_word = None;
                continue;
            }
            _ if first_word.as_deref().is_some_and(is_raw_command) => {
                *token = Token::SingleQuotedString(raw.next().unwrap_or_default().to_owned());
            }
            Token::SingleQuotedString(text) => *text = unescaped(text, Some('\'')),
            Token::DoubleQuotedString(text) => {
                *token = Token::SingleQuotedString(unescaped(text, Some('"')))
            }
            Token::Word(word) if word.quote_style.is_some() => {
                *token = Token::make_word(&word.value.replace("``", "`"), Some('"'));
            }
            _ => {}
        }
        first_word.get_or_insert_with(|| token.to_string());
    }
    Ok(tokens)
}

/// The text with one word in the place of each raw command's rest, so that all else keeps its place, and those rests.
fn without_raw_text(text: &str) -> (String, Vec<&str>) {
    let (mut plain, mut raw, mut rest, mut is_start) = (String::new(), vec![], text, true);
    while let Some(first) = rest.chars().next() {
        let until = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let (is_comment, mut is_escaped) =
            (rest.starts_with("--") || rest.starts_with("/*"), false);
        let length = match first {
            _ if is_comment => until(if first == '-' { "\n" } else { "*/" }),
            '\'' | '"' | '`' => {
                let closes = |letter| {
                    let was_escaped = is_escaped;
                    is_escaped = !was_escaped && letter == '\\' && first != '`';
                    !was_escaped && letter == first
                };
                rest[1..].find(closes).map_or(rest.len(), |at| at + 2)
            }
            _ => rest
                .find(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .unwrap_or(rest.len())
                .max(first.len_utf8()),
        };
        let (part, after) = rest.split_at(length);
        plain += part;
        rest = after;
        if is_start && is_raw_command(part) {
            let (own, after) = rest.split_at(rest.find(';').unwrap_or(rest.len()));
            let first_line = own.trim().lines().next().unwrap_or_default();
            let (start, end) = (
                own.len() - own.trim_start().len(),
                own.len() - own.trim_start().len() + first_line.len(),
            );
            let masked = |(at, letter)| {
                if (start..end).contains(&at) && at > 0 {
                    'x'
                } else if letter == '\n' {
                    '\n'
                } else {
                    ' '
                }
            };
            plain.extend(own.char_indices().map(masked));
            raw.extend((end > start.max(1)).then(|| own.trim()));
            rest = after;
        }
        is_start = first == ';' || (is_start && (is_comment || first.is_whitespace()));
    }
    (plain, raw)
}

/// `quote` stands doubled for itself.
pub fn unescaped(text: &str, quote: Option<char>) -> String {
    let (mut out, mut letters) = (String::new(), text.chars());
    while let Some(letter) = letters.next() {
        let rest = letters.as_str();
        let coded = |digits: Option<&str>, radix| {
            let digits =
                digits.filter(|digits| digits.chars().all(|digit| digit.is_digit(radix)))?;
            char::from_u32(u32::from_str_radix(digits, radix).ok()?)
        };
        let (meant, length) = match (letter, rest.chars().next()) {
            ('\\', Some('u')) if let Some(meant) = coded(rest.get(1..5), 16) => (meant, 5),
            ('\\', Some('U')) if let Some(meant) = coded(rest.get(1..9), 16) => (meant, 9),
            ('\\', Some('0' | '1')) if let Some(meant) = coded(rest.get(..3), 8) => (meant, 3),
            // These stay escaped, for LIKE.
            ('\\', Some('%' | '_')) => ('\\', 0),
            ('\\', Some(next)) => (
                "0bnrtZ"
                    .find(next)
                    .map_or(next, |at| b"\0\x08\n\r\t\x1a"[at].into()),
                1,
            ),
            _ => (letter, usize::from(Some(letter) == quote)),
        };
        out.push(meant);
        letters.by_ref().take(length).for_each(drop);
    }
    out
}
