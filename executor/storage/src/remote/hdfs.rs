//! What HDFS has and S3 has not: folders, owners and modes.
//!
//! In Hadoop it is the client that applies the umask. The one that mrsql uses makes every file readable by all, so
//! modes are set here, before a file leaves its private staging folder.

use std::path::PathBuf;
use std::{env, fs, io};

use hdfs_native::client::FileStatus;
use hdfs_native::{Client, ClientBuilder, HdfsError};
use hdfs_native_object_store::HdfsObjectStore;

use super::runtime::{described, wait};
use super::urls::{folder_of, path_of};
use crate::faults::mutate;

const UMASK_SETTING: &str = "fs.permissions.umask-mode";
const DEFAULT_UMASK: u32 = 0o022;
const FILE_MODE: u32 = 0o666;
const FOLDER_MODE: u32 = 0o777;
const PRIVATE_FOLDER_MODE: u32 = 0o700;

/// The client of one name node.
pub(super) struct Hdfs {
    client: Client,
    umask: u32,
}

impl Hdfs {
    /// A root without a host, `hdfs://`, stands for the name node that Hadoop's configuration names.
    pub(super) fn connect(root: &str) -> io::Result<Hdfs> {
        let mut builder = ClientBuilder::new();
        if root != "hdfs://" {
            builder = builder.with_url(root);
        }
        Ok(Hdfs {
            client: builder.build().map_err(described)?,
            umask: configured_umask()?,
        })
    }

    pub(super) fn objects(&self) -> HdfsObjectStore {
        HdfsObjectStore::new(self.client.clone())
    }

    fn status(&self, url: &str) -> io::Result<Option<FileStatus>> {
        wait(async {
            match self.client.get_file_info(absolute_path(url)).await {
                Err(HdfsError::FileNotFound(_)) => Ok(None),
                status => status.map(Some),
            }
        })
    }

    /// Makes a folder and those above it, each with the umask's mode.
    pub(super) fn create_folders(&self, url: &str) -> io::Result<()> {
        if path_of(url).is_empty() || self.status(url)?.is_some() {
            return Ok(());
        }
        self.create_folders(folder_of(url))?;
        self.create_folder(url, FOLDER_MODE & !self.umask)
    }

    pub(super) fn create_private_folder(&self, url: &str) -> io::Result<()> {
        self.create_folder(url, PRIVATE_FOLDER_MODE)
    }

    fn create_folder(&self, url: &str, mode: u32) -> io::Result<()> {
        mutate(url.as_ref(), || {
            wait(self.client.mkdirs(path_of(url), mode, true))
        })
    }

    /// Gives a file the umask's mode.
    pub(super) fn apply_umask(&self, url: &str) -> io::Result<()> {
        self.set_mode(url, FILE_MODE & !self.umask)
    }

    /// Gives a staged file the access of the file that it replaces, or else that of a file made at `destination`.
    pub(super) fn prepare_file(&self, staged: &str, destination: &str) -> io::Result<()> {
        if let Some(old) = self.status(destination)? {
            self.try_to_set_owner(staged, None, &old.group);
            self.set_mode(staged, old.permission.into())?;
            self.try_to_set_owner(staged, Some(&old.owner), &old.group);
            return Ok(());
        }
        // On HDFS a new file always takes its folder's group.
        if let Some(folder) = self.status(folder_of(destination))? {
            self.try_to_set_owner(staged, None, &folder.group);
        }
        self.apply_umask(staged)
    }

    fn set_mode(&self, url: &str, mode: u32) -> io::Result<()> {
        mutate(url.as_ref(), || {
            wait(self.client.set_permission(path_of(url), mode))
        })
    }

    /// Only the superuser may give a file away, and others may choose only among their own groups.
    fn try_to_set_owner(&self, url: &str, owner: Option<&str>, group: &str) {
        let _ = wait(self.client.set_owner(path_of(url), owner, Some(group)));
    }
}

fn absolute_path(url: &str) -> &str {
    match path_of(url) {
        "" => "/",
        path => path,
    }
}

/// Reads the files that the client reads, in which it does not look for this setting.
fn configured_umask() -> io::Result<u32> {
    let in_home = || Some(PathBuf::from(env::var_os("HADOOP_HOME")?).join("etc/hadoop"));
    let Some(folder) = env::var_os("HADOOP_CONF_DIR")
        .map(PathBuf::from)
        .or_else(in_home)
    else {
        return Ok(DEFAULT_UMASK);
    };
    // The first overrides the second.
    for name in ["hdfs-site.xml", "core-site.xml"] {
        let Ok(xml) = fs::read_to_string(folder.join(name)) else {
            continue;
        };
        if let Some(text) = property(&xml, UMASK_SETTING)? {
            let malformed = || {
                io::Error::other(format!(
                    "{UMASK_SETTING} in {name} is \"{text}\", which is no umask"
                ))
            };
            return parse_umask(&text).ok_or_else(malformed);
        }
    }
    Ok(DEFAULT_UMASK)
}

/// The value of the last `<property>` of this name.
fn property(xml: &str, name: &str) -> io::Result<Option<String>> {
    let options = roxmltree::ParsingOptions {
        allow_dtd: true,
        ..Default::default()
    };
    let document =
        roxmltree::Document::parse_with_options(xml, options).map_err(io::Error::other)?;
    let mut value = None;
    for property in document
        .descendants()
        .filter(|node| node.has_tag_name("property"))
    {
        let text_of = |tag: &str| {
            property
                .children()
                .find(|child| child.has_tag_name(tag))?
                .text()
                .map(str::trim)
        };
        if text_of("name") == Some(name) {
            value = text_of("value").map(str::to_owned);
        }
    }
    Ok(value)
}

/// A umask in octal, `027`, or as the rights that it leaves, `u=rwx,g=rx,o=`.
fn parse_umask(text: &str) -> Option<u32> {
    if let Ok(umask) = u32::from_str_radix(text, 8) {
        return Some(umask & FOLDER_MODE);
    }
    let mut allowed = 0;
    for clause in text.split(',') {
        let (users, rights) = clause.trim().split_once('=')?;
        let users = bits_of(
            users,
            &[('u', 0o700), ('g', 0o070), ('o', 0o007), ('a', 0o777)],
        )?;
        let rights = bits_of(rights, &[('r', 0o444), ('w', 0o222), ('x', 0o111)])?;
        allowed |= users & rights;
    }
    Some(FOLDER_MODE & !allowed)
}

/// The bits of all these letters together, or `None` if one has no meaning.
fn bits_of(letters: &str, meanings: &[(char, u32)]) -> Option<u32> {
    let mut bits = 0;
    for letter in letters.chars() {
        let (_, meaning) = meanings.iter().find(|(known, _)| *known == letter)?;
        bits |= meaning;
    }
    Some(bits)
}

#[cfg(test)]
mod tests {
    use super::parse_umask;

    #[test]
    fn a_umask_is_octal_or_symbolic() {
        assert_eq!(parse_umask("027"), Some(0o027));
        assert_eq!(parse_umask("u=rwx,g=rx,o="), Some(0o027));
        assert_eq!(parse_umask("ug=rwx,o=rx"), Some(0o002));
        assert_eq!(parse_umask("089"), None);
    }
}
