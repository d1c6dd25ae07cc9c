//! Constant folding: what does not depend on the row is evaluated once, while planning.

use crate::catalog::Catalog;
use crate::expr::{Expr, Op};
use crate::value::Value;

/// Folds the outermost operator, whose arguments are folded already.
pub(crate) fn fold(expr: Expr, catalog: &dyn Catalog) -> Expr {
    let simplified = match expr.op {
        Op::And => Expr::all(expr.args),
        Op::Or => Expr::any(expr.args),
        Op::Case => without_decided_branches(expr),
        _ => expr,
    };
    if !is_foldable(&simplified) {
        return simplified;
    }
    match catalog.evaluate(&simplified) {
        Ok(value) => Expr::literal(value, simplified.ty),
        // `1 / 0` is an error only if a row ever reaches it.
        Err(_) => simplified,
    }
}

/// Folds every operator, from the innermost outward.
pub(super) fn fold_all(mut expr: Expr, catalog: &dyn Catalog) -> Expr {
    let args = expr.args.into_iter();
    expr.args = args.map(|arg| fold_all(arg, catalog)).collect();
    fold(expr, catalog)
}

fn is_foldable(expr: &Expr) -> bool {
    if matches!(expr.op, Op::Column(_) | Op::Literal(_) | Op::Each { .. }) {
        return false;
    }
    expr.args.iter().all(|arg| arg.as_literal().is_some()) && !expr.is_volatile()
}

/// Drops a `CASE`'s leading branches that never apply, and gives the result of one that always does.
fn without_decided_branches(mut case: Expr) -> Expr {
    while let [condition, result, _, ..] = case.args.as_slice() {
        match condition.as_literal() {
            Some(Value::Boolean(true)) if result.ty == case.ty => return case.args.swap_remove(1),
            Some(Value::Boolean(false) | Value::Null) => {
                case.args.drain(..2);
            }
            _ => break,
        }
    }
    case
}
