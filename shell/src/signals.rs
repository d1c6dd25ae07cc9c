//! Turns the signals that would kill the process into an orderly stop, which leaves no staged rows.

use std::io::{self, IsTerminal};
use std::time::Duration;

use mrsql_executor::{Error, Interrupt, Result, abandon_staging};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

const INTERRUPTED: i32 = 130;
/// A statement stops within moments, unless it is waiting on a pipe.
const PATIENCE: Duration = Duration::from_secs(2);

/// What Ctrl-C means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CtrlC {
    EndsProcess,
    StopsStatement,
}

/// From now on, a signal interrupts the running statement.
pub fn watch(interrupt: Interrupt, ctrl_c: CtrlC) -> Result<()> {
    let mut watched = vec![SIGINT, SIGTERM, SIGXFSZ];
    // `nohup` has the process ignore hang-ups, and takes its terminal away. That must still hold.
    if io::stderr().is_terminal() {
        watched.push(SIGHUP);
    }
    let mut signals = Signals::new(watched).map_err(Error::io("the signal handler"))?;
    std::thread::spawn(move || {
        for signal in &mut signals {
            match signal {
                // The write that passed `ulimit -f` fails, as one does on a full disk.
                SIGXFSZ => {}
                SIGINT if ctrl_c == CtrlC::StopsStatement => interrupt.raise(),
                _ => end_process(&interrupt),
            }
        }
    });
    Ok(())
}

/// Gives the statement time to stop by itself. To end it where it stands is as safe as a kill.
fn end_process(interrupt: &Interrupt) -> ! {
    interrupt.raise();
    std::thread::sleep(PATIENCE);
    abandon_staging();
    std::process::exit(INTERRUPTED)
}
