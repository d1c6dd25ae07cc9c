//! Builds a column of text, view by view.
//!
//! Arrow's own builder copies every long text, and its checked constructor reads each one again.
//! This builder takes only `str`s and the views of valid columns, so it can skip the check. That
//! is the crate's one `unsafe` call, and it relies on the fields here staying private.

use arrow::array::{Array, NullBufferBuilder, StringViewArray};
use arrow::buffer::{Buffer, NullBuffer};

use super::view::{
    INLINE, buffer_index, buffer_offset, is_inline, long_view, prefix, same_long_text, short_view,
    view_bytes, view_in_first_buffer, view_length,
};

/// A view's offset has 32 bits, so a buffer is closed long before it could overflow them.
const BUFFER_BYTES: usize = 1 << 30;

/// A column of text that is being built. Its rows can be compared while it grows, so a hash table
/// keeps its keys in one.
#[derive(Clone)]
pub struct TextBuilder {
    views: Vec<u128>,
    /// The buffers that take no more text. If one is shared, it is the first.
    closed: Vec<Buffer>,
    /// The buffer that long text is copied to. Its number follows those of the closed ones.
    open: Vec<u8>,
    /// Text that lies in this buffer is not copied. It is empty if nothing is shared.
    shared: Buffer,
    /// The rows that are NULL. Most columns have none, and so pay nothing for them.
    null_rows: Vec<usize>,
}

impl TextBuilder {
    /// An empty builder with room for so many rows.
    pub fn new(rows: usize) -> Self {
        TextBuilder {
            views: Vec::with_capacity(rows),
            closed: vec![],
            open: vec![],
            shared: Buffer::default(),
            null_rows: vec![],
        }
    }

    /// A builder that points to any text that lies in this buffer, instead of copying it. The
    /// fields of a CSV file, or the substrings of another column, then cost a view each.
    pub fn sharing(shared: &Buffer, rows: usize) -> Self {
        let shared = shared.slice_with_length(0, shared.len().min(BUFFER_BYTES));
        TextBuilder {
            closed: vec![shared.clone()],
            shared,
            ..Self::new(rows)
        }
    }

    /// The same column with one new buffer, which holds just its text, in row order.
    pub fn compacted(column: &StringViewArray) -> StringViewArray {
        /// A copy of a fixed size needs no call. So text up to this length is copied together
        /// with whatever follows it, which the next text then overwrites.
        const WINDOW: usize = 32;

        let total_bytes = column.total_buffer_bytes_used();
        if total_bytes > BUFFER_BYTES {
            return column.gc();
        }
        let buffers = column.data_buffers();
        let slack = if total_bytes == 0 { 0 } else { WINDOW };
        let mut text = vec![0; total_bytes + slack];
        let mut end = 0;
        let move_text = |view: &u128| {
            let length = view_length(*view);
            if length <= INLINE {
                return *view;
            }
            let start = end;
            end += length;
            let source = &buffers[buffer_index(*view)][buffer_offset(*view)..];
            match source.first_chunk::<WINDOW>() {
                Some(window) if length <= WINDOW => {
                    text[start..start + WINDOW].copy_from_slice(window);
                }
                _ => text[start..end].copy_from_slice(&source[..length]),
            }
            long_view(length, prefix(*view), 0, start)
        };
        let views = column.views().iter().map(move_text).collect();
        text.truncate(end);

        let builder = TextBuilder {
            views,
            open: text,
            ..TextBuilder::new(0)
        };
        builder.finish_with(column.nulls().cloned())
    }

    /// These rows of a column, with the NULLs that are given in place of the column's.
    pub fn picked(
        column: &StringViewArray,
        rows: &[u32],
        nulls: Option<NullBuffer>,
    ) -> StringViewArray {
        let views: &[u128] = column.views();
        let builder = TextBuilder {
            views: rows.iter().map(|row| views[*row as usize]).collect(),
            closed: column.data_buffers().to_vec(),
            ..TextBuilder::new(0)
        };
        builder.finish_with(nulls)
    }

    /// Adds a row with this text.
    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        // For text that lies anywhere else, this offset is past the shared buffer's end.
        let shared_address = self.shared.as_ptr().addr();
        let offset = text.as_ptr().addr().wrapping_sub(shared_address);
        if let Some(rest) = self.shared.get(offset..)
            && rest.len() >= text.len()
            && let Some(window) = rest.first_chunk()
        {
            let view = view_in_first_buffer(window, text.len(), offset);
            self.views.push(view);
        } else {
            self.push_copy(text.as_bytes());
        }
    }

    fn push_copy(&mut self, text: &[u8]) {
        match text.first_chunk() {
            Some(prefix) if text.len() > INLINE => {
                self.push_long(text, u32::from_le_bytes(*prefix));
            }
            _ => self.views.push(short_view(text)),
        }
    }

    #[inline]
    fn push_long(&mut self, text: &[u8], prefix: u32) {
        if self.open.len() + text.len() > BUFFER_BYTES {
            let length_fits = u32::try_from(text.len()).is_ok();
            assert!(length_fits, "a text value is longer than 4 GB");
            self.closed.push(std::mem::take(&mut self.open).into());
        }
        let view = long_view(text.len(), prefix, self.closed.len(), self.open.len());
        self.views.push(view);
        self.open.extend_from_slice(text);
    }

    /// Adds a copy of what a row of another column holds, even if it is NULL there.
    #[inline]
    pub fn push_row(&mut self, column: &StringViewArray, row: usize) {
        let view = column.views()[row];
        if is_inline(view) {
            self.views.push(view);
        } else {
            self.push_long(column.value(row).as_bytes(), prefix(view));
        }
    }

    /// Adds a row that is NULL.
    #[inline]
    pub fn push_null(&mut self) {
        self.null_rows.push(self.views.len());
        self.views.push(0);
    }

    /// How many rows have been added.
    #[inline]
    pub fn rows(&self) -> usize {
        self.views.len()
    }

    /// Loads these rows' views and text into the processor's cache, by reading a byte of each.
    ///
    /// The loop has no branches, so the processor waits for many loads at once. A short text has
    /// no offset, and some other byte is read for it, which does no harm.
    pub(crate) fn prefetch(&self, rows: impl Iterator<Item = usize>) {
        let last_byte = self.open.len().saturating_sub(1);
        let mut loaded = 0;
        for row in rows {
            let position = buffer_offset(self.views[row]) + INLINE;
            loaded |= self.open.get(position.min(last_byte)).unwrap_or(&0);
        }
        std::hint::black_box(loaded);
    }

    /// A test of whether a row here holds the same text as a row of `column`.
    #[inline(always)]
    pub(crate) fn matcher<'a>(
        &'a self,
        column: &'a StringViewArray,
    ) -> impl Fn(usize, usize) -> bool {
        let their_views: &[u128] = column.views();
        let their_buffers = column.data_buffers();
        #[inline(always)]
        move |our_row, their_row| {
            let ours = &self.views[our_row];
            let theirs = &their_views[their_row];
            // A view's lower half is the length and the first four bytes.
            if is_inline(*theirs) || *ours as u64 != *theirs as u64 {
                return ours == theirs;
            }
            let our_text = view_bytes(ours, |index| self.buffer(index));
            let their_text = view_bytes(theirs, |index| &their_buffers[index]);
            same_long_text(our_text, their_text)
        }
    }

    #[inline(always)]
    fn buffer(&self, index: usize) -> &[u8] {
        match self.closed.get(index) {
            Some(closed) => closed,
            None => &self.open,
        }
    }

    /// The memory that the builder holds.
    pub fn bytes(&self) -> usize {
        let closed_bytes: usize = self.closed.iter().map(Buffer::len).sum();
        size_of::<u128>() * self.views.capacity() + self.open.capacity() + closed_bytes
    }

    /// The column of all the rows that were added.
    pub fn finish(self) -> StringViewArray {
        let mut nulls = NullBufferBuilder::new(self.views.len());
        for row in &self.null_rows {
            nulls.append_n_non_nulls(row - nulls.len());
            nulls.append_null();
        }
        nulls.append_n_non_nulls(self.views.len() - nulls.len());
        self.finish_with(nulls.finish())
    }

    /// The column with these NULLs, whichever rows were added as NULL.
    pub fn finish_with(mut self, nulls: Option<NullBuffer>) -> StringViewArray {
        if let Some(nulls) = &nulls {
            assert_eq!(nulls.len(), self.views.len());
        }
        if !self.open.is_empty() {
            self.closed.push(self.open.into());
        }
        // SAFETY: every view was made from a whole `str` or a valid view, and its text is in
        // `closed`. The checked constructor would make a scan of text take half as long again.
        unsafe { StringViewArray::new_unchecked(self.views.into(), self.closed.into(), nulls) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn texts() -> impl Strategy<Value = Vec<Option<String>>> {
        prop::collection::vec(prop::option::of("\\PC{0,20}"), 0..40)
    }

    /// Every other text is pushed as a part of the shared buffer, and the rest from elsewhere.
    fn built_with_sharing(texts: &[Option<String>]) -> StringViewArray {
        let joined: String = texts.iter().flatten().map(String::as_str).collect();
        let buffer = Buffer::from(joined.into_bytes());
        let mut shared_text = str::from_utf8(&buffer).unwrap();
        let mut builder = TextBuilder::sharing(&buffer, 0);
        for (row, text) in texts.iter().enumerate() {
            let Some(text) = text else {
                builder.push_null();
                continue;
            };
            let (shared, rest) = shared_text.split_at(text.len());
            builder.push(if row % 2 == 0 { shared } else { text });
            shared_text = rest;
        }
        builder.finish()
    }

    proptest! {
        #![proptest_config(mrsql_base::seeded!(256))]

        #[test]
        fn builds_what_arrow_would(texts in texts()) {
            let expected: StringViewArray = texts.iter().map(Option::as_deref).collect();
            let built = built_with_sharing(&texts);
            let all_rows: Vec<u32> = (0..built.len() as u32).collect();
            let picked = TextBuilder::picked(&built, &all_rows, built.nulls().cloned());
            for column in [&built, &TextBuilder::compacted(&built), &picked] {
                column.to_data().validate_full().unwrap();
                prop_assert_eq!(column, &expected);
            }
        }
    }

    #[test]
    fn the_matcher_sees_a_difference_in_any_byte() {
        for length in 1..50 {
            let text = "a".repeat(length);
            let mut builder = TextBuilder::new(1);
            builder.push(&text);
            for position in 0..length {
                let mut other = text.clone();
                other.replace_range(position..=position, "b");
                let column = StringViewArray::from_iter_values([&text, &other]);
                let is_same = builder.matcher(&column);
                assert!(is_same(0, 0) && !is_same(0, 1), "{other}");
            }
        }
    }
}
