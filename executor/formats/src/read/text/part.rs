//! The files of a table, each with its layout and with the column that each of its fields belongs to.
//!
//! A column is known by its *key*: its name in the first file that has it. Files match by key and not by position, so
//! they may order their columns differently, or lack some.

use std::collections::HashMap;
use std::sync::Arc;

use mrsql_base::{Error, Result};
use mrsql_column::scan::Chunk;
use mrsql_planner::names::{make_unique, same};
use mrsql_storage::files::DataFile;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::file::{HEAD_BYTES, TextFile};
use super::format::Layout;
use super::options::TextOptions;
use super::sniff::detect_layout;

/// How many files are opened in parallel before their first lines are used and dropped.
const FILES_OPENED_TOGETHER: usize = 256;
/// How much of each file is read at first. It is enough to recognise a header.
const SHORT_HEAD_BYTES: usize = 1_024;
/// How many different headers are remembered. Each file is compared with them all.
const MAX_KNOWN_HEADERS: usize = 16;

/// One file of a table.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Part {
    /// Its index in the whole table. A task on another machine is sent only some of the parts.
    pub number: usize,
    /// Its text.
    pub file: TextFile,
    /// How that is laid out.
    pub layout: Arc<Layout>,
    /// The key of each field's column.
    pub keys: Arc<[String]>,
}

/// Finds the layout of each file.
pub(crate) fn open_parts(files: &[DataFile], options: &TextOptions) -> Result<Vec<Part>> {
    let mut opener = Opener::new(options);
    let skip = opener.skip;
    let open = |data: &DataFile| -> Result<(TextFile, Chunk)> {
        let file = TextFile::new(data, options.encoding)?;
        let head = file.first_lines(SHORT_HEAD_BYTES, skip)?;
        Ok((file, head))
    };
    for group in files.chunks(FILES_OPENED_TOGETHER) {
        let opened: Vec<_> = group.par_iter().map(open).collect();
        for outcome in opened {
            let (file, head) = outcome?;
            opener.add(file, head)?;
        }
    }
    Ok(opener.parts)
}

/// Makes parts of files in order, since a later file is read in the light of the earlier ones.
struct Opener<'a> {
    options: &'a TextOptions,
    skip: usize,
    parts: Vec<Part>,
    known_headers: Vec<KnownHeader>,
    /// Each key so far, by its form in lower case.
    keys: HashMap<String, String>,
}

/// A file that starts with these bytes has the layout of this part, which saves sniffing thousands of like files.
struct KnownHeader {
    bytes: Vec<u8>,
    part: usize,
}

impl<'a> Opener<'a> {
    fn new(options: &'a TextOptions) -> Opener<'a> {
        let declared = options.declared_names();
        Opener {
            options,
            skip: options.skip.unwrap_or(0),
            parts: vec![],
            known_headers: vec![],
            keys: declared
                .map(|name| (name.to_lowercase(), name.to_owned()))
                .collect(),
        }
    }

    fn add(&mut self, file: TextFile, short_head: Chunk) -> Result<()> {
        let number = self.parts.len();
        if let Some(twin) = self.part_with_header_of(&short_head) {
            let layout = twin.layout.clone();
            let keys = twin.keys.clone();
            self.parts.push(Part {
                number,
                file,
                layout,
                keys,
            });
            return Ok(());
        }

        let head = if short_head.ends_file {
            short_head
        } else {
            file.first_lines(HEAD_BYTES, self.skip)?
        };
        let layout = detect_layout(&file, &head, self.options, self.first_layout())?;
        if layout.has_header && self.known_headers.len() < MAX_KNOWN_HEADERS {
            let length = (layout.start - head.offset) as usize;
            let bytes = head.bytes[..length].to_vec();
            self.known_headers.push(KnownHeader {
                bytes,
                part: number,
            });
        }
        let names = field_names(&layout, self.options, &file.data.name)?;
        let keys = names.into_iter().map(|name| self.key_of(name)).collect();
        let layout = Arc::new(layout);
        self.parts.push(Part {
            number,
            file,
            layout,
            keys,
        });
        Ok(())
    }

    fn part_with_header_of(&self, head: &Chunk) -> Option<&Part> {
        for header in &self.known_headers {
            let part = &self.parts[header.part];
            let header_end = head.offset + header.bytes.len() as u64;
            if head.bytes.starts_with(&header.bytes) && part.layout.start == header_end {
                return Some(part);
            }
        }
        None
    }

    /// The layout of the first file that was not empty.
    fn first_layout(&self) -> Option<&Layout> {
        let mut layouts = self.parts.iter().map(|part| part.layout.as_ref());
        layouts.find(|layout| !layout.fields.is_empty() || layout.format.has_keys())
    }

    /// Names that differ only in letter case have one key, spelled as it was first met.
    fn key_of(&mut self, name: String) -> String {
        self.keys.entry(name.to_lowercase()).or_insert(name).clone()
    }
}

/// What a file's fields are called once the options `columns` and `names` are applied.
fn field_names(layout: &Layout, options: &TextOptions, file_name: &str) -> Result<Vec<String>> {
    let mut names: Vec<String> = layout
        .fields
        .iter()
        .map(|field| field.name.clone())
        .collect();
    let declared: Vec<&str> = options.declared_names().collect();
    if !names.is_empty() && !declared.is_empty() && matches_by_position(layout, &names, &declared) {
        if declared.len() != names.len() {
            let problem = format!(
                "it has {} columns, and {} are declared",
                names.len(),
                declared.len()
            );
            return Err(Error::data(file_name, problem));
        }
        names = declared.into_iter().map(str::to_owned).collect();
    }
    for (name, given) in names.iter_mut().zip(&options.names) {
        name.clone_from(given);
    }
    make_unique(&mut names, 2);
    Ok(names)
}

/// Whether declared columns stand for a file's fields in order, rather than for those with their names.
fn matches_by_position(layout: &Layout, names: &[String], declared: &[&str]) -> bool {
    let is_declared = |name: &String| declared.iter().any(|column| same(name, column));
    let has_own_names = layout.has_header || !layout.format.is_csv();
    if !has_own_names || !names.iter().any(is_declared) {
        return true;
    }
    // `id, pay` declared over the header `id, salary` renames a column: no name that they share has moved.
    let mut pairs = names.iter().zip(declared);
    names.len() == declared.len()
        && pairs.all(|(name, column)| same(name, column) || !is_declared(name))
}
