//! The function reference, made from the declarations.

use std::fmt::Write;

use super::{FAMILIES, overloads};

/// What the manual says of one function.
pub struct Entry {
    pub family: &'static str,
    pub name: &'static str,
    pub aliases: Vec<&'static str>,
    /// Each overload, such as `upper(s text) -> text`.
    pub signatures: Vec<String>,
    pub help: &'static str,
    /// An expression, which may be followed by a `FROM` clause.
    pub example: &'static str,
    pub result: &'static str,
}

pub fn entries() -> impl Iterator<Item = Entry> {
    let declarations = FAMILIES
        .iter()
        .flat_map(|(family, all)| all.iter().map(move |declaration| (*family, declaration)));
    declarations.filter_map(|(family, declaration)| {
        let (help, name) = (declaration.help?, declaration.signature.name());
        let signatures = overloads(name)
            .iter()
            .map(|(_, signature)| format!("{name}{}", signature.shape()))
            .collect();
        let aliases = declaration.signature.names().skip(1).collect();
        Some(Entry {
            family,
            name,
            aliases,
            signatures,
            help: help.line,
            example: help.example,
            result: help.result,
        })
    })
}

/// The text of `docs/functions.md`.
pub fn reference_page() -> String {
    let mut page = "# Functions\n\n\
        This page is generated from the functions' declarations, and its examples run as tests.\n\n\
        In a signature, `?` marks an optional parameter and `...` a repeated one. A capital letter stands for any one \
        type, and `decimal` for any integer or decimal. Unless its line says otherwise, a function of NULL is NULL and \
        an aggregate skips NULLs. Positions count from 1.\n\n\
        The examples of aggregates and window functions read the table `t(k, x)`, whose rows are \
        `('a', 1), ('b', 2), ('c', 2), ('d', 7)`. A window function's results are shown for all four rows.\n"
        .to_owned();
    let code = |text: &str| format!("`{}`", text.replace('|', "\\|"));
    let mut family = "";
    for entry in entries() {
        if std::mem::replace(&mut family, entry.family) != entry.family {
            let _ = write!(
                page,
                "\n## {family}\n\n| Function | Meaning | Example | Result |\n|---|---|---|---|\n"
            );
        }
        let signatures: Vec<String> = entry
            .signatures
            .iter()
            .map(|signature| code(signature))
            .collect();
        let aliases: Vec<String> = entry.aliases.iter().map(|alias| code(alias)).collect();
        let also = if aliases.is_empty() {
            String::new()
        } else {
            format!(" Also {}.", aliases.join(", "))
        };
        let (help, example, result) = (
            entry.help.replace('|', "\\|"),
            code(entry.example),
            code(entry.result),
        );
        let _ = writeln!(
            page,
            "| {} | {help}{also} | {example} | {result} |",
            signatures.join("<br>")
        );
    }
    page
}
