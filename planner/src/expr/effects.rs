//! What evaluating an expression can do besides giving a value: fail, or give another value next time.
//!
//! A rewrite that shows an expression more rows than the query does could make a good query fail. In
//! `FROM a JOIN b USING (k) WHERE a.n::INT > 0`, a huge `n` in a row that has no partner is no error. So only what
//! [is infallible](Expr::is_infallible) moves freely. When in doubt the answer is "fallible", which costs a little
//! speed and never a result.

use super::tree::{Expr, Op};
use crate::function::{Function, Purity};
use crate::types::Type;
use crate::value::Value;

impl Expr {
    /// Whether two evaluations on one row may differ, as with `random()`.
    pub fn is_volatile(&self) -> bool {
        self.contains(
            &|part| matches!(&part.op, Op::Call(function) if function.purity == Purity::Volatile),
        )
    }

    /// Whether this can be evaluated on any rows, any number of times, and nobody can tell.
    pub(crate) fn is_infallible(&self) -> bool {
        let operator_is_infallible = match &self.op {
            Op::Tentative => return true,
            Op::Cast => self.args[0].ty.always_casts_to(&self.ty),
            Op::Call(function) => call_is_infallible(function, &self.args, &self.ty),
            _ => true,
        };
        operator_is_infallible && self.args.iter().all(Expr::is_infallible)
    }

    /// Whether everyday values make this fail, as when text is parsed or a divisor is a column. Overflow does not count.
    ///
    /// This is a hint of what is worth trying on rows that were not asked for, by a caller that can take the error back.
    pub fn is_likely_to_fail(&self) -> bool {
        self.contains(&|part| match &part.op {
            Op::Cast => matches!(part.args[0].ty, Type::Text | Type::Json) && part.ty != Type::Text,
            Op::Call(function) => match function.purity {
                Purity::Total => false,
                Purity::Divides => part.args[1].as_literal().is_none(),
                Purity::Partial | Purity::Volatile => true,
            },
            _ => false,
        })
    }
}

fn call_is_infallible(function: &Function, args: &[Expr], result: &Type) -> bool {
    match function.purity {
        Purity::Total => !may_overflow(args, result) && !takes_options_from_rows(args),
        Purity::Divides => is_safe_divisor(&args[1]),
        Purity::Partial | Purity::Volatile => false,
    }
}

/// Dividing by zero fails, dividing by a fraction can overflow, and so can dividing the least integer by -1.
fn is_safe_divisor(divisor: &Expr) -> bool {
    let Some(stored) = divisor.as_literal().and_then(Value::as_f64) else {
        return false;
    };
    let number = stored / 10_f64.powi(divisor.ty.scale().into());
    !(-1.0..1.0).contains(&number)
}

/// Whether a call computes a quantity from other quantities, as `a * b`, `day + 30` and `list_sum(l)` do. Measuring a
/// text or taking a field of a date always gives a number that fits.
fn may_overflow(args: &[Expr], result: &Type) -> bool {
    let mut varying = args.iter().filter(|arg| arg.as_literal().is_none());
    if result.is_number() {
        varying.any(|arg| arg.ty.is_number() || matches!(arg.ty, Type::List(_)))
    } else if result.is_temporal() {
        varying.any(|arg| arg.ty.is_number() || arg.ty.is_temporal())
    } else {
        false
    }
}

/// Whether a pattern, a unit or a size may come from the rows, as in `regexp_matches(line, pattern)`, so that one row
/// can hold a wrong one. `line LIKE 'a%'` and `date_part('year', day)` take nothing from the rows but their subject.
fn takes_options_from_rows(args: &[Expr]) -> bool {
    let Some((first, rest)) = args.split_first() else {
        return false;
    };
    let first_varies = first.as_literal().is_none();
    let mut varying = rest.iter().filter(|arg| arg.as_literal().is_none());
    varying.any(|arg| first_varies || !arg.ty.is_temporal())
}
