//! A line on the terminal that says how far a long statement is.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use mrsql_executor::report::{Monitor, Outcome, StatementReport, size};

const PATIENCE: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

pub struct Progress {
    /// Whether the line is on the screen. Whoever holds this may write there.
    is_shown: Arc<Mutex<bool>>,
    /// Dropping it ends the thread that draws.
    _alive: Sender<()>,
}

fn erase(is_shown: &mut bool) {
    if std::mem::take(is_shown) {
        let _ = write!(io::stderr(), "\r\x1b[K");
    }
}

/// `since` is the stage last seen at work, and when it was first seen.
fn line(report: &StatementReport, since: &mut (usize, Instant)) -> String {
    let Some(at) = report.stages.iter().rposition(|stage| stage.work.get() > 0) else {
        return "reading".to_owned();
    };
    let (stage, is_reducing) = (&report.stages[at], |need: &usize| {
        report.stages[need - 1]
            .plan
            .iter()
            .any(|(phase, _)| *phase == "reduce")
    });
    if since.0 != Arc::as_ptr(stage).addr() {
        *since = (Arc::as_ptr(stage).addr(), Instant::now() - REFRESH / 2);
    }
    let (done, seconds) = (
        stage.work_done.get() as f64,
        since.1.elapsed().as_secs_f64(),
    );
    let share = (done / stage.work.get() as f64).min(0.99);
    let (number, phases) = match stage.needs.iter().rfind(|need| is_reducing(need)) {
        Some(reduced) => (*reduced, format!("map 100%  reduce {:.0}%", 100.0 * share)),
        None => (at + 1, format!("map {:.0}%  reduce 0%", 100.0 * share)),
    };
    let left = if share > 0.0 {
        format!("  {:.0} s left", seconds / share - seconds)
    } else {
        String::new()
    };
    let count = report
        .stages
        .iter()
        .filter(|stage| !stage.plan.is_empty())
        .count()
        .max(number);
    format!(
        "stage {number} of {count}  {phases}  {}/s{left}",
        size((done / seconds) as usize)
    )
}

impl Progress {
    pub fn watch(monitor: Monitor) -> Progress {
        let ((alive, ended), is_shown) = (channel(), Arc::new(Mutex::new(false)));
        let (screen, mut since) = (is_shown.clone(), (0, Instant::now()));
        let draw = move || {
            while ended.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
                let Ok(mut is_shown) = screen.lock() else {
                    return;
                };
                let running = monitor
                    .latest()
                    .filter(|report| report.outcome == Outcome::Running);
                match running.map(|report| {
                    (
                        line(&report, &mut since),
                        report.began.is_some_and(|began| began.elapsed() > PATIENCE),
                    )
                }) {
                    Some((line, true)) => {
                        *is_shown = write!(io::stderr(), "\r{line}\x1b[K").is_ok()
                    }
                    _ => erase(&mut is_shown),
                }
            }
        };
        if io::stderr().is_terminal() {
            std::thread::spawn(draw);
        }
        Progress {
            is_shown,
            _alive: alive,
        }
    }

    /// Keeps the line out of the way of something else that is printed.
    pub fn hidden<T>(&self, print: impl FnOnce() -> T) -> T {
        let mut is_shown = self.is_shown.lock();
        is_shown.iter_mut().for_each(|is_shown| erase(is_shown));
        print()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.hidden(|| {});
    }
}
