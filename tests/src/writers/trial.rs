//! One random sequence of statements, mishaps and outside changes, checked against the model.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use mrsql_executor::Session;
use mrsql_storage::faults::{Fault, inject};

use super::mishap::{Damage, Mishap, Moment, Planned, Saboteur};
use super::model::{Event, Model, Row, Rows};
use super::table::{Layout, Route, Table};
use crate::scratch::session;

const ROUNDS: usize = 16;
const PARTITIONS: u32 = 3;
/// About how many calls change the table itself, up to the end of a commit.
const USUAL_TABLE_CALLS: usize = 5;

/// Runs a trial in an empty folder, local or remote. Panics, with the whole story, if the table is ever wrong.
pub fn run_trial(base: &str, seed: u64) {
    let mut trial = Trial::new(base, seed);
    for _ in 0..ROUNDS {
        trial.round();
    }
    trial.finish();
}

struct Statement {
    sql: String,
    event: Event,
    /// One of the partitions that it writes.
    first_partition: u32,
}

struct Trial {
    random: Rng,
    table: Table,
    session: Session,
    model: Model,
    /// Whether the file system can exchange two folders.
    can_exchange: bool,
    last_id: u32,
    /// The rows that another program has delivered, each in a file of its own.
    delivered: Rows,
    runs: BTreeSet<String>,
    /// How many calls to storage the last undisturbed statement made.
    usual_calls: usize,
    story: Vec<String>,
}

impl Trial {
    fn new(base: &str, seed: u64) -> Trial {
        let mut random = Rng::with_seed(seed);
        let layout = if random.u8(..4) == 0 {
            Layout::Flat
        } else {
            Layout::Partitioned
        };
        let can_exchange = random.u8(..4) > 0;
        let base = base.to_owned();
        Trial {
            random,
            story: vec![format!(
                "seed {seed} in {base}: {layout:?}, can exchange: {can_exchange}"
            )],
            table: Table { base, layout },
            session: session("SET threads = 1"),
            model: Model::holding(vec![]),
            can_exchange,
            last_id: 0,
            delivered: vec![],
            runs: BTreeSet::new(),
            usual_calls: 20,
        }
    }

    /// A statement, perhaps what a user does after it was killed, and a look at the table.
    fn round(&mut self) {
        let statement = self.any_statement();
        let plans = self.any_mishaps();
        let (has_succeeded, damage) = self.execute(&statement, plans);
        if damage.is_killed && damage.intrusion.is_none() {
            self.check_as_another_program();
            // File by file, a kill may leave a folder without its rows, and then deleting those leaves no trace.
            self.change_from_outside(statement.first_partition, self.can_exchange);
        }
        // Only a killed append can have had an effect that a second run would double.
        let is_safe_to_repeat = !damage.is_killed || matches!(statement.event, Event::Overwrite(_));
        if !has_succeeded && is_safe_to_repeat && damage.intrusion.is_none() && self.random.bool() {
            self.execute(&statement, vec![]);
        }
        self.check();
        if self.random.u8(..4) == 0 {
            let partition = self.any_partition();
            self.change_from_outside(partition, true);
        }
    }

    /// An undisturbed write clears away all that earlier ones left.
    fn finish(&mut self) {
        let rows: Rows = self
            .partitions()
            .map(|partition| self.new_row(partition))
            .collect();
        let sql = self.table.copy(&rows, Route::Table, "APPEND");
        let event = Event::Append(rows);
        self.execute(
            &Statement {
                sql,
                event,
                first_partition: 0,
            },
            vec![],
        );
        self.check();

        let mut others = self.table.files_below(&self.table.base);
        let is_marked = others.contains(&format!("{}/_SUCCESS", self.table.root()));
        self.require(is_marked, "the table has no _SUCCESS");
        others.retain(|file| {
            file.contains(".staging/") || !(file.ends_with(".csv") || file.ends_with("/_SUCCESS"))
        });
        self.require(
            others.is_empty(),
            &format!("these are left over: {others:?}"),
        );
    }

    fn partitions(&self) -> Range<u32> {
        match self.table.layout {
            Layout::Flat => 0..1,
            Layout::Partitioned => 0..PARTITIONS,
        }
    }

    fn any_partition(&mut self) -> u32 {
        self.random.u32(self.partitions())
    }

    fn new_row(&mut self, partition: u32) -> Row {
        self.last_id += 1;
        let id = self.last_id;
        Row { partition, id }
    }

    fn any_row(&mut self) -> Row {
        let partition = self.any_partition();
        self.new_row(partition)
    }

    fn any_route(&mut self) -> Route {
        if self.random.u8(..3) == 0 {
            Route::Partition
        } else {
            Route::Table
        }
    }

    fn any_statement(&mut self) -> Statement {
        let route = self.any_route();
        let first_partition = self.any_partition();
        let mut rows = vec![self.new_row(first_partition)];
        for _ in 0..self.random.u8(..3) {
            rows.push(match route {
                Route::Table => self.any_row(),
                Route::Partition => self.new_row(first_partition),
            });
        }
        if self.random.bool() {
            let sql = self.table.copy(&rows, route, "APPEND");
            Statement {
                sql,
                event: Event::Append(rows),
                first_partition,
            }
        } else {
            let sql = self.table.copy(&rows, route, "OVERWRITE");
            Statement {
                sql,
                event: Event::Overwrite(rows),
                first_partition,
            }
        }
    }

    fn any_mishaps(&mut self) -> Vec<Planned> {
        let mishaps = match self.random.u8(..16) {
            0..5 => vec![Mishap::Kill],
            5..7 => vec![Mishap::Fault(Fault::Failure)],
            7 => vec![Mishap::Fault(Fault::LostReply)],
            // The kill may strike while the failure is being undone.
            8 => vec![Mishap::Fault(Fault::Failure), Mishap::Kill],
            9..11 => vec![self.any_delivery()],
            11 => vec![self.any_delivery(), Mishap::Kill],
            12 => vec![self.any_rewrite()],
            13 => vec![self.any_rival()],
            _ => vec![],
        };
        let mut plans = vec![];
        for mishap in mishaps {
            let moment = if self.random.bool() {
                Moment::Call(self.random.usize(..self.usual_calls))
            } else {
                Moment::TableCall(self.random.usize(..USUAL_TABLE_CALLS))
            };
            plans.push(Planned { moment, mishap });
        }
        plans
    }

    fn any_delivery(&mut self) -> Mishap {
        let row = self.any_row();
        self.delivered.push(row);
        Mishap::Delivery(row)
    }

    fn any_rewrite(&mut self) -> Mishap {
        let Some(old) = self.delivered.pop() else {
            return self.any_delivery();
        };
        let new = self.new_row(old.partition);
        Mishap::Rewrite { old, new }
    }

    fn any_rival(&mut self) -> Mishap {
        let row = self.any_row();
        let route = if self.random.bool() {
            Route::Partition
        } else {
            Route::Table
        };
        let sql = self.table.copy(&vec![row], route, "APPEND");
        Mishap::Rival { row, sql }
    }

    /// Runs a statement, and tells the model what may have come of it. Gives whether it reported success.
    fn execute(&mut self, statement: &Statement, plans: Vec<Planned>) -> (bool, Damage) {
        self.story
            .push(format!("{}\n    with {plans:?}", statement.sql));
        let saboteur = Arc::new(Saboteur {
            table: self.table.clone(),
            plans: Mutex::new(plans),
            earlier_runs: self.runs.clone(),
            usual: (!self.can_exchange).then_some(Fault::NoExchange),
            damage: Mutex::default(),
        });
        let shared = saboteur.clone();
        let injection = inject(Path::new(&self.table.base), move |path| {
            shared.before_call(path)
        });
        let outcome = self.session.run(&statement.sql, |_| Ok(()));
        drop(injection);

        let damage = saboteur.damage.lock().unwrap().clone();
        self.runs.extend(damage.runs.iter().cloned());
        let outcome = outcome.map_err(|error| error.to_string());
        self.story
            .push(format!("    gave {outcome:?} after {} calls", damage.calls));
        if !damage.has_struck {
            self.require(outcome.is_ok(), "an undisturbed statement failed");
            self.usual_calls = damage.calls;
        }
        self.model.advance(&possible_sequences(
            &statement.event,
            outcome.is_ok(),
            &damage,
        ));
        (outcome.is_ok(), damage)
    }

    /// Does one thing that a user or another program might, or nothing.
    fn change_from_outside(&mut self, partition: u32, may_empty_folder: bool) {
        let event = match self.random.u8(..8) {
            0..2 => {
                self.table.delete_folder(&self.table.folder_of(partition));
                Event::DeletePartition(partition)
            }
            2 if may_empty_folder => {
                self.table.empty(partition);
                Event::DeletePartition(partition)
            }
            3 => {
                self.table.delete_folder(&self.table.root());
                Event::DeleteTable
            }
            4..6 => {
                let row = self.new_row(partition);
                self.table.deliver(row);
                self.delivered.push(row);
                Event::Append(vec![row])
            }
            _ => return,
        };
        self.story.push(format!("from outside: {event:?}"));
        self.model.advance(&[vec![event]]);
    }

    /// Even before anything is recovered, each local partition is wholly old or wholly new.
    fn check_as_another_program(&self) {
        if self.table.is_remote() || !self.can_exchange {
            return;
        }
        for partition in self.partitions() {
            let rows = self.table.read_plainly(partition);
            let is_whole = self.model.allows_partition(&rows, partition);
            self.require(is_whole, &format!("another program reads {rows:?}"));
        }
    }

    fn check(&mut self) {
        let read = self.table.read(&mut self.session);
        // A folder without files cannot be read.
        let rows = read.clone().unwrap_or_default();
        self.require(self.model.allows(&rows), &format!("mrsql reads {read:?}"));
        self.model = Model::holding(rows);
    }

    #[track_caller]
    fn require(&self, holds: bool, otherwise: &str) {
        assert!(
            holds,
            "{}\n{otherwise}\n{:?}",
            self.story.join("\n"),
            self.model
        );
    }
}

/// What may have happened during a statement. What it reported is true, unless it was killed before it could report.
fn possible_sequences(statement: &Event, has_succeeded: bool, damage: &Damage) -> Vec<Vec<Event>> {
    let intrusions: Vec<Event> = damage
        .intrusion
        .iter()
        .map(|intrusion| intrusion.event.clone())
        .collect();
    let mut sequences = vec![];
    if !has_succeeded {
        sequences.push(intrusions.clone());
    }
    if has_succeeded || damage.is_killed {
        let statement = vec![statement.clone()];
        sequences.push([statement.clone(), intrusions.clone()].concat());
        // An overwrite may replace a file that arrived in time for it to see.
        if damage
            .intrusion
            .as_ref()
            .is_some_and(|intrusion| !intrusion.is_unseen)
        {
            sequences.push([intrusions, statement].concat());
        }
    }
    sequences
}
