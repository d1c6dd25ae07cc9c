//! The values of the settings, and their defaults.

use std::path::PathBuf;

use chrono_tz::Tz;
use mrsql_planner::Rewrites;
use serde::{Deserialize, Serialize};

use crate::codec::Codec;
use crate::limits::{MB, default_limit};
use crate::program_files::ProgramFiles;

/// A session's settings. Where one is `None`, the engine chooses for itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// How many tasks may run at once.
    pub threads: usize,
    /// The most bytes of memory that the process uses.
    pub memory_limit: usize,
    /// Where data goes that does not fit in memory.
    pub temp_dir: PathBuf,
    /// The zone in which timestamps with time zone are read and shown.
    pub timezone: Tz,
    /// How many partitions each shuffle has. 0 refuses any shuffle.
    pub reducers: Option<usize>,
    /// Whether map tasks aggregate before the shuffle.
    pub combiner: bool,
    /// The most bytes of input that one call of a map reads.
    pub split_size: usize,
    /// The bytes that a partition should have.
    pub partition_size: Option<usize>,
    /// The rows that operators work on at a time.
    pub batch_size: usize,
    /// The bytes of shuffled data that may stay in memory.
    pub shuffle_memory: Option<usize>,
    /// The share of `shuffle_memory` past which blocks go to disk.
    pub spill_share: f64,
    /// How spilled blocks are compressed.
    pub spill_compression: Codec,
    /// The codec that `mapreduce.map.output.compress` turns on. Hadoop names a codec in one setting
    /// and turns it on in another, in either order.
    pub(super) hadoop_codec: Codec,
    /// The most rounds that a recursive query may take.
    pub max_rounds: usize,
    /// Which of the optimiser's rewrites are made.
    pub rewrites: Rewrites,
    /// The files that `ADD FILE` has named.
    pub program_files: ProgramFiles,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            memory_limit: default_limit(),
            temp_dir: std::env::temp_dir(),
            timezone: Tz::UTC,
            reducers: None,
            combiner: true,
            split_size: 16 * MB,
            partition_size: None,
            batch_size: 8_192,
            shuffle_memory: None,
            spill_share: 1.0,
            spill_compression: Codec::None,
            hadoop_codec: Codec::Lz4,
            max_rounds: 10_000,
            rewrites: Rewrites::ALL,
            program_files: ProgramFiles::default(),
        }
    }
}
