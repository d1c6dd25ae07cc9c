//! The `spark-submit` process, and what can be learnt from its log.
//!
//! Spark is talkative, so its output goes to a nameless file. Only when it fails are the few lines
//! that say why shown to the user.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use mrsql_base::{Error, Result};

const QUOTED_LINES: usize = 6;
/// The first of these finds both `Error` and `error`.
const SIGNS_OF_FAILURE: [&str; 3] = ["rror", "ERROR", "Exception"];

pub struct Submit {
    process: Child,
    log: File,
}

impl Submit {
    /// Submits a Python `script`, which gets the `socket` as its argument.
    pub fn start(
        master: &str,
        settings: &[(String, String)],
        script: &Path,
        socket: &Path,
    ) -> Result<Submit> {
        let program = match std::env::var_os("SPARK_HOME") {
            Some(home) => Path::new(&home).join("bin/spark-submit"),
            None => PathBuf::from("spark-submit"),
        };
        let mut command = Command::new(&program);
        command.args(["--master", master]);
        command.args(["--deploy-mode", "client"]);
        command.args(["--conf", "spark.app.name=mrsql"]);
        for (name, value) in settings {
            command.arg("--conf").arg(format!("{name}={value}"));
        }
        command.args([script, socket]);
        Submit::spawn(command).map_err(|error| {
            Error::io(&program)(error).with_hint(
                "--master needs Spark and Java: install them (pip install pyspark), \
                 and put spark-submit on PATH or set SPARK_HOME",
            )
        })
    }

    fn spawn(mut command: Command) -> io::Result<Submit> {
        let log = tempfile::tempfile()?;
        let process = command
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            // In a group of its own, it is spared the Ctrl-C that only stops a statement.
            .process_group(0)
            .spawn()?;
        Ok(Submit { process, log })
    }

    pub fn has_exited(&mut self) -> io::Result<bool> {
        Ok(self.process.try_wait()?.is_some())
    }

    pub fn wait(&mut self) -> io::Result<()> {
        self.process.wait()?;
        Ok(())
    }

    /// Waits for a process that has hung up, and gives the error that says why it did.
    pub fn ended(&mut self) -> Error {
        let log = self.final_log().unwrap_or_default();
        let hint = format!("its log says:\n{}", telling_lines(&log));
        Error::resources("Spark has ended").with_hint(hint)
    }

    fn final_log(&mut self) -> io::Result<Vec<u8>> {
        self.wait()?;
        self.log.rewind()?;
        let mut log = vec![];
        self.log.read_to_end(&mut log)?;
        Ok(log)
    }
}

/// The last few lines of a Java or Python failure that say what went wrong, without its stack trace.
pub fn telling_lines(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let is_telling = |line: &&str| {
        let is_stack_frame = line.starts_with([' ', '\t']);
        !is_stack_frame && SIGNS_OF_FAILURE.iter().any(|sign| line.contains(sign))
    };
    let mut lines: Vec<&str> = text.lines().filter(is_telling).collect();
    if lines.is_empty() {
        lines = text.lines().collect();
    }
    lines.dedup();
    let first_quoted = lines.len().saturating_sub(QUOTED_LINES);
    lines[first_quoted..].join("\n")
}
