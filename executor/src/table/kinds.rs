//! Chooses the implementation of [`Table`] for an entry.

use super::entry::{Entry, Storage};
use super::folder::FolderTable;
use super::memory::MemoryTable;
use super::seam::Table;

pub fn table_of(entry: &Entry) -> Box<dyn Table + '_> {
    match &entry.storage {
        Storage::Memory { rows, provenance } => Box::new(MemoryTable {
            definition: &entry.definition,
            rows,
            provenance,
        }),
        Storage::Files(location) => Box::new(FolderTable { entry, location }),
    }
}
