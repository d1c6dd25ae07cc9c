//! JSON objects as structs, and arrays as lists.
//!
//! The members or elements of all the rows are gathered as cells of their own, which still point into the same chunk.
//! Those are then converted like any other column.

use arrow::array::ArrayRef;
use mrsql_base::{Error, Result};
use mrsql_column::json;
use mrsql_column::nested::{self, Shape};

use super::converter::Converter;
use crate::read::text::cells::{Cells, Records, span_of};
use crate::read::text::keyed::{Keys, Surprise};
use crate::read::text::reading::Reading;
use crate::read::text::token::{Syntax, Token};

impl Converter<'_> {
    /// A column of structs. A key that a guessed struct lacks is a misfit; one that a declared struct lacks is unwanted.
    pub(super) fn structs(&mut self, cells: &Cells, reading: &Reading) -> Result<ArrayRef> {
        let names = reading.fields.iter().map(|(key, _)| key.as_str());
        let keys = Keys::new(names, |_| true, reading.is_declared);
        let mut members = Records::default();
        keys.cut(cells, &mut members, |row, surprise| match surprise {
            Surprise::NewKey if reading.is_declared => {}
            Surprise::NewKey | Surprise::Malformed(_) => self.misfits.push(row),
        });

        let mut columns = vec![];
        for (index, (_, field)) in reading.fields.iter().enumerate() {
            let field_cells = members.cells(index, cells.text, Syntax::Json);
            columns.push(self.column(&field_cells, field)?);
        }
        let validity = (0..cells.rows).map(|row| matches!(cells.token(row), Token::Object(_)));
        Ok(nested::structure(columns, Some(validity.collect())))
    }

    /// A column of lists. An element that does not fit makes its row a misfit.
    pub(super) fn lists(&mut self, cells: &Cells, reading: &Reading) -> Result<ArrayRef> {
        let Some(element_reading) = &reading.element else {
            return Err(Error::internal("a list has no reading for its elements"));
        };
        let mut shape = Shape::new(cells.rows);
        let mut elements = Records::default();
        elements.reset(1);
        let mut row_of_element = vec![];
        for row in 0..cells.rows {
            match cells.token(row) {
                Token::Array(array) => {
                    let before = elements.rows;
                    for element in json::elements(array).flatten() {
                        elements.push_whole(span_of(element, cells.text.as_str()));
                    }
                    shape.push(elements.rows - before)?;
                    row_of_element.resize(elements.rows, row);
                }
                Token::Missing => shape.push_null(),
                _ => {
                    self.misfits.push(row);
                    shape.push_null();
                }
            }
        }

        let earlier_misfits = self.misfits.len();
        let element_cells = elements.cells(0, cells.text, Syntax::Json);
        let values = self.column(&element_cells, element_reading)?;
        for misfit in &mut self.misfits[earlier_misfits..] {
            *misfit = row_of_element[*misfit];
        }
        Ok(shape.around(values))
    }
}
