//! As much of a table as a task on another machine needs to read some of its splits.
//!
//! A table may have a million files, and a task reads a few. So the task gets an [`Excerpt`] with only those, and its
//! splits are renumbered to match: splits over the parts 7, 7 and 9 become splits over 0, 0 and 1.

use std::sync::Arc;

use mrsql_base::{Error, Result};
use mrsql_column::Batch;
use mrsql_column::scan::{RowStore, Split};
use serde::{Deserialize, Serialize};

use crate::file_format::FileFormat;
use crate::read::source::{Excerpt, Source};
use crate::read::{Series, StoredRows};

/// Some splits of a table, with the parts of the table that they are in.
#[derive(Serialize, Deserialize)]
pub struct Portion {
    table: Excerpt,
    /// Their pieces count the parts of the excerpt.
    splits: Vec<Split>,
}

impl Portion {
    /// The portion of `source` that holds these splits.
    pub fn new(source: &dyn Source, mut splits: Vec<Split>) -> Result<Portion> {
        let mut parts = vec![];
        for piece in splits.iter_mut().flat_map(|split| &mut split.pieces) {
            if parts.last() != Some(&piece.part) {
                parts.push(piece.part);
            }
            piece.part = parts.len() - 1;
        }
        refuse_pipes(source, &parts)?;
        Ok(Portion {
            table: source.excerpt(&parts)?,
            splits,
        })
    }

    /// The table and the splits to read of it. `store` keeps any rows that came with the portion.
    pub fn open<R: RowStore>(
        self,
        store: impl FnMut(Batch) -> Result<R>,
    ) -> Result<(Arc<dyn Source>, Vec<Split>)> {
        let source: Arc<dyn Source> = match self.table {
            Excerpt::Files { format, state } => FileFormat::named(&format)?.reopen(&state)?,
            Excerpt::Series(series) => Arc::new(series.unpack::<Series>()?),
            Excerpt::Rows { profile, runs } => {
                let runs = runs.into_iter().map(store).collect::<Result<_>>()?;
                Arc::new(StoredRows::of_runs(profile, runs))
            }
        };
        Ok((source, self.splits))
    }
}

/// What came through a pipe is kept in a temporary file that only this process can see.
fn refuse_pipes(source: &dyn Source, parts: &[usize]) -> Result<()> {
    let mut files = parts.iter().filter_map(|part| source.files().get(*part));
    let Some(pipe) = files.find(|file| file.is_pipe()) else {
        return Ok(());
    };
    let problem = format!("the executors cannot read {}", pipe.name);
    Err(Error::resources(problem).with_hint(
        "first load it with CREATE TABLE name AS FROM it, or save it where they can see it",
    ))
}
