//! The command line.

use std::io::{self, Read};
use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser};
use mrsql_executor::cluster::Spark;
use mrsql_executor::{Dialect, Error, Result, Session};

use crate::output::Format;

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
    #[arg(long, default_value = "mrsql", value_parser = ["mrsql", "hive"])]
    dialect: String,
    /// As SET NAME=VALUE in the Hive dialect
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub hiveconf: Vec<(String, String)>,
    /// How many tasks may run at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    threads: Option<String>,
    /// The most memory to use, such as 256MB [default: 80% of the machine's]
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<String>,
    /// Where data goes that does not fit in memory
    #[arg(long, value_name = "DIR")]
    temp_dir: Option<String>,
    /// Keep tables and views in this folder between runs
    #[arg(long, value_name = "DIR")]
    pub warehouse: Option<PathBuf>,
    /// Run on this Spark master, such as yarn, spark://HOST:7077 or k8s://URL
    #[arg(long, value_name = "URL")]
    master: Option<String>,
    /// Pass a setting on to Spark
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, requires = "master")]
    conf: Vec<(String, String)>,
    /// Put this file where the programs of TRANSFORM start
    #[arg(long, value_name = "FILE")]
    file: Vec<String>,
    /// Check the script and list what it would write, without running it
    #[arg(long)]
    pub check: bool,
    /// Skip the writes that an earlier run of the script finished
    #[arg(long, requires = "script", conflicts_with = "check")]
    pub resume: bool,
    /// Write each stage's counters to FILE.json, or as a page to FILE.html
    #[arg(long, value_name = "FILE", value_parser = crate::report::report_file)]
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

pub struct Script {
    pub name: String,
    pub text: String,
}

impl Script {
    /// `-` is standard input.
    pub fn read(path: &str) -> Result<Script> {
        let (name, mut text) = (
            if path == "-" { "standard input" } else { path },
            String::new(),
        );
        let read = if path == "-" {
            io::stdin().read_to_string(&mut text)
        } else {
            std::fs::File::open(path).and_then(|mut file| file.read_to_string(&mut text))
        };
        read.map_err(Error::io(name))?;
        Ok(Script {
            name: name.to_owned(),
            text: text.trim_start_matches('\u{feff}').to_owned(),
        })
    }
}

fn stray(_: &str) -> std::result::Result<String, &'static str> {
    Err("put -f before a script's name, or -c before SQL")
}

fn assignment(text: &str) -> std::result::Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("write it as NAME=VALUE")
}

impl Args {
    /// Also gives the scripts, in the order in which they were named.
    pub fn read() -> (Args, Vec<Result<Script>>) {
        let matches = Args::command().get_matches();
        let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if let Some(file) = &args.output
            && let Err(error) = Format::of_file(args.format, file)
        {
            let problem = format!("{error}; {}", error.hint().unwrap_or_default());
            Args::command()
                .error(clap::error::ErrorKind::ValueValidation, problem)
                .exit();
        }
        if args.script.iter().any(|script| {
            args.output
                .iter()
                .any(|output| crate::report::is_same_file(script, output))
        }) {
            Args::command()
                .error(
                    clap::error::ErrorKind::ArgumentConflict,
                    "-o would overwrite the script",
                )
                .exit();
        }
        let places = |name| matches.indices_of(name).into_iter().flatten();
        let commands = args.command.iter().map(|sql| {
            Ok(Script {
                name: "-c".to_owned(),
                text: sql.clone(),
            })
        });
        let mut scripts: Vec<_> = places("command")
            .zip(commands)
            .chain(places("script").zip(args.script.iter().map(|path| Script::read(path))))
            .collect();
        scripts.sort_by_key(|(place, _)| *place);
        (
            args,
            scripts.into_iter().map(|(_, script)| script).collect(),
        )
    }

    pub fn session(&self) -> Result<Session> {
        let mut session = Session::new();
        session.on_memory_limit(crate::allocator::suit);
        for (name, value) in [
            ("threads", &self.threads),
            ("memory_limit", &self.memory_limit),
            ("temp_dir", &self.temp_dir),
        ] {
            value
                .iter()
                .try_for_each(|value| session.set(name, value))?;
        }
        session.set_dialect(if self.dialect == "hive" {
            Dialect::Hive
        } else {
            Dialect::Mrsql
        });
        for (name, value) in std::env::vars_os().filter(|_| self.dialect == "hive") {
            session.set_variable(&format!("env:{}", name.display()), &value.to_string_lossy());
        }
        self.hiveconf
            .iter()
            .try_for_each(|(name, value)| session.set_hive_key(name, value))?;
        self.var
            .iter()
            .for_each(|(name, value)| session.set_variable(name, value));
        self.warehouse
            .iter()
            .try_for_each(|folder| session.use_warehouse(folder))?;
        Ok(session)
    }

    /// Starts Spark, if it is wanted, and hands it the files for programs.
    pub fn connect(&self, session: &mut Session) -> Result<()> {
        if let Some(master) = self.master.as_ref().filter(|_| !self.check) {
            let program = std::env::current_exe().map_err(Error::io("the mrsql binary"))?;
            let spark = Spark::start(master, &self.conf, &program)?;
            eprintln!(
                "{}",
                format!(
                    "Spark application {} {}",
                    spark.application_id(),
                    spark.tracking_url()
                )
                .trim_end()
            );
            session.use_cluster(spark);
        }
        self.file
            .iter()
            .try_for_each(|file| session.add_program_file(file))
    }

    pub fn print_reference(&self) -> Result<()> {
        let mut text = vec![];
        match self.completions {
            Some(shell) => clap_complete::generate(shell, &mut Args::command(), "mrsql", &mut text),
            None => clap_mangen::Man::new(Args::command())
                .render(&mut text)
                .map_err(Error::io("the man page"))?,
        }
        io::Write::write_all(&mut io::stdout(), &text).map_err(Error::io("standard output"))
    }
}
