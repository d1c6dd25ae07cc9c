//! What HiveQL means differently, as Spark SQL has it with ANSI mode off. Its functions are declared beside the others,
//! under names that start with [`PREFIX`].

mod calls;
mod casts;
mod generators;

pub use casts::{common_type, conversion_cost};

pub const PREFIX: &str = "hive.";
