//! Lets any term of a condition guard any other.
//!
//! The planner may put the terms of `x <> 0 AND 10 / x > 1` in either order. If the division comes
//! first and fails, it is set aside. The other term then rules out the rows with a zero, and the
//! division is tried again on those that are left.

use mrsql_base::Result;

/// Attempts each term, and those that fail again after the others, until a round makes no progress.
/// The first error of that round is then the result.
///
/// The inner result of `attempt` is the term's own, and may be retried. An outer error, such as a
/// failed read, ends everything at once.
pub fn try_in_rounds<T: Copy>(
    mut waiting: Vec<T>,
    mut attempt: impl FnMut(T) -> Result<Result<()>>,
) -> Result<()> {
    loop {
        let mut failed = vec![];
        let mut first_error = None;
        for &term in &waiting {
            if let Err(error) = attempt(term)? {
                failed.push(term);
                first_error.get_or_insert(error);
            }
        }
        let Some(error) = first_error else {
            return Ok(());
        };
        if failed.len() == waiting.len() {
            return Err(error);
        }
        waiting = failed;
    }
}
