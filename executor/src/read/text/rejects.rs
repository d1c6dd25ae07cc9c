//! The records that were set aside.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::Part;
use super::cells::Fault;
use super::chunks::LineCounter;
use super::evidence::Place;
use crate::Result;
use crate::report::Reject;
use crate::run::locked;

/// Each record's length and fault. One that several scans meet is here once.
#[derive(Default)]
pub struct Rejects(Mutex<BTreeMap<Place, (usize, String)>>);

impl Rejects {
    /// Says how many there are now.
    pub fn add(&self, place: Place, fault: &Fault) -> usize {
        let reason = fault
            .column
            .as_ref()
            .map_or(fault.problem.clone(), |column| format!("column \"{column}\": {}", fault.problem));
        let mut all = locked(&self.0);
        all.entry(place).or_insert((fault.record.len(), reason));
        all.len()
    }

    pub fn list(&self, parts: &[Part], emit: &mut dyn FnMut(Reject) -> Result<()>) -> Result<()> {
        let mut open: Option<(usize, LineCounter)> = None;
        for ((part, offset), (length, reason)) in locked(&self.0).iter() {
            let (file, mut raw) = (&parts[*part].file, vec![]);
            let (_, text) = match open.take().filter(|(known, _)| known == part) {
                Some(same) => open.insert(same),
                None => open.insert((*part, LineCounter::new(file.stream()?))),
            };
            let line = text.line_at(*offset).map_err(|error| file.failure(error))?;
            text.read_to(offset + *length as u64, |bytes| raw.extend_from_slice(bytes))
                .map_err(|error| file.failure(error))?;
            let raw = String::from_utf8_lossy(&raw).trim_end_matches(['\r', '\n']).to_owned();
            emit(Reject { file: file.data.name.clone(), line, reason: reason.clone(), raw })?;
        }
        Ok(())
    }
}
