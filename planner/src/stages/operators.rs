//! The walk over a plan, and the operators that need no shuffle: reads, unions, recursion, and those that treat each
//! row by itself.

use std::collections::{BTreeMap, BTreeSet};

use super::cutter::{Cutter, ShuffleInput, StoredPlan, new_map, new_stage, with_step};
use super::runtime_filter::{self, RuntimeFilter};
use super::tuning::Tuning;
use crate::column::Column;
use crate::estimate;
use crate::expr::{ColumnSet, Expr};
use crate::job::{Input, Job, Map, Repeat, Shuffle, StageId, Step};
use crate::plan::{Node, Plan, Query, Source, copies};

/// The job that runs a query: the stages of its shared plans, then those of its main plan.
pub(crate) fn cut(mut query: Query, tuning: &Tuning) -> Job {
    let mut cutter = Cutter::new(tuning);
    for (index, positions) in shared_reads(&query) {
        let shared = &mut query.shared[index];
        let positions: Vec<usize> = positions.into_iter().collect();
        let columns = positions
            .iter()
            .map(|position| shared.columns[*position].clone());
        let stage = cutter.store(std::mem::take(&mut shared.plan), columns.collect());
        cutter
            .stored_plans
            .insert(index, StoredPlan { stage, positions });
    }
    cutter.store(query.plan, query.output);
    Job {
        stages: cutter.stages,
        fixed_reducers: tuning.reducers.is_some(),
    }
}

/// For each shared plan that is read, the positions of the columns that are read.
fn shared_reads(query: &Query) -> BTreeMap<usize, BTreeSet<usize>> {
    let mut reads: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    for plan in query.plans() {
        plan.visit(&mut |node| {
            if let Some((index, columns)) = node.as_shared_read() {
                let positions = reads.entry(index).or_default();
                positions.extend(columns.iter().map(|(position, _)| *position));
            }
        });
    }
    reads
}

impl Cutter<'_> {
    /// The unfinished maps that give the plan's rows, with at least the `wanted` columns.
    pub(super) fn maps(
        &mut self,
        plan: Plan,
        wanted: &ColumnSet,
        filters: Vec<RuntimeFilter>,
    ) -> Vec<Map> {
        let Plan { node, mut inputs } = plan;
        let step = match node {
            Node::Filter(conditions) => Step::Filter(conditions),
            Node::Compute(computed) => Step::Compute(computed),
            Node::Stream(stream) => Step::Stream(stream),
            Node::Unnest(lists) => Step::Unnest(lists),
            Node::Expand { columns, variants } => Step::Expand { columns, variants },

            Node::Read { source, columns } => return vec![self.read(source, columns, filters)],
            Node::Values { columns, rows } => return vec![new_map(Input::Values(rows), columns)],
            Node::Union { columns, sources } => {
                return self.union(inputs, &columns, sources, &filters);
            }
            Node::Recursion {
                id,
                columns,
                sources,
            } => return self.recursion(id, inputs, columns, sources),
            Node::Join { kind, conditions } => {
                return self.join(inputs, kind, conditions, wanted, filters);
            }
            Node::Aggregate(grouping) => {
                return self.aggregate(inputs.remove(0), grouping, filters);
            }
            Node::Window(window) => return self.window(inputs.remove(0), window, wanted),
            Node::Sort(keys) => return self.sort(inputs.remove(0), keys, wanted),
            Node::Distribute { keys, order } => {
                return self.distribute(inputs.remove(0), keys, order, wanted);
            }
            Node::Limit(limit) => return self.limit(inputs.remove(0), limit, wanted),
        };
        self.maps_with_step(inputs.remove(0), step, wanted, filters)
    }

    /// The maps that give `wanted` and a shuffle's keys. Each key is made a column, so that it is computed once and both
    /// sides of the shuffle see the same value.
    pub(super) fn shuffle_input<'e>(
        &mut self,
        input: Plan,
        wanted: &ColumnSet,
        keys: impl IntoIterator<Item = &'e mut Expr>,
        filters: Vec<RuntimeFilter>,
    ) -> ShuffleInput {
        let mut columns = wanted & &input.columns();
        let mut computed = Vec::new();
        for key in keys {
            if key.as_column().is_none() {
                computed.push(key.replace_with_column());
            }
            key.add_columns_to(&mut columns);
        }
        let estimated_bytes = estimate::rows(&input) * estimate::width(&columns);
        let maps = self.maps_with_step(input, Step::Compute(computed), &columns, filters);
        ShuffleInput {
            maps,
            columns,
            estimated_bytes,
        }
    }

    fn maps_with_step(
        &mut self,
        input: Plan,
        step: Step,
        wanted: &ColumnSet,
        mut filters: Vec<RuntimeFilter>,
    ) -> Vec<Map> {
        if let Step::Compute(computed) = &step {
            filters = runtime_filter::beneath(filters, computed);
        }
        let mut maps = self.maps(input, &step.needs(wanted), filters);
        // A plain filter is cheaper than a runtime filter, and so goes first. One that parses text is not.
        let is_plain_filter =
            matches!(&step, Step::Filter(terms) if !terms.iter().any(Expr::is_likely_to_fail));
        if !is_plain_filter {
            return with_step(maps, step);
        }
        for map in &mut maps {
            let last_other = map
                .steps
                .iter()
                .rposition(|step| !matches!(step, Step::RuntimeFilter { .. }));
            let place = last_other.map_or(0, |position| position + 1);
            map.steps.insert(place, step.clone());
        }
        maps
    }

    /// A map-only stage that gives these columns.
    fn store(&mut self, plan: Plan, columns: Vec<Column>) -> StageId {
        let wanted = columns.iter().cloned().collect();
        let maps = self.maps(plan, &wanted, vec![]);
        self.add_stage(new_stage(maps, columns, Shuffle::None))
    }

    fn read(
        &self,
        source: Source,
        mut columns: Vec<(usize, Column)>,
        filters: Vec<RuntimeFilter>,
    ) -> Map {
        let input = match source {
            Source::Table(table) => Input::Scan(table),
            Source::Rounds { id, all } => Input::Rounds {
                anchor: self.anchors[&id],
                all,
            },
            Source::Shared { index, .. } => {
                let stored = &self.stored_plans[&index];
                for (position, _) in &mut columns {
                    *position = stored.positions.partition_point(|kept| kept < position);
                }
                Input::Stage(stored.stage)
            }
        };
        let mut steps = Vec::new();
        for filter in filters {
            if columns.iter().any(|(_, column)| *column == filter.column) {
                steps.push(filter.into_step());
            }
        }
        Map {
            input,
            columns,
            steps,
        }
    }

    /// A union costs nothing: its branches' maps all feed the same stage.
    fn union(
        &mut self,
        inputs: Vec<Plan>,
        columns: &[Column],
        sources: Vec<Vec<Column>>,
        filters: &[RuntimeFilter],
    ) -> Vec<Map> {
        let wanted = columns.iter().cloned().collect();
        let mut maps = Vec::new();
        for (input, source) in inputs.into_iter().zip(sources) {
            let rename = Step::Compute(copies(columns, &source));
            maps.extend(self.maps_with_step(input, rename, &wanted, filters.to_vec()));
        }
        maps
    }

    /// The first input ends in the anchor stage. The second ends in a stage that repeats all those after the anchor.
    fn recursion(
        &mut self,
        id: usize,
        mut inputs: Vec<Plan>,
        columns: Vec<Column>,
        mut sources: Vec<Vec<Column>>,
    ) -> Vec<Map> {
        let anchor = self.store(inputs.remove(0), sources.remove(0));
        self.anchors.insert(id, anchor);
        let round = self.store(inputs.remove(0), sources.remove(0));
        self.stages[round].repeat = Some(Repeat { anchor });
        vec![new_map(Input::Stage(round), columns)]
    }
}
