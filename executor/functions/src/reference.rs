//! The function reference, made from the declarations.
//!
//! [`entries`] serves `SHOW FUNCTIONS` and the shell's help, and [`reference_page`] the manual.

use crate::builtin::{FAMILIES, Family};
use crate::declaration::Declaration;
use crate::registry::overloads;

const INTRODUCTION: &str = "# Functions\n\n\
    This page is generated from the functions' declarations, and its examples run as tests.\n\n\
    In a signature, `?` marks an optional parameter and `...` a repeated one. A capital letter \
    stands for any one type, and `decimal` for any integer or decimal. Unless its line says \
    otherwise, a function of NULL is NULL and an aggregate skips NULLs. Positions count from 1.\n\n\
    The examples of aggregates and window functions read the table `t(k, x)`, whose rows are \
    `('a', 1), ('b', 2), ('c', 2), ('d', 7)`. A window function's results are shown for all four \
    rows.\n";

const TABLE_HEADER: &str = "| Function | Meaning | Example | Result |\n|---|---|---|---|\n";

/// What the manual says of one function.
pub struct Entry {
    /// The heading that it stands under, such as `Text`.
    pub family: &'static str,
    /// Its main name.
    pub name: &'static str,
    /// Its other names.
    pub aliases: Vec<&'static str>,
    /// Each overload, such as `upper(s text) -> text`.
    pub signatures: Vec<String>,
    /// What it does, in a sentence or two.
    pub help: &'static str,
    /// An expression, which may be followed by a `FROM` clause.
    pub example: &'static str,
    /// What the example gives, as text.
    pub result: &'static str,
}

impl Entry {
    /// `None` for a declaration without help: a further overload, or a building block.
    fn new(family: &Family, declaration: &Declaration) -> Option<Entry> {
        let help = declaration.help?;
        let name = declaration.signature.name();
        let signatures = overloads(name)
            .iter()
            .map(|(_, signature)| format!("{name}{}", signature.shape()))
            .collect();
        Some(Entry {
            family: family.title,
            name,
            aliases: declaration.signature.names().skip(1).collect(),
            signatures,
            help: help.line,
            example: help.example,
            result: help.result,
        })
    }

    fn table_row(&self) -> String {
        let signatures = joined_code(&self.signatures, "<br>");
        let mut meaning = escape_bars(self.help);
        if !self.aliases.is_empty() {
            meaning += &format!(" Also {}.", joined_code(&self.aliases, ", "));
        }
        let example = code(self.example);
        let result = code(self.result);
        format!("| {signatures} | {meaning} | {example} | {result} |\n")
    }
}

/// Every documented function, family by family.
pub fn entries() -> impl Iterator<Item = Entry> {
    FAMILIES.iter().flat_map(entries_of)
}

fn entries_of(family: &Family) -> impl Iterator<Item = Entry> {
    let declarations = family.functions.iter();
    declarations.filter_map(|declaration| Entry::new(family, declaration))
}

/// The text of `docs/functions.md`.
pub fn reference_page() -> String {
    let mut page = INTRODUCTION.to_owned();
    for family in &FAMILIES {
        page += &format!("\n## {}\n\n{TABLE_HEADER}", family.title);
        for entry in entries_of(family) {
            page += &entry.table_row();
        }
    }
    page
}

/// A bar would end the cell of a Markdown table, even inside code.
fn escape_bars(text: &str) -> String {
    text.replace('|', "\\|")
}

fn code(text: &str) -> String {
    format!("`{}`", escape_bars(text))
}

fn joined_code(texts: &[impl AsRef<str>], separator: &str) -> String {
    let spans: Vec<String> = texts.iter().map(|text| code(text.as_ref())).collect();
    spans.join(separator)
}
