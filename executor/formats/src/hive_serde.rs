//! Hive's SerDes for text. A row may have too few fields or too many, and a field that does not parse is NULL.

use std::borrow::Cow;
use std::ops::Range;

use arrow::array::{Array, ArrayRef};
use base64::Engine;
use mrsql_base::error::excerpt;
use mrsql_base::time::Clock;
use mrsql_base::{Error, Result};
use mrsql_column::cast::each;
use mrsql_column::nested::{self, Shape};
use mrsql_column::spell::Speller;
use mrsql_column::typed::collect;
use mrsql_functions::hive::cast;
use mrsql_planner::Type;
use serde::{Deserialize, Serialize};

use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Serde {
    kind: Kind,
    delimiter: String,
    /// What parts the items of a nested value, for each level of nesting.
    marks: Vec<u8>,
    escape: Option<u8>,
    null: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Kind {
    Delimited,
    Csv {
        quote: u8,
    },
    /// Its groups are the fields.
    Regex(String),
}

/// What was not as the table's definition says.
#[derive(Default)]
pub struct Tally {
    pub unreadable_fields: usize,
}

impl Serde {
    /// `None` unless the options name a SerDe.
    pub fn new(options: &mut Options) -> Result<Option<Serde>> {
        let Some(name) = options.text("serde")? else {
            return Ok(None);
        };
        let (delimiter, escape) = (
            options.text("delim")?.filter(|own| !own.is_empty()),
            options.mark("escape")?.flatten(),
        );
        let mut marks: Vec<u8> = (2..=8).collect();
        for (mark, option) in marks.iter_mut().zip(["item_delim", "key_delim"]) {
            *mark = options.mark(option)?.flatten().unwrap_or(*mark);
        }
        if options.text("line_delim")?.is_some_and(|mark| mark != "\n") {
            return Err(Error::sql("lines can only be terminated by '\\n'"));
        }
        let (null, quote, pattern) = (
            options.text("nullstr")?,
            options.mark("quote")?.flatten(),
            options.text("pattern")?,
        );
        let (kind, usual, escape, null) = match (name.as_str(), pattern) {
            ("delimited", _) => (
                Kind::Delimited,
                "\x01",
                escape,
                null.or(Some("\\N".to_owned())),
            ),
            ("csv", _) => {
                let quote = quote.unwrap_or(b'"');
                (
                    Kind::Csv { quote },
                    ",",
                    escape.filter(|escape| *escape != quote).or(Some(b'\\')),
                    None,
                )
            }
            ("regex", Some(pattern)) => (Kind::Regex(pattern), "", None, None),
            _ => {
                return Err(Error::sql(
                    "serde is 'delimited', 'csv', or 'regex' with a pattern, which Hive calls input.regex",
                ));
            }
        };
        // OpenCSVSerde is often given a tab as the two characters of its escape.
        let delimiter = delimiter.map_or(usual.to_owned(), |own| {
            if own == "\\t" { "\t".to_owned() } else { own }
        });
        Ok(Some(Serde {
            kind,
            delimiter,
            marks,
            escape,
            null,
        }))
    }

    pub fn pattern(&self) -> Option<&str> {
        if let Kind::Regex(pattern) = &self.kind {
            Some(pattern)
        } else {
            None
        }
    }

    pub fn describe(&self) -> String {
        match &self.kind {
            Kind::Regex(_) => "RegexSerDe".to_owned(),
            Kind::Csv { .. } => "OpenCSVSerde".to_owned(),
            Kind::Delimited => format!(
                "Hive text, delim '{}'",
                self.delimiter.as_bytes().escape_ascii()
            ),
        }
    }

    /// Where each field of a line is.
    #[inline]
    pub fn for_each_field(&self, line: &str, each: impl FnMut(Range<usize>)) {
        self.split(line, self.delimiter.as_bytes(), each);
    }

    #[inline]
    fn split(&self, text: &str, mark: &[u8], mut each: impl FnMut(Range<usize>)) {
        let (bytes, mut start, mut next, mut is_quoted) = (text.as_bytes(), 0, 0, false);
        let quote = if let Kind::Csv { quote } = self.kind {
            Some(quote)
        } else {
            None
        };
        for at in memchr::memchr3_iter(
            mark[0],
            self.escape.unwrap_or(mark[0]),
            quote.unwrap_or(mark[0]),
            bytes,
        ) {
            match Some(bytes[at]) {
                _ if at < next => {}
                own if own == self.escape
                    && (quote.is_none() || bytes.get(at + 1).copied() != Some(mark[0])) =>
                {
                    next = at + 2
                }
                own if own == quote => is_quoted = !is_quoted,
                _ if !is_quoted
                    && (mark.len() == 1 || bytes[at..].starts_with(mark))
                    && bytes[at] == mark[0] =>
                {
                    each(start..at);
                    (start, next) = (at + mark.len(), at + mark.len());
                }
                _ => {}
            }
        }
        each(start..text.len());
    }

    fn unescaped<'a>(&self, field: &'a str) -> Cow<'a, str> {
        let quote = if let Kind::Csv { quote } = self.kind {
            Some(char::from(quote))
        } else {
            None
        };
        let inside = quote
            .and_then(|quote| field.trim_start().strip_prefix(quote)?.strip_suffix(quote))
            .unwrap_or(field);
        let escape = self.escape.map(char::from);
        if escape.is_none()
            || !inside.contains(|letter| Some(letter) == escape || Some(letter) == quote)
        {
            return inside.into();
        }
        let (mut letters, mut text) = (inside.chars().peekable(), String::new());
        while let Some(letter) = letters.next() {
            text.extend(match Some(letter) {
                own if own == quote => letters.next_if_eq(&letter).or(own),
                own if own == escape && quote.is_some() => {
                    letters.next_if(|next| [quote, escape].contains(&Some(*next)))
                }
                own if own == escape => letters
                    .next()
                    .map(|next| "nr".find(next).map_or(next, |at| ['\n', '\r'][at]))
                    .or(own),
                own => own,
            });
        }
        text.into()
    }

    /// One field of each row, as values of its type. `depth` is 0 for a column.
    pub fn read(
        &self,
        fields: &[Option<&str>],
        ty: &Type,
        depth: usize,
        clock: &Clock,
        tally: &mut Tally,
    ) -> Result<ArrayRef> {
        let present = fields
            .iter()
            .map(|field| field.filter(|field| self.null.as_deref() != Some(field)));
        let mark = [self.marks.get(depth).copied().unwrap_or(0)];
        match ty {
            Type::List(_) | Type::Map(..) => {
                let (mut shape, mut items) = (Shape::new(fields.len()), vec![]);
                for field in present {
                    let (before, Some(field)) = (items.len(), field) else {
                        shape.push_null();
                        continue;
                    };
                    self.split(field, &mark, |item| {
                        items.extend((!field.is_empty()).then(|| Some(&field[item])))
                    });
                    shape.push(items.len() - before)?;
                }
                let element = ty.element().unwrap_or(Type::Text);
                Ok(shape.around(self.read_nested(
                    &items,
                    &element,
                    matches!(ty, Type::Map(..)),
                    depth + 1,
                    clock,
                    tally,
                )?))
            }
            Type::Struct(_) => {
                self.read_nested(&present.collect::<Vec<_>>(), ty, false, depth, clock, tally)
            }
            _ => {
                let text = collect(
                    present
                        .clone()
                        .map(|field| field.map(|field| self.unescaped(field))),
                )?;
                let values = match ty {
                    Type::Text => return Ok(text),
                    Type::Boolean => each(&text, |word: &str| {
                        word.to_ascii_lowercase().parse::<bool>().ok()
                    })?,
                    Type::Binary => each(&text, |text: &str| {
                        Some(
                            base64::prelude::BASE64_STANDARD
                                .decode(text)
                                .unwrap_or(text.into()),
                        )
                    })?,
                    _ => cast::parsed(&text, ty, |text| text, clock)?,
                };
                let is_unreadable = |(row, field): &(usize, Option<&str>)| {
                    values.is_null(*row) && field.is_some_and(|field| !field.is_empty())
                };
                tally.unreadable_fields += if values.null_count() > text.null_count() {
                    present.enumerate().filter(is_unreadable).count()
                } else {
                    0
                };
                Ok(values)
            }
        }
    }

    /// The value of a map's entry takes all that follows its key.
    fn read_nested(
        &self,
        fields: &[Option<&str>],
        ty: &Type,
        is_entry: bool,
        depth: usize,
        clock: &Clock,
        tally: &mut Tally,
    ) -> Result<ArrayRef> {
        let Type::Struct(members) = ty else {
            return self.read(fields, ty, depth, clock, tally);
        };
        let present = fields
            .iter()
            .map(|field| field.filter(|field| is_entry || self.null.as_deref() != Some(field)));
        let (mark, mut parts) = (
            [self.marks.get(depth).copied().unwrap_or(0)],
            vec![vec![None; fields.len()]; members.len()],
        );
        for (row, field) in present
            .clone()
            .enumerate()
            .filter_map(|(row, field)| Some((row, field?)))
        {
            let mut columns = parts.iter_mut().enumerate();
            self.split(field, &mark, |span| {
                if let Some((at, column)) = columns.next() {
                    column[row] = Some(
                        &field[span.start..if is_entry && at == 1 {
                            field.len()
                        } else {
                            span.end
                        }],
                    );
                }
            });
        }
        let columns = parts
            .iter()
            .zip(members.iter())
            .map(|(own, (_, ty))| self.read(own, ty, depth + 1, clock, tally));
        Ok(nested::structure(
            columns.collect::<Result<_>>()?,
            Some(present.map(|field| field.is_some()).collect()),
        ))
    }

    pub fn write(&self, cells: &[Speller], rows: usize, out: &mut Vec<u8>) -> Result<()> {
        let protect = |out: &mut Vec<u8>, start: usize, marks_left: usize| {
            self.protect(out, start, self.marks.len() - marks_left)
        };
        for row in 0..rows {
            for (at, cell) in cells.iter().enumerate() {
                out.extend_from_slice(if at > 0 {
                    self.delimiter.as_bytes()
                } else {
                    b""
                });
                cell.write_delimited(
                    row,
                    (&self.marks, self.null.as_deref().unwrap_or("")),
                    out,
                    &protect,
                )?;
            }
            out.push(b'\n');
        }
        Ok(())
    }

    /// Makes the value at the end of `out` read back as it is. Where that cannot be, Hive would write a broken row.
    fn protect(&self, out: &mut Vec<u8>, start: usize, depth: usize) -> Result<()> {
        let quote = if let Kind::Csv { quote } = self.kind {
            Some(quote)
        } else {
            None
        };
        let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let is_mark = |byte: &u8| match quote {
            Some(quote) => *byte == quote,
            None => self.marks[..depth].contains(byte) || self.delimiter.as_bytes() == [*byte],
        };
        let is_special = |byte: &u8| is_break(byte) || is_mark(byte) || Some(*byte) == self.escape;
        let has_long_delimiter = self.delimiter.len() > 1
            && memchr::memmem::find(&out[start..], self.delimiter.as_bytes()).is_some();
        if quote.is_none() && !has_long_delimiter && !out[start..].iter().any(is_special) {
            return Ok(());
        }
        let value = out.split_off(start);
        let Some(escape) = self
            .escape
            .filter(|_| !has_long_delimiter && !value.iter().any(is_break))
        else {
            let problem = format!(
                "{} has a delimiter or a line break",
                excerpt(&String::from_utf8_lossy(&value))
            );
            return Err(Error::value(problem)
                .with_hint("replace those, declare ESCAPED BY for delimiters, or store Parquet"));
        };
        out.extend(quote);
        for byte in value {
            out.extend(
                is_special(&byte)
                    .then_some(if Some(byte) == quote { byte } else { escape })
                    .into_iter()
                    .chain([byte]),
            );
        }
        out.extend(quote);
        Ok(())
    }
}
