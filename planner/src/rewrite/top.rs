//! Finds rankings of which only the first few rows are kept, so that a combiner can drop the rest early.
//!
//! With `QUALIFY row_number() OVER (PARTITION BY deptno ORDER BY sal) <= 3`, a row that has three better ones in its
//! own map task cannot be among the first three of its department. So each task need shuffle only three rows for each
//! department. The filter stays, and picks the final three.

use crate::expr::{Comparison, Expr};
use crate::plan::{Node, Plan, Top, Window, firsts};
use crate::value::Value;

pub(super) fn bound_rankings(plan: Plan) -> Plan {
    plan.transform_up(&mut |mut plan| {
        if let Node::Filter(terms) = &plan.node
            && let Node::Window(window) = &mut plan.inputs[0].node
        {
            window.only_top = top_kept(window, terms);
        }
        plan
    })
}

/// The rows of each partition that can pass the filter.
fn top_kept(window: &Window, terms: &[Expr]) -> Option<Top> {
    let mut with_ties = false;
    for (_, call) in &window.calls {
        match call.call.function.name.as_str() {
            "row_number" => {}
            "rank" => with_ties = true,
            // Any other function would need the rows that are dropped.
            _ => return None,
        }
    }
    let rows = terms.iter().find_map(|term| highest_rank(term, window))?;
    Some(Top { rows, with_ties })
}

/// The highest rank that passes a term such as `n <= 3`, where `n` is one of the window's results.
fn highest_rank(term: &Expr, window: &Window) -> Option<usize> {
    let (column, comparison, &Value::Integer(bound)) = term.as_column_test()? else {
        return None;
    };
    if !firsts(&window.calls).any(|ranking| ranking == *column) {
        return None;
    }
    let highest = match comparison {
        Comparison::Equal | Comparison::LessOrEqual => bound,
        Comparison::Less => bound.saturating_sub(1),
        _ => return None,
    };
    usize::try_from(highest.max(1)).ok()
}
