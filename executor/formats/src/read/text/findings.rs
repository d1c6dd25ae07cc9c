//! What a task learns of a text table, in a form that it can send back from another machine.

use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::rejects::RejectsByPlace;

/// What a task learns of a table from its splits: evidence if it surveys them, and bad records if it scans them.
#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    /// The evidence whose fields are the columns.
    pub(super) evidence: Evidence,
    /// Whether a chunk ended inside a record, which makes the evidence from the next one worthless.
    pub(super) has_wrong_boundary: bool,
    /// The records that were set aside.
    pub(super) rejects: RejectsByPlace,
}

impl Findings {
    /// Adds what a survey found in a later part of the input.
    pub(super) fn merge(&mut self, later: Findings) {
        self.has_wrong_boundary |= later.has_wrong_boundary;
        self.evidence.merge(later.evidence);
    }
}
