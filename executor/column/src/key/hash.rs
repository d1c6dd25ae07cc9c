//! Hashes of keys, for hash tables, shuffles and Bloom filters.
//!
//! Every task, on whichever machine, must send a key to the same partition. So nothing here is
//! seeded at random: the constants are arbitrary, but fixed.

use std::hash::{BuildHasher, Hasher};

use arrow::array::{Int64Array, StringViewArray};

use super::parts::Key;
use crate::arrays::null_rows;
use crate::text::{is_inline, view_bytes};

/// Two to the 64, divided by the golden ratio. Its multiples are spread very evenly.
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// Multiplies, and folds the upper half of the product onto the lower. Each bit of the result
/// then depends on nearly every bit of both factors.
#[inline]
fn folded_multiply(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    (product >> 64) as u64 ^ product as u64
}

/// Spreads the bits of a word, so that any part of the result can serve as a hash of it.
#[inline]
pub fn mix(word: u64) -> u64 {
    let folded = folded_multiply(word ^ 0x2d35_8dcc_aa6c_78a5, GOLDEN_RATIO);
    let product = (folded ^ folded >> 29).wrapping_mul(0x8bb8_4b93_962e_acc9);
    // A product's upper bits are its best, and a hash table looks at the lower ones.
    product.rotate_left(32)
}

/// The hash of each row's key.
pub fn hashes(keys: &[Key], rows: usize) -> Vec<u64> {
    let mut hashes = vec![0; rows];
    for key in keys {
        match key {
            Key::Words(words) => add_words(&mut hashes, words),
            Key::Text(text) => add_text(&mut hashes, text),
        }
        // A NULL has just been hashed as 0 or as the empty text, and must differ from those.
        if let Some(nulls) = key.nulls() {
            for row in null_rows(nulls).set_indices() {
                hashes[row] = !hashes[row];
            }
        }
    }
    hashes
}

fn add_words(hashes: &mut [u64], words: &Int64Array) {
    for (hash, word) in hashes.iter_mut().zip(words.values()) {
        *hash = mix(*hash ^ *word as u64);
    }
}

fn add_text(hashes: &mut [u64], text: &StringViewArray) {
    let fixed_seed = foldhash::fast::FixedState::default();
    let buffers = text.data_buffers();
    for (hash, view) in hashes.iter_mut().zip(text.views()) {
        let text_hash = if is_inline(*view) {
            // The view is the whole text, padded with zeros.
            let lower = *view as u64 ^ 0x243f_6a88_85a3_08d3;
            let upper = (*view >> 64) as u64 ^ 0xf319_8a2e_03f0_73c4;
            folded_multiply(lower, upper)
        } else {
            let mut hasher = fixed_seed.build_hasher();
            hasher.write(view_bytes(view, |index| &buffers[index]));
            hasher.finish()
        };
        *hash = folded_multiply(*hash ^ text_hash, GOLDEN_RATIO);
    }
}
