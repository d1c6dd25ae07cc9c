//! Casts, asked for or implied, and the comparisons that need them.

use sqlparser::ast::{OrderByOptions, OrderBySort};

use super::{Binder, hive, literal};
use crate::expr::{Comparison, Op, SortKey};
use crate::rewrite::fold;
use crate::{Error, ErrorKind, Expr, Result, Type, Value};

/// Refuses to treat a doubtful column as anything but plain text.
pub fn refuse_doubtful(expr: &Expr) -> Result<()> {
    let Some(column) = expr.doubtful() else {
        return Ok(());
    };
    let (name, reason) = (
        column.name().to_owned(),
        column.doubt().unwrap_or_default().to_owned(),
    );
    let hint = format!(
        "cast it, as in TRY_CAST({name} AS DOUBLE) or CAST({name} AS VARCHAR), or declare it with read_csv's types, \
         dateformat, thousands or nullstr"
    );
    Err(Error::from(ErrorKind::Doubtful {
        column: name,
        reason,
    })
    .hint(hint))
}

/// An exact number as a decimal. A literal gets only the digits that it has, so that it widens nothing needlessly.
pub fn decimal_type(expr: &Expr) -> Option<Type> {
    match expr.as_literal() {
        Some(Value::Integer(value)) if expr.ty.is_integer() => Some(Type::Decimal(
            value.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1,
            0,
        )),
        _ => expr
            .ty
            .digits()
            .map(|(precision, scale)| Type::Decimal(precision, scale)),
    }
}

/// The type that all convert to. A string literal takes the type of the rest.
fn plain_common_type<'a>(exprs: impl IntoIterator<Item = &'a Expr> + Clone) -> Result<Type> {
    let has_decimal = exprs
        .clone()
        .into_iter()
        .any(|expr| matches!(expr.ty, Type::Decimal(..)));
    let (mut common, mut has_string) = (Type::Null, false);
    for expr in exprs.clone() {
        let ty = match expr.as_text() {
            Some(text) => {
                has_string = true;
                let is_among_numbers = || {
                    exprs
                        .clone()
                        .into_iter()
                        .take(2)
                        .any(|other| other.ty.is_number())
                };
                match literal::number(text.trim()).filter(|_| is_among_numbers()) {
                    Some(number) => number.ty,
                    None => continue,
                }
            }
            None => decimal_type(expr)
                .filter(|_| has_decimal)
                .unwrap_or_else(|| expr.ty.clone()),
        };
        let Some(wider) = common.common(&ty) else {
            exprs.into_iter().try_for_each(refuse_doubtful)?;
            return Err(Error::mistyped(format!("{common} and {ty} do not mix"))
                .hint("cast one to the other's type"));
        };
        common = wider;
    }
    Ok(if has_string && common == Type::Null {
        Type::Text
    } else {
        common
    })
}

impl Binder<'_> {
    pub fn fold(&self, expr: Expr) -> Expr {
        fold(expr, self.catalog)
    }

    pub fn sort_key(&self, expr: Expr, options: &OrderByOptions) -> Result<SortKey> {
        refuse_doubtful(&expr)?;
        let expr = self.ranked(expr)?;
        let descending = matches!(options.sort, Some(OrderBySort::Desc));
        Ok(SortKey {
            expr,
            descending,
            nulls_first: options
                .nulls_first
                .unwrap_or(self.language.is_hive() && !descending),
        })
    }

    pub fn common_type<'e>(
        &self,
        exprs: impl IntoIterator<Item = &'e Expr, IntoIter: Clone> + Clone,
    ) -> Result<Type> {
        let text = self
            .language
            .is_hive()
            .then(|| hive::common_type(exprs.clone().into_iter()))
            .flatten();
        text.map_or_else(|| plain_common_type(exprs), Ok)
    }

    pub fn cast(&self, expr: Expr, ty: &Type) -> Result<Expr> {
        self.cast_with(Op::Cast, expr, ty)
    }

    pub fn cast_with(&self, op: Op, expr: Expr, ty: &Type) -> Result<Expr> {
        if self.language.is_hive()
            && let Some(cast) = self.hive_cast(&expr, ty)?
        {
            return Ok(cast);
        }
        if !expr.ty.casts_to(ty) {
            return Err(Error::mistyped(format!(
                "{} cannot be cast to {ty}",
                expr.ty
            )));
        }
        // A cast to text is how a user says that a doubtful column is text.
        let is_needless = expr.ty == *ty && expr.doubtful().is_none();
        Ok(if is_needless {
            expr
        } else {
            self.fold(Expr::new(op, vec![expr], ty.clone()))
        })
    }

    /// Converts where the user wrote no cast.
    pub fn coerce(&self, expr: Expr, ty: &Type) -> Result<Expr> {
        if expr.ty.fits_unchanged(ty) {
            return Ok(expr);
        }
        let text = expr.as_text().map(str::to_owned);
        match (self.cast(expr, ty)?, text) {
            (cast, Some(text)) if cast.as_literal().is_none() => {
                Err(Error::mistyped(format!("'{text}' is not of type {ty}")))
            }
            (cast, _) => Ok(cast),
        }
    }

    pub fn unify(&self, exprs: Vec<Expr>) -> Result<(Vec<Expr>, Type)> {
        let ty = self.common_type(&exprs)?;
        Ok((
            exprs
                .into_iter()
                .map(|expr| self.coerce(expr, &ty))
                .collect::<Result<_>>()?,
            ty,
        ))
    }

    pub fn truth(&self, expr: Expr) -> Result<Expr> {
        if matches!(expr.ty, Type::Boolean | Type::Null)
            || expr.ty.is_number()
            || expr.as_text().is_some()
        {
            return self.coerce(expr, &Type::Boolean);
        }
        Err(Error::mistyped(format!(
            "a condition must be BOOLEAN, and {expr} is {}",
            expr.ty
        )))
    }

    pub fn compare(&mut self, left: Expr, comparison: Comparison, right: Expr) -> Result<Expr> {
        let is_row = |expr: &Expr| matches!(&expr.op, Op::Call(function) if function.name == "row");
        if is_row(&left)
            && is_row(&right)
            && left.args.len() == right.args.len()
            && !comparison.orders()
        {
            let pairs = left
                .args
                .into_iter()
                .zip(right.args)
                .map(|(a, b)| self.compare(a, comparison, b));
            let terms = pairs.collect::<Result<Vec<_>>>()?;
            return Ok(if comparison == Comparison::NotEqual {
                Expr::any(terms)
            } else {
                Expr::all(terms)
            });
        }
        let (left, right) = if self.language.is_hive() {
            self.hive_comparands(left, right)?
        } else {
            (left, right)
        };
        for (side, other) in [(&left, &right), (&right, &left)] {
            if comparison.orders() || !matches!(other.ty, Type::Text | Type::Null) {
                refuse_doubtful(side)?;
            }
        }
        let ty = match self.common_type([&left, &right]) {
            Ok(common) => self.type_of_variable_side(&left, &right).unwrap_or(common),
            Err(_) if !comparison.orders() && matches!(left.ty, Type::Text | Type::Json) => {
                right.ty.clone()
            }
            Err(_) if !comparison.orders() && matches!(right.ty, Type::Text | Type::Json) => {
                left.ty.clone()
            }
            Err(error) => return Err(error),
        };
        let (mut left, mut right) = (self.coerce(left, &ty)?, self.coerce(right, &ty)?);
        if comparison.orders() {
            (left, right) = (self.ranked(left)?, self.ranked(right)?);
        }
        if ty == Type::Interval {
            (left, right) = (
                self.call("epoch_us", vec![left])?,
                self.call("epoch_us", vec![right])?,
            );
        }
        Ok(self.fold(left.compare(comparison, right)))
    }

    /// Where a literal has an exact twin in the other side's type, the literal converts and the column does not.
    fn type_of_variable_side(&self, left: &Expr, right: &Expr) -> Option<Type> {
        let (variable, constant) = if left.as_literal().is_some() {
            (right, left)
        } else {
            (left, right)
        };
        constant
            .as_literal()
            .filter(|_| !constant.ty.fits_unchanged(&variable.ty))?;
        let is_exact = || {
            let there_and_back = self
                .cast(constant.clone(), &variable.ty)
                .and_then(|e| self.cast(e, &constant.ty));
            there_and_back.is_ok_and(|back| back == *constant)
        };
        let converts = match (&variable.ty, &constant.ty) {
            (Type::Float, other) => other.digits().is_some() && !self.language.is_hive(),
            (Type::Date, Type::Timestamp) => is_exact(),
            (ours, theirs) => ours.digits().is_some() && theirs.digits().is_some() && is_exact(),
        };
        converts.then(|| variable.ty.clone())
    }
}
