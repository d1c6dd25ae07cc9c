//! The table under test: the SQL that writes and reads it, and what other programs do to its files.

use std::fs;
use std::path::Path;

use mrsql_executor::Session;
use mrsql_storage::{remote, url};

use super::model::{Row, Rows};
use crate::scratch::csv;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// The files are in the table's own folder, and every row counts as being in partition 0.
    Flat,
    Partitioned,
}

/// Which path a statement names.
#[derive(Clone, Copy, Debug)]
pub enum Route {
    Table,
    /// The folder of the one partition that all its rows are in.
    Partition,
}

#[derive(Clone)]
pub struct Table {
    /// The path or URL of a folder that holds nothing but the table.
    pub base: String,
    pub layout: Layout,
}

impl Table {
    pub fn is_remote(&self) -> bool {
        url(&self.base).is_some()
    }

    pub fn root(&self) -> String {
        format!("{}/t", self.base)
    }

    pub fn folder_of(&self, partition: u32) -> String {
        match self.layout {
            Layout::Flat => self.root(),
            Layout::Partitioned => format!("{}/d={partition}", self.root()),
        }
    }

    /// A statement that writes these rows. `mode` is `APPEND` or `OVERWRITE`.
    pub fn copy(&self, rows: &Rows, route: Route, mode: &str) -> String {
        let values: Vec<String> = rows
            .iter()
            .map(|row| format!("({}, {})", row.partition, row.id))
            .collect();
        let source = format!("(VALUES {}) AS given (d, id)", values.join(", "));
        if let (Layout::Partitioned, Route::Table) = (self.layout, route) {
            let root = self.root();
            return format!(
                "RESET reducers; COPY (FROM {source}) TO '{root}/' (FORMAT csv, PARTITION_BY d, {mode})"
            );
        }
        // Each row gets a reducer, and so a file.
        let folder = self.folder_of(rows[0].partition);
        format!(
            "SET reducers = {}; COPY (SELECT id FROM {source} DISTRIBUTE BY id) TO '{folder}/' (FORMAT csv, {mode})",
            rows.len()
        )
    }

    /// The rows as mrsql reads them.
    pub fn read(&self, session: &mut Session) -> Result<Rows, String> {
        let partition = match self.layout {
            Layout::Flat => "0",
            Layout::Partitioned => "d",
        };
        let root = self.root();
        let text = csv(
            session,
            &format!("RESET reducers; SELECT {partition} AS p, id FROM '{root}'"),
        )?;
        let mut rows = vec![];
        for line in text.lines().skip(1) {
            let (partition, id) = line.split_once(',').unwrap();
            rows.push(Row {
                partition: partition.parse().unwrap(),
                id: id.parse().unwrap(),
            });
        }
        rows.sort();
        Ok(rows)
    }

    /// The rows of a local partition, as a program that knows nothing of commits reads them.
    pub fn read_plainly(&self, partition: u32) -> Rows {
        let mut rows = vec![];
        for file in self.data_files(partition) {
            for line in fs::read_to_string(file).unwrap().lines().skip(1) {
                let id = line.parse().unwrap();
                rows.push(Row { partition, id });
            }
        }
        rows.sort();
        rows
    }

    /// Every file below a folder, hidden or not.
    pub fn files_below(&self, folder: &str) -> Vec<String> {
        if self.is_remote() {
            let found = remote::descendants(folder).unwrap();
            return found.into_iter().map(|file| file.url).collect();
        }
        let mut files = vec![];
        for entry in fs::read_dir(folder).into_iter().flatten() {
            let path = entry.unwrap().path().display().to_string();
            if Path::new(&path).is_dir() {
                files.extend(self.files_below(&path));
            } else {
                files.push(path);
            }
        }
        files
    }

    fn data_files(&self, partition: u32) -> Vec<String> {
        let mut files = self.files_below(&self.folder_of(partition));
        files.retain(|file| file.ends_with(".csv"));
        files
    }

    /// The file in which another program delivers a row.
    fn file_of(&self, row: Row) -> String {
        format!("{}/part-9{:05}.csv", self.folder_of(row.partition), row.id)
    }

    pub fn deliver(&self, row: Row) {
        self.put(&self.file_of(row), row);
    }

    /// Replaces a file that was delivered, and says whether it was still there.
    pub fn rewrite(&self, old: Row, new: Row) -> bool {
        let file = self.file_of(old);
        let is_there = self.data_files(old.partition).contains(&file);
        if is_there {
            self.put(&file, new);
        }
        is_there
    }

    fn put(&self, file: &str, row: Row) {
        let contents = format!("id\n{}\n", row.id);
        if self.is_remote() {
            return remote::put(file, contents.into()).unwrap();
        }
        let arriving = format!("{}/arriving", self.base);
        fs::write(&arriving, contents).unwrap();
        fs::create_dir_all(self.folder_of(row.partition)).unwrap();
        fs::rename(arriving, file).unwrap();
    }

    pub fn delete_folder(&self, folder: &str) {
        if self.is_remote() {
            remote::delete(&self.files_below(folder)).unwrap();
        } else if Path::new(folder).exists() {
            fs::remove_dir_all(folder).unwrap();
        }
    }

    /// Deletes a partition's rows, and leaves its folder.
    pub fn empty(&self, partition: u32) {
        let files = self.data_files(partition);
        if self.is_remote() {
            return remote::delete(&files).unwrap();
        }
        for file in files {
            fs::remove_file(file).unwrap();
        }
    }
}
