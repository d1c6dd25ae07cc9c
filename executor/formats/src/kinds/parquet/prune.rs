//! Rules out rows by what a file says of them, without reading them.
//!
//! A condition such as `id = 7` or `day < '2024-06-03'` becomes a [`Requirement`]: spans that a passing value must be
//! in. Three things may then show that some rows have no such value, from the cheapest to consult to the dearest:
//!
//! 1. the bounds of a row group, which are in the footer;
//! 2. a row group's Bloom filter, if the condition asks for particular values;
//! 3. the bounds of each page, which are in the page index.
//!
//! Whatever is missing or damaged rules nothing out. The rows that are left are still tested one by one.

use std::ops::Range;

use mrsql_column::scan::Scan;
use mrsql_planner::expr::{Comparison, Op};
use mrsql_planner::{Column, Expr, Layout, Value};
use parquet::basic::Type as Physical;
use parquet::bloom_filter::Sbbf;
use parquet::file::metadata::{PageIndexPolicy, ParquetMetaData, ParquetMetaDataReader};

use super::bounds::{BoundedField, Span};
use super::bytes::ParquetBytes;
use super::file::{ParquetFile, guarded};
use crate::read::typed_files::Origin;

/// Skipping fewer rows than this costs more than reading them.
const SHORTEST_SKIP: u64 = 16_384;

/// A longer `IN` list takes too long to compare with every page, and seldom rules one out.
const MOST_VALUES_TESTED: usize = 100;

/// Ranges of rows, each within one row group, outside which no row passes the scan's conditions.
pub(super) fn candidate_rows(
    file: &ParquetFile,
    scan: &Scan,
    origins: &[Origin],
) -> Vec<Range<u64>> {
    let requirements = requirements(file, scan, origins);
    let mut groups: Vec<usize> = (0..file.groups().len()).collect();
    for requirement in &requirements {
        if let Some(bounds) = requirement.field.of_groups() {
            groups.retain(|group| requirement.may_be_met(&bounds[*group]));
        }
        groups.retain(|group| !requirement.fails_bloom_filter(file, *group));
    }

    let page_index = read_page_index(file, &requirements, &groups);
    let mut candidates = vec![];
    for group in groups {
        let mut failing = vec![];
        if let Some(page_index) = &page_index {
            for requirement in &requirements {
                let pages = requirement.failing_pages(file, page_index, group);
                failing.extend(pages.unwrap_or_default());
            }
        }
        candidates.extend(without_long_gaps(file.rows_of_group(group), failing));
    }
    candidates
}

/// A row can pass only if its value in the field is within one of the spans.
struct Requirement<'a> {
    field: BoundedField<'a>,
    is_integer: bool,
    spans: Vec<Span>,
}

/// What the scan's conditions and runtime filters require of the file's fields.
fn requirements<'a>(
    file: &'a ParquetFile,
    scan: &Scan,
    origins: &[Origin],
) -> Vec<Requirement<'a>> {
    let requirement = |column: &Column, spans: Vec<Span>| {
        let index = scan.columns.iter().position(|(_, own)| own == column)?;
        let field = origins[index].field()?;
        let stored = file.schema.type_of(field);
        // The bounds are in the stored type, and say nothing sure of values that a cast will change.
        if !stored.fits_unchanged(column.ty()) {
            return None;
        }
        Some(Requirement {
            field: BoundedField::new(file, field)?,
            is_integer: stored.is_integer(),
            spans,
        })
    };

    let mut requirements = vec![];
    for condition in &scan.conditions {
        if let Some((column, spans)) = passing_spans(condition) {
            requirements.extend(requirement(column, spans));
        }
    }
    for (column, filter) in &scan.key_filters {
        // Bounds leave NULL out, so they cannot serve a join in which NULL matches.
        if let Some(keys) = &filter.range
            && !filter.has_null
            && column.ty().layout() == Layout::Integer
        {
            let span = Span {
                least: Value::Integer(*keys.start()),
                greatest: Value::Integer(*keys.end()),
            };
            requirements.extend(requirement(column, vec![span]));
        }
    }
    requirements
}

/// The column that a condition compares with constants, and spans that hold every value of it that passes.
fn passing_spans(condition: &Expr) -> Option<(&Column, Vec<Span>)> {
    let just = |value: &Value| Span {
        least: value.clone(),
        greatest: value.clone(),
    };
    if let Op::In(values) = &condition.op {
        if values.len() > MOST_VALUES_TESTED {
            return None;
        }
        let column = condition.args[0].as_column()?;
        return Some((column, values.iter().map(just).collect()));
    }
    let (column, comparison, value) = condition.as_column_test()?;
    let mut span = just(value);
    match comparison {
        Comparison::Equal => {}
        Comparison::Less | Comparison::LessOrEqual => span.least = Value::Null,
        // Bounds leave NaN out, and it is greater than any number.
        Comparison::Greater | Comparison::GreaterOrEqual if !column.ty().is_float() => {
            span.greatest = Value::Null;
        }
        _ => return None,
    }
    Some((column, vec![span]))
}

impl Requirement<'_> {
    /// Whether rows with these bounds may meet the requirement.
    fn may_be_met(&self, bounds: &Span) -> bool {
        bounds.is_backward() || self.spans.iter().any(|span| span.may_meet(bounds))
    }

    /// Whether a row group's Bloom filter shows that it has none of the required values.
    fn fails_bloom_filter(&self, file: &ParquetFile, group: usize) -> bool {
        let chunk = file.groups()[group].column(self.field.leaf);
        let are_single_values = self.spans.iter().all(|span| span.least == span.greatest);
        if !are_single_values || chunk.bloom_filter_offset().is_none() {
            return false;
        }
        let filter = file.data.open().and_then(|bytes| {
            let read = || Sbbf::read_from_column_chunk(chunk, &ParquetBytes(bytes));
            guarded(&file.data, read)
        });
        let Ok(Some(filter)) = filter else {
            return false;
        };
        // The filter has the hashes of the values as they are stored, so each is looked up in that form.
        let may_have = |span: &Span| match (&span.least, chunk.column_type()) {
            (Value::Integer(value), Physical::INT64) if self.is_integer => filter.check(value),
            (Value::Integer(value), Physical::INT32) if self.is_integer => {
                filter.check(&(*value as i32))
            }
            (Value::Text(value), Physical::BYTE_ARRAY) => filter.check(value.as_str()),
            _ => true,
        };
        !self.spans.iter().any(may_have)
    }

    /// The rows of each page of a row group whose bounds do not meet the requirement.
    fn failing_pages(
        &self,
        file: &ParquetFile,
        indexed_footer: &ParquetMetaData,
        group: usize,
    ) -> Option<Vec<Range<u64>>> {
        let index = indexed_footer.page_index()?.as_ref();
        let bounds = self.field.spans(|converter| {
            let least = converter.data_page_mins(index, [&group])?;
            Ok((least, converter.data_page_maxes(index, [&group])?))
        })?;
        let converter = self.field.converter();
        let read_counts = || converter.data_page_row_counts(index, file.groups(), [&group]);
        let row_counts = guarded(&file.data, read_counts).ok()??;
        if bounds.len() != row_counts.len() {
            return None;
        }

        let mut failing = vec![];
        let mut start = file.rows_of_group(group).start;
        for (bounds, rows) in bounds.iter().zip(row_counts.values()) {
            let end = start.checked_add(*rows)?;
            if !self.may_be_met(bounds) {
                failing.push(start..end);
            }
            start = end;
        }
        Some(failing)
    }
}

/// The footer with its page index, if that says anything of the required fields.
fn read_page_index(
    file: &ParquetFile,
    requirements: &[Requirement],
    groups: &[usize],
) -> Option<ParquetMetaData> {
    let first_group = &file.groups()[*groups.first()?];
    let is_indexed = |requirement: &Requirement| {
        let chunk = first_group.column(requirement.field.leaf);
        chunk.column_index_offset().is_some()
    };
    if !requirements.iter().any(is_indexed) {
        return None;
    }
    let bytes = ParquetBytes(file.data.open().ok()?);
    let footer = file.footer.metadata().as_ref().clone();
    let mut reader = ParquetMetaDataReader::new_with_metadata(footer)
        .with_page_index_policy(PageIndexPolicy::Optional);
    let read = || {
        reader.read_page_indexes(&bytes)?;
        reader.finish()
    };
    guarded(&file.data, read).ok()
}

/// What is left of `rows` without the `failing` ranges, of which only long stretches are worth leaving out.
fn without_long_gaps(rows: Range<u64>, failing: Vec<Range<u64>>) -> Vec<Range<u64>> {
    let mut kept = vec![];
    let mut start = rows.start;
    for gap in merged(failing) {
        if gap.end - gap.start >= SHORTEST_SKIP {
            kept.push(start..gap.start.min(rows.end));
            start = gap.end;
        }
    }
    kept.push(start..rows.end);
    kept.retain(|range| !range.is_empty());
    kept
}

/// The ranges in order, with those that touch or overlap made one.
fn merged(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<u64>> = vec![];
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}
