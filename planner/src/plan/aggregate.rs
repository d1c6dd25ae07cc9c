//! Aggregation: a [`Grouping`] has keys and calls of aggregate functions.
//!
//! An [`Aggregate`] can be cut in two. The first half makes a partial state from some of a group's rows (for `avg`, a
//! sum and a count), and the second merges such states into the result. That is how a combiner shrinks a shuffle.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use super::definitions::firsts;
use crate::column::Column;
use crate::expr::{Expr, SortKey};
use crate::function::Function;
use crate::names::comma_separated;
use crate::types::Type;

/// One row for each different combination of the keys. With no keys, one row even if there is no input.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Grouping {
    /// What the rows are grouped by, each with the column that holds it in the result.
    pub keys: Vec<(Column, Expr)>,
    /// What is computed for each group, each with its column.
    pub aggregates: Vec<(Column, Aggregate)>,
}

/// A call such as `sum(DISTINCT sal) FILTER (deptno = 10)`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Aggregate {
    /// The overload that is called.
    pub function: Function,
    /// The arguments. `count(*)` has none.
    pub args: Vec<Expr>,
    /// The type of the final result.
    pub ty: Type,
    /// Whether rows with equal arguments count once.
    pub distinct: bool,
    /// The condition that a row must meet to count.
    pub filter: Option<Expr>,
    /// The order in which the function must see the rows.
    pub order: Vec<SortKey>,
    /// Whether the function has partial states that can be merged.
    pub combines: bool,
    /// A column of partial states to merge, in place of evaluating `args` and `filter`.
    pub merges: Option<Expr>,
    /// Whether the result is left as a partial state.
    pub partial: bool,
}

impl Grouping {
    /// The expressions that are evaluated on the input.
    pub fn exprs(&self) -> Vec<&Expr> {
        let mut exprs: Vec<&Expr> = self.keys.iter().map(|(_, key)| key).collect();
        for (_, aggregate) in &self.aggregates {
            exprs.extend(aggregate.exprs());
        }
        exprs
    }

    pub(crate) fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let mut exprs: Vec<&mut Expr> = self.keys.iter_mut().map(|(_, key)| key).collect();
        for (_, aggregate) in &mut self.aggregates {
            exprs.extend(aggregate.exprs_mut());
        }
        exprs
    }

    /// The result's columns: the keys, then the aggregates.
    pub fn columns(&self) -> Vec<Column> {
        firsts(&self.keys).chain(firsts(&self.aggregates)).collect()
    }

    /// The aggregates without their columns.
    pub(crate) fn calls(&self) -> impl Iterator<Item = &Aggregate> {
        self.aggregates.iter().map(|(_, call)| call)
    }
}

impl Aggregate {
    /// A plain call, over all the rows of a group in any order.
    pub fn new(function: Function, args: Vec<Expr>, ty: Type, combines: bool) -> Aggregate {
        Aggregate {
            function,
            args,
            ty,
            distinct: false,
            filter: None,
            order: vec![],
            combines,
            merges: None,
            partial: false,
        }
    }

    /// The expressions that are evaluated on the input.
    pub fn exprs(&self) -> Vec<&Expr> {
        if let Some(states) = &self.merges {
            return vec![states];
        }
        let mut exprs: Vec<&Expr> = self.args.iter().collect();
        exprs.extend(&self.filter);
        exprs.extend(self.order.iter().map(|key| &key.expr));
        exprs
    }

    /// Every expression that the call holds, evaluated or not.
    pub(crate) fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let mut exprs: Vec<&mut Expr> = self.args.iter_mut().collect();
        exprs.extend(&mut self.filter);
        exprs.extend(self.order.iter_mut().map(|key| &mut key.expr));
        exprs.extend(&mut self.merges);
        exprs
    }

    /// Whether a combiner can work out part of this aggregate from part of the rows.
    pub fn splits(&self) -> bool {
        self.combines && !self.distinct && self.order.is_empty()
    }

    /// Cuts an aggregate that [`splits`](Aggregate::splits) in two: the first half with the column in which it leaves
    /// its states, and the second half, which reads that column.
    pub(crate) fn split(self) -> ((Column, Aggregate), Aggregate) {
        let states = Column::new(self.to_string(), self.ty.clone());
        let merging = Aggregate {
            merges: Some(Expr::from(&states)),
            ..self.clone()
        };
        let partial = Aggregate {
            partial: true,
            ..self
        };
        ((states, partial), merging)
    }

    /// Makes the aggregate count only rows that also meet this condition.
    pub(crate) fn restrict(&mut self, condition: Expr) {
        let mut conditions = vec![condition];
        conditions.extend(self.filter.take());
        self.filter = Some(Expr::all(conditions));
    }
}

impl Display for Aggregate {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}(", self.function.name)?;
        if self.distinct {
            f.write_str("DISTINCT ")?;
        }
        if self.args.is_empty() {
            f.write_str("*")?;
        } else {
            f.write_str(&comma_separated(&self.args))?;
        }
        if !self.order.is_empty() {
            write!(f, " ORDER BY {}", comma_separated(&self.order))?;
        }
        f.write_str(")")?;
        if let Some(filter) = &self.filter {
            write!(f, " FILTER ({filter})")?;
        }
        Ok(())
    }
}
