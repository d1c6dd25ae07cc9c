//! `TRANSFORM`: rows go through a program as lines of tab-separated text, as in Hadoop Streaming.
//!
//! [`Transform`] is the operator. It has `lines` turn rows into text and back, and `process` talk
//! to the running program.

mod lines;
mod operator;
mod process;

pub use operator::Transform;
