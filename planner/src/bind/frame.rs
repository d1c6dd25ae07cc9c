//! The state of one `SELECT` while its expressions are bound.
//!
//! A [`Frame`] has two roles. It holds the names that expressions can use: columns, [`Alias`]es and
//! windows. It also collects the parts of those expressions that cannot be computed from one row:
//! aggregates, and the [`Deferred`] operators of subqueries and window functions. Each such part is
//! replaced by a column, so `sum(x) + 1` is bound as `column + 1` and leaves `sum(x)` in the frame.

use std::collections::BTreeMap;

use sqlparser::ast;

use super::relation::{NamedColumn, Relation};
use crate::expr::{ColumnSet, columns_of};
use crate::plan::{Aggregate, Node, Plan, firsts};
use crate::{Column, Expr, Span};

/// What one `SELECT` offers to its expressions, and what they ask of it.
#[derive(Default)]
pub(super) struct Frame {
    /// The columns of the `FROM` clause.
    pub columns: Vec<NamedColumn>,
    /// The aliases of the select list, in order.
    pub aliases: Vec<Alias>,
    /// The `WINDOW` clause.
    pub windows: Vec<ast::NamedWindowDefinition>,
    /// The aggregates met so far, each with the column that stands for its result.
    pub aggregates: Vec<(Column, Aggregate)>,
    /// The calls of `grouping` met so far: the column that stands for each, and its arguments.
    pub grouping_calls: Vec<(Column, Vec<Expr>)>,
    /// The operators that are not yet in the plan. Each uses the results of earlier ones only.
    pub deferred: Vec<Deferred>,
    /// Where each column was last named, for the error if it turns out not to be grouped.
    pub last_uses: BTreeMap<Column, Span>,
}

/// `expr AS name` in a select list.
pub(super) struct Alias {
    /// The name after `AS`.
    pub name: String,
    /// How far the expression has come.
    pub state: AliasState,
}

/// An alias is bound when it is first used, which may be in `WHERE`, before its turn in the list.
pub(super) enum AliasState {
    /// Nothing has used it yet.
    Unbound(Box<ast::Expr>),
    /// Its own expression is being bound, and so cannot use it.
    Binding,
    /// Each further use gets a copy of this.
    Bound(Expr),
}

impl Alias {
    /// An alias that nothing has used yet.
    pub fn new(name: &str, expr: ast::Expr) -> Alias {
        Alias {
            name: name.to_owned(),
            state: AliasState::Unbound(Box::new(expr)),
        }
    }
}

/// An operator that joins the plan when a clause first needs one of its columns.
pub(super) struct Deferred {
    /// The operator, still without an input.
    pub node: Node,
    /// The right side, if `node` is a join.
    pub subquery: Option<Plan>,
    /// The columns that it adds to each row.
    pub provides: ColumnSet,
}

impl Deferred {
    /// An operator that waits for its input.
    pub fn new(node: Node, subquery: Option<Plan>) -> Deferred {
        let mut provides: ColumnSet = node.defined().into_iter().collect();
        if let Some(subquery) = &subquery {
            provides.extend(subquery.columns());
        }
        Deferred {
            node,
            subquery,
            provides,
        }
    }

    /// The columns that it reads, with those that a correlated subquery takes from outside.
    pub fn uses(&self) -> ColumnSet {
        let mut used = columns_of(self.node.exprs());
        if let Some(subquery) = &self.subquery {
            used.extend(subquery.outer_columns());
        }
        used
    }
}

/// All the columns that these operators add.
pub(super) fn provided_by<'a>(operators: impl IntoIterator<Item = &'a Deferred>) -> ColumnSet {
    let mut columns = ColumnSet::new();
    for operator in operators {
        columns.extend(operator.provides.iter().cloned());
    }
    columns
}

impl Frame {
    /// A frame in which the relation's columns can be named.
    pub fn over(relation: &Relation) -> Frame {
        Frame {
            columns: relation.columns.clone(),
            ..Frame::default()
        }
    }

    /// The frame for a join's condition.
    pub fn over_both(left: &Relation, right: &Relation) -> Frame {
        let mut frame = Frame::over(left);
        frame.columns.extend(right.columns.iter().cloned());
        frame
    }

    /// The name that `FROM` gives a column, if the column comes from there.
    pub fn named(&self, column: &Column) -> Option<&NamedColumn> {
        self.columns.iter().find(|named| named.column == *column)
    }

    /// The columns that exist only once the rows are grouped.
    pub fn aggregate_columns(&self) -> ColumnSet {
        firsts(&self.aggregates)
            .chain(firsts(&self.grouping_calls))
            .collect()
    }

    /// The results of the window functions that are not yet in the plan.
    pub fn window_columns(&self) -> ColumnSet {
        let is_window = |deferred: &&Deferred| matches!(deferred.node, Node::Window(_));
        provided_by(self.deferred.iter().filter(is_window))
    }

    /// The results of all the operators that are not yet in the plan.
    pub fn deferred_columns(&self) -> ColumnSet {
        provided_by(&self.deferred)
    }

    /// `columns`, and all that the deferred operators need in order to make them.
    pub fn with_dependencies(&self, mut columns: ColumnSet) -> ColumnSet {
        // An operator uses only earlier ones, so one backward pass follows every chain.
        for deferred in self.deferred.iter().rev() {
            if !deferred.provides.is_disjoint(&columns) {
                columns.extend(deferred.uses());
            }
        }
        columns
    }

    /// Has the aggregate or deferred operator that makes a column show it under a new name.
    pub fn rename_result(&mut self, renamed: &Column) {
        let mut results: Vec<&mut Column> = vec![];
        for (column, _) in &mut self.aggregates {
            results.push(column);
        }
        for deferred in &mut self.deferred {
            results.extend(deferred.node.named_mut());
        }
        for column in results {
            // Columns are equal by identity, whatever their names.
            if column == renamed {
                *column = renamed.clone();
            }
        }
    }
}
