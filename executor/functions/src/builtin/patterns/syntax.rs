//! Compiles a regular expression that is written in RE2's syntax.
//!
//! The `regex` crate's syntax is nearly the same, and a [`Translator`] bridges the rest:
//!
//! | In RE2 | For the crate |
//! |---|---|
//! | `\d`, `\w`, `\s` and `\b` know only ASCII | Spelled out, which also keeps the matcher on its fast path |
//! | In a class, `[`, `&&`, `~~` and `--` are plain | Escaped, or they would nest and combine classes |
//! | A `{` that starts no count is plain | Escaped |
//! | `\<` and `\>` are plain | Not escaped, or they would be the edges of a word |

use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use regex::{Regex, RegexBuilder};

/// An option of our own: the pattern must match the whole text.
pub(super) const WHOLE_TEXT: &str = "^";

/// `c`, `n` and `p` name what is the default anyway, and `g` is for `regexp_replace` to read.
const OPTIONS: &str = "cilmnpsg^";

/// Compiles a pattern with these option letters: `i` for any letter case, `s` for a dot that
/// matches line breaks, `m` for `^` and `$` at each line, `l` for a literal text, and `^` to match
/// only a whole text.
pub fn compile_regex(pattern: &str, options: &str) -> Result<Regex> {
    if let Some(unknown) = options.chars().find(|&option| !OPTIONS.contains(option)) {
        let problem = format!("\"{unknown}\" is not an option of a regular expression");
        return Err(Error::sql(problem));
    }
    let mut translated = if options.contains('l') {
        regex::escape(pattern)
    } else {
        Translator::translate(pattern)
    };
    if options.contains(WHOLE_TEXT) {
        translated = format!(r"\A(?:{translated})\z");
    }
    RegexBuilder::new(&translated)
        .case_insensitive(options.contains('i'))
        .dot_matches_new_line(options.contains('s'))
        .multi_line(options.contains('m'))
        .build()
        .map_err(|error| invalid_pattern(pattern, &error))
}

/// The crate's message draws the translated pattern, which the user never wrote. Only its last
/// line, the reason, is kept.
fn invalid_pattern(pattern: &str, error: &regex::Error) -> Error {
    let message = error.to_string();
    let last_line = message.lines().last().unwrap_or_default();
    let reason = last_line.trim_start_matches("error: ");
    Error::sql(format!(
        "the pattern {} is not valid: {reason}",
        excerpt(pattern)
    ))
}

struct Translator<'a> {
    /// What is left of the pattern.
    rest: &'a str,
    out: String,
    /// Inside a class, where its members start in `out`.
    class_start: Option<usize>,
}

impl Translator<'_> {
    fn translate(pattern: &str) -> String {
        let mut translator = Translator {
            rest: pattern,
            out: String::new(),
            class_start: None,
        };
        while let Some(letter) = translator.next_letter() {
            if letter == '\\' {
                translator.escape();
            } else if let Some(class_start) = translator.class_start {
                translator.inside_class(letter, class_start);
            } else {
                translator.outside_class(letter);
            }
        }
        translator.out
    }

    fn next_letter(&mut self) -> Option<char> {
        let letter = self.rest.chars().next()?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(letter)
    }

    /// If a name such as `{Greek}` or `:alpha:]` comes next, copies it as it is.
    fn copy_name(&mut self, open: char, close: &str) {
        if self.rest.starts_with(open)
            && let Some(end) = self.rest.find(close)
        {
            let (name, rest) = self.rest.split_at(end + close.len());
            self.out += name;
            self.rest = rest;
        }
    }

    /// Translates what follows a backslash.
    fn escape(&mut self) {
        match self.next_letter() {
            Some('d') => self.out += "[0-9]",
            Some('D') => self.out += "[^0-9]",
            Some('w') => self.out += "[0-9A-Za-z_]",
            Some('W') => self.out += "[^0-9A-Za-z_]",
            Some('s') => self.out += r"[\t\n\f\r ]",
            Some('S') => self.out += r"[^\t\n\f\r ]",
            Some('b') => self.out += r"(?-u:\b)",
            Some('B') => self.out += r"(?-u:\B)",
            Some(bracket @ ('<' | '>')) => self.out.push(bracket),
            Some(kind @ ('p' | 'P' | 'x')) => {
                self.out.extend(['\\', kind]);
                self.copy_name('{', "}");
            }
            Some(other) => self.out.extend(['\\', other]),
            // The compiler will refuse it.
            None => self.out.push('\\'),
        }
    }

    fn outside_class(&mut self, letter: char) {
        if letter == '{' && !self.count_follows() {
            self.out.push('\\');
        }
        self.out.push(letter);
        if letter == '[' {
            self.class_start = Some(self.out.len());
        }
    }

    /// Whether the rest of a count such as `{2,5}` comes next.
    fn count_follows(&self) -> bool {
        let Some((count, _)) = self.rest.split_once('}') else {
            return false;
        };
        count.starts_with(|letter: char| letter.is_ascii_digit())
            && count
                .chars()
                .all(|letter| letter.is_ascii_digit() || letter == ',')
    }

    fn inside_class(&mut self, letter: char, class_start: usize) {
        let members = &self.out[class_start..];
        match letter {
            '[' if self.rest.starts_with(':') && self.rest.contains(":]") => {
                self.out.push('[');
                self.copy_name(':', ":]");
            }
            // As a class's first member, `]` is plain.
            ']' if !matches!(members, "" | "^") => {
                self.out.push(']');
                self.class_start = None;
            }
            '[' | ']' | '&' | '~' => self.out.extend(['\\', letter]),
            '-' if members.is_empty() || members.ends_with('-') => self.out += r"\-",
            _ => self.out.push(letter),
        }
    }
}
