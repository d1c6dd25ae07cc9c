//! The records that were set aside.

use std::collections::BTreeMap;
use std::sync::Mutex;

use mrsql_base::report::Reject;
use mrsql_base::{Error, Result, locked};

use super::cells::Fault;
use super::chunks::LineCounter;
use super::evidence::Place;
use super::{Findings, TextSource};

/// Each record's length and fault. One that several scans meet is here once.
#[derive(Default)]
pub struct Rejects(Mutex<ByPlace>);

pub type ByPlace = BTreeMap<Place, (usize, String)>;

pub fn too_many(error: Error, most: usize) -> Error {
    error.with_hint(format!(
        "more than {most} rows are bad, which is all that max_rejects allows"
    ))
}

impl Rejects {
    /// Says how many there are now.
    pub fn add(&self, place: Place, fault: &Fault) -> usize {
        let reason = fault
            .column
            .as_ref()
            .map_or(fault.problem.clone(), |column| {
                format!("column \"{column}\": {}", fault.problem)
            });
        let mut all = locked(&self.0);
        all.entry(place).or_insert((fault.record.len(), reason));
        all.len()
    }
}

impl TextSource {
    /// Where bad records are set aside, if anywhere.
    pub fn rejects_path(&self) -> Option<&str> {
        self.options.rejects.as_ref().map(|(path, _)| path.as_str())
    }

    pub fn take_rejects(&self) -> Findings {
        Findings {
            rejects: std::mem::take(&mut locked(&self.rejects.0)),
            ..Findings::default()
        }
    }

    /// Counts in what a task on another machine set aside.
    pub fn add_rejects(&self, findings: Findings) -> Result<()> {
        let (mut all, most) = (
            locked(&self.rejects.0),
            self.options.rejects.as_ref().map_or(0, |(_, most)| *most),
        );
        all.extend(findings.rejects);
        let excess = all.last_key_value().filter(|_| all.len() > most);
        excess.map_or(Ok(()), |((part, offset), (_, reason))| {
            Err(too_many(
                self.parts[*part].file.error_at(*offset, None, reason),
                most,
            ))
        })
    }

    pub fn rejects(&self, emit: &mut dyn FnMut(Reject) -> Result<()>) -> Result<()> {
        let mut open: Option<(usize, LineCounter)> = None;
        for ((part, offset), (length, reason)) in locked(&self.rejects.0).iter() {
            let (file, mut raw) = (&self.parts[*part].file, vec![]);
            let (_, text) = match open.take().filter(|(known, _)| known == part) {
                Some(same) => open.insert(same),
                None => open.insert((*part, LineCounter::new(file.stream()?))),
            };
            let line = text.line_at(*offset).map_err(|error| file.failure(error))?;
            text.read_to(offset + *length as u64, |bytes| {
                raw.extend_from_slice(bytes)
            })
            .map_err(|error| file.failure(error))?;
            let raw = String::from_utf8_lossy(&raw)
                .trim_end_matches(['\r', '\n'])
                .to_owned();
            emit(Reject {
                file: file.data.name.clone(),
                line,
                reason: reason.clone(),
                raw,
            })?;
        }
        Ok(())
    }
}
