//! Join keys that can fail, such as `a.code::INT = c.id`.
//!
//! A join computes its key for every row of a side, so it matters which rows that side has. In
//! `a JOIN b USING (k) JOIN c ON a.code::INT = c.id` the cast sees only the rows of `a` that have a partner in `b`, and
//! joining `a` with `c` first could make it fail. So the key is computed into a column right where the query has that
//! side. What is left is an equality of two columns, which may move anywhere.
//!
//! `FROM a, b, c WHERE ...` gives its joins no order. There each of the *tables* between the commas computes its own keys.

use std::collections::BTreeSet;

use crate::expr::{ColumnSet, Expr};
use crate::plan::Plan;

/// Takes from `terms` the equalities that can fail and that join tables of the cross join `product`. Has the tables
/// compute the sides that can fail, and returns the equalities over the new columns.
///
/// A side over several tables, such as `a.x + b.y`, is left as it is, for the join that brings them together.
pub(super) fn take_fallible_keys(product: &mut Plan, terms: &mut Vec<Expr>) -> Vec<Expr> {
    let is_candidate =
        |term: &Expr| term.is_equality() && !term.is_infallible() && !term.is_volatile();
    if !terms.iter().any(is_candidate) {
        return vec![];
    }
    let mut tables = Vec::new();
    collect_tables(product, &mut tables);
    let table_columns: Vec<ColumnSet> = tables.iter().map(|table| table.columns()).collect();

    let mut keys: Vec<Expr> = terms
        .extract_if(.., |term| {
            is_candidate(term) && joins_tables(term, &table_columns)
        })
        .collect();
    for side in keys.iter_mut().flat_map(|key| &mut key.args) {
        let owner = table_columns
            .iter()
            .position(|columns| side.uses_only(columns));
        if let Some(owner) = owner
            && !side.is_infallible()
        {
            let table = std::mem::take(tables[owner]);
            *tables[owner] = table.compute(vec![side.replace_with_column()]);
        }
    }
    keys
}

/// Finds the plans that a tree of cross joins pairs up.
fn collect_tables<'a>(plan: &'a mut Plan, tables: &mut Vec<&'a mut Plan>) {
    let is_cross_join = matches!(plan.node.inner_join_conditions(), Some([]));
    if !is_cross_join {
        tables.push(plan);
        return;
    }
    for input in &mut plan.inputs {
        collect_tables(input, tables);
    }
}

/// Whether each side of an equality uses some of the tables, and none that the other side uses.
fn joins_tables(equality: &Expr, table_columns: &[ColumnSet]) -> bool {
    let tables_of = |side: &Expr| -> BTreeSet<usize> {
        let tables = 0..table_columns.len();
        tables
            .filter(|table| side.uses_any(&table_columns[*table]))
            .collect()
    };
    let left = tables_of(&equality.args[0]);
    let right = tables_of(&equality.args[1]);
    !left.is_empty() && !right.is_empty() && left.is_disjoint(&right)
}
