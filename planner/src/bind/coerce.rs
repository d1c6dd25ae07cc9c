//! Conversions between types: casts that the user writes, and those that are implied.
//!
//! Two rules go beyond [`Type::common`]. A string literal has no type of its own, so that
//! `day > '2024-06-03'` compares dates. And a *doubtful* column, which was read as text only
//! because a few of its values are not numbers or dates, is refused wherever reading it as text
//! would give a misleading answer.

use super::binder::Binder;
use super::hive;
use super::literal::parse_number;
use crate::expr::Op;
use crate::rewrite::fold;
use crate::{Error, ErrorKind, Expr, Result, Type, Value};

/// Fails if the expression hands on the values of a doubtful column.
pub(super) fn refuse_doubtful(expr: &Expr) -> Result<()> {
    let Some(column) = expr.doubtful() else {
        return Ok(());
    };
    let name = column.name();
    let hint = format!(
        "cast it, as in TRY_CAST({name} AS DOUBLE) or CAST({name} AS VARCHAR), or declare it with \
         read_csv's types, dateformat, thousands or nullstr"
    );
    let kind = ErrorKind::Doubtful {
        column: name.to_owned(),
        reason: column.doubt().unwrap_or_default().to_owned(),
    };
    Err(Error::from(kind).hint(hint))
}

/// Where types do not fit because a column is doubtful, that is the more helpful thing to say.
pub(super) fn blame_doubtful<'a>(
    exprs: impl IntoIterator<Item = &'a Expr>,
    mismatch: Error,
) -> Error {
    let mut doubts = exprs
        .into_iter()
        .filter_map(|expr| refuse_doubtful(expr).err());
    doubts.next().unwrap_or(mismatch)
}

/// The decimal type that holds an exact number. An integer literal gets only the digits that it
/// has, so that `price + 1` is not widened to hold any INTEGER.
pub(super) fn decimal_type(expr: &Expr) -> Option<Type> {
    if let Some(Value::Integer(value)) = expr.as_literal()
        && expr.ty.is_integer()
    {
        let digits = value.unsigned_abs().checked_ilog10().unwrap_or(0) + 1;
        return Some(Type::Decimal(digits as u8, 0));
    }
    let (precision, scale) = expr.ty.digits()?;
    Some(Type::Decimal(precision, scale))
}

/// Where a list is expected, takes an untyped NULL for a list that is NULL.
pub(super) fn null_as_list(expr: Expr) -> Expr {
    if expr.ty == Type::Null {
        return Expr::null(Type::list(Type::Null));
    }
    expr
}

/// The type that all convert to, under our own dialect's rules.
fn plain_common_type(exprs: &[&Expr]) -> Result<Type> {
    let has_decimal = exprs
        .iter()
        .any(|expr| matches!(expr.ty, Type::Decimal(..)));
    // The first two are the sides of a comparison, or the value and the first item of an `IN`.
    let is_about_numbers = exprs.iter().take(2).any(|expr| expr.ty.is_number());
    let mut common = Type::Null;
    let mut has_string = false;
    for expr in exprs {
        let ty = match expr.as_text() {
            // A quoted numeral counts as that number: `n = '1.5'` must not be rounded to `n = 2`.
            Some(text) if is_about_numbers && let Some(number) = parse_number(text.trim()) => {
                number.ty
            }
            Some(_) => {
                has_string = true;
                continue;
            }
            None if has_decimal && let Some(decimal) = decimal_type(expr) => decimal,
            None => expr.ty.clone(),
        };
        let Some(wider) = common.common(&ty) else {
            let mismatch = Error::mistyped(format!("{common} and {ty} do not mix"))
                .hint("cast one to the other's type");
            return Err(blame_doubtful(exprs.iter().copied(), mismatch));
        };
        common = wider;
    }
    if has_string && common == Type::Null {
        return Ok(Type::Text);
    }
    Ok(common)
}

impl Binder<'_> {
    /// Computes the expression at once if its arguments are literals.
    pub(super) fn fold(&self, expr: Expr) -> Expr {
        fold(expr, self.catalog)
    }

    /// The type that all these convert to when they meet, as in a `CASE` or a list.
    pub(super) fn common_type<'e>(
        &self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<Type> {
        let exprs: Vec<&Expr> = exprs.into_iter().collect();
        if self.language.is_hive() && hive::meet_as_text(exprs.iter().copied()) {
            return Ok(Type::Text);
        }
        plain_common_type(&exprs)
    }

    /// Converts all to their common type, and gives that too.
    pub(super) fn unify(&self, exprs: Vec<Expr>) -> Result<(Vec<Expr>, Type)> {
        let ty = self.common_type(&exprs)?;
        Ok((self.coerce_all(exprs, &ty)?, ty))
    }

    /// `CAST(expr AS ty)`
    pub(super) fn cast(&self, expr: Expr, ty: &Type) -> Result<Expr> {
        self.cast_with(Op::Cast, expr, ty)
    }

    /// A cast whose `op` is [`Op::Cast`] or [`Op::TryCast`].
    pub(super) fn cast_with(&self, op: Op, expr: Expr, ty: &Type) -> Result<Expr> {
        if self.language.is_hive()
            && let Some(cast) = self.hive_cast(&expr, ty)?
        {
            return Ok(cast);
        }
        if !expr.ty.casts_to(ty) {
            let message = format!("{} cannot be cast to {ty}", expr.ty);
            return Err(Error::mistyped(message));
        }
        // A cast to text is how a user says that a doubtful column is text, so that one stays.
        if expr.ty == *ty && expr.doubtful().is_none() {
            return Ok(expr);
        }
        Ok(self.fold(Expr::new(op, vec![expr], ty.clone())))
    }

    /// Converts where the user wrote no cast. A value whose bits already fit keeps its own type.
    pub(super) fn coerce(&self, expr: Expr, ty: &Type) -> Result<Expr> {
        if expr.ty.fits_unchanged(ty) {
            return Ok(expr);
        }
        let string = expr.as_text().map(str::to_owned);
        let cast = self.cast(expr, ty)?;
        // The cast of a literal is folded to a literal, unless it fails.
        if let Some(string) = string
            && cast.as_literal().is_none()
        {
            return Err(Error::mistyped(format!("'{string}' is not of type {ty}")));
        }
        Ok(cast)
    }

    /// [`Self::coerce`] for each of several expressions.
    pub(super) fn coerce_all(&self, exprs: Vec<Expr>, ty: &Type) -> Result<Vec<Expr>> {
        exprs
            .into_iter()
            .map(|expr| self.coerce(expr, ty))
            .collect()
    }

    /// Converts a condition. A number or a string literal will do for one, but a text column will
    /// not.
    pub(super) fn coerce_to_boolean(&self, expr: Expr) -> Result<Expr> {
        let converts = matches!(expr.ty, Type::Boolean | Type::Null)
            || expr.ty.is_number()
            || expr.as_text().is_some();
        if !converts {
            let message = format!("a condition must be BOOLEAN, and {expr} is {}", expr.ty);
            return Err(Error::mistyped(message));
        }
        self.coerce(expr, &Type::Boolean)
    }
}
