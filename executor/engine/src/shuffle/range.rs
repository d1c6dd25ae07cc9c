//! The total-order partitioner: split points chosen from a sample, so that each bucket's keys precede the next one's.
//!
//! A point is a key and a position in the input. A key that fills several buckets is thus spread over them, and its
//! rows still come out in input order.

use std::ops::Range;

use mrsql_base::Result;
use mrsql_column::words::{Place, Words};
use mrsql_column::{Batch, indices};
use serde::{Deserialize, Serialize};

use crate::operators::order::Order;

/// A split, and a row of its output.
type Position = (usize, usize);

/// Keys taken from across the input.
#[derive(Default, Serialize, Deserialize)]
pub struct Sample {
    keys: Vec<Batch>,
    positions: Vec<Position>,
}

impl Sample {
    /// Takes every `stride`th of the keys of a batch that starts at this position.
    pub fn add(&mut self, keys: &Batch, (split, first_row): Position, stride: usize) -> Result<()> {
        let rows: Vec<u32> = (first_row.next_multiple_of(stride) - first_row..keys.rows)
            .step_by(stride)
            .map(|row| row as u32)
            .collect();
        self.positions
            .extend(rows.iter().map(|row| (split, first_row + *row as usize)));
        self.keys.push(keys.take(&indices(rows))?.compact());
        Ok(())
    }

    /// Says that the rows so far were the first of `factor` times as many in their split.
    pub fn stretch(&mut self, factor: f64) {
        self.positions
            .iter_mut()
            .for_each(|(_, row)| *row = (*row as f64 * factor) as usize);
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// Says that split 0 is this one of the whole stage.
    pub fn count_from(&mut self, first_split: usize) {
        self.positions
            .iter_mut()
            .for_each(|(split, _)| *split += first_split);
    }

    /// Only the keys that part so many buckets, in order. Thinning those again leaves them as they are.
    pub fn thinned(self, order: &Order, buckets: usize) -> Result<Sample> {
        if self.positions.is_empty() {
            return Ok(self);
        }
        let keys = Batch::concat(&self.keys)?;
        let sorted = order.words_of(&keys)?.sort().rows;
        let points: Vec<u32> = (1..buckets)
            .map(|bucket| sorted[bucket * sorted.len() / buckets])
            .collect();
        let positions = points
            .iter()
            .map(|row| self.positions[*row as usize])
            .collect();
        Ok(Sample {
            keys: vec![keys.take(&indices(points))?],
            positions,
        })
    }

    pub fn followed_by(mut self, mut later: Sample) -> Sample {
        self.keys.append(&mut later.keys);
        self.positions.append(&mut later.positions);
        self
    }
}

/// The points as a tree: each level tells apart, by one word of the key, the points that tie on the words before.
pub struct SplitPoints {
    order: Order,
    root: Node,
    positions: Vec<Position>,
}

enum Node {
    /// These points have the same key.
    Ties(Range<usize>),
    Words {
        place: Place,
        words: Vec<u64>,
        /// How many points precede each word, and then how many there are up to the last.
        before: Vec<u16>,
        children: Vec<Node>,
    },
}

/// Keys that share more words than this are too long to be worth a deeper tree, and stay in one bucket.
const DEEPEST: usize = 500;

impl SplitPoints {
    pub fn new(order: Order, sample: Sample, buckets: usize) -> Result<SplitPoints> {
        let Sample { keys, positions } = sample.thinned(&order, buckets)?;
        if positions.is_empty() {
            return Ok(SplitPoints {
                order,
                root: Node::Ties(0..0),
                positions: vec![],
            });
        }
        let (words, points) = (
            order.words_of(&keys[0])?,
            Vec::from_iter(0..positions.len() as u32),
        );
        Ok(SplitPoints {
            root: Node::new(&words, words.first(), &points, 0..points.len(), 0),
            order,
            positions,
        })
    }

    pub fn buckets(&self) -> usize {
        self.positions.len() + 1
    }

    pub fn assign(&self, batch: &Batch, start: Position, out: &mut Vec<u16>) -> Result<()> {
        let first = out.len();
        out.resize(first + batch.rows, 0);
        let rows: Vec<u32> = (0..batch.rows as u32).collect();
        self.descend(
            &self.root,
            &self.order.words(batch)?,
            &rows,
            start,
            &mut out[first..],
        );
        Ok(())
    }

    fn descend(&self, node: &Node, keys: &Words, rows: &[u32], start: Position, out: &mut [u16]) {
        match node {
            Node::Ties(points) => rows.iter().for_each(|row| {
                let earlier = self.positions[points.clone()]
                    .partition_point(|point| *point <= (start.0, start.1 + *row as usize));
                out[*row as usize] = (points.start + earlier) as u16;
            }),
            Node::Words {
                place,
                words,
                before,
                children,
            } => {
                let (mut own, mut ties) = (vec![], vec![]);
                keys.read(*place, rows, &mut own);
                for (row, word) in rows.iter().zip(own) {
                    let at = words.partition_point(|point| *point < word);
                    out[*row as usize] = before[at];
                    if words.get(at) == Some(&word) {
                        ties.push((at, *row));
                    }
                }
                let (order, starts) =
                    mrsql_column::counting_sort(ties.iter().map(|(at, _)| *at), children.len());
                let rows: Vec<u32> = order.into_iter().map(|at| ties[at as usize].1).collect();
                for (child, span) in children
                    .iter()
                    .zip(starts.windows(2))
                    .filter(|(_, span)| span[0] < span[1])
                {
                    self.descend(
                        child,
                        keys,
                        &rows[span[0] as usize..span[1] as usize],
                        start,
                        out,
                    );
                }
            }
        }
    }
}

impl Node {
    fn new(
        keys: &Words,
        place: Option<Place>,
        points: &[u32],
        span: Range<usize>,
        depth: usize,
    ) -> Node {
        let Some(place) = place.filter(|_| !span.is_empty()) else {
            return Node::Ties(span);
        };
        if depth > DEEPEST {
            return Node::Ties(span.start..span.start);
        }
        let (mut all, mut words, mut before, mut children) =
            (vec![], vec![], vec![span.start as u16], vec![]);
        keys.read(place, &points[span.clone()], &mut all);
        let mut start = span.start;
        for run in all.chunk_by(PartialEq::eq) {
            children.push(Node::new(
                keys,
                keys.next(place, run[0]),
                points,
                start..start + run.len(),
                depth + 1,
            ));
            start += run.len();
            words.push(run[0]);
            before.push(start as u16);
        }
        Node::Words {
            place,
            words,
            before,
            children,
        }
    }
}
