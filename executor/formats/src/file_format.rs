//! What a file's name and first bytes say of its contents.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::ZlibDecoder;
use mrsql_base::Result;
use mrsql_planner as planner;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileFormat {
    Csv,
    Tsv,
    /// Hive's delimited text: Ctrl-A between fields, `\N` for NULL, and no header.
    HiveText,
    Json,
    Parquet,
    Lines,
    Log,
}

const FORMATS: [(&str, FileFormat); 11] = [
    ("csv", FileFormat::Csv),
    ("tsv", FileFormat::Tsv),
    ("tab", FileFormat::Tsv),
    ("textfile", FileFormat::HiveText),
    ("json", FileFormat::Json),
    ("jsonl", FileFormat::Json),
    ("ndjson", FileFormat::Json),
    ("jsonfile", FileFormat::Json),
    ("parquet", FileFormat::Parquet),
    ("lines", FileFormat::Lines),
    ("log", FileFormat::Log),
];

impl FileFormat {
    pub fn named(name: &str) -> Result<FileFormat> {
        let unknown =
            || planner::Error::unknown("format", name, FORMATS.map(|(name, _)| name)).into();
        FORMATS
            .iter()
            .find(|(known, _)| name.eq_ignore_ascii_case(known))
            .map(|(_, format)| *format)
            .ok_or_else(unknown)
    }

    /// By the last extension that names one, so that `access.log.2.gz` is a log.
    pub fn of_path(path: &str) -> Option<FileFormat> {
        let extensions = path.rsplit('/').next()?.split('.').skip(1);
        extensions
            .filter_map(|extension| FileFormat::named(extension.split('-').next()?).ok())
            .last()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
    Bzip2,
    /// Hadoop's default.
    Zlib,
}

const COMPRESSIONS: [(Compression, &str, &str); 5] = [
    (Compression::None, "none", ""),
    (Compression::Gzip, "gzip", ".gz"),
    (Compression::Zstd, "zstd", ".zst"),
    (Compression::Bzip2, "bzip2", ".bz2"),
    (Compression::Zlib, "deflate", ".deflate"),
];

impl Compression {
    pub fn named(name: &str) -> Result<Compression> {
        let name = name.to_lowercase().replace("uncompressed", "none");
        let unknown = || {
            planner::Error::unknown("compression", &name, COMPRESSIONS.map(|known| known.1)).into()
        };
        COMPRESSIONS
            .iter()
            .find(|known| known.1 == name)
            .map(|known| known.0)
            .ok_or_else(unknown)
    }

    pub fn extension(self) -> &'static str {
        COMPRESSIONS[self as usize].2
    }

    pub fn of_path(path: &str) -> Compression {
        COMPRESSIONS
            .iter()
            .rfind(|known| path.to_lowercase().ends_with(known.2))
            .map_or(Compression::None, |known| known.0)
    }

    /// By a file's first bytes, unless those could as well be text.
    pub fn of_file(name: &str, head: &[u8]) -> Compression {
        match head {
            [0x78, ..] if Compression::of_path(name) == Compression::Zlib => Compression::Zlib,
            [0x1f, 0x8b, ..] => Compression::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Compression::Zstd,
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] | [b'B', b'Z', b'h', _, 0x17, 0x72, ..] => {
                Compression::Bzip2
            }
            _ => Compression::None,
        }
    }

    /// Reads every member or frame, and checks each one's checksum.
    pub fn decoder(self, stored: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
        let buffered = |stored| BufReader::with_capacity(1 << 17, stored);
        Ok(match self {
            Compression::None => Box::new(stored),
            Compression::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(buffered(stored))),
            Compression::Zlib => Box::new(ZlibStreams(Some(ZlibDecoder::new(buffered(stored))))),
            Compression::Zstd => Box::new(zstd::Decoder::with_buffer(buffered(stored))?),
            Compression::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(buffered(stored))),
        })
    }

    /// One whole member or frame. Several of these, one after the other, make a valid file.
    pub fn compress(self, plain: Vec<u8>) -> io::Result<Vec<u8>> {
        let mut stored = vec![];
        match self {
            Compression::None => return Ok(plain),
            Compression::Gzip => {
                flate2::bufread::GzEncoder::new(&*plain, flate2::Compression::new(4))
                    .read_to_end(&mut stored)?
            }
            Compression::Zlib => {
                flate2::bufread::ZlibEncoder::new(&*plain, flate2::Compression::new(4))
                    .read_to_end(&mut stored)?
            }
            Compression::Bzip2 => {
                bzip2::bufread::BzEncoder::new(&*plain, bzip2::Compression::default())
                    .read_to_end(&mut stored)?
            }
            Compression::Zstd => {
                let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
                compressor.include_checksum(true)?;
                return compressor.compress(&plain);
            }
        };
        Ok(stored)
    }
}

/// Reads one zlib stream after another, as Hadoop does.
struct ZlibStreams<R>(Option<ZlibDecoder<R>>);

impl<R: BufRead> Read for ZlibStreams<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = &mut self.0 {
            match stream.read(buffer)? {
                0 if !buffer.is_empty() && !stream.get_mut().fill_buf()?.is_empty() => {
                    self.0 = self
                        .0
                        .take()
                        .map(|ended| ZlibDecoder::new(ended.into_inner()));
                }
                count => return Ok(count),
            }
        }
        Ok(0)
    }
}
