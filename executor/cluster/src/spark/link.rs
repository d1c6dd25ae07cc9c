//! The conversation with `driver.py`.
//!
//! A command is a frame of JSON, `[name, arguments, count]`, and then so many more frames. What comes
//! back are messages of two frames each, a kind and its contents: any number of `report` and `rows`,
//! and lastly `done` or `failed`. Only `cancel` may be sent while another command is under way.

use std::fs::Permissions;
use std::io::{self, BufReader, BufWriter, Write};
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use mrsql_base::{Error, Interrupt, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::submit::{Submit, telling_lines};
use crate::cluster::Reported;
use crate::frames::{Frame, read_frame, write_frame};

const DRIVER_SCRIPT: &str = include_str!("../driver.py");
/// How long a wait goes on before it looks for an interrupt, or for Spark's end.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Whoever can reach the socket can pose as Spark.
const OWNER_ONLY: u32 = 0o700;

/// A running `driver.py`. It ends when the socket closes, as that does even if this process is killed.
pub struct Link {
    submit: Submit,
    commands: BufWriter<UnixStream>,
    messages: Receiver<Message>,
}

enum Message {
    /// A task's report.
    Report(Frame),
    /// A frame of a bucket that is being fetched.
    Rows(Frame),
    /// The command's answer, as JSON.
    Done(Frame),
    /// The text of the command's exception.
    Failed(Frame),
}

/// All that a command has sent back, but for its reports.
pub struct Reply {
    answer: Frame,
    pub rows: Vec<Frame>,
}

impl Reply {
    pub fn answer<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.answer).map_err(Error::internal)
    }
}

impl Link {
    /// Starts Spark, and waits for it to connect.
    pub fn open(master: &str, settings: &[(String, String)]) -> Result<Link> {
        let folder = tempfile::Builder::new()
            .permissions(Permissions::from_mode(OWNER_ONLY))
            .tempdir()
            .map_err(socket_error)?;
        let script = folder.path().join("mrsql_driver.py");
        std::fs::write(&script, DRIVER_SCRIPT).map_err(socket_error)?;
        let socket = folder.path().join("socket");
        let listener = UnixListener::bind(&socket).map_err(socket_error)?;
        listener.set_nonblocking(true).map_err(socket_error)?;

        let mut submit = Submit::start(master, settings, &script, &socket)?;
        let stream = accept(&listener, &mut submit)?;
        stream.set_nonblocking(false).map_err(socket_error)?;

        // A thread reads the socket, so that the wait for a message can time out between frames.
        let incoming = stream.try_clone().map_err(socket_error)?;
        let (sender, messages) = channel();
        std::thread::spawn(move || forward_messages(incoming, &sender));
        Ok(Link {
            submit,
            commands: BufWriter::new(stream),
            messages,
        })
    }

    /// Runs a command to its end, and hands each task's report to `reported` as it comes.
    pub fn call(
        &mut self,
        command: &str,
        arguments: impl Serialize,
        frames: &[&Frame],
        interrupt: &Interrupt,
        reported: Reported,
    ) -> Result<Reply> {
        if self.send(command, arguments, frames).is_err() {
            return Err(self.submit.ended());
        }
        let mut rows = vec![];
        loop {
            if let Err(reason) = interrupt.check() {
                return Err(self.cancel(reason));
            }
            match self.messages.recv_timeout(POLL_INTERVAL) {
                Ok(Message::Done(answer)) => return Ok(Reply { answer, rows }),
                Ok(Message::Failed(exception)) => {
                    let hint = telling_lines(&exception);
                    return Err(Error::resources("Spark failed").with_hint(hint));
                }
                Ok(Message::Rows(frame)) => rows.push(frame),
                Ok(Message::Report(report)) => {
                    if let Err(reason) = reported(report) {
                        return Err(self.cancel(reason));
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(self.submit.ended()),
            }
        }
    }

    /// Stops the command that is under way, and gives `reason` back. It waits for the command's last
    /// message, which the next command would otherwise take for its own.
    fn cancel(&mut self, reason: Error) -> Error {
        loop {
            // Again and again, since the job may not have been submitted yet.
            let _ = self.send("cancel", json!({}), &[]);
            match self.messages.recv_timeout(POLL_INTERVAL) {
                Ok(Message::Done(_) | Message::Failed(_)) | Err(RecvTimeoutError::Disconnected) => {
                    return reason;
                }
                Ok(Message::Report(_) | Message::Rows(_)) | Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    fn send(
        &mut self,
        command: &str,
        arguments: impl Serialize,
        frames: &[&Frame],
    ) -> io::Result<()> {
        let header = serde_json::to_vec(&(command, arguments, frames.len()))?;
        write_frame(&mut self.commands, &header)?;
        for frame in frames {
            write_frame(&mut self.commands, frame)?;
        }
        self.commands.flush()
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let _ = self.commands.get_ref().shutdown(Shutdown::Both);
        let _ = self.submit.wait();
    }
}

/// Waits for Spark to connect, unless it ends first.
fn accept(listener: &UnixListener, submit: &mut Submit) -> Result<UnixStream> {
    loop {
        if let Ok((stream, _)) = listener.accept() {
            return Ok(stream);
        }
        if submit.has_exited().map_err(socket_error)? {
            return Err(submit.ended());
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Reads messages until the socket closes, or no one listens.
fn forward_messages(stream: UnixStream, sender: &Sender<Message>) {
    let mut stream = BufReader::new(stream);
    while let Ok(kind) = read_frame(&mut stream)
        && let Ok(contents) = read_frame(&mut stream)
    {
        let message = match kind.as_slice() {
            b"done" => Message::Done(contents),
            b"failed" => Message::Failed(contents),
            b"rows" => Message::Rows(contents),
            _ => Message::Report(contents),
        };
        if sender.send(message).is_err() {
            return;
        }
    }
}

fn socket_error(error: io::Error) -> Error {
    Error::io("the socket for Spark")(error)
}
