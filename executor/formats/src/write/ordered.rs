//! Writes the rows of a stage's tasks in input order, with the encoding shared among those same tasks.
//!
//! Tasks read their splits at different speeds, but the file must have split 0's rows before split 1's. So rows move
//! through four queues, all in one [`State`] behind a lock:
//!
//! ```text
//! early      rows of splits whose turn has not come
//! filling    the group that the split whose turn it is adds to
//! full       groups that wait for any task to encode them
//! encoded    groups that wait to be appended, in the order in which they filled
//! ```
//!
//! There is no writer thread. A task that has added rows goes on to [do whatever is ready](OrderedWriter::work),
//! and lets go of the lock while it encodes or appends. Many encode at once, and only the appending is serial.
//!
//! Memory is bounded by making tasks wait while too many bytes are held. The task whose turn it is waits only for
//! groups that others are already encoding, so the writing always moves on.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use arrow::array::ArrayRef;
use mrsql_base::error::Stop;
use mrsql_base::time::Clock;
use mrsql_base::{Context, Result, locked};
use mrsql_column::Batch;
use mrsql_column::sink::{Destination, Sink, Turn};
use mrsql_planner::Column;
use mrsql_storage::Place;

use super::encoder::{Encoded, Encoder, GroupSize};
use super::folder_name::folder_name;
use super::parts::PartFiles;

/// How rows are divided among files.
pub(crate) struct Division<'a> {
    /// The last of the rows' columns, which name their folder and are not stored.
    pub(crate) partitions: &'a [Column],
    /// Whether each reducer has files of its own.
    pub(crate) by_reducer: bool,
}

/// The destination of a stage whose rows go to files.
pub(crate) struct OrderedWriter<'a> {
    encoder: &'a dyn Encoder,
    division: Division<'a>,
    clock: &'a Clock,
    group_size: GroupSize,
    /// Tasks wait while more bytes than this are held.
    most_held_bytes: usize,
    state: Mutex<State>,
    /// Wakes the waiting tasks.
    changed: Condvar,
    files: Mutex<PartFiles<'a>>,
}

/// Neighbouring rows of one batch that go to the same place.
struct Run {
    place: Place,
    batch: Batch,
    bytes: usize,
}

/// Rows that are encoded together. They all go to the same place.
#[derive(Default)]
struct Group {
    place: Place,
    batches: Vec<Batch>,
    rows: usize,
    bytes: usize,
}

/// A group after encoding.
struct EncodedGroup {
    place: Place,
    encoded: Encoded,
    /// The size that its rows had in memory.
    bytes: usize,
}

/// What a split has given ahead of its turn.
#[derive(Default)]
struct EarlySplit {
    runs: Vec<Run>,
    has_ended: bool,
}

#[derive(Default)]
struct State {
    /// The split whose rows come next.
    turn: usize,
    /// By split.
    early: BTreeMap<usize, EarlySplit>,
    filling: Group,
    full: VecDeque<Group>,
    /// By number. Groups are numbered as they are taken from `full`.
    encoded: BTreeMap<usize, EncodedGroup>,
    /// How many groups have been taken for encoding.
    taken: usize,
    /// How many groups have been appended, which is also the number of the next to append.
    appended: usize,
    /// The size of all the rows that have come and are not yet appended.
    held_bytes: usize,
    /// The earliest split that has failed.
    failed: Option<usize>,
}

impl State {
    /// Takes a run from a split, whether or not it is that split's turn.
    fn add(&mut self, split: usize, run: Run, limit: &GroupSize) {
        self.held_bytes += run.bytes;
        if split == self.turn {
            self.fill(run, limit);
        } else {
            self.early.entry(split).or_default().runs.push(run);
        }
    }

    /// Notes that a split has no more rows, and passes the turn on as far as it can go.
    fn end_split(&mut self, split: usize, limit: &GroupSize) {
        self.early.entry(split).or_default().has_ended = true;
        while let Some(next) = self.early.remove(&self.turn) {
            for run in next.runs {
                self.fill(run, limit);
            }
            if next.has_ended {
                self.turn += 1;
            }
        }
    }

    /// Adds the rows that are next in order to the filling group. Those that it has no room for begin the next.
    fn fill(&mut self, mut run: Run, limit: &GroupSize) {
        if self.filling.place != run.place {
            self.close_group();
        }
        while run.batch.rows > 0 {
            let group = &mut self.filling;
            let rows = run.batch.rows.min(limit.rows - group.rows);
            let bytes = run.bytes * rows / run.batch.rows;
            group.place = run.place.clone();
            group.batches.push(run.batch.slice(0, rows));
            group.rows += rows;
            group.bytes += bytes;
            run.batch = run.batch.slice(rows, run.batch.rows - rows);
            run.bytes -= bytes;
            if group.rows >= limit.rows || group.bytes >= limit.bytes {
                self.close_group();
            }
        }
    }

    fn close_group(&mut self) {
        let group = std::mem::take(&mut self.filling);
        if group.rows > 0 {
            self.full.push_back(group);
        }
    }

    /// Whether another task is sure to free some memory, or pass the turn on, without this split's help.
    fn can_wait(&self, split: usize) -> bool {
        let is_early = split > self.turn;
        let others_are_encoding = self.taken > self.appended;
        self.failed.is_none() && (is_early || others_are_encoding)
    }
}

impl<'a> OrderedWriter<'a> {
    pub(crate) fn new(
        encoder: &'a dyn Encoder,
        files: PartFiles<'a>,
        division: Division<'a>,
        context: &'a Context,
    ) -> Self {
        let sizes = context.sizes();
        // A file is closed only between groups, so a group must be no larger than a file.
        let file_bytes = usize::try_from(files.file_bytes).unwrap_or(usize::MAX);
        let mut group_size = encoder.group_size(sizes);
        group_size.bytes = group_size.bytes.min(file_bytes);
        OrderedWriter {
            encoder,
            division,
            clock: &context.clock,
            group_size,
            // The rest of each task's memory is for the steps that make the rows.
            most_held_bytes: sizes.tasks * (sizes.task_bytes / 4),
            state: Mutex::default(),
            changed: Condvar::new(),
            files: Mutex::new(files),
        }
    }

    /// Writes what is left, once every task has finished.
    pub(crate) fn finish(self) -> Result<PartFiles<'a>> {
        let mut state = locked(&self.state);
        state.close_group();
        self.work(state, 0)?;
        let files = self.files.into_inner();
        Ok(files.unwrap_or_else(PoisonError::into_inner))
    }

    /// Appends and encodes whatever is ready, as the task that reads `split`. Appending comes first, as it frees memory.
    fn work<'s>(&'s self, mut state: MutexGuard<'s, State>, split: usize) -> Result<()> {
        self.changed.notify_all();
        loop {
            // Splits before a failed one go on, so that the error reported is the first in input order.
            if state.failed.is_some_and(|failed| failed < split) {
                return Err(Stop::Abandoned.into());
            }
            let next = state.appended;
            if let Some(group) = state.encoded.remove(&next) {
                drop(state);
                locked(&self.files).append(&group.place, group.encoded)?;
                state = locked(&self.state);
                state.appended += 1;
                state.held_bytes -= group.bytes;
                self.changed.notify_all();
            } else if let Some(group) = state.full.pop_front() {
                let number = state.taken;
                state.taken += 1;
                drop(state);
                let encoded = self.encode(group)?;
                state = locked(&self.state);
                state.encoded.insert(number, encoded);
            } else if state.held_bytes > self.most_held_bytes && state.can_wait(split) {
                let woken = self.changed.wait(state);
                state = woken.unwrap_or_else(PoisonError::into_inner);
            } else {
                return Ok(());
            }
        }
    }

    fn encode(&self, group: Group) -> Result<EncodedGroup> {
        Ok(EncodedGroup {
            encoded: self.encoder.encode(&group.batches)?,
            place: group.place,
            bytes: group.bytes,
        })
    }

    /// Cuts a batch wherever its folder changes, and takes away the columns that name the folder.
    fn runs(&self, mut batch: Batch, reducer: Option<usize>) -> Result<Vec<Run>> {
        let partitions = self.division.partitions;
        let stored_columns = batch.columns.len() - partitions.len();
        let keys = batch.columns.split_off(stored_columns);
        let reducer = if self.division.by_reducer {
            reducer
        } else {
            None
        };
        let mut runs = vec![];
        for rows in ranges_of_equal_keys(&keys, batch.rows)? {
            let folder = folder_name(partitions, &keys, rows.start, self.clock);
            let (held, bytes) = batch.slice(rows.start, rows.len()).for_holding();
            runs.push(Run {
                place: Place { folder, reducer },
                batch: held,
                bytes,
            });
        }
        Ok(runs)
    }
}

fn ranges_of_equal_keys(keys: &[ArrayRef], rows: usize) -> Result<Vec<Range<usize>>> {
    if keys.is_empty() {
        let all_rows = 0..rows;
        return Ok(vec![all_rows]);
    }
    Ok(arrow::compute::partition(keys)?.ranges())
}

impl Destination for OrderedWriter<'_> {
    fn sink(&self) -> Box<dyn Sink + '_> {
        Box::new(TaskSink {
            writer: self,
            turn: None,
        })
    }
}

/// One task's way into the writer.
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
        let Some(turn) = self.turn else {
            return Ok(());
        };
        let runs = self.writer.runs(batch, turn.reducer)?;
        let mut state = locked(&self.writer.state);
        for run in runs {
            state.add(turn.split, run, &self.writer.group_size);
        }
        self.writer.work(state, turn.split)
    }

    fn end(&mut self) -> Result<()> {
        let Some(turn) = self.turn else {
            return Ok(());
        };
        let mut state = locked(&self.writer.state);
        state.end_split(turn.split, &self.writer.group_size);
        self.writer.work(state, turn.split)?;
        self.turn = None;
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A task that fails must not leave the others waiting for its rows.
impl Drop for TaskSink<'_, '_> {
    fn drop(&mut self) {
        let Some(turn) = self.turn else {
            return;
        };
        let mut state = locked(&self.writer.state);
        if state.failed.is_none_or(|failed| turn.split < failed) {
            state.failed = Some(turn.split);
        }
        self.writer.changed.notify_all();
    }
}
