//! Cells to a column. A cell that does not fit becomes NULL and is reported, so that none changes unnoticed.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{Float64Type, Int64Type};
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::cast::{power_of_ten, try_cast};
use mrsql_column::nested::{self, Shape};
use mrsql_column::parse::{self, Moment};
use mrsql_column::text::TextBuilder;
use mrsql_column::typed::{Outcome, collect};
use mrsql_column::{json, nulls};
use mrsql_planner::Type;

use super::cells::{Cells, Records, Syntax, Token, span_of};
use super::evidence::{is_null_marker, strict_boolean, strict_time};
use super::keyed::{Keys, Surprise};
use super::logs::yearless;
use super::numerals::*;
use super::options::Conventions;
use super::reading::Reading;

pub struct Converter<'a> {
    pub conventions: &'a Conventions,
    pub clock: &'a Clock,
    /// When the file was last written, if it is a syslog.
    pub logged: Option<i64>,
    /// The rows that did not fit.
    pub misfits: Vec<usize>,
}

impl Converter<'_> {
    #[expect(
        clippy::redundant_closure,
        reason = "a function passed by name is not inlined into the loop"
    )]
    pub fn column(&mut self, cells: &Cells, reading: &Reading) -> Result<ArrayRef> {
        let (conventions, clock, is_declared) = (self.conventions, self.clock, reading.is_declared);
        let marks = if cells.syntax == Syntax::Json {
            Some(Marks::Point)
        } else {
            reading.marks
        };
        let number = |text: &str| -> Option<String> {
            let is_readable =
                (is_declared || !is_code(text)) && (marks.is_some() || !text.contains(['.', ',']));
            numeral(text, marks.unwrap_or(Marks::Point))
                .filter(|_| is_readable)
                .map(Cow::into_owned)
        };
        let moment = |text: &str| conventions.moment(text, reading.order);
        let logged = self.logged;
        let is_iso = !conventions.has_formats();
        Ok(match &reading.ty {
            Type::Text => self.text(cells),
            Type::BigInt => self.quickly::<Int64Type>(
                cells,
                reading,
                #[inline(always)]
                |window, length| quick_integer(window, length),
                |text| {
                    let plain = number(text)?;
                    plain
                        .parse()
                        .ok()
                        .or_else(|| whole(&plain).filter(|_| is_declared)?.try_into().ok())
                },
            ),
            Type::Double => {
                let point = marks.map_or(0xff, |marks| b".,"[marks as usize]);
                self.quickly::<Float64Type>(
                    cells,
                    reading,
                    #[inline(always)]
                    |window, length| quick_double(window, length, point),
                    |text| {
                        let is_exact = |plain: &str| {
                            plain.contains(['.', 'e', 'E'])
                                || plain
                                    .parse::<i64>()
                                    .is_ok_and(|whole| whole.unsigned_abs() <= EXACT_DOUBLE)
                        };
                        let read = |plain: &str| {
                            parse::double(plain).filter(|_| is_declared || is_exact(plain))
                        };
                        let as_it_is = (marks == Some(Marks::Point) && !is_code(text))
                            .then(|| read(text))
                            .flatten();
                        as_it_is
                            .or_else(|| special_double(text))
                            .or_else(|| read(&number(text)?))
                    },
                )
            }
            Type::Date => self.quickly::<Int64Type>(
                cells,
                reading,
                #[inline(always)]
                |window, length| quick_date(window, length).filter(|_| is_iso),
                |text| {
                    moment(text)
                        .filter(|moment| {
                            moment.time.is_none() || (is_declared && moment.time == Some(0))
                        })
                        .map(|moment| moment.days)
                },
            ),
            Type::Timestamp => self.quickly::<Int64Type>(
                cells,
                reading,
                #[inline(always)]
                |window, length| quick_timestamp(window, length).filter(|_| is_iso),
                |text| match (moment(text), logged) {
                    (
                        Some(
                            zoned @ Moment {
                                offset: Some(_), ..
                            },
                        ),
                        Some(_),
                    ) => clock.to_local(zoned.instant(clock)?),
                    (None, Some(modified)) => yearless(text, modified),
                    (moment, _) => moment
                        .filter(|moment| {
                            moment.offset.is_none() || (is_declared && moment.offset == Some(0))
                        })?
                        .local(),
                },
            ),
            Type::TimestampTz => {
                // Neighbouring lines of a log often have the same second.
                let mut last = (String::new(), None);
                self.carefully(cells, reading, |text| {
                    if last.0 != text {
                        text.clone_into(&mut last.0);
                        last.1 = moment(text).and_then(|moment| moment.instant(clock));
                    }
                    last.1
                })?
            }
            Type::Time => self.carefully(
                cells,
                reading,
                if is_declared {
                    parse::time_of_day
                } else {
                    strict_time
                },
            )?,
            Type::Boolean => self.carefully(
                cells,
                reading,
                if is_declared {
                    parse::boolean
                } else {
                    strict_boolean
                },
            )?,
            Type::Null => {
                self.misfits.extend(
                    (0..cells.rows)
                        .filter(|row| !conventions.is_null(&cells.token(*row), cells.syntax)),
                );
                nulls(&Type::Null, cells.rows)
            }
            Type::Struct(_) if cells.syntax == Syntax::Json => self.structs(cells, reading)?,
            Type::List(_) if cells.syntax == Syntax::Json => {
                self.lists(cells, &reading.children[0].1)?
            }
            Type::Json if cells.syntax == Syntax::Json => collect((0..cells.rows).map(|row| {
                cells
                    .raw(row)
                    .filter(|value| !matches!(*value, "" | "null"))
                    .map(mrsql_column::json::minified)
            }))?,
            Type::Float => {
                let doubles = self.column(
                    cells,
                    &Reading {
                        ty: Type::Double,
                        ..reading.clone()
                    },
                )?;
                self.narrowed(&doubles, &Type::Double, &reading.ty)?
            }
            ty if ty.is_number() => {
                let digits = self.carefully(cells, reading, |text| {
                    match (number(text)?, ty.scale()) {
                        (plain, 0) => whole(&plain)
                            .filter(|_| is_declared || !plain.contains(['.', 'e', 'E'])),
                        (plain, scale) => parse::decimal(&plain, scale),
                    }
                    .filter(|digits| digits.abs() < power_of_ten(Type::MAX_PRECISION))
                })?;
                self.narrowed(&digits, &Type::Decimal(Type::MAX_PRECISION, ty.scale()), ty)?
            }
            ty => {
                let text = self.text(cells);
                self.narrowed(&text, &Type::Text, ty)?
            }
        })
    }

    fn narrowed(&mut self, wide: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        let narrow = try_cast(wide, from, to, self.clock)?;
        self.misfits
            .extend((0..wide.len()).filter(|row| wide.is_valid(*row) && narrow.is_null(*row)));
        Ok(narrow)
    }

    /// One cell's value, by the whole of the rules.
    #[inline(never)]
    fn cell<T>(
        &mut self,
        cells: &Cells,
        row: usize,
        reading: &Reading,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let token = cells.token(row);
        let (text, may_fit) = match &token {
            _ if self.conventions.is_null(&token, cells.syntax) => return None,
            Token::Bare(text) => (text.trim(), true),
            // A JSON string says that it is no number.
            Token::Quoted(text) => (
                text.trim(),
                cells.syntax != Syntax::Json
                    || reading.is_declared
                    || reading.ty.is_instant()
                    || reading.ty == Type::Time,
            ),
            _ => ("{}", false),
        };
        let value = may_fit.then(|| read(text)).flatten();
        self.misfits
            .extend((value.is_none() && !is_null_marker(text)).then_some(row));
        value
    }

    fn carefully<T: Outcome>(
        &mut self,
        cells: &Cells,
        reading: &Reading,
        mut read: impl FnMut(&str) -> Option<T>,
    ) -> Result<ArrayRef> {
        collect((0..cells.rows).map(|row| self.cell(cells, row, reading, &mut read)))
    }

    /// Tries `quick` on each cell first, and then `careful`.
    #[inline(never)]
    fn quickly<T: ArrowPrimitiveType>(
        &mut self,
        cells: &Cells,
        reading: &Reading,
        quick: impl Fn(&Window, usize) -> Option<T::Native>,
        careful: impl Fn(&str) -> Option<T::Native>,
    ) -> ArrayRef {
        let could_be_null = self
            .conventions
            .nulls
            .iter()
            .flatten()
            .any(|null| null.contains(|letter: char| letter.is_ascii_digit()));
        let bytes = if could_be_null {
            &[]
        } else {
            cells.text.as_str().as_bytes()
        };
        let quote = match cells.syntax {
            Syntax::Quoted { quote, .. } => quote,
            Syntax::Json => reading.ty.is_instant().then_some(b'"'),
            Syntax::Raw => None,
        };
        let window = |start: usize| bytes.get(start..).and_then(<[u8]>::first_chunk);
        let (mut values, mut valid) = (
            vec![T::Native::default(); cells.rows],
            Vec::with_capacity(cells.rows.div_ceil(64)),
        );
        for (block, values) in values.chunks_mut(64).enumerate() {
            let mut bits = 0_u64;
            for (bit, value) in values.iter_mut().enumerate() {
                let (start, length) = cells.place(64 * block + bit);
                if let Some(window) = window(start)
                    && let Some(read) = quick(window, length)
                {
                    (*value, bits) = (read, bits | u64::from(length != 0) << bit);
                    continue;
                }
                let is_quoted = quote.is_some()
                    && (3..40).contains(&length)
                    && [start, start + length - 1]
                        .iter()
                        .all(|at| bytes.get(*at).copied() == quote);
                let unquoted = window(start + 1)
                    .filter(|_| is_quoted)
                    .and_then(|window| quick(window, length - 2));
                if let Some(read) =
                    unquoted.or_else(|| self.cell(cells, 64 * block + bit, reading, &careful))
                {
                    (*value, bits) = (read, bits | 1 << bit);
                }
            }
            valid.push(bits);
        }
        let nulls = NullBuffer::new(BooleanBuffer::new(valid.into(), 0, cells.rows));
        Arc::new(PrimitiveArray::<T>::new(
            values.into(),
            Some(nulls).filter(|nulls| nulls.null_count() > 0),
        ))
    }

    /// The column points into the chunk, except for text that has to be unescaped.
    fn text(&mut self, cells: &Cells) -> ArrayRef {
        let (mut column, all) = (
            TextBuilder::sharing(cells.text.buffer, cells.rows),
            cells.text.as_str(),
        );
        let (quote, escape, is_simple) = match cells.syntax {
            Syntax::Quoted {
                quote,
                escape,
                skips_space,
            } => (quote, escape, !skips_space),
            Syntax::Json => (Some(b'"'), b'\\', true),
            Syntax::Raw => (None, 0, true),
        };
        let (is_simple, bytes) = (
            is_simple && self.conventions.nulls.is_none(),
            all.as_bytes(),
        );
        for row in 0..cells.rows {
            let (start, length) = cells.place(row);
            if is_simple && (1..usize::MAX).contains(&length) {
                let is_quoted = Some(bytes[start]) == quote;
                if !is_quoted && cells.syntax != Syntax::Json {
                    column.push(&all[start..start + length]);
                    continue;
                }
                if is_quoted
                    && Some(bytes[start + length - 1]) == quote
                    && length > 1
                    && !has_byte(&bytes[start + 1..], length - 2, escape)
                {
                    column.push(&all[start + 1..start + length - 1]);
                    continue;
                }
            }
            match cells.token(row) {
                token if self.conventions.is_null(&token, cells.syntax) => column.push_null(),
                Token::Quoted(text) => column.push(&text),
                Token::Bare(text) | Token::Object(text) | Token::Array(text)
                    if cells.syntax == Syntax::Json =>
                {
                    column.push(&json::minified(text))
                }
                Token::Bare(text) => column.push(text),
                _ => column.push_null(),
            }
        }
        Arc::new(column.finish())
    }

    fn structs(&mut self, cells: &Cells, reading: &Reading) -> Result<ArrayRef> {
        let mut fields = Records::default();
        Keys::new(
            reading.children.iter().map(|(key, _)| (key.as_str(), true)),
            reading.is_declared,
        )
        .cut(cells, &mut fields, |row, surprise| {
            self.misfits.extend(
                (!reading.is_declared || matches!(surprise, Surprise::Malformed(_))).then_some(row),
            );
        });
        let columns = reading.children.iter().enumerate().map(|(at, (_, field))| {
            self.column(&fields.cells(at, cells.text, Syntax::Json), field)
        });
        let columns = columns.collect::<Result<_>>()?;
        Ok(nested::structure(
            columns,
            Some(
                (0..cells.rows)
                    .map(|row| matches!(cells.token(row), Token::Object(_)))
                    .collect(),
            ),
        ))
    }

    fn lists(&mut self, cells: &Cells, element: &Reading) -> Result<ArrayRef> {
        let (mut shape, mut elements, mut owners) =
            (Shape::new(cells.rows), Records::default(), vec![]);
        elements.reset(1);
        for row in 0..cells.rows {
            let Token::Array(array) = cells.token(row) else {
                self.misfits
                    .extend((!matches!(cells.token(row), Token::Missing)).then_some(row));
                shape.push_null();
                continue;
            };
            for value in json::elements(array).flatten() {
                elements.push(0..0);
                elements.set(0, span_of(value, cells.text.as_str()));
            }
            shape.push(elements.rows - owners.len())?;
            owners.resize(elements.rows, row);
        }
        let before = self.misfits.len();
        let values = self.column(&elements.cells(0, cells.text, Syntax::Json), element)?;
        self.misfits[before..]
            .iter_mut()
            .for_each(|misfit| *misfit = owners[*misfit]);
        Ok(shape.around(values))
    }
}

/// The integer that a numeral is, however it is spelled.
fn whole(plain: &str) -> Option<i128> {
    let digits = parse::decimal(plain, 0)?;
    (!plain.contains(['.', 'e', 'E']) || plain.parse::<f64>().is_ok_and(|read| read.fract() == 0.0))
        .then_some(digits)
}

/// Whether the first `length` bytes hold this one. A short text takes no call and no loop.
#[inline(always)]
fn has_byte(bytes: &[u8], length: usize, wanted: u8) -> bool {
    match bytes.first_chunk::<32>() {
        Some(window) if length <= 32 => {
            window.iter().zip(0..32).fold(false, |found, (byte, at)| {
                found | ((*byte == wanted) & (at < length as u8))
            })
        }
        _ => memchr::memchr(wanted, &bytes[..length]).is_some(),
    }
}
