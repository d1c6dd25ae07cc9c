//! Seeded random queries give the rows that SQLite gives, under any settings and with any rewrite left out.
//!
//! - `tables` makes the data, in two sizes.
//! - `generator` writes the queries.
//! - `engines` loads the data into SQLite and into mrsql, and runs queries in each.
//! - `trial` has the tests, which compare the answers.
//!
//! `QUERIES=n` runs more queries, and `SEED=n` runs others, over other data.

mod engines;
mod generator;
mod tables;
mod trial;
