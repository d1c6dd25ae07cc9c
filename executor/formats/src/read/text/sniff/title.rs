//! Finds the title that people put above a table.
//!
//! ```text
//! Payroll for June,,      a title: one cell where the table has three
//!
//! name,dept,pay           the first full row, which reads like a header
//! Ann,Sales,5200
//! ```
//!
//! A title is dropped, so a row is taken for one only if it could not be a row of the table.

use super::trial::{Row, Trial, as_year};

/// The table must start within so many rows.
const MAX_TITLE_ROWS: usize = 20;

impl Trial<'_> {
    /// How many rows come before the table. There are none if the user said where it starts, or that it has no header.
    pub fn title_rows(&self) -> usize {
        if self.options.skip.is_some() || self.options.csv.header == Some(false) {
            return 0;
        }
        (0..self.rows.len())
            .take_while(|index| self.is_title(*index))
            .count()
    }

    fn is_title(&self, index: usize) -> bool {
        let Some(header) = self.possible_header_after(index) else {
            return false;
        };
        let cells = self.cells(&self.rows[index]);
        let filled = count_filled(&cells);
        if filled == 0 {
            return true;
        }
        if cells.len() == self.width {
            // A spreadsheet pads its title to the width of the table.
            let is_mostly_empty = 2 * filled <= self.width;
            let is_first_cell_alone = filled == 1 && !cells[0].is_empty() && self.width > 2;
            return is_first_cell_alone || (is_mostly_empty && self.heads_typed_column(header));
        }
        let is_narrower = cells.len() < self.width;
        cells.len() == 1
            || self.has_gap_between(index, header)
            || (is_narrower && self.heads_typed_column(header))
    }

    /// The index of the next full row, if all its cells could be names. In a table of one column every row is full, and
    /// no title can be told.
    fn possible_header_after(&self, index: usize) -> Option<usize> {
        if self.width == 1 {
            return None;
        }
        let end = self.rows.len().min(MAX_TITLE_ROWS);
        let next_full = (index + 1..end).find(|next| self.is_full(&self.rows[*next]))?;
        let names = self.cells(&self.rows[next_full]);
        let could_be_name = |name: &String| !self.is_value(name) || as_year(name).is_some();
        names.iter().all(could_be_name).then_some(next_full)
    }

    /// Whether a row has the table's width, with text in most of its cells.
    fn is_full(&self, row: &Row) -> bool {
        row.fields.len() == self.width && 2 * count_filled(&self.cells(row)) > self.width
    }

    /// Whether a blank line or a comment lies between two rows.
    fn has_gap_between(&self, first: usize, last: usize) -> bool {
        let mut neighbours = self.rows[first..=last].windows(2);
        neighbours.any(|pair| pair[0].span.end < pair[1].span.start)
    }

    /// Whether a row has a word above a column of values, which marks it as a header.
    fn heads_typed_column(&self, index: usize) -> bool {
        let names = self.cells(&self.rows[index]);
        let mut columns = names.iter().zip(self.typed_columns_below(index));
        columns.any(|(name, is_typed)| is_typed && !name.is_empty() && !self.is_value(name))
    }
}

fn count_filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}
