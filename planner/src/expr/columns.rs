//! Expressions and columns: which columns an expression uses, putting others in their places, and making a column to
//! hold an expression's values.

use std::collections::{BTreeMap, BTreeSet};

use super::tree::{Expr, Op};
use crate::column::{Column, Statistics};
use crate::types::Type;

/// Columns, in the order in which they were made.
pub type ColumnSet = BTreeSet<Column>;

/// For some columns, the expression to put in the place of each.
pub type Substitution = BTreeMap<Column, Expr>;

/// The substitution that puts each column of `to` in the place of the matching column of `from`.
pub fn renaming<'a>(
    from: impl IntoIterator<Item = &'a Column>,
    to: impl IntoIterator<Item = &'a Column>,
) -> Substitution {
    let pairs = from.into_iter().zip(to);
    pairs
        .map(|(old, new)| (old.clone(), Expr::from(new)))
        .collect()
}

/// The columns that any of the expressions uses.
pub fn columns_of<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> ColumnSet {
    let mut columns = ColumnSet::new();
    for expr in exprs {
        expr.add_columns_to(&mut columns);
    }
    columns
}

impl Expr {
    /// The columns that a row must have for this to be evaluated on it.
    pub fn columns(&self) -> ColumnSet {
        columns_of([self])
    }

    /// Adds [`Expr::columns`] to a set.
    pub fn add_columns_to(&self, columns: &mut ColumnSet) {
        for arg in &self.args {
            arg.add_columns_to(columns);
        }
        match &self.op {
            Op::Column(column) => {
                columns.insert(column.clone());
            }
            // A lambda's parameters come from the list, not from the row.
            Op::Each { element, position } => {
                columns.remove(element);
                columns.remove(position);
            }
            _ => {}
        }
    }

    /// Whether these columns are enough to evaluate this.
    pub fn uses_only(&self, columns: &ColumnSet) -> bool {
        self.columns().is_subset(columns)
    }

    /// Whether one of these columns occurs in this.
    pub fn uses_any(&self, columns: &ColumnSet) -> bool {
        self.contains(&|part| matches!(&part.op, Op::Column(column) if columns.contains(column)))
    }

    /// Replaces each column that the substitution names.
    pub fn substitute(&mut self, substitution: &Substitution) {
        self.replace(&mut |part| {
            let column = part.as_column()?;
            substitution.get(column).cloned()
        });
    }

    /// The expression after [`Expr::substitute`].
    pub fn substituted(mut self, substitution: &Substitution) -> Expr {
        self.substitute(substitution);
        self
    }

    /// A new column that can hold this expression's values, and keeps what is known of them.
    pub fn to_column(&self, name: impl Into<String>) -> Column {
        let statistics = match self.as_column() {
            Some(source) => *source.statistics(),
            None => Statistics::default(),
        };
        let doubt = self.doubtful().and_then(Column::doubt);
        Column::described(name, self.ty.clone(), doubt.map(str::to_owned), statistics)
    }

    /// Puts a new column in the expression's place, and returns the definition that must be computed for it.
    pub(crate) fn replace_with_column(&mut self) -> (Column, Expr) {
        let column = self.to_column(self.to_string());
        let value = std::mem::replace(self, Expr::from(&column));
        (column, value)
    }

    /// The [doubtful](Column::doubt) column whose values this expression hands on unchanged.
    pub fn doubtful(&self) -> Option<&Column> {
        match &self.op {
            Op::Column(column) if column.doubt().is_some() => Some(column),
            Op::Case | Op::Coalesce if self.ty == Type::Text => {
                self.args.iter().find_map(Expr::doubtful)
            }
            _ => None,
        }
    }
}
