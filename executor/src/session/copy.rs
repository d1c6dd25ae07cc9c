//! Writes a query's rows to a file or a folder, and publishes them.

use std::path::{Path, PathBuf};

use mrsql_base::{Error, Result, settings};
use mrsql_formats::options::Options;
use mrsql_formats::{Encoding, FileFormat, Writing};
use mrsql_planner::expr::SortKey;
use mrsql_planner::job::{Input, Reduce, Shuffle};
use mrsql_planner::names::same;
use mrsql_planner::plan::Node;
use mrsql_planner::syntax::{self, ast};
use mrsql_planner::{self as planner, Column, Expr, Job, Layout, Query, Value};
use mrsql_storage::folders::FolderChange;
use mrsql_storage::folders::{Mode, SUCCESS, arrange, refuse_conflicts};
use mrsql_storage::{
    self as storage, Change, Kind, NewFile, Part, Place, Snapshot, Staging, stage_for,
};

use super::execution::Execution;
use super::resume::Receipt;
use crate::job_context::JobContext;

/// How rows are laid out in a folder.
#[derive(Clone)]
pub struct Folder {
    pub mode: Mode,
    pub partitions: Vec<String>,
    /// The partition that the statement names in full. It is replaced even by no rows.
    pub named: Option<String>,
    pub file_bytes: Option<u64>,
    /// Where the data goes below the path that is locked.
    pub below: &'static str,
}

impl Folder {
    pub fn new(mode: Mode) -> Folder {
        Folder {
            mode,
            partitions: vec![],
            named: None,
            file_bytes: None,
            below: "",
        }
    }
}

pub struct Target<'a> {
    pub path: &'a str,
    pub encoding: Encoding,
    pub folder: Option<Folder>,
}

pub fn file_bytes(options: &mut Options) -> Result<Option<u64>> {
    options.take(
        "file_size_bytes|file_size",
        "a size such as '256MB'",
        |size, _| match size {
            Value::Integer(bytes @ 1..) => Some(*bytes as u64),
            size => settings::bytes(size.as_text()?)
                .ok()
                .filter(|bytes| *bytes > 0)
                .map(|bytes| bytes as u64),
        },
    )
}

/// The query with its partition columns last, and its rows in their order, so that one file at a time is open.
fn by_partition(mut query: Query, folder: &Folder) -> Result<Query> {
    for name in &folder.partitions {
        let unknown =
            || planner::Error::unknown("column", name, query.output.iter().map(Column::name));
        let at = query
            .output
            .iter()
            .position(|column| same(column.name(), name))
            .ok_or_else(unknown)?;
        query.output[at..].rotate_left(1);
    }
    let Some(stored @ 1..) = query.output.len().checked_sub(folder.partitions.len()) else {
        return Err(Error::sql(
            "every column is a partition column, so the files would hold nothing",
        ));
    };
    if let Some(nested) = query.output[stored..]
        .iter()
        .find(|column| matches!(column.ty().layout(), Layout::List | Layout::Struct))
    {
        return Err(Error::sql(format!(
            "column \"{nested}\" is {}, which cannot name a folder",
            nested.ty()
        )));
    }
    if folder.named.is_none() && stored < query.output.len() {
        query.plan = query.plan.then(Node::Sort(
            query.output[stored..]
                .iter()
                .map(|column| SortKey::ascending(Expr::from(column)))
                .collect(),
        ));
    }
    Ok(query)
}

/// How many reducers the result's rows come straight from, if the user chose that number.
fn chosen_reducers(job: &Job) -> Option<usize> {
    let [map] = job.stages.last()?.maps.as_slice() else {
        return None;
    };
    let Input::Stage(input) = map.input else {
        return None;
    };
    match (&job.stages[input].shuffle, &job.stages[input].reduce) {
        (Shuffle::Distribute { reducers, .. }, _) => Some(*reducers),
        (
            Shuffle::Hash { partitions, .. } | Shuffle::Range { partitions, .. },
            Some(Reduce::Aggregate(_) | Reduce::Sort(..) | Reduce::Window(_)),
        ) => job.fixed_reducers.then_some(*partitions),
        _ => None,
    }
}

impl Target<'_> {
    fn stage(&self, job: &Job, context: &JobContext, staging: &dyn Staging) -> Result<Vec<Part>> {
        staging.clear()?;
        let (columns, folder) = (job.result_columns(), self.folder.as_ref());
        let partitions = folder.map_or(0, |folder| folder.partitions.len());
        let named = folder
            .and_then(|folder| folder.named.clone())
            .or((partitions == 0).then(String::new));
        let reducers = chosen_reducers(job).filter(|_| folder.is_some() && named.is_some());
        let writing = Writing {
            encoding: self.encoding.clone(),
            staging: staging.folder().to_owned(),
            target: self.path.to_owned(),
            partitions,
            file_bytes: folder
                .and_then(|folder| folder.file_bytes)
                .unwrap_or(u64::MAX),
            by_reducer: reducers.is_some(),
            in_fragments: folder.is_none() && context.cluster.is_some(),
        };
        let parts = context.write(job, &writing)?;
        let expected = reducers.map_or(vec![None], |count| (0..count).map(Some).collect());
        let expected = expected.into_iter().filter_map(|reducer| {
            Some(Place {
                folder: named.clone()?,
                reducer,
            })
        });
        let expected = expected.filter(|_| folder.is_none_or(|folder| folder.mode != Mode::Append));
        let mut parts = writing.complete(columns, &context.task, parts, expected)?;
        // Rows that any reducer gave are in files named as a reducer's.
        parts
            .iter_mut()
            .filter(|_| reducers.is_none() && job.needs_reducers())
            .for_each(|part| part.place.reducer = Some(0));
        Ok(parts)
    }
}

impl Execution<'_> {
    pub fn copy(&self, query: &ast::Query, path: &str, options: &syntax::Options) -> Result<()> {
        let mut options = self.options(
            options
                .iter()
                .map(|(name, value)| (name.value.as_str(), value)),
        )?;
        let partitions = options.texts("partition_by")?.unwrap_or_default();
        let mode = match [
            options.switch("overwrite|overwrite_or_ignore")?,
            options.switch("append")?,
        ]
        .map(|given| given == Some(true))
        {
            [true, true] => return Err(Error::sql("say OVERWRITE or APPEND, and not both")),
            [true, _] => Mode::Overwrite,
            [_, true] => Mode::Append,
            _ => Mode::Refuse,
        };
        let (file_bytes, is_said) = (
            file_bytes(&mut options)?,
            options.switch("directory|per_thread_output")? == Some(true),
        );
        let kind = storage::kind(storage::expanded(path)?)?;
        let is_folder = is_said
            || !partitions.is_empty()
            || file_bytes.is_some()
            || path.ends_with('/')
            || kind == Kind::Folder;
        let is_folder = is_folder
            || (mode != Mode::Refuse
                && FileFormat::of_path(path).is_none()
                && kind == Kind::Missing);
        if mode == Mode::Append && !is_folder {
            return Err(
                Error::sql("APPEND adds files to a folder, and this path is a file")
                    .with_hint("end the path with / to make it a folder"),
            );
        }
        let held = if is_folder {
            self.format_held(path)?
        } else {
            None
        };
        let encoding = if is_folder {
            Encoding::of_folder(path, held.unwrap_or(FileFormat::CSV), &mut options)?
        } else {
            Encoding::of_file(path, &mut options)?
        };
        options.finish()?;
        let keeps_files =
            mode == Mode::Append || (mode == Mode::Overwrite && !partitions.is_empty());
        if keeps_files && held.is_some() && held != FileFormat::of_path(&encoding.extension()) {
            return Err(Error::sql(format!(
                "{path} holds files of another format, and a mixed folder cannot be read"
            ))
            .with_hint("leave out FORMAT, or write somewhere else"));
        }
        let folder = is_folder.then_some(Folder {
            partitions,
            file_bytes,
            ..Folder::new(mode)
        });
        self.write(
            &Target {
                path,
                encoding,
                folder,
            },
            None,
            || self.bind(query),
        )
        .map(drop)
    }

    pub fn format_held(&self, folder: &str) -> Result<Option<FileFormat>> {
        let files = if storage::kind(storage::expanded(folder)?)? == Kind::Folder {
            self.files_at(folder)?
        } else {
            vec![]
        };
        Ok(files
            .first()
            .and_then(|first| FileFormat::of_path(&first.name)))
    }

    /// Locks a path for writing. Under `--check` nothing is locked.
    pub fn lock(&self, path: &str, makes_parents: bool) -> Result<Option<Box<dyn Staging>>> {
        let path = PathBuf::from(storage::expanded(path)?);
        if self.state.rehearsal.is_some() {
            return Ok(None);
        }
        if let Some(parent) = path
            .parent()
            .filter(|_| makes_parents && storage::url(&path).is_none())
        {
            std::fs::create_dir_all(parent).map_err(Error::io(parent))?;
        }
        stage_for(&path, &self.state.settings.temp_dir).map(Some)
    }

    /// Gives the folders that got files, unless nothing was run.
    ///
    /// `definition` is the text of a file that is published with the rows, in place of all that the folder held.
    pub fn write(
        &self,
        target: &Target,
        definition: Option<&dyn Fn() -> String>,
        bind: impl Fn() -> Result<Query>,
    ) -> Result<Option<Vec<String>>> {
        let (staging, folder) = (
            self.lock(target.path, target.folder.is_some())?,
            target.folder.as_ref(),
        );
        let bind = || {
            bind().and_then(|query| {
                if let Some(folder) = folder {
                    by_partition(query, folder)
                } else {
                    Ok(query)
                }
            })
        };
        let Some(staging) = staging else {
            let rows = self.attempts(|| self.result_of(bind()?))?;
            self.publish_rejects()?;
            return self.rehearse_write(target, rows.columns()).map(|()| None);
        };
        let data = staging
            .target()
            .join(folder.map_or("", |folder| folder.below));
        let staged = self.attempts(|| {
            let query = bind()?;
            self.varies.set(self.varies.get() || query.runs_programs());
            if self.is_finished(
                &*staging,
                folder.is_some_and(|folder| folder.mode == Mode::Append),
            )? {
                return Ok(None);
            }
            if let Some(folder) = folder.filter(|_| definition.is_none()) {
                refuse_conflicts(
                    &data,
                    &folder
                        .partitions
                        .iter()
                        .map(String::as_str)
                        .collect::<Vec<_>>(),
                    folder.mode,
                )?;
            }
            self.with_job(query, |job, context| target.stage(job, context, &*staging))
                .map(Some)
        })?;
        let mark = || {
            folder
                .map_or(Ok(()), |_| storage::mark(&data, SUCCESS))
                .map_err(Error::io(target.path))
        };
        let Some(parts) = staged else {
            return mark().map(|()| None);
        };
        let written = parts.iter().map(|part| part.place.folder.clone()).collect();
        self.has_scanned.set(true);
        self.publish_rejects()?;
        let Some(folder) = folder else {
            self.record(
                &*staging,
                || Receipt::of_file(&parts[0].staged),
                || staging.publish_file(&parts[0].staged),
            )?;
            return Ok(Some(written));
        };
        let below = |change: FolderChange| FolderChange {
            folder: Path::new(folder.below).join(&change.folder),
            ..change
        };
        let replaced = if definition.is_some() {
            staging.folder().join("nothing")
        } else {
            data.clone()
        };
        let changes: Vec<FolderChange> = arrange(
            &replaced,
            parts,
            &(staging.part_suffix() + &target.encoding.extension()),
            folder.mode,
        )?
        .into_iter()
        .map(below)
        .collect();
        let marker = Path::new(folder.below).join(SUCCESS);
        match definition {
            Some(definition) => {
                self.publish_definition(&*staging, &definition(), changes, Some(marker))?
            }
            None => self.publish_changes(&*staging, &changes, Some(marker))?,
        }
        Ok(Some(written))
    }

    pub fn publish_changes(
        &self,
        staging: &dyn Staging,
        changes: &[FolderChange],
        success_marker: Option<PathBuf>,
    ) -> Result<()> {
        let mut change = Change {
            success_marker,
            ..Change::default()
        };
        for FolderChange {
            folder,
            files,
            keeps_files,
        } in changes
        {
            change
                .added
                .extend(files.iter().map(|(name, staged)| NewFile {
                    staged: staged.clone(),
                    path: folder.join(name),
                }));
            if !keeps_files {
                for mut file in Snapshot::of(&staging.target().join(folder))?.files {
                    file.path = folder.join(file.path);
                    change.removed.push(file);
                }
            }
        }
        self.record(
            staging,
            || Receipt::of_changes(changes),
            || staging.publish(&change, &|| self.state.interrupt.check()),
        )
    }
}
