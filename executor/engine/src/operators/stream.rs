//! `TRANSFORM`: rows go through a program as lines of tab-separated text, as in Hadoop Streaming.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use arrow::array::ArrayRef;
use mrsql_base::error::excerpt;
use mrsql_base::{Context, Error, Interrupt, Result};
use mrsql_column::text::TextBuilder;
use mrsql_column::typed::values;
use mrsql_column::{Batch, Emit};

const NULL: &str = "\\N";
const READ_BYTES: u64 = 1 << 18;
const LONGEST_LINE: u64 = 16 << 20;
const STDERR_KEPT: usize = 1_500;
const PATIENCE: Duration = Duration::from_millis(20);

/// One program's use by one task. Each split gets a process of its own.
pub struct Streamer {
    command: String,
    folder: Option<PathBuf>,
    fields: usize,
    interrupt: Interrupt,
    process: Option<Process>,
}

enum Event {
    Written(io::Result<()>),
    /// Whole lines. None at all is the end of the output.
    Read(io::Result<Vec<u8>>),
}

/// A thread serves each of the program's pipes, so that it can never block on one while we wait on another.
struct Process {
    child: Child,
    input: Option<Sender<Vec<u8>>>,
    events: Receiver<Event>,
    stderr: Option<JoinHandle<Vec<u8>>>,
    unwritten: usize,
    has_ended: bool,
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn whole_lines(output: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut lines = vec![];
    output.take(READ_BYTES).read_to_end(&mut lines)?;
    match output.take(LONGEST_LINE).read_until(b'\n', &mut lines)? as u64 {
        LONGEST_LINE => Err(io::Error::other(format!(
            "a line is longer than {} MiB",
            LONGEST_LINE >> 20
        ))),
        _ => Ok(lines),
    }
}

impl Process {
    fn start(command: &str, folder: Option<&Path>) -> Result<Process> {
        let words = shlex::split(command).unwrap_or_default();
        let (program, args) = words
            .split_first()
            .ok_or_else(|| Error::sql(format!("{} is not a command", excerpt(command))))?;
        let started = Command::new(program)
            .args(args)
            .current_dir(folder.unwrap_or(".".as_ref()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = started.map_err(|error| {
            Error::io(program)(error)
                .with_hint("a program is started without a shell; write ./name for one in this folder, and on a cluster ship it with --file")
        })?;
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::internal("a program has no pipes"));
        };
        let ((input, to_write), (written, events)) = (channel::<Vec<u8>>(), sync_channel(2));
        let (read, mut stdout) = (written.clone(), BufReader::new(stdout));
        thread::spawn(move || {
            to_write
                .iter()
                .try_for_each(|lines| written.send(Event::Written(stdin.write_all(&lines))))
        });
        thread::spawn(move || {
            let mut goes_on = true;
            while goes_on {
                let lines = whole_lines(&mut stdout);
                goes_on = lines.as_ref().is_ok_and(|lines| !lines.is_empty())
                    & read.send(Event::Read(lines)).is_ok();
            }
        });
        let stderr = thread::spawn(move || {
            let mut tail = vec![];
            while stderr
                .by_ref()
                .take(READ_BYTES)
                .read_to_end(&mut tail)
                .is_ok_and(|count| count > 0)
            {
                tail.drain(..tail.len().saturating_sub(STDERR_KEPT));
            }
            tail
        });
        Ok(Process {
            child,
            input: Some(input),
            events,
            stderr: Some(stderr),
            unwritten: 0,
            has_ended: false,
        })
    }
}

fn lines_of(columns: &[ArrayRef], rows: usize) -> Result<Vec<u8>> {
    let (mut cells, mut lines): (Vec<_>, _) = (
        columns
            .iter()
            .map(|column| values::<&str>(column))
            .collect(),
        vec![],
    );
    for _ in 0..rows {
        for (at, cell) in cells.iter_mut().filter_map(Iterator::next).enumerate() {
            let is_last = at + 1 == columns.len();
            // The last field takes the rest of the line, so a tab does it no harm.
            if let Some(text) = cell.filter(|text| {
                memchr::memchr2(b'\n', if is_last { b'\n' } else { b'\t' }, text.as_bytes())
                    .is_some()
            }) {
                let error = Error::value(format!(
                    "{} has a tab or a line break, and a program would misread it",
                    excerpt(text)
                ));
                return Err(error.with_hint("replace those, or pass to_json(...) of the value"));
            }
            lines.extend_from_slice(cell.unwrap_or(NULL).as_bytes());
            lines.push(if is_last { b'\n' } else { b'\t' });
        }
    }
    Ok(lines)
}

impl Streamer {
    pub fn new(command: &str, fields: usize, context: &Context) -> Streamer {
        let folder = context.settings.program_files.folder().map(Path::to_owned);
        Streamer {
            command: command.to_owned(),
            folder,
            fields,
            interrupt: context.interrupt.clone(),
            process: None,
        }
    }

    pub fn push(&mut self, columns: &[ArrayRef], rows: usize, emit: Emit) -> Result<()> {
        let mut process = self
            .process
            .take()
            .map_or_else(|| Process::start(&self.command, self.folder.as_deref()), Ok)?;
        let lines = lines_of(columns, rows)?;
        process.unwritten += usize::from(
            process
                .input
                .as_ref()
                .is_some_and(|input| input.send(lines).is_ok()),
        );
        while process.unwritten > 1 {
            self.take_event(&mut process, emit)?;
        }
        self.process = Some(process);
        Ok(())
    }

    /// Ends the program's input, and gives the rest of its output.
    pub fn finish(&mut self, emit: Emit) -> Result<()> {
        let mut process = self
            .process
            .take()
            .map_or_else(|| Process::start(&self.command, self.folder.as_deref()), Ok)?;
        process.input = None;
        while process.unwritten > 0 || !process.has_ended {
            self.take_event(&mut process, emit)?;
        }
        self.wait(&mut process, None)
    }

    fn take_event(&self, process: &mut Process, emit: Emit) -> Result<()> {
        self.interrupt.check()?;
        match process.events.recv_timeout(PATIENCE) {
            Ok(Event::Written(Ok(()))) => process.unwritten -= 1,
            Ok(Event::Written(Err(_))) => {
                return self.wait(
                    process,
                    Some("stopped reading before the end of its input".to_owned()),
                );
            }
            Ok(Event::Read(Ok(lines))) if lines.is_empty() => process.has_ended = true,
            Ok(Event::Read(Ok(lines))) => emit(self.rows_of(&lines)?)?,
            Ok(Event::Read(Err(error))) => {
                return Err(self.failure(&format!("cannot be read: {error}")));
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::internal("a program's pipes are gone"));
            }
        }
        Ok(())
    }

    fn failure(&self, problem: &str) -> Error {
        Error::value(format!("the program {} {problem}", excerpt(&self.command)))
    }

    /// A program that has made a `fault` already gets only a moment to say more.
    fn wait(&self, process: &mut Process, fault: Option<String>) -> Result<()> {
        let (mut naps, mut status) = (0_u32, None);
        let has_spoken =
            |process: &Process| process.stderr.as_ref().is_none_or(JoinHandle::is_finished);
        while !(status.is_some() && has_spoken(process))
            && (naps < 1_000 || (fault.is_none() && status.is_none()))
        {
            thread::sleep(Duration::from_micros(50 * u64::from(naps.min(20))));
            (naps, status) = (
                naps.saturating_add(1),
                process.child.try_wait().map_err(Error::io(&self.command))?,
            );
            self.interrupt.check()?;
        }
        let Some(problem) = status
            .filter(|status| !status.success())
            .map(|status| format!("failed with {status}"))
            .or(fault)
        else {
            return Ok(());
        };
        let said = process
            .stderr
            .take()
            .filter(JoinHandle::is_finished)
            .and_then(|stderr| stderr.join().ok())
            .unwrap_or_default();
        Err(match String::from_utf8_lossy(&said).trim() {
            "" => self.failure(&problem),
            said => self
                .failure(&problem)
                .with_hint(format!("its standard error ends with:\n{said}")),
        })
    }

    /// Missing fields are NULL, and the last one takes the rest of the line.
    fn rows_of(&self, lines: &[u8]) -> Result<Batch> {
        let text = simdutf8::basic::from_utf8(lines)
            .map_err(|_| self.failure("wrote text that is not UTF-8"))?;
        let (mut columns, mut rows) = (vec![TextBuilder::new(0); self.fields], 0);
        for line in text.split_terminator('\n') {
            let mut fields = line.splitn(self.fields, '\t');
            for column in &mut columns {
                match fields.next().filter(|field| *field != NULL) {
                    Some(field) => column.push(field),
                    None => column.push_null(),
                }
            }
            rows += 1;
        }
        Ok(Batch::new(
            columns
                .into_iter()
                .map(|column| Arc::new(column.finish()) as ArrayRef)
                .collect(),
            rows,
        ))
    }
}
