//! The total-order partitioner: each bucket's keys precede the next one's.
//!
//! A row's bucket is the number of [`SplitPoints`] at or before it. A point is a key and a position
//! in the input, so a key that fills several buckets is spread over them, and its rows still come
//! out in input order.
//!
//! A normalized key is a sequence of 64-bit words, and the points form a trie over those. With the
//! points `(1, 'a')`, `(1, 'x')` and `(5, 'c')`, the root has the first words 1 and 5. The row
//! `(3, 'q')` falls between those, and so in bucket 2 without a look at its text. Only rows that
//! start with 1 or 5 go down a level, to be compared by their next word.

use std::ops::Range;

use mrsql_base::Result;
use mrsql_column::words::{Place, Words};
use mrsql_column::{Batch, counting_sort};

use super::position::InputPosition;
use super::sample::Sample;
use crate::order::Order;

/// Keys that share more words than this are not worth a deeper trie, and stay in one bucket.
const MAX_DEPTH: usize = 500;

/// The boundaries between the buckets of a range shuffle.
pub struct SplitPoints {
    order: Order,
    root: Node,
    /// Each point's position in the input, in the order of the points.
    positions: Vec<InputPosition>,
}

enum Node {
    /// These points have the same key, and only their positions tell them apart.
    Ties(Range<usize>),
    Branch(Branch),
}

/// Tells apart, by one word, the points that agree on all the words before it.
struct Branch {
    /// Which of a key's words this is.
    place: Place,
    /// The distinct words that the points have there, in ascending order.
    words: Vec<u64>,
    /// How many points precede each word, and then how many there are up to the branch's end.
    points_before: Vec<u16>,
    /// For each word, the points that have it.
    children: Vec<Node>,
}

impl SplitPoints {
    /// The points that part a sample into so many buckets. An empty sample gives one bucket.
    pub fn new(order: Order, sample: Sample, buckets: usize) -> Result<SplitPoints> {
        let Sample { keys, positions } = sample.quantiles(&order, buckets)?;
        let root = if positions.is_empty() {
            Node::Ties(0..0)
        } else {
            let points = order.normalize(&keys[0])?;
            Node::new(&points, points.first(), 0..positions.len(), 0)
        };
        Ok(SplitPoints {
            order,
            root,
            positions,
        })
    }

    pub(super) fn buckets(&self) -> usize {
        self.positions.len() + 1
    }

    /// Appends to `out` the bucket of each row of a batch that begins at `start`.
    pub(super) fn assign(
        &self,
        batch: &Batch,
        start: InputPosition,
        out: &mut Vec<u16>,
    ) -> Result<()> {
        let first = out.len();
        out.resize(first + batch.rows, 0);
        let search = Search {
            point_positions: &self.positions,
            keys: &self.order.normalized_keys(batch)?,
            start,
        };
        let rows: Vec<u32> = (0..batch.rows as u32).collect();
        search.descend(&self.root, &rows, &mut out[first..]);
        Ok(())
    }
}

impl Node {
    /// The trie of a span of the sorted points, which agree on every word before `place`.
    fn new(points: &Words, place: Option<Place>, span: Range<usize>, depth: usize) -> Node {
        let Some(place) = place else {
            return Node::Ties(span);
        };
        if span.is_empty() || depth > MAX_DEPTH {
            return Node::Ties(span.start..span.start);
        }
        let rows: Vec<u32> = (span.start as u32..span.end as u32).collect();
        let mut point_words = vec![];
        points.read(place, &rows, &mut point_words);

        let mut branch = Branch {
            place,
            words: vec![],
            points_before: vec![span.start as u16],
            children: vec![],
        };
        let mut start = span.start;
        for equal_words in point_words.chunk_by(PartialEq::eq) {
            let word = equal_words[0];
            let end = start + equal_words.len();
            let child = Node::new(points, points.next(place, word), start..end, depth + 1);
            branch.children.push(child);
            branch.words.push(word);
            branch.points_before.push(end as u16);
            start = end;
        }
        Node::Branch(branch)
    }
}

/// One batch's way down the trie.
struct Search<'a> {
    point_positions: &'a [InputPosition],
    /// The batch's keys.
    keys: &'a Words,
    /// The position of the batch's first row.
    start: InputPosition,
}

/// A row that has the same word as some points, and so must go down to their node.
struct Undecided {
    child: usize,
    row: u32,
}

impl Search<'_> {
    /// Sets the buckets of the rows that have come as far as this node.
    fn descend(&self, node: &Node, rows: &[u32], buckets: &mut [u16]) {
        match node {
            Node::Ties(points) => self.compare_positions(points, rows, buckets),
            Node::Branch(branch) => {
                let undecided = self.compare_words(branch, rows, buckets);
                self.descend_to_children(branch, &undecided, buckets);
            }
        }
    }

    fn compare_positions(&self, points: &Range<usize>, rows: &[u32], buckets: &mut [u16]) {
        let tied_points = &self.point_positions[points.clone()];
        for &row in rows {
            let position = self.start.after(row as usize);
            let earlier = tied_points.partition_point(|point| *point <= position);
            buckets[row as usize] = (points.start + earlier) as u16;
        }
    }

    fn compare_words(&self, branch: &Branch, rows: &[u32], buckets: &mut [u16]) -> Vec<Undecided> {
        let mut row_words = vec![];
        self.keys.read(branch.place, rows, &mut row_words);

        let mut undecided = vec![];
        for (&row, word) in rows.iter().zip(row_words) {
            let child = branch.words.partition_point(|point| *point < word);
            buckets[row as usize] = branch.points_before[child];
            if branch.words.get(child) == Some(&word) {
                undecided.push(Undecided { child, row });
            }
        }
        undecided
    }

    /// Groups the rows by child, so that each child reads its word for all its rows at once.
    fn descend_to_children(&self, branch: &Branch, undecided: &[Undecided], buckets: &mut [u16]) {
        let children = undecided.iter().map(|entry| entry.child);
        let (order, starts) = counting_sort(children, branch.children.len());
        let rows: Vec<u32> = order
            .into_iter()
            .map(|index| undecided[index as usize].row)
            .collect();
        for (child, span) in branch.children.iter().zip(starts.windows(2)) {
            if span[0] < span[1] {
                self.descend(child, &rows[span[0] as usize..span[1] as usize], buckets);
            }
        }
    }
}
