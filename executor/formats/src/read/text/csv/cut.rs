//! Cuts a chunk of delimited text with the quick tokenizer if it can, and with the plain one if not.

use super::dialect::Dialect;
use super::{plain, simd};
use crate::read::text::cells::Records;

impl Dialect {
    /// Where the last whole record of the text ends, if it has one. The text must start with a record.
    pub fn last_record_end(&self, text: &[u8]) -> Option<usize> {
        let end =
            simd::last_record_end(self, text).unwrap_or_else(|| plain::last_record_end(self, text));
        (end > 0).then_some(end)
    }

    /// Finds the records and fields of a chunk.
    pub fn cut(&self, mut text: &[u8], ends_file: bool, records: &mut Records) {
        // A blank line in a file of one column stands for NULL, but only between rows.
        if ends_file && self.fields == 1 {
            text = without_final_blank_lines(text);
        }
        if !simd::try_cut(self, text, records) {
            plain::cut(self, text, records);
        }
    }
}

/// The text up to and with the line break of its last line that is not empty.
fn without_final_blank_lines(text: &[u8]) -> &[u8] {
    let Some(last) = text.iter().rposition(|byte| !matches!(byte, b'\r' | b'\n')) else {
        return &[];
    };
    let line_end = last + 1;
    let break_length = if text[line_end..].starts_with(b"\r\n") {
        2
    } else {
        1
    };
    &text[..line_end + break_length]
}

#[cfg(test)]
mod tests {
    use arrow::buffer::Buffer;
    use proptest::prelude::*;

    use super::*;
    use crate::read::text::cells::SharedText;
    use crate::read::text::token::Token;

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
            for row in &rows {
                writer.write_record(row).unwrap();
            }
            let text = writer.into_inner().unwrap();
            let mut records = Records::default();
            prop_assert!(simd::try_cut(&DIALECT, &text, &mut records));
            prop_assert_eq!(&table(&text, &records), &rows);
            plain::cut(&DIALECT, &text, &mut records);
            prop_assert_eq!(&table(&text, &records), &rows);
        }

        #[test]
        fn both_tokenizers_agree_on_any_text(text in "((a|\"|\"a\"|\"\"|\r| ){0,3},(a|\"|\"\n\"){0,2},a?\r?\n){0,30}") {
            let mut quick = Records::default();
            let mut plain = Records::default();
            DIALECT.cut(text.as_bytes(), true, &mut quick);
            plain::cut(&DIALECT, text.as_bytes(), &mut plain);
            prop_assert_eq!(table(text.as_bytes(), &quick), table(text.as_bytes(), &plain));
            prop_assert_eq!(quick.faults.len(), plain.faults.len());
        }
    }
}
