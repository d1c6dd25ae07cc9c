//! The loops that read every cell of a column, and note those that do not fit.
//!
//! [`Converter::carefully`] applies the full rules to each cell. [`Converter::quickly`] first tries one of the `quick`
//! module's readers, and needs the full rules only for the rare cell that it does not know.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::typed::{Outcome, collect};
use mrsql_planner::Type;

use crate::read::text::cells::Cells;
use crate::read::text::conventions::Conventions;
use crate::read::text::quick::Window;
use crate::read::text::reading::Reading;
use crate::read::text::spelling::is_null_marker;
use crate::read::text::token::{Syntax, Token};

/// The rows whose validity bits make one word.
const ROWS_PER_WORD: usize = 64;
/// No quick reader knows a field that is longer than this with its quotes. Nor is a missing field's length below it.
const MAX_QUOTED_BYTES: usize = 40;

/// Converts one column of one chunk.
pub(crate) struct Converter<'a> {
    /// How the user says that values are spelled.
    pub conventions: &'a Conventions,
    /// The session's time zone.
    pub clock: &'a Clock,
    /// When the file was last written, if it is a syslog, whose timestamps take their year from that.
    pub syslog_modified: Option<i64>,
    /// The rows that did not fit.
    pub misfits: Vec<usize>,
}

impl Converter<'_> {
    /// A column of what `read` makes of each cell's text.
    pub(super) fn carefully<T: Outcome>(
        &mut self,
        cells: &Cells,
        reading: &Reading,
        mut read: impl FnMut(&str) -> Option<T>,
    ) -> Result<ArrayRef> {
        collect((0..cells.rows).map(|row| self.cell(cells, row, reading, &mut read)))
    }

    /// A column of what `quick` makes of each cell, or failing that of the cell without its quotes, or failing that what
    /// `careful` makes of it. Each type gets its own copy of this loop, with `quick` inlined.
    #[inline(never)]
    pub(super) fn quickly<T: ArrowPrimitiveType>(
        &mut self,
        cells: &Cells,
        reading: &Reading,
        quick: impl Fn(&Window, usize) -> Option<T::Native>,
        careful: impl Fn(&str) -> Option<T::Native>,
    ) -> ArrayRef {
        // With no bytes there are no windows, and so every cell is read carefully.
        let bytes = if self.null_resembles_value() {
            &[]
        } else {
            cells.text.as_str().as_bytes()
        };
        let window_at = |start: usize| bytes.get(start..).and_then(<[u8]>::first_chunk);
        let quote = match cells.syntax {
            Syntax::Quoted { quote, .. } => quote,
            Syntax::Json if reading.ty.is_instant() => Some(b'"'),
            Syntax::Json | Syntax::Raw => None,
        };

        let mut values = vec![T::Native::default(); cells.rows];
        let mut validity = Vec::with_capacity(cells.rows.div_ceil(ROWS_PER_WORD));
        for (word, slots) in values.chunks_mut(ROWS_PER_WORD).enumerate() {
            let mut valid_bits = 0_u64;
            for (bit, slot) in slots.iter_mut().enumerate() {
                let row = ROWS_PER_WORD * word + bit;
                let (start, length) = cells.place(row);
                if let Some(window) = window_at(start)
                    && let Some(value) = quick(window, length)
                {
                    // An empty field is read as 0, and made NULL here without a branch.
                    *slot = value;
                    valid_bits |= u64::from(length != 0) << bit;
                    continue;
                }
                let is_quoted = quote.is_some()
                    && (3..MAX_QUOTED_BYTES).contains(&length)
                    && bytes.get(start).copied() == quote
                    && bytes.get(start + length - 1).copied() == quote;
                if is_quoted
                    && let Some(window) = window_at(start + 1)
                    && let Some(value) = quick(window, length - 2)
                {
                    *slot = value;
                    valid_bits |= 1 << bit;
                } else if let Some(value) = self.cell(cells, row, reading, &careful) {
                    *slot = value;
                    valid_bits |= 1 << bit;
                }
            }
            validity.push(valid_bits);
        }

        let nulls = NullBuffer::new(BooleanBuffer::new(validity.into(), 0, cells.rows));
        let nulls = (nulls.null_count() > 0).then_some(nulls);
        Arc::new(PrimitiveArray::<T>::new(values.into(), nulls))
    }

    /// Whether the user's text for NULL is like `-999`, which a quick reader would take for a value.
    fn null_resembles_value(&self) -> bool {
        let mut nulls = self.conventions.nulls.iter().flatten();
        nulls.any(|null| null.bytes().any(|byte| byte.is_ascii_digit()))
    }

    /// One cell's value by the full rules. It is `None` for NULL, and also for a misfit, which is noted.
    #[inline(never)]
    fn cell<T>(
        &mut self,
        cells: &Cells,
        row: usize,
        reading: &Reading,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let token = cells.token(row);
        if self.conventions.is_null(&token, cells.syntax) {
            return None;
        }
        let Some(text) = token.scalar_text().map(str::trim) else {
            self.misfits.push(row);
            return None;
        };
        let is_json_string = cells.syntax == Syntax::Json && matches!(token, Token::Quoted(_));
        let value = if is_json_string && !accepts_json_strings(reading) {
            None
        } else {
            read(text)
        };
        if value.is_none() && !is_null_marker(text) {
            self.misfits.push(row);
        }
        value
    }
}

/// A JSON string says that it is no number and no boolean, unless the user overrules it with a type.
fn accepts_json_strings(reading: &Reading) -> bool {
    reading.is_declared || reading.ty.is_instant() || reading.ty == Type::Time
}
