//! Help with typing: completion, colours, and knowing when a statement is finished.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::rc::Rc;

use mrsql_executor::{Dialect, Script, Session, reference};
use rustyline::completion::{Completer, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper};

use super::commands::COMMANDS;
use crate::output::has_colour;

const KEYWORDS: &str = "ALL ANALYZE AND AS ASC ASSERT BETWEEN BY CASE CAST CLUSTER COPY CREATE CROSS CUBE DESC DESCRIBE \
    DIRECTORY DISTINCT DISTRIBUTE DROP ELSE END EXCEPT EXCLUDE EXISTS EXPLAIN EXTERNAL FALSE FILTER FROM FULL FUNCTIONS GROUP \
    HAVING ILIKE IN INNER INSERT INTERSECT INTERVAL INTO IS JOIN LATERAL LEFT LIKE LIMIT LOCATION NOT NULL OFFSET ON OR ORDER \
    OVER OVERWRITE PARTITION PARTITIONED PIVOT QUALIFY RECURSIVE REPLACE RIGHT ROLLUP SELECT SET SETTINGS SHOW SORT STORED \
    SUMMARIZE TABLE TABLES THEN TO TRANSFORM TRUE UNION UNPIVOT USING VALUES VIEW WHEN WHERE WINDOW WITH";

pub struct Assistant {
    session: Rc<RefCell<Session>>,
    dialect: Dialect,
    has_colour: bool,
}

fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The text in words, quoted parts, comments and single marks. It need not be finished.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let length = match first {
            '\'' | '"' => text[1..].find(first).map(|at| at + 2),
            '-' if text.starts_with("--") => text.find('\n'),
            _ if is_word_letter(first) => text.find(|letter| !is_word_letter(letter)),
            _ => Some(first.len_utf8()),
        };
        let token;
        (token, text) = text.split_at(length.unwrap_or(text.len()));
        Some(token)
    })
}

fn paths(typed: &str) -> BTreeSet<String> {
    let (folder, start) = typed.split_at(typed.rfind('/').map_or(0, |at| at + 1));
    let entries = std::fs::read_dir(if folder.is_empty() { "." } else { folder })
        .into_iter()
        .flatten()
        .flatten();
    let names = entries.filter_map(|entry| {
        Some(entry.file_name().into_string().ok()? + if entry.path().is_dir() { "/" } else { "" })
    });
    let is_offered =
        |name: &String| name.starts_with(start) && (!name.starts_with('.') || !start.is_empty());
    names
        .filter(is_offered)
        .map(|name| folder.to_owned() + &name.replace('\'', "''"))
        .collect()
}

impl Assistant {
    pub fn new(session: Rc<RefCell<Session>>) -> Assistant {
        let dialect = session.borrow().dialect();
        Assistant {
            session,
            dialect,
            has_colour: has_colour(std::io::stdout().is_terminal()),
        }
    }

    /// The tables, and the columns of those tables and files that the line names.
    fn names(&self, line: &str) -> Vec<String> {
        let mut session = self.session.borrow_mut();
        let tables = session
            .query("SHOW TABLES")
            .and_then(|tables| tables.cells(0..tables.len()))
            .unwrap_or_default();
        let mut names: Vec<String> = tables.into_iter().flatten().flatten().collect();
        // A pipe is left alone, since reading it would wait.
        let is_stored = |path: &str| {
            std::fs::metadata(path).map_or(path.contains('*'), |found| {
                found.is_dir() || (found.is_file() && found.len() > 0)
            })
        };
        let is_table = |name: &&str| {
            names.iter().any(|table| table.eq_ignore_ascii_case(name)) || is_stored(name)
        };
        let used: Vec<&str> = tokens(line)
            .map(|token| token.trim_matches(['\'', '"']))
            .filter(|name| name.contains(is_word_letter))
            .filter(is_table)
            .collect();
        names.extend(
            used.into_iter()
                .flat_map(|table| session.columns_of(table))
                .flatten()
                .map(|column| column.name().to_owned()),
        );
        names
    }

    fn words(&self, typed: &str, line: &str) -> BTreeSet<String> {
        let is_typed = |word: &str| word.to_lowercase().starts_with(&typed.to_lowercase());
        let spelled = |name: String| {
            if name.chars().all(is_word_letter) {
                name
            } else {
                format!("\"{}\"", name.replace('"', "\"\""))
            }
        };
        let own: BTreeSet<String> = self
            .names(line)
            .into_iter()
            .filter(|name| is_typed(name))
            .map(spelled)
            .collect();
        if typed.is_empty() || !own.is_empty() {
            return own;
        }
        let is_lower = typed.starts_with(char::is_lowercase);
        let keywords = KEYWORDS
            .split(' ')
            .map(|keyword| {
                if is_lower {
                    keyword.to_lowercase()
                } else {
                    keyword.to_owned()
                }
            })
            .filter(|word| is_typed(word));
        let functions = reference::function_names(self.dialect)
            .into_iter()
            .chain(reference::table_functions());
        let functions = functions
            .filter(|name| is_typed(name) && is_lower)
            .map(|name| format!("{name}("));
        keywords.chain(functions).collect()
    }
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let (before, last) = (
            &line[..cursor],
            tokens(&line[..cursor]).last().unwrap_or_default(),
        );
        let word = if last.starts_with(is_word_letter) {
            last
        } else {
            ""
        };
        let (typed, candidates) = match (
            before
                .strip_prefix('.')
                .map(|command| command.split_once(' ')),
            last.strip_prefix('\''),
        ) {
            (Some(None), _) => (
                word,
                COMMANDS
                    .iter()
                    .map(|(name, ..)| name.to_string())
                    .filter(|name| name.starts_with(word))
                    .collect(),
            ),
            (Some(Some(("help", _))), _) => (
                word,
                reference::function_names(self.dialect)
                    .into_iter()
                    .filter(|name| name.starts_with(word))
                    .map(str::to_owned)
                    .collect(),
            ),
            (Some(Some((_, path))), _) | (_, Some(path)) if !path.ends_with('\'') => {
                (path, paths(path))
            }
            _ => (word, self.words(word, line)),
        };
        let pairs = candidates.into_iter().map(|candidate| Pair {
            display: crate::output::escaped(&candidate),
            replacement: candidate,
        });
        Ok((
            cursor - typed.len(),
            pairs
                .filter(|pair| pair.display == pair.replacement)
                .collect(),
        ))
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let coloured = |token: &str| {
            let code = match token.as_bytes()[0] {
                b'\'' => "32",
                b'0'..=b'9' => "35",
                b'-' if token.len() > 1 => "2",
                _ if KEYWORDS
                    .split(' ')
                    .any(|keyword| keyword.eq_ignore_ascii_case(token)) =>
                {
                    "1;34"
                }
                _ => return token.to_owned(),
            };
            format!("\x1b[{code}m{token}\x1b[0m")
        };
        if self.has_colour && !line.starts_with('.') {
            tokens(line).map(coloured).collect::<String>().into()
        } else {
            line.into()
        }
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        self.has_colour && kind != CmdKind::MoveCursor
    }
}

/// The shell's command that an entry is, if it is not SQL.
pub fn command_in(entry: &str) -> Option<&str> {
    match entry.trim().trim_end_matches(';') {
        "exit" | "quit" | "\\q" => Some("quit"),
        "help" | "\\?" => Some("help"),
        _ => entry.trim().strip_prefix('.'),
    }
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let is_finished = command_in(context.input()).is_some()
            || Script::is_complete(context.input(), self.dialect);
        Ok(if is_finished {
            ValidationResult::Valid(None)
        } else {
            ValidationResult::Incomplete
        })
    }
}

impl Hinter for Assistant {
    type Hint = String;
}

impl Helper for Assistant {}
