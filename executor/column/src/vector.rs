//! Loops that use the widest vector instructions that the processor has, chosen at run time.

use arrow::buffer::BooleanBuffer;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

/// Runs a short loop, compiled once for each level of processor. Whatever it calls must be inlined to gain.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    dispatch!(Level::new(), _ => work())
}

/// One bit for each block of up to 64 items, of which `fill` sets a byte to 1 or 0 for each.
#[inline(always)]
fn bits_of(rows: usize, fill: impl Fn(usize, &mut [u8; 64])) -> BooleanBuffer {
    let mut words = vec![0_u64; rows.div_ceil(64)];
    dispatch!(Level::new(), simd => {
        let mut bytes = [0; 64];
        for (block, word) in words.iter_mut().enumerate() {
            fill(64 * block, &mut bytes);
            *word = u8x64::from_slice(simd, &bytes).simd_eq(1).to_bitmask();
        }
    });
    BooleanBuffer::new(words.into(), 0, rows)
}

#[inline(always)]
pub fn test_each<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    bits_of(
        values.len(),
        #[inline(always)]
        |start, bytes| {
            bytes
                .iter_mut()
                .zip(&values[start..])
                .for_each(|(byte, value)| *byte = test(*value).into())
        },
    )
}

#[inline(always)]
pub fn test_pairs<T: Copy>(left: &[T], right: &[T], test: impl Fn(T, T) -> bool) -> BooleanBuffer {
    bits_of(
        left.len(),
        #[inline(always)]
        |start, bytes| {
            bytes
                .iter_mut()
                .zip(&left[start..])
                .zip(&right[start..])
                .for_each(|((byte, a), b)| *byte = test(*a, *b).into())
        },
    )
}

/// The positions of the bits that are set.
pub fn set_rows(bits: &BooleanBuffer) -> Vec<u32> {
    const GROUP: usize = 8;
    vectorized(
        #[inline(always)]
        || {
            let words = bits.bit_chunks();
            let (mut rows, mut count) = (
                vec![
                    0;
                    words
                        .iter_padded()
                        .map(|word| word.count_ones() as usize)
                        .sum::<usize>()
                        + GROUP
                ],
                0,
            );
            for (mut word, first) in words.iter_padded().zip((0_u32..).step_by(64)) {
                let end = count + word.count_ones() as usize;
                // Writing a few too many is quicker than a loop whose length the processor must guess.
                while count < end {
                    for row in &mut rows[count..][..GROUP] {
                        (*row, word) = (first + word.trailing_zeros(), word & word.wrapping_sub(1));
                    }
                    count += GROUP;
                }
                count = end;
            }
            rows.truncate(count);
            rows
        },
    )
}
