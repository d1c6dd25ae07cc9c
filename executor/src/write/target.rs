//! Where a statement writes, and how its rows are laid out there.

use mrsql_base::{Result, settings};
use mrsql_formats::Encoding;
use mrsql_formats::options::Options;
use mrsql_planner::Value;

/// The place and the form of a statement's output.
pub struct Target<'a> {
    /// As the user wrote it.
    pub path: &'a str,
    pub encoding: Encoding,
    pub layout: Layout,
}

pub enum Layout {
    File,
    Folder(Folder),
}

/// Hive's layout: `key=value` folders of part files, and a marker of success.
pub struct Folder {
    pub mode: Mode,
    pub partitioning: Partitioning,
    /// The size at which a part file ends and the next begins.
    pub file_bytes: Option<u64>,
    /// Where the data goes below the target. A table in a warehouse keeps it in a subfolder.
    pub data_folder: &'static str,
}

/// What a write does about the data that is there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Refuse,
    Overwrite,
    Append,
    /// The folder is a table in a warehouse, and all that it holds gives way to a new table.
    Recreate,
}

/// Which partitions a write goes to.
pub enum Partitioning {
    None,
    /// The one that the statement names, such as `day=2024-06-03`. No rows replace it too.
    Named {
        keys: Vec<String>,
        name: String,
    },
    /// Those that the rows have.
    ByRows {
        keys: Vec<String>,
    },
}

impl Target<'_> {
    pub fn folder(&self) -> Option<&Folder> {
        match &self.layout {
            Layout::File => None,
            Layout::Folder(folder) => Some(folder),
        }
    }
}

impl Partitioning {
    /// By the rows' values of these columns, if there are any.
    pub fn by(keys: Vec<String>) -> Partitioning {
        if keys.is_empty() {
            Partitioning::None
        } else {
            Partitioning::ByRows { keys }
        }
    }

    /// The names of the partition columns, outermost first.
    pub fn keys(&self) -> &[String] {
        match self {
            Partitioning::None => &[],
            Partitioning::Named { keys, .. } | Partitioning::ByRows { keys } => keys,
        }
    }
}

/// Takes `FILE_SIZE_BYTES` out of some options.
pub fn file_size_option(options: &mut Options) -> Result<Option<u64>> {
    let read = |size: &Value, _: &_| {
        let bytes = match size {
            Value::Integer(bytes) => u64::try_from(*bytes).ok()?,
            size => settings::bytes(size.as_text()?).ok()? as u64,
        };
        (bytes > 0).then_some(bytes)
    };
    options.take("file_size_bytes|file_size", "a size such as '256MB'", read)
}
