//! A cluster within the test's own process, as awkward as a real one may be. Tasks run last to first, each runs twice,
//! and the buckets of its output come from either attempt.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use mrsql_executor::cluster::{
    Capacity, Cluster, Frame, Reported, Wave, read_frame, run_task, write_frame,
};
use mrsql_executor::{Interrupt, Result, Session};
use tempfile::TempDir;

struct SimulatedCluster {
    shipped: TempDir,
    /// The frames of each bucket of each wave.
    outputs: Mutex<BTreeMap<usize, Vec<Vec<Frame>>>>,
}

pub fn session(setup: &str) -> Session {
    let mut session = crate::scratch::session(setup);
    session.use_cluster(SimulatedCluster {
        shipped: TempDir::new().unwrap(),
        outputs: Mutex::default(),
    });
    session
}

impl SimulatedCluster {
    /// Each frame of the task's output, with its bucket unless it is the report.
    fn attempt(&self, task: usize, shared: &[Frame], own: &[Frame]) -> Vec<(Option<usize>, Frame)> {
        let mut input = vec![];
        let mut output = vec![];
        let number = task.to_string().into_bytes();
        let frames = [&number].into_iter().chain(shared).chain(own.iter().rev());
        frames
            .chain([&vec![]])
            .for_each(|frame| write_frame(&mut input, frame).unwrap());
        run_task(&mut input.as_slice(), &mut output, self.shipped.path()).unwrap();
        let mut output = output.as_slice();
        let pairs = std::iter::from_fn(|| {
            read_frame(&mut output)
                .ok()
                .zip(read_frame(&mut output).ok())
        });
        pairs
            .map(|(bucket, frame)| (String::from_utf8(bucket).unwrap().parse().ok(), frame))
            .collect()
    }
}

impl Cluster for SimulatedCluster {
    fn capacity(&self) -> Result<Capacity> {
        Ok(Capacity {
            slots: 3,
            task_bytes: 500_000_000,
        })
    }

    fn ship(&self, file: &Path) -> Result<()> {
        std::fs::copy(file, self.shipped.path().join(file.file_name().unwrap())).unwrap();
        Ok(())
    }

    fn run(&self, wave: Wave, _: &Interrupt, reported: Reported) -> Result<()> {
        let mut outputs = self.outputs.lock().unwrap();
        let mut inputs = vec![];
        for feed in wave.feeds {
            let mut own: Vec<Vec<Frame>> =
                feed.given.into_iter().map(|frame| vec![frame]).collect();
            own.resize(feed.tasks, vec![]);
            for (bucket, frames) in feed
                .waves
                .iter()
                .flat_map(|earlier| outputs[earlier].iter().enumerate())
            {
                own[bucket % feed.tasks].extend_from_slice(frames);
            }
            inputs.extend(own);
        }
        let mut buckets = vec![vec![]; wave.buckets];
        for (task, own) in inputs.iter().enumerate().rev() {
            for attempt in 0..2 {
                for (bucket, frame) in self.attempt(task, &wave.shared, own) {
                    match bucket {
                        None => reported(frame)?,
                        Some(bucket) => {
                            buckets[bucket].extend((bucket % 2 == attempt).then_some(frame))
                        }
                    }
                }
            }
        }
        outputs.insert(wave.id, buckets);
        Ok(())
    }

    fn fetch(
        &self,
        wave: usize,
        buckets: Range<usize>,
        _: &Interrupt,
        _: Reported,
    ) -> Result<Vec<Frame>> {
        Ok(self.outputs.lock().unwrap()[&wave][buckets]
            .concat()
            .into_iter()
            .rev()
            .collect())
    }

    fn forget(&self) -> Result<()> {
        self.outputs.lock().unwrap().clear();
        Ok(())
    }
}
