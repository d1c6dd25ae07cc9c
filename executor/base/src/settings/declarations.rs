//! Each setting as the user knows it: its names, its help, and how its value is read and shown.
//!
//! Several declarations may stand for one field of [`Settings`]. That is how Hadoop's settings,
//! which have other units, are accepted beside mrsql's own.

use mrsql_planner as planner;

use super::parse;
use super::values::Settings;
use crate::codec::Codec;
use crate::error::Result;
use crate::time::zone_named;

/// One setting that `SET` accepts.
pub struct Setting {
    /// The name, then any other that is accepted, all in lower case.
    pub names: &'static [&'static str],
    /// What it means, for `SHOW SETTINGS` and the manual.
    pub help: &'static str,
    /// Its value, as text that `SET` would accept.
    pub get: fn(&Settings) -> String,
    set: fn(&mut Settings, &str) -> Result<()>,
}

/// Declares a setting that is just one field. Without `show`, the value is shown by `to_string`.
macro_rules! setting {
    (names: $names:expr, help: $help:literal, field: $field:ident, parse: $parse:expr,) => {
        setting! {
            names: $names,
            help: $help,
            field: $field,
            parse: $parse,
            show: ToString::to_string,
        }
    };
    (
        names: $names:expr,
        help: $help:literal,
        field: $field:ident,
        parse: $parse:expr,
        show: $show:expr,
    ) => {
        Setting {
            names: &$names,
            help: $help,
            get: |settings| $show(&settings.$field),
            set: |settings, value| {
                settings.$field = $parse(value)?;
                Ok(())
            },
        }
    };
}

/// All the settings, in the order in which they are listed.
pub const SETTINGS: &[Setting] = &[
    setting! {
        names: ["threads"],
        help: "How many tasks may run at once. By default, the number of cores.",
        field: threads,
        parse: |value| parse::count(value, 1..=1_024),
    },
    setting! {
        names: ["memory_limit"],
        help: "The most memory that the process uses. By default, 80% of the machine's or its \
            cgroup's.",
        field: memory_limit,
        parse: parse::memory_limit,
    },
    setting! {
        names: ["temp_dir", "temp_directory"],
        help: "Where data goes that does not fit in memory. By default, `$TMPDIR` or `/tmp`.",
        field: temp_dir,
        parse: parse::directory,
        show: |path: &std::path::Path| path.display().to_string(),
    },
    setting! {
        names: ["timezone"],
        help: "The zone in which timestamps with time zone are read and shown.",
        field: timezone,
        parse: zone_named,
    },
    setting! {
        names: ["reducers", "mapreduce.job.reduces", "mapred.reduce.tasks"],
        help: "The partitions of each shuffle, and the part files of a folder. 0 refuses any \
            shuffle.",
        field: reducers,
        parse: |value| parse::or_auto(value, |value| parse::count(value, 0..=4_096)),
        show: number_or_auto,
    },
    setting! {
        names: ["combiner"],
        help: "Whether map tasks aggregate before the shuffle.",
        field: combiner,
        parse: parse::switch,
    },
    setting! {
        names: ["split_size", "mapreduce.input.fileinputformat.split.maxsize"],
        help: "The most input that one map call reads.",
        field: split_size,
        parse: parse::positive_bytes,
    },
    setting! {
        names: ["partition_size"],
        help: "The size that a partition should have.",
        field: partition_size,
        parse: |value| parse::or_auto(value, parse::positive_bytes),
        show: number_or_auto,
    },
    setting! {
        names: ["batch_size"],
        help: "The rows that operators work on at a time.",
        field: batch_size,
        parse: |value| parse::count(value, 1..=65_536),
    },
    setting! {
        names: ["shuffle_memory"],
        help: "How much shuffled data may stay in memory, within the limit.",
        field: shuffle_memory,
        parse: |value| parse::or_auto(value, parse::bytes),
        show: number_or_auto,
    },
    setting! {
        names: ["mapreduce.task.io.sort.mb"],
        help: "`shuffle_memory`, in MiB.",
        field: shuffle_memory,
        parse: |value| parse::or_auto(value, parse::mebibytes),
        show: mebibytes_or_auto,
    },
    setting! {
        names: ["spill_share", "mapreduce.map.sort.spill.percent"],
        help: "The share of `shuffle_memory` past which blocks go to disk.",
        field: spill_share,
        parse: parse::share,
    },
    setting! {
        names: ["spill_compression"],
        help: "How spilled blocks are compressed: none, lz4, zstd or gzip.",
        field: spill_compression,
        parse: Codec::named,
        show: |codec: &Codec| codec.name().to_owned(),
    },
    Setting {
        names: &["mapreduce.map.output.compress"],
        help: "Sets `spill_compression` to none, or to the codec below.",
        get: |settings| (settings.spill_compression != Codec::None).to_string(),
        set: switch_hadoop_compression,
    },
    Setting {
        names: &["mapreduce.map.output.compress.codec"],
        help: "A codec's name or Hadoop class. Snappy stands for lz4, and the default codec for \
            gzip.",
        get: |settings| settings.hadoop_codec.name().to_owned(),
        set: choose_hadoop_codec,
    },
    setting! {
        names: ["max_rounds"],
        help: "The most rounds that a recursive query may take.",
        field: max_rounds,
        parse: |value| parse::count(value, 1..=usize::MAX),
    },
    setting! {
        names: ["rewrites"],
        help: "Whether plans are optimised. `'except order_joins, push_filters'` leaves some \
            rewrites out. No result depends on it.",
        field: rewrites,
        parse: parse::rewrites,
    },
];

/// The settings whose defaults differ from one machine to the next.
const DEPENDING_ON_MACHINE: [&str; 3] = ["threads", "memory_limit", "temp_dir"];

fn number_or_auto(value: &Option<usize>) -> String {
    match value {
        Some(number) => number.to_string(),
        None => "auto".to_owned(),
    }
}

fn mebibytes_or_auto(bytes: &Option<usize>) -> String {
    number_or_auto(&bytes.map(|bytes| bytes >> 20))
}

fn switch_hadoop_compression(settings: &mut Settings, value: &str) -> Result<()> {
    settings.spill_compression = if parse::switch(value)? {
        settings.hadoop_codec
    } else {
        Codec::None
    };
    Ok(())
}

fn choose_hadoop_codec(settings: &mut Settings, value: &str) -> Result<()> {
    settings.hadoop_codec = Codec::named(value)?;
    if settings.spill_compression != Codec::None {
        settings.spill_compression = settings.hadoop_codec;
    }
    Ok(())
}

impl Setting {
    fn named(name: &str) -> Result<&'static Setting> {
        let lower_case = name.to_lowercase();
        let has_name = |setting: &&Setting| setting.names.contains(&lower_case.as_str());
        SETTINGS.iter().find(has_name).ok_or_else(|| {
            let known = SETTINGS.iter().map(|setting| setting.names[0]);
            planner::Error::unknown("setting", name, known).into()
        })
    }

    fn default_value(&self) -> String {
        (self.get)(&Settings::default())
    }
}

impl Settings {
    /// Changes the setting with this name. Without a value, it goes back to its default.
    pub fn set(&mut self, name: &str, value: Option<&str>) -> Result<()> {
        let setting = Setting::named(name)?;
        match value {
            Some(value) => (setting.set)(self, value.trim()),
            None => (setting.set)(self, &setting.default_value()),
        }
    }
}

/// The text of `docs/settings.md`.
pub fn reference_page() -> String {
    let mut page = String::from(
        "# Settings\n\n\
        This page is generated from the settings' declarations.\n\n\
        `SET name = value` changes a setting, `RESET name` restores it, and `SHOW SETTINGS` lists \
        them all. A size is written like `256MB`, where MB is 10^6 bytes and MiB is 2^20.\n\n\
        | Name | Default | Meaning |\n\
        |---|---|---|\n",
    );
    for setting in SETTINGS {
        let names = setting.names.join("`, `");
        let default = if DEPENDING_ON_MACHINE.contains(&setting.names[0]) {
            String::new()
        } else {
            format!("`{}`", setting.default_value())
        };
        page += &format!("| `{names}` | {default} | {} |\n", setting.help);
    }
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_can_be_reset() {
        for setting in SETTINGS {
            let mut settings = Settings::default();
            settings.set(setting.names[0], None).unwrap();
            assert_eq!((setting.get)(&settings), setting.default_value());
        }
    }

    #[test]
    fn hadoops_codec_and_its_switch_may_come_in_either_order() {
        let switch = ("mapreduce.map.output.compress", "true");
        let codec = ("mapreduce.map.output.compress.codec", "io.GzipCodec");
        for order in [[switch, codec], [codec, switch]] {
            let mut settings = Settings::default();
            for (name, value) in order {
                settings.set(name, Some(value)).unwrap();
            }
            assert_eq!(settings.spill_compression, Codec::Gzip);
        }
    }
}
