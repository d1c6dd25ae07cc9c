//! Joining texts: `||`, `concat`, `concat_ws` and `array_to_string`.
//!
//! Each row is [`Written`] into one buffer that all rows share, so none allocates.

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_column::Vector;
use mrsql_column::cast::cast;
use mrsql_column::typed::{Written, collect, values};
use mrsql_planner::Type;

use crate::kernel::Args;

/// `a || b`, which is NULL if either is.
pub(super) fn concat_pair(args: &Args) -> Result<ArrayRef> {
    args.map2(|a: &str, b: &str| {
        Written(move |out: &mut String| {
            out.push_str(a);
            out.push_str(b);
            Ok(())
        })
    })
}

pub(super) fn concat(args: &Args) -> Result<ArrayRef> {
    args.cast_to(&Type::Text, |args| join_arguments(args, 0, |_| Some("")))
}

/// A list stands for its elements, so it is joined first.
pub(super) fn concat_with_separator(args: &Args) -> Result<ArrayRef> {
    let separators = args.reader::<&str>(0);
    let mut values = args.values.to_vec();
    let mut types = args.types.to_vec();
    for index in 1..values.len() {
        if matches!(types[index], Type::List(_)) {
            values[index] = Vector::from(join_lists(args, index, &separators, None)?);
            types[index] = &Type::Text;
        }
    }
    let flattened = Args {
        values: &values,
        types: &types,
        ..*args
    };
    flattened.cast_to(&Type::Text, |args| join_arguments(args, 1, separators))
}

/// `array_to_string`.
pub(crate) fn join_elements(args: &Args) -> Result<ArrayRef> {
    join_lists(args, 0, args.reader_or(1, ","), Some(""))
}

/// Joins the arguments from `first` on, which are all text, skipping NULLs.
fn join_arguments<'a>(
    args: &Args,
    first: usize,
    separators: impl Fn(usize) -> Option<&'a str>,
) -> Result<ArrayRef> {
    let indexes = first..args.values.len();
    let readers: &Vec<_> = &indexes.map(|index| args.reader::<&str>(index)).collect();
    collect((0..args.rows).map(|row| {
        let separator = separators(row)?;
        Some(Written(move |out: &mut String| {
            let parts = readers.iter().filter_map(|reader| reader(row));
            push_joined(out, parts, separator);
            Ok(())
        }))
    }))
}

/// Joins the elements of each list of one argument as text, skipping NULLs. A list with nothing to
/// join gives `if_none`.
fn join_lists<'a>(
    args: &Args,
    index: usize,
    separators: impl Fn(usize) -> Option<&'a str>,
    if_none: Option<&str>,
) -> Result<ArrayRef> {
    let lists = args.lists(index)?;
    let element_type = args.types[index].element().unwrap_or(Type::Null);
    let texts = cast(&lists.elements, &element_type, &Type::Text, args.clock)?;
    let texts: &Vec<Option<&str>> = &values(&texts).collect();
    collect(lists.iter().enumerate().map(|(row, span)| {
        let separator = separators(row)?;
        let mut parts = texts[span?].iter().flatten().copied();
        let first = parts.next().or(if_none)?;
        Some(Written(move |out: &mut String| {
            push_joined(out, std::iter::once(first).chain(parts), separator);
            Ok(())
        }))
    }))
}

#[inline]
fn push_joined<'a>(out: &mut String, parts: impl Iterator<Item = &'a str>, separator: &str) {
    for (index, part) in parts.enumerate() {
        if index > 0 {
            out.push_str(separator);
        }
        out.push_str(part);
    }
}
