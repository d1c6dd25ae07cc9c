//! `list_sort`.
//!
//! One sort serves all the lists of a batch. With each element's row as the leading key, every
//! element stays within its own span.

use arrow::array::{Array, ArrayRef};
use mrsql_base::{Error, Result};
use mrsql_column::words::{Direction, Words};
use mrsql_column::{indices, take};

use super::searching::row_of_each_element;
use crate::kernel::Args;

pub(super) fn sort(args: &Args) -> Result<ArrayRef> {
    let direction = requested_direction(args)?;
    let lists = args.lists(0)?;
    let rows = row_of_each_element(&lists);
    let keys = [(&rows, Direction::default()), (&lists.elements, direction)];
    let order = Words::new(keys, lists.elements.len())?.sort();
    Ok(lists.around(take(&lists.elements, &indices(order.rows))?))
}

/// Reads the words that follow the list.
fn requested_direction(args: &Args) -> Result<Direction> {
    let mut direction = Direction::default();
    for index in 1..args.values.len() {
        if !args.values[index].constant {
            return Err(Error::sql("the order of list_sort must be a constant"));
        }
        let words = args.reader::<&str>(index);
        match words(0).map(str::to_uppercase).as_deref() {
            None | Some("ASC" | "NULLS LAST") => {}
            Some("DESC") => direction.descending = true,
            Some("NULLS FIRST") => direction.nulls_first = true,
            Some(_) => {
                return Err(Error::sql(
                    "the order of list_sort is 'ASC' or 'DESC', then 'NULLS FIRST' or 'NULLS LAST'",
                ));
            }
        }
    }
    Ok(direction)
}
