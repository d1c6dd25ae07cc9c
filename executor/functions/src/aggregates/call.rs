//! From a call in a plan to its accumulator.

use mrsql_base::{Error, Result};
use mrsql_planner::plan::{Aggregate, WindowCall};

use super::distinct::Distinct;
use super::ordered::Ordered;
use crate::declaration::Kernel;
use crate::kernel::{Accumulator, CallTypes};
use crate::registry;

/// The accumulator for a call. It is to be given the call's arguments, and then its sort keys.
pub fn accumulator(call: &Aggregate) -> Result<Box<dyn Accumulator>> {
    let Kernel::Aggregate(kernel) = registry::by_id(call.function.id).kernel else {
        let problem = format!("{} is not an aggregate", call.function.name);
        return Err(Error::internal(problem));
    };
    let mut accumulator = kernel(&CallTypes {
        args: call.args.iter().map(|arg| arg.ty.clone()).collect(),
        result: call.ty.clone(),
    });
    if call.distinct {
        accumulator = Box::new(Distinct::new(accumulator, call));
    }
    // Sorting comes outermost, so that `DISTINCT` keeps the first of equal rows in that order.
    if !call.order.is_empty() {
        accumulator = Box::new(Ordered::new(accumulator, call));
    }
    Ok(accumulator)
}

/// The aggregate that gives, for a frame, the same as a window call. There is none for a function
/// such as `rank` or `lag`.
pub fn standing_for(call: &WindowCall) -> Option<Aggregate> {
    let mut aggregate = call.call.clone();
    let aggregate_name = match aggregate.function.name.as_str() {
        "first_value" => "first",
        "last_value" => "last",
        _ => {
            let kernel = registry::by_id(aggregate.function.id).kernel;
            return matches!(kernel, Kernel::Aggregate(_)).then_some(aggregate);
        }
    };
    let (id, _) = *registry::overloads(aggregate_name).first()?;
    aggregate.function.id = id;
    let is_not_null = || !aggregate.args[0].clone().is_null();
    aggregate.filter = call.ignore_nulls.then(is_not_null);
    Some(aggregate)
}
