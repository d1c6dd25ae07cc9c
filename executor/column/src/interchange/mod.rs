//! Between the engine's layouts and Arrow's own types, for Parquet files and for programs that
//! embed mrsql.
//!
//! Outside, a date is a `Date32` and a small integer an `Int16`; inside, both are `Int64`.
//! [`sql_type`] says what an Arrow type becomes and [`import`] converts its arrays. [`arrow_type`]
//! and [`export`] go the other way. Where only the type's name differs, no value is copied.

mod export;
mod import;
mod retype;

pub use export::{arrow_type, export};
pub use import::{import, sql_type};
