//! The record of a commit to remote folders, where files can only be added and removed one by one.
//!
//! Each writer has a folder of its own, its run. There it lists the new files and the old ones, marks each folder that
//! holds any, and moves the new files in. Then comes its verdict, which can be written only once: by the writer, to
//! commit, or by whoever clears the run away, to abort. The verdict says which of the two lists counts. Readers skip
//! the other, and it is deleted.

use std::collections::BTreeSet;
use std::io;

use serde::{Deserialize, Serialize};

use super::remote::{self, split_name};

pub const MARKER: &str = "_COMMITTING-";
const COMMIT: &str = "commit";

#[derive(Serialize, Deserialize)]
pub struct Journal {
    pub new: Vec<String>,
    pub old: Vec<String>,
}

/// The URL of a writer's folder.
pub struct Run(pub String);

impl Run {
    fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.0)
    }

    pub fn start(&self) -> io::Result<()> {
        remote::put(&self.file("running"), vec![])
    }

    /// Fails once another writer has begun to clear this run away.
    pub fn check(&self) -> io::Result<()> {
        remote::head(&self.file("running"))?.map(drop).ok_or_else(overtaken)
    }

    fn markers(&self, journal: &Journal) -> Vec<String> {
        let folders: BTreeSet<&str> = journal.new.iter().chain(&journal.old).map(|file| split_name(file).0).collect();
        folders.into_iter().map(|folder| format!("{folder}/{MARKER}{}", split_name(&self.0).1)).collect()
    }

    /// From now on, readers skip the new files.
    pub fn announce(&self, journal: &Journal) -> io::Result<()> {
        remote::put(&self.file("journal"), serde_json::to_vec(journal)?)?;
        remote::each(&self.markers(journal), |marker| remote::put(marker, self.0.clone().into()))
    }

    /// From now on, readers skip the old files.
    pub fn commit(&self) -> io::Result<()> {
        remote::put_if_absent(&self.file("verdict"), COMMIT.into())?;
        if self.is_committed()? { self.check() } else { Err(overtaken()) }
    }

    fn is_committed(&self) -> io::Result<bool> {
        Ok(remote::get(&self.file("verdict"))?.is_some_and(|verdict| verdict == COMMIT))
    }

    fn journal(&self) -> io::Result<Option<Journal>> {
        Ok(remote::get(&self.file("journal"))?.map(|text| serde_json::from_slice(&text)).transpose()?)
    }

    /// The files that are no part of their folders. The verdict is read first, since it is deleted last.
    pub fn void_files(&self) -> io::Result<Option<Vec<String>>> {
        let is_committed = self.is_committed()?;
        Ok(self.journal()?.map(|journal| if is_committed { journal.old } else { journal.new }))
    }

    /// Finishes the commit or undoes it, and removes the run. It may be repeated from any point.
    pub fn clear_away(&self) -> io::Result<()> {
        let record = [self.file("journal"), self.file("verdict")];
        remote::put_if_absent(&record[1], "abort".into())?;
        let staged = remote::descendants(&self.0)?.into_iter().map(|file| file.url);
        remote::delete(&staged.filter(|url| !record.contains(url)).collect::<Vec<_>>())?;
        if let Some((void, journal)) = self.void_files()?.zip(self.journal()?) {
            remote::delete(&void)?;
            remote::delete(&self.markers(&journal))?;
        }
        record.into_iter().try_for_each(|file| remote::delete(&[file]))
    }
}

fn overtaken() -> io::Error {
    io::Error::other("a later run has begun to write here")
}
