//! S3 and HDFS through `object_store`, as blocking calls on URLs.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use hdfs_native_object_store::HdfsObjectStoreBuilder;
use mrsql_base::locked;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path;
use object_store::{
    ClientConfigKey, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode, RetryConfig,
};
use tokio::runtime::Runtime;

use super::{Download, StagedFile};

const REQUESTS_AT_ONCE: usize = 16;
/// The most that S3 copies in one request.
const LARGEST_COPY: u64 = 5_000_000_000;

pub(super) static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Runtime::new().expect("the threads for remote files can start"));
static STORES: Mutex<BTreeMap<String, Arc<dyn ObjectStore>>> = Mutex::new(BTreeMap::new());

pub struct Found {
    pub url: String,
    pub size: u64,
    /// In microseconds since 1970.
    pub modified: i64,
    /// Changes whenever the contents do.
    pub tag: Option<String>,
}

/// The URL of the bucket or the name node, and the path below it.
pub fn split_root(url: &str) -> (&str, &str) {
    let host = url.find("://").map_or(0, |at| at + 3);
    url.split_at(url[host..].find('/').map_or(url.len(), |at| host + at))
}

/// The URL of the folder, and the name in it.
pub fn split_name(url: &str) -> (&str, &str) {
    url.trim_end_matches('/')
        .rsplit_once('/')
        .unwrap_or((url, ""))
}

fn connect(root: &str) -> object_store::Result<Arc<dyn ObjectStore>> {
    match root {
        "hdfs://" => return Ok(Arc::new(HdfsObjectStoreBuilder::new().build()?)),
        _ if root.starts_with("hdfs") => {
            return Ok(Arc::new(
                HdfsObjectStoreBuilder::new().with_url(root).build()?,
            ));
        }
        _ => {}
    }
    let retry = RetryConfig {
        max_retries: 6,
        retry_timeout: Duration::from_secs(60),
        ..RetryConfig::default()
    };
    let builder = AmazonS3Builder::from_env().with_url(root).with_retry(retry);
    // The library's own limit is too short for the copy of a large file.
    let timeout = std::env::var("AWS_TIMEOUT").unwrap_or("10m".to_owned());
    let builder = builder.with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), timeout);
    // Naming an endpoint with http:// is the user's consent to it.
    let is_plain = ["AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"]
        .iter()
        .any(|name| std::env::var(name).is_ok_and(|endpoint| endpoint.starts_with("http://")));
    Ok(Arc::new(builder.with_allow_http(is_plain).build()?))
}

pub(super) fn locate(url: &str) -> io::Result<(Arc<dyn ObjectStore>, Path)> {
    let ((root, path), mut stores, _runtime) = (split_root(url), locked(&STORES), RUNTIME.enter());
    if !stores.contains_key(root) {
        stores.insert(root.to_owned(), connect(root).map_err(described)?);
    }
    Ok((
        stores[root].clone(),
        Path::parse(path).map_err(io::Error::other)?,
    ))
}

/// The gist of a failure. The body of S3's answer can quote the request, with its key and its token.
pub(super) fn described(error: impl std::error::Error) -> io::Error {
    let text = error.to_string();
    let tagged = |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once('<')?.0);
    let cause = std::iter::successors(error.source(), |cause| cause.source())
        .last()
        .map(ToString::to_string);
    io::Error::other(match (tagged("Code"), tagged("Message"), cause) {
        (Some(code), message, _) => format!("{code}: {}", message.unwrap_or_default()),
        (.., Some(cause)) if !text.contains(&cause) => format!("{text}: {cause}"),
        _ => text.lines().next().unwrap_or_default().to_owned(),
    })
}

fn wait<T>(call: impl Future<Output = object_store::Result<T>>) -> io::Result<T> {
    RUNTIME.block_on(call).map_err(described)
}

fn unless_missing<T>(outcome: object_store::Result<T>) -> object_store::Result<Option<T>> {
    match outcome {
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn found(beside: &str, object: ObjectMeta) -> Found {
    Found {
        url: format!("{}/{}", split_root(beside).0, object.location),
        size: object.size,
        modified: object.last_modified.timestamp_micros(),
        tag: object.e_tag,
    }
}

pub fn head(url: &str) -> io::Result<Option<Found>> {
    let (store, path) = locate(url)?;
    if path.is_root() || url.ends_with('/') {
        return Ok(None);
    }
    Ok(wait(async { unless_missing(store.head(&path).await) })?.map(|object| found(url, object)))
}

/// Every file below a folder, however deep.
pub fn descendants(folder: &str) -> io::Result<Vec<Found>> {
    let (store, path) = locate(folder)?;
    wait(async {
        store
            .list(Some(&path))
            .map_ok(|object| found(folder, object))
            .try_collect()
            .await
    })
}

/// The files in a folder, and the URLs of its folders.
pub fn children(folder: &str) -> io::Result<(Vec<Found>, Vec<String>)> {
    let (store, path) = locate(folder)?;
    let listing = wait(store.list_with_delimiter(Some(&path)))?;
    let folders = listing
        .common_prefixes
        .iter()
        .map(|below| format!("{}/{below}", split_root(folder).0))
        .collect();
    let files = listing
        .objects
        .into_iter()
        .filter(|object| object.location != path);
    Ok((files.map(|object| found(folder, object)).collect(), folders))
}

pub fn get(url: &str) -> io::Result<Option<bytes::Bytes>> {
    let (store, path) = locate(url)?;
    wait(async { unless_missing(async { store.get(&path).await?.bytes().await }.await) })
}

pub fn put(url: &str, contents: Vec<u8>) -> io::Result<()> {
    let (store, path) = locate(url)?;
    wait(store.put(&path, contents.into())).map(drop)
}

/// Writes a file unless there is one. Of several who try at once, one succeeds.
pub fn put_if_absent(url: &str, contents: Vec<u8>) -> io::Result<()> {
    let (store, path) = locate(url)?;
    match RUNTIME.block_on(store.put_opts(&path, contents.into(), PutMode::Create.into())) {
        Ok(_) | Err(object_store::Error::AlreadyExists { .. }) => Ok(()),
        Err(error) => Err(described(error)),
    }
}

/// Makes a call for each item, many at once. Every call has ended when this returns, even if one failed.
pub fn each<T: Sync>(items: &[T], call: impl Fn(&T) -> io::Result<()> + Sync) -> io::Result<()> {
    std::thread::scope(|scope| {
        let shares = items.chunks(items.len().div_ceil(REQUESTS_AT_ONCE).max(1));
        let threads: Vec<_> = shares
            .map(|share| scope.spawn(|| share.iter().try_for_each(&call)))
            .collect();
        threads.into_iter().try_for_each(|thread| {
            thread
                .join()
                .map_err(|_| io::Error::other("a request panicked"))?
        })
    })
}

/// The files are in one bucket, or under one name node. Those that are missing are no failure.
pub fn delete(urls: &[String]) -> io::Result<()> {
    let Some(first) = urls.first() else {
        return Ok(());
    };
    let paths = urls
        .iter()
        .map(|url| Ok(locate(url)?.1))
        .collect::<io::Result<Vec<_>>>()?;
    let (store, paths) = (
        locate(first)?.0,
        futures::stream::iter(paths).map(Ok).boxed(),
    );
    wait(async {
        store
            .delete_stream(paths)
            .map(unless_missing)
            .try_collect::<Vec<_>>()
            .await
    })
    .map(drop)
}

/// Removes a folder and those above it, short of `top`, for as long as they are empty. S3 has no folders.
pub fn prune(folder: &str, top: &str) {
    let mut upwards = std::iter::successors(Some(folder), |folder| Some(split_name(folder).0));
    upwards.find(|folder| {
        !folder.starts_with("hdfs")
            || folder.len() <= top.len()
            || delete(&[folder.to_string()]).is_err()
    });
}

/// Puts a file in another's place in one step. S3 does so by copying it.
pub fn rename(from: &str, to: &str) -> io::Result<()> {
    let ((store, old), (_, new)) = (locate(from)?, locate(to)?);
    match if from.starts_with("s3") {
        head(from)?
    } else {
        None
    } {
        Some(large) if large.size > LARGEST_COPY => {
            let (source, mut copy) = (
                Download::new(from, large.tag, large.size)?,
                StagedFile::create(to.as_ref())?,
            );
            io::copy(
                &mut crate::files::Bytes::remote(source, large.size),
                &mut copy,
            )?;
            copy.finish().and_then(|()| delete(&[from.to_owned()]))
        }
        _ => wait(store.rename(&old, &new)),
    }
}

#[cfg(test)]
pub fn serve_from_memory(root: &str) {
    let store: Arc<dyn ObjectStore> = Arc::new(object_store::memory::InMemory::new());
    locked(&STORES)
        .extend([root.to_owned(), root.replace("s3:", "s3a:")].map(|root| (root, store.clone())));
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_failure_does_not_quote_the_request() {
        let body = "403: <Error><Code>SignatureDoesNotMatch</Code><Message>Check your key</Message>\
            <AWSAccessKeyId>AKIA1</AWSAccessKeyId><CanonicalRequest>x-amz-security-token:t0ken</CanonicalRequest></Error>";
        assert_eq!(
            super::described(std::io::Error::other(body)).to_string(),
            "SignatureDoesNotMatch: Check your key"
        );
    }
}
