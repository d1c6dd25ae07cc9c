//! The infix operators that stand for another function in HiveQL.

use sqlparser::ast::BinaryOperator as Infix;

use crate::bind::binder::Binder;
use crate::{Expr, Result, Type};

impl Binder<'_> {
    /// `left operator right`, or `None` if the usual function serves.
    pub(in crate::bind) fn hive_operator(
        &mut self,
        left: &Expr,
        operator: &Infix,
        right: &Expr,
    ) -> Result<Option<Expr>> {
        let operands = || vec![left.clone(), right.clone()];
        let moves_date = left.ty == Type::Date && right.ty == Type::Interval;
        let result = match operator {
            Infix::StringConcat => self.hive_concat(operands())?,
            Infix::BitwiseXor => self.call("xor", operands())?,
            // A date plus whole days is still a date.
            Infix::Plus if moves_date => self.call("_day_plus", operands())?,
            Infix::Minus if moves_date => {
                let backwards = self.call("-", vec![right.clone()])?;
                self.call("_day_plus", vec![left.clone(), backwards])?
            }
            Infix::Multiply if let Some(function) = decimal_product(&left.ty, &right.ty) => {
                self.call(function, operands())?
            }
            _ => return Ok(None),
        };
        Ok(Some(result))
    }
}

/// The function that multiplies two exact numbers, if one is a decimal. A product that may have
/// more digits than a decimal holds takes a slower one, which gives up some of the fraction.
fn decimal_product(left: &Type, right: &Type) -> Option<&'static str> {
    if left.is_integer() && right.is_integer() {
        return None;
    }
    let (left_digits, _) = left.digits()?;
    let (right_digits, _) = right.digits()?;
    if left_digits + right_digits < Type::MAX_PRECISION {
        Some("_product")
    } else {
        Some("_wide_product")
    }
}
