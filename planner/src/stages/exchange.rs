//! The stages that end in a reducer: aggregation, sorting, limits and windows.

use super::sift::{self, Sift};
use super::{Cutter, with_step};
use crate::estimate;
use crate::expr::{ColumnSet, SortKey, columns_of};
use crate::job::{Combine, Input, Map, Reduce, Shuffle, Stage, Step};
use crate::plan::{Grouping, Limit, Node, Plan, Top, Window, firsts, plain_keys};
use crate::{Column, Expr};

/// Past this many rows, sorting everything in parallel beats keeping the best rows and sorting them in one task.
const LARGEST_TOP: usize = 50_000;

/// Rows on their way to a shuffle.
pub(super) struct Outgoing {
    pub maps: Vec<Map>,
    pub columns: ColumnSet,
    pub estimated_bytes: f64,
}

fn exprs_of(keys: &mut [SortKey]) -> impl Iterator<Item = &mut Expr> {
    keys.iter_mut().map(|key| &mut key.expr)
}

impl Cutter<'_> {
    /// The maps that give `wanted` and the keys. Each key becomes a column, so that both sides of the shuffle
    /// see the same value.
    pub(super) fn outgoing<'e>(
        &mut self,
        input: Plan,
        wanted: &ColumnSet,
        keys: impl Iterator<Item = &'e mut Expr>,
        sifts: Vec<Sift>,
    ) -> Outgoing {
        let (mut columns, mut computed) = (wanted & &input.columns(), vec![]);
        for key in keys {
            let column = key
                .as_column()
                .cloned()
                .unwrap_or_else(|| key.to_column(key.to_string()));
            if key.as_column().is_none() {
                computed.push((column.clone(), std::mem::replace(key, Expr::from(&column))));
            }
            columns.insert(column);
        }
        let (estimated_bytes, step) = (
            estimate::rows(&input) * estimate::width(&columns),
            Step::Compute(computed),
        );
        let maps = with_step(self.maps(input, &step.needs(&columns), sifts), step);
        Outgoing {
            maps,
            columns,
            estimated_bytes,
        }
    }

    fn by_hash(&self, keys: Vec<Expr>, estimated_bytes: f64) -> Shuffle {
        match keys.is_empty() {
            true => Shuffle::Gather,
            false => Shuffle::Hash {
                keys,
                partitions: self.tuning.hash_partitions(estimated_bytes),
            },
        }
    }

    pub(super) fn aggregate(
        &mut self,
        input: Plan,
        mut grouping: Grouping,
        mut sifts: Vec<Sift>,
    ) -> Vec<Map> {
        sifts.retain(|sift| grouping.keys.iter().any(|(key, _)| *key == sift.column));
        let sifts = sift::below(sifts, &grouping.keys);
        if !self.tuning.combiner || !grouping.aggregates.iter().all(|(_, call)| call.splits()) {
            let wanted = columns_of(
                grouping
                    .aggregates
                    .iter()
                    .flat_map(|(_, call)| call.exprs()),
            );
            let rows = self.outgoing(
                input,
                &wanted,
                grouping.keys.iter_mut().map(|(_, key)| key),
                sifts,
            );
            let shuffle = self.by_hash(
                grouping.keys.iter().map(|(_, key)| key.clone()).collect(),
                rows.estimated_bytes,
            );
            return self.then(Stage {
                reduce: Some(Reduce::Aggregate(grouping)),
                ..Stage::new(rows.maps, rows.columns, shuffle)
            });
        }
        let estimated_bytes = estimate::rows(&input) * estimate::width(&grouping.columns());
        let maps = self.maps(input, &columns_of(grouping.exprs()), sifts);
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
        let stage = Stage::new(
            maps,
            combine.columns(),
            self.by_hash(keys.iter().map(Expr::from).collect(), estimated_bytes),
        );
        self.then(Stage {
            combine: Some(Combine::Aggregate(combine)),
            reduce: Some(Reduce::Aggregate(reduce)),
            ..stage
        })
    }

    pub(super) fn sort(
        &mut self,
        input: Plan,
        mut keys: Vec<SortKey>,
        wanted: &ColumnSet,
    ) -> Vec<Map> {
        let rows = self.outgoing(input, wanted, exprs_of(&mut keys), vec![]);
        self.totally_ordered(rows, keys)
    }

    fn totally_ordered(&mut self, rows: Outgoing, keys: Vec<SortKey>) -> Vec<Map> {
        let is_simple = |step: &Step| matches!(step, Step::Filter(_) | Step::Compute(_));
        let mut sampler = match rows.maps.as_slice() {
            [
                map @ Map {
                    input: Input::Scan(table),
                    steps,
                    ..
                },
            ] if table.seekable && steps.iter().all(is_simple) => Some(map.clone()),
            _ => None,
        };
        sampler
            .iter_mut()
            .for_each(|map| map.trim(columns_of(keys.iter().map(|key| &key.expr))));
        let shuffle = Shuffle::Range {
            keys: keys.clone(),
            partitions: self.tuning.partitions(rows.estimated_bytes),
            sampler,
        };
        self.then(Stage {
            reduce: Some(Reduce::Sort(keys, None)),
            ..Stage::new(rows.maps, rows.columns, shuffle)
        })
    }

    pub(super) fn distribute(
        &mut self,
        input: Plan,
        mut keys: Vec<Expr>,
        mut order: Vec<SortKey>,
        wanted: &ColumnSet,
    ) -> Vec<Map> {
        let rows = self.outgoing(
            input,
            wanted,
            keys.iter_mut().chain(exprs_of(&mut order)),
            vec![],
        );
        let shuffle = Shuffle::Distribute {
            keys,
            reducers: self.tuning.partitions(rows.estimated_bytes / 16.0),
        };
        let reduce = (!order.is_empty()).then_some(Reduce::Sort(order, None));
        self.then(Stage {
            reduce,
            ..Stage::new(rows.maps, rows.columns, shuffle)
        })
    }

    pub(super) fn limit(&mut self, mut input: Plan, limit: Limit, wanted: &ColumnSet) -> Vec<Map> {
        let top = limit
            .reach()
            .filter(|rows| (1..=LARGEST_TOP).contains(rows) && self.tuning.combiner);
        if let (Node::Sort(keys), Some(top)) = (&mut input.node, top) {
            let mut order = std::mem::take(keys);
            let rows = self.outgoing(input.take_input(), wanted, exprs_of(&mut order), vec![]);
            let combine = Combine::Top {
                group: vec![],
                order: order.clone(),
                top: Top {
                    rows: top,
                    with_ties: false,
                },
            };
            let stage = Stage::new(rows.maps, rows.columns, Shuffle::Gather);
            return self.then(Stage {
                combine: Some(combine),
                reduce: Some(Reduce::Sort(order, Some(limit))),
                ..stage
            });
        }
        let rows = self.outgoing(input, wanted, std::iter::empty(), vec![]);
        let stage = Stage::new(rows.maps, rows.columns, Shuffle::Gather);
        self.then(Stage {
            combine: limit.reach().map(Combine::First),
            reduce: Some(Reduce::Limit(limit)),
            ..stage
        })
    }

    pub(super) fn window(
        &mut self,
        input: Plan,
        mut window: Window,
        wanted: &ColumnSet,
    ) -> Vec<Map> {
        let mut wanted = wanted.clone();
        wanted.extend(columns_of(
            window
                .calls
                .iter_mut()
                .flat_map(|(_, call)| call.exprs_mut())
                .map(|expr| &*expr),
        ));
        let mut rows = self.outgoing(
            input,
            &wanted,
            window
                .partition
                .iter_mut()
                .chain(exprs_of(&mut window.order)),
            vec![],
        );
        let top = window
            .only_top
            .filter(|top| top.rows <= LARGEST_TOP && self.tuning.combiner);
        // One task must see all the rows, but the others can still share the sorting.
        if window.partition.is_empty()
            && !window.order.is_empty()
            && top.is_none()
            && self.tuning.partitions(rows.estimated_bytes) > 1
        {
            let (columns, estimated_bytes) = (rows.columns.clone(), rows.estimated_bytes);
            rows = Outgoing {
                maps: self.totally_ordered(rows, window.order.clone()),
                columns,
                estimated_bytes,
            };
        }
        let combine = top.map(|top| Combine::Top {
            group: window.partition.clone(),
            order: window.order.clone(),
            top,
        });
        let stage = Stage::new(
            rows.maps,
            rows.columns,
            self.by_hash(window.partition.clone(), rows.estimated_bytes),
        );
        self.then(Stage {
            combine,
            reduce: Some(Reduce::Window(window)),
            ..stage
        })
    }
}
