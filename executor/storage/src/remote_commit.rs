//! Publishes on S3 and HDFS, by the protocol of [`crate::journal`].
//!
//! No lock there ends with its holder. So that a killed run can be repeated at once, the later of two writers wins.

use std::io;
use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result};

use super::commit::{Change, Staging, staging_name};
use super::folders::SUCCESS;
use crate::journal::{Journal, Run};
use crate::remote::{self, split_name, split_root};

pub struct RemoteStaging {
    target: String,
    run: Run,
}

fn url_of(path: PathBuf) -> String {
    path.display().to_string().trim_end_matches('/').to_owned()
}

impl RemoteStaging {
    pub fn new(url: &str) -> Result<RemoteStaging> {
        let target = url.trim_end_matches('/').to_owned();
        if split_root(url).1.trim_matches('/').is_empty() {
            return Err(Error::sql(format!("cannot write to the root of {url}"))
                .with_hint("name a folder below it"));
        }
        let runs = format!(
            "{}/{}",
            split_name(&target).0,
            staging_name(target.as_ref())
        );
        let run = Run(format!("{runs}/{:08x}", fastrand::u32(..)));
        run.start().map_err(Error::io(url))?;
        let staging = RemoteStaging { target, run };
        for other in remote::children(&runs).map_err(Error::io(url))?.1 {
            if other != staging.run.0 {
                Run(other).clear_away().map_err(Error::io(url))?;
            }
        }
        Ok(staging)
    }

    fn journal(&self, changes: &[Change]) -> io::Result<(Journal, Vec<(String, String)>)> {
        let (mut old, mut moves, success) = (vec![], vec![], format!("{}/{SUCCESS}", self.target));
        for change in changes {
            let folder = self.target().join(&change.folder);
            moves.extend(
                change
                    .files
                    .iter()
                    .map(|(name, staged)| (url_of(staged.clone()), url_of(folder.join(name)))),
            );
            if !change.keeps_files {
                old.extend(
                    remote::descendants(&url_of(folder))?
                        .into_iter()
                        .map(|file| file.url)
                        .filter(|url| *url != success),
                );
            }
        }
        let path = |url: &String| split_root(url).1.to_owned();
        let journal = Journal {
            new: moves.iter().map(|(_, new)| path(new)).collect(),
            old: old.iter().map(path).collect(),
            success: (path(&success), remote::head(&success)?.is_some()),
        };
        Ok((journal, moves))
    }
}

impl Staging for RemoteStaging {
    fn target(&self) -> &Path {
        self.target.as_ref()
    }

    fn folder(&self) -> &Path {
        self.run.0.as_ref()
    }

    /// Old and new files stand side by side during a commit.
    fn part_suffix(&self) -> String {
        format!("-{}", split_name(&self.run.0).1)
    }

    fn publish_file(&self, staged: &Path) -> io::Result<()> {
        self.run.check()?;
        remote::rename(&url_of(staged.to_owned()), &self.target)
    }

    fn publish_folders(&self, changes: &[Change], proceed: &dyn Fn() -> Result<()>) -> Result<()> {
        let failed = Error::io(&self.target);
        let step =
            |work: &dyn Fn() -> io::Result<()>| proceed().and_then(|()| work().map_err(&failed));
        let (journal, moves) = self
            .run
            .check()
            .and_then(|()| self.journal(changes))
            .map_err(&failed)?;
        let undecided = |outcome: io::Result<()>| {
            self.run
                .check()
                .and(outcome)
                .inspect_err(|_| drop(self.run.withdraw(&journal)))
        };
        step(&|| undecided(self.run.announce(&journal)))?;
        step(&|| {
            undecided(remote::each(&moves, |(staged, new)| {
                remote::rename(staged, new)
            }))
        })?;
        proceed()?;
        let is_unknown =
            "the commit may have gone through: look, or run the script again with --resume";
        self.run
            .commit(&journal)
            .map_err(|error| failed(error).with_hint(is_unknown))?;
        self.run
            .clear_away()
            .map_err(|error| failed(error).with_hint("the new files count, but old ones are left"))
    }
}

impl Drop for RemoteStaging {
    fn drop(&mut self) {
        let _ = self.run.clear_away();
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::remote_files;

    /// Replaces day 1 and appends to day 2. `meanwhile` is called with the number of each step.
    fn write(
        staging: &RemoteStaging,
        text: &str,
        meanwhile: &dyn Fn(usize) -> Result<()>,
    ) -> Result<()> {
        let change = |(day, keeps_files): (&str, bool)| {
            let staged = staging.folder().join(format!("{day}.tmp"));
            remote::put(&url_of(staged.clone()), text.into()).unwrap();
            let name = format!("part-0{}", staging.part_suffix());
            Change {
                folder: day.into(),
                files: vec![(name.into(), staged)],
                keeps_files,
            }
        };
        let steps = Cell::new(0);
        staging.publish_folders(&[("d=1", false), ("d=2", true)].map(change), &|| {
            meanwhile(steps.replace(steps.get() + 1))
        })
    }

    fn texts(files: Vec<remote::Found>) -> Vec<String> {
        let mut texts: Vec<_> = files
            .iter()
            .map(|file| String::from_utf8(remote::get(&file.url).unwrap().unwrap().into()).unwrap())
            .collect();
        texts.sort();
        texts
    }

    fn with_old_data(root: &str) -> String {
        remote::serve_from_memory(root);
        write(
            &RemoteStaging::new(&format!("{root}/out")).unwrap(),
            "old",
            &|_| Ok(()),
        )
        .unwrap();
        format!("{root}/out")
    }

    #[test]
    fn readers_see_the_old_files_until_the_verdict_and_the_next_writer_undoes_a_killed_commit() {
        for last in 0..3 {
            let target = with_old_data("s3://killed");
            let staging = RemoteStaging::new(&target).unwrap();
            assert!(
                write(&staging, "new", &|step| if step == last {
                    Err(Error::resources(""))
                } else {
                    Ok(())
                })
                .is_err()
            );
            std::mem::forget(staging);
            assert_eq!(texts(remote_files(&target).unwrap()), ["old", "old"]);
            assert_eq!(
                texts(remote_files("s3a://killed/out").unwrap()),
                ["old", "old"]
            );
            drop(RemoteStaging::new(&target).unwrap());
            assert_eq!(
                texts(remote::descendants("s3://killed").unwrap()),
                ["", "old", "old"]
            );
        }
    }

    #[test]
    fn a_commit_killed_after_its_verdict_counts() {
        let target = with_old_data("s3://decided");
        let staging = RemoteStaging::new(&target).unwrap();
        let die = |step| {
            if step == 2 {
                remote::put(&format!("{}/verdict", staging.run.0), "commit".into())
                    .map(|()| Err(Error::resources("")))
                    .unwrap()
            } else {
                Ok(())
            }
        };
        assert!(write(&staging, "new", &die).is_err());
        std::mem::forget(staging);
        assert_eq!(texts(remote_files(&target).unwrap()), ["new", "new", "old"]);
        assert_eq!(
            texts(remote_files(&format!("{target}/d=1/part*")).unwrap()),
            ["new"]
        );
        drop(RemoteStaging::new(&target).unwrap());
        assert_eq!(
            texts(remote::descendants("s3://decided").unwrap()),
            ["", "new", "new", "old"]
        );
    }

    #[test]
    fn a_writer_that_is_overtaken_at_any_step_fails_and_leaves_nothing() {
        for at in 0..3 {
            let target = with_old_data("s3://raced");
            let overtake = |step| {
                if step == at {
                    write(&RemoteStaging::new(&target)?, "later", &|_| Ok(()))
                } else {
                    Ok(())
                }
            };
            let error =
                write(&RemoteStaging::new(&target).unwrap(), "earlier", &overtake).unwrap_err();
            assert!(error.to_string().contains("a later run"), "{error}");
            assert_eq!(
                texts(remote::descendants("s3://raced").unwrap()),
                ["", "later", "later", "old"]
            );
        }
    }
}
