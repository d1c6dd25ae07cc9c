//! The staged files of one write.
//!
//! Rows arrive sorted by their [`Place`], which is their folder and their reducer. So one file is open at a time,
//! however many there are: a new place, or a file that is large enough, closes it and begins the next.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use mrsql_base::{Error, Result};
use mrsql_storage::files::DataFile;
use mrsql_storage::{Part, Place, StagedFile};

use super::encoder::{Encoded, Encoder, FileRole, FileWriter};

/// The files that one writer stages.
pub struct PartFiles<'a> {
    encoder: &'a dyn Encoder,
    staging: &'a Path,
    /// The path that the user named, for messages.
    target: &'a str,
    /// A file that has reached this size is closed.
    pub(crate) file_bytes: u64,
    pub(crate) role: FileRole,
    /// A random start of each file's name. It keeps the files apart from those of any other task, or attempt at one.
    prefix: u64,
    parts: Vec<Part>,
    /// The last of `parts`, while it is being written.
    open: Option<Box<dyn FileWriter + 'a>>,
}

impl<'a> PartFiles<'a> {
    /// Files of about `file_bytes` at most, in the folder `staging`. Messages call them `target`.
    pub fn new(
        encoder: &'a dyn Encoder,
        staging: &'a Path,
        target: &'a str,
        file_bytes: u64,
    ) -> Self {
        PartFiles {
            encoder,
            staging,
            target,
            file_bytes,
            role: FileRole::Whole,
            prefix: RandomState::new().hash_one(()),
            parts: vec![],
            open: None,
        }
    }

    /// Appends a group of rows to the file of their place.
    pub fn append(&mut self, place: &Place, group: Encoded) -> Result<()> {
        let failed = Error::io(self.target);
        self.file_for(place)?.append(group).map_err(failed)
    }

    /// Appends the rows of a fragment that a task has staged.
    pub(crate) fn append_fragment(&mut self, path: &Path) -> Result<()> {
        let fragment = DataFile::at(path).map_err(Error::io(self.target))?;
        self.file_for(&Place::default())?.append_fragment(&fragment)
    }

    /// Counts a finished file among these.
    pub(crate) fn adopt(&mut self, part: Part) {
        self.parts.push(part);
    }

    /// Closes the last file, and gives them all. Each of the `required` places gets one, even if it has no rows.
    pub fn finish(mut self, required: impl IntoIterator<Item = Place>) -> Result<Vec<Part>> {
        self.close()?;
        for place in required {
            if !self.has_file_for(&place) {
                self.open = Some(self.create(&place)?);
                self.close()?;
            }
        }
        Ok(self.parts)
    }

    /// A place that names no reducer is content with any file in its folder.
    fn has_file_for(&self, place: &Place) -> bool {
        self.parts.iter().any(|part| match place.reducer {
            Some(_) => part.place == *place,
            None => part.place.folder == place.folder,
        })
    }

    /// The open file if it can take more rows for this place, or else a new one.
    fn file_for(&mut self, place: &Place) -> Result<&mut (dyn FileWriter + 'a)> {
        let is_same_place = self.parts.last().is_some_and(|last| last.place == *place);
        let file_bytes = self.file_bytes;
        let with_room = self
            .open
            .take_if(|open| is_same_place && open.size() < file_bytes);
        let file = match with_room {
            Some(file) => file,
            None => {
                self.close()?;
                self.create(place)?
            }
        };
        Ok(self.open.insert(file).as_mut())
    }

    fn create(&mut self, place: &Place) -> Result<Box<dyn FileWriter + 'a>> {
        let failed = Error::io(self.target);
        let name = format!("{:x}-{}.tmp", self.prefix, self.parts.len());
        let staged = self.staging.join(name);
        let out = StagedFile::create(&staged).map_err(&failed)?;
        self.parts.push(Part {
            place: place.clone(),
            staged,
        });
        self.encoder.create(out, self.role).map_err(&failed)
    }

    fn close(&mut self) -> Result<()> {
        match self.open.take() {
            Some(file) => file.finish().map_err(Error::io(self.target)),
            None => Ok(()),
        }
    }
}
