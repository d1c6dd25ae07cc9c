//! Reasoning about conditions. A filter or a join asks only whether its condition is true, so NULL is as good as false.

use crate::expr::{ColumnSet, Comparison, Expr, Op};
use crate::types::Type;
use crate::value::Value;

/// The functions that are known to give NULL for a NULL argument. Leaving one out only misses a simplification.
const STRICT_FUNCTIONS: [&str; 5] = ["+", "-", "*", "/", "like"];

/// An expression that is true exactly when this one is, and has as many terms joined by `AND` as can be found.
/// Each such term can then move by itself.
pub(crate) fn as_condition(mut expr: Expr) -> Expr {
    match &expr.op {
        Op::Literal(Value::Null) => Expr::boolean(false),
        Op::And => Expr::all(expr.args.into_iter().map(as_condition)),
        Op::Or => {
            let branches = expr.args.into_iter().map(as_condition);
            factor_out_common_terms(Expr::any(branches))
        }
        Op::Not => negated_condition(expr.args.remove(0)),
        _ => expr,
    }
}

/// `NOT operand`, with the `NOT` moved inward by De Morgan's laws.
fn negated_condition(operand: Expr) -> Expr {
    let negate_each = |terms: Vec<Expr>| terms.into_iter().map(|term| !term);
    match operand.op {
        Op::And => as_condition(Expr::any(negate_each(operand.args))),
        Op::Or => as_condition(Expr::all(negate_each(operand.args))),
        Op::Literal(Value::Null) => Expr::boolean(false),
        _ => !operand,
    }
}

/// `(a AND b) OR (a AND c)` is `a AND (b OR c)`. A join's key often hides so.
fn factor_out_common_terms(expr: Expr) -> Expr {
    if expr.op != Op::Or || expr.is_volatile() {
        return expr;
    }
    let mut branches: Vec<Vec<Expr>> = expr.args.into_iter().map(Expr::conjuncts).collect();
    let mut common = branches[0].clone();
    common.retain(|term| branches.iter().all(|branch| branch.contains(term)));
    for branch in &mut branches {
        branch.retain(|term| !common.contains(term));
    }
    let rest = Expr::any(branches.into_iter().map(Expr::all));
    common.push(rest);
    Expr::all(common)
}

/// What an `OR` over several inputs implies about the one with these columns, in a form that cannot fail.
///
/// `(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)` implies `a.x = 1 OR a.x = 3`, which can be tested before the join.
pub(super) fn implied_for(condition: &Expr, columns: &ColumnSet) -> Option<Expr> {
    let condition = condition.without_tentative();
    if condition.op != Op::Or {
        return None;
    }
    let mut branches = Vec::new();
    for branch in &condition.args {
        let mut terms = branch.clone().conjuncts();
        terms.retain(|term| term.uses_only(columns) && !term.is_volatile());
        branches.push(Expr::all(terms));
    }
    let implied = Expr::any(branches);
    // If one branch says nothing of these columns, neither does the whole.
    if implied.as_literal().is_some() {
        return None;
    }
    if implied.is_infallible() {
        Some(implied)
    } else {
        Some(implied.tentative())
    }
}

/// Whether the condition cannot be true when all these columns are NULL.
pub(super) fn rejects_nulls(condition: &Expr, columns: &ColumnSet) -> bool {
    let condition = condition.without_tentative();
    let mut terms = condition.args.iter();
    match &condition.op {
        Op::And => terms.any(|term| rejects_nulls(term, columns)),
        Op::Or => terms.all(|term| rejects_nulls(term, columns)),
        Op::Not if condition.args[0].op == Op::IsNull => {
            let tested = &condition.args[0].args[0];
            becomes_null(tested, columns)
        }
        _ => becomes_null(condition, columns),
    }
}

/// Whether the expression is sure to be NULL when all these columns are.
fn becomes_null(expr: &Expr, columns: &ColumnSet) -> bool {
    let is_strict = match &expr.op {
        Op::Column(column) => return columns.contains(column),
        Op::Compare(comparison) => *comparison != Comparison::NotDistinct,
        Op::Cast | Op::TryCast | Op::Not | Op::In(_) => true,
        Op::Call(function) => STRICT_FUNCTIONS.contains(&function.name.as_str()),
        _ => false,
    };
    let mut typed_args = expr.args.iter().filter(|arg| arg.ty != Type::Null);
    is_strict && typed_args.any(|arg| becomes_null(arg, columns))
}
