//! `LIKE` and regular expressions, which `declarations` lists.
//!
//! Patterns are written in RE2's syntax, as in DuckDB. `syntax` turns that into the `regex`
//! crate's, and `pattern` keeps the compiled patterns and searches with them. `rows` has the loop
//! that the kernels of `like` and `regexp` share.

mod declarations;
mod like;
mod pattern;
mod regexp;
mod rows;
mod syntax;

pub(super) use declarations::FUNCTIONS;
pub use syntax::compile_regex;
