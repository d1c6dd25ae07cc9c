//! Rules out rows by what a file says of them: the bounds of row groups and pages, and Bloom filters.

use std::ops::Range;

use arrow::array::{Array, ArrayRef};
use mrsql_base::Result;
use mrsql_column::interchange::import;
use mrsql_column::scan::Scan;
use mrsql_column::value_at;
use mrsql_planner::expr::{Comparison, Op};
use mrsql_planner::{Column, Expr, Layout, Statistics, Type, Value};
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::basic::Type as Physical;
use parquet::bloom_filter::Sbbf;
use parquet::file::metadata::{PageIndexPolicy, ParquetMetaDataReader};

use super::bytes::ParquetBytes;
use super::file::{ParquetFile, guarded};

/// Skipping fewer rows than this costs more than reading them.
const SHORTEST_SKIP: u64 = 16_384;
const MOST_VALUES_TESTED: usize = 100;

/// A row can pass only if its value is within one of the spans. An end that is NULL is open.
struct Test {
    field: usize,
    spans: Vec<[Value; 2]>,
}

fn spans(term: &Expr) -> Option<(&Column, Vec<[Value; 2]>)> {
    if let Op::In(values) = &term.op {
        let spans = values.iter().map(|value| [value.clone(), value.clone()]);
        return term.args[0]
            .as_column()
            .filter(|_| values.len() <= MOST_VALUES_TESTED)
            .map(|column| (column, spans.collect()));
    }
    let (column, comparison, value) = term.as_column_test()?;
    let span = match comparison {
        Comparison::Equal => [value.clone(), value.clone()],
        Comparison::Less | Comparison::LessOrEqual => [Value::Null, value.clone()],
        // Bounds leave NaN out, and it is greater than any number.
        Comparison::Greater | Comparison::GreaterOrEqual if !column.ty().is_float() => {
            [value.clone(), Value::Null]
        }
        _ => return None,
    };
    Some((column, vec![span]))
}

/// False wherever a bound is missing or NaN.
fn is_less(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Integer(a), Value::Integer(b)) => a < b,
        (Value::Wide(a), Value::Wide(b)) => a < b,
        (Value::Double(a), Value::Double(b)) => f64::from_bits(*a) < f64::from_bits(*b),
        (Value::Text(a), Value::Text(b)) => a < b,
        _ => false,
    }
}

impl Test {
    fn may_pass(&self, [least, greatest]: &[Value; 2]) -> bool {
        is_less(greatest, least)
            || self
                .spans
                .iter()
                .any(|[low, high]| !is_less(high, least) && !is_less(greatest, low))
    }
}

impl ParquetFile {
    /// The field's one stored column, if its bounds can be trusted to be in the order of its values.
    fn bounded(&self, field: usize) -> Option<(usize, StatisticsConverter<'_>)> {
        let (leaf, ty) = (self.leaves(field).next()?, &self.columns[field].1);
        let (schema, file) = (
            self.footer.parquet_schema(),
            self.footer.metadata().file_metadata(),
        );
        let is_signed = matches!(
            schema.column(leaf).physical_type(),
            Physical::INT32 | Physical::INT64 | Physical::DOUBLE
        ) && !self
            .footer
            .schema()
            .field(field)
            .data_type()
            .is_unsigned_integer();
        let is_flat =
            !matches!(ty.layout(), Layout::List | Layout::Struct) && *ty != Type::Interval;
        if !is_flat
            || schema.column(leaf).physical_type() == Physical::INT96
            || (!is_signed && file.column_orders().is_none())
        {
            return None;
        }
        Some((
            leaf,
            StatisticsConverter::from_column_index(leaf, self.footer.schema().field(field), schema)
                .ok()?,
        ))
    }

    fn bounds(
        &self,
        field: usize,
        ends: impl FnOnce() -> [parquet::errors::Result<ArrayRef>; 2],
    ) -> Option<Vec<[Value; 2]>> {
        let ends = guarded(&self.file, || Ok::<_, String>(ends())).ok()?;
        let [least, greatest] =
            ends.map(|values| import(&values.ok()?, &self.columns[field].1).ok());
        let (least, greatest) = least
            .zip(greatest)
            .filter(|(least, greatest)| least.len() == greatest.len())?;
        Some(
            (0..least.len())
                .map(|at| [value_at(&least, at), value_at(&greatest, at)])
                .collect(),
        )
    }

    fn group_bounds(&self, field: usize) -> Option<Vec<[Value; 2]>> {
        let ((_, converter), groups) = (self.bounded(field)?, self.footer.metadata().row_groups());
        self.bounds(field, || {
            [
                converter.row_group_mins(groups),
                converter.row_group_maxes(groups),
            ]
        })
    }

    /// Whether a Bloom filter shows that a row group has none of a test's values.
    fn lacks(&self, test: &Test, group: usize) -> Option<bool> {
        let (leaf, _) = self
            .bounded(test.field)
            .filter(|_| test.spans.iter().all(|[low, high]| low == high))?;
        let (chunk, ty) = (
            self.footer.metadata().row_group(group).column(leaf),
            &self.columns[test.field].1,
        );
        let bytes = chunk
            .bloom_filter_offset()
            .and_then(|_| self.file.open().ok().map(ParquetBytes))?;
        let filter = guarded(&self.file, || Sbbf::read_from_column_chunk(chunk, &bytes)).ok()??;
        Some(
            test.spans
                .iter()
                .all(|[value, _]| match (value, chunk.column_type()) {
                    (Value::Integer(value), Physical::INT64) if ty.is_integer() => {
                        !filter.check(value)
                    }
                    (Value::Integer(value), Physical::INT32) if ty.is_integer() => {
                        !filter.check(&(*value as i32))
                    }
                    (Value::Text(value), Physical::BYTE_ARRAY) => !filter.check(value.as_str()),
                    _ => false,
                }),
        )
    }

    /// The rows of those pages of these row groups in which no row passes some test.
    fn failing_pages(&self, tests: &[Test], groups: &[usize]) -> Option<Vec<Range<u64>>> {
        let metadata = self.footer.metadata();
        let tested: Vec<_> = tests
            .iter()
            .filter_map(|test| Some((test, self.bounded(test.field)?)))
            .collect();
        let first = metadata.row_group(*groups.first()?);
        tested
            .iter()
            .find_map(|(_, (leaf, _))| first.column(*leaf).column_index_offset())?;
        let mut reader = ParquetMetaDataReader::new_with_metadata(metadata.as_ref().clone())
            .with_page_index_policy(PageIndexPolicy::Optional);
        let bytes = ParquetBytes(self.file.open().ok()?);
        let indexed = guarded(&self.file, || {
            reader
                .read_page_indexes(&bytes)
                .and_then(|()| reader.finish())
        })
        .ok()?;
        let (index, mut failing) = (indexed.page_index()?.as_ref(), vec![]);
        for (test, (_, converter)) in &tested {
            for group in groups {
                let bounds = self.bounds(test.field, || {
                    [
                        converter.data_page_mins(index, [group]),
                        converter.data_page_maxes(index, [group]),
                    ]
                })?;
                let counts = guarded(&self.file, || {
                    converter.data_page_row_counts(index, metadata.row_groups(), [group])
                })
                .ok()??;
                let mut start = self.starts[*group];
                for (bounds, rows) in bounds
                    .iter()
                    .zip(counts.values())
                    .filter(|_| bounds.len() == counts.len())
                {
                    failing.extend((!test.may_pass(bounds)).then_some(start..start + rows));
                    start += rows;
                }
            }
        }
        failing.sort_by_key(|rows| rows.start);
        Some(failing)
    }
}

/// Ranges, each within one row group, outside which no row passes the scan's conditions.
pub fn candidate_rows(
    file: &ParquetFile,
    scan: &Scan,
    places: &[Option<usize>],
) -> Result<Vec<Range<u64>>> {
    let ranges = scan
        .key_filters
        .iter()
        .filter(|(column, filter)| !filter.has_null && column.ty().layout() == Layout::Integer);
    let ranges = ranges.filter_map(|(column, filter)| {
        Some((
            *column,
            vec![
                filter
                    .range
                    .as_ref()
                    .map(|range| [*range.start(), *range.end()].map(Value::Integer))?,
            ],
        ))
    });
    let test = |(column, spans): (&Column, _)| {
        let field = places[scan.columns.iter().position(|(_, own)| own == column)?]?;
        file.columns[field]
            .1
            .fits_unchanged(column.ty())
            .then_some(Test { field, spans })
    };
    let tests: Vec<Test> = scan
        .conditions
        .iter()
        .filter_map(|term| spans(term))
        .chain(ranges)
        .filter_map(test)
        .collect();
    let mut groups: Vec<usize> = (0..file.starts.len() - 1).collect();
    for test in &tests {
        if let Some(bounds) = file.group_bounds(test.field) {
            groups.retain(|group| test.may_pass(&bounds[*group]));
        }
        groups.retain(|group| file.lacks(test, *group) != Some(true));
    }
    let (mut failing, mut kept) = (
        file.failing_pages(&tests, &groups)
            .unwrap_or_default()
            .into_iter()
            .peekable(),
        vec![],
    );
    for group in groups {
        let (mut start, end) = (file.starts[group], file.starts[group + 1]);
        while let Some(mut skipped) = failing.next_if(|rows| rows.start < end) {
            while let Some(more) =
                failing.next_if(|rows| rows.start <= skipped.end && rows.start < end)
            {
                skipped.end = skipped.end.max(more.end);
            }
            if skipped.end - skipped.start >= SHORTEST_SKIP {
                kept.push(start..skipped.start);
                start = skipped.end;
            }
        }
        kept.push(start..end);
    }
    kept.retain(|rows| !rows.is_empty());
    Ok(kept)
}

/// What the footers tell of a column. Of many files, only some are asked.
pub fn statistics(files: &[ParquetFile], name: &str, ty: &Type) -> Statistics {
    const MOST_FILES: usize = 50;
    let asked = files
        .iter()
        .step_by(files.len().div_ceil(MOST_FILES).max(1))
        .chain(files.iter().skip(1).last());
    let mut own = asked.filter_map(|file| Some((file, file.position(name, 0)?)));
    if ty.layout() == Layout::Text {
        let first = own.next().and_then(|(file, field)| {
            Some((
                file,
                file.footer
                    .metadata()
                    .row_groups()
                    .first()?
                    .column(file.leaves(field).next()?),
            ))
        });
        let bytes = first
            .map(|(_, chunk)| chunk.uncompressed_size() as f64 / chunk.num_values().max(1) as f64);
        // A small dictionary is taken to hold all of a column's values.
        let dictionary = first.and_then(|(_, chunk)| {
            chunk
                .data_page_offset()
                .checked_sub(chunk.dictionary_page_offset()?)
        });
        let distinct = dictionary
            .filter(|bytes| (1..5_000).contains(bytes))
            .map(|bytes| (bytes as f64 / 12.0).max(2.0));
        return Statistics {
            bytes,
            distinct,
            ..Statistics::default()
        };
    }
    let ends = own
        .filter_map(|(file, field)| file.group_bounds(field))
        .flatten()
        .flatten()
        .filter_map(|end| end.as_f64());
    let range = ends.fold(None, |range: Option<(f64, f64)>, end| {
        Some(range.map_or((end, end), |(low, high)| (low.min(end), high.max(end))))
    });
    let rows = files.iter().map(ParquetFile::rows).sum::<u64>() as f64;
    let distinct = range
        .filter(|_| ty.layout() == Layout::Integer)
        .map(|(least, greatest)| (greatest - least + 1.0).min(rows));
    Statistics {
        range,
        distinct,
        ..Statistics::default()
    }
}
