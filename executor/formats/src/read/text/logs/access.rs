//! The access logs of Apache and nginx. A [`LineParser`] goes once along each line, and notes where its fields are.
//!
//! ```text
//! 10.0.0.1 - ann [03/Jun/2024:17:45:10 +0000] "GET /a HTTP/1.1" 200 512 "https://example.com/" "curl/8.5"
//! ```

use std::ops::Range;

use mrsql_planner::Type;
use serde::{Deserialize, Serialize};

use crate::read::text::cells::{Fault, Records};
use crate::read::text::field::Field;
use crate::read::text::lines::for_each_line;

/// The fields of the combined format. The common one stops before the last two.
const FIELD_NAMES: [&str; 11] = [
    "ip", "ident", "user", "ts", "method", "path", "protocol", "status", "bytes", "referer",
    "agent",
];

/// The two standard formats.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum AccessLog {
    /// A line ends with the size of the response.
    Common,
    /// The referer and the user agent follow.
    Combined,
}

impl AccessLog {
    /// What the servers call the format.
    pub fn name(self) -> &'static str {
        match self {
            AccessLog::Common => "common",
            AccessLog::Combined => "combined",
        }
    }

    fn field_names(self) -> &'static [&'static str] {
        match self {
            AccessLog::Common => &FIELD_NAMES[..FIELD_NAMES.len() - 2],
            AccessLog::Combined => &FIELD_NAMES,
        }
    }

    /// The fields of a line, with their types.
    pub fn fields(self) -> Vec<Field> {
        let field = |&name: &&str| match name {
            "ts" => Field::typed(name, Type::TimestampTz),
            "status" | "bytes" => Field::typed(name, Type::BigInt),
            _ => Field::typed(name, Type::Text),
        };
        self.field_names().iter().map(field).collect()
    }

    /// Makes each line of a chunk a record or a fault. Blank lines are passed over.
    pub fn cut(self, text: &str, records: &mut Records) {
        records.reset(self.field_names().len());
        for_each_line(text.as_bytes(), |line| {
            records.push(line.clone());
            let mut parser = LineParser {
                text: &text.as_bytes()[..line.end],
                position: line.start,
                field: 0,
                records,
            };
            if parser.line(self).is_some() {
                return;
            }
            let failed_field = parser.field;
            records.pop();
            if !text[line.clone()].trim().is_empty() {
                records
                    .faults
                    .push(Fault::new(line, self.problem_at(failed_field)));
            }
        });
    }

    #[cold]
    fn problem_at(self, field: usize) -> String {
        match self.field_names().get(field) {
            Some(name) => format!(
                "the line does not fit the {} log format at its {name}",
                self.name()
            ),
            None => "the line goes on past its last field".to_owned(),
        }
    }
}

/// Fills the last of the records from one line. Each step gives `None` if the line does not go on as it should.
struct LineParser<'a> {
    /// The chunk up to the end of the line, so that positions are those in the chunk.
    text: &'a [u8],
    position: usize,
    /// The index of the next field.
    field: usize,
    records: &'a mut Records,
}

impl<'a> LineParser<'a> {
    #[inline(always)]
    fn line(&mut self, log: AccessLog) -> Option<()> {
        self.word()?; // ip
        self.word()?; // ident
        self.user()?;
        self.timestamp()?;
        let request = self.quoted()?;
        self.request(request);
        self.number()?; // status
        self.number()?; // bytes
        if log == AccessLog::Combined {
            let referer = self.quoted()?;
            self.store(referer);
            let agent = self.quoted()?;
            self.store(agent);
        }
        // Servers often add fields of their own to the combined format.
        let rest = self.rest();
        let is_done =
            rest.trim_ascii().is_empty() || (log == AccessLog::Combined && rest.starts_with(b" "));
        is_done.then_some(())
    }

    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        &self.text[self.position..]
    }

    /// Sets the next field. A dash stands for a missing value.
    #[inline(always)]
    fn store(&mut self, span: Range<usize>) {
        if &self.text[span.clone()] != b"-" {
            self.records.set(self.field, span);
        }
        self.field += 1;
    }

    /// Takes the next so many bytes as a field.
    #[inline(always)]
    fn take(&mut self, length: usize) {
        self.store(self.position..self.position + length);
        self.position += length;
    }

    #[inline(always)]
    fn skip<const N: usize>(&mut self, expected: &[u8; N]) -> Option<()> {
        if self.rest().first_chunk() != Some(expected) {
            return None;
        }
        self.position += N;
        Some(())
    }

    /// Takes a field and the space after it. It is too short for `memchr` to pay.
    #[inline(always)]
    fn word(&mut self) -> Option<()> {
        let length = self.rest().iter().take_while(|byte| **byte != b' ').count();
        if length == 0 {
            return None;
        }
        self.take(length);
        self.skip(b" ")
    }

    /// A user's name may have spaces, so it runs up to the bracket of the timestamp.
    #[inline(always)]
    fn user(&mut self) -> Option<()> {
        let length = self.rest().windows(2).position(|pair| pair == b" [")?;
        self.take(length);
        self.position += " [".len();
        Some(())
    }

    #[inline(always)]
    fn timestamp(&mut self) -> Option<()> {
        let length = memchr::memchr(b']', self.rest())?;
        self.take(length);
        self.position += "]".len();
        Some(())
    }

    /// Passes a space and some text in quotes, and gives where that text is.
    #[inline(always)]
    fn quoted(&mut self) -> Option<Range<usize>> {
        self.skip(b" \"")?;
        let start = self.position;
        loop {
            self.position += memchr::memchr2(b'"', b'\\', self.text.get(self.position..)?)? + 1;
            if self.text[self.position - 1] == b'"' {
                return Some(start..self.position - 1);
            }
            // Whatever follows a backslash is escaped.
            self.position += 1;
        }
    }

    /// Parts `GET /a HTTP/1.1` into three fields. What is no request, such as the start of a TLS handshake, is kept
    /// whole as the path.
    #[inline(always)]
    fn request(&mut self, span: Range<usize>) {
        let request = &self.text[span.clone()];
        let method_length = request
            .iter()
            .take_while(|byte| byte.is_ascii_uppercase())
            .count();
        let mut path = span.clone();
        let mut protocol = None;
        if method_length > 0 && request.get(method_length) == Some(&b' ') {
            self.records
                .set(self.field, span.start..span.start + method_length);
            path.start += method_length + 1;
            if let Some(last_space) = request.iter().rposition(|byte| *byte == b' ')
                && last_space > method_length
                && request[last_space + 1..].starts_with(b"HTTP/")
            {
                path.end = span.start + last_space;
                protocol = Some(path.end + 1..span.end);
            }
        }
        self.field += 1;
        self.store(path);
        if let Some(protocol) = protocol {
            self.records.set(self.field, protocol);
        }
        self.field += 1;
    }

    /// Passes a space, and takes some digits or a dash.
    #[inline(always)]
    fn number(&mut self) -> Option<()> {
        self.skip(b" ")?;
        let digits = self
            .rest()
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        if digits == 0 && self.text.get(self.position) != Some(&b'-') {
            return None;
        }
        self.take(digits.max(1));
        Some(())
    }
}
