//! The rule that a file's name never lies about its format or its compression.
//!
//! A name makes up to two claims: `sales.csv.gz` claims gzip, and CSV inside that. An extension that means nothing to
//! us, as in `sales.dat`, claims nothing, and any contents may have it. Whatever writes a file checks both claims
//! here, before it writes anything.

use mrsql_base::{Error, Result};

use crate::compression::Compression;
use crate::file_format::FileFormat;

/// Extensions of text that belong to no one format.
const TEXT_EXTENSIONS: &[&str] = &["txt", "md", "markdown"];

/// Extensions of well-known formats and compressions that mrsql does not write. A listed format takes precedence.
const FOREIGN_EXTENSIONS: &[&str] = &[
    "7z", "arrow", "arrows", "avro", "br", "db", "doc", "docx", "duckdb", "feather", "htm", "html",
    "lz4", "lzma", "lzo", "ods", "orc", "pdf", "rar", "snappy", "sqlite", "sqlite3", "sz", "tar",
    "tgz", "xls", "xlsb", "xlsm", "xlsx", "xml", "xz", "yaml", "yml", "zip",
];

/// What a name says of a file's contents.
pub(crate) struct Claims {
    /// The extension that says what format the file has, in lower case.
    extension: Option<String>,
    /// What the whole file is compressed with.
    pub(crate) compression: Compression,
}

impl Claims {
    /// The claims of a path's last part.
    pub(crate) fn of(path: &str) -> Claims {
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        let compression = Compression::of_path(&name);
        let mut extensions = name.split('.').skip(1).collect::<Vec<_>>();
        if compression != Compression::None {
            extensions.pop();
        }
        let extension = extensions.pop().filter(|last| has_meaning(last));
        Claims {
            extension: extension.map(str::to_owned),
            compression,
        }
    }

    /// Refuses a name that asks for something that mrsql cannot write.
    pub(crate) fn refuse_foreign(&self) -> Result<()> {
        match &self.extension {
            Some(extension) if is_foreign(extension) => {
                let problem = format!("mrsql does not write .{extension} files");
                Err(Error::sql(problem).with_hint(
                    "name a .csv, .json or .parquet file; text may also end in .gz, .zst or .bz2",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Refuses the name unless it is true of a file that may have any of `extensions` and is compressed so.
    pub(crate) fn check(
        &self,
        path: &str,
        extensions: &[&str],
        compression: Compression,
    ) -> Result<()> {
        self.refuse_foreign()?;
        let claimed = self.extension.as_deref();
        let is_format_true = claimed.is_none_or(|claimed| extensions.contains(&claimed));
        let claims_nothing = claimed.is_none() && self.compression == Compression::None;
        let is_compression_true = self.compression == compression || claims_nothing;
        if is_format_true && is_compression_true {
            return Ok(());
        }
        let truth = format!(".{}{}", extensions[0], compression.extension());
        let problem = format!("\"{path}\" would hold a {truth} file, which its name does not say");
        Err(Error::sql(problem).with_hint(format!("end the name in {truth}")))
    }
}

fn has_meaning(extension: &str) -> bool {
    FileFormat::of_extension(extension).is_some()
        || TEXT_EXTENSIONS.contains(&extension)
        || FOREIGN_EXTENSIONS.contains(&extension)
}

fn is_foreign(extension: &str) -> bool {
    FOREIGN_EXTENSIONS.contains(&extension) && FileFormat::of_extension(extension).is_none()
}

/// Refuses a path whose name would lie about an uncompressed file.
///
/// `extensions` are those that are true of the contents, with the usual one first.
pub fn check_file_name(path: &str, extensions: &[&str]) -> Result<()> {
    Claims::of(path).check(path, extensions, Compression::None)
}
