//! Tells the files that a job wrote from those that a person put beside them.
//!
//! An overwrite deletes only the first kind. A wrong "yes" loses someone's file and a wrong "no"
//! only asks them to move it, so a name must match in full: its stem and every extension.

use mrsql_storage::folders::SUCCESS;

/// What mrsql, Hadoop, Hive, Spark, DuckDB, Polars and PyArrow put after a part's name.
const DATA_EXTENSIONS: [&str; 26] = [
    "csv", "tsv", "tab", "txt", "log", "json", "jsonl", "ndjson", "parquet", "orc", "avro",
    "arrow", "arrows", "ipc", "feather", "gz", "gzip", "zst", "zstd", "bz2", "deflate", "zlib",
    "snappy", "lz4", "lz4raw", "br",
];

/// Whether a job could have given a file this name.
pub fn is_job_file(name: &str) -> bool {
    if let Some(hidden) = name.strip_prefix('.') {
        // Hadoop keeps the checksum of `NAME` in `.NAME.crc`. The HDFS client writes `NAME` as
        // `.NAME.tmp.1` first, and a killed run may leave that.
        let unfinished = hidden.rsplit_once(".tmp.").map(|(whole, _)| whole);
        return hidden.ends_with(".crc") || unfinished.is_some_and(is_job_file);
    }
    let mut words = name.split('.');
    let stem = words.next().unwrap_or(name);
    is_marker(name) || (is_part_stem(stem) && words.all(is_data_extension))
}

fn is_marker(name: &str) -> bool {
    const NUMBERED: [&str; 3] = ["_committed_", "_started_", "_COMMITTING-"];
    [SUCCESS, "_metadata", "_common_metadata"].contains(&name)
        || NUMBERED.iter().any(|prefix| name.starts_with(prefix))
}

fn is_part_stem(stem: &str) -> bool {
    let is_duckdb_part = stem
        .strip_prefix("data_")
        .is_some_and(|number| is_number(number) && number.len() < 4);
    let is_polars_part = stem == "0" || (stem.len() == 8 && stem.starts_with("0000"));
    part_number(stem).is_some() || is_hive_part(stem) || is_duckdb_part || is_polars_part
}

/// The 12 of `part-r-00012.csv`, `part-00012-c000.parquet` or `part-12`.
pub fn part_number(name: &str) -> Option<usize> {
    let rest = name.strip_prefix("part-")?;
    let rest = rest.trim_start_matches(['m', 'r', '-']);
    rest.split(['.', '_', '-']).next()?.parse().ok()
}

/// Hive's `000003_0` and `000003_0_copy_1`: a task, an attempt, and perhaps a copy's number.
fn is_hive_part(stem: &str) -> bool {
    let is_task = |task: &str| task.len() == 6 && task.starts_with("00") && is_number(task);
    match stem.split('_').collect::<Vec<_>>()[..] {
        [task, attempt] => is_task(task) && is_number(attempt),
        [task, attempt, "copy", copy] => is_task(task) && is_number(attempt) && is_number(copy),
        _ => false,
    }
}

fn is_data_extension(extension: &str) -> bool {
    // Spark counts a task's files as `c000`.
    let is_counter = extension.strip_prefix('c').is_some_and(is_number);
    is_counter || DATA_EXTENSIONS.contains(&extension)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::is_job_file;

    #[test]
    fn the_names_that_jobs_give_are_known() {
        for name in [
            "part-m-00000.csv.gz",
            "part-r-00003_00001-6ecd620b.parquet",
            "part-00000-0b1c5a52-4d1e.c000.snappy.parquet",
            "part-0.arrow",
            "000003_0",
            "000003_0_copy_12.gz",
            "data_0.parquet",
            "00000000.parquet",
            "_SUCCESS",
            "._SUCCESS.crc",
            "._COMMITTING-6ecd620b.tmp.1",
            ".part-m-00000.csv.tmp.1",
        ] {
            assert!(is_job_file(name), "{name}");
        }
    }

    #[test]
    fn names_that_only_resemble_them_are_not() {
        for name in [
            "0001.jpg",
            "0001.csv",
            "data_1.xlsx",
            "data_2024.csv",
            "part-1.docx",
            "part-1.csv.bak",
            "part-time.csv",
            "202406_01.csv",
            "_metadata.xlsx",
            "_SUCCESS_story.txt",
            ".notes.txt.tmp.1",
        ] {
            assert!(!is_job_file(name), "{name}");
        }
    }
}
