//! The line editor's helper: it completes, colours, and knows when a statement is finished.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::IsTerminal;
use std::rc::Rc;

use mrsql_executor::{Script, Session};
use rustyline::completion::Completer;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper};

use super::commands::command_in;
use super::completion::complete;
use super::tokens::{keywords, tokens};
use crate::output::{escaped, has_colour};

const GREEN: &str = "32";
const MAGENTA: &str = "35";
const FAINT: &str = "2";
const BOLD_BLUE: &str = "1;34";

pub struct Assistant {
    session: Rc<RefCell<Session>>,
    has_colour: bool,
}

impl Assistant {
    pub fn new(session: Rc<RefCell<Session>>) -> Assistant {
        Assistant {
            session,
            has_colour: has_colour(std::io::stdout().is_terminal()),
        }
    }
}

impl Completer for Assistant {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let completion = complete(&mut self.session.borrow_mut(), line, cursor);
        let mut candidates = Vec::from_iter(completion.candidates);
        // A name with control codes in it would send them to the terminal.
        candidates.retain(|candidate| escaped(candidate) == *candidate);
        Ok((cursor - completion.typed.len(), candidates))
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        if !self.has_colour || line.starts_with('.') {
            return line.into();
        }
        tokens(line).map(coloured).collect::<String>().into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        self.has_colour && kind != CmdKind::MoveCursor
    }
}

fn coloured(token: &str) -> String {
    let colour = match token.as_bytes() {
        [b'\'', ..] => GREEN,
        [b'0'..=b'9', ..] => MAGENTA,
        [b'-', b'-', ..] => FAINT,
        _ if keywords().any(|keyword| keyword.eq_ignore_ascii_case(token)) => BOLD_BLUE,
        _ => return token.to_owned(),
    };
    format!("\x1b[{colour}m{token}\x1b[0m")
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let entry = context.input();
        let dialect = self.session.borrow().dialect();
        if command_in(entry).is_some() || Script::is_complete(entry, dialect) {
            Ok(ValidationResult::Valid(None))
        } else {
            Ok(ValidationResult::Incomplete)
        }
    }
}

impl Hinter for Assistant {
    type Hint = String;
}

impl Helper for Assistant {}
