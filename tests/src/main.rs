//! Tests of mrsql as a whole, through `Session` and through the real binary.

mod arrow_ipc;
mod cases;
mod cluster;
mod command_line;
mod etl;
mod formats;
mod hive;
mod layers;
mod limits;
mod manual;
mod overwriting;
mod parquet;
mod parquet_types;
mod pieces;
mod plans;
mod publishing;
mod random_queries;
mod reading;
mod repl;
mod resuming;
mod s3;
mod scratch;
mod services;
mod simulated_cluster;
mod slt;
mod sorting;
mod tpch;
#[cfg(debug_assertions)]
mod writers;
