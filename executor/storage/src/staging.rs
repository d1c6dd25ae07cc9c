//! The seam between a statement, which decides what to write, and a store, which makes that happen atomically.

use std::path::Path;

use mrsql_base::Result;

use crate::change::Change;

/// One writer's hold on a target. Dropping it removes all that was not published.
pub trait Staging: Send + Sync {
    /// The file or folder that is written, in its one spelling.
    fn target(&self) -> &Path;

    /// Where files are staged. No reader looks there.
    fn folder(&self) -> &Path;

    /// What the name of a part file must end with, before its extension.
    fn part_suffix(&self) -> String {
        String::new()
    }

    /// Removes what an earlier attempt staged, if that cannot wait.
    fn clear(&self) -> Result<()> {
        Ok(())
    }

    /// Puts a staged file in the target's place, in one step.
    fn publish_file(&self, staged: &Path) -> Result<()>;

    /// Makes the whole change to the target folder, or none of it. Once it is made, nothing is reported as a failure.
    ///
    /// The target is made even if nothing is added. Folders below it that the removals leave empty go too.
    /// `proceed` is asked between steps, and stops the commit by failing.
    fn publish(&self, change: &Change, proceed: &dyn Fn() -> Result<()>) -> Result<()>;
}
