//! The accumulator of a quantile, which holds its rows and chooses how to rank them.

use std::ops::Range;

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::DataType;
use mrsql_base::Result;
use mrsql_column::nulls;
use mrsql_planner::Type;

use super::shares::{Method, Quantiles, Shares};
use super::two_pass::TwoPasses;
use super::{selection, sliding};
use crate::builtin::aggregates::held::{GroupedRows, HeldRows, RowOrder};
use crate::kernel::{Accumulator, CallTypes, Groups};

struct Quantile {
    shares: Shares,
    result: Type,
    held: HeldRows,
    /// Takes the place of `held` once the engine has asked for passes.
    passes: Option<TwoPasses>,
}

pub(crate) fn continuous(call: &CallTypes) -> Box<dyn Accumulator> {
    Box::new(Quantile::new(call, Method::Continuous))
}

pub(crate) fn discrete(call: &CallTypes) -> Box<dyn Accumulator> {
    Box::new(Quantile::new(call, Method::Discrete))
}

impl Quantile {
    fn new(call: &CallTypes, method: Method) -> Quantile {
        Quantile {
            shares: Shares::new(call, method),
            result: call.result.clone(),
            held: HeldRows::default(),
            passes: None,
        }
    }

    fn by_sorting(&self, rows: &GroupedRows, group_count: usize) -> Result<ArrayRef> {
        let sorted = rows.sort(group_count, RowOrder::Value)?;
        let mut quantiles = Quantiles::new(&self.shares);
        for group_rows in sorted.groups() {
            quantiles.add_group(group_rows.len(), |rank| group_rows[rank])?;
        }
        quantiles.finish(&sorted.args[0])
    }
}

impl Accumulator for Quantile {
    fn update(&mut self, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        self.shares.read_from(&args[1]);
        match &mut self.passes {
            Some(passes) => passes.update(&self.shares, groups, &args[0]),
            None => self.held.push_not_null(groups, &args[..1]),
        }
    }

    fn start_pass(&mut self) -> bool {
        match &mut self.passes {
            Some(passes) => passes.start_second(),
            None => self.passes = Some(TwoPasses::default()),
        }
        true
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        if let Some(passes) = self.passes.take()
            && passes.has_values()
        {
            return passes.finish(&self.shares, count);
        }
        let Some(rows) = self.held.take()? else {
            return Ok(nulls(&self.result, count));
        };
        match rows.args()[0].data_type() {
            DataType::Int64 | DataType::Float64 => selection::quantiles(&self.shares, &rows, count),
            _ => self.by_sorting(&rows, count),
        }
    }

    fn bytes(&self) -> usize {
        self.held.bytes()
    }

    fn slide(
        &mut self,
        args: &[ArrayRef],
        _rows: usize,
        frames: &[Range<u32>],
    ) -> Option<Result<ArrayRef>> {
        self.shares.read_from(&args[1]);
        Some(sliding::quantiles(&self.shares, &args[0], frames))
    }
}
