//! `approx_count_distinct`: exact by the values' hashes while they are few, and then by
//! HyperLogLog.
//!
//! A hash starts with `n` zero bits once in `2^n` distinct values, so the longest run of zeros seen
//! tells roughly how many there were. A repeated value changes nothing. To steady the guess, a
//! hash's first bits choose one of many registers, each keeps its own longest run, and the estimate
//! is a mean of them all. Two sketches merge by taking the greater of each register.

use arrow::array::{Array, ArrayRef};
use mrsql_base::Result;
use mrsql_column::key::{hashes, keys_of};
use mrsql_column::typed::{collect, values};

use super::fold::Fold;
use crate::kernel::{Accumulator, CallTypes};

/// 4,096 registers have a standard error of 1.6%.
const REGISTER_BITS: u32 = 12;
const REGISTERS: usize = 1 << REGISTER_BITS;

/// So many hashes take as much room as the registers.
const MOST_HASHES: usize = REGISTERS / size_of::<u64>();

/// What a hash is charged to the memory budget, since a growing vector may be half empty.
const BYTES_PER_HASH: usize = 2 * size_of::<u64>();

#[derive(Clone)]
enum Sketch {
    /// Each hash once, in order.
    Hashes(Vec<u64>),
    /// For each register, one more than its longest run of zeros. An unused one holds 0.
    Registers(Vec<u8>),
}

impl Sketch {
    fn estimate(&self) -> i64 {
        match self {
            Sketch::Hashes(known) => known.len() as i64,
            Sketch::Registers(registers) => estimate_from(registers).round() as i64,
        }
    }

    /// Registers get one more byte. Their length is then no multiple of 8, which tells them from
    /// hashes.
    fn to_bytes(&self) -> Vec<u8> {
        match self {
            Sketch::Hashes(known) => known.iter().flat_map(|hash| hash.to_le_bytes()).collect(),
            Sketch::Registers(registers) => [registers.as_slice(), &[0]].concat(),
        }
    }

    fn from_bytes(bytes: &[u8]) -> Sketch {
        match bytes.as_chunks() {
            (words, []) => Sketch::Hashes(words.iter().copied().map(u64::from_le_bytes).collect()),
            _ => Sketch::Registers(bytes[..REGISTERS].to_vec()),
        }
    }
}

fn estimate_from(registers: &[u8]) -> f64 {
    let size = REGISTERS as f64;
    let inverse = |&register: &u8| 0.5_f64.powi(register.into());
    let sum_of_inverses: f64 = registers.iter().map(inverse).sum();
    // The harmonic mean runs high by a known factor, which HyperLogLog calls alpha.
    let alpha = 0.7213 / (1.0 + 1.079 / size);
    let estimate = alpha * size * size / sum_of_inverses;

    // For a small count, the share of registers that no value has hit is the better guide.
    let unused = registers.iter().filter(|&&register| register == 0).count();
    if estimate < 3.0 * size && unused > 0 {
        return size * (size / unused as f64).ln();
    }
    estimate
}

#[derive(Default)]
struct DistinctCount {
    heap_bytes: usize,
}

pub(super) fn distinct_count(_: &CallTypes) -> Box<dyn Accumulator> {
    DistinctCount::default().into_accumulator()
}

impl DistinctCount {
    #[inline]
    fn insert(&mut self, sketch: &mut Sketch, hash: u64) {
        let known = match sketch {
            Sketch::Registers(registers) => return record(registers, hash),
            Sketch::Hashes(known) => known,
        };
        let Err(position) = known.binary_search(&hash) else {
            return;
        };
        if known.len() < MOST_HASHES {
            known.insert(position, hash);
            self.heap_bytes += BYTES_PER_HASH;
            return;
        }
        let mut registers = vec![0; REGISTERS];
        for &hash in known.iter().chain([&hash]) {
            record(&mut registers, hash);
        }
        *sketch = Sketch::Registers(registers);
    }
}

#[inline]
fn record(registers: &mut [u8], hash: u64) {
    let index = (hash >> (u64::BITS - REGISTER_BITS)) as usize;
    let zeros = (hash << REGISTER_BITS).leading_zeros() as u8;
    registers[index] = registers[index].max(zeros + 1);
}

impl Fold for DistinctCount {
    type State = Sketch;

    fn add(
        &mut self,
        states: &mut [Option<Sketch>],
        groups: &[u32],
        args: &[ArrayRef],
    ) -> Result<()> {
        let hashes = hashes(&keys_of(args)?, groups.len());
        for (row, (&group, hash)) in groups.iter().zip(hashes).enumerate() {
            if args[0].is_valid(row) {
                let sketch = states[group as usize].get_or_insert(Sketch::Hashes(vec![]));
                self.insert(sketch, hash);
            }
        }
        Ok(())
    }

    fn merge(&mut self, state: &mut Sketch, later: &Sketch) {
        match (&mut *state, later) {
            (_, Sketch::Hashes(known)) => {
                for &hash in known {
                    self.insert(state, hash);
                }
            }
            (Sketch::Registers(registers), Sketch::Registers(others)) => {
                for (register, &other) in registers.iter_mut().zip(others) {
                    *register = other.max(*register);
                }
            }
            // Registers cannot become hashes again, so merge the other way round.
            (Sketch::Hashes(_), Sketch::Registers(_)) => {
                let earlier = std::mem::replace(state, later.clone());
                self.merge(state, &earlier);
            }
        }
    }

    fn save(&mut self, states: Vec<Option<Sketch>>) -> Result<ArrayRef> {
        self.heap_bytes = 0;
        let sketches = states.iter().map(Option::as_ref);
        collect(sketches.map(|sketch| sketch.map(Sketch::to_bytes)))
    }

    fn load(&self, column: &ArrayRef) -> Result<Vec<Option<Sketch>>> {
        let sketches = values(column).map(|bytes| bytes.map(Sketch::from_bytes));
        Ok(sketches.collect())
    }

    fn finish(&mut self, states: Vec<Option<Sketch>>) -> Result<ArrayRef> {
        self.heap_bytes = 0;
        let sketches = states.iter().map(Option::as_ref);
        collect(sketches.map(|sketch| sketch.map(Sketch::estimate)))
    }

    fn heap_bytes(&self) -> usize {
        self.heap_bytes
    }
}
