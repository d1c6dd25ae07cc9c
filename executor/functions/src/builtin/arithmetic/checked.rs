//! The loop of a binary operator that can fail.
//!
//! A loop that may stop at any row cannot use vector instructions. So an operator here never stops:
//! it gives a value and a flag, and the loop runs over every row, NULL or not, and merely gathers
//! the flags. Only if one was set are the rows looked at one by one. The failure may then turn out
//! to be in a NULL row, whose value means nothing, and there is no error after all.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, AsArray, PrimitiveArray};
use mrsql_base::{Error, Result};
use mrsql_column::spell::Speller;

use crate::kernel::Args;

// The three layouts of numbers.
pub(super) use arrow::datatypes::{
    Decimal128Type as Wide, Float64Type as Double, Int64Type as Integer,
};

/// A result and whether it failed, as `overflowing_add` and its kin give them.
pub(super) type Flagged<T> = (T, bool);

/// Flags `None` as a failure.
#[inline]
pub(super) fn flagged<T: Default>(result: Option<T>) -> Flagged<T> {
    let failed = result.is_none();
    (result.unwrap_or_default(), failed)
}

/// Applies an operator to arguments of the layouts `A` and `B`. `symbol` is for the error message.
pub(super) fn checked<A: ArrowPrimitiveType, B: ArrowPrimitiveType, R: ArrowPrimitiveType>(
    args: &Args,
    symbol: &str,
    operator: impl Fn(A::Native, B::Native) -> Flagged<R::Native>,
) -> Result<ArrayRef> {
    let left: &[A::Native] = args.values[0].array.as_primitive::<A>().values();
    let right: &[B::Native] = args.values[1].array.as_primitive::<B>().values();
    let mut any_failed = false;
    let mut apply = |a, b| {
        let (result, failed) = operator(a, b);
        any_failed |= failed;
        result
    };
    let results: Vec<R::Native> = match (args.values[0].constant, args.values[1].constant) {
        (false, false) => left.iter().zip(right).map(|(&a, &b)| apply(a, b)).collect(),
        (false, true) => left.iter().map(|&a| apply(a, right[0])).collect(),
        (true, false) => right.iter().map(|&b| apply(left[0], b)).collect(),
        (true, true) => vec![apply(left[0], right[0]); args.rows],
    };
    let results = PrimitiveArray::<R>::new(results.into(), args.nulls());

    if any_failed {
        for row in (0..args.rows).filter(|&row| results.is_valid(row)) {
            // A constant has only the row 0.
            let a = left[row % left.len()];
            let b = right[row % right.len()];
            let (_, failed) = operator(a, b);
            if !failed {
                continue;
            }
            // With a zero on its right, no operator can overflow.
            if b == B::Native::default() {
                return Err(division_by_zero(args, symbol, row));
            }
            return Err(overflow(args, symbol, row));
        }
    }
    Ok(Arc::new(results))
}

fn division_by_zero(args: &Args, symbol: &str, row: usize) -> Error {
    let dividend = spell_operand(args, 0, row);
    Error::value(format!("division by zero in {dividend} {symbol} 0"))
        .with_hint("to get NULL instead, divide by nullif(divisor, 0)")
}

fn overflow(args: &Args, symbol: &str, row: usize) -> Error {
    let left = spell_operand(args, 0, row);
    let right = spell_operand(args, 1, row);
    let ty = args.result;
    Error::value(format!(
        "overflow: {left} {symbol} {right} is out of range for {ty}"
    ))
}

fn spell_operand(args: &Args, index: usize, row: usize) -> String {
    let array = &args.values[index].array;
    Speller::new(array, args.types[index], args.clock).text(row % array.len())
}
