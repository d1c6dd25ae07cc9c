//! The bits of a view. From its lowest byte up, a view is one of:
//!
//! ```text
//! short text:  length (4) | the text, padded with zeros (12)
//! long text:   length (4) | its first bytes (4) | buffer number (4) | offset in the buffer (4)
//! ```
//!
//! So two short texts are equal exactly when their views are, and most long texts that differ do
//! so in the lower halves of their views.

use arrow::datatypes::ToByteSlice;

/// The longest text that a view holds itself.
pub const INLINE: usize = 12;

const LENGTH_BYTES: usize = 4;

/// For each length of a short text, the bits of its view that it fills.
const INLINE_MASKS: [u128; INLINE + 1] = {
    let mut masks = [0; INLINE + 1];
    let mut length = 1;
    while length <= INLINE {
        masks[length] = masks[length - 1] << 8 | 0xff << 32;
        length += 1;
    }
    masks
};

/// The length of a view's text, in bytes.
#[inline(always)]
pub(crate) fn view_length(view: u128) -> usize {
    view as u32 as usize
}

/// Whether the view holds its text itself.
#[inline(always)]
pub(crate) fn is_inline(view: u128) -> bool {
    view_length(view) <= INLINE
}

/// A short text's bytes, with the first one lowest, and zeros after the last.
#[inline(always)]
pub(crate) fn inline_text(view: u128) -> u128 {
    view >> 32
}

/// A long text's first four bytes.
#[inline(always)]
pub(super) fn prefix(view: u128) -> u32 {
    (view >> 32) as u32
}

/// Which buffer a long text is in.
#[inline(always)]
pub(super) fn buffer_index(view: u128) -> usize {
    (view >> 64) as u32 as usize
}

/// Where a long text starts in its buffer.
#[inline(always)]
pub(super) fn buffer_offset(view: u128) -> usize {
    (view >> 96) as usize
}

/// The bytes of a view's text, wherever they are. `buffer` gives the buffer with a number.
#[inline]
pub fn view_bytes<'a>(view: &'a u128, buffer: impl FnOnce(usize) -> &'a [u8]) -> &'a [u8] {
    let length = view_length(*view);
    if length <= INLINE {
        &view.to_byte_slice()[LENGTH_BYTES..LENGTH_BYTES + length]
    } else {
        let offset = buffer_offset(*view);
        &buffer(buffer_index(*view))[offset..offset + length]
    }
}

/// The view of a text that is longer than [`INLINE`].
#[inline]
pub(super) fn long_view(length: usize, prefix: u32, buffer: usize, offset: usize) -> u128 {
    (offset as u128) << 96 | (buffer as u128) << 64 | u128::from(prefix) << 32 | length as u128
}

/// The view of a text that is no longer than [`INLINE`].
///
/// Copying a varying number of bytes would take a call. The text's first and last words are read
/// instead: where they overlap they hold the same bytes, so they can be joined with an OR.
#[inline]
pub(super) fn short_view(text: &[u8]) -> u128 {
    let length = text.len();
    let bytes = if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
        let first = u128::from(u64::from_le_bytes(*first));
        let last = u128::from(u64::from_le_bytes(*last));
        first | last << (8 * (length - 8))
    } else if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
        let first = u64::from(u32::from_le_bytes(*first));
        let last = u64::from(u32::from_le_bytes(*last));
        u128::from(first | last << (8 * (length - 4)))
    } else {
        let prepend = |bytes: u128, byte: &u8| bytes << 8 | u128::from(*byte);
        text.iter().rfold(0, prepend)
    };
    bytes << 32 | length as u128
}

/// The view of a text of any length at `offset` in buffer 0, given the 16 bytes from there on.
///
/// Both forms are worked out and one is chosen, since a branch on the length would often be
/// mispredicted.
#[inline(always)]
pub(super) fn view_in_first_buffer(window: &[u8; 16], length: usize, offset: usize) -> u128 {
    let bytes = u128::from_le_bytes(*window);
    let short = (bytes << 32 & INLINE_MASKS[length.min(INLINE)]) | length as u128;
    let long = long_view(length, bytes as u32, 0, offset);
    std::hint::select_unpredictable(length <= INLINE, short, long)
}

/// Compares two long texts that have the same length and the same first four bytes.
///
/// Four words, which may overlap, cover up to 32 more bytes without a call or a loop.
#[inline(always)]
pub(super) fn same_long_text(left: &[u8], right: &[u8]) -> bool {
    const LONGEST_IN_FOUR_WORDS: usize = 4 + 4 * 8;

    #[inline(always)]
    fn word(text: &[u8], start: usize) -> u64 {
        u64::from_le_bytes(*text[start..].first_chunk().unwrap_or(&[0; 8]))
    }

    if left.len() > LONGEST_IN_FOUR_WORDS {
        return left == right;
    }
    let difference = |start: usize| word(left, start) ^ word(right, start);
    let last = left.len() - 8;
    let differences =
        difference(4) | difference(last.min(12)) | difference(last.min(20)) | difference(last);
    differences == 0
}
