//! The operators that end a stage with a shuffle and a reducer: aggregation, sorting, limits and windows.
//!
//! Each chooses the shuffle that brings together the rows that its reducer must see, and where it can, a combiner that
//! leaves fewer rows to shuffle.

use super::cutter::{Cutter, ShuffleInput, new_stage, trim};
use super::runtime_filter::{self, RuntimeFilter};
use crate::column::Column;
use crate::estimate;
use crate::expr::{ColumnSet, Expr, SortKey, columns_of};
use crate::job::{Combine, Input, Map, Reduce, Shuffle, Step};
use crate::plan::{Aggregate, Grouping, Limit, Node, Plan, Top, Window, firsts, plain_keys};

/// Past this many rows, sorting everything in parallel beats keeping the best rows and sorting them in one task.
const LARGEST_TOP: usize = 50_000;
/// Each reducer of `DISTRIBUTE BY` may write a file, so it is given as much as this many ordinary partitions.
const PARTITIONS_PER_DISTRIBUTED_REDUCER: f64 = 16.0;

impl Cutter<'_> {
    pub(super) fn aggregate(
        &mut self,
        input: Plan,
        grouping: Grouping,
        mut filters: Vec<RuntimeFilter>,
    ) -> Vec<Map> {
        // A filter on a key drops whole groups, and so may go on to the input.
        filters.retain(|filter| firsts(&grouping.keys).any(|key| key == filter.column));
        let filters = runtime_filter::beneath(filters, &grouping.keys);
        if self.tuning.combiner && grouping.calls().all(Aggregate::splits) {
            self.aggregate_with_combiner(input, grouping, filters)
        } else {
            self.aggregate_in_reducer(input, grouping, filters)
        }
    }

    /// Shuffles a partial state for each group of each map task.
    fn aggregate_with_combiner(
        &mut self,
        input: Plan,
        grouping: Grouping,
        filters: Vec<RuntimeFilter>,
    ) -> Vec<Map> {
        let estimated_bytes = estimate::rows(&input) * estimate::width(&grouping.columns());
        let maps = self.maps(input, &columns_of(grouping.exprs()), filters);

        let keys: Vec<Column> = firsts(&grouping.keys).collect();
        let mut combine = Grouping {
            keys: grouping.keys,
            aggregates: vec![],
        };
        let mut reduce = Grouping {
            keys: plain_keys(&keys),
            aggregates: vec![],
        };
        for (column, call) in grouping.aggregates {
            let (partial, merging) = call.split();
            combine.aggregates.push(partial);
            reduce.aggregates.push((column, merging));
        }

        let shuffle = self.hash_shuffle(keys.iter().map(Expr::from).collect(), estimated_bytes);
        let mut stage = new_stage(maps, combine.columns(), shuffle);
        stage.combine = Some(Combine::Aggregate(combine));
        stage.reduce = Some(Reduce::Aggregate(reduce));
        self.continue_from(stage)
    }

    /// Shuffles the rows themselves, as `median` needs.
    fn aggregate_in_reducer(
        &mut self,
        input: Plan,
        mut grouping: Grouping,
        filters: Vec<RuntimeFilter>,
    ) -> Vec<Map> {
        let wanted = columns_of(grouping.calls().flat_map(Aggregate::exprs));
        let keys = grouping.keys.iter_mut().map(|(_, key)| key);
        let rows = self.shuffle_input(input, &wanted, keys, filters);

        let keys = grouping.keys.iter().map(|(_, key)| key.clone()).collect();
        let shuffle = self.hash_shuffle(keys, rows.estimated_bytes);
        let mut stage = rows.into_stage(shuffle);
        stage.reduce = Some(Reduce::Aggregate(grouping));
        self.continue_from(stage)
    }

    pub(super) fn sort(
        &mut self,
        input: Plan,
        mut keys: Vec<SortKey>,
        wanted: &ColumnSet,
    ) -> Vec<Map> {
        let rows = self.shuffle_input(input, wanted, exprs_of(&mut keys), vec![]);
        self.sort_by_range(rows, keys)
    }

    /// Each partition gets a range of the keys and sorts it, so the partitions in turn are the sorted whole.
    fn sort_by_range(&mut self, rows: ShuffleInput, keys: Vec<SortKey>) -> Vec<Map> {
        let shuffle = Shuffle::Range {
            keys: keys.clone(),
            partitions: self.tuning.partitions(rows.estimated_bytes),
            sampler: sampler(&rows.maps, &keys),
        };
        let mut stage = rows.into_stage(shuffle);
        stage.reduce = Some(Reduce::Sort(keys, None));
        self.continue_from(stage)
    }

    pub(super) fn distribute(
        &mut self,
        input: Plan,
        mut keys: Vec<Expr>,
        mut order: Vec<SortKey>,
        wanted: &ColumnSet,
    ) -> Vec<Map> {
        let all_keys = keys.iter_mut().chain(exprs_of(&mut order));
        let rows = self.shuffle_input(input, wanted, all_keys, vec![]);
        let reducers = self
            .tuning
            .partitions(rows.estimated_bytes / PARTITIONS_PER_DISTRIBUTED_REDUCER);
        let mut stage = rows.into_stage(Shuffle::Distribute { keys, reducers });
        if !order.is_empty() {
            stage.reduce = Some(Reduce::Sort(order, None));
        }
        self.continue_from(stage)
    }

    pub(super) fn limit(&mut self, mut input: Plan, limit: Limit, wanted: &ColumnSet) -> Vec<Map> {
        if let Node::Sort(keys) = &mut input.node
            && let Some(rows) = limit.reach()
            && self.combines_top(rows)
        {
            let order = std::mem::take(keys);
            return self.top_rows(input.take_input(), order, rows, limit, wanted);
        }
        let rows = self.shuffle_input(input, wanted, [], vec![]);
        let mut stage = rows.into_stage(Shuffle::Gather);
        stage.combine = limit.reach().map(Combine::First);
        stage.reduce = Some(Reduce::Limit(limit));
        self.continue_from(stage)
    }

    fn combines_top(&self, rows: usize) -> bool {
        self.tuning.combiner && (1..=LARGEST_TOP).contains(&rows)
    }

    /// `ORDER BY ... LIMIT`: each map task keeps its best `count` rows, and one reducer sorts those.
    fn top_rows(
        &mut self,
        input: Plan,
        mut order: Vec<SortKey>,
        count: usize,
        limit: Limit,
        wanted: &ColumnSet,
    ) -> Vec<Map> {
        let rows = self.shuffle_input(input, wanted, exprs_of(&mut order), vec![]);
        let mut stage = rows.into_stage(Shuffle::Gather);
        stage.combine = Some(Combine::Top {
            group: vec![],
            order: order.clone(),
            top: Top {
                rows: count,
                with_ties: false,
            },
        });
        stage.reduce = Some(Reduce::Sort(order, Some(limit)));
        self.continue_from(stage)
    }

    pub(super) fn window(
        &mut self,
        input: Plan,
        mut window: Window,
        wanted: &ColumnSet,
    ) -> Vec<Map> {
        let arguments = columns_of(window.calls.iter().flat_map(|(_, call)| call.exprs()));
        let keys = window
            .partition
            .iter_mut()
            .chain(exprs_of(&mut window.order));
        let mut rows = self.shuffle_input(input, &(wanted | &arguments), keys, vec![]);

        let top = window.only_top.filter(|top| self.combines_top(top.rows));
        // Without `PARTITION BY` one task must see all the rows, but the others can still share the sorting.
        let is_one_sorted_partition = window.partition.is_empty() && !window.order.is_empty();
        let is_large = self.tuning.partitions(rows.estimated_bytes) > 1;
        if is_one_sorted_partition && is_large && top.is_none() {
            rows = ShuffleInput {
                columns: rows.columns.clone(),
                estimated_bytes: rows.estimated_bytes,
                maps: self.sort_by_range(rows, window.order.clone()),
            };
        }

        let shuffle = self.hash_shuffle(window.partition.clone(), rows.estimated_bytes);
        let mut stage = rows.into_stage(shuffle);
        stage.combine = top.map(|top| Combine::Top {
            group: window.partition.clone(),
            order: window.order.clone(),
            top,
        });
        stage.reduce = Some(Reduce::Window(window));
        self.continue_from(stage)
    }
}

fn exprs_of(keys: &mut [SortKey]) -> impl Iterator<Item = &mut Expr> {
    keys.iter_mut().map(|key| &mut key.expr)
}

/// A map that reads only the sort keys, if it can be run on samples from all over the input.
fn sampler(maps: &[Map], keys: &[SortKey]) -> Option<Map> {
    let [map] = maps else {
        return None;
    };
    let is_seekable = matches!(&map.input, Input::Scan(table) if table.seekable);
    let is_simple = |step: &Step| matches!(step, Step::Filter(_) | Step::Compute(_));
    if !is_seekable || !map.steps.iter().all(is_simple) {
        return None;
    }
    let mut sampler = map.clone();
    trim(&mut sampler, columns_of(keys.iter().map(|key| &key.expr)));
    Some(sampler)
}
