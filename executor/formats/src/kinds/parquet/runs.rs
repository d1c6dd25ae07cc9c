//! Parquet's runs of small numbers. They hold a page's dictionary codes, and say which of its rows are NULL.
//!
//! All the numbers have the same width in bits. Each run starts with a header, which is a variable-length integer:
//!
//! - If its lowest bit is 0, the rest is a count, and one value follows that is repeated so often.
//! - If it is 1, the rest is a number of groups. A group is eight values packed end to end, so it takes as many bytes
//!   as a value takes bits.

use bytes::Bytes;

const GROUP_VALUES: usize = 8;

/// A header holds 32 bits, at seven to a byte.
const MOST_HEADER_BYTES: usize = 5;

/// The widest group takes 32 bytes, and each value is fetched by loading the eight bytes that start with its first.
const WINDOW_BYTES: usize = 32 + 8;

/// A reader of runs. Its methods give `None` where the bytes end too soon.
#[derive(Default)]
pub(super) struct Runs {
    bytes: Bytes,
    position: usize,
    bit_width: usize,
    /// What is left of the current run: repeats of a value, or else groups.
    repeats_left: usize,
    repeated_value: u32,
    groups_left: usize,
    /// The end of a group that the last read did not need.
    unread: Vec<u32>,
}

impl Runs {
    /// `None` if the numbers are said to be wider than 32 bits.
    pub(super) fn new(bytes: Bytes, bit_width: usize) -> Option<Runs> {
        if bit_width >= UNPACKERS.len() {
            return None;
        }
        Some(Runs {
            bytes,
            bit_width,
            ..Runs::default()
        })
    }

    /// Passes over the next `count` values if they are all in one run of `value`, and says whether it did.
    pub(super) fn skip_repeats(&mut self, value: u32, count: usize) -> bool {
        let are_repeats = self.unread.is_empty()
            && self.find_run().is_some()
            && self.repeats_left >= count
            && self.repeated_value == value;
        if are_repeats {
            self.repeats_left -= count;
        }
        are_repeats
    }

    /// The next `count` values.
    pub(super) fn read(&mut self, count: usize) -> Option<Vec<u32>> {
        let mut values = Vec::with_capacity(count + GROUP_VALUES);
        values.append(&mut self.unread);
        while values.len() < count {
            self.find_run()?;
            let missing = count - values.len();
            if self.repeats_left > 0 {
                let repeats = self.repeats_left.min(missing);
                values.resize(values.len() + repeats, self.repeated_value);
                self.repeats_left -= repeats;
            } else {
                self.unpack_groups(missing, &mut values)?;
            }
        }
        self.unread.extend(values.drain(count..));
        Some(values)
    }

    /// Adds whole groups of the current run, until `wanted` values are there or the run ends.
    fn unpack_groups(&mut self, wanted: usize, values: &mut Vec<u32>) -> Option<()> {
        let groups = self.groups_left.min(wanted.div_ceil(GROUP_VALUES));
        let packed = self.bytes.get(self.position..)?;
        // A writer may leave out the end of its last group, but no value that is asked for.
        let needed_bits = wanted.min(groups * GROUP_VALUES) * self.bit_width;
        if packed.len() < needed_bits.div_ceil(8) {
            return None;
        }
        UNPACKERS[self.bit_width](packed, groups, values);
        self.groups_left -= groups;
        self.position += groups * self.bit_width;
        Some(())
    }

    /// Moves on to the next run that has values, if the current one is used up.
    fn find_run(&mut self) -> Option<()> {
        while self.repeats_left == 0 && self.groups_left == 0 {
            let header = self.read_header()?;
            if header & 1 == 1 {
                self.groups_left = header >> 1;
            } else {
                self.repeated_value = self.read_repeated_value()?;
                self.repeats_left = header >> 1;
            }
        }
        Some(())
    }

    /// Each byte has seven bits of the number, lowest first. Its top bit says that another byte follows.
    fn read_header(&mut self) -> Option<usize> {
        let rest = self.bytes.get(self.position..)?;
        let mut header = 0;
        for (index, byte) in rest.iter().take(MOST_HEADER_BYTES).enumerate() {
            header |= usize::from(byte & 0x7f) << (7 * index);
            if byte & 0x80 == 0 {
                self.position += index + 1;
                return Some(header);
            }
        }
        None
    }

    /// It takes whole bytes, lowest first.
    fn read_repeated_value(&mut self) -> Option<u32> {
        let end = self.position + self.bit_width.div_ceil(8);
        let mut value = 0;
        for byte in self.bytes.get(self.position..end)?.iter().rev() {
            value = value << 8 | u32::from(*byte);
        }
        self.position = end;
        Some(value)
    }
}

/// Adds the values of so many groups. With the width a constant, every shift and offset is one too.
fn unpack<const WIDTH: usize>(packed: &[u8], groups: usize, values: &mut Vec<u32>) {
    for group in 0..groups {
        let rest = packed.get(group * WIDTH..).unwrap_or_default();
        if let Some(window) = rest.first_chunk() {
            values.extend_from_slice(&unpack_group::<WIDTH>(window));
        } else {
            let mut padded = [0; WINDOW_BYTES];
            padded[..rest.len()].copy_from_slice(rest);
            values.extend_from_slice(&unpack_group::<WIDTH>(&padded));
        }
    }
}

#[inline]
fn unpack_group<const WIDTH: usize>(window: &[u8; WINDOW_BYTES]) -> [u32; GROUP_VALUES] {
    let mask = (1 << WIDTH) - 1;
    std::array::from_fn(|index| {
        let first_bit = index * WIDTH;
        let bytes = window[first_bit / 8..].first_chunk().unwrap_or(&[0; 8]);
        let bits = u64::from_le_bytes(*bytes) >> (first_bit % 8);
        (bits & mask) as u32
    })
}

type Unpacker = fn(&[u8], usize, &mut Vec<u32>);

macro_rules! unpackers {
    ($($width:literal)*) => { [$(unpack::<$width>),*] };
}

/// By the width in bits.
const UNPACKERS: [Unpacker; 33] = unpackers!(
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
);
