//! Window functions. A [`Window`] has all the [`WindowCall`]s that share a `PARTITION BY` and an `ORDER BY`, so that
//! one shuffle and one sort serve them all. Each call has its own frame, between two [`Bound`]s.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use super::aggregate::Aggregate;
use crate::column::Column;
use crate::expr::{Expr, SortKey};

/// Functions that are computed over the same partitions, in the same order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Window {
    /// The `PARTITION BY` keys. With none, all the rows are one partition.
    pub partition: Vec<Expr>,
    /// The order of the rows in each partition.
    pub order: Vec<SortKey>,
    /// The functions, each with the column of its results.
    pub calls: Vec<(Column, WindowCall)>,
    /// Rows that do not rank this high in their partition are dropped above, so a combiner may drop them sooner.
    pub only_top: Option<Top>,
}

/// The first rows in some order.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Top {
    /// How many.
    pub rows: usize,
    /// Whether the rows that tie with the last one count too.
    pub with_ties: bool,
}

/// One function of a window.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WindowCall {
    /// The function and its arguments: an aggregate, or one such as `rank` that only a window has.
    pub call: Aggregate,
    /// Where each row's frame starts and ends.
    pub frame: [Bound; 2],
    /// Whether `lag`, `first_value` and their like pass over NULLs.
    pub ignore_nulls: bool,
}

/// One end of a frame. A negative count means before the current row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Bound {
    /// The first or last row of the partition.
    Unbounded,
    /// The first or last row that ties with the current one.
    Peers,
    /// So many rows after the current one.
    Rows(i64),
    /// So many groups of ties after the current one.
    Groups(i64),
    /// Where the sort key reaches this value.
    Value(Expr),
}

impl Window {
    /// The expressions that are evaluated on the input.
    pub fn exprs(&self) -> Vec<&Expr> {
        let mut exprs: Vec<&Expr> = self.partition.iter().collect();
        exprs.extend(self.order.iter().map(|key| &key.expr));
        for (_, call) in &self.calls {
            exprs.extend(call.exprs());
        }
        exprs
    }

    pub(crate) fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let mut exprs: Vec<&mut Expr> = self.partition.iter_mut().collect();
        exprs.extend(self.order.iter_mut().map(|key| &mut key.expr));
        for (_, call) in &mut self.calls {
            exprs.extend(call.exprs_mut());
        }
        exprs
    }
}

impl WindowCall {
    /// The expressions of the call and of its frame.
    pub(crate) fn exprs(&self) -> Vec<&Expr> {
        let mut exprs = self.call.exprs();
        for bound in &self.frame {
            if let Bound::Value(limit) = bound {
                exprs.push(limit);
            }
        }
        exprs
    }

    pub(crate) fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let mut exprs = self.call.exprs_mut();
        for bound in &mut self.frame {
            if let Bound::Value(limit) = bound {
                exprs.push(limit);
            }
        }
        exprs
    }
}

impl Display for WindowCall {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let name = &self.call.function.name;
        // Only `count` writes a star for its missing argument.
        if self.call.args.is_empty() && name != "count" {
            write!(f, "{name}()")?;
        } else {
            self.call.fmt(f)?;
        }
        if self.ignore_nulls {
            f.write_str(" IGNORE NULLS")?;
        }
        match &self.frame {
            // The default frame goes without saying.
            [Bound::Unbounded, Bound::Peers] => Ok(()),
            [start, end] => {
                let start = bound_text(start, "PRECEDING");
                let end = bound_text(end, "FOLLOWING");
                write!(f, " BETWEEN {start} AND {end}")
            }
        }
    }
}

fn bound_text(bound: &Bound, direction: &str) -> String {
    match bound {
        Bound::Unbounded => format!("UNBOUNDED {direction}"),
        Bound::Peers => "CURRENT ROW".to_owned(),
        Bound::Rows(count) => format!("{count:+} ROWS"),
        Bound::Groups(count) => format!("{count:+} GROUPS"),
        Bound::Value(limit) => limit.to_string(),
    }
}
