//! Translates HiveQL into our own SQL, token by token.
//!
//! There is then one grammar to parse, and a Hive view is stored in the same spelling as any other.
//! What differs in meaning rather than in spelling, such as a cast that gives NULL, is left to the
//! binder.
//!
//! - `lexer` reads Hive's quotes and escapes.
//! - `refusals` names what Hive has and mrsql lacks, before anything runs.
//! - `multi_insert` makes `FROM ... INSERT ... INSERT ...` into plain statements.
//! - `spellings` and `types` translate literals, operators and types.
//! - `clauses` and `lateral_view` move the clauses that Hive has in another place or form.

mod clauses;
mod lateral_view;
mod lexer;
mod multi_insert;
mod refusals;
mod spellings;
mod types;

use sqlparser::tokenizer::TokenWithSpan;

use super::tokens::Tokens;
use crate::Result;

pub use lateral_view::LATERAL_VIEW;
pub use lexer::{tokenize, unescape};
pub use multi_insert::{MULTI_INSERT_ROWS, split_multi_insert};
pub use refusals::refusals;

/// A statement's tokens, which are without spaces, in our own spelling.
pub fn translate(tokens: &[TokenWithSpan]) -> Result<Tokens> {
    let mut tokens = spellings::respell(tokens);
    clauses::rename_window_clauses(&mut tokens);
    clauses::move_leading_from(&mut tokens);
    lateral_view::rewrite_as_joins(&mut tokens)?;
    Ok(tokens)
}
