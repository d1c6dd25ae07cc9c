//! Spark as the cluster.
//!
//! `submit` has `spark-submit` run `driver.py`, a small PySpark program. That connects to a socket in
//! a private folder, and takes commands over this `link`. [`Spark`] turns each method of the `Cluster`
//! trait into one command.

mod application;
mod link;
mod submit;

pub use application::Spark;
