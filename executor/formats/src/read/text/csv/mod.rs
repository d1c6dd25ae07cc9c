//! Delimited text. [`simd`] cuts a chunk whose quoting is regular; the plain tokenizer here takes any other.

mod simd;
mod sniff;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::cells::{Fault, Records, Syntax};

pub use sniff::layout;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dialect {
    delimiter: u8,
    quote: Option<u8>,
    /// What goes before a quote within quotes.
    escape: u8,
    comment: Option<u8>,
    /// Whether the spaces around a field are no part of it.
    skips_space: bool,
    /// Whether a short record is filled with NULLs.
    pads: bool,
    fields: usize,
}

/// How a record ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Line,
    /// At a line break too, but a quote inside a quoted field was not escaped.
    StrayQuote,
    OpenQuote,
    /// The text ran out.
    Text,
}

impl Dialect {
    pub fn syntax(&self) -> Syntax {
        Syntax::Quoted {
            quote: self.quote,
            escape: self.escape,
            skips_space: self.skips_space,
        }
    }

    pub fn has_semicolons(&self) -> bool {
        self.delimiter == b';'
    }

    pub fn describe(&self) -> String {
        let mark = |mark: u8| {
            format!(
                "'{}'",
                [mark].escape_ascii().to_string().replace("\\\"", "\"")
            )
        };
        let escape = (Some(self.escape) != self.quote && self.quote.is_some())
            .then(|| format!(", escape {}", mark(self.escape)));
        format!(
            "delim {}{}",
            mark(self.delimiter),
            escape.unwrap_or_default()
        )
    }

    /// The position after the quote that closes a field whose text starts here.
    fn closing_quote(&self, text: &[u8], quote: u8, mut at: usize) -> Option<usize> {
        loop {
            at += memchr::memchr2(quote, self.escape, &text[at..])? + 1;
            let is_escape = text[at - 1] == self.escape
                && text
                    .get(at)
                    .is_some_and(|next| [quote, self.escape].contains(next));
            if !is_escape && text[at - 1] == quote {
                return Some(at);
            }
            at += usize::from(is_escape);
        }
    }

    /// Reads the record at `at`, and moves past it. A blank line or a comment has no fields.
    fn record(&self, text: &[u8], at: &mut usize, fields: &mut Vec<Range<usize>>) -> Ending {
        let spaces = |at: usize| {
            text[at..]
                .iter()
                .take_while(|byte| **byte == b' ' && self.delimiter != b' ')
                .count()
        };
        let is_comment = self.comment.is_some() && text.get(*at).copied() == self.comment;
        let mut ending = Ending::Line;
        fields.clear();
        loop {
            let start = *at;
            let opening = start + if self.skips_space { spaces(start) } else { 0 };
            let quote = self
                .quote
                .filter(|quote| !is_comment && text.get(opening) == Some(quote));
            if let Some(quote) = quote {
                let Some(closed) = self.closing_quote(text, quote, opening + 1) else {
                    return Ending::OpenQuote;
                };
                *at = closed + spaces(closed);
            }
            let ends_field = |byte: &u8| {
                matches!(byte, b'\n' | b'\r') || (*byte == self.delimiter && !is_comment)
            };
            let Some(length) = text[*at..].iter().position(ends_field) else {
                return Ending::Text;
            };
            if quote.is_some() && length > 0 {
                ending = Ending::StrayQuote;
            }
            fields.push(start..*at + length);
            *at += length + 1;
            if text[*at - 1] != self.delimiter {
                *at += usize::from(text[*at - 1] == b'\r' && text.get(*at) == Some(&b'\n'));
                if is_comment
                    || (fields.len() == 1 && text[fields[0].clone()].trim_ascii().is_empty())
                {
                    fields.truncate(usize::from(!is_comment && self.fields == 1));
                }
                return ending;
            }
        }
    }

    pub fn whole_records(&self, text: &[u8]) -> Option<usize> {
        let end = simd::last_line_end(self, text).unwrap_or_else(|| {
            let (mut at, mut end, mut fields) = (0, 0, vec![]);
            // A last carriage return may be half of a line break.
            let text = text.strip_suffix(b"\r").unwrap_or(text);
            while matches!(
                self.record(text, &mut at, &mut fields),
                Ending::Line | Ending::StrayQuote
            ) {
                end = at;
            }
            end
        });
        (end > 0).then_some(end)
    }

    pub fn cut(&self, mut text: &[u8], ends_file: bool, records: &mut Records) {
        if ends_file && self.fields == 1 {
            // Only between rows does a blank line stand for NULL.
            let last = text.iter().rposition(|byte| !b"\r\n".contains(byte));
            text = &text[..last.map_or(0, |last| {
                last + 2 + usize::from(text[last + 1..].starts_with(b"\r\n"))
            })];
        }
        if !simd::cut(self, text, records) {
            self.cut_plainly(text, records);
        }
    }

    fn cut_plainly(&self, text: &[u8], records: &mut Records) {
        records.reset(self.fields);
        let (mut at, mut fields) = (0, vec![]);
        while at < text.len() {
            let start = at;
            let ending = self.record(text, &mut at, &mut fields);
            let record = start..fields.last().map_or(start, |last| last.end);
            let fault = |record, problem: &str, hint| Fault {
                hint: Some(hint),
                ..Fault::new(record, problem)
            };
            match ending {
                Ending::OpenQuote | Ending::Text => {
                    records.is_unfinished = true;
                    return records.faults.push(fault(
                        start..text.len(),
                        "a quote is never closed",
                        "if quotes mean nothing here, say quote => ''",
                    ));
                }
                Ending::StrayQuote => {
                    let hint = "name the file's own escape => '...', or say quote => '' if quotes mean nothing here";
                    records.faults.push(fault(
                        record,
                        "a quoted field has text after its closing quote",
                        hint,
                    ));
                }
                Ending::Line if fields.is_empty() => {}
                Ending::Line
                    if fields.len() == self.fields || (self.pads && fields.len() < self.fields) =>
                {
                    records.push(record);
                    fields
                        .drain(..)
                        .enumerate()
                        .for_each(|(at, field)| records.set(at, field));
                }
                Ending::Line => {
                    let problem = format!(
                        "the row has {} fields, and the file has {} columns",
                        fields.len(),
                        self.fields
                    );
                    let hint = "if short rows are meant, say null_padding => true";
                    records.faults.push(Fault {
                        hint: Some(hint).filter(|_| fields.len() < self.fields),
                        ..Fault::new(record, problem)
                    });
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use arrow::buffer::Buffer;
    use proptest::prelude::*;

    use super::super::cells::{SharedText, Token};
    use super::*;

    const DIALECT: Dialect = Dialect {
        delimiter: b',',
        quote: Some(b'"'),
        escape: b'"',
        comment: None,
        skips_space: false,
        pads: false,
        fields: 3,
    };

    fn table(text: &[u8], records: &Records) -> Vec<Vec<String>> {
        let buffer = Buffer::from(text.to_vec());
        let cell = |row, field| match records
            .cells(field, SharedText::new(&buffer).unwrap(), DIALECT.syntax())
            .token(row)
        {
            Token::Bare(text) => text.to_owned(),
            Token::Quoted(text) => text.into_owned(),
            _ => unreachable!(),
        };
        (0..records.rows)
            .map(|row| (0..3).map(|field| cell(row, field)).collect())
            .collect()
    }

    proptest! {
        #![proptest_config(mrsql_base::seeded!(512))]

        #[test]
        fn reads_what_the_csv_crate_writes(rows in prop::collection::vec(prop::collection::vec("[a,\"\n\r é]{0,30}", 3), 0..20), crlf: bool) {
            let terminator = if crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
            let mut writer = csv::WriterBuilder::new().terminator(terminator).from_writer(vec![]);
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
            let (text, mut records) = (writer.into_inner().unwrap(), Records::default());
            prop_assert!(simd::cut(&DIALECT, &text, &mut records));
            prop_assert_eq!(&table(&text, &records), &rows);
            DIALECT.cut_plainly(&text, &mut records);
            prop_assert_eq!(&table(&text, &records), &rows);
        }

        #[test]
        fn both_tokenizers_agree_on_any_text(text in "((a|\"|\"a\"|\"\"|\r| ){0,3},(a|\"|\"\n\"){0,2},a?\r?\n){0,30}") {
            let (mut quick, mut plain) = (Records::default(), Records::default());
            DIALECT.cut(text.as_bytes(), true, &mut quick);
            DIALECT.cut_plainly(text.as_bytes(), &mut plain);
            prop_assert_eq!(table(text.as_bytes(), &quick), table(text.as_bytes(), &plain));
            prop_assert_eq!(quick.faults.len(), plain.faults.len());
        }
    }
}
