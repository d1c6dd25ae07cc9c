//! The names and Arrow types under which columns are written.

use arrow::datatypes::Field;
use mrsql_column::interchange::arrow_type;
use mrsql_planner::Column;
use mrsql_planner::names::make_unique;

/// The columns' names, with a number added to each repeat. A query may have two columns of one name, and a file may not.
pub(crate) fn unique_names(columns: &[Column]) -> Vec<String> {
    let name_of = |column: &Column| column.name().to_owned();
    let mut names: Vec<String> = columns.iter().map(name_of).collect();
    make_unique(&mut names, 1);
    names
}

/// A nullable field for each column.
pub(crate) fn arrow_fields(columns: &[Column]) -> Vec<Field> {
    let named = unique_names(columns).into_iter().zip(columns);
    named
        .map(|(name, column)| Field::new(name, arrow_type(column.ty()), true))
        .collect()
}
