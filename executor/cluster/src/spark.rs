//! Spark as the cluster. `spark-submit` runs `driver.py`, which takes commands from a socket in a private folder.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::ops::Range;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use mrsql_base::{Error, Interrupt, Result, locked};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Capacity, Cluster, Frame, Reported, Wave, read_frame, write_frame};

const DRIVER: &str = include_str!("driver.py");
const PATIENCE: Duration = Duration::from_millis(50);
const LINES_QUOTED: usize = 6;

/// One Spark application. It ends when this is dropped, or when the process does.
pub struct Spark {
    link: Mutex<Link>,
    application: Application,
}

#[derive(Default, Deserialize)]
struct Application {
    id: String,
    url: String,
}

struct Link {
    submit: Submit,
    commands: BufWriter<UnixStream>,
    /// Each message's kind and contents.
    messages: Receiver<(Frame, Frame)>,
}

struct Submit {
    process: Child,
    log: File,
}

/// The lines of a Java or Python failure that say what went wrong.
fn gist(text: &str) -> String {
    let is_telling = |line: &&str| {
        !line.starts_with([' ', '\t'])
            && ["rror", "ERROR", "Exception"]
                .iter()
                .any(|word| line.contains(word))
    };
    let mut lines: Vec<&str> = text.lines().filter(is_telling).collect();
    if lines.is_empty() {
        lines = text.lines().collect();
    }
    lines.dedup();
    lines[lines.len().saturating_sub(LINES_QUOTED)..].join("\n")
}

impl Submit {
    fn start(
        master: &str,
        settings: &[(String, String)],
        driver: &Path,
        socket: &Path,
    ) -> Result<Submit> {
        let home = std::env::var_os("SPARK_HOME").map(PathBuf::from);
        let program = home.map_or("spark-submit".into(), |home| home.join("bin/spark-submit"));
        let start = || {
            let (log, mut command) = (tempfile::tempfile()?, Command::new(&program));
            command.args([
                "--master",
                master,
                "--deploy-mode",
                "client",
                "--conf",
                "spark.app.name=mrsql",
            ]);
            command.args(
                settings
                    .iter()
                    .flat_map(|(name, value)| ["--conf".to_owned(), format!("{name}={value}")]),
            );
            // In a group of its own, it is spared the Ctrl-C that only stops a statement.
            command
                .args([driver, socket])
                .stdin(Stdio::null())
                .stdout(log.try_clone()?)
                .stderr(log.try_clone()?);
            Ok(Submit {
                process: command.process_group(0).spawn()?,
                log,
            })
        };
        start().map_err(|error| {
            Error::io(&program)(error).with_hint(
                "--master needs Spark and Java: install them (pip install pyspark), and put spark-submit on PATH or set SPARK_HOME",
            )
        })
    }

    fn ended(&mut self) -> Error {
        let mut log = vec![];
        let _ = self
            .process
            .wait()
            .and_then(|_| self.log.rewind())
            .and_then(|()| self.log.read_to_end(&mut log));
        Error::resources("Spark has ended").with_hint(format!(
            "its log says:\n{}",
            gist(&String::from_utf8_lossy(&log))
        ))
    }
}

impl Link {
    fn open(master: &str, settings: &[(String, String)]) -> Result<Link> {
        let failed = Error::io("the socket for Spark");
        let mut private = tempfile::Builder::new();
        let folder = private
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir()
            .map_err(&failed)?;
        let (driver, socket) = (
            folder.path().join("mrsql_driver.py"),
            folder.path().join("socket"),
        );
        let listener = std::fs::write(&driver, DRIVER)
            .and_then(|()| UnixListener::bind(&socket))
            .map_err(&failed)?;
        listener.set_nonblocking(true).map_err(&failed)?;
        let mut submit = Submit::start(master, settings, &driver, &socket)?;
        let stream = loop {
            match listener.accept() {
                Ok((stream, _)) => break stream,
                Err(_) if submit.process.try_wait().map_err(&failed)?.is_some() => {
                    return Err(submit.ended());
                }
                Err(_) => std::thread::sleep(PATIENCE),
            }
        };
        let (sender, messages) = channel();
        let mut replies = BufReader::new(
            stream
                .set_nonblocking(false)
                .and_then(|()| stream.try_clone())
                .map_err(&failed)?,
        );
        std::thread::spawn(move || {
            std::iter::from_fn(|| {
                read_frame(&mut replies)
                    .ok()
                    .zip(read_frame(&mut replies).ok())
            })
            .try_for_each(|message| sender.send(message))
        });
        Ok(Link {
            submit,
            commands: BufWriter::new(stream),
            messages,
        })
    }

    fn send(
        &mut self,
        command: &str,
        arguments: impl Serialize,
        frames: &[&Frame],
    ) -> io::Result<()> {
        write_frame(
            &mut self.commands,
            &serde_json::to_vec(&(command, arguments, frames.len()))?,
        )?;
        frames
            .iter()
            .try_for_each(|frame| write_frame(&mut self.commands, frame))?;
        self.commands.flush()
    }

    /// Waits for a command's end, and gives its answer and the rows that it sent.
    fn outcome<T: DeserializeOwned>(
        &mut self,
        interrupt: &Interrupt,
        reported: Reported,
    ) -> Result<(T, Vec<Frame>)> {
        let mut rows = vec![];
        let mut going = Ok(());
        loop {
            going = going.and_then(|()| interrupt.check());
            match self.messages.recv_timeout(PATIENCE) {
                Ok((kind, answer)) if kind == b"done" => {
                    return going.and_then(|()| {
                        Ok((
                            serde_json::from_slice(&answer).map_err(Error::internal)?,
                            rows,
                        ))
                    });
                }
                Ok((kind, problem)) if kind == b"failed" => {
                    let failure = Error::resources("Spark failed")
                        .with_hint(gist(&String::from_utf8_lossy(&problem)));
                    return going.and(Err(failure));
                }
                Ok((kind, frame)) if kind == b"rows" => rows.push(frame),
                Ok((_, report)) => going = going.and_then(|()| reported(report)),
                Err(RecvTimeoutError::Disconnected) => return going.and(Err(self.submit.ended())),
                Err(RecvTimeoutError::Timeout) => {}
            }
            // Again and again, since the job may not have been submitted yet.
            if going.is_err() {
                let _ = self.send("cancel", json!({}), &[]);
            }
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let _ = self.commands.get_ref().shutdown(std::net::Shutdown::Both);
        let _ = self.submit.process.wait();
    }
}

impl Spark {
    /// `settings` are Spark's own. `program` is the `mrsql` binary, which the executors must be able to run.
    pub fn start(master: &str, settings: &[(String, String)], program: &Path) -> Result<Spark> {
        let spark = Spark {
            link: Link::open(master, settings)?.into(),
            application: Application::default(),
        };
        let application = spark.ask("start", json!({ "program": program }))?;
        Ok(Spark {
            application,
            ..spark
        })
    }

    pub fn application_id(&self) -> &str {
        &self.application.id
    }

    /// Empty if Spark's pages are turned off.
    pub fn tracking_url(&self) -> &str {
        &self.application.url
    }

    fn command<T: DeserializeOwned>(
        &self,
        command: &str,
        arguments: impl Serialize,
        frames: &[&Frame],
        interrupt: &Interrupt,
        reported: Reported,
    ) -> Result<(T, Vec<Frame>)> {
        let mut link = locked(&self.link);
        link.send(command, arguments, frames)
            .map_err(|_| link.submit.ended())?;
        link.outcome(interrupt, reported)
    }

    fn ask<T: DeserializeOwned>(&self, command: &str, arguments: serde_json::Value) -> Result<T> {
        Ok(self
            .command(command, arguments, &[], &Interrupt::default(), &mut |_| {
                Ok(())
            })?
            .0)
    }
}

impl Cluster for Spark {
    fn capacity(&self) -> Result<Capacity> {
        self.ask("capacity", json!({}))
    }

    fn ship(&self, file: &Path) -> Result<()> {
        self.ask("ship", json!({ "file": file }))
    }

    fn run(&self, wave: Wave, interrupt: &Interrupt, reported: Reported) -> Result<()> {
        let frames: Vec<&Frame> = wave
            .feeds
            .iter()
            .flat_map(|feed| &feed.given)
            .chain(&wave.shared)
            .collect();
        self.command("run", &wave, &frames, interrupt, reported)
            .map(|((), _)| ())
    }

    fn fetch(
        &self,
        wave: usize,
        buckets: Range<usize>,
        interrupt: &Interrupt,
        reported: Reported,
    ) -> Result<Vec<Frame>> {
        let arguments = json!({ "wave": wave, "start": buckets.start, "end": buckets.end });
        self.command("fetch", arguments, &[], interrupt, reported)
            .map(|((), rows)| rows)
    }

    fn forget(&self) -> Result<()> {
        self.ask("forget", json!({}))
    }
}
