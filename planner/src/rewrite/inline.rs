//! Decides which shared plans are stored, and which are computed again wherever they are used.
//!
//! The binder shares every `WITH` query. Storing one costs memory, and keeps its readers' filters from reaching its
//! scans. So it is put in its readers' places if it has just one reader, or if it only scans, filters and computes.

use crate::column::Column;
use crate::expr::Expr;
use crate::plan::{Node, Plan, Query};

/// A plan of more operators than this is never copied, so that chains of copies cannot grow without bound.
const LARGEST_COPY: usize = 12;

pub(super) fn inline_shared_plans(query: &mut Query) {
    let reader_counts = count_readers(query);
    // A shared plan reads only earlier ones, whose fate is known by the time that it is reached.
    let mut fates = Vec::new();
    for (shared, readers) in query.shared.iter_mut().zip(reader_counts) {
        let plan = std::mem::take(&mut shared.plan);
        if readers == 0 {
            fates.push(Fate::NotInlined);
            continue;
        }
        let plan = inline(plan, &mut fates);
        let columns = shared.columns.clone();
        if readers == 1 {
            fates.push(Fate::Moved { plan, columns });
        } else if !shared.pinned && is_cheap_to_repeat(&plan) {
            fates.push(Fate::Copied { plan, columns });
        } else {
            shared.plan = plan;
            fates.push(Fate::NotInlined);
        }
    }
    query.plan = inline(std::mem::take(&mut query.plan), &mut fates);
}

/// What becomes of a shared plan.
enum Fate {
    /// It is stored, or nothing reads it.
    NotInlined,
    /// It goes to its only reader.
    Moved { plan: Plan, columns: Vec<Column> },
    /// Each reader gets a copy.
    Copied { plan: Plan, columns: Vec<Column> },
}

/// How many places read each shared plan. A read inside a plan that is never read itself does not count.
fn count_readers(query: &Query) -> Vec<usize> {
    let mut counts = vec![0; query.shared.len()];
    add_reads(&query.plan, &mut counts);
    for (index, shared) in query.shared.iter().enumerate().rev() {
        if counts[index] > 0 {
            add_reads(&shared.plan, &mut counts);
        }
    }
    counts
}

fn add_reads(plan: &Plan, counts: &mut [usize]) {
    plan.visit(&mut |node| {
        if let Some((index, _)) = node.as_shared_read() {
            counts[index] += 1;
        }
    });
}

fn is_cheap_to_repeat(plan: &Plan) -> bool {
    let mut operators = 0;
    plan.visit(&mut |_| operators += 1);
    operators <= LARGEST_COPY && !plan.contains(&must_run_once)
}

/// Whether an operator is costly, or would give each reader different rows.
fn must_run_once(node: &Node) -> bool {
    let is_cheap = matches!(
        node,
        Node::Read { .. } | Node::Filter(_) | Node::Compute(_) | Node::Union { .. }
    );
    !is_cheap || node.exprs().into_iter().any(Expr::is_volatile)
}

/// Replaces each read of an inlined plan with that plan, and a `Compute` that gives its columns the reader's identities.
fn inline(plan: Plan, fates: &mut [Fate]) -> Plan {
    plan.transform_up(&mut |plan| {
        let Some((index, read_columns)) = plan.node.as_shared_read() else {
            return plan;
        };
        let (body, body_columns) = match &mut fates[index] {
            Fate::NotInlined => return plan,
            Fate::Moved { plan, columns } => (std::mem::take(plan), columns.clone()),
            Fate::Copied { plan, columns } => plan.duplicate(columns),
        };
        let mut definitions = Vec::new();
        for (position, column) in read_columns {
            definitions.push((column.clone(), Expr::from(&body_columns[*position])));
        }
        body.compute(definitions)
    })
}
