//! Rows to files. [`ordered`] puts a stage's rows in order and has its tasks encode them; [`parts`] appends what they
//! encode to staged files; `mrsql-storage` publishes those.

mod folder_name;
mod ordered;
mod parquet;
mod parts;
mod text;
mod writing;

use mrsql_base::{Error, Result};
use mrsql_planner::Value;
use serde::{Deserialize, Serialize};

use crate::file_format::{Compression, FileFormat};
use crate::hive_serde::Serde;
use crate::options::Options;

pub use folder_name::folder_name;
pub use ordered::OrderedWriter;
pub use parts::{Encoder, PartFiles};
pub use text::{TextEncoder, TextFormat};
pub use writing::Writing;

/// Names that promise a format which CSV text is not.
const FOREIGN_EXTENSIONS: [&str; 12] = [
    "xlsx", "xls", "ods", "orc", "avro", "arrow", "feather", "db", "duckdb", "zip", "xz", "lz4",
];

#[derive(Clone, Serialize, Deserialize)]
pub enum Encoding {
    Text(TextFormat, Compression),
    Parquet { codec: String, group_rows: usize },
}

impl Encoding {
    /// Without a format among the options, `path` and then `usual` choose one.
    pub fn new(path: &str, usual: FileFormat, options: &mut Options) -> Result<Encoding> {
        if let Some(serde) = Serde::new(options)? {
            return match serde.pattern() {
                Some(_) => Err(Error::sql(
                    "a table with RegexSerDe can be read, but not written",
                )),
                None => Ok(Encoding::Text(TextFormat::Hive(serde), Compression::None)),
            };
        }
        let named = options
            .text("format")?
            .map(|name| FileFormat::named(&name))
            .transpose()?;
        let extension = path
            .rsplit_once('.')
            .map_or(String::new(), |(_, extension)| extension.to_lowercase());
        if named.is_none() && FOREIGN_EXTENSIONS.contains(&extension.as_str()) {
            return Err(
                Error::sql(format!("mrsql does not write .{extension} files"))
                    .with_hint("name a .csv, .json or .parquet file"),
            );
        }
        let (format, compression) = (
            named.or(FileFormat::of_path(path)).unwrap_or(usual),
            options.text("compression|codec")?,
        );
        if format == FileFormat::Parquet {
            let group_rows = options.count("row_group_size")?.unwrap_or(122_880).max(1);
            let codec = compression.unwrap_or("snappy".to_owned());
            return parquet::codec(&codec).map(|_| Encoding::Parquet { codec, group_rows });
        }
        let compression = compression.map_or(Ok(Compression::of_path(path)), |name| {
            Compression::named(&name)
        })?;
        if format == FileFormat::Json {
            return Ok(Encoding::Text(
                TextFormat::Json {
                    array: options.switch("array")?.unwrap_or(false),
                },
                compression,
            ));
        }
        let is_plain = matches!(
            format,
            FileFormat::HiveText | FileFormat::Lines | FileFormat::Log
        );
        let usual_delimiter = match format {
            FileFormat::Csv => b',',
            FileFormat::Tsv => b'\t',
            _ => 1,
        };
        let delimiter = options
            .mark("delim|sep|delimiter|separator")?
            .flatten()
            .unwrap_or(usual_delimiter);
        let quote = options
            .mark("quote")?
            .unwrap_or((!is_plain).then_some(b'"'));
        let null = options.take("nullstr|null", "text", |value, _| match value {
            Value::List(several) => several.first()?.as_text().map(str::to_owned),
            one => one.as_text().map(str::to_owned),
        })?;
        let null = null.unwrap_or(
            if format == FileFormat::HiveText {
                "\\N"
            } else {
                ""
            }
            .to_owned(),
        );
        if quote == Some(delimiter)
            || null
                .bytes()
                .any(|byte| [Some(delimiter), quote, Some(b'\n')].contains(&Some(byte)))
        {
            return Err(Error::sql(
                "the delimiter, the quote and the text for NULL must all differ",
            ));
        }
        let header = options.switch("header")?.unwrap_or(!is_plain);
        Ok(Encoding::Text(
            TextFormat::Delimited {
                delimiter,
                quote,
                null,
                header,
            },
            compression,
        ))
    }

    pub fn extension(&self) -> String {
        match self {
            Encoding::Parquet { .. } => ".parquet".to_owned(),
            Encoding::Text(format, compression) => {
                format.extension().to_owned() + compression.extension()
            }
        }
    }
}
