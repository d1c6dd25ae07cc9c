//! Loops that use the widest vector instructions that the processor has.
//!
//! The program is built for any processor of its architecture, so ordinary code, Arrow's
//! included, gets only the oldest instructions. The loops here are compiled once for each level
//! of processor, and one is chosen at run time. Only what is inlined into such a loop is compiled
//! with it, hence all the `#[inline(always)]`.

use arrow::buffer::BooleanBuffer;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

/// The rows whose bits make one word of a bitmap.
const WORD_ROWS: usize = 64;

/// Runs a short loop with the best instructions at hand.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    dispatch!(Level::new(), _ => work())
}

/// A bit for each value: whether it passes the test.
#[inline(always)]
pub fn test_each<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    bitmap(
        values.len(),
        #[inline(always)]
        |first_row, passes| {
            for (passed, value) in passes.iter_mut().zip(&values[first_row..]) {
                *passed = test(*value).into();
            }
        },
    )
}

/// A bit for each row of two columns: whether its two values pass the test.
#[inline(always)]
pub fn test_pairs<T: Copy>(left: &[T], right: &[T], test: impl Fn(T, T) -> bool) -> BooleanBuffer {
    bitmap(
        left.len(),
        #[inline(always)]
        |first_row, passes| {
            let pairs = left[first_row..].iter().zip(&right[first_row..]);
            for (passed, (left, right)) in passes.iter_mut().zip(pairs) {
                *passed = test(*left, *right).into();
            }
        },
    )
}

/// Builds a bitmap one word at a time. `fill` is given the word's first row, and sets a byte to
/// 1 or 0 for each row from there. The compiler vectorises a loop that writes bytes, but not one
/// that writes bits, and a few instructions then pack the bytes.
#[inline(always)]
fn bitmap(rows: usize, fill: impl Fn(usize, &mut [u8; WORD_ROWS])) -> BooleanBuffer {
    let mut words = vec![0_u64; rows.div_ceil(WORD_ROWS)];
    dispatch!(Level::new(), simd => {
        let mut passes = [0; WORD_ROWS];
        for (index, word) in words.iter_mut().enumerate() {
            fill(WORD_ROWS * index, &mut passes);
            *word = u8x64::from_slice(simd, &passes).simd_eq(1).to_bitmask();
        }
    });
    BooleanBuffer::new(words.into(), 0, rows)
}

/// The positions of the bits that are set, in rising order.
pub fn set_rows(bits: &BooleanBuffer) -> Vec<u32> {
    /// Positions are written this many at a time, and those too many are overwritten by the next
    /// word's. That is quicker than a loop whose length the processor must guess.
    const GROUP: usize = 8;
    vectorized(
        #[inline(always)]
        || {
            let words = bits.bit_chunks();
            let set_bits = |word: u64| word.count_ones() as usize;
            let total: usize = words.iter_padded().map(set_bits).sum();
            let mut rows = vec![0; total + GROUP];
            let mut written = 0;
            let first_rows = (0_u32..).step_by(WORD_ROWS);
            for (mut word, first_row) in words.iter_padded().zip(first_rows) {
                let end = written + set_bits(word);
                while written < end {
                    for row in &mut rows[written..][..GROUP] {
                        *row = first_row + word.trailing_zeros();
                        // Clears the lowest bit that is set.
                        word &= word.wrapping_sub(1);
                    }
                    written += GROUP;
                }
                written = end;
            }
            rows.truncate(total);
            rows
        },
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(mrsql_base::seeded!(256))]

        #[test]
        fn agrees_with_plain_loops(values in prop::collection::vec(0_u8..4, 0..300), limit in 0_u8..5) {
            let bits = test_each(&values, |value| value < limit);
            let passes = |row: &u32| values[*row as usize] < limit;
            let expected: Vec<u32> = (0..values.len() as u32).filter(passes).collect();
            prop_assert_eq!(set_rows(&bits), expected);

            let limits = vec![limit; values.len()];
            prop_assert_eq!(test_pairs(&values, &limits, |value, limit| value < limit), bits);
        }
    }
}
