//! Cuts a change into steps, so that each partition changes with one rename.
//!
//! Each file goes to the highest folder above it that is missing, or whose own files of rows change. That folder is
//! one step:
//!
//! | Change                                             | Steps                                     |
//! |----------------------------------------------------|-------------------------------------------|
//! | A new table with 100 partitions                    | The table is renamed into place           |
//! | One file is added to `day=1`                       | The file is renamed into place            |
//! | `day=1` and `day=2` are overwritten                | Each is exchanged with its new version    |
//! | `table.json` and all below `data/` are replaced    | The target is exchanged                   |
//!
//! Markers that lie outside all such folders are moved in a last step.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::disk;
use super::file_moves::FileMoves;
use super::folder_swap::FolderSwap;
use super::journal::Step;
use super::site::{Edits, Site, is_data};
use crate::change::{appeared_meanwhile, changed_meanwhile};

/// How a folder that exists is changed, if more than one of its files of rows change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    Exchange,
    FileByFile,
}

/// Fails unless each file to remove is as it was seen, and each name to add is free or about to be.
pub(super) fn check(site: &Site, edits: &Edits) -> io::Result<()> {
    if site.target.exists() && !site.target.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    let mut freed = BTreeSet::new();
    for file in &edits.removed {
        if !disk::has_stamp(&site.in_target(&file.path), &file.stamp)? {
            return Err(changed_meanwhile(&file.path));
        }
        freed.insert(&file.path);
    }
    for file in &edits.added {
        if !freed.contains(&file.path) && disk::exists(&site.in_target(&file.path))? {
            return Err(appeared_meanwhile(&file.path));
        }
    }
    Ok(())
}

/// Prepares the steps, and changes nothing that readers see.
pub(super) fn steps(site: &Site, edits: Edits, method: Method) -> io::Result<Vec<Step>> {
    let Shares { by_folder, markers } = Shares::of(site, edits);
    let mut steps: Vec<Step> = by_folder
        .into_par_iter()
        .map(|(folder, edits)| step(site, &folder, edits, method))
        .collect::<io::Result<_>>()?;
    if markers.paths().next().is_some() {
        steps.push(Step::Moves(FileMoves::prepare(site, markers)?));
    }
    Ok(steps)
}

fn step(site: &Site, folder: &Path, edits: Edits, method: Method) -> io::Result<Step> {
    let is_missing = !site.in_target(folder).exists();
    let data_files = edits.paths().filter(|path| is_data(path)).count();
    let needs_swap = is_missing || (data_files > 1 && method == Method::Exchange);
    if needs_swap && let Some(swap) = FolderSwap::prepare(site, folder, &edits)? {
        return Ok(Step::Swap(swap));
    }
    Ok(Step::Moves(FileMoves::prepare(site, edits)?))
}

/// A change, shared out among its steps.
#[derive(Default)]
struct Shares {
    by_folder: BTreeMap<PathBuf, Edits>,
    markers: Edits,
}

impl Shares {
    fn of(site: &Site, edits: Edits) -> Shares {
        let folders = changing_folders(site, &edits);
        let mut shares = Shares::default();
        if !site.target.exists() {
            // The target is made even if nothing is added.
            shares.by_folder.entry(PathBuf::new()).or_default();
        }
        for file in edits.added {
            shares.share_for(&file.path, &folders).added.push(file);
        }
        for file in edits.removed {
            shares.share_for(&file.path, &folders).removed.push(file);
        }
        shares
    }

    fn share_for(&mut self, file: &Path, folders: &BTreeSet<PathBuf>) -> &mut Edits {
        let highest = file
            .ancestors()
            .skip(1)
            .filter(|above| folders.contains(*above))
            .last();
        match highest {
            Some(folder) => self.by_folder.entry(folder.to_owned()).or_default(),
            None => &mut self.markers,
        }
    }
}

/// The folders above the edited files that are missing, or whose own files of rows change.
fn changing_folders(site: &Site, edits: &Edits) -> BTreeSet<PathBuf> {
    let above: BTreeSet<&Path> = edits
        .paths()
        .flat_map(|path| path.ancestors().skip(1))
        .collect();
    let missing = above
        .into_iter()
        .filter(|folder| !site.in_target(folder).exists());
    let with_data = edits.paths().filter(|path| is_data(path)).map(disk::parent);
    missing.chain(with_data).map(Path::to_owned).collect()
}
