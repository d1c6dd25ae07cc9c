//! The quick tokenizer, which finds the fields of 64 bytes at a time.
//!
//! Each kind of byte gives a *mask*, with one bit for each byte of a block. A byte is inside quotes if an odd number of
//! quotes come up to it, and the delimiters and line feeds that are not inside are the ends of fields:
//!
//! ```text
//! text        a,"b,""c",d
//! quotes      ..1..11.1..
//! inside      ..111.11...      a doubled quote closes and opens again, which does no harm
//! field ends  .1.......1.
//! ```
//!
//! That holds only if the quoting is *regular*: every quote opens a field, closes one, or is doubled. The same masks
//! check this, and a chunk that fails is left to the plain tokenizer.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::dialect::Dialect;
use crate::read::text::cells::Records;

/// The bytes of a block, and the bits of a mask.
const BLOCK: usize = 64;
/// How many blocks make a tile. Each step runs over all of them, so that no block waits for the one before it, and the
/// compiler can take several at once.
const TILE: usize = 64;
/// What fills the last block. It never occurs in UTF-8, and so is no mark.
const PADDING: u8 = 0xff;

/// A mask for each block of a tile.
type Masks = [u64; TILE];
/// The same, after the mask of the block before the tile. A check on a block's first byte needs the byte before it.
type MasksWithPrevious = [u64; TILE + 1];

/// What a scan finds of a text's quotes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    /// Regular, and every quote is closed.
    Closed,
    /// Regular, but the text ends inside quotes.
    Open,
    /// The masks cannot be trusted.
    Irregular,
}

/// Where the last whole record ends, or 0 if there is none. `None` if the text needs the plain tokenizer.
pub(super) fn last_record_end(dialect: &Dialect, text: &[u8]) -> Option<usize> {
    if !is_supported(dialect) {
        return None;
    }
    let mut end = 0;
    let mut note_last_line = |offset, _: &[u64], line_ends: &[u64]| {
        if let Some(block) = line_ends.iter().rposition(|mask| *mask != 0) {
            end = offset + BLOCK * (block + 1) - line_ends[block].leading_zeros() as usize;
        }
    };
    let quoting = dispatch!(Level::new(), simd => scan(simd, dialect, text, &mut note_last_line));
    (quoting != Quoting::Irregular).then_some(end)
}

/// Cuts a chunk into packed records. False if the text needs the plain tokenizer.
pub(super) fn try_cut(dialect: &Dialect, text: &[u8], records: &mut Records) -> bool {
    if !is_supported(dialect) {
        return false;
    }
    // The bounds keep their length from one chunk to the next, so that they need not be zeroed again.
    let mut bounds = std::mem::take(&mut records.bounds);
    let counts = dispatch!(Level::new(), simd => find_bounds(simd, dialect, text, &mut bounds));
    records.reset(dialect.fields);
    records.bounds = bounds;
    let Some(Counts { fields, lines }) = counts else {
        return false;
    };
    if fields != lines * dialect.fields || records.bounds[fields] as usize != text.len() {
        return false;
    }
    records.rows = lines;
    records.is_packed = true;
    // A short row and a long one could cancel out in the total, but then some row would end at a delimiter.
    let row_bounds = records.bounds[..=fields].iter().step_by(dialect.fields);
    row_bounds
        .skip(1)
        .all(|end| text[*end as usize - 1] == b'\n')
}

/// A comment or an escape can hide a quote, and then counting quotes says nothing.
fn is_supported(dialect: &Dialect) -> bool {
    !dialect.has_own_escape() && dialect.comment.is_none()
}

/// Gives `visit` each tile's offset in the text, its masks of field ends, and its masks of line ends.
#[inline(always)]
fn scan<S: Simd>(
    simd: S,
    dialect: &Dialect,
    text: &[u8],
    mut visit: impl FnMut(usize, &[u64], &[u64]),
) -> Quoting {
    // Without a quote, any byte is looked for and the matches are filtered out, which saves a branch.
    let quote = dialect.quote.unwrap_or(0);
    let quote_filter = if dialect.quote.is_some() { u64::MAX } else { 0 };

    let mut quotes: Masks = [0; TILE];
    let mut inside: Masks = [0; TILE];
    let mut field_ends: Masks = [0; TILE];
    let mut line_ends: Masks = [0; TILE];
    let mut returns: Masks = [0; TILE];
    let mut closing_quotes: MasksWithPrevious = [0; TILE + 1];
    let mut bare_returns: MasksWithPrevious = [0; TILE + 1];
    // The bytes after which a quote may open. The start of the text counts as following one.
    let mut before_opening: MasksWithPrevious = [0; TILE + 1];
    before_opening[TILE] = 1 << 63;

    // All ones while the blocks so far end inside quotes.
    let mut carried_inside = 0;
    let mut violations = 0;
    let mut last_block = [PADDING; BLOCK];

    for (tile, bytes) in text.chunks(BLOCK * TILE).enumerate() {
        let (whole_blocks, rest) = bytes.as_chunks::<BLOCK>();
        last_block[..rest.len()].copy_from_slice(rest);
        // The `min` changes nothing, but spares the loops below their bounds checks.
        let blocks = bytes.len().div_ceil(BLOCK).min(TILE);

        // Find the marks, in quotes or not.
        for block in 0..blocks {
            let bytes = u8x64::from_slice(simd, whole_blocks.get(block).unwrap_or(&last_block));
            quotes[block] = bytes.simd_eq(quote).to_bitmask() & quote_filter;
            field_ends[block] = bytes.simd_eq(dialect.delimiter).to_bitmask();
            line_ends[block] = bytes.simd_eq(b'\n').to_bitmask();
            returns[block] = bytes.simd_eq(b'\r').to_bitmask();
        }

        // Find what is inside quotes: first as if each block started outside, then flipping those that do not.
        for block in 0..TILE {
            inside[block] = running_parity(quotes[block]);
        }
        for mask in &mut inside[..blocks] {
            let has_odd_quotes = (*mask as i64 >> 63) as u64;
            *mask ^= carried_inside;
            carried_inside ^= has_odd_quotes;
        }

        // Keep the marks that are outside.
        before_opening[0] = before_opening[TILE];
        closing_quotes[0] = closing_quotes[TILE];
        bare_returns[0] = bare_returns[TILE];
        for block in 0..blocks {
            let outside = !inside[block];
            field_ends[block] = (field_ends[block] | line_ends[block]) & outside;
            line_ends[block] &= outside;
            closing_quotes[block + 1] = quotes[block] & outside;
            bare_returns[block + 1] = returns[block] & outside;
            before_opening[block + 1] = field_ends[block] | closing_quotes[block + 1];
        }

        // Check that the quoting is regular, and that every carriage return is part of a CRLF.
        for block in 0..blocks {
            let opening_quotes = quotes[block] & inside[block];
            let may_follow_closing = field_ends[block] | bare_returns[block + 1] | opening_quotes;
            let opens_within_field = opening_quotes & !bytes_after(&before_opening, block);
            let goes_on_after_closing = bytes_after(&closing_quotes, block) & !may_follow_closing;
            let lacks_line_feed = bytes_after(&bare_returns, block) & !line_ends[block];
            violations |= opens_within_field | goes_on_after_closing | lacks_line_feed;
        }

        visit(
            BLOCK * TILE * tile,
            &field_ends[..blocks],
            &line_ends[..blocks],
        );
    }

    if violations != 0 {
        Quoting::Irregular
    } else if carried_inside != 0 {
        Quoting::Open
    } else {
        Quoting::Closed
    }
}

/// Sets each bit that has an odd number of set bits up to and with it. Each step doubles how far a bit looks back.
#[inline(always)]
fn running_parity(mut mask: u64) -> u64 {
    for step in 0..6 {
        mask ^= mask << (1 << step);
    }
    mask
}

/// The bytes of a block that come right after a marked one.
#[inline(always)]
fn bytes_after(marked: &MasksWithPrevious, block: usize) -> u64 {
    marked[block + 1] << 1 | marked[block] >> 63
}

/// How much a chunk holds.
struct Counts {
    fields: usize,
    lines: usize,
}

/// Writes 0 and then the position after each field end. `None` unless the quoting is regular and closed.
#[inline(always)]
fn find_bounds<S: Simd>(
    simd: S,
    dialect: &Dialect,
    text: &[u8],
    bounds: &mut Vec<u32>,
) -> Option<Counts> {
    let mut fields = 0;
    let mut lines = 0;
    bounds.resize(bounds.len().max(1), 0);
    let quoting = scan(
        simd,
        dialect,
        text,
        #[inline(always)]
        |offset, field_ends, line_ends| {
            let mut in_tile = 0;
            let mut most_in_block = 0;
            for mask in field_ends {
                let in_block = mask.count_ones() as usize;
                in_tile += in_block;
                most_in_block = most_in_block.max(in_block);
            }
            // There must be room for the bounds that are written in excess.
            let needed = fields + in_tile + BLOCK;
            if bounds.len() < needed {
                bounds.resize(2 * needed, 0);
            }
            let unwritten = &mut bounds[fields + 1..];
            match most_in_block {
                ..=3 => write_bounds::<3>(offset, field_ends, unwritten),
                4..=7 => write_bounds::<7>(offset, field_ends, unwritten),
                8..=11 => write_bounds::<11>(offset, field_ends, unwritten),
                _ => write_bounds::<14>(offset, field_ends, unwritten),
            }
            fields += in_tile;
            for mask in line_ends {
                lines += mask.count_ones() as usize;
            }
        },
    );
    bounds[0] = 0;
    (quoting == Quoting::Closed).then_some(Counts { fields, lines })
}

/// Writes the position after each field end of a tile. Writing a few too many is quicker than a loop whose length the
/// processor must guess, so they are written `GROUP` at a time, and the next block's overwrite the excess.
#[inline(always)]
fn write_bounds<const GROUP: usize>(offset: usize, field_ends: &[u64], mut bounds: &mut [u32]) {
    let after_first_bytes = (offset as u32 + 1..).step_by(BLOCK);
    for (mut mask, after_first_byte) in field_ends.iter().copied().zip(after_first_bytes) {
        let count = mask.count_ones() as usize;
        for group in bounds.as_chunks_mut::<GROUP>().0 {
            for bound in group {
                *bound = after_first_byte + mask.trailing_zeros();
                // Clears the lowest bit that is set.
                mask &= mask.wrapping_sub(1);
            }
            if mask == 0 {
                break;
            }
        }
        bounds = &mut bounds[count..];
    }
}
