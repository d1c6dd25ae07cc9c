//! Parquet's runs of small numbers, each either one value repeated or groups of eight packed values. They hold a
//! page's dictionary codes, and say which of its rows are NULL.

use bytes::Bytes;

#[derive(Default)]
pub struct Runs {
    bytes: Bytes,
    at: usize,
    width: usize,
    /// What is left of the current run: so many repeats of a value, or so many groups.
    repeats: (usize, u32),
    groups: usize,
    /// The end of a group that the last call did not need.
    unpacked: Vec<u32>,
}

fn unpack<const WIDTH: usize>(bytes: &[u8], groups: usize, out: &mut Vec<u32>) {
    let group = |window: &[u8; 40]| -> [u32; 8] {
        std::array::from_fn(|at| {
            let word =
                u64::from_le_bytes(*window[at * WIDTH / 8..].first_chunk().unwrap_or(&[0; 8]));
            (word >> (at * WIDTH % 8) & ((1 << WIDTH) - 1)) as u32
        })
    };
    for rest in (0..groups).map(|at| bytes.get(at * WIDTH..).unwrap_or_default()) {
        match rest.first_chunk() {
            Some(window) => out.extend_from_slice(&group(window)),
            None => out.extend_from_slice(&group(&std::array::from_fn(|at| {
                rest.get(at).copied().unwrap_or(0)
            }))),
        }
    }
}

macro_rules! by_width {
    ($($width:literal)*) => { [$(unpack::<$width>),*] };
}

type Unpack = fn(&[u8], usize, &mut Vec<u32>);

const UNPACK: [Unpack; 33] = by_width!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);

impl Runs {
    pub fn new(bytes: Bytes, width: usize) -> Option<Runs> {
        (width < UNPACK.len()).then(|| Runs {
            bytes,
            width,
            ..Runs::default()
        })
    }

    /// Reads the next run's header, if the last run is used up.
    fn start_run(&mut self) -> Option<()> {
        while self.repeats.0 == 0 && self.groups == 0 {
            let rest = self.bytes.get(self.at..)?;
            let length = rest.iter().take(5).position(|byte| byte & 0x80 == 0)? + 1;
            let header = rest[..length]
                .iter()
                .rfold(0, |header, byte| header << 7 | usize::from(byte & 0x7f));
            let value = if header & 1 == 1 {
                &[]
            } else {
                rest.get(length..length + self.width.div_ceil(8))?
            };
            self.at += length + value.len();
            match header & 1 {
                1 => self.groups = header >> 1,
                _ => {
                    self.repeats = (
                        header >> 1,
                        value
                            .iter()
                            .rfold(0, |value, byte| value << 8 | u32::from(*byte)),
                    )
                }
            }
        }
        Some(())
    }

    /// Passes over the next values if they are all in one run of this value.
    pub fn skip_repeats(&mut self, value: u32, count: usize) -> bool {
        let are_all = self.unpacked.is_empty()
            && self.start_run().is_some()
            && self.repeats.0 >= count
            && self.repeats.1 == value;
        self.repeats.0 -= if are_all { count } else { 0 };
        are_all
    }

    /// `None` if the runs end too soon.
    pub fn read(&mut self, count: usize) -> Option<Vec<u32>> {
        let mut out = Vec::with_capacity(count + 8);
        out.append(&mut self.unpacked);
        while let Some(missing @ 1..) = count.checked_sub(out.len()) {
            self.start_run()?;
            let (repeats, groups) = (
                self.repeats.0.min(missing),
                self.groups.min(missing.div_ceil(8)),
            );
            // A writer may leave out the end of its last group, but no value that is asked for.
            self.bytes
                .get(self.at + (missing.min(8 * groups) * self.width).div_ceil(8)..)?;
            out.resize(out.len() + repeats, self.repeats.1);
            UNPACK[self.width](&self.bytes[self.at..], groups, &mut out);
            (self.repeats.0, self.groups, self.at) = (
                self.repeats.0 - repeats,
                self.groups - groups,
                self.at + groups * self.width,
            );
        }
        self.unpacked.extend(out.drain(count..));
        Some(out)
    }
}
