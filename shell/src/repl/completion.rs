//! What Tab offers: commands, paths, tables and their columns, keywords and functions.

use std::collections::BTreeSet;
use std::fs;

use mrsql_executor::{Result, Session, is_glob, reference};
use mrsql_planner::names::quoted;

use super::commands::COMMANDS;
use super::tokens::{is_word_letter, keywords, tokens};

/// The text before the cursor that is being completed, and what could take its place.
pub struct Completion<'a> {
    pub typed: &'a str,
    pub candidates: BTreeSet<String>,
}

pub fn complete<'a>(session: &mut Session, line: &'a str, cursor: usize) -> Completion<'a> {
    let before = &line[..cursor];
    let last = tokens(before).last().unwrap_or_default();
    let word = if last.starts_with(is_word_letter) {
        last
    } else {
        ""
    };
    let mut path = last.strip_prefix('\'');
    if let Some(command) = before.strip_prefix('.') {
        match command.split_once(' ') {
            None => return among(word, COMMANDS.map(|command| command.name)),
            Some(("help", _)) => return among(word, reference::function_names(session.dialect())),
            Some((_, argument)) => path = path.or(Some(argument)),
        }
    }
    match path {
        Some(typed) if !typed.ends_with('\'') => Completion {
            typed,
            candidates: paths(typed),
        },
        _ => Completion {
            typed: word,
            candidates: words(session, word, line),
        },
    }
}

pub fn table_names(session: &mut Session) -> Result<Vec<String>> {
    let tables = session.query("SHOW TABLES")?;
    let cells = tables.cells(0..tables.len())?.concat();
    Ok(cells.into_iter().flatten().collect())
}

fn among(typed: &str, names: impl IntoIterator<Item = &'static str>) -> Completion<'_> {
    let matches = names.into_iter().filter(|name| name.starts_with(typed));
    Completion {
        typed,
        candidates: matches.map(str::to_owned).collect(),
    }
}

fn paths(typed: &str) -> BTreeSet<String> {
    let (folder, start) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let mut paths = BTreeSet::new();
    let Ok(entries) = fs::read_dir(if folder.is_empty() { "." } else { folder }) else {
        return paths;
    };
    for entry in entries.flatten() {
        let Ok(name) = entry.file_name().into_string() else {
            continue;
        };
        let is_unasked_for = name.starts_with('.') && start.is_empty();
        if name.starts_with(start) && !is_unasked_for {
            let slash = if entry.path().is_dir() { "/" } else { "" };
            paths.insert(format!("{folder}{}{slash}", name.replace('\'', "''")));
        }
    }
    paths
}

/// The user's own names that start as typed or, if there are none, the language's.
fn words(session: &mut Session, typed: &str, line: &str) -> BTreeSet<String> {
    let start = typed.to_lowercase();
    let is_typed = |word: &str| word.to_lowercase().starts_with(&start);
    let mut words = BTreeSet::new();
    for name in names_in_scope(session, line) {
        if is_typed(&name) {
            let is_plain = name.chars().all(is_word_letter);
            words.insert(if is_plain { name } else { quoted(&name) });
        }
    }
    if typed.is_empty() || !words.is_empty() {
        return words;
    }
    // Keywords follow the letter case that is typed. Functions are written in lower case only.
    let keywords = keywords().filter(|keyword| is_typed(keyword));
    if !typed.starts_with(char::is_lowercase) {
        return keywords.map(str::to_owned).collect();
    }
    words.extend(keywords.map(str::to_lowercase));
    let mut functions = reference::function_names(session.dialect());
    functions.extend(reference::table_functions());
    functions.retain(|name| is_typed(name));
    words.extend(functions.iter().map(|name| format!("{name}(")));
    words
}

/// The tables, and the columns of those tables and files that the line names.
fn names_in_scope(session: &mut Session, line: &str) -> Vec<String> {
    let tables = table_names(session).unwrap_or_default();
    let mut names = tables.clone();
    for token in tokens(line) {
        let name = token.trim_matches(['\'', '"']);
        let is_table = tables.iter().any(|table| table.eq_ignore_ascii_case(name));
        if name.contains(is_word_letter)
            && (is_table || is_stored(name))
            && let Ok(columns) = session.columns_of(name)
        {
            names.extend(columns.iter().map(|column| column.name().to_owned()));
        }
    }
    names
}

/// Whether a path is a file, a folder or a glob. A pipe is not, since reading it would wait.
fn is_stored(path: &str) -> bool {
    match fs::metadata(path) {
        Ok(found) => found.is_dir() || (found.is_file() && found.len() > 0),
        Err(_) => is_glob(path),
    }
}
