//! Helpers for lists of columns and of definitions. A definition is a pair: a column, and what gives its values.

use crate::column::Column;
use crate::expr::{ColumnSet, Comparison, Expr};

/// The columns that these definitions define.
pub(crate) fn firsts<T>(definitions: &[(Column, T)]) -> impl Iterator<Item = Column> {
    definitions.iter().map(|(column, _)| column.clone())
}

/// Defines each of `targets` as a copy of the matching one of `sources`.
pub(crate) fn copies(targets: &[Column], sources: &[Column]) -> Vec<(Column, Expr)> {
    let values = sources.iter().map(Expr::from);
    targets.iter().cloned().zip(values).collect()
}

/// Keys that group by these columns and keep their identities.
pub(crate) fn plain_keys<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Vec<(Column, Expr)> {
    let mut seen = ColumnSet::new();
    let mut keys = Vec::new();
    for column in columns {
        if seen.insert(column.clone()) {
            keys.push((column.clone(), Expr::from(column)));
        }
    }
    keys
}

/// Conditions that hold when the columns match pairwise, NULLs included.
pub(crate) fn not_distinct(left: &[Column], right: &[Column]) -> Vec<Expr> {
    let pairs = left.iter().zip(right);
    pairs
        .map(|(left, right)| Expr::from(left).compare(Comparison::NotDistinct, Expr::from(right)))
        .collect()
}
