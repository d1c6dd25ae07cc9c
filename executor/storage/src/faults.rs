//! Lets a test make calls to storage fail. A release build has none of it.
//!
//! Every call that changes storage during staging, commit or recovery goes through `mutate`. A test `inject`s a
//! function that is asked before each such call. It can stand for a kill by failing every call from some point on, and
//! for another program by changing files itself.

use std::io;
use std::path::Path;

#[cfg(any(test, debug_assertions))]
pub use injection::{Fault, Injection, inject};

/// Makes a call that changes `path`.
#[cfg(not(any(test, debug_assertions)))]
pub(crate) fn mutate<T>(_path: &Path, call: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    call()
}

/// Makes a call that changes `path`, unless a test has decided otherwise.
#[cfg(any(test, debug_assertions))]
pub(crate) fn mutate<T>(path: &Path, call: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    match injection::fault_at(path) {
        None | Some(Fault::NoExchange) => call(),
        Some(Fault::Failure) => Err(io::Error::other("an injected failure")),
        Some(Fault::LostReply) => {
            call()?;
            Err(io::Error::other("an injected loss of a reply"))
        }
    }
}

/// Whether a test has decided that the file system cannot exchange this folder.
#[cfg(not(any(test, debug_assertions)))]
pub(crate) fn forbids_exchange(_folder: &Path) -> bool {
    false
}

/// Whether a test has decided that the file system cannot exchange this folder.
#[cfg(any(test, debug_assertions))]
pub(crate) fn forbids_exchange(folder: &Path) -> bool {
    injection::fault_at(folder) == Some(Fault::NoExchange)
}

#[cfg(any(test, debug_assertions))]
mod injection {
    use std::collections::BTreeMap;
    use std::path::{Path, PathBuf};
    use std::sync::{Arc, Mutex};

    use mrsql_base::locked;

    /// How a call goes wrong.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Fault {
        /// It fails, and has no effect.
        Failure,
        /// It takes effect, and yet reports a failure.
        LostReply,
        /// It works, unless it is an exchange of two folders, as on NFS.
        NoExchange,
    }

    type Decider = Arc<dyn Fn(&Path) -> Option<Fault> + Send + Sync>;

    /// By folder, so that tests can run side by side.
    static DECIDERS: Mutex<BTreeMap<PathBuf, Decider>> = Mutex::new(BTreeMap::new());

    /// Faults are injected until this is dropped.
    pub struct Injection {
        folder: PathBuf,
    }

    /// Has `decide` asked before each call that changes a path below `folder`.
    pub fn inject(
        folder: &Path,
        decide: impl Fn(&Path) -> Option<Fault> + Send + Sync + 'static,
    ) -> Injection {
        let folder = folder.to_owned();
        locked(&DECIDERS).insert(folder.clone(), Arc::new(decide));
        Injection { folder }
    }

    impl Drop for Injection {
        fn drop(&mut self) {
            locked(&DECIDERS).remove(&self.folder);
        }
    }

    pub(super) fn fault_at(path: &Path) -> Option<Fault> {
        let deciders = locked(&DECIDERS);
        let decide = path
            .ancestors()
            .find_map(|folder| deciders.get(folder))?
            .clone();
        // The decider may itself use storage.
        drop(deciders);
        decide(path)
    }
}
