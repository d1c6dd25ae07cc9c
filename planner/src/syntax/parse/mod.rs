//! Reads one statement, with `sqlparser`'s [`Parser`](sqlparser::parser::Parser) as the cursor.
//!
//! `sqlparser` reads the queries and expressions. Its own statements are not used: they accept the
//! clauses of many dialects, each of which would have to be refused afterwards. Here a clause that
//! we do not honour is never read, and so is a syntax error.
//!
//! `dispatch` looks at the first word and calls the module for that statement. Each function is
//! called with the words that chose it already read.

mod copy;
mod cursor;
mod dispatch;
mod hive;
mod insert;
mod options;
mod partitions;
mod session;
mod storage;
mod table;
mod view;

pub use dispatch::statement;
