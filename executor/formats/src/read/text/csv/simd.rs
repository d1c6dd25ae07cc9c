//! Finds the fields of 64 bytes at a time. Each kind of byte gives a mask, and the parity of the quotes before a byte
//! says whether it is inside a field. That holds only if every quote opens or closes one, which is checked as well.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::Dialect;
use crate::read::text::cells::Records;

/// How many blocks of 64 bytes are taken together. Each step runs over all of them, so that no block waits for the
/// one before it.
const TILE: usize = 64;

/// Gives `tile` the offset, the field ends and the line ends of some blocks at a time. Says whether the quoting was
/// regular, and if so whether the text ends inside quotes.
#[inline(always)]
fn scan<S: Simd>(
    simd: S,
    dialect: &Dialect,
    text: &[u8],
    mut tile: impl FnMut(usize, &[u64], &[u64]),
) -> Option<bool> {
    let (quote, has_quotes) = (
        dialect.quote.unwrap_or(0),
        if dialect.quote.is_some() { u64::MAX } else { 0 },
    );
    let [mut quotes, mut inside, mut ends, mut line_ends, mut returns] = [[0_u64; TILE]; 5];
    // What the byte before each block allows or demands of its first: a quote, a field's end, and a line feed.
    let [mut may_open, mut closed, mut returned] = [[0_u64; TILE + 1]; 3];
    let (mut is_inside, mut irregular, mut last) = (0, 0, [0xff; 64]);
    may_open[TILE] = 1 << 63;
    for (number, bytes) in text.chunks(64 * TILE).enumerate() {
        let ((whole, rest), blocks) = (bytes.as_chunks::<64>(), bytes.len().div_ceil(64).min(TILE));
        last[..rest.len()].copy_from_slice(rest);
        for at in 0..blocks {
            let bytes = u8x64::from_slice(simd, whole.get(at).unwrap_or(&last));
            (quotes[at], ends[at]) = (
                bytes.simd_eq(quote).to_bitmask() & has_quotes,
                bytes.simd_eq(dialect.delimiter).to_bitmask(),
            );
            (line_ends[at], returns[at]) = (
                bytes.simd_eq(b'\n').to_bitmask(),
                bytes.simd_eq(b'\r').to_bitmask(),
            );
        }
        for at in 0..TILE {
            inside[at] = (0..6).fold(quotes[at], |parity, step| parity ^ parity << (1 << step));
        }
        for inside in &mut inside[..blocks] {
            (*inside, is_inside) = (
                *inside ^ is_inside,
                is_inside ^ (*inside as i64 >> 63) as u64,
            );
        }
        (may_open[0], closed[0], returned[0]) = (may_open[TILE], closed[TILE], returned[TILE]);
        for at in 0..blocks {
            (line_ends[at], ends[at]) = (
                line_ends[at] & !inside[at],
                (ends[at] | line_ends[at]) & !inside[at],
            );
            (closed[at + 1], returned[at + 1]) =
                (quotes[at] & !inside[at], returns[at] & !inside[at]);
            may_open[at + 1] = ends[at] | closed[at + 1];
        }
        for at in 0..blocks {
            let (opening, after) = (quotes[at] & inside[at], |marks: &[u64; TILE + 1]| {
                marks[at + 1] << 1 | marks[at] >> 63
            });
            irregular |= opening & !after(&may_open)
                | after(&closed) & !(ends[at] | returned[at + 1] | opening)
                | after(&returned) & !line_ends[at];
        }
        tile(64 * TILE * number, &ends[..blocks], &line_ends[..blocks]);
    }
    (irregular == 0).then_some(is_inside != 0)
}

impl Dialect {
    fn is_regular(&self) -> bool {
        self.quote.is_none_or(|quote| quote == self.escape) && self.comment.is_none()
    }
}

pub fn last_line_end(dialect: &Dialect, text: &[u8]) -> Option<usize> {
    let mut end = 0;
    let mut note = |offset, _: &[u64], line_ends: &[u64]| {
        let last = line_ends.iter().rposition(|ends| *ends != 0);
        end = last.map_or(end, |at| {
            offset + 64 * (at + 1) - line_ends[at].leading_zeros() as usize
        });
    };
    dialect
        .is_regular()
        .then(|| dispatch!(Level::new(), simd => scan(simd, dialect, text, &mut note)))??;
    Some(end)
}

/// False if the text needs the plain tokenizer.
pub fn cut(dialect: &Dialect, text: &[u8], records: &mut Records) -> bool {
    // The bounds keep their length from one chunk to the next, so that they need not be cleared.
    let mut bounds = std::mem::take(&mut records.bounds);
    let found = dialect
        .is_regular()
        .then(|| dispatch!(Level::new(), simd => find_bounds(simd, dialect, text, &mut bounds)));
    records.reset(dialect.fields);
    records.bounds = bounds;
    let Some((count, rows)) = found
        .flatten()
        .filter(|(count, rows)| *count == rows * dialect.fields)
    else {
        return false;
    };
    (records.rows, records.packed) = (rows, true);
    let row_ends = records.bounds[..=count].iter().step_by(dialect.fields);
    records.bounds[count] as usize == text.len()
        && row_ends.skip(1).all(|end| text[*end as usize - 1] == b'\n')
}

/// Writes the position after each field end. Writing a few too many is quicker than a loop whose length the processor
/// must guess, so they are written `GROUP` at a time.
#[inline(always)]
fn write_bounds<const GROUP: usize>(offset: usize, ends: &[u64], mut bounds: &mut [u32]) {
    for (mut ends, first) in ends.iter().copied().zip((offset as u32 + 1..).step_by(64)) {
        let found = ends.count_ones() as usize;
        for group in bounds.as_chunks_mut::<GROUP>().0 {
            for bound in group {
                (*bound, ends) = (first + ends.trailing_zeros(), ends & ends.wrapping_sub(1));
            }
            if ends == 0 {
                break;
            }
        }
        bounds = &mut bounds[found..];
    }
}

/// Gives the numbers of fields and of lines.
#[inline(always)]
fn find_bounds<S: Simd>(
    simd: S,
    dialect: &Dialect,
    text: &[u8],
    bounds: &mut Vec<u32>,
) -> Option<(usize, usize)> {
    let (mut count, mut lines) = (0, 0);
    bounds.resize(bounds.len().max(1), 0);
    let is_open = scan(
        simd,
        dialect,
        text,
        #[inline(always)]
        |offset, ends, line_ends| {
            let (found, most) = ends
                .iter()
                .map(|ends| ends.count_ones() as usize)
                .fold((0, 0), |(all, most), own| (all + own, own.max(most)));
            if bounds.len() < count + found + 64 {
                bounds.resize(2 * (count + found + 64), 0);
            }
            let rest = &mut bounds[count + 1..];
            match most {
                ..=3 => write_bounds::<3>(offset, ends, rest),
                4..=7 => write_bounds::<7>(offset, ends, rest),
                8..=11 => write_bounds::<11>(offset, ends, rest),
                _ => write_bounds::<14>(offset, ends, rest),
            }
            (count, lines) = (
                count + found,
                lines
                    + line_ends
                        .iter()
                        .map(|ends| ends.count_ones() as usize)
                        .sum::<usize>(),
            );
        },
    )?;
    bounds[0] = 0;
    (!is_open).then_some((count, lines))
}
