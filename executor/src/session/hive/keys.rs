//! `SET key=value`. Most of Hive's and Hadoop's keys only tune their engines, and are passed over.

use mrsql_base::{Error, Result};

use crate::session::State;

/// The keys that would change a result, each with the value under which mrsql works. One that ends with a point stands
/// for all that start so.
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

impl State {
    /// Any key is also a variable. The name is in lower case.
    pub fn set_hive_key(&mut self, name: &str, value: &str) -> Result<()> {
        if let Some(variable) = name.strip_prefix("hivevar:") {
            self.variables.insert(variable.to_owned(), value.to_owned());
            return Ok(());
        }
        let name = name.strip_prefix("hiveconf:").unwrap_or(name);
        let fixed = FIXED
            .iter()
            .find(|(key, _)| *key == name || (key.ends_with('.') && name.starts_with(key)));
        match name {
            "hive.local.time.zone" | "spark.sql.session.timezone" => {
                self.settings.set(
                    "timezone",
                    Some(value).filter(|zone| !zone.eq_ignore_ascii_case("local")),
                )?;
            }
            "mapreduce.job.reduces" | "mapred.reduce.tasks" => self
                .settings
                .set("reducers", Some(value).filter(|count| *count != "0"))?,
            "fs.defaultfs" | "fs.default.name" => {
                self.language.file_system = Some(value.trim_end_matches('/').to_owned())
            }
            _ if let Some(own) = name.strip_prefix("mrsql.") => {
                self.settings.set(own, Some(value))?
            }
            _ if fixed.is_some_and(|(_, kept)| !value.eq_ignore_ascii_case(kept)) => {
                return Err(Error::sql(format!(
                    "{name}={value} would change results, and is not supported"
                )));
            }
            _ => {}
        }
        self.variables
            .insert(format!("hiveconf:{name}"), value.to_owned());
        Ok(())
    }
}
