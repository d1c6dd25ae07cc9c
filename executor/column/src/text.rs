//! Builds text columns without checking again what is already known to be UTF-8.
//!
//! Text is held as Arrow views: 16 bytes with the length, and either the text itself or its place in a buffer.

use arrow::array::{Array, NullBufferBuilder, StringViewArray};
use arrow::buffer::{Buffer, NullBuffer};

/// The longest text that a view holds itself.
pub const INLINE: usize = 12;
/// A view's offset has 32 bits, so a buffer is closed long before it could overflow them.
const BUFFER_BYTES: usize = 1 << 30;

#[derive(Clone)]
pub struct TextBuilder {
    views: Vec<u128>,
    /// The full buffers. A shared one comes first.
    closed: Vec<Buffer>,
    open: Vec<u8>,
    shared: Buffer,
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

/// Compares two long texts that have one length and the same first four bytes, in words that overlap.
#[inline(always)]
fn same_long_text(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn word(text: &[u8], at: usize) -> u64 {
        u64::from_le_bytes(*text[at..].first_chunk().unwrap_or(&[0; 8]))
    }
    let differs = |at: usize| word(a, at) ^ word(b, at);
    let last = a.len() - 8;
    if a.len() > 36 {
        a == b
    } else {
        differs(4) | differs(last.min(12)) | differs(last.min(20)) | differs(last) == 0
    }
}

/// The view of a short text, read in overlapping words instead of by a call that copies.
#[inline]
fn short_view(text: &[u8]) -> u128 {
    let length = text.len();
    let bytes = match (
        text.first_chunk().zip(text.last_chunk()),
        text.first_chunk().zip(text.last_chunk()),
    ) {
        (Some((first, last)), _) => {
            u128::from(u64::from_le_bytes(*first))
                | u128::from(u64::from_le_bytes(*last)) << (8 * (length - 8))
        }
        (_, Some((first, last))) => u128::from(
            u64::from(u32::from_le_bytes(*first))
                | u64::from(u32::from_le_bytes(*last)) << (8 * (length - 4)),
        ),
        _ => text
            .iter()
            .rfold(0, |bytes, byte| bytes << 8 | u128::from(*byte)),
    };
    bytes << 32 | length as u128
}

/// For each length of a short text, the bits of its view that it fills.
const SHORT_MASKS: [u128; INLINE + 1] = {
    let (mut masks, mut length) = ([0; INLINE + 1], 1);
    while length <= INLINE {
        masks[length] = masks[length - 1] << 8 | 0xff << 32;
        length += 1;
    }
    masks
};

impl TextBuilder {
    pub fn new(rows: usize) -> Self {
        TextBuilder {
            views: Vec::with_capacity(rows),
            closed: vec![],
            open: vec![],
            shared: Buffer::default(),
            null_rows: vec![],
        }
    }

    /// Text that lies in this buffer is pointed to instead of copied.
    pub fn sharing(shared: &Buffer, rows: usize) -> Self {
        let shared = shared.slice_with_length(0, shared.len().min(BUFFER_BYTES));
        TextBuilder {
            closed: vec![shared.clone()],
            shared,
            ..Self::new(rows)
        }
    }

    pub fn compacted(column: &StringViewArray) -> StringViewArray {
        let (mut builder, buffers) = (TextBuilder::new(0), column.data_buffers());
        let bytes = column.total_buffer_bytes_used();
        if bytes > BUFFER_BYTES {
            return column.gc();
        }
        // Most values are copied as one window of a fixed size, of which the next value overwrites the end.
        const WINDOW: usize = 32;
        let (mut text, mut end) = (vec![0; if bytes == 0 { 0 } else { bytes + WINDOW }], 0);
        builder.views.extend(column.views().iter().map(|view| {
            let length = *view as u32 as usize;
            if length <= INLINE {
                return *view;
            }
            let from = &buffers[(*view >> 64) as u32 as usize][(*view >> 96) as usize..];
            match from.first_chunk::<WINDOW>() {
                Some(window) if length <= WINDOW => text[end..end + WINDOW].copy_from_slice(window),
                _ => text[end..end + length].copy_from_slice(&from[..length]),
            }
            end += length;
            long_view(length, (*view >> 32) as u32, 0, end - length)
        }));
        text.truncate(end);
        TextBuilder {
            open: text,
            ..builder
        }
        .finish_with(column.nulls().cloned())
    }

    /// These rows of a column, with other NULLs.
    pub fn picked(
        column: &StringViewArray,
        rows: &[u32],
        nulls: Option<NullBuffer>,
    ) -> StringViewArray {
        let views: &[u128] = column.views();
        let views = rows.iter().map(|row| views[*row as usize]).collect();
        TextBuilder {
            views,
            closed: column.data_buffers().to_vec(),
            ..TextBuilder::new(0)
        }
        .finish_with(nulls)
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        let (start, length) = (
            text.as_ptr()
                .addr()
                .wrapping_sub(self.shared.as_ptr().addr()),
            text.len(),
        );
        match self
            .shared
            .get(start..)
            .filter(|rest| rest.len() >= length)
            .and_then(<[u8]>::first_chunk)
        {
            // Both forms are worked out and one is chosen, since a branch on the length would often be mispredicted.
            Some(window) => {
                let bytes = u128::from_le_bytes(*window);
                let short = bytes << 32 & SHORT_MASKS[length.min(INLINE)] | length as u128;
                self.views.push(std::hint::select_unpredictable(
                    length <= INLINE,
                    short,
                    long_view(length, bytes as u32, 0, start),
                ));
            }
            None => self.push_copy(text.as_bytes()),
        }
    }

    fn push_copy(&mut self, text: &[u8]) {
        match text {
            [a, b, c, d, ..] if text.len() > INLINE => {
                self.push_long(text, u32::from_le_bytes([*a, *b, *c, *d]))
            }
            short => self.views.push(short_view(short)),
        }
    }

    #[inline]
    fn push_long(&mut self, bytes: &[u8], prefix: u32) {
        if self.open.len() + bytes.len() > BUFFER_BYTES {
            assert!(
                u32::try_from(bytes.len()).is_ok(),
                "a text value is longer than 4 GB"
            );
            self.closed.push(std::mem::take(&mut self.open).into());
        }
        self.views.push(long_view(
            bytes.len(),
            prefix,
            self.closed.len(),
            self.open.len(),
        ));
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

    #[inline]
    pub fn push_null(&mut self) {
        self.null_rows.push(self.views.len());
        self.views.push(0);
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.views.len()
    }

    /// Loads the text of these rows into the cache.
    pub fn warm(&self, rows: impl Iterator<Item = usize>) {
        let last = self.open.len().saturating_sub(1);
        std::hint::black_box(rows.fold(0, |any, row| {
            any | self
                .open
                .get(last.min((self.views[row] >> 96) as usize + INLINE))
                .unwrap_or(&0)
        }));
    }

    /// A test of whether a row here holds the same text as a row of `column`.
    #[inline(always)]
    pub fn matcher<'a>(&'a self, column: &'a StringViewArray) -> impl Fn(usize, usize) -> bool {
        let (views, buffers): (&[u128], _) = (column.views(), column.data_buffers());
        #[inline(always)]
        move |row, other_row| {
            let (ours, theirs) = (&self.views[row], &views[other_row]);
            if *theirs as u32 as usize <= INLINE || *ours as u64 != *theirs as u64 {
                return ours == theirs;
            }
            let own = view_bytes(ours, |at| {
                self.closed
                    .get(at)
                    .map_or(self.open.as_slice(), Buffer::as_slice)
            });
            same_long_text(own, view_bytes(theirs, |at| &buffers[at]))
        }
    }

    pub fn bytes(&self) -> usize {
        16 * self.views.capacity()
            + self.open.capacity()
            + self.closed.iter().map(Buffer::len).sum::<usize>()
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
        assert!(
            nulls
                .as_ref()
                .is_none_or(|nulls| nulls.len() == self.views.len())
        );
        if !self.open.is_empty() {
            self.closed.push(self.open.into());
        }
        // SAFETY: every view was made from a whole `str` or a valid view, and its text is in `closed`. Arrow's checked
        // constructor reads each value again, which makes a scan of text columns take half as long again.
        unsafe { StringViewArray::new_unchecked(self.views.into(), self.closed.into(), nulls) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(mrsql_base::seeded!(256))]

        #[test]
        fn builds_what_arrow_would(values in prop::collection::vec((prop::option::of("\\PC{0,20}"), any::<bool>()), 0..40)) {
            let buffer = Buffer::from(values.iter().flat_map(|(value, _)| value.as_deref()).collect::<String>().into_bytes());
            let (mut builder, mut start) = (TextBuilder::sharing(&buffer, 0), 0);
            for (value, shares) in &values {
                match value {
                    Some(text) if *shares => builder.push(str::from_utf8(&buffer[start..start + text.len()]).unwrap()),
                    Some(text) => builder.push(text),
                    None => builder.push_null(),
                }
                start += value.as_ref().map_or(0, String::len);
            }
            let expected: StringViewArray = values.iter().map(|(value, _)| value.as_deref()).collect();
            let built = builder.finish();
            let all: Vec<u32> = (0..built.len() as u32).collect();
            for column in [&built, &TextBuilder::compacted(&built), &TextBuilder::picked(&built, &all, built.nulls().cloned())] {
                column.to_data().validate_full().unwrap();
                prop_assert_eq!(column, &expected);
            }
        }
    }
}
