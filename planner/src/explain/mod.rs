//! A job as the lines that `EXPLAIN` prints, in the order in which the work is done.
//!
//! ```text
//! Stage 1
//!   map      scan emp.csv: sal, deptno
//!            filter sal > 1000
//!   combine  by deptno: sum(sal)
//!   shuffle  hash(deptno) into 4 partitions
//!   reduce   by deptno: sum(sal)
//! Result: deptno, sum(sal)
//! ```
//!
//! `layout` arranges the stages and their [`Line`]s, and `wording` says what each step does.

mod layout;
mod wording;

pub use layout::Line;
