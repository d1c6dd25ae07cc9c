//! Columns as Rust values, so that a kernel can be a plain closure such as
//! `|text: &str, count: i64| text.repeat(count as usize)`.
//!
//! The closure's parameters are [`Element`]s, which know how to read themselves from a column.
//! Its result is an [`Outcome`], which knows how to build one. All of it is resolved at compile
//! time, so each kernel becomes one loop without any dispatch.
//!
//! | Layout | Read as | Built from |
//! |---|---|---|
//! | Boolean, integer, wide, double | `bool`, `i64`, `i128`, `f64` | The same |
//! | Text | `&str` | `&str`, `String`, `Cow<str>`, [`Written`] |
//! | Binary | `&[u8]` | `Vec<u8>` |
//! | List | | [`List`] |

mod element;
mod fixed_width;
mod outcome;
mod text;

pub use element::{Element, values};
pub use outcome::{List, Outcome, collect};
pub use text::{Text, Written};
