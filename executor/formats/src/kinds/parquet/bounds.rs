//! The least and greatest values that a file records for each row group and each page.

use arrow::array::{Array, ArrayRef};
use mrsql_column::interchange::import;
use mrsql_column::value_at;
use mrsql_planner::{Layout, Value};
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::basic::Type as Physical;

use super::file::{ParquetFile, guarded};

/// The values from one to another, both included. An end that is NULL is open, or not known.
#[derive(Clone)]
pub(super) struct Span {
    pub(super) least: Value,
    pub(super) greatest: Value,
}

impl Span {
    /// Whether some value may be in both. Where that cannot be told, it may.
    pub(super) fn may_meet(&self, other: &Span) -> bool {
        !is_less(&self.greatest, &other.least) && !is_less(&other.greatest, &self.least)
    }

    /// Whether the ends are the wrong way round, as from a writer that compared them in the wrong order.
    pub(super) fn is_backward(&self) -> bool {
        is_less(&self.greatest, &self.least)
    }
}

/// False wherever a value is missing or NaN. The two zeros are equal.
fn is_less(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Integer(a), Value::Integer(b)) => a < b,
        (Value::Wide(a), Value::Wide(b)) => a < b,
        (Value::Double(a), Value::Double(b)) => f64::from_bits(*a) < f64::from_bits(*b),
        (Value::Text(a), Value::Text(b)) => a < b,
        _ => false,
    }
}

/// A flat field whose recorded bounds can be trusted to be in the order of its values.
pub(super) struct BoundedField<'a> {
    file: &'a ParquetFile,
    field: usize,
    /// The one leaf that stores it.
    pub(super) leaf: usize,
    converter: StatisticsConverter<'a>,
}

impl<'a> BoundedField<'a> {
    pub(super) fn new(file: &'a ParquetFile, field: usize) -> Option<BoundedField<'a>> {
        let leaf = file.leaves.of(field).next()?;
        let layout = file.schema.type_of(field).layout();
        let is_nested = matches!(layout, Layout::List | Layout::Struct);
        if is_nested || file.leaves.meaning(leaf).is_disguised() {
            return None;
        }

        // A footer that names no order is from a writer that compared everything as signed, even text.
        let schema = file.footer.parquet_schema();
        let arrow_field = file.footer.schema().field(field);
        let is_number = matches!(
            schema.column(leaf).physical_type(),
            Physical::INT32 | Physical::INT64 | Physical::DOUBLE
        );
        let is_signed = is_number && !arrow_field.data_type().is_unsigned_integer();
        let orders = file.footer.metadata().file_metadata().column_orders();
        if !is_signed && orders.is_none() {
            return None;
        }
        Some(BoundedField {
            file,
            field,
            leaf,
            converter: StatisticsConverter::from_column_index(leaf, arrow_field, schema).ok()?,
        })
    }

    /// The bounds of each row group.
    pub(super) fn of_groups(&self) -> Option<Vec<Span>> {
        let groups = self.file.groups();
        self.spans(|converter| {
            let least = converter.row_group_mins(groups)?;
            Ok((least, converter.row_group_maxes(groups)?))
        })
    }

    /// The library's reader of the field's statistics.
    pub(super) fn converter(&self) -> &StatisticsConverter<'a> {
        &self.converter
    }

    /// Pairs up the least and the greatest values that `read` gets from the library.
    ///
    /// Bounds are only an aid. If they are damaged, or would lose nanoseconds, there are none and the rows are read.
    pub(super) fn spans(
        &self,
        read: impl FnOnce(&StatisticsConverter) -> parquet::errors::Result<(ArrayRef, ArrayRef)>,
    ) -> Option<Vec<Span>> {
        let (least, greatest) = guarded(&self.file.data, || read(&self.converter)).ok()?;
        let least = self.in_engine_layout(&least)?;
        let greatest = self.in_engine_layout(&greatest)?;
        if least.len() != greatest.len() {
            return None;
        }
        let span_at = |index| Span {
            least: value_at(&least, index),
            greatest: value_at(&greatest, index),
        };
        Some((0..least.len()).map(span_at).collect())
    }

    fn in_engine_layout(&self, values: &ArrayRef) -> Option<ArrayRef> {
        let restored = self.file.leaves.restore(self.field, values).ok()?;
        import(&restored, self.file.schema.type_of(self.field)).ok()
    }
}
