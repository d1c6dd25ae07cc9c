//! Counts distinct values roughly: exactly by their hashes while they are few, then by HyperLogLog.

use arrow::array::{Array, ArrayRef};
use mrsql_base::Result;
use mrsql_column::key::{hashes, keys_of};
use mrsql_column::typed::{collect, values};

use super::fold::Fold;
use super::{Accumulator, Call};

const REGISTER_BITS: u32 = 12;
const REGISTERS: usize = 1 << REGISTER_BITS;
/// The hashes of a sketch this full take as much room as the registers.
const MOST_HASHES: usize = REGISTERS / 8;

#[derive(Clone)]
enum Sketch {
    Hashes(Vec<u64>),
    Registers(Vec<u8>),
}

#[derive(Default)]
struct Distinct {
    heap_bytes: usize,
}

pub fn distinct(_: &Call) -> Box<dyn Accumulator> {
    Distinct::default().boxed()
}

impl Distinct {
    #[inline]
    fn insert(&mut self, sketch: &mut Sketch, hash: u64) {
        match sketch {
            Sketch::Registers(registers) => {
                let register = &mut registers[(hash >> (64 - REGISTER_BITS)) as usize];
                *register = (*register).max((hash << REGISTER_BITS).leading_zeros() as u8 + 1);
            }
            Sketch::Hashes(known) => match known.binary_search(&hash) {
                Ok(_) => {}
                Err(at) if known.len() < MOST_HASHES => {
                    known.insert(at, hash);
                    self.heap_bytes += 16;
                }
                Err(_) => {
                    let known = std::mem::take(known);
                    *sketch = Sketch::Registers(vec![0; REGISTERS]);
                    known
                        .into_iter()
                        .chain([hash])
                        .for_each(|hash| self.insert(sketch, hash));
                }
            },
        }
    }
}

impl Sketch {
    fn estimate(&self) -> i64 {
        let Sketch::Registers(registers) = self else {
            return self.to_bytes().len() as i64 / 8;
        };
        let (size, empty) = (
            REGISTERS as f64,
            registers.iter().filter(|register| **register == 0).count() as f64,
        );
        let harmonic: f64 = registers
            .iter()
            .map(|register| 0.5_f64.powi((*register).into()))
            .sum();
        let raw = 0.7213 / (1.0 + 1.079 / size) * size * size / harmonic;
        (if raw < 3.0 * size && empty > 0.0 {
            size * (size / empty).ln()
        } else {
            raw
        })
        .round() as i64
    }

    /// Registers get one more byte, which no run of hashes has.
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

impl Fold for Distinct {
    type State = Sketch;

    fn add(
        &mut self,
        states: &mut [Option<Sketch>],
        groups: &[u32],
        args: &[ArrayRef],
    ) -> Result<()> {
        let rows = groups
            .iter()
            .zip(hashes(&keys_of(args)?, groups.len()))
            .enumerate();
        for (_, (group, hash)) in rows.filter(|(row, _)| args[0].is_valid(*row)) {
            self.insert(
                states[*group as usize].get_or_insert(Sketch::Hashes(vec![])),
                hash,
            );
        }
        Ok(())
    }

    fn merge(&mut self, state: &mut Sketch, later: &Sketch) {
        match (&mut *state, later) {
            (_, Sketch::Hashes(known)) => known.iter().for_each(|hash| self.insert(state, *hash)),
            (Sketch::Registers(ours), Sketch::Registers(theirs)) => {
                ours.iter_mut()
                    .zip(theirs)
                    .for_each(|(ours, theirs)| *ours = *theirs.max(ours));
            }
            (Sketch::Hashes(_), _) => {
                let earlier = std::mem::replace(state, later.clone());
                self.merge(state, &earlier);
            }
        }
    }

    fn save(&mut self, states: Vec<Option<Sketch>>) -> Result<ArrayRef> {
        self.heap_bytes = 0;
        collect(
            states
                .iter()
                .map(|state| state.as_ref().map(Sketch::to_bytes)),
        )
    }

    fn load(&self, column: &ArrayRef) -> Result<Vec<Option<Sketch>>> {
        Ok(values(column)
            .map(|bytes| bytes.map(Sketch::from_bytes))
            .collect())
    }

    fn finish(&mut self, states: Vec<Option<Sketch>>) -> Result<ArrayRef> {
        self.heap_bytes = 0;
        collect(
            states
                .iter()
                .map(|state| state.as_ref().map(Sketch::estimate)),
        )
    }

    fn heap_bytes(&self) -> usize {
        self.heap_bytes
    }
}
