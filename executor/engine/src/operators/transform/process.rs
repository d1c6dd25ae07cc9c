//! A running `TRANSFORM` program.
//!
//! A program may write any amount before it reads again, so whoever blocks on one of its pipes can
//! deadlock with it. A [`Process`] therefore has a thread for each pipe. Those for the input and the
//! output report [`Event`]s on one channel, and the task waits only on that, where it can also notice
//! an interrupt.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, SyncSender, channel, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use mrsql_base::error::excerpt;
use mrsql_base::{Error, Interrupt, Result};

/// How much output is read at a time, before the line in which that ends is completed.
const READ_BYTES: u64 = 1 << 18;
const MAX_LINE_BYTES: u64 = 16 << 20;
/// How much of the end of the standard error is quoted when the program fails.
const STDERR_TAIL_BYTES: usize = 1_500;
/// A program whose output is this many events ahead of the task is made to wait.
const QUEUED_EVENTS: usize = 2;
/// How long the task waits for an event before it looks for an interrupt.
const EVENT_TIMEOUT: Duration = Duration::from_millis(20);
/// The pauses between looks at an exiting program grow by this much, since most exit at once.
const PAUSE_STEP: Duration = Duration::from_micros(50);
const MAX_PAUSE: Duration = Duration::from_millis(1);
/// So many pauses make about a second.
const GRACE_PAUSES: u32 = 1_000;

/// A program, and the ends of its pipes. Dropping it kills the program.
pub struct Process {
    command: String,
    interrupt: Interrupt,
    child: Child,
    /// The way to the thread that writes the program's input, until that input is closed.
    input: Option<Sender<Vec<u8>>>,
    events: Receiver<Event>,
    stderr_tail: Option<JoinHandle<Vec<u8>>>,
    /// How many texts have been sent and not yet written.
    pending_writes: usize,
    output_has_ended: bool,
}

enum Event {
    Written,
    WriteFailed,
    /// Some whole lines of output.
    Read(Vec<u8>),
    ReadFailed(io::Error),
    EndOfOutput,
}

/// How long to wait for a program to exit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Patience {
    Unlimited,
    /// It has failed already, and gets only a moment in which to say why.
    Brief,
}

impl Process {
    /// Starts a command, without a shell, in `folder` or else in the current one.
    pub fn start(command: &str, folder: Option<&Path>, interrupt: Interrupt) -> Result<Process> {
        let mut child = spawn(command, folder)?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::internal("a program has no pipes"));
        };
        let (input, texts) = channel();
        let (writer_events, events) = sync_channel(QUEUED_EVENTS);
        let reader_events = writer_events.clone();
        thread::spawn(move || write_input(stdin, &texts, &writer_events));
        thread::spawn(move || read_output(stdout, &reader_events));
        let stderr_tail = thread::spawn(move || read_tail(stderr));
        Ok(Process {
            command: command.to_owned(),
            interrupt,
            child,
            input: Some(input),
            events,
            stderr_tail: Some(stderr_tail),
            pending_writes: 0,
            output_has_ended: false,
        })
    }

    /// Queues some lines for the program to read.
    pub fn send(&mut self, lines: Vec<u8>) {
        if let Some(input) = &self.input
            && input.send(lines).is_ok()
        {
            self.pending_writes += 1;
        }
    }

    /// Whether more is queued than the one text that keeps the program busy.
    pub fn is_behind(&self) -> bool {
        self.pending_writes > 1
    }

    /// Lets the program see the end of its input, after what is queued.
    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Whether all the input has been written, and all the output read.
    pub fn is_drained(&self) -> bool {
        self.pending_writes == 0 && self.output_has_ended
    }

    /// Waits a moment for the next event. If that is some lines of output, it gives them.
    pub fn poll(&mut self) -> Result<Option<Vec<u8>>> {
        self.interrupt.check()?;
        let event = match self.events.recv_timeout(EVENT_TIMEOUT) {
            Ok(event) => event,
            Err(RecvTimeoutError::Timeout) => return Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::internal("a program's pipes are gone"));
            }
        };
        match event {
            Event::Read(lines) => return Ok(Some(lines)),
            Event::Written => self.pending_writes -= 1,
            Event::EndOfOutput => self.output_has_ended = true,
            Event::ReadFailed(error) => return Err(self.error(&format!("cannot be read: {error}"))),
            Event::WriteFailed => {
                // An exit status says more than a broken pipe does.
                self.check_exit(Patience::Brief)?;
                return Err(self.error_with_stderr("stopped reading before the end of its input"));
            }
        }
        Ok(None)
    }

    /// Waits for the program to exit, and fails if it did.
    pub fn finish(mut self) -> Result<()> {
        self.check_exit(Patience::Unlimited)
    }

    fn check_exit(&mut self, patience: Patience) -> Result<()> {
        match self.wait(patience)? {
            Some(status) if !status.success() => {
                Err(self.error_with_stderr(&format!("failed with {status}")))
            }
            _ => Ok(()),
        }
    }

    /// Waits for the exit status, and then briefly for the end of the standard error, which a child
    /// of the program may be holding open.
    fn wait(&mut self, patience: Patience) -> Result<Option<ExitStatus>> {
        let mut pauses: u32 = 0;
        loop {
            thread::sleep((PAUSE_STEP * pauses).min(MAX_PAUSE));
            pauses = pauses.saturating_add(1);
            let status = self.child.try_wait().map_err(Error::io(&self.command))?;
            self.interrupt.check()?;

            let is_overdue = pauses >= GRACE_PAUSES;
            let is_done = match status {
                Some(_) => is_overdue || self.stderr_has_ended(),
                None => is_overdue && patience == Patience::Brief,
            };
            if is_done {
                return Ok(status);
            }
        }
    }

    fn stderr_has_ended(&self) -> bool {
        self.stderr_tail
            .as_ref()
            .is_none_or(JoinHandle::is_finished)
    }

    /// The error that says "the program ... `problem`".
    pub fn error(&self, problem: &str) -> Error {
        Error::value(format!("the program {} {problem}", excerpt(&self.command)))
    }

    fn error_with_stderr(&mut self, problem: &str) -> Error {
        let tail = match self.stderr_tail.take() {
            Some(reader) if reader.is_finished() => reader.join().unwrap_or_default(),
            _ => vec![],
        };
        let error = self.error(problem);
        match String::from_utf8_lossy(&tail).trim() {
            "" => error,
            tail => error.with_hint(format!("its standard error ends with:\n{tail}")),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.child.kill().is_ok() {
            let _ = self.child.wait();
        }
    }
}

fn spawn(command: &str, folder: Option<&Path>) -> Result<Child> {
    let words = shlex::split(command).unwrap_or_default();
    let Some((program, args)) = words.split_first() else {
        return Err(Error::sql(format!("{} is not a command", excerpt(command))));
    };
    let started = Command::new(program)
        .args(args)
        .current_dir(folder.unwrap_or(Path::new(".")))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    started.map_err(|error| {
        Error::io(program)(error).with_hint(
            "a program is started without a shell; write ./name for one in this folder, \
             and on a cluster ship it with --file",
        )
    })
}

fn write_input(mut stdin: ChildStdin, texts: &Receiver<Vec<u8>>, events: &SyncSender<Event>) {
    for text in texts {
        let event = match stdin.write_all(&text) {
            Ok(()) => Event::Written,
            Err(_) => Event::WriteFailed,
        };
        if events.send(event).is_err() {
            return;
        }
    }
}

fn read_output(stdout: ChildStdout, events: &SyncSender<Event>) {
    let mut stdout = BufReader::new(stdout);
    loop {
        let event = match read_whole_lines(&mut stdout) {
            Ok(lines) if lines.is_empty() => Event::EndOfOutput,
            Ok(lines) => Event::Read(lines),
            Err(error) => Event::ReadFailed(error),
        };
        let is_last = !matches!(event, Event::Read(_));
        if events.send(event).is_err() || is_last {
            return;
        }
    }
}

fn read_whole_lines(output: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut lines = vec![];
    output.take(READ_BYTES).read_to_end(&mut lines)?;
    let rest_of_line = output.take(MAX_LINE_BYTES).read_until(b'\n', &mut lines)?;
    if rest_of_line as u64 == MAX_LINE_BYTES {
        let problem = format!("a line is longer than {} MiB", MAX_LINE_BYTES >> 20);
        return Err(io::Error::other(problem));
    }
    Ok(lines)
}

/// Reads to the end, and keeps only the last bytes.
fn read_tail(mut stderr: ChildStderr) -> Vec<u8> {
    let mut tail = vec![];
    while let Ok(1..) = stderr.by_ref().take(READ_BYTES).read_to_end(&mut tail) {
        let excess = tail.len().saturating_sub(STDERR_TAIL_BYTES);
        tail.drain(..excess);
    }
    tail
}
