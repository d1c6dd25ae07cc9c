//! The settings of a session, each declared once.

use std::path::PathBuf;

use chrono_tz::Tz;
use mrsql_planner as planner;
use serde::{Deserialize, Serialize};

use crate::error::excerpt;
use crate::limits::{SMALLEST_LIMIT, default_limit};
use crate::time::zone_named;
use crate::{Codec, Error, ProgramFiles, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub threads: usize,
    pub memory_limit: usize,
    pub temp_dir: PathBuf,
    pub timezone: Tz,
    pub reducers: Option<usize>,
    pub combiner: bool,
    pub split_size: usize,
    pub partition_size: Option<usize>,
    pub batch_size: usize,
    pub shuffle_memory: Option<usize>,
    pub spill_share: f64,
    pub spill_compression: Codec,
    /// The codec that `mapreduce.map.output.compress` turns on.
    hadoop_codec: Codec,
    pub max_rounds: usize,
    pub rewrites: planner::Rewrites,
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
            split_size: 16_000_000,
            partition_size: None,
            batch_size: 8_192,
            shuffle_memory: None,
            spill_share: 1.0,
            spill_compression: Codec::None,
            hadoop_codec: Codec::Lz4,
            max_rounds: 10_000,
            rewrites: planner::Rewrites::ALL,
            program_files: ProgramFiles::default(),
        }
    }
}

pub struct Setting {
    /// The name, then any other that is accepted.
    pub names: &'static [&'static str],
    pub help: &'static str,
    pub get: fn(&Settings) -> String,
    set: fn(&mut Settings, &str) -> Result<()>,
}

macro_rules! setting {
    ($names:expr, $field:ident, $parse:expr, $show:expr, $help:literal) => {
        Setting {
            names: &$names,
            help: $help,
            get: |settings| $show(&settings.$field),
            set: |settings, value| $parse(value).map(|parsed| settings.$field = parsed),
        }
    };
}

#[rustfmt::skip]
pub const SETTINGS: &[Setting] = &[
    setting!(["threads"], threads, |value| count(value, 1..=1_024), ToString::to_string, "How many tasks may run at once. By default, the number of cores."),
    setting!(["memory_limit"], memory_limit, memory_limit, ToString::to_string, "The most memory that the process uses. By default, 80% of the machine's or its cgroup's."),
    setting!(["temp_dir", "temp_directory"], temp_dir, directory, |path: &PathBuf| path.display().to_string(), "Where data goes that does not fit in memory. By default, `$TMPDIR` or `/tmp`."),
    setting!(["timezone"], timezone, zone_named, ToString::to_string, "The zone in which timestamps with time zone are read and shown."),
    setting!(["reducers", "mapreduce.job.reduces", "mapred.reduce.tasks"], reducers, |value| automatic(value, |value| count(value, 0..=4_096)), or_auto,
        "The partitions of each shuffle, and the part files of a folder. 0 refuses any shuffle."),
    setting!(["combiner"], combiner, switch, ToString::to_string, "Whether map tasks aggregate before the shuffle."),
    setting!(["split_size", "mapreduce.input.fileinputformat.split.maxsize"], split_size, positive_bytes, ToString::to_string, "The most input that one map call reads."),
    setting!(["partition_size"], partition_size, |value| automatic(value, positive_bytes), or_auto, "The size that a partition should have."),
    setting!(["batch_size"], batch_size, |value| count(value, 1..=65_536), ToString::to_string, "The rows that operators work on at a time."),
    setting!(["shuffle_memory"], shuffle_memory, |value| automatic(value, bytes), or_auto, "How much shuffled data may stay in memory, within the limit."),
    setting!(["mapreduce.task.io.sort.mb"], shuffle_memory, |value| automatic(value, |value| bytes(&format!("{value}MiB"))),
        |bytes: &Option<usize>| or_auto(&bytes.map(|bytes| bytes >> 20)), "`shuffle_memory`, in MiB."),
    setting!(["spill_share", "mapreduce.map.sort.spill.percent"], spill_share, share, ToString::to_string, "The share of `shuffle_memory` past which blocks go to disk."),
    setting!(["spill_compression"], spill_compression, Codec::named, |codec: &Codec| codec.name().to_owned(), "How spilled blocks are compressed: none, lz4, zstd or gzip."),
    Setting {
        names: &["mapreduce.map.output.compress"],
        help: "Sets `spill_compression` to none, or to the codec below.",
        get: |settings| (settings.spill_compression != Codec::None).to_string(),
        set: |settings, value| switch(value).map(|on| settings.spill_compression = if on { settings.hadoop_codec } else { Codec::None }),
    },
    Setting {
        names: &["mapreduce.map.output.compress.codec"],
        help: "A codec's name or Hadoop class. Snappy stands for lz4, and the default codec for gzip.",
        get: |settings| settings.hadoop_codec.name().to_owned(),
        set: |settings, value| {
            settings.hadoop_codec = Codec::named(value)?;
            if settings.spill_compression != Codec::None {
                settings.spill_compression = settings.hadoop_codec;
            }
            Ok(())
        },
    },
    setting!(["max_rounds"], max_rounds, |value| count(value, 1..=usize::MAX), ToString::to_string, "The most rounds that a recursive query may take."),
    setting!(["rewrites"], rewrites, rewrites, ToString::to_string, "Whether plans are optimised. `'except order_joins, push_filters'` leaves some rewrites out. No result depends on it."),
];

impl Settings {
    /// Without a value, the setting goes back to its default.
    pub fn set(&mut self, name: &str, value: Option<&str>) -> Result<()> {
        let lower = name.to_lowercase();
        let unknown = || {
            planner::Error::unknown(
                "setting",
                name,
                SETTINGS.iter().map(|setting| setting.names[0]),
            )
        };
        let setting = SETTINGS
            .iter()
            .find(|setting| setting.names.contains(&lower.as_str()))
            .ok_or_else(unknown)?;
        (setting.set)(
            self,
            value
                .map_or_else(|| (setting.get)(&Settings::default()), str::to_owned)
                .trim(),
        )
    }
}

/// The text of `docs/settings.md`.
pub fn reference_page() -> String {
    let row = |setting: &Setting| {
        let is_the_machines = ["threads", "memory_limit", "temp_dir"].contains(&setting.names[0]);
        let default = if is_the_machines {
            String::new()
        } else {
            format!("`{}`", (setting.get)(&Settings::default()))
        };
        format!(
            "| `{}` | {default} | {} |\n",
            setting.names.join("`, `"),
            setting.help
        )
    };
    let head = "# Settings\n\nThis page is generated from the settings' declarations.\n\n\
        `SET name = value` changes a setting, `RESET name` restores it, and `SHOW SETTINGS` lists them all. A size is \
        written like `256MB`, where MB is 10^6 bytes and MiB is 2^20.\n\n| Name | Default | Meaning |\n|---|---|---|\n";
    head.to_owned() + &SETTINGS.iter().map(row).collect::<String>()
}

fn expected(what: &str, value: &str) -> Error {
    Error::sql(format!("{} is not {what}", excerpt(value)))
}

fn or_auto(value: &Option<usize>) -> String {
    value.map_or("auto".to_owned(), |value| value.to_string())
}

fn automatic(value: &str, parse: fn(&str) -> Result<usize>) -> Result<Option<usize>> {
    if value.eq_ignore_ascii_case("auto") || value == "-1" {
        Ok(None)
    } else {
        parse(value).map(Some)
    }
}

fn count(value: &str, range: std::ops::RangeInclusive<usize>) -> Result<usize> {
    let what = || format!("a whole number from {} to {}", range.start(), range.end());
    value
        .parse()
        .ok()
        .filter(|count| range.contains(count))
        .ok_or_else(|| expected(&what(), value))
}

fn switch(value: &str) -> Result<bool> {
    let on_or_off = ["off", "on"]
        .iter()
        .position(|word| value.eq_ignore_ascii_case(word))
        .map(|at| at == 1);
    on_or_off
        .or(crate::boolean(value))
        .ok_or_else(|| expected("true or false", value))
}

fn rewrites(value: &str) -> Result<planner::Rewrites> {
    if let Some(names) = value.strip_prefix("except ") {
        return Ok(planner::Rewrites::except(names)?);
    }
    if switch(value)? {
        Ok(planner::Rewrites::ALL)
    } else {
        Ok(planner::Rewrites::NONE)
    }
}

fn share(value: &str) -> Result<f64> {
    value
        .parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or_else(|| expected("a number from 0 to 1", value))
}

fn directory(value: &str) -> Result<PathBuf> {
    std::fs::create_dir_all(value).map_err(Error::io(value))?;
    Ok(value.into())
}

/// A size such as `256MB`. MB is 10^6 bytes, and MiB is 2^20.
pub fn bytes(value: &str) -> Result<usize> {
    let (amount, unit) = value.split_at(value.find(char::is_alphabetic).unwrap_or(value.len()));
    let unit = unit.to_lowercase();
    let power = ["", "k", "m", "g", "t"]
        .iter()
        .position(|prefix| *prefix == unit.trim_end_matches('b').trim_end_matches('i'));
    let base: f64 = if unit.contains('i') { 1_024.0 } else { 1_000.0 };
    let amount = amount
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|amount| *amount >= 0.0);
    amount
        .zip(power)
        .map(|(amount, power)| (amount * base.powi(power as i32)) as usize)
        .ok_or_else(|| expected("a size such as 256MB", value))
}

fn positive_bytes(value: &str) -> Result<usize> {
    Some(bytes(value)?.min(1 << 40))
        .filter(|bytes| *bytes > 0)
        .ok_or_else(|| expected("a size above 0", value))
}

fn memory_limit(value: &str) -> Result<usize> {
    let too_small = || {
        Error::sql(format!(
            "a memory limit of {value} is too small: the least is {}MB",
            SMALLEST_LIMIT / 1_000_000
        ))
    };
    Some(bytes(value)?)
        .filter(|bytes| *bytes >= SMALLEST_LIMIT)
        .ok_or_else(too_small)
}
