//! Cuts a plan into stages: wherever rows must meet, one stage ends in a shuffle and the next begins.

mod exchange;
mod join;
mod sift;
mod tuning;

use std::collections::{BTreeMap, BTreeSet};

use crate::expr::{ColumnSet, columns_of};
use crate::job::{Input, Job, Map, Repeat, Shuffle, Stage, StageId, Step};
use crate::plan::{Node, Plan, Query, Source};
use crate::{Column, Expr};
use sift::Sift;

pub use tuning::Tuning;

pub fn cut(mut query: Query, tuning: &Tuning) -> Job {
    let mut read: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    for plan in query.plans_mut() {
        plan.visit(&mut |node| {
            if let Node::Read {
                source: Source::Shared { index, .. },
                columns,
            } = node
            {
                read.entry(*index)
                    .or_default()
                    .extend(columns.iter().map(|(at, _)| *at));
            }
        });
    }
    let mut cutter = Cutter {
        stages: vec![],
        shared: BTreeMap::new(),
        anchors: BTreeMap::new(),
        joins: 0,
        tuning,
    };
    for (index, positions) in read {
        let shared = &mut query.shared[index];
        let columns = positions
            .iter()
            .map(|at| shared.columns[*at].clone())
            .collect();
        let stage = cutter.stored(std::mem::take(&mut shared.plan), columns);
        cutter
            .shared
            .insert(index, (stage, positions.into_iter().collect()));
    }
    cutter.stored(query.plan, query.output);
    Job {
        stages: cutter.stages,
        fixed_reducers: tuning.reducers.is_some(),
    }
}

struct Cutter<'a> {
    stages: Vec<Stage>,
    /// For each shared plan, its stage and which of its columns that stage keeps.
    shared: BTreeMap<usize, (StageId, Vec<usize>)>,
    /// The stage that each recursion starts from.
    anchors: BTreeMap<usize, StageId>,
    joins: usize,
    tuning: &'a Tuning,
}

impl Stage {
    fn new(maps: Vec<Map>, columns: impl IntoIterator<Item = Column>, shuffle: Shuffle) -> Stage {
        Stage {
            maps,
            combine: None,
            columns: columns.into_iter().collect(),
            shuffle,
            reduce: None,
            repeat: None,
        }
    }
}

impl Map {
    /// Drops what `wanted` does not depend on.
    fn trim(&mut self, mut wanted: ColumnSet) {
        for step in self.steps.iter_mut().rev() {
            if let Step::Compute(columns) = step {
                columns.retain(|(column, _)| wanted.contains(column));
            }
            wanted = step.needs(&wanted);
        }
        self.steps
            .retain(|step| !matches!(step, Step::Compute(columns) if columns.is_empty()));
        self.columns.retain(|(_, column)| wanted.contains(column));
    }
}

fn with_step(mut maps: Vec<Map>, step: Step) -> Vec<Map> {
    maps.iter_mut().for_each(|map| map.steps.push(step.clone()));
    maps
}

impl Cutter<'_> {
    fn add(&mut self, mut stage: Stage) -> StageId {
        let wanted: ColumnSet = stage.mapped_columns().into_iter().collect();
        stage
            .maps
            .iter_mut()
            .for_each(|map| map.trim(wanted.clone()));
        self.stages.push(stage);
        self.stages.len() - 1
    }

    fn reading(&self, stage: StageId) -> Vec<Map> {
        let columns = self.stages[stage]
            .output_columns()
            .into_iter()
            .enumerate()
            .collect();
        vec![Map {
            input: Input::Stage(stage),
            columns,
            steps: vec![],
        }]
    }

    /// Ends a stage, and starts the one that reads it.
    fn then(&mut self, stage: Stage) -> Vec<Map> {
        let id = self.add(stage);
        self.reading(id)
    }

    /// A map-only stage that gives these columns.
    fn stored(&mut self, plan: Plan, columns: Vec<Column>) -> StageId {
        let maps = self.maps(plan, &columns.iter().cloned().collect(), vec![]);
        self.add(Stage::new(maps, columns, Shuffle::None))
    }

    /// The unfinished maps that give the plan's rows, with at least the `wanted` columns.
    fn maps(&mut self, mut plan: Plan, wanted: &ColumnSet, sifts: Vec<Sift>) -> Vec<Map> {
        let step = match plan.node {
            Node::Read { source, columns } => return vec![self.read(source, columns, sifts)],
            Node::Values { columns, rows } => {
                let columns = columns.into_iter().enumerate().collect();
                return vec![Map {
                    input: Input::Values(rows),
                    columns,
                    steps: vec![],
                }];
            }
            Node::Union { columns, sources } => {
                return self.union(plan.inputs, &columns, sources, &sifts);
            }
            Node::Recursion {
                id,
                columns,
                sources,
            } => return self.recursion(id, plan.inputs, columns, sources),
            Node::Join { .. } => return self.join(plan, wanted, sifts),
            Node::Aggregate(grouping) => {
                return self.aggregate(plan.inputs.remove(0), grouping, sifts);
            }
            Node::Window(window) => return self.window(plan.inputs.remove(0), window, wanted),
            Node::Sort(keys) => return self.sort(plan.inputs.remove(0), keys, wanted),
            Node::Distribute { keys, order } => {
                return self.distribute(plan.inputs.remove(0), keys, order, wanted);
            }
            Node::Limit(limit) => return self.limit(plan.inputs.remove(0), limit, wanted),
            Node::Filter(conditions) => Step::Filter(conditions),
            Node::Compute(columns) => Step::Compute(columns),
            Node::Stream(stream) => Step::Stream(stream),
            Node::Unnest(lists) => Step::Unnest(lists),
            Node::Expand { columns, variants } => Step::Expand { columns, variants },
        };
        let sifts = if let Step::Compute(columns) = &step {
            sift::below(sifts, columns)
        } else {
            sifts
        };
        let mut maps = self.maps(plan.inputs.remove(0), &step.needs(wanted), sifts);
        for map in &mut maps {
            // A filter is cheaper than a sift, and so goes first.
            let sifts = map
                .steps
                .iter()
                .rev()
                .take_while(|step| matches!(step, Step::Sift { .. }))
                .count();
            let passes = matches!(&step, Step::Filter(terms) if !terms.iter().any(Expr::can_fail));
            map.steps.insert(
                map.steps.len() - if passes { sifts } else { 0 },
                step.clone(),
            );
        }
        maps
    }

    fn read(&self, source: Source, mut columns: Vec<(usize, Column)>, sifts: Vec<Sift>) -> Map {
        let input = match source {
            Source::Table(table) => Input::Scan(table),
            Source::Rounds { id, all } => Input::Rounds {
                anchor: self.anchors[&id],
                all,
            },
            Source::Shared { index, .. } => {
                let (stage, kept) = &self.shared[&index];
                columns
                    .iter_mut()
                    .for_each(|(at, _)| *at = kept.partition_point(|kept| kept < at));
                Input::Stage(*stage)
            }
        };
        let sifts = sifts
            .into_iter()
            .filter(|sift| columns.iter().any(|(_, column)| *column == sift.column));
        Map {
            steps: sifts.map(Step::from).collect(),
            input,
            columns,
        }
    }

    fn union(
        &mut self,
        inputs: Vec<Plan>,
        columns: &[Column],
        sources: Vec<Vec<Column>>,
        sifts: &[Sift],
    ) -> Vec<Map> {
        let branches = inputs.into_iter().zip(sources).flat_map(|(input, source)| {
            let copies: Vec<(Column, Expr)> = columns
                .iter()
                .cloned()
                .zip(source.iter().map(Expr::from))
                .collect();
            let wanted = columns_of(copies.iter().map(|(_, copy)| copy));
            with_step(
                self.maps(input, &wanted, sift::below(sifts.to_vec(), &copies)),
                Step::Compute(copies),
            )
        });
        branches.collect()
    }

    fn recursion(
        &mut self,
        id: usize,
        inputs: Vec<Plan>,
        columns: Vec<Column>,
        sources: Vec<Vec<Column>>,
    ) -> Vec<Map> {
        let mut repeat = None;
        for (input, source) in inputs.into_iter().zip(sources) {
            let stage = self.stored(input, source);
            self.stages[stage].repeat = repeat;
            if repeat.is_none() {
                self.anchors.insert(id, stage);
                repeat = Some(Repeat { anchor: stage });
            }
        }
        let columns = columns.into_iter().enumerate().collect();
        vec![Map {
            input: Input::Stage(self.stages.len() - 1),
            columns,
            steps: vec![],
        }]
    }
}
