//! Comparisons, and the type that their two sides are brought to.

use sqlparser::ast::BinaryOperator;

use super::binder::Binder;
use super::coerce::refuse_doubtful;
use crate::expr::{Comparison, Op};
use crate::{Expr, Result, Type};

/// The comparison that an operator stands for, if it is one.
pub(super) fn comparison_of(operator: &BinaryOperator) -> Option<Comparison> {
    Some(match operator {
        BinaryOperator::Eq => Comparison::Equal,
        BinaryOperator::NotEq => Comparison::NotEqual,
        BinaryOperator::Lt => Comparison::Less,
        BinaryOperator::LtEq => Comparison::LessOrEqual,
        BinaryOperator::Gt => Comparison::Greater,
        BinaryOperator::GtEq => Comparison::GreaterOrEqual,
        BinaryOperator::Spaceship => Comparison::NotDistinct,
        _ => return None,
    })
}

/// Whether the expression was written `(a, b)`, so that its arguments are its fields.
pub(super) fn is_row_constructor(expr: &Expr) -> bool {
    matches!(&expr.op, Op::Call(function) if function.name == "row")
}

impl Binder<'_> {
    /// Compares two bound expressions, after converting them to one type.
    pub(super) fn compare(
        &mut self,
        mut left: Expr,
        comparison: Comparison,
        mut right: Expr,
    ) -> Result<Expr> {
        let are_rows = is_row_constructor(&left) && is_row_constructor(&right);
        if are_rows && left.args.len() == right.args.len() && !comparison.orders() {
            return self.compare_fields(left.args, comparison, right.args);
        }
        if self.language.is_hive() {
            let left_type = left.ty.clone();
            left = self.hive_comparand(left, &right.ty)?;
            right = self.hive_comparand(right, &left_type)?;
        }
        check_comparand(&left, comparison, &right.ty)?;
        check_comparand(&right, comparison, &left.ty)?;

        let ty = self.comparison_type(&left, comparison, &right)?;
        let left = self.comparable(left, comparison, &ty)?;
        let right = self.comparable(right, comparison, &ty)?;
        Ok(self.fold(left.compare(comparison, right)))
    }

    /// `(a, b) = (c, d)` is `a = c AND b = d`, whose terms can be the keys of a join.
    fn compare_fields(
        &mut self,
        left: Vec<Expr>,
        comparison: Comparison,
        right: Vec<Expr>,
    ) -> Result<Expr> {
        let mut terms = vec![];
        for (left, right) in left.into_iter().zip(right) {
            terms.push(self.compare(left, comparison, right)?);
        }
        match comparison {
            Comparison::NotEqual => Ok(Expr::any(terms)),
            _ => Ok(Expr::all(terms)),
        }
    }

    fn comparison_type(&self, left: &Expr, comparison: Comparison, right: &Expr) -> Result<Type> {
        // For equality, text is read as whatever the other side is. For order that could mislead.
        let adapts =
            |side: &Expr| !comparison.orders() && matches!(side.ty, Type::Text | Type::Json);
        match self.common_type([left, right]) {
            Ok(_) if self.literal_converts(left, &right.ty) => Ok(right.ty.clone()),
            Ok(_) if left.as_literal().is_none() && self.literal_converts(right, &left.ty) => {
                Ok(left.ty.clone())
            }
            Ok(common) => Ok(common),
            Err(_) if adapts(left) => Ok(right.ty.clone()),
            Err(_) if adapts(right) => Ok(left.ty.clone()),
            Err(mismatch) => Err(mismatch),
        }
    }

    /// Whether `side` is a literal that should take the other side's type, though its own is wider.
    ///
    /// `quantity = 5.0` is then `quantity = 5`. That saves a cast for each row, and leaves a bare
    /// column that a scan can filter by. `quantity = 5.5` has no such form.
    fn literal_converts(&self, side: &Expr, other: &Type) -> bool {
        if side.as_literal().is_none() || side.ty.fits_unchanged(other) {
            return false;
        }
        let is_exact_number = side.ty.digits().is_some();
        match other {
            // A FLOAT that was stored as 0.1 equals the literal only if that is rounded likewise.
            Type::Float => is_exact_number && !self.language.is_hive(),
            Type::Date => side.ty == Type::Timestamp && self.survives_cast(side, other),
            _ => is_exact_number && other.digits().is_some() && self.survives_cast(side, other),
        }
    }

    /// Whether the literal is the same after a cast to `ty` and back.
    fn survives_cast(&self, literal: &Expr, ty: &Type) -> bool {
        let there = self.cast(literal.clone(), ty);
        let back = there.and_then(|there| self.cast(there, &literal.ty));
        back.is_ok_and(|back| back == *literal)
    }

    /// One side as a value whose stored form compares as SQL says that the side does.
    fn comparable(&mut self, side: Expr, comparison: Comparison, ty: &Type) -> Result<Expr> {
        let side = self.coerce(side, ty)?;
        // `1 day` equals `24 hours`, though they are stored differently.
        if *ty == Type::Interval {
            return self.call("epoch_us", vec![side]);
        }
        if comparison.orders() {
            return self.ranked(side);
        }
        Ok(side)
    }
}

/// A doubtful column may be tested for equality with text, and compared in no other way.
fn check_comparand(side: &Expr, comparison: Comparison, other: &Type) -> Result<()> {
    if !comparison.orders() && matches!(other, Type::Text | Type::Null) {
        return Ok(());
    }
    refuse_doubtful(side)
}
