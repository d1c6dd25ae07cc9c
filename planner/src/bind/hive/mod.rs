//! What HiveQL means differently, as Spark SQL has it with ANSI mode off.
//!
//! Most of the difference is in its functions, which are declared beside the others under names
//! that start with [`PREFIX`]. Here is what a declaration cannot say: `calls` and `operators` that
//! need planning, the lenient `casts`, and the `generators` that give rows. The rest of the binder
//! asks these modules first when the language is HiveQL.

mod calls;
mod casts;
mod generators;
mod grouping_id;
mod operators;

pub use calls::PREFIX;
pub(super) use casts::{conversion_cost, meet_as_text};
