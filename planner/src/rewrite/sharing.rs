//! Decides what is computed once and stored, and what is computed again wherever it is used.

use std::collections::{BTreeMap, BTreeSet};

use crate::plan::{Node, Plan, Query, Shared, Source};
use crate::{Column, Expr};

/// A plan of more operators than this is never copied, so that chains of copies cannot grow without bound.
const LARGEST_COPY: usize = 12;

/// Puts a shared plan in its readers' places if it has just one, or is cheaper to repeat than to store.
pub fn inline_shared_plans(query: &mut Query) {
    let mut readers = vec![0; query.shared.len()];
    count_readers(&query.plan, &mut readers);
    for index in (0..query.shared.len()).rev() {
        if readers[index] > 0 {
            count_readers(&query.shared[index].plan, &mut readers);
        }
    }
    let mut inlined = vec![];
    for (shared, readers) in query.shared.iter_mut().zip(&readers) {
        let plan = std::mem::take(&mut shared.plan);
        if *readers == 0 {
            inlined.push(None);
            continue;
        }
        shared.plan = inline(plan, &mut inlined);
        let goes_inline = *readers == 1 || (!shared.pinned && is_cheap(&shared.plan));
        let columns = shared.columns.clone();
        inlined.push(goes_inline.then(|| Inlined {
            plan: std::mem::take(&mut shared.plan),
            columns,
            readers: *readers,
        }));
    }
    query.plan = inline(std::mem::take(&mut query.plan), &mut inlined);
}

fn count_readers(plan: &Plan, readers: &mut [usize]) {
    plan.visit(&mut |node| {
        if let Node::Read {
            source: Source::Shared { index, .. },
            ..
        } = node
        {
            readers[*index] += 1;
        }
    });
}

fn is_cheap(plan: &Plan) -> bool {
    let (mut operators, mut is_cheap) = (0, true);
    plan.visit(&mut |node| {
        operators += 1;
        is_cheap &= matches!(
            node,
            Node::Read { .. } | Node::Filter(_) | Node::Compute(_) | Node::Union { .. }
        ) && !node.exprs().iter().any(|expr| expr.is_volatile());
    });
    is_cheap && operators <= LARGEST_COPY
}

struct Inlined {
    plan: Plan,
    columns: Vec<Column>,
    readers: usize,
}

fn inline(plan: Plan, inlined: &mut [Option<Inlined>]) -> Plan {
    plan.transform_up(&mut |plan| {
        let Node::Read {
            source: Source::Shared { index, .. },
            columns,
        } = &plan.node
        else {
            return plan;
        };
        let (copy, inside) = match &mut inlined[*index] {
            Some(shared) if shared.readers == 1 => {
                (std::mem::take(&mut shared.plan), shared.columns.clone())
            }
            Some(shared) => shared.plan.duplicate(&shared.columns),
            None => return plan,
        };
        copy.compute(
            columns
                .iter()
                .map(|(at, column)| (column.clone(), Expr::from(&inside[*at])))
                .collect(),
        )
    })
}

fn is_shareable(table: &crate::catalog::Table, columns: &[(usize, Column)]) -> bool {
    let is_from_path = |(position, _): &(usize, Column)| table.columns[*position].is_from_path();
    table.row_oriented && !columns.iter().any(is_from_path)
}

/// Parses a text file once, however many times the query reads it.
pub fn share_text_scans(query: &mut Query) {
    let mut scans = BTreeMap::new();
    for plan in query.plans_mut() {
        plan.visit(&mut |node| {
            if let Node::Read {
                source: Source::Table(table),
                columns,
            } = node
                && is_shareable(table, columns)
            {
                let (_, uses, positions) =
                    scans
                        .entry(table.id)
                        .or_insert((table.clone(), 0, BTreeSet::new()));
                *uses += 1;
                positions.extend(columns.iter().map(|(at, _)| *at));
            }
        });
    }
    scans.retain(|_, (_, uses, _)| *uses > 1);
    let ids: Vec<usize> = scans.keys().copied().collect();
    for plan in query.plans_mut() {
        plan.visit_mut(&mut |node| match node {
            Node::Read {
                source: Source::Shared { index, .. },
                ..
            } => *index += ids.len(),
            Node::Read { source, columns } => {
                if let Source::Table(table) = source
                    && is_shareable(table, columns)
                    && let Ok(index) = ids.binary_search(&table.id)
                {
                    *source = Source::Shared {
                        index,
                        estimated_rows: table.estimated_rows,
                    };
                }
            }
            _ => {}
        });
    }
    let shared = scans.into_values().map(|(table, _, positions)| {
        let columns: Vec<Column> = table.columns.iter().map(Column::twin).collect();
        let read = positions
            .into_iter()
            .map(|at: usize| (at, columns[at].clone()))
            .collect();
        Shared {
            plan: Node::Read {
                source: Source::Table(table),
                columns: read,
            }
            .into(),
            columns,
            pinned: true,
        }
    });
    query.shared.splice(0..0, shared);
}
