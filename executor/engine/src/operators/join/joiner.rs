//! The probe side of a join.
//!
//! A [`Joiner`] takes each batch through four steps:
//!
//! 1. The table finds each row's group: the build rows with an equal key.
//! 2. Each row is paired with the rows of its group. These candidates are only row numbers.
//! 3. The join's other conditions are tested on the candidates. Those that pass are noted as
//!    matches, and are given as pairs if the kind of join gives pairs.
//! 4. The batch's lone rows are given, such as a left join's unmatched ones.
//!
//! The build side's lone rows are known only after the last batch, and come from [`Joiner::finish`].

use std::sync::Arc;

use arrow::array::UInt32Array;
use arrow::buffer::BooleanBuffer;
use mrsql_base::{Context, Interrupt, Result};
use mrsql_column::key_table::ABSENT;
use mrsql_column::{Batch, Emit, indices};
use mrsql_functions::eval::Evaluators;
use mrsql_planner::Column;
use mrsql_planner::expr::columns_of;

use super::gather::{Gatherer, OutputRows, Selection};
use super::roles::{JoinRoles, LoneRows};
use super::table::{JoinTable, MemberLists, Members};

/// One task's use of a join table.
pub struct Joiner {
    table: Arc<JoinTable>,
    probe_keys: Evaluators,
    /// What a pair must satisfy beside having equal keys.
    conditions: Evaluators,
    condition_inputs: Gatherer,
    output: Gatherer,
    gives_pairs: bool,
    /// The matches of the batch that is being probed.
    probe: Matches,
    /// The matches of the table's rows, over all batches so far.
    build: Matches,
    batch_rows: usize,
    interrupt: Interrupt,
}

#[derive(Clone, Copy)]
enum Role {
    Probe,
    Build,
}

/// Which of one side's rows have found a partner.
struct Matches {
    lone_rows: LoneRows,
    /// A flag for each row. Empty if the side gives no lone rows, since no one then asks.
    matched: Vec<bool>,
}

impl Matches {
    fn new(lone_rows: LoneRows, rows: usize) -> Matches {
        let matched = match lone_rows {
            LoneRows::None => vec![],
            _ => vec![false; rows],
        };
        Matches { lone_rows, matched }
    }

    fn note(&mut self, rows: &UInt32Array) {
        let matched = self.matched.as_mut_slice();
        if matched.is_empty() {
            return;
        }
        for &row in rows.values() {
            matched[row as usize] = true;
        }
    }
}

/// Pairs of a probe row and a build row, as two lists of row numbers.
struct Pairs {
    probe_rows: UInt32Array,
    build_rows: UInt32Array,
}

impl Pairs {
    fn new(probe_rows: Vec<u32>, build_rows: Vec<u32>) -> Pairs {
        Pairs {
            probe_rows: indices(probe_rows),
            build_rows: indices(build_rows),
        }
    }

    /// The pairs for a table whose keys are unique, in which a group's number is its row's.
    fn of_unique_groups(groups: Vec<u32>) -> Pairs {
        let found = BooleanBuffer::collect_bool(groups.len(), |row| groups[row] != ABSENT);
        if found.count_set_bits() == groups.len() {
            let every_row = (0..groups.len() as u32).collect();
            return Pairs::new(every_row, groups);
        }
        let probe_rows = found.set_indices_u32().collect();
        let build_rows = found.set_indices().map(|row| groups[row]).collect();
        Pairs::new(probe_rows, build_rows)
    }

    fn count(&self) -> usize {
        self.probe_rows.len()
    }

    fn filter(&self, passing: &BooleanBuffer) -> Pairs {
        let keep = |rows: &UInt32Array| -> Vec<u32> {
            passing.set_indices().map(|pair| rows.value(pair)).collect()
        };
        Pairs::new(keep(&self.probe_rows), keep(&self.build_rows))
    }
}

impl Joiner {
    /// A joiner that gives batches of the `output` columns.
    pub fn new(
        roles: &JoinRoles,
        table: Arc<JoinTable>,
        output: &[Column],
        context: &Context,
    ) -> Result<Joiner> {
        let clock = &context.clock;
        let key_exprs = roles.probe.keys.iter().copied();
        let conditions = &roles.join.conditions;
        let condition_columns: Vec<Column> = columns_of(conditions).into_iter().collect();
        Ok(Joiner {
            probe_keys: Evaluators::new(key_exprs, roles.probe.columns, clock)?,
            conditions: Evaluators::new(conditions, &condition_columns, clock)?,
            condition_inputs: Gatherer::new(roles, &condition_columns),
            output: Gatherer::new(roles, output),
            gives_pairs: roles.gives_pairs,
            probe: Matches::new(roles.probe.lone_rows, 0),
            build: Matches::new(roles.build.lone_rows, table.rows.rows),
            batch_rows: context.sizes().batch_rows,
            interrupt: context.interrupt.clone(),
            table,
        })
    }

    /// Gives all that the join makes of one batch of the probe side.
    pub fn probe(&mut self, batch: &Batch, emit: Emit) -> Result<()> {
        let table = self.table.clone();
        let groups = table.find(&self.probe_keys.columns(batch)?, batch.rows)?;
        self.probe = Matches::new(self.probe.lone_rows, batch.rows);
        match &table.members {
            Members::NotNeeded => {
                self.probe.matched = groups.iter().map(|group| *group != ABSENT).collect();
            }
            Members::Unique => self.match_pairs(batch, Pairs::of_unique_groups(groups), emit)?,
            Members::Listed(members) => self.pair_with_members(batch, &groups, members, emit)?,
        }
        self.emit_lone_rows(Role::Probe, batch, &self.probe.matched, emit)
    }

    /// Gives the table's lone rows, once every batch has probed.
    pub fn finish(self, emit: Emit) -> Result<()> {
        let batches = self.table.rows.chunks(self.batch_rows);
        let flags = self.build.matched.chunks(self.batch_rows);
        for (batch, matched) in batches.zip(flags) {
            self.emit_lone_rows(Role::Build, &batch, matched, emit)?;
        }
        Ok(())
    }

    /// Pairs each row with every row of its group. A group may be huge, so the candidates are
    /// tested whenever there is a batch of them.
    fn pair_with_members(
        &mut self,
        batch: &Batch,
        groups: &[u32],
        member_lists: &MemberLists,
        emit: Emit,
    ) -> Result<()> {
        // A semi, anti or mark join only asks whether a probe row has any match.
        let one_match_will_do = !self.gives_pairs && self.build.lone_rows == LoneRows::None;
        // With no condition to pass, a group's rows all match the first time that any does.
        let groups_match_whole = !self.gives_pairs && self.conditions.is_empty();

        let mut probe_rows = vec![];
        let mut build_rows = vec![];
        for (row, &group) in groups.iter().enumerate() {
            if group == ABSENT {
                continue;
            }
            let members = member_lists.of(group);
            if groups_match_whole && self.build.matched.get(members[0] as usize) == Some(&true) {
                continue;
            }
            for some_members in members.chunks(self.batch_rows) {
                if one_match_will_do && self.probe.matched[row] {
                    break;
                }
                probe_rows.resize(probe_rows.len() + some_members.len(), row as u32);
                build_rows.extend_from_slice(some_members);
                if probe_rows.len() >= self.batch_rows {
                    self.interrupt.check()?;
                    let candidates = Pairs::new(
                        std::mem::take(&mut probe_rows),
                        std::mem::take(&mut build_rows),
                    );
                    self.match_pairs(batch, candidates, emit)?;
                }
            }
        }
        self.match_pairs(batch, Pairs::new(probe_rows, build_rows), emit)
    }

    /// Tests candidate pairs, notes the matches, and gives them if the kind asks for that.
    fn match_pairs(&mut self, batch: &Batch, mut pairs: Pairs, emit: Emit) -> Result<()> {
        if !self.conditions.is_empty() && pairs.count() > 0 {
            let inputs = self.gather_pairs(&self.condition_inputs, batch, &pairs)?;
            pairs = pairs.filter(&self.conditions.all_true(&inputs)?);
        }
        self.probe.note(&pairs.probe_rows);
        self.build.note(&pairs.build_rows);
        if self.gives_pairs && pairs.count() > 0 {
            emit(self.gather_pairs(&self.output, batch, &pairs)?)?;
        }
        Ok(())
    }

    fn gather_pairs(&self, columns: &Gatherer, batch: &Batch, pairs: &Pairs) -> Result<Batch> {
        // With unique keys no probe row comes twice, so as many pairs as rows are all the rows.
        let has_unique_keys = matches!(self.table.members, Members::Unique);
        let probe = if has_unique_keys && pairs.count() == batch.rows {
            Selection::All(batch)
        } else {
            Selection::Chosen(batch, &pairs.probe_rows)
        };
        columns.gather(&OutputRows {
            probe,
            build: Selection::Chosen(&self.table.rows, &pairs.build_rows),
            marks: None,
            count: pairs.count(),
        })
    }

    /// Gives those rows of one side's batch that the kind wants without a partner.
    fn emit_lone_rows(
        &self,
        role: Role,
        batch: &Batch,
        matched: &[bool],
        emit: Emit,
    ) -> Result<()> {
        let lone_rows = match role {
            Role::Probe => self.probe.lone_rows,
            Role::Build => self.build.lone_rows,
        };
        let matched = BooleanBuffer::from(matched);
        let chosen = match lone_rows {
            LoneRows::None => return Ok(()),
            LoneRows::Marked => None,
            LoneRows::Matched => Some(set_rows(&matched)),
            LoneRows::Unmatched => Some(set_rows(&!&matched)),
        };
        let mut output = OutputRows {
            probe: Selection::Absent,
            build: Selection::Absent,
            marks: Some(&matched),
            count: chosen.as_ref().map_or(batch.rows, UInt32Array::len),
        };
        let selection = match &chosen {
            Some(rows) => Selection::Chosen(batch, rows),
            None => Selection::All(batch),
        };
        match role {
            Role::Probe => output.probe = selection,
            Role::Build => output.build = selection,
        }
        emit(self.output.gather(&output)?)
    }
}

/// The numbers of the rows whose bit is set.
fn set_rows(bits: &BooleanBuffer) -> UInt32Array {
    indices(bits.set_indices_u32().collect::<Vec<_>>())
}
