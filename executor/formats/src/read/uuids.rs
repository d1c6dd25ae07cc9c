//! UUIDs, which files store as sixteen bytes and mrsql has as text.

use std::sync::Arc;

use arrow::array::{ArrayRef, FixedSizeBinaryArray, StringViewBuilder};

/// Each is spelled as in `550e8400-e29b-41d4-a716-446655440000`.
pub(crate) fn uuids_as_text(stored: &FixedSizeBinaryArray) -> ArrayRef {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    const BYTES_AFTER_HYPHENS: [usize; 4] = [4, 6, 8, 10];
    let mut texts = StringViewBuilder::with_capacity(stored.iter().len());
    let mut text = String::new();
    for uuid in stored {
        let Some(uuid) = uuid else {
            texts.append_null();
            continue;
        };
        text.clear();
        for (index, byte) in uuid.iter().enumerate() {
            if BYTES_AFTER_HYPHENS.contains(&index) {
                text.push('-');
            }
            text.push(DIGITS[usize::from(byte >> 4)].into());
            text.push(DIGITS[usize::from(byte & 0xf)].into());
        }
        texts.append_value(&text);
    }
    Arc::new(texts.finish())
}
