//! Clean-up for a process that is about to exit without unwinding, so that no staging gets dropped.

use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread;
use std::time::Duration;

use mrsql_base::locked;

/// A forced exit must not hang on a store that does not answer. The next writer clears what is left.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// Staged files that another thread can remove while their writer is still at work.
pub(crate) trait Abandon: Send + Sync {
    /// Removes them as far as it can. A commit that is under way ends wholly or not at all.
    fn abandon(&self);
}

static WRITERS: Mutex<Vec<Weak<dyn Abandon>>> = Mutex::new(Vec::new());

/// Puts a writer within the reach of [`abandon_staging`], for as long as it lives.
pub(crate) fn tracked<T: Abandon + 'static>(writer: T) -> Arc<T> {
    let writer = Arc::new(writer);
    let weak: Weak<T> = Arc::downgrade(&writer);
    let mut writers = locked(&WRITERS);
    writers.retain(|earlier| earlier.strong_count() > 0);
    writers.push(weak);
    writer
}

/// Removes all that this process has staged and not published. Its writers fail from then on.
pub fn abandon_staging() {
    let writers = std::mem::take(&mut *locked(&WRITERS));
    let (done, finished) = mpsc::channel();
    let cleaner = thread::Builder::new().spawn(move || {
        for writer in writers.iter().filter_map(Weak::upgrade) {
            writer.abandon();
        }
        let _ = done.send(());
    });
    if cleaner.is_ok() {
        let _ = finished.recv_timeout(LONGEST_WAIT);
    }
}
