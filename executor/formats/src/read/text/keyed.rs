//! Records that name their own values: JSON objects, and lines of logfmt.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use mrsql_column::json;
use mrsql_planner::names::same;

use super::cells::{Cells, Records, Syntax, span_of};
use super::logs::pairs;

/// Gives each key and value of a record, or says why it is none.
#[inline]
pub fn for_each_member<'a>(
    record: &'a str,
    syntax: Syntax,
    mut each: impl FnMut(Cow<'a, str>, &'a str),
) -> Result<(), String> {
    if syntax != Syntax::Json {
        // A key that stands alone is its own value, so that it is not lost.
        return pairs(record).map(|pairs| {
            pairs
                .into_iter()
                .for_each(|(key, value)| each(key.into(), value.unwrap_or(key)))
        });
    }
    json::for_each_member(record, &mut each)
        .map_err(|reason| format!("it is not a JSON object: {reason}"))
}

/// The keys that are known, and for each the field that its values go to, if they are wanted.
pub struct Keys<'a> {
    in_order: Vec<(&'a str, Option<usize>)>,
    positions: HashMap<&'a str, usize, foldhash::fast::RandomState>,
    fields: usize,
    /// Declared names match in any letter case. Keys that were found are told apart by it.
    are_declared: bool,
}

/// What is amiss in a row.
pub enum Surprise {
    Malformed(String),
    NewKey,
}

impl<'a> Keys<'a> {
    pub fn new(keys: impl Iterator<Item = (&'a str, bool)>, are_declared: bool) -> Keys<'a> {
        let mut fields = 0..;
        let in_order: Vec<_> = keys
            .map(|(key, is_wanted)| (key, if is_wanted { fields.next() } else { None }))
            .collect();
        Keys {
            positions: in_order
                .iter()
                .enumerate()
                .map(|(at, (key, _))| (*key, at))
                .collect(),
            in_order,
            are_declared,
            fields: fields.start,
        }
    }

    /// A key that is spelled just as declared comes first.
    #[inline(never)]
    fn set_in_any_case(&self, key: &str, value: Range<usize>, records: &mut Records) {
        let field = self
            .in_order
            .iter()
            .find_map(|(known, field)| field.filter(|_| same(known, key)));
        if let Some(field) = field.filter(|field| !records.is_set(*field)) {
            records.set(field, value);
        }
    }

    /// The wanted values of each cell's record, as fields in the order of their keys.
    pub fn cut(
        &self,
        cells: &Cells,
        records: &mut Records,
        mut surprised: impl FnMut(usize, Surprise),
    ) {
        records.reset(self.fields);
        let text = cells.text.as_str();
        for row in 0..cells.rows {
            records.push(0..0);
            let Some(record) = cells.raw(row).filter(|record| *record != "null") else {
                continue;
            };
            // Most records have their keys in one order, so the next one is tried before any is looked up.
            let (mut next, mut has_new_key) = (0, false);
            let outcome = for_each_member(
                record,
                cells.syntax,
                #[inline(always)]
                |key, value| {
                    let is_next = self.in_order.get(next).is_some_and(|(known, _)| {
                        known.len() == key.len()
                            && known.bytes().zip(key.bytes()).all(|(a, b)| a == b)
                    });
                    match if is_next {
                        Some(next)
                    } else {
                        self.positions.get(&*key).copied()
                    } {
                        Some(at) => {
                            self.in_order[at]
                                .1
                                .into_iter()
                                .for_each(|field| records.set(field, span_of(value, text)));
                            next = at + 1;
                        }
                        None if self.are_declared => {
                            self.set_in_any_case(&key, span_of(value, text), records)
                        }
                        None => has_new_key = true,
                    }
                },
            );
            match outcome {
                Err(problem) => surprised(row, Surprise::Malformed(problem)),
                Ok(()) if has_new_key => surprised(row, Surprise::NewKey),
                Ok(()) => {}
            }
        }
    }
}
