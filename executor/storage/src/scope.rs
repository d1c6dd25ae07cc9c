//! Which writers are in each other's way, and where they meet to find out.
//!
//! The writers of `sales` and of `sales/day=1` change the same files, and those of `sales/day=1` and `sales/day=2` do
//! not. So a target is split into its table's *root*, `sales`, and a [`Scope`], the `key=value` levels below the root.
//! All the writers of a table meet in one hidden folder, its *registry*. Each makes a folder there, its *run*, whose
//! name holds its scope. Two runs conflict when one scope is a prefix of the other.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

const REGISTRY_SUFFIX: &str = ".staging";
/// How much of a table's name its registry repeats, since the length of a name is limited.
const NAME_CHARACTERS: usize = 60;
/// The digits of a `u32` in hexadecimal.
const CODE_DIGITS: usize = 8;

/// The part of a table that a writer may change: a checksum for each level, from the root down.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Scope(Vec<u32>);

impl Scope {
    pub(crate) fn of_target(target: &Path) -> Scope {
        let partitions = target.ancestors().map_while(partition_name);
        let mut levels: Vec<u32> = partitions.map(level_checksum).collect();
        levels.reverse();
        Scope(levels)
    }

    /// The scope that a run's name holds, or `None` if this is not the name of a run.
    pub(crate) fn of_run(name: &str) -> Option<Scope> {
        let codes: Vec<u32> = name.split('-').map(parse_code).collect::<Option<_>>()?;
        Some(Scope(codes[1..].to_vec()))
    }

    /// A random code, and then the levels: `5f3a09c1` for a table, and `5f3a09c1-77d01b2e` for a partition.
    pub(crate) fn new_run_name(&self) -> String {
        let mut name = format!("{:08x}", fastrand::u32(..));
        for level in &self.0 {
            name += &format!("-{level:08x}");
        }
        name
    }

    pub(crate) fn overlaps(&self, other: &Scope) -> bool {
        self.0.starts_with(&other.0) || other.0.starts_with(&self.0)
    }
}

/// The random code that starts a run's name.
pub(crate) fn run_code(run_name: &str) -> &str {
    run_name.split('-').next().unwrap_or_default()
}

fn parse_code(text: &str) -> Option<u32> {
    if text.len() != CODE_DIGITS {
        return None;
    }
    u32::from_str_radix(text, 16).ok()
}

/// The last level of a path, if it has the form `key=value`.
fn partition_name(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    name.contains('=').then_some(name)
}

/// The same for all the ways in which tools spell one partition, such as `HOUR=07` and `hour=7`.
fn level_checksum(name: &str) -> u32 {
    let name = percent_decode_str(name).decode_utf8_lossy();
    let (key, value) = name.split_once('=').unwrap_or_default();
    let value = if let Ok(integer) = value.parse::<i128>() {
        integer.to_string()
    } else if let Ok(number) = value.parse::<f64>() {
        number.to_string()
    } else {
        value.to_owned()
    };
    crc32fast::hash(format!("{}={value}", key.to_lowercase()).as_bytes())
}

/// Where the registry of a target's table may be, best first.
///
/// Its place is beside the root. That may be closed to the writer, or on another mount, so the places inside the root
/// follow, down to the one inside the target.
pub(crate) fn registry_places(target: &Path) -> Vec<PathBuf> {
    let depth = Scope::of_target(target).0.len();
    let root = target.ancestors().nth(depth).unwrap_or(target);
    let name = registry_name(root);
    // The target, the partitions above it, the root, and the root's parent.
    let folders = target.ancestors().take(depth + 2);
    let mut places: Vec<PathBuf> = folders.map(|folder| folder.join(&name)).collect();
    places.reverse();
    places
}

/// Where mrsql 0.1 staged a target's output, even if the target is a partition.
pub(crate) fn registry_beside(target: &Path) -> PathBuf {
    target.with_file_name(registry_name(target))
}

/// `.sales.6b817044.staging` for `sales`. The checksum tells long names apart.
pub(crate) fn registry_name(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default();
    let start: String = name
        .to_string_lossy()
        .chars()
        .take(NAME_CHARACTERS)
        .collect();
    let checksum = crc32fast::hash(name.as_encoded_bytes());
    format!(".{start}.{checksum:08x}{REGISTRY_SUFFIX}")
}

/// What [`registry_name`] kept of the root's name, or `None` if this is not the name of a registry.
pub(crate) fn root_of_registry(name: &OsStr) -> Option<&str> {
    let middle = name
        .to_str()?
        .strip_prefix('.')?
        .strip_suffix(REGISTRY_SUFFIX)?;
    let (root, checksum) = middle.rsplit_once('.')?;
    parse_code(checksum)?;
    Some(root)
}

pub(crate) fn is_registry(name: &OsStr) -> bool {
    root_of_registry(name).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overlap(first: &str, second: &str) -> bool {
        let run = Scope::of_target(first.as_ref()).new_run_name();
        Scope::of_run(&run)
            .unwrap()
            .overlaps(&Scope::of_target(second.as_ref()))
    }

    #[test]
    fn a_scope_overlaps_those_above_and_below_it_in_any_spelling() {
        assert!(overlap("/t", "/t/d=1/h=2"));
        assert!(overlap("/t/d=1/h=2", "/t/d=1"));
        assert!(overlap("/t/HOUR=07", "/t/hour=7"));
        assert!(overlap("/t/x=1.0", "/t/x=1"));
        assert!(overlap("/t/k=New%20York", "/t/k=New York"));
        assert!(!overlap("/t/d=1/h=2", "/t/d=1/h=3"));
        assert!(!overlap("/t/k=a", "/t/k=A"));
        assert!(!overlap("/t/id=9007199254740992", "/t/id=9007199254740993"));
    }
}
