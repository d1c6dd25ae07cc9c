//! A line on the terminal that says how far a long statement is.
//!
//! A thread looks at the session's counters ten times a second, and redraws the line. Whatever else
//! is printed goes through [`Progress::hidden`], which takes the line away first.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use mrsql_executor::report::{Monitor, Outcome, StageCounters, StatementReport, size};

/// A shorter statement shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);
const ERASE_REST_OF_LINE: &str = "\x1b[K";

pub struct Progress {
    /// Whoever holds this may write to the terminal.
    line: Arc<Mutex<Line>>,
    /// Dropping it ends the thread that draws.
    _alive: Sender<()>,
}

impl Progress {
    pub fn watch(monitor: Monitor) -> Progress {
        let (alive, ended) = channel();
        let line = Arc::new(Mutex::new(Line::default()));
        if io::stderr().is_terminal() {
            let line = line.clone();
            std::thread::spawn(move || keep_drawing(&monitor, &line, &ended));
        }
        Progress {
            line,
            _alive: alive,
        }
    }

    /// Keeps the line out of the way of something else that is printed.
    pub fn hidden<T>(&self, print: impl FnOnce() -> T) -> T {
        let mut line = self.line.lock();
        if let Ok(line) = &mut line {
            line.erase();
        }
        print()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.hidden(|| {});
    }
}

#[derive(Default)]
struct Line {
    is_shown: bool,
}

impl Line {
    fn show(&mut self, text: &str) {
        self.is_shown = write!(io::stderr(), "\r{text}{ERASE_REST_OF_LINE}").is_ok();
    }

    fn erase(&mut self) {
        if self.is_shown {
            self.show("");
            self.is_shown = false;
        }
    }
}

fn keep_drawing(monitor: &Monitor, line: &Mutex<Line>, ended: &Receiver<()>) {
    let mut timer = StageTimer::default();
    while ended.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
        let Ok(mut line) = line.lock() else {
            return;
        };
        match monitor.latest() {
            Some(report) if report.outcome == Outcome::Running => {
                let text = describe(&report, &mut timer);
                if report.began.is_some_and(|began| began.elapsed() > PATIENCE) {
                    line.show(&text);
                } else {
                    line.erase();
                }
            }
            _ => line.erase(),
        }
    }
}

/// Times a stage from when it was first seen at work.
#[derive(Default)]
struct StageTimer {
    current: Option<(Arc<StageCounters>, Instant)>,
}

impl StageTimer {
    fn seconds_of(&mut self, stage: &Arc<StageCounters>) -> f64 {
        self.current
            .take_if(|(timed, _)| !Arc::ptr_eq(timed, stage));
        // On average it began half way between two looks.
        let start = || (stage.clone(), Instant::now() - REFRESH / 2);
        let (_, began) = self.current.get_or_insert_with(start);
        began.elapsed().as_secs_f64()
    }
}

/// Such as `stage 2 of 3  map 40%  reduce 0%  310.0 MB/s  4 s left`.
fn describe(report: &StatementReport, timer: &mut StageTimer) -> String {
    let stages = &report.stages;
    let Some(index) = stages.iter().rposition(|stage| stage.work.get() > 0) else {
        return "reading".to_owned();
    };
    let stage = &stages[index];
    let seconds = timer.seconds_of(stage);
    let bytes_done = stage.work_done.get() as f64;
    let share = (bytes_done / stage.work.get() as f64).min(0.99);
    let percent = 100.0 * share;

    // A stage's reducers run as the next stage reads from them.
    let reduces = |number: &&usize| {
        let mut plan = stages[**number - 1].plan.iter();
        plan.any(|(phase, _)| *phase == "reduce")
    };
    let (number, phases) = match stage.needs.iter().rfind(reduces) {
        Some(reducing) => (*reducing, format!("map 100%  reduce {percent:.0}%")),
        None => (index + 1, format!("map {percent:.0}%  reduce 0%")),
    };
    let planned = stages.iter().filter(|stage| !stage.plan.is_empty());
    let count = planned.count().max(number);
    let speed = size((bytes_done / seconds) as usize);
    let mut text = format!("stage {number} of {count}  {phases}  {speed}/s");
    if share > 0.0 {
        text += &format!("  {:.0} s left", seconds / share - seconds);
    }
    text
}
