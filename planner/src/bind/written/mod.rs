//! The larger nodes of `sqlparser`'s tree, reduced to the parts that mrsql gives a meaning.
//!
//! `sqlparser` accepts the syntax of many dialects. A field of its tree that the binder did not
//! read would be a clause that is silently ignored. So throughout the binder a node is taken apart
//! by a pattern that lists every field, and each field is used, or is refused by name with
//! [`refuse_if`], or is bound to `_` because it only records a spelling or a position. When a new
//! version of `sqlparser` adds a field, the pattern stops compiling.
//!
//! Small nodes are taken apart where they are bound. The large ones are taken apart here, into a
//! [`Query`], a [`Select`], a [`FromItem`], a [`Call`] or [`StarOptions`], which borrow from the
//! tree.

mod call;
mod from;
mod names;
mod query;
mod refusal;
mod select;

pub(super) use call::{Argument, Call, CallClauses, positional};
pub(super) use from::{FromItem, FromSource, Pivot, TableAlias, TableCall, Unpivot};
pub(super) use names::{default_name, dotted, name_parts};
pub(super) use query::{OrderKey, Query, order_key, rows_of};
pub(super) use refusal::refuse_if;
pub(super) use select::{Select, StarOptions};
