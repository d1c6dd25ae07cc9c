//! Parses a text file once, however many times the query reads it.
//!
//! Parsing is most of the cost of a text scan, whichever columns it takes. So in `FROM 'emp.csv' e JOIN 'emp.csv' m`,
//! one scan reads the columns of both sides and stores them, and both sides read what it stored.
//!
//! A scan that takes a column from the files' paths stays apart. A filter or a join on `day` lets it skip every file
//! outside some `day=...` folders, and a shared scan, which knows neither, would open them all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::column::Column;
use crate::plan::{Node, Plan, Query, Shared, Source};
use crate::table::Table;

pub(super) fn share_text_scans(query: &mut Query) {
    let repeated = repeated_scans(query);
    for plan in query.plans_mut() {
        plan.visit_mut(&mut |node| redirect(node, &repeated));
    }
    // A shared plan may read only earlier ones, so the scans go first.
    let scans = repeated.into_iter().map(Scans::into_shared);
    query.shared.splice(0..0, scans);
}

/// The shareable scans of one table.
struct Scans {
    table: Arc<Table>,
    count: usize,
    /// The positions of the columns that any of them reads.
    positions: BTreeSet<usize>,
}

impl Scans {
    /// One scan that serves them all.
    fn into_shared(self) -> Shared {
        let columns: Vec<Column> = self.table.columns.iter().map(Column::twin).collect();
        let read = self
            .positions
            .iter()
            .map(|&position| (position, columns[position].clone()));
        let scan = Node::Read {
            source: Source::Table(self.table),
            columns: read.collect(),
        };
        Shared {
            plan: Plan::from(scan),
            columns,
            pinned: true,
        }
    }
}

fn is_shareable(table: &Table, columns: &[(usize, Column)]) -> bool {
    let is_from_path = |(position, _): &(usize, Column)| table.columns[*position].is_from_path();
    table.row_oriented && !columns.iter().any(is_from_path)
}

/// The tables that have more than one shareable scan.
fn repeated_scans(query: &Query) -> Vec<Scans> {
    let mut by_table: BTreeMap<usize, Scans> = BTreeMap::new();
    for plan in query.plans() {
        plan.visit(&mut |node| {
            if let Node::Read { source, columns } = node
                && let Source::Table(table) = source
                && is_shareable(table, columns)
            {
                let scans = by_table.entry(table.id).or_insert_with(|| Scans {
                    table: table.clone(),
                    count: 0,
                    positions: BTreeSet::new(),
                });
                scans.count += 1;
                scans
                    .positions
                    .extend(columns.iter().map(|(position, _)| *position));
            }
        });
    }
    by_table
        .into_values()
        .filter(|scans| scans.count > 1)
        .collect()
}

/// Points a read at the place that its source will have once the repeated scans lead the query's shared plans.
fn redirect(node: &mut Node, repeated: &[Scans]) {
    let Node::Read { source, columns } = node else {
        return;
    };
    match source {
        Source::Shared { index, .. } => *index += repeated.len(),
        Source::Table(table) if is_shareable(table, columns) => {
            if let Some(index) = repeated.iter().position(|scans| scans.table.id == table.id) {
                let estimated_rows = table.estimated_rows;
                *source = Source::Shared {
                    index,
                    estimated_rows,
                };
            }
        }
        Source::Table(_) | Source::Rounds { .. } => {}
    }
}
