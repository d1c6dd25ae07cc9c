//! The calls that read, list, write and delete remote files.

use std::io;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use object_store::{ObjectMeta, ObjectStoreExt, PutMode};

use super::download::Download;
use super::runtime::wait;
use super::store::{Store, key_of};
use super::upload::Upload;
use super::urls::{folder_of, is_hdfs, root_of};
use crate::faults::mutate;
use crate::stamp::Stamp;

/// The most that S3 copies in one request.
const LARGEST_COPY: u64 = 5_000_000_000;
/// How much of a larger file is passed on at a time.
const COPY_BUFFER_BYTES: usize = 4 << 20;
const MICROSECONDS_PER_SECOND: i64 = 1_000_000;
/// Hadoop's old S3 clients mark the folder `a` with an empty key `a_$folder$`.
const FOLDER_PLACEHOLDER_SUFFIX: &str = "_$folder$";

/// A remote file, as a listing shows it.
pub struct Found {
    /// Spelled with the root that it was asked for by.
    pub url: String,
    /// In bytes.
    pub size: u64,
    /// In microseconds since 1970.
    pub modified: i64,
    /// Changes whenever the contents do.
    pub tag: Option<String>,
}

impl Found {
    fn new(root: &str, object: ObjectMeta) -> Found {
        Found {
            url: format!("{root}/{}", object.location),
            size: object.size,
            modified: object.last_modified.timestamp_micros(),
            tag: object.e_tag,
        }
    }

    /// Which version of the file this is.
    pub fn stamp(&self) -> Stamp {
        let seconds = self.modified.div_euclid(MICROSECONDS_PER_SECOND);
        Stamp::remote(self.size, seconds, self.tag.clone())
    }

    /// Whether this is an empty key whose very name says that it stands for a folder.
    pub(super) fn is_named_as_placeholder(&self) -> bool {
        self.size == 0 && self.url.ends_with(FOLDER_PLACEHOLDER_SUFFIX)
    }
}

/// What a folder directly holds.
pub(crate) struct Children {
    pub files: Vec<Found>,
    /// Their URLs.
    pub folders: Vec<String>,
}

impl Children {
    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.folders.is_empty()
    }
}

fn unless_missing<T>(outcome: object_store::Result<T>) -> object_store::Result<Option<T>> {
    match outcome {
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The file at a URL, if there is one.
pub fn head(url: &str) -> io::Result<Option<Found>> {
    let store = Store::of(url)?;
    let key = key_of(url)?;
    if key.is_root() || url.ends_with('/') {
        return Ok(None);
    }
    let object = wait(async { unless_missing(store.objects.head(&key).await) })?;
    Ok(object.map(|object| Found::new(root_of(url), object)))
}

pub(super) fn exists(url: &str) -> io::Result<bool> {
    Ok(head(url)?.is_some())
}

/// Every key below a folder, however deep, and whatever it stands for.
pub fn descendants(folder: &str) -> io::Result<Vec<Found>> {
    let store = Store::of(folder)?;
    let key = key_of(folder)?;
    let objects: Vec<ObjectMeta> =
        wait(async { store.objects.list(Some(&key)).try_collect().await })?;
    let root = root_of(folder);
    Ok(objects
        .into_iter()
        .map(|object| Found::new(root, object))
        .collect())
}

/// The files and folders in a folder. Empty keys that stand for folders are left out.
pub(crate) fn children(folder: &str) -> io::Result<Children> {
    let store = Store::of(folder)?;
    let key = key_of(folder)?;
    let listing = wait(store.objects.list_with_delimiter(Some(&key)))?;

    let root = root_of(folder);
    let mut files = vec![];
    for object in listing.objects {
        let names_folder = object.size == 0 && listing.common_prefixes.contains(&object.location);
        if object.location != key && !names_folder {
            files.push(Found::new(root, object));
        }
    }
    files.retain(|file| !file.is_named_as_placeholder());
    let prefixes = listing.common_prefixes.iter();
    let folders = prefixes.map(|prefix| format!("{root}/{prefix}")).collect();
    Ok(Children { files, folders })
}

/// The contents of a small file, if there is one.
pub fn get(url: &str) -> io::Result<Option<Bytes>> {
    let store = Store::of(url)?;
    let key = key_of(url)?;
    let contents = async { store.objects.get(&key).await?.bytes().await };
    wait(async { unless_missing(contents.await) })
}

/// Writes a small file, in the place of any that is there.
pub fn put(url: &str, contents: Vec<u8>) -> io::Result<()> {
    let store = Store::of(url)?;
    let key = key_of(url)?;
    mutate(url.as_ref(), || {
        wait(store.objects.put(&key, contents.into()))
    })?;
    Ok(())
}

/// Writes a file unless there is one, and says whether it did. Of several who try at once, one succeeds.
pub(super) fn put_if_absent(url: &str, contents: Vec<u8>) -> io::Result<bool> {
    let store = Store::of(url)?;
    let key = key_of(url)?;
    let request = async {
        match store
            .objects
            .put_opts(&key, contents.into(), PutMode::Create.into())
            .await
        {
            Ok(_) => Ok(true),
            Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
            Err(error) => Err(error),
        }
    };
    mutate(url.as_ref(), || wait(request))
}

/// Deletes files that are in one store. Those that are missing are no failure.
pub fn delete(urls: &[String]) -> io::Result<()> {
    let Some(first) = urls.first() else {
        return Ok(());
    };
    let store = Store::of(first)?;
    let keys: Vec<_> = urls
        .iter()
        .map(|url| key_of(url))
        .collect::<io::Result<_>>()?;
    let request = async {
        let keys = futures::stream::iter(keys).map(Ok).boxed();
        let outcomes = store.objects.delete_stream(keys).map(unless_missing);
        outcomes.try_collect::<Vec<_>>().await
    };
    mutate(first.as_ref(), || wait(request))?;
    Ok(())
}

/// Removes a folder and those above it, short of `top`, for as long as they are empty. S3 has no folders.
pub(super) fn prune(mut folder: &str, top: &str) {
    while is_hdfs(folder) && folder.len() > top.len() {
        if delete(&[folder.to_owned()]).is_err() {
            return;
        }
        folder = folder_of(folder);
    }
}

/// Makes a folder and those above it. S3 has no folders.
pub(super) fn create_folders(folder: &str) -> io::Result<()> {
    match &Store::of(folder)?.hdfs {
        Some(hdfs) => hdfs.create_folders(folder),
        None => Ok(()),
    }
}

/// Makes a staged file appear at `destination` in one step, in the place of any that is there.
/// S3 has no rename, so there the staged file is copied, and stays.
pub(super) fn publish(staged: &str, destination: &str) -> io::Result<()> {
    let store = Store::of(staged)?;
    let from = key_of(staged)?;
    let to = key_of(destination)?;
    if let Some(hdfs) = &store.hdfs {
        hdfs.prepare_file(staged, destination)?;
        return mutate(destination.as_ref(), || {
            wait(store.objects.rename(&from, &to))
        });
    }
    match head(staged)? {
        Some(large) if large.size > LARGEST_COPY => copy_through_here(large, destination),
        _ => mutate(destination.as_ref(), || {
            wait(store.objects.copy(&from, &to))
        }),
    }
}

fn copy_through_here(file: Found, destination: &str) -> io::Result<()> {
    let source = Download::new(&file.url, file.tag, file.size)?.until(file.size);
    let mut copy = Upload::new(destination)?;
    let mut buffer = vec![0; COPY_BUFFER_BYTES];
    let mut offset = 0;
    while offset < file.size {
        let count = source.read_at(&mut buffer, offset)?;
        if count == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        copy.append(&buffer[..count])?;
        offset += count as u64;
    }
    copy.finish()
}
