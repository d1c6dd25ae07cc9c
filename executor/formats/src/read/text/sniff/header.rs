//! Decides whether a table's first row names its columns.
//!
//! A wrong guess either loses a row or adds one, so the surest signs are asked first:
//!
//! 1. The row has a name that is known, from the declared columns or from the header of the table's first file.
//! 2. Above a column of numbers or dates, a word is a name and a value is data.
//! 3. With only text to go by, the row is a header. If anything speaks against that, the user must say.

use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_planner::Type;
use mrsql_planner::names::same;

use super::trial::{Row, Trial, as_year};
use crate::read::text::format::Layout;
use crate::read::text::spelling::is_null_marker;

/// The first row of a table, which may be its header.
pub(super) struct FirstRow<'a> {
    trial: &'a Trial<'a>,
    /// Its index among the trial's rows.
    index: usize,
    cells: Vec<String>,
    /// The layout of the table's first file, if this is a later one.
    first_file: Option<&'a Layout>,
}

impl<'a> FirstRow<'a> {
    /// The row at this index of a trial.
    pub fn new(trial: &'a Trial<'a>, index: usize, first_file: Option<&'a Layout>) -> FirstRow<'a> {
        let cells = trial.cells(&trial.rows[index]);
        FirstRow {
            trial,
            index,
            cells,
            first_file,
        }
    }

    /// Whether it is a header, or an error if it could as well be data.
    pub fn is_header(&self, file_name: &str) -> Result<bool> {
        if self.has_known_name() {
            return Ok(true);
        }

        let typed_columns = self.typed_columns();
        let above_typed: Vec<&str> = typed_columns
            .iter()
            .map(|column| self.cells[*column].as_str())
            .collect();
        if above_typed.iter().any(|cell| !self.is_null(cell)) {
            let is_word = |cell: &&str| !self.trial.is_value(cell) && !self.is_null(cell);
            return Ok(above_typed.iter().any(is_word) || is_run_of_years(&above_typed));
        }

        // NULLs above all the typed columns are data, except that pandas and R leave their row numbers unnamed.
        let is_unnamed_index = typed_columns == [0] && self.cells[0].is_empty();
        if !typed_columns.is_empty() && !is_unnamed_index {
            return Ok(false);
        }
        // Declared columns need no header, and this row has none of their names.
        let first_file_has_header = self.first_file.is_some_and(|layout| layout.has_header);
        if self.trial.options.columns.is_some() && !first_file_has_header {
            return Ok(false);
        }

        let problem = if let Some(cell) = self.recurring_cell() {
            format!(
                "the first row may be a header or data, since {} recurs in its column",
                excerpt(cell)
            )
        } else if first_file_has_header {
            "its first row shares no name with the first file's, so it may be a header or data"
                .to_owned()
        } else {
            // The first file has a header by default, and later ones follow one that has none.
            return Ok(self.first_file.is_none());
        };
        let hint = "say which with read_csv(..., header => true) or header => false";
        Err(Error::data(file_name, problem).with_hint(hint))
    }

    fn has_known_name(&self) -> bool {
        let is_in_row = |name: &str| self.cells.iter().any(|cell| same(name, cell));
        if self.trial.options.declared_names().any(is_in_row) {
            return true;
        }
        match self.first_file {
            Some(layout) if layout.has_header => {
                layout.fields.iter().any(|field| is_in_row(&field.name))
            }
            _ => false,
        }
    }

    /// The columns that hold something other than text, by their declared type or by the rows below. A row that has
    /// none below it must speak for itself.
    fn typed_columns(&self) -> Vec<usize> {
        let declared = self.trial.options.columns.as_deref().unwrap_or_default();
        let is_typed_below = self.trial.typed_columns_below(self.index);
        let is_typed = |&column: &usize| match declared.get(column) {
            Some((_, ty)) => *ty != Type::Text,
            None if self.rows_below().is_empty() => self.trial.is_value(&self.cells[column]),
            None => is_typed_below[column],
        };
        (0..self.cells.len()).filter(is_typed).collect()
    }

    fn rows_below(&self) -> &[Row] {
        &self.trial.rows[self.index + 1..]
    }

    fn is_null(&self, cell: &str) -> bool {
        let mut given_nulls = self.trial.options.conventions.nulls.iter().flatten();
        is_null_marker(cell) || given_nulls.any(|null| null == cell)
    }

    /// The first cell that occurs again in its column, as a name would hardly do.
    fn recurring_cell(&self) -> Option<&str> {
        for (column, cell) in self.cells.iter().enumerate() {
            let mut below = self
                .rows_below()
                .iter()
                .filter_map(|row| row.fields.get(column));
            if !cell.is_empty() && below.any(|field| self.trial.cell(field) == *cell) {
                return Some(cell);
            }
        }
        None
    }
}

/// Whether the cells are like `2021, 2022, 2023`, which name the columns of a pivot table.
fn is_run_of_years(cells: &[&str]) -> bool {
    let years: Option<Vec<i32>> = cells.iter().map(|cell| as_year(cell)).collect();
    let Some(years) = years else {
        return false;
    };
    years.len() > 1 && years.windows(2).all(|pair| pair[0].abs_diff(pair[1]) == 1)
}
