//! Builds text columns without checking again what is already known to be UTF-8.
//!
//! Text is held as Arrow views: 16 bytes with the length, and either the text itself or its place in a buffer.

use arrow::array::{Array, NullBufferBuilder, StringViewArray};
use arrow::buffer::{Buffer, NullBuffer};

/// The longest text that a view holds itself.
pub const INLINE: usize = 12;
/// A view's offset has 32 bits, so a buffer is closed long before it could overflow them.
const BUFFER_BYTES: usize = 1 << 30;

/// A buffer that is known to be UTF-8, so that a column can point into it instead of copying from it.
#[derive(Clone, Copy)]
pub struct SharedText<'a> {
    text: &'a str,
    buffer: &'a Buffer,
}

impl<'a> SharedText<'a> {
    pub fn new(buffer: &'a Buffer) -> Option<Self> {
        let text = simdutf8::basic::from_utf8(buffer).ok().filter(|text| u32::try_from(text.len()).is_ok())?;
        Some(SharedText { text, buffer })
    }

    #[inline]
    pub fn as_str(self) -> &'a str {
        self.text
    }
}

#[derive(Clone)]
pub struct TextBuilder<'a> {
    views: Vec<u128>,
    /// The full buffers. A shared one comes first.
    closed: Vec<Buffer>,
    open: Vec<u8>,
    shared: &'a str,
    /// The rows that are NULL. Most columns have none.
    null_rows: Vec<usize>,
}

#[inline]
fn long_view(length: usize, prefix: u32, buffer: usize, offset: usize) -> u128 {
    (offset as u128) << 96 | (buffer as u128) << 64 | u128::from(prefix) << 32 | length as u128
}

/// The bytes of a view, wherever they are.
#[inline]
pub fn view_bytes<'a>(view: &'a u128, buffer: impl FnOnce(usize) -> &'a [u8]) -> &'a [u8] {
    let length = *view as u32 as usize;
    if length <= INLINE {
        &arrow::datatypes::ToByteSlice::to_byte_slice(view)[4..4 + length]
    } else {
        let offset = (*view >> 96) as usize;
        &buffer((*view >> 64) as u32 as usize)[offset..offset + length]
    }
}

impl<'a> TextBuilder<'a> {
    pub fn new(rows: usize) -> Self {
        TextBuilder { views: Vec::with_capacity(rows), closed: vec![], open: vec![], shared: "", null_rows: vec![] }
    }

    pub fn sharing(shared: SharedText<'a>, rows: usize) -> Self {
        TextBuilder { closed: vec![shared.buffer.clone()], shared: shared.text, ..Self::new(rows) }
    }

    pub fn compacted(column: &StringViewArray) -> StringViewArray {
        let mut builder = TextBuilder::new(column.len());
        builder.open.reserve(column.total_buffer_bytes_used().min(BUFFER_BYTES));
        (0..column.len()).for_each(|row| builder.push_row(column, row));
        builder.finish_with(column.nulls().cloned())
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        match text.as_bytes() {
            long @ [a, b, c, d, ..] if long.len() > INLINE => {
                self.push_long(long, u32::from_le_bytes([*a, *b, *c, *d]))
            }
            short => self.views.push(arrow::array::builder::make_view(short, 0, 0)),
        }
    }

    #[inline]
    fn push_long(&mut self, bytes: &[u8], prefix: u32) {
        if self.open.len() + bytes.len() > BUFFER_BYTES {
            assert!(u32::try_from(bytes.len()).is_ok(), "a text value is longer than 4 GB");
            self.closed.push(std::mem::take(&mut self.open).into());
        }
        self.views.push(long_view(bytes.len(), prefix, self.closed.len(), self.open.len()));
        self.open.extend_from_slice(bytes);
    }

    /// Copies a row of another column, whether or not it is NULL there.
    #[inline]
    pub fn push_row(&mut self, column: &StringViewArray, row: usize) {
        let view = column.views()[row];
        if view as u32 as usize <= INLINE {
            self.views.push(view);
        } else {
            self.push_long(column.value(row).as_bytes(), (view >> 32) as u32);
        }
    }

    /// Adds these bytes of the shared text.
    #[inline]
    pub fn push_shared(&mut self, start: usize, end: usize) {
        let length = self.shared[start..end].len();
        let Some(window) = self.shared.as_bytes()[start..].first_chunk::<16>() else {
            return self.push(&self.shared[start..end]);
        };
        // Both forms are worked out and one is chosen, since a branch on the length would often be mispredicted.
        let bytes = u128::from_le_bytes(*window);
        let short = (bytes & ((1 << (8 * length.min(INLINE))) - 1)) << 32 | length as u128;
        let long = long_view(length, bytes as u32, 0, start);
        self.views.push(std::hint::select_unpredictable(length <= INLINE, short, long));
    }

    #[inline]
    pub fn push_null(&mut self) {
        self.null_rows.push(self.views.len());
        self.views.push(0);
    }

    /// Whether the row here holds the same text as that row of `column`.
    #[inline]
    pub fn equals(&self, row: usize, column: &StringViewArray, other_row: usize) -> bool {
        let (ours, theirs) = (&self.views[row], column.views()[other_row]);
        if theirs as u32 as usize <= INLINE {
            return *ours == theirs;
        }
        let buffer = |at: usize| self.closed.get(at).map_or(self.open.as_slice(), Buffer::as_slice);
        *ours as u64 == theirs as u64 && view_bytes(ours, buffer) == column.value(other_row).as_bytes()
    }

    pub fn bytes(&self) -> usize {
        16 * self.views.capacity() + self.open.capacity() + self.closed.iter().map(Buffer::len).sum::<usize>()
    }

    pub fn finish(self) -> StringViewArray {
        let mut nulls = NullBufferBuilder::new(self.views.len());
        for row in &self.null_rows {
            nulls.append_n_non_nulls(row - nulls.len());
            nulls.append_null();
        }
        nulls.append_n_non_nulls(self.views.len() - nulls.len());
        self.finish_with(nulls.finish())
    }

    /// Finishes with these NULLs, whichever were pushed.
    pub fn finish_with(mut self, nulls: Option<NullBuffer>) -> StringViewArray {
        assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == self.views.len()));
        if !self.open.is_empty() {
            self.closed.push(self.open.into());
        }
        // SAFETY: every view was made here from a whole `str`, and points at that text in `closed`. Arrow's checked
        // constructor reads each value again, which makes a scan of text columns take half as long again.
        unsafe { StringViewArray::new_unchecked(self.views.into(), self.closed.into(), nulls) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn builds_what_arrow_would(values in prop::collection::vec((prop::option::of("\\PC{0,20}"), any::<bool>()), 0..40)) {
            let buffer = Buffer::from(values.iter().flat_map(|(value, _)| value.as_deref()).collect::<String>().into_bytes());
            let (mut builder, mut start) = (TextBuilder::sharing(SharedText::new(&buffer).unwrap(), 0), 0);
            for (value, shares) in &values {
                match value {
                    Some(text) if *shares => builder.push_shared(start, start + text.len()),
                    Some(text) => builder.push(text),
                    None => builder.push_null(),
                }
                start += value.as_ref().map_or(0, String::len);
            }
            let expected: StringViewArray = values.iter().map(|(value, _)| value.as_deref()).collect();
            let built = builder.finish();
            for column in [&built, &TextBuilder::compacted(&built)] {
                column.to_data().validate_full().unwrap();
                prop_assert_eq!(column, &expected);
            }
        }
    }
}
