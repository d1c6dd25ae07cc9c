//! Conversions from text. Text that spells no value of the type becomes NULL.
//!
//! A list, a map or a struct is converted in two steps. Here it is only taken apart, into a
//! nested column whose elements or fields are still text. Those are then cast like any others.

use std::borrow::Cow;

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_planner::{Type, names};

use super::numbers::{by_way_of_digits, by_way_of_double};
use super::rows::each;
use crate::json;
use crate::layout::labelled;
use crate::nested::{self, Shape};
use crate::parse::{self, DayOrder, nested as syntax};
use crate::typed::{List, collect, values};

/// Converts to any type that is not nested.
pub(super) fn parse_scalars(column: &ArrayRef, to: &Type, clock: &Clock) -> Result<ArrayRef> {
    let moment = |text: &str| parse::moment(text.trim(), DayOrder::Unknown);
    match to {
        Type::Boolean => each(column, |text: &str| parse::boolean(text.trim())),
        Type::Float | Type::Double => {
            by_way_of_double(column, to, |text: &str| parse::double(text.trim()))
        }
        Type::Binary => each(column, parse::binary),
        Type::Date => each(column, |text| Some(moment(text)?.days)),
        Type::Time => each(column, |text: &str| {
            parse::time_of_day(text.trim()).or_else(|| moment(text)?.time)
        }),
        Type::Timestamp => each(column, |text| moment(text)?.local()),
        Type::TimestampTz => each(column, |text| moment(text)?.instant(clock)),
        Type::Interval => {
            let packed = each(column, |text: &str| parse::interval(text.trim()))?;
            Ok(labelled(packed, to))
        }
        // Most numerals are plain integers, which the standard library reads more quickly.
        _ => by_way_of_digits(column, to, |text: &str| match text.parse::<i64>() {
            Ok(integer) if to.scale() == 0 => Some(integer.into()),
            _ => parse::decimal(text.trim(), to.scale()),
        }),
    }
}

/// An element, key or value without its quotes. `None` is NULL.
type Item<'a> = Option<Cow<'a, str>>;

/// One `key: value` or `key=value` between braces.
struct Entry<'a> {
    key: Item<'a>,
    value: Item<'a>,
}

/// Takes `[a, b]` apart, into lists of text that is to be cast to `element`.
pub(super) fn split_lists<'a>(column: &'a ArrayRef, element: &Type) -> Result<ArrayRef> {
    let elements_of = |text: &'a str| -> Option<Vec<Item<'a>>> {
        if *element == Type::Json {
            // A JSON string keeps its quotes, and `null` is a value.
            let as_item = |element: json::Result<&'a str>| Some(Some(element.ok()?.into()));
            return json::elements(text).map(as_item).collect();
        }
        let items = syntax::items(text, '[', ']')?;
        Some(items.into_iter().map(syntax::unquoted).collect())
    };
    each(column, |text| elements_of(text).map(List))
}

/// Takes `{a=1, b=2}` apart, into maps from text to text. No key may be NULL.
pub(super) fn split_maps(column: &ArrayRef) -> Result<ArrayRef> {
    let has_all_keys = |entries: &Vec<Entry>| entries.iter().all(|entry| entry.key.is_some());
    let mut shape = Shape::new(column.len());
    let mut all_entries = vec![];
    for text in values::<&str>(column) {
        match text.and_then(entries_of).filter(has_all_keys) {
            Some(entries) => {
                shape.push(entries.len())?;
                all_entries.extend(entries);
            }
            None => shape.push_null(),
        }
    }
    let keys = collect(all_entries.iter().map(|entry| entry.key.as_deref()))?;
    let values = collect(all_entries.iter().map(|entry| entry.value.as_deref()))?;
    Ok(shape.around(nested::structure(vec![keys, values], None)))
}

/// Takes `{'a': 1, 'b': 2}` apart, into structs with a text for each of these fields. A field
/// that a row does not name is NULL there.
pub(super) fn split_structs(column: &ArrayRef, fields: &[(String, Type)]) -> Result<ArrayRef> {
    let rows: Vec<Option<Vec<Entry>>> = values::<&str>(column)
        .map(|text| entries_of(text?))
        .collect();
    let mut columns = Vec::with_capacity(fields.len());
    for (name, _) in fields {
        let texts = rows.iter().map(|row| value_named(row.as_ref()?, name));
        columns.push(collect(texts)?);
    }
    let nulls: NullBuffer = rows.iter().map(Option::is_some).collect();
    Ok(nested::structure(columns, Some(nulls)))
}

fn entries_of(text: &str) -> Option<Vec<Entry<'_>>> {
    let mut entries = vec![];
    for item in syntax::items(text, '{', '}')? {
        let (key, value) = syntax::split_once(item, b":=")?;
        entries.push(Entry {
            key: syntax::unquoted(key),
            value: syntax::unquoted(value),
        });
    }
    Some(entries)
}

fn value_named<'a>(entries: &'a [Entry], name: &str) -> Option<&'a str> {
    let has_name = |entry: &&Entry| entry.key.as_ref().is_some_and(|key| names::same(key, name));
    entries.iter().find(has_name)?.value.as_deref()
}
