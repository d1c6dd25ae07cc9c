//! Exact arithmetic on decimals, and the types of its results.
//!
//! A decimal is held as its digits without the point: 1.25 at scale 2 is 125. Up to 18 digits are
//! held in 64 bits, and more in 128. To add two decimals, both are first brought to one scale. To
//! multiply them, the digits are multiplied as they are and the scales add up: 1.25 * 0.5 is 125 *
//! 5 at scale 3.

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_planner::{self as planner, Expr, Layout, Type, Value};

use super::checked::{Flagged, Integer, Wide, checked, flagged};
use super::numbers;
use crate::kernel::Args;

/// 38 nines. 128 bits hold a little more, so a result is checked against this too.
pub(crate) const LARGEST_DECIMAL: u128 = 10_u128.pow(Type::MAX_PRECISION as u32) - 1;

/// How many digits an exact number may have on each side of its point.
#[derive(Clone, Copy)]
pub(crate) struct Digits {
    pub whole: u8,
    pub scale: u8,
}

impl Digits {
    /// An integer literal has only the digits that it is written with. That keeps `1 - discount`
    /// narrow enough for 64 bits.
    pub fn of(number: &Expr) -> Digits {
        if let Some(Value::Integer(value)) = number.as_literal()
            && number.ty.is_integer()
        {
            let whole = value.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1;
            return Digits { whole, scale: 0 };
        }
        Digits::of_type(&number.ty)
    }

    pub fn of_type(ty: &Type) -> Digits {
        let (precision, scale) = ty.digits().unwrap_or((1, 0));
        Digits {
            whole: precision - scale,
            scale,
        }
    }

    /// The decimal type with these digits, or with as many whole ones as there is room for.
    pub fn into_type(self) -> Type {
        let precision = (self.whole + self.scale).min(Type::MAX_PRECISION);
        Type::Decimal(precision, self.scale)
    }
}

pub(super) fn sum_type(args: &[Expr]) -> planner::Result<Type> {
    let left = Digits::of(&args[0]);
    let right = Digits::of(&args[1]);
    let sum = Digits {
        // One more digit takes the carry.
        whole: left.whole.max(right.whole) + 1,
        scale: left.scale.max(right.scale),
    };
    Ok(sum.into_type())
}

pub(super) fn product_type(args: &[Expr]) -> planner::Result<Type> {
    let left = Digits::of(&args[0]);
    let right = Digits::of(&args[1]);
    let product = Digits {
        whole: left.whole + right.whole,
        scale: left.scale + right.scale,
    };
    if product.scale > Type::MAX_PRECISION {
        return Ok(Type::Double);
    }
    Ok(product.into_type())
}

/// `//` drops the fraction only for whole numbers.
pub(super) fn quotient_type(args: &[Expr]) -> planner::Result<Type> {
    let are_whole = args.iter().all(|arg| arg.ty.scale() == 0);
    Ok(if are_whole {
        Type::HUGE_INT
    } else {
        Type::Double
    })
}

pub(super) fn add(args: &Args) -> Result<ArrayRef> {
    at_result_scale(args, "+", i64::overflowing_add, i128::overflowing_add)
}

pub(super) fn subtract(args: &Args) -> Result<ArrayRef> {
    at_result_scale(args, "-", i64::overflowing_sub, i128::overflowing_sub)
}

pub(super) fn remainder(args: &Args) -> Result<ArrayRef> {
    let wide = |a: i128, b| flagged(a.checked_rem(b));
    at_result_scale(args, "%", numbers::remainder, wide)
}

/// Casts both operands to the result's type, and applies the operator for that type's width.
fn at_result_scale(
    args: &Args,
    symbol: &str,
    narrow: impl Fn(i64, i64) -> Flagged<i64>,
    wide: impl Fn(i128, i128) -> Flagged<i128>,
) -> Result<ArrayRef> {
    args.cast_to(args.result, |args| {
        if args.result.layout() == Layout::Wide {
            checked::<Wide, Wide, Wide>(args, symbol, |a, b| within_precision(wide(a, b)))
        } else {
            numbers::on_integers(args, symbol, narrow)
        }
    })
}

#[inline]
fn within_precision((digits, failed): Flagged<i128>) -> Flagged<i128> {
    (digits, failed | (digits.unsigned_abs() > LARGEST_DECIMAL))
}

pub(super) fn multiply(args: &Args) -> Result<ArrayRef> {
    match args.result.layout() {
        Layout::Double => args.cast_to(&Type::Double, numbers::multiply_doubles),
        Layout::Integer => numbers::multiply_integers(args),
        _ => multiply_into_wide(args),
    }
}

/// Each pair of widths has its own loop, which saves widening a column first.
fn multiply_into_wide(args: &Args) -> Result<ArrayRef> {
    match (args.types[0].layout(), args.types[1].layout()) {
        (Layout::Wide, Layout::Wide) => checked::<Wide, Wide, Wide>(args, "*", wide_product),
        (Layout::Wide, _) => checked::<Wide, Integer, Wide>(args, "*", wide_product),
        (_, Layout::Wide) => checked::<Integer, Wide, Wide>(args, "*", wide_product),
        _ => checked::<Integer, Integer, Wide>(args, "*", wide_product),
    }
}

#[inline]
fn wide_product(a: impl Into<i128>, b: impl Into<i128>) -> Flagged<i128> {
    let a: i128 = a.into();
    let b: i128 = b.into();
    // Checking a product of 128 bits is slow. Most values fit in 64, and two such cannot overflow.
    if let Ok(a) = i64::try_from(a)
        && let Ok(b) = i64::try_from(b)
    {
        return (i128::from(a) * i128::from(b), false);
    }
    within_precision(a.overflowing_mul(b))
}

pub(super) fn divide(args: &Args) -> Result<ArrayRef> {
    args.cast_to(args.result, |args| match args.result {
        Type::Double => numbers::divide_doubles(args),
        _ => checked::<Wide, Wide, Wide>(args, "//", |a, b| flagged(a.checked_div(b))),
    })
}
