//! Runs SQL as map, combine, shuffle and reduce stages on Arrow batches.
//!
//! A [`Session`] takes scripts and gives [`Rows`]. It has `mrsql-planner` compile each query to a
//! job, which `mrsql-engine` runs on this machine or `mrsql-cluster` on many. The job's tasks read
//! and write files through `mrsql-formats`, and `mrsql-storage` publishes what they wrote.
//!
//! Each module below uses only those that follow it:
//!
//! | Module | Its job |
//! |---|---|
//! | `session` | Keeps what lasts between statements, and runs them one by one |
//! | `statement` | What each kind of statement does |
//! | `catalog` | Tells the planner what a name stands for |
//! | `table` | Definitions, the warehouse, and the `Table` seam |
//! | `write` | Turns a query's rows into a published file or folder |
//! | `resume` | Knows which writes an earlier run finished |
//! | `queries`, `inputs` | Binds and runs queries; opens the files that they read |
//! | `execution`, `runner` | One statement's clock, budget and open tables; where its jobs run |

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod catalog;
mod environment;
mod execution;
mod inputs;
mod provenance;
mod queries;
mod rehearsal;
mod resume;
mod rows;
mod runner;
mod session;
mod statement;
mod table;
mod type_names;
mod write;

pub use arrow;
pub use mrsql_base::{Error, ErrorKind, Interrupt, Result, report};
pub use mrsql_formats::check_file_name;
pub use mrsql_formats::write::TextFormat;
pub use mrsql_planner::syntax::{Dialect, Script};
pub use mrsql_planner::{Column, Span, Type};
pub use mrsql_storage::{OutputFile, abandon_staging, is_glob};

pub use rows::Rows;
pub use session::Session;

/// Runs a session's jobs on many machines: on [`Spark`](cluster::Spark), or on any other
/// [`Cluster`](cluster::Cluster).
pub mod cluster {
    pub use mrsql_cluster::{
        Capacity, Cluster, Feed, Frame, REPORT, RETRIABLE_REPORT, Reported, Spark, Wave,
        read_frame, run_task, serve_task, write_frame,
    };
}

/// What the manual and the shell's help are made from.
pub mod reference {
    pub use mrsql_base::settings::reference_page as settings_page;
    pub use mrsql_functions::{
        Entry, entries as functions, names as function_names, reference_page as function_page,
    };

    pub use mrsql_formats::table_functions;
}
