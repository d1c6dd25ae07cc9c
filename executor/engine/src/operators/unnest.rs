//! One row for each element of a list.

use arrow::array::{Array, ArrayRef, UInt32Array};
use mrsql_base::Result;
use mrsql_column::nested::Lists;
use mrsql_column::{Batch, Emit, indices, take};

/// Gives the rows with the lists' elements beside them. A list that is shorter than another is padded with NULL.
pub fn unnest(rows: &Batch, lists: &[ArrayRef], batch_rows: usize, emit: Emit) -> Result<()> {
    let (owners, elements) = match lists {
        [only] if only.null_count() == 0 => {
            let lists = Lists::of(only);
            (
                if rows.columns.is_empty() {
                    vec![]
                } else {
                    lists.owners()
                },
                vec![lists.elements],
            )
        }
        _ => side_by_side(
            &lists
                .iter()
                .map(|column| Lists::of(column))
                .collect::<Vec<_>>(),
            rows.rows,
        )?,
    };
    let count = elements[0].len();
    for (at, part) in Batch::new(elements, count).chunks(batch_rows).enumerate() {
        let repeated = rows.take(&indices(
            owners
                .get(at * batch_rows..at * batch_rows + part.rows)
                .unwrap_or_default(),
        ))?;
        emit(Batch::new(
            [repeated.columns, part.columns].concat(),
            part.rows,
        ))?;
    }
    Ok(())
}

/// The row that each output row comes from, and each list's element there.
fn side_by_side(all: &[Lists], rows: usize) -> Result<(Vec<u32>, Vec<ArrayRef>)> {
    let longest = |row| {
        all.iter()
            .filter_map(|lists| Some(lists.get(row)?.len()))
            .max()
            .unwrap_or(0)
    };
    let places: Vec<(usize, usize)> = (0..rows)
        .flat_map(|row| (0..longest(row)).map(move |at| (row, at)))
        .collect();
    let elements = all.iter().map(|lists| {
        let chosen: UInt32Array = places
            .iter()
            .map(|(row, at)| Some(lists.get(*row)?.nth(*at)? as u32))
            .collect();
        take(&lists.elements, &chosen)
    });
    Ok((
        places.iter().map(|(row, _)| *row as u32).collect(),
        elements.collect::<Result<_>>()?,
    ))
}
