//! The shell's own commands, which start with a dot: their names and their help.

pub struct Command {
    pub name: &'static str,
    argument: &'static str,
    help: &'static str,
}

const fn command(name: &'static str, argument: &'static str, help: &'static str) -> Command {
    Command {
        name,
        argument,
        help,
    }
}

pub const COMMANDS: [Command; 9] = [
    command(
        "help",
        "[FUNCTION]",
        "Show this list, or how a function is called",
    ),
    command("tables", "", "List the tables and views"),
    command(
        "schema",
        "[TABLE | FILE]",
        "Show the columns of every table, or of one table or file",
    ),
    command("read", "FILE", "Run a script"),
    command(
        "mode",
        "[FORMAT]",
        "Print results as table, csv, tsv, json, jsonl, markdown or chart",
    ),
    command(
        "output",
        "[FILE]",
        "Send results to a file, which is written at the next .output or on leaving",
    ),
    command("timer", "on | off", "Show how long each statement takes"),
    command(
        "edit",
        "",
        "Change the last statement in $VISUAL or $EDITOR, and run it",
    ),
    command("quit", "", "Leave, as Ctrl-D does"),
];

const FIRST_STEPS: &str = "
  FROM 'emp.csv' LIMIT 5;        look at a file       SHOW FUNCTIONS;   list the functions
  DESCRIBE 'emp.csv';            see its types        SHOW SETTINGS;    list the settings
  EXPLAIN ANALYZE SELECT ...;    see a job's stages

Tab completes, Ctrl-R searches the history, and Ctrl-C stops a statement.";

/// The command that an entry is, without its dot, unless the entry is SQL.
pub fn command_in(entry: &str) -> Option<&str> {
    let entry = entry.trim().trim_end_matches(';');
    match entry {
        "exit" | "quit" | "\\q" => Some("quit"),
        "help" | "\\?" => Some("help"),
        _ => entry.strip_prefix('.'),
    }
}

/// What `.help` prints.
pub fn overview() -> String {
    let mut text = String::new();
    for Command {
        name,
        argument,
        help,
    } in COMMANDS
    {
        let call = format!(".{name} {argument}");
        text += &format!("  {call:24}{help}\n");
    }
    text + FIRST_STEPS
}

/// The message for a command that is unknown, or whose argument is wrong.
pub fn usage(name: &str) -> String {
    match COMMANDS.iter().find(|command| command.name == name) {
        Some(Command { argument, help, .. }) => {
            format!("write .{name} {argument} ({})", help.to_lowercase())
        }
        None => format!("unknown command \".{name}\"; .help lists them"),
    }
}
