//! One value from each list: its sum, its least element or its greatest.
//!
//! Each list is a group and each element a row of it, so the aggregate functions do the work.

use arrow::array::ArrayRef;
use arrow::compute::{is_null, nullif};
use mrsql_base::Result;
use mrsql_planner::{self as planner, Expr, Type};

use crate::builtin::aggregates;
use crate::declaration::AggregateKernel;
use crate::kernel::{Args, CallTypes, Groups};

fn element_type(list: &Expr) -> planner::Result<Type> {
    let not_a_list = || planner::Error::mistyped(format!("{list} is {}, not a list", list.ty));
    list.ty.element().ok_or_else(not_a_list)
}

/// A list of any type can be joined as text.
pub(super) fn joined_type(args: &[Expr]) -> planner::Result<Type> {
    element_type(&args[0])?;
    Ok(Type::Text)
}

pub(super) fn sum_type(args: &[Expr]) -> planner::Result<Type> {
    let element = element_type(&args[0])?;
    if element.is_float() {
        return Ok(Type::Double);
    }
    if !element.is_number() && element != Type::Null {
        return Err(planner::Error::mistyped(format!(
            "a list of {element} has no sum"
        )));
    }
    Ok(Type::Decimal(Type::MAX_PRECISION, element.scale()))
}

pub(super) fn sum(args: &Args) -> Result<ArrayRef> {
    aggregate_each(args, aggregates::sum)
}

pub(super) fn min(args: &Args) -> Result<ArrayRef> {
    aggregate_each(args, aggregates::min)
}

pub(super) fn max(args: &Args) -> Result<ArrayRef> {
    aggregate_each(args, aggregates::max)
}

fn aggregate_each(args: &Args, aggregate: AggregateKernel) -> Result<ArrayRef> {
    let lists = args.lists(0)?;
    let mut accumulator = aggregate(&CallTypes {
        args: vec![args.types[0].element().unwrap_or(Type::Null)],
        result: args.result.clone(),
    });
    let groups = Groups {
        ids: &lists.owners(),
        count: args.rows,
    };
    accumulator.update(groups, std::slice::from_ref(&lists.elements))?;
    let results = accumulator.finish(args.rows)?;
    // The span of a NULL list need not be empty.
    Ok(nullif(&results, &is_null(&args.column(0)?)?)?)
}
