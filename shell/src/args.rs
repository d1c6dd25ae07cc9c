//! The command line: its options, and the scripts that it names.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, ValueEnum};
use mrsql_executor::{Error, Result};

use crate::output::Format;
use crate::paths::is_same_file;
use crate::report::report_file;
use crate::script::Script;

const EXAMPLES: &str = "\
Examples:
  mrsql                                       start the shell; .help lists its commands
  mrsql -c \"SELECT job, avg(sal) FROM 'emp.csv' GROUP BY job\"
  mrsql -c \"COPY (FROM 'logs/*.log' WHERE status >= 500) TO 'errors.parquet'\"
  mrsql -f nightly.sql --var day=2024-06-03 --report run.html
  mrsql -f nightly.sql --master yarn

Exit status: 0 success, 1 a bug in mrsql, 2 wrong usage, 3 wrong SQL, 4 bad data or a failed
assertion, 5 I/O or resources, 130 interrupted.";

/// Runs SQL over CSV, logs, JSON and Parquet as map, combine, shuffle and reduce stages.
///
/// Without -f or -c, it starts a shell on a terminal, and otherwise reads a script from standard input.
#[derive(Parser)]
#[command(name = "mrsql", version, after_help = EXAMPLES)]
pub struct Args {
    /// Run the script in this file
    #[arg(short = 'f', long, value_name = "FILE")]
    pub script: Vec<String>,
    /// Run this SQL
    #[arg(
        short,
        long,
        short_alias = 'e',
        value_name = "SQL",
        allow_hyphen_values = true
    )]
    command: Vec<String>,
    /// How results are printed [default: table on a terminal, else csv]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// Write results to this file, once the run has succeeded
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Give ${NAME} a value
    #[arg(long, alias = "hivevar", value_name = "NAME=VALUE", value_parser = assignment)]
    pub var: Vec<(String, String)>,
    /// The SQL that scripts are written in
    #[arg(long, default_value = "mrsql")]
    pub dialect: DialectName,
    /// As SET NAME=VALUE in the Hive dialect
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub hiveconf: Vec<(String, String)>,
    /// How many tasks may run at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<String>,
    /// The most memory to use, such as 256MB [default: 80% of the machine's]
    #[arg(long, value_name = "SIZE")]
    pub memory_limit: Option<String>,
    /// Where data goes that does not fit in memory
    #[arg(long, value_name = "DIR")]
    pub temp_dir: Option<String>,
    /// Keep tables and views in this folder between runs
    #[arg(long, value_name = "DIR")]
    pub warehouse: Option<PathBuf>,
    /// Run on this Spark master, such as yarn, spark://HOST:7077 or k8s://URL
    #[arg(long, value_name = "URL")]
    pub master: Option<String>,
    /// Pass a setting on to Spark
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, requires = "master")]
    pub conf: Vec<(String, String)>,
    /// Put this file where the programs of TRANSFORM start
    #[arg(long, value_name = "FILE")]
    pub file: Vec<String>,
    /// Check the script and list what it would write, without running it
    #[arg(long)]
    pub check: bool,
    /// Skip the writes that an earlier run of the script finished
    #[arg(long, requires = "script", conflicts_with = "check")]
    pub resume: bool,
    /// Write each stage's counters to FILE.json, or as a page to FILE.html
    #[arg(long, value_name = "FILE", value_parser = report_file)]
    pub report: Vec<PathBuf>,
    /// Print completions for a shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    pub completions: Option<clap_complete::Shell>,
    /// Print the man page
    #[arg(long, exclusive = true)]
    pub man: bool,
    /// Run one task of a cluster
    #[arg(long, hide = true, exclusive = true)]
    pub task: bool,
    #[arg(hide = true, value_name = "SCRIPT", value_parser = stray)]
    stray: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DialectName {
    Mrsql,
    Hive,
}

/// The reason why clap refuses an option's value.
type Parsed<T> = std::result::Result<T, &'static str>;

fn stray(_: &str) -> Parsed<String> {
    Err("put -f before a script's name, or -c before SQL")
}

fn assignment(text: &str) -> Parsed<(String, String)> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err("write it as NAME=VALUE"),
    }
}

impl Args {
    /// Reads the command line, or ends the process if that is wrong. Also gives the scripts.
    pub fn read() -> (Args, Result<Vec<Script>>) {
        let matches = Args::command().get_matches();
        let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if let Some(problem) = args.problem_with_output() {
            Args::command()
                .error(ErrorKind::ValueValidation, problem)
                .exit();
        }
        let scripts = args.scripts(&matches);
        (args, scripts)
    }

    fn problem_with_output(&self) -> Option<String> {
        let output = self.output.as_ref()?;
        if self.script.iter().any(|file| is_same_file(file, output)) {
            return Some("-o would overwrite the script".to_owned());
        }
        let error = Format::of_file(self.format, output).err()?;
        Some(format!("{error}; {}", error.hint().unwrap_or_default()))
    }

    /// Whether `-f` or `-c` was given.
    pub fn names_scripts(&self) -> bool {
        !self.script.is_empty() || !self.command.is_empty()
    }

    /// The scripts of `-f` and `-c`, in the order in which they were named.
    fn scripts(&self, matches: &ArgMatches) -> Result<Vec<Script>> {
        let positions = |option| matches.indices_of(option).into_iter().flatten();
        let mut by_position = BTreeMap::new();
        for (position, sql) in positions("command").zip(&self.command) {
            by_position.insert(position, Script::unnamed(sql.clone()));
        }
        for (position, path) in positions("script").zip(&self.script) {
            by_position.insert(position, Script::read(path)?);
        }
        Ok(by_position.into_values().collect())
    }

    /// Prints what `--completions` or `--man` asks for.
    pub fn print_reference(&self) -> Result<()> {
        let mut command = Args::command();
        let mut text = vec![];
        match self.completions {
            Some(shell) => clap_complete::generate(shell, &mut command, "mrsql", &mut text),
            None => clap_mangen::Man::new(command)
                .render(&mut text)
                .map_err(Error::io("the man page"))?,
        }
        match io::stdout().write_all(&text) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.map_err(Error::io("standard output")),
        }
    }
}
