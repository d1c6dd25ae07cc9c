//! Exact quantiles.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Float64Array, UInt32Array};
use arrow::datatypes::DataType;
use mrsql_base::Result;
use mrsql_column::nested::{Lists, Shape};
use mrsql_column::typed::{Element, collect, values};
use mrsql_column::words::{Direction, Place, Words};
use mrsql_column::{Batch, compact, concat, counting_sort, indices, nulls, take, value_at};
use mrsql_planner::{Expr, Type, Value};

use super::collect::{Collected, Held};
use super::modifiers::moved;
use super::{Accumulator, Call, Groups};
use crate::Args;

struct Quantile {
    held: Held,
    result: Type,
    interpolates: bool,
    /// A negative share counts from the top.
    shares: Vec<f64>,
    gives_list: bool,
    passes: Option<Passes>,
}

/// What is kept of groups that are too large to hold: first their sizes, and then the values at the wanted places.
#[derive(Default)]
struct Passes {
    is_second: bool,
    sizes: Vec<usize>,
    seen: Vec<usize>,
    kept: Vec<ArrayRef>,
    /// Where in `kept` each group's value at a place is.
    rows: HashMap<(usize, usize), u32>,
}

fn quantile(call: &Call, interpolates: bool) -> Box<dyn Accumulator> {
    let gives_list = matches!(call.types[1], Type::List(_));
    Box::new(Quantile {
        held: Held::default(),
        result: call.result.clone(),
        interpolates,
        shares: vec![],
        gives_list,
        passes: None,
    })
}

pub fn continuous(call: &Call) -> Box<dyn Accumulator> {
    quantile(call, true)
}

pub fn discrete(call: &Call) -> Box<dyn Accumulator> {
    quantile(call, false)
}

fn shares_in(value: &Value) -> Option<Vec<f64>> {
    let values = if let Value::List(values) = value {
        values
    } else {
        std::slice::from_ref(value)
    };
    values
        .iter()
        .map(|value| value.as_f64().filter(|share| share.abs() <= 1.0))
        .collect()
}

pub fn result_type(args: &[Expr]) -> mrsql_planner::Result<Type> {
    if args[1].as_literal().and_then(shares_in).is_none() {
        return Err(mrsql_planner::Error::invalid(
            "a quantile must be a constant from 0 to 1",
        ));
    }
    Ok(if matches!(args[1].ty, Type::List(_)) {
        Type::list(args[0].ty.clone())
    } else {
        args[0].ty.clone()
    })
}

pub fn negated(args: &Args) -> Result<ArrayRef> {
    let lists = Lists::of(&args.column(0)?);
    Ok(lists.around(collect(
        values::<f64>(&lists.elements).map(|share| share.map(|share| -share)),
    )?))
}

/// Where the quantiles lie: between two rows, so far toward the second.
struct Picks {
    lows: Vec<Option<u32>>,
    highs: Vec<u32>,
    weights: Vec<f64>,
    shape: Shape,
}

impl Quantile {
    fn learn_shares(&mut self, column: &ArrayRef) {
        if self.shares.is_empty() && !column.is_empty() {
            self.shares = shares_in(&value_at(column, 0)).unwrap_or_default();
        }
    }

    /// Where each quantile lies among `count` sorted values.
    fn places(&self, count: usize) -> impl Iterator<Item = f64> {
        self.shares.iter().map(move |share| {
            let place = match self.interpolates {
                true => share.abs() * (count - 1) as f64,
                // 0.7 * 10 must be 7, and not a hair above it.
                false => {
                    ((share.abs() * count as f64 * (1.0 - f64::EPSILON)).ceil() - 1.0).max(0.0)
                }
            };
            if share.is_sign_negative() {
                (count - 1) as f64 - place
            } else {
                place
            }
        })
    }

    fn pass(&self, passes: &mut Passes, groups: Groups, column: &ArrayRef) -> Result<()> {
        passes.sizes.resize(groups.count, 0);
        passes.seen.resize(groups.count, 0);
        let mut wanted = vec![];
        for row in (0..column.len()).filter(|row| column.is_valid(*row)) {
            let group = groups.ids[row] as usize;
            if !passes.is_second {
                passes.sizes[group] += 1;
                continue;
            }
            let at = passes.seen[group];
            passes.seen[group] += 1;
            if self
                .places(passes.sizes[group])
                .any(|place| at == place as usize || at == place.ceil() as usize)
            {
                passes.rows.insert((group, at), passes.rows.len() as u32);
                wanted.push(row as u32);
            }
        }
        if !wanted.is_empty() {
            passes.kept.push(compact(&take(column, &indices(wanted))?));
        }
        Ok(())
    }

    /// Adds the quantiles of `count` sorted values, given the row of each.
    fn pick(
        &self,
        picks: &mut Picks,
        count: usize,
        mut row_of: impl FnMut(usize) -> u32,
    ) -> Result<()> {
        if count == 0 {
            picks.shape.push_null();
            picks.lows.extend((!self.gives_list).then_some(None));
            picks.highs.resize(picks.lows.len(), 0);
            picks.weights.resize(picks.lows.len(), 0.0);
            return Ok(());
        }
        for place in self.places(count) {
            picks.lows.push(Some(row_of(place as usize)));
            picks.highs.push(row_of(place.ceil() as usize));
            picks.weights.push(place.fract());
        }
        picks.shape.push(self.shares.len())
    }

    fn results(
        &self,
        column: &ArrayRef,
        pick_all: impl FnOnce(&mut Picks) -> Result<()>,
    ) -> Result<ArrayRef> {
        let mut picks = Picks {
            lows: vec![],
            highs: vec![],
            weights: vec![],
            shape: Shape::new(0),
        };
        pick_all(&mut picks)?;
        let results = if self.interpolates {
            let numbers = f64::reader(column);
            let between = |((low, high), weight): ((Option<u32>, u32), f64)| {
                let (low, high) = (numbers[low? as usize], numbers[high as usize]);
                Some(if low == high {
                    low
                } else {
                    low + (high - low) * weight
                })
            };
            Arc::new(
                picks
                    .lows
                    .into_iter()
                    .zip(picks.highs)
                    .zip(picks.weights)
                    .map(between)
                    .collect::<Float64Array>(),
            )
        } else {
            take(column, &UInt32Array::from(picks.lows))?
        };
        Ok(if self.gives_list {
            picks.shape.around(results)
        } else {
            results
        })
    }

    /// Numbers need no sorting: only the wanted places are settled.
    fn select(&self, rows: &Batch, count: usize) -> Result<ArrayRef> {
        let (order, starts) = counting_sort(
            i64::reader(&rows.columns[0])
                .iter()
                .map(|group| *group as usize),
            count,
        );
        let (keys, mut words, mut ranked) = (
            Words::new([(&rows.columns[1], Direction::default())], rows.rows)?,
            vec![],
            vec![],
        );
        self.results(&rows.columns[1], |picks| {
            starts
                .windows(2)
                .map(|span| &order[span[0] as usize..span[1] as usize])
                .try_for_each(|own| {
                    keys.read(Place::default(), own, &mut words);
                    ranked.clone_from(&words);
                    let mut settled = BTreeSet::new();
                    self.pick(picks, own.len(), |place| {
                        if settled.insert(place) {
                            let start = settled
                                .range(..place)
                                .next_back()
                                .map_or(0, |before| before + 1);
                            let end = settled
                                .range(place + 1..)
                                .next()
                                .map_or(own.len(), |after| *after);
                            ranked[start..end].select_nth_unstable(place - start);
                        }
                        own[words
                            .iter()
                            .position(|word| *word == ranked[place])
                            .unwrap_or(0)]
                    })
                })
        })
    }

    /// Keeps the ranks of the frame's values in a counting tree, so that each step costs a logarithm.
    fn slide(&self, column: &ArrayRef, frames: &[Range<u32>]) -> Result<ArrayRef> {
        let by_rank = Words::new([(column, Direction::default())], column.len())?
            .sort()
            .rows;
        let mut ranks = vec![0; by_rank.len()];
        by_rank
            .iter()
            .enumerate()
            .for_each(|(rank, row)| ranks[*row as usize] = rank);
        let (mut tree, mut held) = (
            RankTree {
                counts: vec![0; ranks.len() + 1],
                total: 0,
            },
            0..0,
        );
        self.results(column, |picks| {
            for frame in frames {
                for (rows, change) in moved(std::mem::replace(&mut held, frame.clone()), frame) {
                    rows.filter(|row| column.is_valid(*row as usize))
                        .for_each(|row| tree.add(ranks[row as usize], change));
                }
                self.pick(picks, tree.total as usize, |place| by_rank[tree.nth(place)])?;
            }
            Ok(())
        })
    }
}

/// A Fenwick tree of how many values have each rank.
struct RankTree {
    counts: Vec<i32>,
    total: i32,
}

impl RankTree {
    fn add(&mut self, rank: usize, change: i32) {
        self.total += change;
        let mut at = rank + 1;
        while at < self.counts.len() {
            self.counts[at] += change;
            at += at & at.wrapping_neg();
        }
    }

    fn nth(&self, place: usize) -> usize {
        let (mut rank, mut left) = (0, place as i32);
        for step in (0..=self.counts.len().ilog2())
            .rev()
            .map(|level| 1 << level)
        {
            if let Some(count) = self.counts.get(rank + step).filter(|count| **count <= left) {
                (rank, left) = (rank + step, left - count);
            }
        }
        rank
    }
}

impl Accumulator for Quantile {
    fn update(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        self.learn_shares(&args[1]);
        let Some(mut passes) = self.passes.take() else {
            return self.held.push(groups, &args[..1], true);
        };
        self.pass(&mut passes, groups, &args[0])?;
        self.passes = Some(passes);
        Ok(())
    }

    fn start_pass(&mut self) -> bool {
        self.passes
            .iter_mut()
            .for_each(|passes| passes.is_second = true);
        self.passes.get_or_insert_default();
        true
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        if let Some(mut passes) = self.passes.take().filter(|passes| !passes.kept.is_empty()) {
            passes.sizes.resize(count, 0);
            return self.results(&concat(&passes.kept)?, |picks| {
                let mut sizes = passes.sizes.iter().enumerate();
                sizes.try_for_each(|(group, size)| {
                    self.pick(picks, *size, |place| passes.rows[&(group, place)])
                })
            });
        }
        let Some(rows) = self.held.take()? else {
            return Ok(nulls(&self.result, count));
        };
        if matches!(
            rows.columns[1].data_type(),
            DataType::Int64 | DataType::Float64
        ) {
            return self.select(&rows, count);
        }
        let all = Collected::new(rows, count, true)?;
        self.results(&all.args[0], |picks| {
            all.groups.iter().try_for_each(|group| {
                self.pick(picks, group.len(), |place| {
                    all.sorted.rows[group.start + place]
                })
            })
        })
    }

    fn bytes(&self) -> usize {
        self.held.bytes
    }

    fn slide(
        &mut self,
        args: &[ArrayRef],
        _: usize,
        frames: &[Range<u32>],
    ) -> Option<Result<ArrayRef>> {
        self.learn_shares(&args[1]);
        Some(Quantile::slide(self, &args[0], frames))
    }
}
