//! What a table may hold. A row is a number that no other row has, in a numbered partition.
//!
//! After a kill it is open whether the statement took effect. So the [`Model`] keeps every state that is possible, until
//! a look at the table shows which one is real.

use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub partition: u32,
    pub id: u32,
}

/// A table's rows, in order. A row that was written twice stands twice.
pub type Rows = Vec<Row>;

/// Something that happens to a table in one step.
#[derive(Clone, Debug)]
pub enum Event {
    Append(Rows),
    /// Replaces the partitions that these rows are in.
    Overwrite(Rows),
    DeletePartition(u32),
    DeleteTable,
    /// A file of one row is rewritten.
    Rewrite {
        old: Row,
        new: Row,
    },
}

impl Event {
    fn apply(&self, rows: &mut Rows) {
        match self {
            Event::Append(added) => rows.extend(added),
            Event::Overwrite(added) => {
                rows.retain(|row| added.iter().all(|new| new.partition != row.partition));
                rows.extend(added);
            }
            Event::DeletePartition(partition) => rows.retain(|row| row.partition != *partition),
            Event::DeleteTable => rows.clear(),
            Event::Rewrite { old, new } => {
                rows.retain(|row| row != old);
                rows.push(*new);
            }
        }
        rows.sort();
    }
}

#[derive(Debug)]
pub struct Model {
    possible: BTreeSet<Rows>,
}

impl Model {
    pub fn holding(rows: Rows) -> Model {
        Model {
            possible: BTreeSet::from([rows]),
        }
    }

    /// One of these sequences of events has happened.
    pub fn advance(&mut self, sequences: &[Vec<Event>]) {
        for before in std::mem::take(&mut self.possible) {
            for sequence in sequences {
                let mut rows = before.clone();
                for event in sequence {
                    event.apply(&mut rows);
                }
                self.possible.insert(rows);
            }
        }
    }

    pub fn allows(&self, rows: &Rows) -> bool {
        self.possible.contains(rows)
    }

    /// Whether one partition is as in some possible state, whatever the others hold.
    pub fn allows_partition(&self, rows: &Rows, partition: u32) -> bool {
        let within = |all: &Rows| -> Rows {
            all.iter()
                .copied()
                .filter(|row| row.partition == partition)
                .collect()
        };
        self.possible
            .iter()
            .any(|state| within(state) == within(rows))
    }
}
