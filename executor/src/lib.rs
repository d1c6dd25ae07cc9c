//! Runs SQL as map, combine, shuffle and reduce stages on Arrow batches.
//!
//! A [`Session`] takes scripts and gives [`Rows`]. It has `mrsql-planner` compile each query to a job, which
//! `mrsql-engine` runs on this machine or `mrsql-cluster` on many. The job's tasks read and write files through
//! `mrsql-formats`, and `mrsql-storage` publishes what they wrote.

#![deny(unsafe_code)]

mod job_context;
mod session;

pub use arrow;
pub use mrsql_base::{Error, ErrorKind, Interrupt, Result, report};
pub use mrsql_formats::check_file_name;
pub use mrsql_formats::write::TextFormat;
pub use mrsql_planner::syntax::{Dialect, Script};
pub use mrsql_planner::{Column, Span, Type};
pub use mrsql_storage::OutputFile;

pub use session::{Rows, Session};

/// Runs a session's jobs on many machines: on [`Spark`](cluster::Spark), or on any other [`Cluster`](cluster::Cluster).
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
