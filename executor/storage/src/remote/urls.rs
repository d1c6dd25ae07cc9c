//! Takes URLs apart. They are plain text here: nothing in them is escaped.

/// The URL of the bucket or the name node: `s3://bucket` for `s3://bucket/a/b`.
pub(super) fn root_of(url: &str) -> &str {
    const SEPARATOR: &str = "://";
    let host = url
        .find(SEPARATOR)
        .map_or(0, |index| index + SEPARATOR.len());
    match url[host..].find('/') {
        Some(length) => &url[..host + length],
        None => url,
    }
}

/// What follows the root: `/a/b` for `s3://bucket/a/b`.
pub(super) fn path_of(url: &str) -> &str {
    &url[root_of(url).len()..]
}

/// The URL of the folder that holds a file or a folder.
pub(super) fn folder_of(url: &str) -> &str {
    let url = url.trim_end_matches('/');
    url.rsplit_once('/').map_or(url, |(folder, _)| folder)
}

/// The last level of a URL.
pub(crate) fn name_of(url: &str) -> &str {
    let url = url.trim_end_matches('/');
    url.rsplit_once('/').map_or("", |(_, name)| name)
}

/// The folders above a URL, from the nearest up to the last one below the root.
pub(super) fn folders_above(url: &str) -> impl Iterator<Item = &str> {
    let root_length = root_of(url).len();
    let folders = std::iter::successors(Some(folder_of(url)), |folder| Some(folder_of(folder)));
    folders.take_while(move |folder| folder.len() > root_length)
}

pub(super) fn is_hdfs(url: &str) -> bool {
    url.starts_with("hdfs://")
}
