//! What can go wrong while a statement runs. A [`Saboteur`] sees each of its calls to storage, and strikes at one.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;

use mrsql_storage::faults::Fault;

use super::model::{Event, Row};
use super::table::Table;
use crate::scratch::session;

#[derive(Clone, Debug)]
pub enum Mishap {
    /// This call and all later ones fail.
    Kill,
    /// This call alone goes wrong.
    Fault(Fault),
    /// Another program adds a file.
    Delivery(Row),
    /// Another program replaces a file that it added earlier.
    Rewrite { old: Row, new: Row },
    /// A second mrsql appends this row with this statement.
    Rival { row: Row, sql: String },
}

/// The call that a mishap comes before.
#[derive(Clone, Copy, Debug)]
pub enum Moment {
    /// By its number among all the statement's calls.
    Call(usize),
    /// By its number among those that change the table itself. They are few, and they matter most.
    TableCall(usize),
}

#[derive(Clone, Debug)]
pub struct Planned {
    pub moment: Moment,
    pub mishap: Mishap,
}

/// What came of a statement's mishaps.
#[derive(Clone, Default)]
pub struct Damage {
    pub calls: usize,
    /// Whether any mishap came about.
    pub has_struck: bool,
    pub is_killed: bool,
    /// What another program did.
    pub intrusion: Option<Intrusion>,
    /// The writers' folders that calls have gone to.
    pub runs: BTreeSet<String>,
    is_committing: bool,
    table_calls: usize,
}

#[derive(Clone)]
pub struct Intrusion {
    pub event: Event,
    /// Whether it came after the statement had decided what to remove.
    pub is_unseen: bool,
}

pub struct Saboteur {
    pub table: Table,
    pub plans: Mutex<Vec<Planned>>,
    /// The folders of earlier writers, which this statement may have to clear away.
    pub earlier_runs: BTreeSet<String>,
    /// What happens to calls that no mishap strikes.
    pub usual: Option<Fault>,
    pub damage: Mutex<Damage>,
}

thread_local! {
    /// Set while this thread acts as another program, whose calls are not the statement's.
    static IS_INTRUDING: Cell<bool> = const { Cell::new(false) };
}

impl Saboteur {
    /// Decides the fate of a call that changes this path.
    pub fn before_call(&self, path: &Path) -> Option<Fault> {
        if IS_INTRUDING.get() {
            return None;
        }
        let path = path.to_str().unwrap();
        let mut damage = self.damage.lock().unwrap();
        damage.calls += 1;
        if damage.is_killed {
            return Some(Fault::Failure);
        }
        if path.starts_with(&self.table.root()) {
            damage.table_calls += 1;
        }
        self.follow_progress(path, &mut damage);
        let Some(mishap) = self.due_mishap(path, &damage) else {
            return self.usual;
        };
        damage.has_struck = true;
        match mishap {
            Mishap::Kill => {
                damage.is_killed = true;
                Some(Fault::Failure)
            }
            Mishap::Fault(fault) => Some(fault),
            other => {
                let is_unseen = damage.is_committing;
                drop(damage);
                let intrusion = self
                    .intrude(other)
                    .map(|event| Intrusion { event, is_unseen });
                self.damage.lock().unwrap().intrusion = intrusion;
                self.usual
            }
        }
    }

    /// A statement that builds a spare folder or stores a journal has made up its mind.
    fn follow_progress(&self, path: &str, damage: &mut Damage) {
        let Some((_, in_registry)) = path.split_once(".staging/") else {
            return;
        };
        let run = in_registry.split('/').next().unwrap().to_owned();
        if !self.earlier_runs.contains(&run) {
            damage.is_committing |= path.ends_with(".spare") || path.ends_with("/journal");
            damage.runs.insert(run);
        }
    }

    fn due_mishap(&self, path: &str, damage: &Damage) -> Option<Mishap> {
        let is_due = |planned: &Planned| match planned.mishap {
            // At other times the statement may hold a lock that its rival would wait for.
            Mishap::Rival { .. } if !self.table.is_remote() => path.ends_with(".tmp"),
            // A remote delete takes no condition, so a rewrite just before it is lost. The manual says so.
            Mishap::Rewrite { .. } if self.table.is_remote() && path.ends_with(".csv") => false,
            _ => match planned.moment {
                Moment::Call(number) => number < damage.calls,
                Moment::TableCall(number) => number < damage.table_calls,
            },
        };
        let mut plans = self.plans.lock().unwrap();
        let index = plans.iter().position(is_due)?;
        Some(plans.remove(index).mishap)
    }

    /// Acts as another program, and gives what that did to the table.
    fn intrude(&self, mishap: Mishap) -> Option<Event> {
        IS_INTRUDING.set(true);
        let event = match mishap {
            Mishap::Delivery(row) => {
                self.table.deliver(row);
                Some(Event::Append(vec![row]))
            }
            Mishap::Rewrite { old, new } => self
                .table
                .rewrite(old, new)
                .then_some(Event::Rewrite { old, new }),
            Mishap::Rival { row, sql } => {
                let has_written = session("").run(&sql, |_| Ok(())).is_ok();
                has_written.then(|| Event::Append(vec![row]))
            }
            Mishap::Kill | Mishap::Fault(_) => unreachable!("no other program has a part in these"),
        };
        IS_INTRUDING.set(false);
        event
    }
}
