//! Changes the innermost values of an Arrow array, however deeply they are nested.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, StructArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, FieldRef};
use mrsql_base::Result;

/// What is done to a leaf. It is given the leaf's field as well, which may carry a label.
type Change<'a> = dyn FnMut(&Field, &ArrayRef) -> Result<ArrayRef> + 'a;

/// The array with `change` applied to each of its leaves, in the order of their fields.
///
/// A `STRUCT(id INT, tags TEXT[])` has two leaves: all the ids, and all the tags of all the rows. A leaf may change its
/// type. Arrow's several layouts of a list all come out as `List`, and dictionaries come out as their values.
pub(crate) fn map_leaves(field: &Field, array: &ArrayRef, change: &mut Change) -> Result<ArrayRef> {
    match array.data_type() {
        DataType::Struct(_) => Ok(Arc::new(map_fields(array.as_struct(), change)?)),
        DataType::List(_) => {
            let (element, offsets, elements, nulls) = array.as_list().clone().into_parts();
            let elements = map_leaves(&element, &elements, change)?;
            let element = retyped(&element, &elements);
            let lists = ListArray::try_new(element, offsets, elements, nulls)?;
            Ok(Arc::new(lists))
        }
        DataType::Map(..) => {
            let (entry, offsets, entries, nulls, is_sorted) = array.as_map().clone().into_parts();
            let entries = map_fields(&entries, change)?;
            let entry = retyped(&entry, &entries);
            let maps = MapArray::try_new(entry, offsets, entries, nulls, is_sorted)?;
            Ok(Arc::new(maps))
        }
        DataType::LargeList(element)
        | DataType::FixedSizeList(element, _)
        | DataType::ListView(element)
        | DataType::LargeListView(element) => map_leaves(
            field,
            &cast(array, &DataType::List(element.clone()))?,
            change,
        ),
        DataType::Dictionary(_, values) => {
            map_leaves(field, &cast(array, &unpacked(values))?, change)
        }
        DataType::RunEndEncoded(_, values) => {
            map_leaves(field, &cast(array, values.data_type())?, change)
        }
        _ => change(field, array),
    }
}

fn map_fields(structs: &StructArray, change: &mut Change) -> Result<StructArray> {
    let mut fields = vec![];
    let mut columns = vec![];
    for (field, column) in structs.fields().iter().zip(structs.columns()) {
        let column = map_leaves(field, column, change)?;
        fields.push(retyped(field, &column));
        columns.push(column);
    }
    let nulls = structs.nulls().cloned();
    let mapped = StructArray::try_new_with_length(fields.into(), columns, nulls, structs.len())?;
    Ok(mapped)
}

fn retyped(field: &FieldRef, values: &dyn Array) -> FieldRef {
    let data_type = values.data_type().clone();
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

/// The type to unpack a dictionary to. Views of its text share its bytes, where plain strings would copy them.
fn unpacked(values: &DataType) -> DataType {
    match values {
        DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
        other => other.clone(),
    }
}
