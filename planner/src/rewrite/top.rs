//! Finds rankings of which only the first few rows are kept, so that a combiner can drop the rest early.

use crate::expr::Comparison;
use crate::plan::{Node, Plan, Top, Window};
use crate::{Expr, Value};

pub fn bound_rankings(plan: Plan) -> Plan {
    plan.transform_up(&mut |mut plan| {
        if let (Node::Filter(terms), [input]) = (&plan.node, plan.inputs.as_mut_slice())
            && let Node::Window(window) = &mut input.node
        {
            window.only_top = top(window, terms);
        }
        plan
    })
}

fn top(window: &Window, terms: &[Expr]) -> Option<Top> {
    // Any other function would need the rows that are dropped.
    let is_row_number = |call: &crate::plan::WindowCall| call.call.function.name == "row_number";
    if !window
        .calls
        .iter()
        .all(|(_, call)| is_row_number(call) || call.call.function.name == "rank")
    {
        return None;
    }
    terms.iter().find_map(|term| {
        let (column, comparison, &Value::Integer(bound)) = term.as_column_test()? else {
            return None;
        };
        window.calls.iter().find(|(ranking, _)| ranking == column)?;
        let rows = match comparison {
            Comparison::Equal | Comparison::LessOrEqual => bound,
            Comparison::Less => bound.saturating_sub(1),
            _ => return None,
        };
        let with_ties = !window.calls.iter().all(|(_, call)| is_row_number(call));
        Some(Top {
            rows: rows.max(1).try_into().ok()?,
            with_ties,
        })
    })
}
