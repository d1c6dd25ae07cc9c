//! The hash join, for every kind. One side is built into a table, and the other probes it. A join without keys is
//! the case where every row has the same one.

mod table;

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use mrsql_base::{Context, Result};
use mrsql_column::key_table::ABSENT;
use mrsql_column::{Batch, Emit, indices, nulls, take};
use mrsql_functions::eval::Evaluators;
use mrsql_planner::expr::columns_of;
use mrsql_planner::job::Join;
use mrsql_planner::plan::JoinKind;
use mrsql_planner::{Column, Expr, Type};

pub use table::JoinTable;

/// Which of a side's rows are given on their own, apart from any pairs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Singles {
    None,
    Matched,
    Unmatched,
    /// All, each with whether it matched.
    Marked,
}

struct Side<'a> {
    columns: &'a [Column],
    keys: Vec<&'a Expr>,
    singles: Singles,
}

/// A join, with its sides cast as the one that probes and the one that is built.
pub struct Roles<'a> {
    join: &'a Join,
    probe: Side<'a>,
    build: Side<'a>,
    gives_pairs: bool,
}

impl<'a> Roles<'a> {
    /// The right side is built, unless `swapped`.
    pub fn new(join: &'a Join, left_columns: &'a [Column], swapped: bool) -> Roles<'a> {
        let (left, right) = match join.kind {
            JoinKind::Inner => (Singles::None, Singles::None),
            JoinKind::Left | JoinKind::Anti => (Singles::Unmatched, Singles::None),
            JoinKind::Right | JoinKind::RightAnti => (Singles::None, Singles::Unmatched),
            JoinKind::Full => (Singles::Unmatched, Singles::Unmatched),
            JoinKind::Semi => (Singles::Matched, Singles::None),
            JoinKind::RightSemi => (Singles::None, Singles::Matched),
            JoinKind::Mark(_) => (Singles::Marked, Singles::None),
        };
        let left = Side {
            columns: left_columns,
            keys: join.keys.iter().map(|key| &key.left).collect(),
            singles: left,
        };
        let right = Side {
            columns: &join.right_columns,
            keys: join.keys.iter().map(|key| &key.right).collect(),
            singles: right,
        };
        let (probe, build) = if swapped {
            (right, left)
        } else {
            (left, right)
        };
        Roles {
            join,
            probe,
            build,
            gives_pairs: join.kind.gives_left() && join.kind.gives_right(),
        }
    }

    /// Whether the table needs nothing but the distinct keys.
    pub fn builds_only_keys(&self) -> bool {
        !self.gives_pairs && self.join.conditions.is_empty() && self.build.singles == Singles::None
    }

    /// Whether several tasks can each probe with a part of the rows.
    pub fn can_share_probing(&self) -> bool {
        self.build.singles == Singles::None
    }
}

/// Where a column comes from.
enum Origin {
    Probe(usize, Type),
    Build(usize, Type),
    Mark,
}

fn origins<'a>(roles: &Roles, columns: impl IntoIterator<Item = &'a Column>) -> Vec<Origin> {
    let origin = |column: &Column| {
        let place = |side: &Side| side.columns.iter().position(|own| own == column);
        let build = place(&roles.build).map(|at| Origin::Build(at, column.ty().clone()));
        build
            .or(place(&roles.probe).map(|at| Origin::Probe(at, column.ty().clone())))
            .unwrap_or(Origin::Mark)
    };
    columns.into_iter().map(origin).collect()
}

/// Some rows of one side, or the side's absence.
#[derive(Clone, Copy)]
enum Rows<'a> {
    All(&'a Batch),
    Some(&'a Batch, &'a UInt32Array),
    Absent,
}

fn assemble(
    origins: &[Origin],
    probe: Rows,
    build: Rows,
    marks: Option<&BooleanBuffer>,
    rows: usize,
) -> Result<Batch> {
    let pick = |side: Rows, at: usize, ty| match side {
        Rows::All(batch) => Ok(batch.columns[at].clone()),
        Rows::Some(batch, chosen) => take(&batch.columns[at], chosen),
        Rows::Absent => Ok(nulls(ty, rows)),
    };
    let columns = origins.iter().map(|origin| match (origin, marks) {
        (Origin::Probe(at, ty), _) => pick(probe, *at, ty),
        (Origin::Build(at, ty), _) => pick(build, *at, ty),
        (Origin::Mark, Some(marks)) => {
            Ok(Arc::new(BooleanArray::new(marks.clone(), None)) as ArrayRef)
        }
        (Origin::Mark, None) => Err(mrsql_base::Error::internal(
            "a join lacks one of its columns",
        )),
    });
    Ok(Batch::new(columns.collect::<Result<_>>()?, rows))
}

/// One task's use of a table.
pub struct Joiner {
    table: Arc<JoinTable>,
    keys: Evaluators,
    conditions: Evaluators,
    tested: Vec<Origin>,
    output: Vec<Origin>,
    gives_pairs: bool,
    singles: [Singles; 2],
    /// Which rows of the batch being probed, and of the table, have matched. Empty where no one asks.
    matched: [Vec<bool>; 2],
    batch_rows: usize,
    interrupt: mrsql_base::Interrupt,
}

impl Joiner {
    pub fn new(
        roles: &Roles,
        table: Arc<JoinTable>,
        output: &[Column],
        context: &Context,
    ) -> Result<Joiner> {
        let tested: Vec<Column> = columns_of(&roles.join.conditions).into_iter().collect();
        Ok(Joiner {
            keys: Evaluators::new(
                roles.probe.keys.iter().copied(),
                roles.probe.columns,
                &context.clock,
            )?,
            conditions: Evaluators::new(&roles.join.conditions, &tested, &context.clock)?,
            tested: origins(roles, &tested),
            output: origins(roles, output),
            gives_pairs: roles.gives_pairs,
            singles: [roles.probe.singles, roles.build.singles],
            matched: [
                vec![],
                vec![
                    false;
                    if roles.can_share_probing() {
                        0
                    } else {
                        table.rows.rows
                    }
                ],
            ],
            batch_rows: context.sizes().batch_rows,
            interrupt: context.interrupt.clone(),
            table,
        })
    }

    pub fn probe(&mut self, batch: &Batch, emit: Emit) -> Result<()> {
        let table = self.table.clone();
        let groups = table.find(&self.keys.columns(batch)?, batch.rows)?;
        self.matched[0] = vec![
            false;
            if self.singles[0] == Singles::None {
                0
            } else {
                batch.rows
            }
        ];
        if table.has_only_keys() {
            self.matched[0] = groups.iter().map(|group| *group != ABSENT).collect();
        } else if table.has_unique_keys() {
            let found = BooleanBuffer::collect_bool(batch.rows, |row| groups[row] != ABSENT);
            let (probes, builds) = match found.count_set_bits() == batch.rows {
                true => ((0..batch.rows as u32).collect(), groups),
                false => (
                    found.set_indices_u32().collect(),
                    found.set_indices().map(|row| groups[row]).collect(),
                ),
            };
            self.pairs(batch, probes, builds, true, emit)?;
        } else {
            self.probe_groups(batch, &groups, emit)?;
        }
        let matched = std::mem::take(&mut self.matched[0]);
        self.singles(0, batch, &matched, emit)
    }

    /// Pairs each row with every row of its group, a batch of pairs at a time.
    fn probe_groups(&mut self, batch: &Batch, groups: &[u32], emit: Emit) -> Result<()> {
        let table = self.table.clone();
        let needs_one_match = !self.gives_pairs && self.singles[1] == Singles::None;
        let (mut probes, mut builds) = (vec![], vec![]);
        for (row, group) in groups
            .iter()
            .enumerate()
            .filter(|(_, group)| **group != ABSENT)
        {
            let members = table.members(*group);
            // With no condition to pass, a group's rows all match the first time that any does.
            if !self.gives_pairs
                && self.conditions.is_empty()
                && self.matched[1].get(members[0] as usize) == Some(&true)
            {
                continue;
            }
            for part in members.chunks(self.batch_rows) {
                if needs_one_match && self.matched[0][row] {
                    break;
                }
                probes.resize(probes.len() + part.len(), row as u32);
                builds.extend_from_slice(part);
                if probes.len() >= self.batch_rows {
                    self.interrupt.check()?;
                    self.pairs(
                        batch,
                        std::mem::take(&mut probes),
                        std::mem::take(&mut builds),
                        false,
                        emit,
                    )?;
                }
            }
        }
        self.pairs(batch, probes, builds, false, emit)
    }

    /// Tests candidate pairs, notes the matches, and gives them if the kind asks for that.
    fn pairs(
        &mut self,
        batch: &Batch,
        probes: Vec<u32>,
        builds: Vec<u32>,
        one_each: bool,
        emit: Emit,
    ) -> Result<()> {
        let (mut probes, mut builds) = (indices(probes), indices(builds));
        let gather = |origins: &[Origin], probes: &UInt32Array, builds: &UInt32Array| {
            let probe = if one_each && probes.len() == batch.rows {
                Rows::All(batch)
            } else {
                Rows::Some(batch, probes)
            };
            assemble(
                origins,
                probe,
                Rows::Some(&self.table.rows, builds),
                None,
                probes.len(),
            )
        };
        if !self.conditions.is_empty() && !probes.is_empty() {
            let passed = self
                .conditions
                .all_true(&gather(&self.tested, &probes, &builds)?)?;
            [probes, builds] = [probes, builds].map(|rows| {
                indices(
                    passed
                        .set_indices()
                        .map(|at| rows.value(at))
                        .collect::<Vec<_>>(),
                )
            });
        }
        let paired = (self.gives_pairs && !probes.is_empty())
            .then(|| gather(&self.output, &probes, &builds));
        for (matched, rows) in self
            .matched
            .iter_mut()
            .zip([&probes, &builds])
            .filter(|(matched, _)| !matched.is_empty())
        {
            rows.values()
                .iter()
                .for_each(|row| matched[*row as usize] = true);
        }
        paired.map_or(Ok(()), |paired| emit(paired?))
    }

    fn singles(&self, side: usize, batch: &Batch, matched: &[bool], emit: Emit) -> Result<()> {
        let matched = BooleanBuffer::from(matched);
        let chosen = match self.singles[side] {
            Singles::None => return Ok(()),
            Singles::Marked => None,
            Singles::Matched => Some(indices(matched.set_indices_u32().collect::<Vec<_>>())),
            Singles::Unmatched => Some(indices((!&matched).set_indices_u32().collect::<Vec<_>>())),
        };
        let (own, rows) = chosen
            .as_ref()
            .map_or((Rows::All(batch), batch.rows), |chosen| {
                (Rows::Some(batch, chosen), chosen.len())
            });
        let (probe, build) = if side == 0 {
            (own, Rows::Absent)
        } else {
            (Rows::Absent, own)
        };
        emit(assemble(&self.output, probe, build, Some(&matched), rows)?)
    }

    /// Gives the table's own rows that the kind asks for, once every row has probed.
    pub fn finish(self, emit: Emit) -> Result<()> {
        let mut parts = self
            .table
            .rows
            .chunks(self.batch_rows)
            .zip(self.matched[1].chunks(self.batch_rows));
        parts.try_for_each(|(rows, matched)| self.singles(1, &rows, matched, emit))
    }
}
