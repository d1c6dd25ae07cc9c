//! The part of a session that every statement runs in, whether or not it touches a table.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard};

use mrsql_base::report::Monitor;
use mrsql_base::settings::Settings;
use mrsql_base::{Interrupt, Result, locked};
use mrsql_cluster::Cluster;
use mrsql_planner::syntax::Language;
use mrsql_storage::files::Spools;

use crate::rehearsal::Rehearsal;

/// Settings and shared handles. Statements borrow it; only `SET` and its like change it.
#[derive(Default)]
pub struct Environment {
    pub settings: Settings,
    pub language: Language,
    pub cluster: Option<Box<dyn Cluster>>,
    /// Copies of the pipes that were read, which could not be read again.
    pub spools: Spools,
    /// The bytes of the memory limit that earlier statements still hold, as in tables.
    pub reserved_bytes: Arc<AtomicUsize>,
    pub interrupt: Interrupt,
    pub monitor: Monitor,
    /// Present while scripts are checked instead of run.
    rehearsal: Option<Mutex<Rehearsal>>,
}

impl Environment {
    /// From now on, statements are planned but read no rows and publish nothing.
    pub fn start_checking(&mut self) {
        self.rehearsal.get_or_insert_default();
    }

    pub fn is_checking(&self) -> bool {
        self.rehearsal.is_some()
    }

    /// What the checked statements would have written, if statements are being checked.
    pub fn rehearsal(&self) -> Option<MutexGuard<'_, Rehearsal>> {
        self.rehearsal.as_ref().map(locked)
    }

    /// Puts a file where the programs of `TRANSFORM` start, here and on the cluster.
    pub fn add_program_file(&mut self, path: &str) -> Result<()> {
        let file = mrsql_storage::absolute(path)?;
        self.settings.program_files.add(path, &file)?;
        if let Some(cluster) = &self.cluster {
            cluster.ship(&file)?;
        }
        Ok(())
    }
}
