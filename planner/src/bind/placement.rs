//! Where aggregates and window functions may not stand.
//!
//! A `SELECT` joins, filters, groups and then computes its window functions. A clause cannot use
//! what a later step makes. By the time that this is checked, a call has been replaced by its
//! column, so the check also finds one that is behind an alias or in a correlated subquery.

use super::binder::Binder;
use crate::expr::ColumnSet;
use crate::{Error, Result};

/// A part of a query that is evaluated too early for some calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// The arguments of a table function.
    From,
    /// A cell of `VALUES`.
    Values,
    /// `ON`
    JoinCondition,
    /// `WHERE`
    Where,
    /// `GROUP BY`
    GroupBy,
    /// The arguments, filter and order of an aggregate.
    Aggregate,
    /// `HAVING`
    Having,
    /// The arguments and keys of a window function.
    Window,
    /// The `ORDER BY` of a query that is no plain `SELECT`.
    OrderOfResult,
}

impl Place {
    /// The end of the sentence "an aggregate cannot be used ...".
    fn phrase(self) -> &'static str {
        match self {
            Place::From => "in FROM",
            Place::Values => "in VALUES",
            Place::JoinCondition => "in a join's condition",
            Place::Where => "in WHERE",
            Place::GroupBy => "in GROUP BY",
            Place::Aggregate => "inside an aggregate",
            Place::Having => "in HAVING",
            Place::Window => "inside another",
            Place::OrderOfResult => "to order a UNION",
        }
    }
}

impl Binder<'_> {
    /// Fails if any of `used` is, or depends on, an aggregate or a window function of this
    /// `SELECT`.
    pub(super) fn refuse_aggregates_and_windows(
        &self,
        used: &ColumnSet,
        place: Place,
    ) -> Result<()> {
        let frame = self.frame();
        let needed = frame.with_dependencies(used.clone());
        if needed.is_disjoint(&frame.aggregate_columns()) {
            return self.refuse_windows(used, place);
        }
        let error = Error::invalid(format!("an aggregate cannot be used {}", place.phrase()));
        if place == Place::Where {
            return Err(error.hint("filter groups with HAVING"));
        }
        Err(error)
    }

    /// Fails if any of `used` is, or depends on, a window function of this `SELECT`.
    pub(super) fn refuse_windows(&self, used: &ColumnSet, place: Place) -> Result<()> {
        let frame = self.frame();
        let needed = frame.with_dependencies(used.clone());
        if needed.is_disjoint(&frame.window_columns()) {
            return Ok(());
        }
        let message = format!("a window function cannot be used {}", place.phrase());
        Err(Error::invalid(message).hint("use QUALIFY or a subquery"))
    }
}
