//! The steps of one commit, as they are written down before the first is taken.
//!
//! The journal does not say how far the commit got. Each step finds that out from the files themselves, which it knows
//! by their inodes. So undoing a step that was never taken does nothing, and neither does undoing it twice.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::disk::{self, FileId};
use super::file_moves::FileMoves;
use super::folder_swap::FolderSwap;
use super::site::Site;
use crate::change::NewFile;

/// One part of a commit. No two steps touch the same file.
#[derive(Serialize, Deserialize)]
pub(super) enum Step {
    Swap(FolderSwap),
    Moves(FileMoves),
}

impl Step {
    pub(super) fn apply(&self, site: &Site) -> io::Result<()> {
        match self {
            Step::Swap(swap) => swap.apply(site),
            Step::Moves(moves) => moves.apply(site),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Journal {
    /// Below the folder that holds the registry.
    pub target: PathBuf,
    /// The staging folder. In a copy of the table it differs, and so does every inode that the steps know.
    pub staging: FileId,
    pub steps: Vec<Step>,
}

impl Journal {
    /// Whether the commit is atomic by itself, so that the journal need not be written.
    pub(super) fn is_one_rename(&self) -> bool {
        match self.steps.as_slice() {
            [] => true,
            [Step::Swap(swap)] => swap.is_one_rename(),
            [Step::Moves(moves)] => moves.is_one_rename(),
            _ => false,
        }
    }

    /// Where the added files are while no step is applied.
    pub(super) fn staged_files(&self, site: &Site) -> Vec<NewFile> {
        let of_step = |step: &Step| match step {
            Step::Swap(swap) => swap.staged_files(site),
            Step::Moves(moves) => moves.staged_files(site),
        };
        self.steps.iter().flat_map(of_step).collect()
    }

    /// Waits until what the steps did, or what undoing them did, would outlast a loss of power.
    pub(super) fn sync(&self, site: &Site) -> io::Result<()> {
        let mut folders = BTreeSet::new();
        for step in &self.steps {
            match step {
                Step::Swap(swap) => folders.extend([swap.changed_folder(site)]),
                Step::Moves(moves) => folders.extend(moves.changed_folders(site)),
            }
        }
        for folder in folders {
            disk::unless_missing(disk::sync(&folder))?;
        }
        Ok(())
    }

    /// Takes back a commit that was not decided.
    pub(super) fn undo(&self, site: &Site) -> io::Result<()> {
        for step in self.steps.iter().rev() {
            match step {
                Step::Swap(swap) => swap.undo(site)?,
                Step::Moves(moves) => moves.undo(site)?,
            }
        }
        self.sync(site)
    }

    /// Does what remains to do once a commit is decided.
    pub(super) fn finish(&self, site: &Site) -> io::Result<()> {
        for step in &self.steps {
            match step {
                Step::Swap(swap) => {
                    swap.carry_over(site)?;
                    swap.prune(site);
                }
                Step::Moves(moves) => moves.finish(site),
            }
        }
        Ok(())
    }

    /// Deletes the folders that were swapped out. The journal must be off the disk by then: to a later recovery, the
    /// links that go with them would look like files that another program deleted.
    pub(super) fn sweep(&self, site: &Site) -> io::Result<()> {
        for step in &self.steps {
            if let Step::Swap(swap) = step {
                swap.sweep(site)?;
            }
        }
        Ok(())
    }
}
