//! The files of records that scans set aside.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{BufReader, BufWriter, Seek};
use std::path::PathBuf;
use std::sync::Mutex;

use mrsql_base::report::Reject;
use mrsql_base::{Error, Result, locked};
use mrsql_column::{Batch, data_type, from_values};
use mrsql_formats::Encoding;
use mrsql_formats::options::Options;
use mrsql_formats::read::{Source, TextSource};
use mrsql_formats::write::PartFiles;
use mrsql_planner::{Column, Type, Value};
use mrsql_storage::{Place, Staging};

use super::execution::Execution;

const REJECTS_REPORTED: usize = 20;
const BATCH_ROWS: usize = 4_096;

/// A copy of what the run has written to each rejects file, for the next statement that names it to add to.
#[derive(Default)]
pub struct RejectsSoFar(Mutex<HashMap<PathBuf, File>>);

fn columns() -> [Column; 4] {
    ["file", "line", "reason", "raw"].map(|name| {
        Column::new(
            name,
            if name == "line" {
                Type::BigInt
            } else {
                Type::Text
            },
        )
    })
}

impl Execution<'_> {
    /// Writes the records that the statement's scans set aside. They go before its output, which must not be there
    /// without them.
    pub fn publish_rejects(&self) -> Result<()> {
        let (sources, mut by_path) = (self.sources(), BTreeMap::<_, Vec<_>>::new());
        if !self.has_scanned.take() {
            return Ok(());
        }
        for text in sources
            .iter()
            .filter_map(|source| source.downcast::<TextSource>())
        {
            text.rejects_path()
                .inspect(|path| by_path.entry(*path).or_default().push(text));
        }
        for (path, own) in by_path {
            let encoding = Encoding::of_file(path, &mut Options::default())?;
            let Some(staging) = self.lock(path, false)? else {
                self.rehearse_write(
                    &super::copy::Target {
                        path,
                        encoding,
                        folder: None,
                    },
                    &columns(),
                )?;
                continue;
            };
            let mut inputs = sources.iter().flat_map(|source| source.files());
            if inputs.any(|file| {
                mrsql_storage::canonical(&file.name).is_some_and(|input| input == staging.target())
            }) {
                return Err(Error::sql(format!(
                    "the rejects would overwrite {path}, which the query reads"
                )));
            }
            self.write_rejects(path, &encoding, &*staging, &own)?;
            self.state
                .monitor
                .update(|report| report.outputs.push(path.to_owned()));
        }
        Ok(())
    }

    fn write_rejects(
        &self,
        path: &str,
        encoding: &Encoding,
        staging: &dyn Staging,
        sources: &[&TextSource],
    ) -> Result<()> {
        let (columns, failed) = (columns(), Error::io(path));
        let encoder = encoding.encoder(&columns, &self.clock)?;
        let mut files = PartFiles::new(&*encoder, staging.folder(), path, u64::MAX);
        let mut flush = |rows: Vec<[Value; 4]>| {
            let column = |(at, column): (usize, &Column)| {
                from_values(rows.iter().map(|row| &row[at]), &data_type(column.ty()))
            };
            let batch = Batch::new(
                columns
                    .iter()
                    .enumerate()
                    .map(column)
                    .collect::<Result<_>>()?,
                rows.len(),
            );
            if rows.is_empty() {
                Ok(())
            } else {
                files.append(&Place::default(), encoder.encode(&[batch])?)
            }
        };
        let (mut copy, mut rows) = (
            BufWriter::new(tempfile::tempfile_in(&self.state.settings.temp_dir).map_err(&failed)?),
            vec![],
        );
        let mut add = |reject: Reject| {
            serde_json::to_writer(&mut copy, &reject).map_err(|error| failed(error.into()))?;
            let Reject {
                file,
                line,
                reason,
                raw,
            } = reject;
            rows.push([
                Value::Text(file),
                Value::Integer(line as i64),
                Value::Text(reason),
                Value::Text(raw),
            ]);
            if rows.len() < BATCH_ROWS {
                Ok(())
            } else {
                flush(std::mem::take(&mut rows))
            }
        };
        let mut so_far = locked(&self.state.rejects.0);
        if let Some(earlier) = so_far.get_mut(staging.target()) {
            let read_again: BTreeSet<_> = sources
                .iter()
                .flat_map(|source| source.files())
                .map(|file| &file.name)
                .collect();
            earlier.rewind().map_err(&failed)?;
            for reject in serde_json::Deserializer::from_reader(BufReader::new(earlier)).into_iter()
            {
                let reject: Reject = reject.map_err(|error| failed(error.into()))?;
                if !read_again.contains(&reject.file) {
                    add(reject)?;
                }
            }
        }
        for source in sources {
            source.rejects(&mut |reject| {
                self.state.monitor.update(|report| {
                    report
                        .rejects
                        .extend((report.rejects.len() < REJECTS_REPORTED).then(|| reject.clone()))
                });
                add(reject)
            })?;
        }
        flush(rows)?;
        let copy = copy
            .into_inner()
            .map_err(|error| failed(error.into_error()))?;
        staging.publish_file(&files.finish([Place::default()])?[0].staged)?;
        so_far.insert(staging.target().to_owned(), copy);
        Ok(())
    }
}
