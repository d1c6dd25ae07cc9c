//! Writes the files of records that scans set aside with `rejects => 'bad.csv'`.

use std::collections::BTreeMap;
use std::sync::Arc;

use mrsql_base::report::Reject;
use mrsql_base::{Error, Result};
use mrsql_column::{Batch, data_type, from_values};
use mrsql_formats::options::Options;
use mrsql_formats::read::{Source, TextSource};
use mrsql_formats::write::PartFiles;
use mrsql_formats::{Declared, Encoding};
use mrsql_planner::names::quoted;
use mrsql_planner::syntax::{ColumnDefinition, Language};
use mrsql_planner::{Column, Type, Value};
use mrsql_storage::{self as storage, Place, Staging};

use super::dry_run::rehearse;
use super::rejected::{RejectSpool, Rejected};
use super::target::{Layout, Target};
use super::writer::Writer;
use crate::inputs;

/// How many records a statement's report shows.
const REPORTED: usize = 20;
const BATCH_ROWS: usize = 4_096;
const COLUMNS: [(&str, Type); 4] = [
    ("file", Type::Text),
    ("line", Type::BigInt),
    ("reason", Type::Text),
    ("raw", Type::Text),
];

/// Writes the records that the statement's scans set aside. They go before its output, which must
/// not be there without them.
pub fn publish_rejects(writer: Writer) -> Result<()> {
    let execution = writer.queries.execution;
    if !execution.has_scanned.take() {
        return Ok(());
    }
    let all_sources = execution.sources();
    for (path, sources) in by_rejects_file(&all_sources) {
        let target = Target {
            path: &path,
            encoding: Encoding::of_file(&path, &mut Options::default())?,
            layout: Layout::File,
        };
        if let Some(mut rehearsal) = execution.environment.rehearsal() {
            rehearse(&mut rehearsal, &target, &columns())?;
            continue;
        }
        let staging = writer.lock_file(&path)?;
        refuse_overwriting_input(writer, &path, &*staging)?;
        write_file(writer, &target, &*staging, &sources)?;
        let monitor = &execution.environment.monitor;
        monitor.update(|report| report.outputs.push(path.clone()));
    }
    Ok(())
}

/// Takes over the rejects files of a statement that `--resume` skips. Otherwise the next statement
/// that names one would write it without this statement's records.
pub fn adopt_rejects(writer: Writer) -> Result<()> {
    let execution = writer.queries.execution;
    let temp_dir = &execution.environment.settings.temp_dir;
    for path in by_rejects_file(&execution.sources()).into_keys() {
        let Some(resolved) = storage::canonical(&storage::expanded(&path)?) else {
            continue;
        };
        let failed = Error::io(&path);
        let mut spool = RejectSpool::new(temp_dir).map_err(&failed)?;
        for reject in read_file(writer, &path)? {
            let modified = None;
            spool.add(&Rejected { reject, modified }).map_err(&failed)?;
        }
        writer.rejects.replace(&resolved, spool).map_err(&failed)?;
    }
    Ok(())
}

fn columns() -> [Column; 4] {
    COLUMNS.map(|(name, ty)| Column::new(name, ty))
}

fn by_rejects_file(sources: &[Arc<dyn Source>]) -> BTreeMap<String, Vec<&TextSource>> {
    let mut by_file: BTreeMap<String, Vec<&TextSource>> = BTreeMap::new();
    for source in sources {
        if let Some(text) = source.downcast::<TextSource>()
            && let Some(path) = text.rejects_path()
        {
            by_file.entry(path.to_owned()).or_default().push(text);
        }
    }
    by_file
}

fn refuse_overwriting_input(writer: Writer, path: &str, staging: &dyn Staging) -> Result<()> {
    let inputs = writer.queries.execution.provenance().files;
    if inputs.keys().any(|input| input.path == staging.target()) {
        return Err(Error::sql(format!(
            "the rejects would overwrite {path}, which the query reads"
        )));
    }
    Ok(())
}

fn read_file(writer: Writer, path: &str) -> Result<Vec<Reject>> {
    let queries = writer.queries;
    let execution = queries.execution;
    let name = format!("rejects in {path}");
    execution.open(&name, path, || {
        let declared = Declared {
            stored: &COLUMNS.map(|(name, ty)| ColumnDefinition::new(name, ty)),
            partitions: &[],
        };
        let files = inputs::list_if_any(execution, path)?;
        inputs::open_declared(execution, files, path, Options::default(), declared)
    })?;
    let query = queries.bind_text(&format!("FROM {}", quoted(&name)), &Language::PLAIN)?;
    let text = |value: &Value| value.as_text().unwrap_or_default().to_owned();
    let mut rejects = vec![];
    for row in queries.collect_unreported(query)?.values()? {
        if let [file, Value::Integer(line), reason, raw] = row.as_slice() {
            rejects.push(Reject {
                file: text(file),
                line: *line as u64,
                reason: text(reason),
                raw: text(raw),
            });
        }
    }
    Ok(rejects)
}

/// Publishes the records of earlier statements, and then those of `sources`.
fn write_file(
    writer: Writer,
    target: &Target,
    staging: &dyn Staging,
    sources: &[&TextSource],
) -> Result<()> {
    let execution = writer.queries.execution;
    let environment = execution.environment;
    let failed = Error::io(target.path);
    let columns = columns();
    let encoder = target.encoding.encoder(&columns, &execution.clock)?;
    let mut files = PartFiles::new(&*encoder, staging.folder(), target.path, u64::MAX);
    let mut spool = RejectSpool::new(&environment.settings.temp_dir).map_err(&failed)?;
    let mut pending = vec![];
    let mut add = |rejected: Rejected| {
        spool.add(&rejected).map_err(&failed)?;
        pending.push(rejected.reject);
        if pending.len() == BATCH_ROWS {
            let batch = batch_of(std::mem::take(&mut pending))?;
            files.append(&Place::default(), encoder.encode(&[batch])?)?;
        }
        Ok(())
    };

    // The same version of a file gives the same records again, so its earlier ones are left out.
    let files_read = sources.iter().flat_map(|source| source.files());
    let versions: BTreeMap<&String, i64> =
        files_read.map(|file| (&file.name, file.modified)).collect();
    let earlier = writer.rejects.written_to(staging.target());
    for rejected in earlier.map_err(&failed)? {
        let rejected = rejected.map_err(&failed)?;
        let version_read = versions.get(&rejected.reject.file).copied();
        if version_read.is_none() || version_read != rejected.modified {
            add(rejected)?;
        }
    }
    for source in sources {
        source.rejects(&mut |reject| {
            environment.monitor.update(|report| {
                if report.rejects.len() < REPORTED {
                    report.rejects.push(reject.clone());
                }
            });
            let modified = versions.get(&reject.file).copied();
            add(Rejected { reject, modified })
        })?;
    }
    if !pending.is_empty() {
        files.append(&Place::default(), encoder.encode(&[batch_of(pending)?])?)?;
    }

    let parts = files.finish([Place::default()])?;
    let remembered = writer.rejects.replace(staging.target(), spool);
    remembered.map_err(&failed)?;
    staging.publish_file(&parts[0].staged)
}

fn batch_of(rejects: Vec<Reject>) -> Result<Batch> {
    let rows: Vec<[Value; 4]> = rejects.into_iter().map(row_of).collect();
    let mut columns = vec![];
    for (index, (_, ty)) in COLUMNS.iter().enumerate() {
        let values = rows.iter().map(|row| &row[index]);
        columns.push(from_values(values, &data_type(ty))?);
    }
    Ok(Batch::new(columns, rows.len()))
}

fn row_of(reject: Reject) -> [Value; 4] {
    [
        Value::Text(reject.file),
        Value::Integer(reject.line as i64),
        Value::Text(reject.reason),
        Value::Text(reject.raw),
    ]
}
