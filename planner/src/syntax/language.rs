//! The settings that decide what a statement's text means.

use serde::{Deserialize, Serialize};

/// The SQL that a script is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    /// DuckDB's SQL for queries, with Hive's statements for writing.
    #[default]
    Mrsql,
    /// HiveQL, with Hive's own casts, functions and file layouts.
    Hive,
}

/// A dialect, and where names and paths are looked for. A view keeps the one that it was made in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Language {
    /// The SQL that statements are written in.
    pub dialect: Dialect,
    /// What `USE` chose. A database is no more than the start of its tables' names.
    pub database: Option<String>,
    /// Where Hive looks for a path that starts with `/`, if not on this machine.
    #[serde(skip)]
    pub file_system: Option<String>,
}

impl Language {
    /// Our own dialect with no database chosen, in which our own SQL is written.
    pub const PLAIN: Language = Language {
        dialect: Dialect::Mrsql,
        database: None,
        file_system: None,
    };

    /// Whether the dialect is HiveQL.
    pub fn is_hive(&self) -> bool {
        self.dialect == Dialect::Hive
    }

    /// The name by which the catalog knows a table. After `USE hr`, `staff` is `hr.staff`, and
    /// Hive's `default.staff` is plain `staff`.
    pub fn qualified(&self, name: &str) -> String {
        if let Some((database, table)) = name.split_once('.') {
            let is_default = self.is_hive() && database.eq_ignore_ascii_case("default");
            return if is_default { table } else { name }.to_owned();
        }
        match &self.database {
            Some(database) => format!("{database}.{name}"),
            None => name.to_owned(),
        }
    }

    /// Puts the file system, if one was chosen, before a path that starts with `/`.
    pub(super) fn qualify_path(&self, path: &mut String) {
        if let Some(root) = &self.file_system
            && path.starts_with('/')
        {
            path.insert_str(0, root);
        }
    }
}
