//! Puts the rows of a stage's tasks in input order, and cuts them into groups that any task may encode. Only the
//! appending of a group to its file is done by one task at a time.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use mrsql_base::error::Stop;
use mrsql_base::time::Clock;
use mrsql_base::{Context, Result, locked};
use mrsql_column::Batch;
use mrsql_column::sink::{Destination, Sink, Turn};
use mrsql_planner::Column;
use mrsql_storage::Place;

use super::parts::{Encoded, Encoder, PartFiles};
use super::{Encoding, folder_name};

/// Text is encoded in groups that fit the cache.
const TEXT_GROUP_BYTES: usize = 1 << 19;

pub struct OrderedWriter<'a> {
    encoder: &'a Encoder<'a>,
    /// The last of the rows' columns, which name their folder and are not stored.
    partitions: &'a [Column],
    by_reducer: bool,
    clock: &'a Clock,
    group_rows: usize,
    group_bytes: usize,
    most_held: usize,
    state: Mutex<State>,
    changed: Condvar,
    files: Mutex<PartFiles<'a>>,
}

#[derive(Default)]
struct Group {
    place: Place,
    batches: Vec<Batch>,
    rows: usize,
    bytes: usize,
}

#[derive(Default)]
struct State {
    /// The split whose rows come next.
    turn: usize,
    /// The rows of later splits, and whether each split has ended.
    early: BTreeMap<usize, (Vec<Group>, bool)>,
    open: Group,
    full: VecDeque<Group>,
    /// How many groups have been taken for encoding, and how many appended.
    taken: usize,
    appended: usize,
    encoded: BTreeMap<usize, (Group, Encoded)>,
    /// The bytes of all the rows that have come and are not yet appended.
    held: usize,
    /// The earliest split that failed.
    failed: Option<usize>,
}

impl<'a> OrderedWriter<'a> {
    pub fn new(
        encoding: &Encoding,
        encoder: &'a Encoder,
        files: PartFiles<'a>,
        partitions: &'a [Column],
        by_reducer: bool,
        context: &'a Context,
    ) -> Self {
        let sizes = context.sizes();
        let (group_rows, group_bytes) = match encoding {
            Encoding::Text(..) => (usize::MAX, TEXT_GROUP_BYTES),
            Encoding::Parquet { group_rows, .. } => (*group_rows, sizes.task_bytes / 8),
        };
        let (most_held, files) = (sizes.tasks * (sizes.task_bytes / 4), Mutex::new(files));
        let group_bytes =
            group_bytes.min(usize::try_from(locked(&files).file_bytes()).unwrap_or(usize::MAX));
        OrderedWriter {
            encoder,
            partitions,
            by_reducer,
            clock: &context.clock,
            group_rows,
            group_bytes,
            most_held,
            state: Mutex::default(),
            changed: Condvar::new(),
            files,
        }
    }

    /// Writes what is left, once every task has finished.
    pub fn finish(self) -> Result<PartFiles<'a>> {
        let mut state = locked(&self.state);
        state.close_group();
        self.work(state, 0)?;
        Ok(self
            .files
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner))
    }

    fn admit(&self, state: &mut State, mut rows: Group) {
        while rows.rows > 0 {
            if state.open.place != rows.place {
                state.close_group();
            }
            let batch = rows.batches.remove(0);
            let count = batch.rows.min(self.group_rows - state.open.rows);
            let (bytes, open) = (rows.bytes * count / batch.rows, &mut state.open);
            (rows.rows, rows.bytes, rows.batches) = (
                batch.rows - count,
                rows.bytes - bytes,
                vec![batch.slice(count, batch.rows - count)],
            );
            (open.place, open.rows, open.bytes) =
                (rows.place.clone(), open.rows + count, open.bytes + bytes);
            open.batches.push(batch.slice(0, count));
            if open.rows >= self.group_rows || open.bytes >= self.group_bytes {
                state.close_group();
            }
        }
    }

    /// Encodes and appends whatever is ready. A split that is ahead of its turn also waits here while too much is held.
    fn work<'s>(&'s self, mut state: MutexGuard<'s, State>, split: usize) -> Result<()> {
        self.changed.notify_all();
        loop {
            let next = state.appended;
            if state.failed.is_some_and(|failed| failed < split) {
                return Err(Stop::Abandoned.into());
            } else if let Some((group, encoded)) = state.encoded.remove(&next) {
                drop(state);
                locked(&self.files).append(&group.place, encoded)?;
                state = locked(&self.state);
                (state.appended, state.held) = (next + 1, state.held - group.bytes);
                self.changed.notify_all();
            } else if let Some(mut group) = state.full.pop_front() {
                let number = state.taken;
                state.taken += 1;
                drop(state);
                let encoded = self.encoder.encode(&std::mem::take(&mut group.batches))?;
                state = locked(&self.state);
                state.encoded.insert(number, (group, encoded));
            } else if state.held > self.most_held
                && (split > state.turn || state.taken > state.appended)
                && state.failed.is_none()
            {
                state = self
                    .changed
                    .wait(state)
                    .unwrap_or_else(PoisonError::into_inner);
            } else {
                return Ok(());
            }
        }
    }

    /// The batch's runs of rows for one folder.
    fn runs(&self, mut batch: Batch, reducer: Option<usize>) -> Result<Vec<Group>> {
        let keys = batch
            .columns
            .split_off(batch.columns.len() - self.partitions.len());
        let ranges = if keys.is_empty() {
            std::iter::once(0..batch.rows).collect()
        } else {
            arrow::compute::partition(&keys)?.ranges()
        };
        let group = |rows: std::ops::Range<usize>| {
            let (own, bytes) = batch.slice(rows.start, rows.len()).for_holding();
            let place = Place {
                folder: folder_name(self.partitions, &keys, rows.start, self.clock),
                reducer,
            };
            Group {
                place,
                batches: vec![own],
                rows: rows.len(),
                bytes,
            }
        };
        Ok(ranges.into_iter().map(group).collect())
    }
}

impl State {
    fn close_group(&mut self) {
        self.full
            .extend(Some(std::mem::take(&mut self.open)).filter(|group| group.rows > 0));
    }
}

impl Destination for OrderedWriter<'_> {
    fn sink(&self) -> Box<dyn Sink + '_> {
        Box::new(TaskSink {
            writer: self,
            turn: None,
        })
    }
}

struct TaskSink<'w, 'a> {
    writer: &'w OrderedWriter<'a>,
    /// The split that has started and has not ended well.
    turn: Option<Turn>,
}

impl Sink for TaskSink<'_, '_> {
    fn start(&mut self, turn: Turn) -> Result<()> {
        self.turn = Some(turn);
        Ok(())
    }

    fn push(&mut self, batch: Batch) -> Result<()> {
        let (writer, Some(Turn { split, reducer })) = (self.writer, self.turn) else {
            return Ok(());
        };
        let runs = writer.runs(batch, reducer.filter(|_| writer.by_reducer))?;
        let mut state = locked(&writer.state);
        for run in runs {
            state.held += run.bytes;
            if split == state.turn {
                writer.admit(&mut state, run)
            } else {
                state.early.entry(split).or_default().0.push(run)
            }
        }
        writer.work(state, split)
    }

    fn end(&mut self) -> Result<()> {
        let (writer, Some(Turn { split, .. })) = (self.writer, self.turn) else {
            return Ok(());
        };
        let mut state = locked(&writer.state);
        state.early.entry(split).or_default().1 = true;
        while let (turn, true) = (state.turn, state.early.contains_key(&state.turn)) {
            let (runs, has_ended) = state.early.remove(&turn).unwrap_or_default();
            runs.into_iter()
                .for_each(|run| writer.admit(&mut state, run));
            state.turn += usize::from(has_ended);
        }
        writer.work(state, split).map(|()| self.turn = None)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A task that fails must not leave the others waiting for its rows.
impl Drop for TaskSink<'_, '_> {
    fn drop(&mut self) {
        if let Some(Turn { split, .. }) = self.turn {
            let mut state = locked(&self.writer.state);
            state.failed = Some(state.failed.map_or(split, |failed| failed.min(split)));
            self.writer.changed.notify_all();
        }
    }
}
