//! Brings the clauses that `sqlparser` lacks into forms that it has, before it runs.
//!
//! `sqlparser` lets a dialect step in where an operand starts, which is how `sugar` works. It has
//! no such hook where a query, a join or a clause starts, so these forms are rewritten as tokens.
//! Each is recognised by its place and its whole shape, never by one word, so that `pivot`,
//! `filter` and the rest stay free as names.
//!
//! Where the standard form has no room for something, it is passed to the binder under a quoted
//! name with a space in it, such as [`AS_OF`]. The result is rewritten no further if it comes this
//! way again, as a stored view does.

mod clauses;
mod edits;
mod keywords;
mod pivot;
mod queries;
mod transform;

use super::tokens::Tokens;
use crate::Result;

pub use clauses::AS_OF;
pub use pivot::PIVOT_GROUPS;
pub use transform::TRANSFORM_ROWS;

/// A statement's tokens, which are without spaces, in the forms that `sqlparser` reads.
pub fn to_standard_forms(tokens: Tokens) -> Result<Tokens> {
    let tokens = queries::expand_short_queries(tokens)?;
    let tokens = queries::add_select_lists(tokens);
    let mut tokens = clauses::rewrite_clauses(tokens)?;
    keywords::release_names(&mut tokens);
    Ok(tokens)
}
