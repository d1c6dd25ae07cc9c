//! Finds the fields of 64 bytes at a time. Each kind of byte gives a mask, and the parity of the quotes before a byte
//! says whether it is inside a field. That holds only if every quote opens or closes one, which is checked as well.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::Dialect;
use crate::read::text::cells::Records;

/// Gives `block` each 64 bytes' offset, field ends and line ends. Says whether the quoting was regular, and if so
/// whether the text ends inside quotes.
#[inline(always)]
fn scan<S: Simd>(simd: S, dialect: &Dialect, text: &[u8], mut block: impl FnMut(usize, u64, u64)) -> Option<bool> {
    let (whole, rest) = text.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let (quote, has_quotes) = (dialect.quote.unwrap_or(0), if dialect.quote.is_some() { u64::MAX } else { 0 });
    // Each of these carries the last byte of a block into the next.
    let (mut inside_before, mut may_open, mut closed_before, mut return_before, mut irregular) = (0, 1, 0, 0, 0);
    for at in 0..=whole.len() {
        let bytes = u8x64::from_slice(simd, whole.get(at).unwrap_or(&last));
        let present = if at < whole.len() { u64::MAX } else { (1 << rest.len()) - 1 };
        let quotes = bytes.simd_eq(quote).to_bitmask() & has_quotes & present;
        let mut inside = quotes;
        (0..6).for_each(|step| inside ^= inside << (1 << step));
        inside ^= inside_before;
        let line_ends = bytes.simd_eq(b'\n').to_bitmask() & !inside;
        let returns = bytes.simd_eq(b'\r').to_bitmask() & !inside;
        let ends = bytes.simd_eq(dialect.delimiter).to_bitmask() & !inside & present | line_ends;
        let (opening, closing) = (quotes & inside, quotes & !inside);
        irregular |= opening & !((ends | closing) << 1 | may_open)
            | (closing << 1 | closed_before) & !(ends | returns | opening) & present
            | (returns << 1 | return_before) & !line_ends & present;
        (inside_before, may_open) = ((inside as i64 >> 63) as u64, (ends | closing) >> 63);
        (closed_before, return_before) = (closing >> 63, returns >> 63);
        block(64 * at, ends, line_ends);
    }
    (irregular == 0).then_some(inside_before != 0)
}

impl Dialect {
    fn is_regular(&self) -> bool {
        self.quote.is_none_or(|quote| quote == self.escape) && self.comment.is_none()
    }
}

pub fn last_line_end(dialect: &Dialect, text: &[u8]) -> Option<usize> {
    let mut end = 0;
    let mut note = |offset, _, line_ends: u64| {
        end = if line_ends == 0 { end } else { offset + 64 - line_ends.leading_zeros() as usize };
    };
    dialect.is_regular().then(|| dispatch!(Level::new(), simd => scan(simd, dialect, text, &mut note)))??;
    Some(end)
}

/// False if the text needs the plain tokenizer.
pub fn cut(dialect: &Dialect, text: &[u8], records: &mut Records) -> bool {
    // The bounds keep their length from one chunk to the next, so that they need not be cleared.
    let mut bounds = std::mem::take(&mut records.bounds);
    let found =
        dialect.is_regular().then(|| dispatch!(Level::new(), simd => find_bounds(simd, dialect, text, &mut bounds)));
    records.reset(dialect.fields);
    records.bounds = bounds;
    let Some((count, rows)) = found.flatten().filter(|(count, rows)| *count == rows * dialect.fields) else {
        return false;
    };
    (records.rows, records.packed) = (rows, true);
    let row_ends = records.bounds[..=count].iter().step_by(dialect.fields);
    records.bounds[count] as usize == text.len() && row_ends.skip(1).all(|end| text[*end as usize - 1] == b'\n')
}

/// Gives the numbers of fields and of lines.
#[inline(always)]
fn find_bounds<S: Simd>(simd: S, dialect: &Dialect, text: &[u8], bounds: &mut Vec<u32>) -> Option<(usize, usize)> {
    let (mut count, mut lines) = (0, 0);
    let is_open = scan(
        simd,
        dialect,
        text,
        #[inline(always)]
        |offset, mut ends, line_ends| {
            if bounds.len() <= count + 64 {
                bounds.resize(2 * count + 128, 0);
            }
            let found = ends.count_ones() as usize;
            // Writing a few too many is quicker than a loop whose length the processor must guess.
            for group in bounds[count + 1..][..64].as_chunks_mut::<12>().0.iter_mut() {
                for bound in group {
                    *bound = offset as u32 + ends.trailing_zeros() + 1;
                    ends &= ends.wrapping_sub(1);
                }
                if ends == 0 {
                    break;
                }
            }
            while ends != 0 {
                bounds[count + 1 + found - ends.count_ones() as usize] = offset as u32 + ends.trailing_zeros() + 1;
                ends &= ends - 1;
            }
            (count, lines) = (count + found, lines + line_ends.count_ones() as usize);
        },
    )?;
    bounds[0] = 0;
    (!is_open).then_some((count, lines))
}
