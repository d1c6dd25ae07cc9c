//! The connections to buckets and name nodes. Each is made when it is first needed, and lasts for the process.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use mrsql_base::locked;
use object_store::ObjectStore;
use object_store::path::Path;

use super::hdfs::Hdfs;
use super::runtime::RUNTIME;
use super::s3;
use super::urls::{is_hdfs, path_of, root_of};

/// By the URL of their roots.
static STORES: Mutex<BTreeMap<String, Arc<Store>>> = Mutex::new(BTreeMap::new());

/// One bucket or name node.
pub(super) struct Store {
    pub objects: Arc<dyn ObjectStore>,
    /// For what only HDFS has: folders, owners and modes.
    pub hdfs: Option<Hdfs>,
    /// Whether the store is known to refuse a conditional write of a file that exists.
    pub honours_conditions: AtomicBool,
}

impl Store {
    /// The store that holds this URL.
    pub(super) fn of(url: &str) -> io::Result<Arc<Store>> {
        let root = root_of(url);
        let mut stores = locked(&STORES);
        if let Some(store) = stores.get(root) {
            return Ok(store.clone());
        }
        let store = Arc::new(Store::connect(root)?);
        stores.insert(root.to_owned(), store.clone());
        Ok(store)
    }

    fn connect(root: &str) -> io::Result<Store> {
        let _runtime = RUNTIME.enter();
        if !is_hdfs(root) {
            return Ok(Store::like_s3(Arc::new(s3::connect(root)?)));
        }
        let hdfs = Hdfs::connect(root)?;
        Ok(Store {
            objects: Arc::new(hdfs.objects()),
            hdfs: Some(hdfs),
            honours_conditions: AtomicBool::new(true),
        })
    }

    fn like_s3(objects: Arc<dyn ObjectStore>) -> Store {
        Store {
            objects,
            hdfs: None,
            honours_conditions: AtomicBool::new(false),
        }
    }
}

/// The name of a URL's file within its store.
pub(super) fn key_of(url: &str) -> io::Result<Path> {
    Path::parse(path_of(url)).map_err(io::Error::other)
}

/// For tests: makes a bucket, such as `s3://name`, an empty one in this process's memory.
#[cfg(any(test, debug_assertions))]
pub fn serve_from_memory(root: &str) {
    let store = Arc::new(Store::like_s3(Arc::new(
        object_store::memory::InMemory::new(),
    )));
    let mut stores = locked(&STORES);
    stores.insert(root.replace("s3:", "s3a:"), store.clone());
    stores.insert(root.to_owned(), store);
}
