//! The loop that every conversion of single values runs in.

use arrow::array::ArrayRef;
use mrsql_base::Result;

use crate::typed::{Element, Outcome, collect, values};

/// Converts each value that is not NULL. One for which `convert` gives `None` becomes NULL.
pub fn each<'a, A: Element<'a>, B: Outcome>(
    column: &'a ArrayRef,
    convert: impl Fn(A) -> Option<B>,
) -> Result<ArrayRef> {
    collect(values(column).map(|value| value.and_then(&convert)))
}
