//! How many tasks read a map's input, and what each of them gets.
//!
//! A table is dealt out by the driver, as runs of splits. An earlier wave's [`WaveOutput`] stays on the
//! cluster, which deals out its buckets; the driver chooses only the number of tasks, within what
//! [`Sharing`] allows.

use mrsql_base::{Error, Result};
use mrsql_column::scan::{Split, Splits};
use mrsql_formats::Portion;
use mrsql_formats::read::Source;

use crate::cluster::Feed;
use crate::frames::{Frame, encode};
use crate::messages::{Input, Size};
use crate::sizing::Sizing;

/// The driver holds all of a table's splits at once.
const MAX_SPLITS: usize = 10_000_000;

/// What the driver knows of a wave's output, which the cluster holds.
#[derive(Clone)]
pub struct WaveOutput {
    pub wave: usize,
    pub buckets: Vec<Size>,
}

impl WaveOutput {
    pub fn size(&self) -> Size {
        total_size(std::slice::from_ref(self))
    }
}

pub fn total_size(outputs: &[WaveOutput]) -> Size {
    let mut total = Size::default();
    for &bucket in outputs.iter().flat_map(|output| &output.buckets) {
        total.add(bucket);
    }
    total
}

/// Which buckets may share a task.
#[derive(Clone, Copy)]
pub enum Sharing {
    /// Each bucket is a reducer that the user asked for.
    Never,
    /// The buckets are in order. Neighbours could share, but a cluster cannot be told which to put
    /// together.
    AllOrNone,
    /// The buckets are in no order, as after hashing.
    Any,
    /// One task must see them all.
    Always,
}

/// The feeds that read the outputs of earlier waves.
pub fn of_outputs(outputs: &[WaveOutput], sharing: Sharing, sizing: &Sizing) -> Vec<Feed> {
    let wanted_tasks = sizing.tasks_for(total_size(outputs).bytes);
    let tasks = match sharing {
        Sharing::Always => 1,
        Sharing::AllOrNone if wanted_tasks == 1 => 1,
        Sharing::AllOrNone if outputs.len() > 1 => {
            // Outputs that follow one another, as a recursion's rounds do, each get their own tasks.
            let feeds_of = |output| of_outputs(std::slice::from_ref(output), sharing, sizing);
            return outputs.iter().flat_map(feeds_of).collect();
        }
        Sharing::AllOrNone | Sharing::Never => outputs[0].buckets.len(),
        Sharing::Any => wanted_tasks.min(outputs[0].buckets.len()),
    };
    vec![Feed {
        tasks,
        given: vec![],
        waves: outputs.iter().map(|output| output.wave).collect(),
    }]
}

/// One task, which finds its literal rows in the job.
pub fn of_values() -> Result<Feed> {
    Ok(of_frames(vec![encode(&Input::Nothing)?]))
}

/// Each task gets a run of neighbouring splits. Even an empty table has one task.
pub fn of_table(source: &dyn Source, splits: Splits<Split>, sizing: &Sizing) -> Result<Feed> {
    let splits = splits.take(MAX_SPLITS + 1).collect::<Result<Vec<_>>>()?;
    if splits.len() > MAX_SPLITS {
        let problem = format!("a table has more than {MAX_SPLITS} splits");
        return Err(Error::resources(problem).with_hint("raise split_size"));
    }
    let mut frames = vec![];
    for run in even_runs(splits, sizing) {
        let portion = Portion::new(source, run)?;
        frames.push(encode(&Input::Table(Box::new(portion)))?);
    }
    Ok(of_frames(frames))
}

/// A task for each frame.
fn of_frames(given: Vec<Frame>) -> Feed {
    Feed {
        tasks: given.len(),
        given,
        waves: vec![],
    }
}

/// Cuts the table's bytes into equal shares, and gives each split to the share in which its middle
/// lies. So the errors of rounding to whole splits do not add up.
fn even_runs(splits: Vec<Split>, sizing: &Sizing) -> Vec<Vec<Split>> {
    let bytes: usize = splits.iter().map(Split::bytes).sum();
    let share_bytes = bytes.div_ceil(sizing.tasks_for(bytes)).max(1);

    let mut runs = vec![];
    let mut run = vec![];
    let mut bytes_before = 0;
    for split in splits {
        let middle = bytes_before + split.bytes() / 2;
        bytes_before += split.bytes();
        let is_in_later_share = middle / share_bytes > runs.len();
        if is_in_later_share && !run.is_empty() {
            runs.push(std::mem::take(&mut run));
        }
        run.push(split);
    }
    runs.push(run);
    runs
}
