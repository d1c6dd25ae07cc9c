//! `SET key=value`. Most of Hive's and Hadoop's keys only tune their engines, and are passed over.

use mrsql_base::{Error, Result};
use mrsql_planner::syntax::Variables;

use crate::environment::Environment;

/// The keys that would change a result, each with the value under which mrsql works. A key that ends
/// with a point stands for all that start so.
const FIXED: [(&str, &str); 19] = [
    ("hive.groupby.position.alias", "true"),
    ("hive.orderby.position.alias", "true"),
    ("hive.groupby.orderby.position.alias", "true"),
    ("hive.support.quoted.identifiers", "column"),
    ("hive.variable.substitute", "true"),
    ("hive.default.nulls.last", "false"),
    ("hive.default.fileformat", "textfile"),
    (
        "hive.default.serde",
        "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
    ),
    (
        "hive.exec.default.partition.name",
        mrsql_storage::folders::NULL_FOLDER,
    ),
    ("hive.lazysimple.extended_boolean_literal", "false"),
    ("hive.transform.escape.input", "false"),
    ("hive.datetime.formatter", "datetime"),
    ("hive.create.as.acid", "false"),
    ("textinputformat.record.delimiter", "\\n"),
    ("spark.sql.ansi.enabled", "false"),
    ("spark.sql.casesensitive", "false"),
    ("spark.sql.parser.", "false"),
    ("spark.sql.legacy.", "false"),
    ("spark.sql.sources.partitionoverwritemode", "dynamic"),
];

/// Sets a key, whose name is in lower case. Any key is also a variable.
pub fn set_hive_key(
    environment: &mut Environment,
    variables: &mut Variables,
    name: &str,
    value: &str,
) -> Result<()> {
    if let Some(variable) = name.strip_prefix("hivevar:") {
        variables.insert(variable.to_owned(), value.to_owned());
        return Ok(());
    }
    let key = name.strip_prefix("hiveconf:").unwrap_or(name);
    apply(environment, key, value)?;
    variables.insert(format!("hiveconf:{key}"), value.to_owned());
    Ok(())
}

fn apply(environment: &mut Environment, key: &str, value: &str) -> Result<()> {
    let settings = &mut environment.settings;
    // Hive's word for a default puts our setting back to its own.
    let unless = |default: &str| (!value.eq_ignore_ascii_case(default)).then_some(value);
    match key {
        "hive.local.time.zone" | "spark.sql.session.timezone" => {
            settings.set("timezone", unless("local"))
        }
        "mapreduce.job.reduces" | "mapred.reduce.tasks" => settings.set("reducers", unless("0")),
        "fs.defaultfs" | "fs.default.name" => {
            environment.language.file_system = Some(value.trim_end_matches('/').to_owned());
            Ok(())
        }
        _ if let Some(setting) = key.strip_prefix("mrsql.") => settings.set(setting, Some(value)),
        _ => refuse_other_value(key, value),
    }
}

fn refuse_other_value(key: &str, value: &str) -> Result<()> {
    for (fixed_key, fixed_value) in FIXED {
        let is_meant = fixed_key == key || (fixed_key.ends_with('.') && key.starts_with(fixed_key));
        if is_meant && !value.eq_ignore_ascii_case(fixed_value) {
            return Err(Error::sql(format!(
                "{key}={value} would change results, and is not supported"
            )));
        }
    }
    Ok(())
}
