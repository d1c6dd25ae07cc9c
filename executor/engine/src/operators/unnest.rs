//! `UNNEST`: one row for each element of a list.
//!
//! Several lists go side by side, and the shorter ones are padded with NULL. The row
//! `('a', [1, 2], [9])` becomes `('a', 1, 9)` and `('a', 2, NULL)`.

use arrow::array::{Array, ArrayRef, UInt32Array};
use mrsql_base::Result;
use mrsql_column::nested::Lists;
use mrsql_column::{Batch, Emit, indices, take};

/// The lists' elements, laid out as rows.
struct Flattened {
    /// A column for each list.
    elements: Vec<ArrayRef>,
    /// The input row that each of those rows comes from. It may be empty if the input rows have no
    /// columns to repeat.
    source_rows: Vec<u32>,
}

/// Gives the rows with their lists' elements beside them, at most `batch_rows` at a time.
pub fn unnest(rows: &Batch, lists: &[ArrayRef], batch_rows: usize, emit: Emit) -> Result<()> {
    let Flattened {
        elements,
        source_rows,
    } = match lists {
        [only] if only.null_count() == 0 => flatten_one(only, rows),
        _ => flatten_side_by_side(lists, rows.rows)?,
    };
    let output_rows = elements[0].len();
    let elements = Batch::new(elements, output_rows);

    let mut start = 0;
    for chunk in elements.chunks(batch_rows) {
        let end = start + chunk.rows;
        let sources = source_rows.get(start..end).unwrap_or_default();
        let mut columns = rows.take(&indices(sources))?.columns;
        columns.extend(chunk.columns);
        emit(Batch::new(columns, chunk.rows))?;
        start = end;
    }
    Ok(())
}

/// Arrow already stores a column's elements end to end, so they need no copying.
fn flatten_one(column: &ArrayRef, rows: &Batch) -> Flattened {
    let lists = Lists::of(column);
    let source_rows = if rows.columns.is_empty() {
        vec![]
    } else {
        lists.owners()
    };
    Flattened {
        elements: vec![lists.elements],
        source_rows,
    }
}

fn flatten_side_by_side(columns: &[ArrayRef], rows: usize) -> Result<Flattened> {
    let all_lists: Vec<Lists> = columns.iter().map(|column| Lists::of(column)).collect();

    let mut source_rows = vec![];
    let mut list_indices = vec![];
    for row in 0..rows {
        let row_lists = all_lists.iter().filter_map(|lists| lists.get(row));
        let longest = row_lists.map(|list| list.len()).max().unwrap_or(0);
        source_rows.resize(source_rows.len() + longest, row as u32);
        list_indices.extend(0..longest);
    }

    let mut elements = vec![];
    for lists in &all_lists {
        let element_at = |(row, index): (&u32, &usize)| {
            let element = lists.get(*row as usize)?.nth(*index)?;
            Some(element as u32)
        };
        let places = source_rows.iter().zip(&list_indices);
        let chosen: UInt32Array = places.map(element_at).collect();
        elements.push(take(&lists.elements, &chosen)?);
    }
    Ok(Flattened {
        elements,
        source_rows,
    })
}
