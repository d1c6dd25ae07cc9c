//! As much of a table as a task on another machine needs to read some of its splits.

use std::sync::Arc;

use mrsql_base::{Error, Result};
use mrsql_column::Batch;
use mrsql_column::scan::{RowStore, Split};
use serde::{Deserialize, Serialize};

use super::parquet::ParquetSource;
use super::path_columns::Files;
use super::{Profile, Series, Source, StoredRows, TextSource};

#[derive(Serialize, Deserialize)]
pub struct Portion {
    table: Excerpt,
    /// Their pieces count the parts of the excerpt.
    splits: Vec<Split>,
}

/// A table with only some of its parts.
#[derive(Serialize, Deserialize)]
pub enum Excerpt {
    Text(Box<TextSource>),
    Parquet {
        files: Files,
        profile: Profile,
        binary_as_text: bool,
    },
    Series(Series),
    Rows(Profile, Vec<Batch>),
}

impl Portion {
    pub fn new(source: &dyn Source, mut splits: Vec<Split>) -> Result<Portion> {
        let mut parts = vec![];
        for piece in splits.iter_mut().flat_map(|split| &mut split.pieces) {
            parts.extend(Some(piece.part).filter(|part| parts.last() != Some(part)));
            piece.part = parts.len() - 1;
        }
        if let Some(pipe) = parts
            .iter()
            .filter_map(|part| source.files().get(*part))
            .find(|file| file.is_pipe())
        {
            return Err(Error::resources(format!("the executors cannot read {}", pipe.name))
                .with_hint("first load it with CREATE TABLE name AS FROM it, or save it where they can see it"));
        }
        Ok(Portion {
            table: source.excerpt(&parts)?,
            splits,
        })
    }

    /// `store` keeps the rows that came with the portion.
    pub fn open<R: RowStore>(
        self,
        store: impl FnMut(Batch) -> Result<R>,
    ) -> Result<(Arc<dyn Source>, Vec<Split>)> {
        let source: Arc<dyn Source> = match self.table {
            Excerpt::Text(text) => Arc::<TextSource>::from(text),
            Excerpt::Parquet {
                files,
                profile,
                binary_as_text,
            } => Arc::new(ParquetSource::with_profile(files, profile, binary_as_text)?),
            Excerpt::Series(series) => Arc::new(series),
            Excerpt::Rows(profile, runs) => {
                let runs = runs.into_iter().map(store).collect::<Result<_>>()?;
                Arc::new(StoredRows::of_runs(profile, runs))
            }
        };
        Ok((source, self.splits))
    }
}
