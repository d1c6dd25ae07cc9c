//! What a session knows of one table or view.

use std::sync::Arc;

use mrsql_engine::shuffle::Partition;

use super::definition::Definition;
use crate::provenance::Provenance;

/// A definition, and where its rows are.
#[derive(Clone)]
pub struct Entry {
    pub definition: Definition,
    pub storage: Storage,
    /// Its folder in the warehouse, unless it lasts only for the run.
    pub home: Option<String>,
}

#[derive(Clone)]
pub enum Storage {
    /// The engine holds the rows, in memory or spilled. A view has none.
    Memory {
        rows: Partition,
        provenance: Arc<Provenance>,
    },
    /// The rows are in the files at a location.
    Files(String),
}

impl Storage {
    pub fn memory(rows: Partition, provenance: Provenance) -> Storage {
        Storage::Memory {
            rows,
            provenance: Arc::new(provenance),
        }
    }

    pub fn empty() -> Storage {
        Storage::memory(Partition::default(), Provenance::default())
    }
}

/// What a statement leaves to be done to the tables that last for the run.
pub enum TableChange {
    Define(Box<Entry>),
    /// The name is dropped, or stands for a table in the warehouse from now on.
    Forget(String),
}

impl TableChange {
    pub fn define(definition: Definition, storage: Storage) -> TableChange {
        TableChange::Define(Box::new(Entry {
            definition,
            storage,
            home: None,
        }))
    }
}
