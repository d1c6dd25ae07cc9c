//! Chooses how the cells of each type are converted.

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::{Float64Type, Int64Type};
use mrsql_base::Result;
use mrsql_column::cast::try_cast;
use mrsql_column::{nulls, parse};
use mrsql_planner::Type;

use super::converter::Converter;
use super::text::{json_column, text_column};
use super::values::{DateRules, NumberRules};
use crate::read::text::cells::Cells;
use crate::read::text::numerals::Marks;
use crate::read::text::quick::{quick_date, quick_double, quick_integer, quick_timestamp};
use crate::read::text::reading::Reading;
use crate::read::text::spelling::{strict_boolean, strict_time};
use crate::read::text::token::Syntax;

/// The decimal mark of a column that has none yet. It never occurs in UTF-8, so only integers are read quickly.
const NO_DECIMAL_MARK: u8 = 0xff;

impl<'a> Converter<'a> {
    /// The cells as a column of the reading's type. Those that do not fit are NULL, and are added to the misfits.
    pub fn column(&mut self, cells: &Cells, reading: &Reading) -> Result<ArrayRef> {
        let is_json = cells.syntax == Syntax::Json;
        match &reading.ty {
            Type::Text => Ok(text_column(cells, self.conventions)),
            Type::BigInt => Ok(self.integers(cells, reading)),
            Type::Double => Ok(self.doubles(cells, reading)),
            Type::Date => Ok(self.dates(cells, reading)),
            Type::Timestamp => Ok(self.timestamps(cells, reading)),
            Type::TimestampTz => self.instants(cells, reading),
            Type::Time if reading.is_declared => self.carefully(cells, reading, parse::time_of_day),
            Type::Time => self.carefully(cells, reading, strict_time),
            Type::Boolean if reading.is_declared => self.carefully(cells, reading, parse::boolean),
            Type::Boolean => self.carefully(cells, reading, strict_boolean),
            Type::Null => Ok(self.only_nulls(cells)),
            Type::Struct(_) if is_json => self.structs(cells, reading),
            Type::List(_) if is_json => self.lists(cells, reading),
            Type::Json if is_json => json_column(cells),
            Type::Float => {
                let doubles = self.doubles(cells, reading);
                self.narrowed(&doubles, &Type::Double, &Type::Float)
            }
            ty if ty.is_number() => self.exact_numbers(cells, reading),
            ty => {
                let text = text_column(cells, self.conventions);
                self.narrowed(&text, &Type::Text, ty)
            }
        }
    }

    #[expect(
        clippy::redundant_closure,
        reason = "a function passed by name is not inlined into the loop"
    )]
    fn integers(&mut self, cells: &Cells, reading: &Reading) -> ArrayRef {
        let rules = NumberRules::new(reading, cells.syntax);
        self.quickly::<Int64Type>(
            cells,
            reading,
            #[inline(always)]
            |window, length| quick_integer(window, length),
            |text| rules.integer(text),
        )
    }

    fn doubles(&mut self, cells: &Cells, reading: &Reading) -> ArrayRef {
        let rules = NumberRules::new(reading, cells.syntax);
        let decimal_mark = rules.marks.map_or(NO_DECIMAL_MARK, Marks::decimal);
        self.quickly::<Float64Type>(
            cells,
            reading,
            #[inline(always)]
            |window, length| quick_double(window, length, decimal_mark),
            |text| rules.double(text),
        )
    }

    /// Decimals and the other integer types are read with the greatest precision, and then checked against their own.
    fn exact_numbers(&mut self, cells: &Cells, reading: &Reading) -> Result<ArrayRef> {
        let rules = NumberRules::new(reading, cells.syntax);
        let scale = reading.ty.scale();
        let widest = self.carefully(cells, reading, |text| rules.decimal(text, scale))?;
        self.narrowed(
            &widest,
            &Type::Decimal(Type::MAX_PRECISION, scale),
            &reading.ty,
        )
    }

    fn dates(&mut self, cells: &Cells, reading: &Reading) -> ArrayRef {
        let rules = self.date_rules(reading);
        // A format of the user's may give what looks like an ISO date another meaning.
        let is_iso = !self.conventions.has_formats();
        self.quickly::<Int64Type>(
            cells,
            reading,
            #[inline(always)]
            |window, length| {
                if is_iso {
                    quick_date(window, length)
                } else {
                    None
                }
            },
            |text| rules.date(text),
        )
    }

    fn timestamps(&mut self, cells: &Cells, reading: &Reading) -> ArrayRef {
        let rules = self.date_rules(reading);
        let is_iso = !self.conventions.has_formats();
        self.quickly::<Int64Type>(
            cells,
            reading,
            #[inline(always)]
            |window, length| {
                if is_iso {
                    quick_timestamp(window, length)
                } else {
                    None
                }
            },
            |text| rules.timestamp(text),
        )
    }

    /// Neighbouring lines of a log often have the same second, so the last one is remembered.
    fn instants(&mut self, cells: &Cells, reading: &Reading) -> Result<ArrayRef> {
        let rules = self.date_rules(reading);
        let mut last_text = String::new();
        let mut last_instant = None;
        self.carefully(cells, reading, |text| {
            if last_text != text {
                text.clone_into(&mut last_text);
                last_instant = rules.instant(text);
            }
            last_instant
        })
    }

    fn date_rules(&self, reading: &Reading) -> DateRules<'a> {
        DateRules {
            conventions: self.conventions,
            clock: self.clock,
            order: reading.order,
            is_declared: reading.is_declared,
            syslog_modified: self.syslog_modified,
        }
    }

    /// The sample had no value in this column, so any that turns up is a misfit.
    fn only_nulls(&mut self, cells: &Cells) -> ArrayRef {
        for row in 0..cells.rows {
            if !self.conventions.is_null(&cells.token(row), cells.syntax) {
                self.misfits.push(row);
            }
        }
        nulls(&Type::Null, cells.rows)
    }

    /// Casts a column. A value that the cast loses is a misfit.
    fn narrowed(&mut self, wide: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        let narrow = try_cast(wide, from, to, self.clock)?;
        for row in 0..wide.len() {
            if wide.is_valid(row) && narrow.is_null(row) {
                self.misfits.push(row);
            }
        }
        Ok(narrow)
    }
}
