//! Simpler expressions with the same value.

use crate::expr::{ColumnSet, Comparison, Op};
use crate::{Catalog, Expr, Type, Value};

/// Evaluates an operator whose arguments are literals. One that fails is left to fail if a row ever reaches it.
pub fn fold(mut expr: Expr, catalog: &dyn Catalog) -> Expr {
    match expr.op {
        Op::Column(_) | Op::Literal(_) | Op::Each { .. } => return expr,
        Op::And => expr = Expr::all(expr.args),
        Op::Or => expr = Expr::any(expr.args),
        Op::Case => {
            while let [condition, _, _, ..] = expr.args.as_slice() {
                match condition.as_literal() {
                    Some(Value::Boolean(true)) if expr.args[1].ty == expr.ty => {
                        return expr.args.swap_remove(1);
                    }
                    Some(Value::Boolean(false) | Value::Null) => drop(expr.args.drain(..2)),
                    _ => break,
                }
            }
        }
        _ => {}
    }
    let is_constant =
        !matches!(expr.op, Op::Column(_)) && expr.args.iter().all(|arg| arg.as_literal().is_some());
    if !is_constant || expr.is_volatile() {
        return expr;
    }
    catalog
        .evaluate(&expr)
        .map_or(expr.clone(), |value| Expr::literal(value, expr.ty))
}

pub fn fold_all(mut expr: Expr, catalog: &dyn Catalog) -> Expr {
    expr.args = expr
        .args
        .into_iter()
        .map(|arg| fold_all(arg, catalog))
        .collect();
    fold(expr, catalog)
}

/// An expression that is true exactly when this one is, with `NOT` moved inward and common terms out of `OR`.
pub fn as_condition(mut expr: Expr) -> Expr {
    match &expr.op {
        Op::Literal(Value::Null) => Expr::boolean(false),
        Op::And => Expr::all(expr.args.into_iter().map(as_condition)),
        Op::Or => factored(Expr::any(expr.args.into_iter().map(as_condition))),
        Op::Not => {
            let operand = expr.args.remove(0);
            let negated = |terms: Vec<Expr>| terms.into_iter().map(|term| !term);
            match operand.op {
                Op::And => as_condition(Expr::any(negated(operand.args))),
                Op::Or => as_condition(Expr::all(negated(operand.args))),
                Op::Literal(Value::Null) => Expr::boolean(false),
                _ => !operand,
            }
        }
        _ => expr,
    }
}

/// `(a AND b) OR (a AND c)` is `a AND (b OR c)`. A join's key often hides so.
fn factored(expr: Expr) -> Expr {
    if expr.op != Op::Or || expr.is_volatile() {
        return expr;
    }
    let mut branches: Vec<Vec<Expr>> = expr.args.into_iter().map(Expr::conjuncts).collect();
    let mut common = branches[0].clone();
    common.retain(|term| branches.iter().all(|branch| branch.contains(term)));
    branches
        .iter_mut()
        .for_each(|branch| branch.retain(|term| !common.contains(term)));
    Expr::all(
        common
            .into_iter()
            .chain([Expr::any(branches.into_iter().map(Expr::all))]),
    )
}

/// What an `OR` over several inputs implies about the one with these columns.
pub fn implied_for(condition: &Expr, columns: &ColumnSet) -> Option<Expr> {
    let part = |branch: &Expr| {
        Expr::all(
            branch
                .clone()
                .conjuncts()
                .into_iter()
                .filter(|term| term.uses_only(columns) && !term.can_fail()),
        )
    };
    let implied = (condition.op == Op::Or).then(|| Expr::any(condition.args.iter().map(part)))?;
    implied.as_literal().is_none().then_some(implied)
}

/// Whether the condition cannot be true when all these columns are NULL.
pub fn rejects_nulls(condition: &Expr, columns: &ColumnSet) -> bool {
    match &condition.op {
        Op::And => condition
            .args
            .iter()
            .any(|term| rejects_nulls(term, columns)),
        Op::Or => condition
            .args
            .iter()
            .all(|term| rejects_nulls(term, columns)),
        Op::Not if condition.args[0].op == Op::IsNull => {
            becomes_null(&condition.args[0].args[0], columns)
        }
        _ => becomes_null(condition, columns),
    }
}

fn becomes_null(expr: &Expr, columns: &ColumnSet) -> bool {
    let is_strict = match &expr.op {
        Op::Column(column) => return columns.contains(column),
        Op::Compare(comparison) => *comparison != Comparison::NotDistinct,
        Op::Cast | Op::TryCast | Op::Not | Op::In(_) => true,
        Op::Call(function) => ["+", "-", "*", "/", "like"].contains(&function.name.as_str()),
        _ => false,
    };
    is_strict
        && expr
            .args
            .iter()
            .any(|arg| arg.ty != Type::Null && becomes_null(arg, columns))
}
