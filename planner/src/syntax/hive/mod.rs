//! HiveQL, as a layer over the one parser: [`lexer`] makes its text our tokens, [`spellings`] and [`clauses`] rewrite
//! what it writes differently, and `parse::hive` has the statements that only it has.

mod clauses;
mod lexer;
mod multi_insert;
mod refusals;
mod spellings;

use super::sugar::Tokens;
use crate::Result;

pub use clauses::LATERAL_VIEW;
pub use lexer::{tokenize, unescaped};
pub use multi_insert::{MULTI_INSERT_ROWS, statements};
pub use refusals::refusals;

pub fn expand(tokens: Tokens) -> Result<Tokens> {
    clauses::lateral_views(clauses::from_first(clauses::windows(spellings::expand(
        tokens,
    )?))?)
}
