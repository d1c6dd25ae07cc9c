//! The record of a commit to remote folders, where files can only be added and removed one by one.
//!
//! Each writer has a folder of its own, its run. There it lists the new files and the old ones, marks each folder that
//! holds any, and moves the new files in. Then comes its verdict, which can be written only once: by the writer, to
//! commit, or by whoever clears the run away, to abort. The verdict says which of the two lists counts. Readers skip
//! the other, and it is deleted.
//!
//! What is stored has paths and no URLs, since one bucket or name node has several spellings.

use std::collections::BTreeSet;
use std::io;

use serde::{Deserialize, Serialize};

use super::remote::{self, split_name, split_root};

pub const MARKER: &str = "_COMMITTING-";
const COMMIT: &str = "commit";

#[derive(Serialize, Deserialize)]
pub struct Journal {
    pub new: Vec<String>,
    pub old: Vec<String>,
    /// The marker of success, which is away during the commit, and whether it was there before.
    pub success: (String, bool),
}

/// The URL of a writer's folder.
pub struct Run(pub String);

impl Run {
    /// The run that left this marker, unless the marker is gone.
    pub fn of_marker(marker: &str) -> io::Result<Option<Run>> {
        Ok(remote::get(marker)?
            .map(|path| Run(split_root(marker).0.to_owned() + &String::from_utf8_lossy(&path))))
    }

    fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.0)
    }

    fn urls<'a>(&self, paths: impl IntoIterator<Item = &'a String>) -> Vec<String> {
        paths
            .into_iter()
            .map(|path| split_root(&self.0).0.to_owned() + path)
            .collect()
    }

    pub fn start(&self) -> io::Result<()> {
        remote::put(&self.file("running"), vec![])
    }

    /// Fails once another writer has begun to clear this run away.
    pub fn check(&self) -> io::Result<()> {
        remote::head(&self.file("running"))?
            .map(drop)
            .ok_or_else(overtaken)
    }

    /// The folders that hold the journal's files, in order.
    fn folders(&self, journal: &Journal) -> BTreeSet<String> {
        self.urls(journal.new.iter().chain(&journal.old))
            .iter()
            .map(|file| split_name(file).0.to_owned())
            .collect()
    }

    fn markers(&self, journal: &Journal) -> Vec<String> {
        self.folders(journal)
            .iter()
            .map(|folder| format!("{folder}/{MARKER}{}", split_name(&self.0).1))
            .collect()
    }

    /// From now on, readers skip the new files.
    pub fn announce(&self, journal: &Journal) -> io::Result<()> {
        remote::put(&self.file("journal"), serde_json::to_vec(journal)?)?;
        remote::each(&self.markers(journal), |marker| {
            remote::put(marker, split_root(&self.0).1.into())
        })?;
        self.check()?;
        remote::delete(&self.urls([&journal.success.0]))
    }

    /// For a writer that has given no verdict. One that has overtaken it cannot have deleted what was still on its way.
    pub fn withdraw(&self, journal: &Journal) -> io::Result<()> {
        remote::delete(&self.urls(&journal.new))
            .and_then(|()| remote::delete(&self.markers(journal)))
    }

    /// From now on, readers skip the old files.
    pub fn commit(&self, journal: &Journal) -> io::Result<()> {
        remote::put_if_absent(&self.file("verdict"), COMMIT.into())?;
        let is_aborted =
            remote::get(&self.file("verdict"))?.is_some_and(|verdict| verdict != COMMIT);
        // Another writer may have cleared the run away since, or before. Only the files tell which.
        let is_in_place = || {
            self.urls(journal.new.first())
                .iter()
                .try_fold(true, |_, file| {
                    remote::head(file).map(|found| found.is_some())
                })
        };
        if !is_aborted && (self.check().is_ok() || is_in_place()?) {
            Ok(())
        } else {
            Err(overtaken())
        }
    }

    /// The journal, and whether it is committed. The verdict is read first, since it is deleted last.
    fn record(&self) -> io::Result<Option<(Journal, bool)>> {
        let is_committed =
            remote::get(&self.file("verdict"))?.is_some_and(|verdict| verdict == COMMIT);
        let journal = remote::get(&self.file("journal"))?
            .map(|text| serde_json::from_slice(&text))
            .transpose()?;
        Ok(journal.map(|journal| (journal, is_committed)))
    }

    /// The files that are no part of their folders.
    pub fn void_files(&self) -> io::Result<Option<Vec<String>>> {
        Ok(self.record()?.map(|(journal, is_committed)| {
            self.urls(if is_committed {
                &journal.old
            } else {
                &journal.new
            })
        }))
    }

    /// Finishes the commit or undoes it, and removes the run. It may be repeated from any point.
    pub fn clear_away(&self) -> io::Result<()> {
        let record = [self.file("journal"), self.file("verdict")];
        remote::put_if_absent(&record[1], "abort".into())?;
        let staged = remote::descendants(&self.0)?
            .into_iter()
            .map(|file| file.url);
        remote::delete(
            &staged
                .filter(|url| !record.contains(url))
                .collect::<Vec<_>>(),
        )?;
        let mut folders = BTreeSet::from([self.0.clone()]);
        if let Some((journal, is_committed)) = self.record()? {
            remote::delete(&self.urls(if is_committed {
                &journal.old
            } else {
                &journal.new
            }))?;
            remote::delete(&self.markers(&journal))?;
            if is_committed || journal.success.1 {
                remote::put(&self.urls([&journal.success.0])[0], vec![])?;
            }
            folders.extend(self.folders(&journal));
        }
        record
            .into_iter()
            .try_for_each(|file| remote::delete(&[file]))?;
        let beside_target = split_name(split_name(&self.0).0).0;
        folders
            .iter()
            .rev()
            .for_each(|folder| remote::prune(folder, beside_target));
        Ok(())
    }
}

fn overtaken() -> io::Error {
    io::Error::other("a later run has begun to write here")
}
