//! Runs a job's stages on this machine.
//!
//! [`run`] puts each stage's tasks on threads. A task scans its splits, passes the batches through [`operators`], and
//! hands them to the [`shuffle`] or to the job's destination. It knows no file format.

#![deny(unsafe_code)]

pub mod operators;
pub mod run;
pub mod shuffle;
