//! The records that were set aside because they could not be read.
//!
//! Scans note only where each one is and what is wrong with it. Its line number and its text are found afterwards, by
//! reading its file once more, so that a file with no bad records costs nothing.

use std::collections::BTreeMap;
use std::io;
use std::sync::Mutex;

use mrsql_base::report::Reject;
use mrsql_base::{Error, Result, locked};
use serde::{Deserialize, Serialize};

use super::cells::Fault;
use super::evidence::Place;
use super::lines::LineCounter;
use super::part::Part;

/// Bad records in input order. One that several scans meet is here once.
pub(crate) type RejectsByPlace = BTreeMap<Place, BadRecord>;

/// A record that was set aside.
#[derive(Serialize, Deserialize)]
pub(crate) struct BadRecord {
    /// In bytes.
    length: usize,
    reason: String,
}

/// The bad records of one table, shared by all the tasks that scan it.
#[derive(Default)]
pub(crate) struct Rejects(Mutex<RejectsByPlace>);

impl Rejects {
    /// Sets a record aside, and says how many there are with it.
    pub fn add(&self, place: Place, fault: &Fault) -> usize {
        let reason = match &fault.column {
            Some(column) => format!("column \"{column}\": {}", fault.problem),
            None => fault.problem.clone(),
        };
        let length = fault.record.len();
        let mut all = locked(&self.0);
        all.entry(place).or_insert(BadRecord { length, reason });
        all.len()
    }

    /// Adds those of another machine. It is an error if that makes more than `limit`.
    pub fn add_all(&self, others: RejectsByPlace, limit: usize, parts: &[Part]) -> Result<()> {
        let mut all = locked(&self.0);
        all.extend(others);
        if all.len() > limit
            && let Some((place, last)) = all.last_key_value()
        {
            let error = parts[place.file]
                .file
                .error_at(place.offset, None, &last.reason);
            return Err(too_many_rejects(error, limit));
        }
        Ok(())
    }

    /// Takes them all out.
    pub fn take(&self) -> RejectsByPlace {
        std::mem::take(&mut locked(&self.0))
    }

    /// Gives each one with its line number and its text. They are in order, so one pass over a file finds all of its own.
    pub fn report(&self, parts: &[Part], emit: &mut dyn FnMut(Reject) -> Result<()>) -> Result<()> {
        let all = locked(&self.0);
        let in_order: Vec<(&Place, &BadRecord)> = all.iter().collect();
        for of_one_file in in_order.chunk_by(|(one, _), (next, _)| one.file == next.file) {
            let (first_place, _) = of_one_file[0];
            let file = &parts[first_place.file].file;
            let mut lines = LineCounter::new(file.stream()?);
            for (place, record) in of_one_file {
                let reject = record.read_again(&file.data.name, place.offset, &mut lines);
                emit(reject.map_err(|error| file.read_error(error))?)?;
            }
        }
        Ok(())
    }
}

impl BadRecord {
    fn read_again(
        &self,
        file_name: &str,
        offset: u64,
        lines: &mut LineCounter,
    ) -> io::Result<Reject> {
        let line = lines.line_at(offset)?;
        let mut bytes = vec![];
        lines.read_to(offset + self.length as u64, |more| {
            bytes.extend_from_slice(more)
        })?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(Reject {
            file: file_name.to_owned(),
            line,
            reason: self.reason.clone(),
            raw: text.trim_end_matches(['\r', '\n']).to_owned(),
        })
    }
}

/// The error of the record that went over the limit, with a word on why it was not set aside.
pub(crate) fn too_many_rejects(error: Error, limit: usize) -> Error {
    error.with_hint(format!(
        "more than {limit} rows are bad, which is all that max_rejects allows"
    ))
}
