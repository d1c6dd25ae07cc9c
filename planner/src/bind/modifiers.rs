//! What a call of an aggregate or a window function has beside its arguments, once bound.

use crate::Expr;
use crate::expr::SortKey;
use crate::plan::Bound;

/// The clauses in `f(DISTINCT x ORDER BY y IGNORE NULLS) FILTER (WHERE z) OVER (...)`.
#[derive(Clone, Default)]
pub(super) struct Modifiers {
    /// Whether each value counts once.
    pub distinct: bool,
    /// The condition that a row must meet to count.
    pub filter: Option<Expr>,
    /// The order in which the function sees the rows.
    pub order: Vec<SortKey>,
    /// Whether rows in which the first argument is NULL are skipped.
    pub ignore_nulls: bool,
    /// The window, if the call is of a window function.
    pub over: Option<Over>,
}

/// An `OVER` clause.
#[derive(Clone)]
pub(super) struct Over {
    /// `PARTITION BY`
    pub partition: Vec<Expr>,
    /// `ORDER BY`
    pub order: Vec<SortKey>,
    /// Where each row's frame starts and ends.
    pub frame: [Bound; 2],
}

impl Modifiers {
    /// Combines the modifiers of a formula's call with those of an aggregate inside the formula.
    ///
    /// A row must pass both filters. Where only one can apply, the inner one does.
    pub fn around(self, inner: Modifiers) -> Modifiers {
        let filter = match (self.filter, inner.filter) {
            (Some(outer), Some(inner)) => Some(Expr::all([outer, inner])),
            (outer, inner) => outer.or(inner),
        };
        let order = if inner.order.is_empty() {
            self.order
        } else {
            inner.order
        };
        Modifiers {
            distinct: self.distinct || inner.distinct,
            filter,
            order,
            ignore_nulls: self.ignore_nulls || inner.ignore_nulls,
            over: inner.over.or(self.over),
        }
    }
}
