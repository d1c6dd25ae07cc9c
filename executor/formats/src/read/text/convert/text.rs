//! Builds columns of text, in which every cell fits.

use std::sync::Arc;

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_column::json;
use mrsql_column::text::TextBuilder;
use mrsql_column::typed::collect;

use crate::read::text::cells::{Cells, MISSING};
use crate::read::text::conventions::Conventions;
use crate::read::text::token::{Syntax, Token};

/// The column points into the chunk, except for text that has to be unescaped.
pub(super) fn text_column(cells: &Cells, conventions: &Conventions) -> ArrayRef {
    let chunk = cells.text.as_str();
    let bytes = chunk.as_bytes();
    let is_json = cells.syntax == Syntax::Json;
    let (quote, escape) = match cells.syntax {
        Syntax::Quoted { quote, escape, .. } => (quote, escape),
        Syntax::Json => (Some(b'"'), b'\\'),
        Syntax::Raw => (None, 0),
    };
    let skips_space = matches!(
        cells.syntax,
        Syntax::Quoted {
            skips_space: true,
            ..
        }
    );
    let may_take_as_written = !skips_space && conventions.nulls.is_none();

    let mut column = TextBuilder::sharing(cells.text.buffer, cells.rows);
    for row in 0..cells.rows {
        // Nearly every cell is its own text, or that in quotes with no escape, and needs no token.
        let (start, length) = cells.place(row);
        if may_take_as_written && (1..MISSING).contains(&length) {
            let end = start + length;
            let is_quoted = Some(bytes[start]) == quote;
            if !is_quoted && !is_json {
                column.push(&chunk[start..end]);
                continue;
            }
            if is_quoted
                && Some(bytes[end - 1]) == quote
                && length > 1
                && !has_byte(&bytes[start + 1..], length - 2, escape)
            {
                column.push(&chunk[start + 1..end - 1]);
                continue;
            }
        }
        match cells.token(row) {
            token if conventions.is_null(&token, cells.syntax) => column.push_null(),
            Token::Missing => column.push_null(),
            Token::Quoted(text) => column.push(&text),
            Token::Bare(text) if !is_json => column.push(text),
            Token::Bare(value) | Token::Object(value) | Token::Array(value) => {
                column.push(&json::minified(value))
            }
        }
    }
    Arc::new(column.finish())
}

/// A column of type `JSON`, in which a string keeps its quotes.
pub(super) fn json_column(cells: &Cells) -> Result<ArrayRef> {
    collect((0..cells.rows).map(|row| match cells.raw(row) {
        None | Some("" | "null") => None,
        Some(value) => Some(json::minified(value)),
    }))
}

/// Whether the first `length` bytes hold the wanted one. For a short text, a fixed 32 bytes are compared and those past
/// its end ignored, which compiles to a few vector instructions with no call and no loop.
#[inline(always)]
fn has_byte(bytes: &[u8], length: usize, wanted: u8) -> bool {
    match bytes.first_chunk::<32>() {
        Some(window) if length <= 32 => window
            .iter()
            .zip(0..32)
            .fold(false, |found, (byte, index)| {
                found | ((*byte == wanted) & (index < length as u8))
            }),
        _ => memchr::memchr(wanted, &bytes[..length]).is_some(),
    }
}
