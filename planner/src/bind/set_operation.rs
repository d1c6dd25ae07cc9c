//! `UNION`, `INTERSECT` and `EXCEPT`.
//!
//! Each operand is first made a [`Branch`], whose columns have the types that all operands share.
//! A union is then an operator of the plan. `INTERSECT` is a semi join on whole rows, and `EXCEPT`
//! an anti join.

use sqlparser::ast::{SetExpr, SetOperator, SetQuantifier, Spanned};

use super::binder::Binder;
use super::relation::{NamedColumn, Relation};
use crate::names::same;
use crate::plan::{JoinKind, Plan, not_distinct};
use crate::{Column, Error, Expr, Result, Type};

/// Bounds the time that planning takes for generated SQL.
const MAX_BRANCHES: usize = 20_000;

/// One operand of a set operation.
pub(super) struct Branch {
    /// Gives the rows.
    pub plan: Plan,
    /// The plan's column for each column of the result.
    pub columns: Vec<Column>,
}

impl Branch {
    /// The branch with one copy of each row.
    pub fn distinct(mut self) -> Branch {
        self.plan = self.plan.distinct(&self.columns);
        self
    }
}

/// Whether the operation has `ALL`.
pub(super) fn keeps_duplicates(quantifier: SetQuantifier) -> bool {
    match quantifier {
        SetQuantifier::All | SetQuantifier::AllByName => true,
        SetQuantifier::None
        | SetQuantifier::Distinct
        | SetQuantifier::ByName
        | SetQuantifier::DistinctByName => false,
    }
}

/// Whether the operands' columns correspond by name, and not by position.
pub(super) fn is_by_name(quantifier: SetQuantifier) -> bool {
    match quantifier {
        SetQuantifier::ByName | SetQuantifier::AllByName | SetQuantifier::DistinctByName => true,
        SetQuantifier::None | SetQuantifier::Distinct | SetQuantifier::All => false,
    }
}

impl Binder<'_> {
    /// Binds `left operator quantifier right`. The result's columns are named as the first
    /// operand's.
    pub(super) fn bind_set_operation(
        &mut self,
        left: &SetExpr,
        operator: SetOperator,
        quantifier: SetQuantifier,
        right: &SetExpr,
    ) -> Result<Relation> {
        let written = if operator == SetOperator::Union {
            union_operands(left, quantifier, right)?
        } else {
            vec![left, right]
        };
        let mut operands = vec![];
        for operand in &written {
            operands.push(self.bind_body(operand)?);
        }
        if is_by_name(quantifier) {
            operands = aligned_by_name(operands);
        }

        let mut columns = fresh_columns(&operands[0]);
        for (operand, written) in operands.iter().zip(written) {
            columns = widened(&columns, operand).map_err(|error| error.at(|| written.span()))?;
        }
        let mut branches = vec![];
        for operand in operands {
            branches.push(self.cast_branch(operand, &columns)?);
        }

        let kind = match operator {
            SetOperator::Union => return Ok(union(branches, quantifier, &columns)),
            SetOperator::Intersect => JoinKind::Semi,
            SetOperator::Except | SetOperator::Minus => JoinKind::Anti,
        };
        let right = branches.remove(1);
        let left = branches.remove(0);
        let mut names = vec![];
        for (result, column) in columns.iter().zip(&left.columns) {
            names.push(NamedColumn::new(result.name(), column.clone()));
        }
        Ok(Relation {
            plan: self.join_whole_rows(left, right, kind, quantifier),
            columns: names,
        })
    }

    /// Casts each of the operand's columns to the type of its counterpart in `targets`.
    pub(super) fn cast_branch(&self, operand: Relation, targets: &[Column]) -> Result<Branch> {
        let mut columns = operand.plan_columns();
        let mut casts = vec![];
        for (column, target) in columns.iter_mut().zip(targets) {
            if column.ty() != target.ty() {
                let cast = self.cast(Expr::from(&*column), target.ty())?;
                *column = cast.to_column(column.name());
                casts.push((column.clone(), cast));
            }
        }
        Ok(Branch {
            plan: operand.plan.compute(casts),
            columns,
        })
    }

    /// Keeps the left rows that the right side has (a semi join), or lacks (an anti join).
    ///
    /// With `ALL`, the copies of a row are numbered on each side, and the numbers must match too.
    /// Three copies `EXCEPT ALL` one copy thus leaves the second and the third.
    fn join_whole_rows(
        &self,
        mut left: Branch,
        mut right: Branch,
        kind: JoinKind,
        quantifier: SetQuantifier,
    ) -> Plan {
        if keeps_duplicates(quantifier) {
            left = self.number_copies(left);
            right = self.number_copies(right);
        } else {
            left = left.distinct();
        }
        let same_row = not_distinct(&left.columns, &right.columns);
        left.plan.join(right.plan, kind, same_row)
    }

    fn number_copies(&self, Branch { plan, mut columns }: Branch) -> Branch {
        let whole_row = columns.iter().map(Expr::from).collect();
        let (plan, copy_number) = plan.numbered(whole_row, vec![], self.catalog);
        columns.push(copy_number);
        Branch { plan, columns }
    }
}

/// The operands of a run of the same union, from left to right.
///
/// The parser nests `a UNION b UNION c` to the left. Undoing that in a loop gives one operator with
/// many inputs, and spares the stack.
fn union_operands<'a>(
    mut left: &'a SetExpr,
    quantifier: SetQuantifier,
    right: &'a SetExpr,
) -> Result<Vec<&'a SetExpr>> {
    let mut operands = vec![right];
    while let SetExpr::SetOperation {
        left: inner_left,
        op: SetOperator::Union,
        set_quantifier,
        right: inner_right,
    } = left
        && *set_quantifier == quantifier
    {
        operands.push(inner_right);
        left = inner_left;
    }
    operands.push(left);
    if operands.len() > MAX_BRANCHES {
        let message = format!("a UNION has more than {MAX_BRANCHES} branches");
        return Err(Error::invalid(message));
    }
    operands.reverse();
    Ok(operands)
}

fn union(branches: Vec<Branch>, quantifier: SetQuantifier, columns: &[Column]) -> Relation {
    let inputs = branches
        .into_iter()
        .map(|branch| (branch.plan, branch.columns))
        .collect();
    let mut plan = Plan::union(inputs, columns.to_vec());
    if !keeps_duplicates(quantifier) {
        plan = plan.distinct(columns);
    }
    Relation::new(plan, columns)
}

/// New columns with the names and types of the first operand's.
pub(super) fn fresh_columns(first: &Relation) -> Vec<Column> {
    first.shown_columns().iter().map(Column::twin).collect()
}

/// `columns`, with types that hold the operand's values too.
pub(super) fn widened(columns: &[Column], operand: &Relation) -> Result<Vec<Column>> {
    if operand.columns.len() != columns.len() {
        return Err(Error::invalid(format!(
            "this query gives {} columns, and the first gives {}",
            operand.columns.len(),
            columns.len()
        )));
    }
    columns
        .iter()
        .zip(&operand.columns)
        .map(|(column, other)| widened_column(column, &other.column))
        .collect()
}

fn widened_column(column: &Column, other: &Column) -> Result<Column> {
    let ty = match column.ty().common(other.ty()) {
        Some(common) => common,
        // Any value can be written as text.
        None if *column.ty() == Type::Text || *other.ty() == Type::Text => Type::Text,
        None => {
            return Err(Error::mistyped(format!(
                "column \"{column}\" is {} in one query and {} in another",
                column.ty(),
                other.ty()
            )));
        }
    };
    let doubt = column.doubt().or(other.doubt()).map(str::to_owned);
    let statistics = *column.statistics();
    Ok(Column::described(column.name(), ty, doubt, statistics))
}

/// Gives every operand the columns of all, in the order of their first appearance.
fn aligned_by_name(operands: Vec<Relation>) -> Vec<Relation> {
    let mut names: Vec<String> = vec![];
    for named in operands.iter().flat_map(|operand| &operand.columns) {
        if !names.iter().any(|name| same(name, &named.name)) {
            names.push(named.name.clone());
        }
    }
    operands
        .into_iter()
        .map(|operand| with_columns(operand, &names))
        .collect()
}

/// The operand with exactly these columns. Those that it lacks are NULL.
fn with_columns(mut operand: Relation, names: &[String]) -> Relation {
    operand.make_names_unique();
    let null = Column::new("NULL", Type::Null);
    let mut columns = vec![];
    for name in names {
        let found = operand.columns.iter().find(|named| same(&named.name, name));
        let column = found.map_or(&null, |named| &named.column);
        columns.push(NamedColumn::new(name, column.clone()));
    }
    Relation {
        plan: operand.plan.compute(vec![(null, Expr::null(Type::Null))]),
        columns,
    }
}
