//! Java's regular expressions and replacements, in the syntax that our own functions take.
//!
//! Each of Hive's functions is a formula that first passes its pattern through `_regex`. A constant
//! pattern is thus translated just once, when the planner folds constants.

use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};

use crate::declaration::{Declaration, fallible, formula};

/// What Java writes as `\p{Alpha}`, we write as `[[:alpha:]]`.
const POSIX_CLASSES: [&str; 13] = [
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank",
    "Cntrl", "XDigit", "Space",
];

const LOOK_AROUNDS: [&str; 4] = ["?=", "?!", "?<=", "?<!"];

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Declaration] = &[
    fallible("_regex(pattern text) -> text", |args| args.map1(java_regex)),
    fallible("_replacement(new text) -> text", |args| args.map1(java_replacement)),
    formula("like(s text, pattern text) -> boolean", "s LIKE pattern ESCAPE '\\'"),
    formula("like(s text, pattern text, mark text) -> boolean", "s LIKE pattern ESCAPE mark"),
    formula(
        "regexp_like|rlike|regexp|regexp_matches(s text, pattern text) -> boolean",
        "regexp_matches(s, hive._regex(pattern))",
    ),
    formula(
        "regexp_extract(s text, pattern text) -> text",
        "regexp_extract(s, hive._regex(pattern), 1)",
    ),
    formula(
        "regexp_extract(s text, pattern text, n bigint) -> text",
        "regexp_extract(s, hive._regex(pattern), n)",
    ),
    formula(
        "regexp_extract_all(s text, pattern text) -> text[]",
        "hive.regexp_extract_all(s, pattern, 1)",
    ),
    formula(
        "regexp_extract_all(s text, pattern text, n bigint) -> text[]",
        "list_transform(regexp_extract_all(s, hive._regex(pattern), n), lambda found: \
         coalesce(found, ''))",
    ),
    formula(
        "regexp_count(s text, pattern text) -> bigint",
        "regexp_count(s, hive._regex(pattern))",
    ),
    formula(
        "regexp_replace(s text, pattern text, new text) -> text",
        "regexp_replace(s, hive._regex(pattern), hive._replacement(new), 'g')",
    ),
    formula("split(s text, pattern text) -> text[]", "hive.split(s, pattern, -1)"),
    formula(
        "split(s text, pattern text, most bigint) -> text[]",
        "_split_as_java(s, hive._regex(pattern), most)",
    ),
    formula("str_to_map(s text) -> map<text;text>", "hive.str_to_map(s, ',', ':')"),
    formula(
        "str_to_map(s text, between_pairs text) -> map<text;text>",
        "hive.str_to_map(s, between_pairs, ':')",
    ),
    formula(
        "str_to_map(s text, between_pairs text, after_key text) -> map<text;text>",
        "hive._last_wins(list_transform(hive.split(s, between_pairs), lambda pair: \
         hive.split(pair, after_key, 2)))",
    ),
];

/// Translates one of Java's regular expressions for [`compile_regex`](crate::compile_regex). What
/// our matcher lacks, or would take for something else, is refused.
pub fn java_regex(pattern: &str) -> Result<String> {
    let mut translator = Translator {
        pattern,
        rest: pattern,
        out: String::new(),
        is_in_class: false,
    };
    while let Some(letter) = translator.next_letter() {
        if letter == '\\' {
            translator.escape()?;
        } else {
            translator.unescaped(letter)?;
        }
    }
    Ok(translator.out)
}

struct Translator<'a> {
    pattern: &'a str,
    /// What is left of the pattern.
    rest: &'a str,
    out: String,
    is_in_class: bool,
}

impl Translator<'_> {
    fn next_letter(&mut self) -> Option<char> {
        let mut letters = self.rest.chars();
        let letter = letters.next();
        self.rest = letters.as_str();
        letter
    }

    fn refusal(&self, feature: &str) -> Error {
        let pattern = excerpt(self.pattern);
        Error::sql(format!(
            "the pattern {pattern} has {feature}, which is not supported"
        ))
    }

    fn unescaped(&mut self, letter: char) -> Result<()> {
        if let Some(feature) = self.unsupported_feature(letter) {
            return Err(self.refusal(feature));
        }
        match letter {
            '[' => self.is_in_class = true,
            ']' => self.is_in_class = false,
            _ => {}
        }
        self.out.push(letter);
        Ok(())
    }

    /// The name of the feature that this letter starts, if we lack it.
    fn unsupported_feature(&self, letter: char) -> Option<&'static str> {
        let is_next = |text| self.rest.starts_with(text);
        match letter {
            '[' if self.is_in_class => Some("a class within a class"),
            '&' if self.is_in_class && is_next("&") => Some("an intersection of classes"),
            _ if self.is_in_class => None,
            '*' | '+' | '?' if is_next("+") => Some("a possessive quantifier"),
            '(' if LOOK_AROUNDS.into_iter().any(is_next) => Some("look-around"),
            _ => None,
        }
    }

    /// Translates what follows a backslash.
    fn escape(&mut self) -> Result<()> {
        match self.next_letter() {
            Some('p') => self.named_class(),
            Some('Q') => self.quoted_text(),
            Some('0') => self.octal_code(),
            Some('1'..='9' | 'k') => return Err(self.refusal("a backreference")),
            // Java lets any mark be escaped, and we only those of ASCII.
            Some(mark) if !mark.is_ascii() => self.out.push(mark),
            Some(other) => self.out.extend(['\\', other]),
            None => self.out.push('\\'),
        }
        Ok(())
    }

    /// After `\p`. Unicode's classes, such as `\p{L}`, are spelled the same for us.
    fn named_class(&mut self) {
        let name_and_rest = self
            .rest
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'));
        let Some((name, rest)) = name_and_rest.filter(|(name, _)| POSIX_CLASSES.contains(name))
        else {
            self.out += r"\p";
            return;
        };
        let name = name.to_lowercase();
        if self.is_in_class {
            self.out += &format!("[:{name}:]");
        } else {
            self.out += &format!("[[:{name}:]]");
        }
        self.rest = rest;
    }

    /// After `\Q`, everything is plain up to `\E` or the end.
    fn quoted_text(&mut self) {
        let (text, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
        self.out += &regex::escape(text);
        self.rest = rest;
    }

    /// After `\0`, up to three octal digits give a character's code.
    fn octal_code(&mut self) {
        let is_octal = |byte: &u8| (b'0'..=b'7').contains(byte);
        let length = self.rest.bytes().take(3).take_while(is_octal).count();
        let (digits, rest) = self.rest.split_at(length);
        let code = u32::from_str_radix(digits, 8).unwrap_or(0);
        self.out += &format!(r"\x{{{code:x}}}");
        self.rest = rest;
    }
}

/// In Java, `$1` is a group and a backslash makes the next character plain. For us, `\1` is a
/// group.
fn java_replacement(replacement: &str) -> Result<String> {
    let mut out = String::new();
    let mut letters = replacement.chars();
    while let Some(letter) = letters.next() {
        if letter != '$' && letter != '\\' {
            out.push(letter);
            continue;
        }
        match (letter, letters.next()) {
            ('$', Some(group @ '0'..='9')) => out.extend(['\\', group]),
            ('\\', Some('\\')) => out += r"\\",
            ('\\', Some(plain)) => out.push(plain),
            _ => {
                let problem = format!(
                    "the replacement {} has a lone {letter}",
                    excerpt(replacement)
                );
                return Err(Error::sql(problem));
            }
        }
    }
    Ok(out)
}
