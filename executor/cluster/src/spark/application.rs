//! A Spark application as a [`Cluster`].
//!
//! Each command that [`Spark`] sends is a method of the class `Application` in `driver.py`, and the
//! fields of its JSON are that method's arguments.

use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use mrsql_base::{Interrupt, Result, locked};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::link::Link;
use crate::cluster::{Capacity, Cluster, Reported, Wave};
use crate::frames::Frame;

/// One Spark application. It ends when this is dropped, or when the process does.
pub struct Spark {
    link: Mutex<Link>,
    identity: Identity,
}

/// The answer to `start`.
#[derive(Deserialize)]
struct Identity {
    id: String,
    url: String,
}

impl Spark {
    /// Starts an application. `settings` are Spark's own. `program` is the `mrsql` binary, which the
    /// executors must be able to run.
    pub fn start(master: &str, settings: &[(String, String)], program: &Path) -> Result<Spark> {
        let mut link = Link::open(master, settings)?;
        let identity = ask(&mut link, "start", json!({ "program": program }))?;
        Ok(Spark {
            link: Mutex::new(link),
            identity,
        })
    }

    /// The id by which Spark and its cluster manager know the application.
    pub fn application_id(&self) -> &str {
        &self.identity.id
    }

    /// The address of the application's pages. It is empty if those are turned off.
    pub fn tracking_url(&self) -> &str {
        &self.identity.url
    }
}

/// Runs a command that starts no tasks, and gives its answer.
fn ask<T: DeserializeOwned>(
    link: &mut Link,
    command: &str,
    arguments: serde_json::Value,
) -> Result<T> {
    let never_interrupted = Interrupt::default();
    let reply = link.call(command, arguments, &[], &never_interrupted, &mut |_| Ok(()))?;
    reply.answer()
}

impl Cluster for Spark {
    fn capacity(&self) -> Result<Capacity> {
        ask(&mut locked(&self.link), "capacity", json!({}))
    }

    fn ship(&self, file: &Path) -> Result<()> {
        ask(&mut locked(&self.link), "ship", json!({ "file": file }))
    }

    fn run(&self, wave: Wave, interrupt: &Interrupt, reported: Reported) -> Result<()> {
        // The tasks' own frames come first, and then the shared ones.
        let own_frames = wave.feeds.iter().flat_map(|feed| &feed.given);
        let frames: Vec<&Frame> = own_frames.chain(&wave.shared).collect();
        locked(&self.link).call("run", &wave, &frames, interrupt, reported)?;
        Ok(())
    }

    fn fetch(
        &self,
        wave: usize,
        buckets: Range<usize>,
        interrupt: &Interrupt,
        reported: Reported,
    ) -> Result<Vec<Frame>> {
        let arguments = json!({ "wave": wave, "start": buckets.start, "end": buckets.end });
        let reply = locked(&self.link).call("fetch", arguments, &[], interrupt, reported)?;
        Ok(reply.rows)
    }

    fn forget(&self) -> Result<()> {
        ask(&mut locked(&self.link), "forget", json!({}))
    }
}
