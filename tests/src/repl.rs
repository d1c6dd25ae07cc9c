//! The shell, through a real pseudo-terminal.

use std::os::unix::fs::PermissionsExt;

use rexpect::session::{PtySession, spawn_command};

use crate::scratch::Scratch;

struct Terminal(PtySession);

impl Terminal {
    fn open(scratch: &Scratch) -> Terminal {
        let mut command = scratch.command(&[]);
        command
            .env("TERM", "xterm")
            .env("NO_COLOR", "1")
            .env("VISUAL", "sed -i.old s/40/50/");
        let mut terminal = Terminal(spawn_command(command, Some(20_000)).unwrap());
        terminal.0.exp_string("mrsql> ").unwrap();
        terminal
    }

    fn press(&mut self, keys: &str) {
        self.0.send(keys).and_then(|_| self.0.flush()).unwrap();
    }

    /// Types, and waits for an answer and for the prompt after it.
    #[track_caller]
    fn enter(&mut self, keys: &str, answer: &str) {
        self.press(keys);
        self.0
            .exp_string(answer)
            .and_then(|_| self.0.exp_string("mrsql> "))
            .unwrap();
    }

    fn close(mut self) {
        self.press(".quit\r");
        self.0.exp_eof().unwrap();
    }
}

#[test]
fn statements_span_lines_and_errors_keep_the_prompt() {
    let mut terminal = Terminal::open(&Scratch::new());
    terminal.enter("SELECT 40\r+ 2 AS n;\r", " 42 ");
    terminal.enter(".edit\r", " 52 ");
    terminal.enter("SELECT nope;\r", "unknown column");
    terminal.enter(".nope\r", "unknown command");
    terminal.enter(".help upper\r", "In upper case");
    terminal.enter("FROM range(1000);\r", "1000 rows (40 shown)");
    terminal.close();
}

#[test]
fn tab_completes_keywords_functions_tables_columns_and_paths() {
    let scratch = Scratch::with_examples();
    let mut terminal = Terminal::open(&scratch);
    terminal.enter(
        "CREATE VIEW staff AS FROM 'exam\tda\tem\t'; SHOW TABLES;\r",
        "1 row",
    );
    terminal.enter("FROM sta\t SELE\t max(dayofy\thired\t)) AS n;\r", " 337 ");
    terminal.enter(".sch\t staff\r", "DOUBLE");
    terminal.close();
}

#[test]
fn an_interrupt_stops_the_statement_and_keeps_the_prompt() {
    let mut terminal = Terminal::open(&Scratch::new());
    terminal.press("SELECT sum(range) FROM range(1000000000000);\r");
    terminal.0.exp_string("stage 1 of").unwrap();
    terminal.enter("\x03", "interrupted");
    terminal.enter("SELECT 6 * 7 AS n;\r", " 42 ");
    terminal.close();
}

#[test]
fn the_history_is_private_and_lasts() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::open(&scratch);
    terminal.enter("SELECT 6 * 7 AS secret;\r", " 42 ");
    terminal.close();
    assert_eq!(
        scratch
            .state()
            .join("mrsql/history")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    let mut terminal = Terminal::open(&scratch);
    terminal.enter("\x12secr\r", " 42 ");
    terminal.close();
}
