//! Chooses how rows are written, from a path and the user's options.

use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_planner::{Column, Expr};
use serde::{Deserialize, Serialize};

use crate::compression::Compression;
use crate::file_format::FileFormat;
use crate::file_name::Claims;
use crate::options::Options;
use crate::write::encoder::Encoder;

/// A format with its options. It is plain data, so a task on any machine can make the same encoder from it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Encoding {
    format: FileFormat,
    options: Options,
    /// The extensions that are true of the files, with the usual one first.
    extensions: Vec<String>,
    /// What each whole file is compressed with.
    compression: Compression,
}

impl Encoding {
    /// The encoding of the one file at `path`, whose name must be true of it.
    ///
    /// What the options leave open is taken from the name, and CSV is the last resort. The options that the format
    /// knows are taken out of `options`.
    pub fn of_file(path: &str, options: &mut Options) -> Result<Encoding> {
        let claims = Claims::of(path);
        claims.refuse_foreign()?;
        let encoding = Encoding::new(path, FileFormat::CSV, options)?;
        let extensions: Vec<&str> = encoding.extensions.iter().map(String::as_str).collect();
        claims.check(path, &extensions, encoding.compression)?;
        Ok(encoding)
    }

    /// The encoding of the files in the folder at `path`, which get their names from [`Encoding::extension`].
    ///
    /// What the options leave open is taken from the folder's name, as in `sales.parquet`, and then from `usual`.
    pub fn of_folder(path: &str, usual: FileFormat, options: &mut Options) -> Result<Encoding> {
        if !options.has("format") {
            Claims::of(path).refuse_foreign()?;
        }
        Encoding::new(path, usual, options)
    }

    fn new(path: &str, usual: FileFormat, options: &mut Options) -> Result<Encoding> {
        let format = match options.text("format")? {
            _ if options.has("serde") => FileFormat::HIVE_TEXT,
            Some(name) => FileFormat::named(&name)?,
            None => FileFormat::of_path(path).unwrap_or(usual),
        };
        let claimed = Compression::of_path(path);
        if claimed != Compression::None {
            options.set_default("compression", Expr::text(claimed.name()));
        }
        let saved_options = options.clone();

        // An encoder of no columns checks the options before the query is even bound.
        let clock = Clock::default();
        let trial = format.encoder(options, &[], &clock)?;
        Ok(Encoding {
            format,
            options: saved_options,
            extensions: trial.extensions().into_iter().map(str::to_owned).collect(),
            compression: trial.compression(),
        })
    }

    /// The ending of a file's name, such as `.csv.gz`.
    pub fn extension(&self) -> String {
        format!(".{}{}", self.extensions[0], self.compression.extension())
    }

    /// An encoder for rows of these columns. It fails if the format cannot hold one of their types.
    pub fn encoder<'a>(
        &self,
        columns: &'a [Column],
        clock: &'a Clock,
    ) -> Result<Box<dyn Encoder + 'a>> {
        let mut options = self.options.clone();
        self.format.encoder(&mut options, columns, clock)
    }
}
