//! Records that name their own values: JSON objects, and lines of logfmt.
//!
//! Such a record is first cut as one field. [`Keys`] then takes it apart into a second set of [`Records`], with a field
//! for each key that is wanted, and from there on it is read like any other format. A nested object is taken apart in
//! the same way.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use mrsql_column::json;
use mrsql_planner::names::same;

use super::cells::{Cells, Records, span_of};
use super::logs::logfmt;
use super::token::Syntax;

/// Gives each key and raw value of a record, or says why it is none.
#[inline]
pub(crate) fn for_each_member<'a>(
    record: &'a str,
    syntax: Syntax,
    mut visit: impl FnMut(Cow<'a, str>, &'a str),
) -> Result<(), String> {
    if syntax == Syntax::Json {
        let outcome = json::for_each_member(record, &mut visit);
        return outcome.map_err(|reason| format!("it is not a JSON object: {reason}"));
    }
    for pair in logfmt::pairs(record)? {
        // A key that stands alone is its own value, so that it is not lost.
        visit(pair.key.into(), pair.value.unwrap_or(pair.key));
    }
    Ok(())
}

/// The keys that are known, and where their values go.
pub(crate) struct Keys<'a> {
    /// In the order in which they were first seen or declared.
    known: Vec<Key<'a>>,
    /// The index in `known` of each name.
    indices: HashMap<&'a str, usize, foldhash::fast::RandomState>,
    /// How many of them are wanted.
    fields: usize,
    /// Declared names match in any letter case. Keys that were found are told apart by it.
    are_declared: bool,
}

struct Key<'a> {
    name: &'a str,
    /// The field that its values go to, if they are wanted.
    field: Option<usize>,
}

/// What is amiss in a row.
pub(crate) enum Surprise {
    /// It cannot be parsed, for this reason.
    Malformed(String),
    /// It has a key that was not in the sample.
    NewKey,
}

impl<'a> Keys<'a> {
    /// `is_wanted` is asked about each name by its index.
    pub fn new(
        names: impl Iterator<Item = &'a str>,
        is_wanted: impl Fn(usize) -> bool,
        are_declared: bool,
    ) -> Keys<'a> {
        let mut keys = Keys {
            known: vec![],
            indices: HashMap::default(),
            fields: 0,
            are_declared,
        };
        for (index, name) in names.enumerate() {
            let mut field = None;
            if is_wanted(index) {
                field = Some(keys.fields);
                keys.fields += 1;
            }
            keys.known.push(Key { name, field });
            keys.indices.insert(name, index);
        }
        keys
    }

    /// Fills `members` with a record for each cell, whose fields are the wanted values in the order of their keys.
    /// `report` is told of each row that is amiss.
    pub fn cut(
        &self,
        cells: &Cells,
        members: &mut Records,
        mut report: impl FnMut(usize, Surprise),
    ) {
        members.reset(self.fields);
        let text = cells.text.as_str();
        for row in 0..cells.rows {
            members.push(0..0);
            let record = match cells.raw(row) {
                None | Some("null") => continue,
                Some(record) => record,
            };
            let mut expected = 0;
            let mut has_new_key = false;
            let outcome = for_each_member(
                record,
                cells.syntax,
                #[inline(always)]
                |name, value| match self.index_of(&name, expected) {
                    Some(index) => {
                        if let Some(field) = self.known[index].field {
                            members.set(field, span_of(value, text));
                        }
                        expected = index + 1;
                    }
                    None if self.are_declared => {
                        self.set_in_any_case(&name, span_of(value, text), members)
                    }
                    None => has_new_key = true,
                },
            );
            match outcome {
                Err(problem) => report(row, Surprise::Malformed(problem)),
                Ok(()) if has_new_key => report(row, Surprise::NewKey),
                Ok(()) => {}
            }
        }
    }

    /// Most records have their keys in one order, so the `expected` one is tried before any is hashed.
    #[inline(always)]
    fn index_of(&self, name: &str, expected: usize) -> Option<usize> {
        // Keys are short, and a loop compares them sooner than a call to `memcmp` does.
        if let Some(key) = self.known.get(expected)
            && key.name.len() == name.len()
            && key.name.bytes().zip(name.bytes()).all(|(a, b)| a == b)
        {
            return Some(expected);
        }
        self.indices.get(name).copied()
    }

    /// A key that is spelled just as declared wins over one in another letter case, whichever comes first.
    #[inline(never)]
    fn set_in_any_case(&self, name: &str, value: Range<usize>, members: &mut Records) {
        let mut alike = self.known.iter().filter(|key| same(key.name, name));
        if let Some(field) = alike.find_map(|key| key.field)
            && !members.is_set(field)
        {
            members.set(field, value);
        }
    }
}
