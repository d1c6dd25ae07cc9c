//! The relational operators. A [`Node`] is one operator without its inputs; each variant says what rows it gives.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::aggregate::Grouping;
use super::definitions::firsts;
use super::join_kind::JoinKind;
use super::window::Window;
use crate::column::Column;
use crate::expr::{Expr, SortKey};
use crate::table::Table;
use crate::value::Value;

/// An operator. Unless its variant says otherwise, it has one input.
#[derive(Clone, Debug)]
pub enum Node {
    /// A source's rows. It has no input.
    Read {
        /// Where the rows come from.
        source: Source,
        /// The columns that are read, each with its position in the source.
        columns: Vec<(usize, Column)>,
    },
    /// Literal rows. It has no input.
    Values {
        /// The columns of the result.
        columns: Vec<Column>,
        /// Each row has a value for each column.
        rows: Vec<Vec<Value>>,
    },
    /// The input's rows for which every condition is true.
    Filter(Vec<Expr>),
    /// The input's columns and these, each computed from the input's alone.
    Compute(Vec<(Column, Expr)>),
    /// Each input row once for each position in its longest list, with the lists' elements there.
    Unnest(Vec<(Column, Expr)>),
    /// Each input row once for each variant. Grouping sets are made so.
    Expand {
        /// The columns that are added.
        columns: Vec<Column>,
        /// Each variant has a value for each added column.
        variants: Vec<Vec<Expr>>,
    },
    /// Joins two inputs, and gives the columns of the sides that the kind keeps.
    Join {
        /// What becomes of rows with and without a match.
        kind: JoinKind,
        /// Two rows match if all of these are true.
        conditions: Vec<Expr>,
    },
    /// The keys and the aggregates.
    Aggregate(Grouping),
    /// The input's columns and the functions' results.
    Window(Window),
    /// The input's rows in this order.
    Sort(Vec<SortKey>),
    /// `DISTRIBUTE BY` and `SORT BY`.
    Distribute {
        /// Rows with equal keys go to one reducer.
        keys: Vec<Expr>,
        /// The order of each reducer's rows.
        order: Vec<SortKey>,
    },
    /// A run of the input's rows.
    Limit(Limit),
    /// The stream's columns alone.
    Stream(Stream),
    /// The rows of any number of inputs, as by `UNION ALL`.
    Union {
        /// The columns of the result.
        columns: Vec<Column>,
        /// For each input, its counterparts of `columns`.
        sources: Vec<Vec<Column>>,
    },
    /// Like a `Union` of two inputs, but the second is run again and again, until it gives no rows.
    Recursion {
        /// By this number the second input reads earlier rounds, through [`Source::Rounds`].
        id: usize,
        /// The columns of the result.
        columns: Vec<Column>,
        /// For each input, its counterparts of `columns`.
        sources: Vec<Vec<Column>>,
    },
}

/// What a [`Node::Read`] reads.
#[derive(Clone, Debug)]
pub enum Source {
    /// A table, or files.
    Table(Arc<Table>),
    /// The stored result of a shared plan.
    Shared {
        /// Its position in [`Query::shared`](crate::Query::shared).
        index: usize,
        /// Kept here so that a plan can be estimated without its query.
        estimated_rows: f64,
    },
    /// What an enclosing recursion has given.
    Rounds {
        /// The id of the [`Node::Recursion`].
        id: usize,
        /// Whether the rows of every round so far are read, or only those of the last.
        all: bool,
    },
}

/// Hive's `TRANSFORM`: a program that reads and writes lines of text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stream {
    /// The command line that starts the program.
    pub command: String,
    /// The fields of each line that it is given.
    pub inputs: Vec<Expr>,
    /// The fields of each line that it writes.
    pub columns: Vec<Column>,
}

/// `LIMIT` and `OFFSET`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limit {
    /// The rows to skip.
    pub offset: usize,
    /// The rows to give after those, if not all.
    pub count: Option<usize>,
}

impl Limit {
    /// How many leading rows decide the result.
    pub fn reach(self) -> Option<usize> {
        let count = self.count?;
        Some(count.saturating_add(self.offset))
    }
}

impl Node {
    /// The expressions that the operator evaluates on its inputs.
    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Node::Filter(conditions) | Node::Join { conditions, .. } => conditions.iter().collect(),
            Node::Stream(stream) => stream.inputs.iter().collect(),
            Node::Compute(definitions) | Node::Unnest(definitions) => {
                definitions.iter().map(|(_, expr)| expr).collect()
            }
            Node::Expand { variants, .. } => variants.iter().flatten().collect(),
            Node::Aggregate(grouping) => grouping.exprs(),
            Node::Window(window) => window.exprs(),
            Node::Sort(keys) => keys.iter().map(|key| &key.expr).collect(),
            Node::Distribute { keys, order } => {
                let order = order.iter().map(|key| &key.expr);
                keys.iter().chain(order).collect()
            }
            Node::Read { .. }
            | Node::Values { .. }
            | Node::Limit(_)
            | Node::Union { .. }
            | Node::Recursion { .. } => vec![],
        }
    }

    /// The operator's expressions, to be changed in place.
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Node::Filter(conditions) | Node::Join { conditions, .. } => {
                conditions.iter_mut().collect()
            }
            Node::Stream(stream) => stream.inputs.iter_mut().collect(),
            Node::Compute(definitions) | Node::Unnest(definitions) => {
                definitions.iter_mut().map(|(_, expr)| expr).collect()
            }
            Node::Expand { variants, .. } => variants.iter_mut().flatten().collect(),
            Node::Aggregate(grouping) => grouping.exprs_mut(),
            Node::Window(window) => window.exprs_mut(),
            Node::Sort(keys) => keys.iter_mut().map(|key| &mut key.expr).collect(),
            Node::Distribute { keys, order } => {
                let order = order.iter_mut().map(|key| &mut key.expr);
                keys.iter_mut().chain(order).collect()
            }
            Node::Read { .. }
            | Node::Values { .. }
            | Node::Limit(_)
            | Node::Union { .. }
            | Node::Recursion { .. } => vec![],
        }
    }

    /// The columns that this operator makes.
    pub fn defined(&self) -> Vec<Column> {
        match self {
            Node::Read { columns, .. } => {
                columns.iter().map(|(_, column)| column.clone()).collect()
            }
            Node::Values { columns, .. }
            | Node::Expand { columns, .. }
            | Node::Union { columns, .. }
            | Node::Recursion { columns, .. } => columns.clone(),
            Node::Stream(stream) => stream.columns.clone(),
            Node::Compute(definitions) | Node::Unnest(definitions) => firsts(definitions).collect(),
            Node::Join { kind, .. } => match kind {
                JoinKind::Mark(mark) => vec![mark.clone()],
                _ => vec![],
            },
            Node::Aggregate(grouping) => grouping.columns(),
            Node::Window(window) => firsts(&window.calls).collect(),
            Node::Filter(_) | Node::Sort(_) | Node::Distribute { .. } | Node::Limit(_) => vec![],
        }
    }

    /// The columns that this operator holds outside its expressions: those that it makes, and a union's sources.
    pub(crate) fn named_mut(&mut self) -> Vec<&mut Column> {
        match self {
            Node::Read { columns, .. } => columns.iter_mut().map(|(_, column)| column).collect(),
            Node::Values { columns, .. } | Node::Expand { columns, .. } => {
                columns.iter_mut().collect()
            }
            Node::Stream(stream) => stream.columns.iter_mut().collect(),
            Node::Union { columns, sources }
            | Node::Recursion {
                columns, sources, ..
            } => {
                let sources = sources.iter_mut().flatten();
                columns.iter_mut().chain(sources).collect()
            }
            Node::Compute(definitions) | Node::Unnest(definitions) => defined_mut(definitions),
            Node::Join { kind, .. } => match kind {
                JoinKind::Mark(mark) => vec![mark],
                _ => vec![],
            },
            Node::Aggregate(grouping) => {
                let mut columns = defined_mut(&mut grouping.keys);
                columns.extend(defined_mut(&mut grouping.aggregates));
                columns
            }
            Node::Window(window) => defined_mut(&mut window.calls),
            Node::Filter(_) | Node::Sort(_) | Node::Distribute { .. } | Node::Limit(_) => vec![],
        }
    }

    /// The index of the shared plan that this operator reads, and the columns that it reads of it.
    pub(crate) fn as_shared_read(&self) -> Option<(usize, &[(usize, Column)])> {
        match self {
            Node::Read {
                source: Source::Shared { index, .. },
                columns,
            } => Some((*index, columns)),
            _ => None,
        }
    }

    /// The id of the recursion whose earlier rounds this operator reads.
    pub(crate) fn recursion_read(&self) -> Option<usize> {
        match self {
            Node::Read {
                source: Source::Rounds { id, .. },
                ..
            } => Some(*id),
            _ => None,
        }
    }

    /// The conditions, if this is an inner join. A cross join is one with none.
    pub(crate) fn inner_join_conditions(&self) -> Option<&[Expr]> {
        match self {
            Node::Join {
                kind: JoinKind::Inner,
                conditions,
            } => Some(conditions),
            _ => None,
        }
    }
}

fn defined_mut<T>(definitions: &mut [(Column, T)]) -> Vec<&mut Column> {
    definitions.iter_mut().map(|(column, _)| column).collect()
}
