//! How many pairs of rows a join finds.
//!
//! If the key has `n` different values, a left row and a right row match with a chance of `1 / n`. So 6,000,000 order
//! lines joined with 1,500,000 orders, on a key with 1,500,000 values, give 6,000,000 pairs. The work is to guess `n`.

use super::selectivity::distinct_values;
use crate::expr::{ColumnSet, Expr};
use crate::join_keys::{KeySides, join_key};

/// The share of pairs that a condition other than a key is taken to keep.
const OTHER_CONDITION_SELECTIVITY: f64 = 0.5;

/// The pairs that meet the conditions, given the rows of the two inputs.
pub(crate) fn join_rows<'a>(
    left_rows: f64,
    right_rows: f64,
    right_columns: &ColumnSet,
    conditions: impl IntoIterator<Item = &'a Expr>,
) -> f64 {
    let mut keys = Vec::new();
    let mut selectivity = 1.0;
    for condition in conditions {
        match join_key(condition, right_columns) {
            Some(key) => keys.push(key),
            None => selectivity *= OTHER_CONDITION_SELECTIVITY,
        }
    }
    let combinations = key_combinations(&keys, left_rows, right_rows);
    let pairs = left_rows * right_rows / combinations.max(1.0);
    (pairs * selectivity).max(1.0)
}

/// The different values that the keys have together.
///
/// Usually they are the primary key of the smaller table, and so have no more values than that table has rows.
fn key_combinations(keys: &[KeySides], left_rows: f64, right_rows: f64) -> f64 {
    let left_table = table_rows(keys.iter().map(|key| key.left), left_rows);
    let right_table = table_rows(keys.iter().map(|key| key.right), right_rows);
    let smaller_table = left_table.min(right_table);

    let mut product = 1.0;
    let mut most_plausible = smaller_table;
    for key in keys {
        let values = key_values(*key, smaller_table);
        product *= values;
        most_plausible = most_plausible.max(values);
    }
    product.min(most_plausible)
}

/// The different values of one key. Each value of the side with fewer is taken to occur on the other side.
fn key_values(key: KeySides, smaller_table: f64) -> f64 {
    match (distinct_values(key.left), distinct_values(key.right)) {
        (Some(left), Some(right)) => {
            let fewer = left.min(right);
            let more = left.max(right);
            more.min(smaller_table).max(fewer)
        }
        (Some(known), None) | (None, Some(known)) => known,
        (None, None) => smaller_table,
    }
}

/// The rows, before any filter, of the largest table that one side's keys come from.
fn table_rows<'a>(keys: impl Iterator<Item = &'a Expr>, input_rows: f64) -> f64 {
    let mut largest: f64 = 1.0;
    for key in keys {
        let known = key
            .as_column()
            .and_then(|column| column.statistics().table_rows);
        largest = largest.max(known.unwrap_or(input_rows));
    }
    largest
}
