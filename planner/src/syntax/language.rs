//! How a statement's text is to be understood.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    #[default]
    Mrsql,
    Hive,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Language {
    pub dialect: Dialect,
    /// What `USE` chose. A database is no more than the start of its tables' names.
    pub database: Option<String>,
    /// Where Hive looks for a path that starts with `/`, if not on this machine.
    #[serde(skip)]
    pub file_system: Option<String>,
}

impl Language {
    pub const PLAIN: Language = Language {
        dialect: Dialect::Mrsql,
        database: None,
        file_system: None,
    };

    pub fn is_hive(&self) -> bool {
        self.dialect == Dialect::Hive
    }

    pub(super) fn locate(&self, path: &mut String) {
        if let Some(root) = self.file_system.as_ref().filter(|_| path.starts_with('/')) {
            path.insert_str(0, root);
        }
    }

    /// The name by which the catalog knows a table.
    pub fn qualified(&self, name: &str) -> String {
        match (name.split_once('.'), &self.database) {
            (Some((database, own)), _)
                if self.is_hive() && database.eq_ignore_ascii_case("default") =>
            {
                own.to_owned()
            }
            (None, Some(database)) => format!("{database}.{name}"),
            _ => name.to_owned(),
        }
    }
}
