//! `UNION`, `INTERSECT` and `EXCEPT`.

use sqlparser::ast::{SetExpr, SetOperator, SetQuantifier, Spanned};

use super::Binder;
use super::scope::{Named, Relation};
use crate::names::same;
use crate::plan::{JoinKind, Plan, not_distinct};
use crate::{Column, Error, Expr, Result, Type};

const MAX_BRANCHES: usize = 20_000;

impl Binder<'_> {
    pub fn set_operation(&mut self, body: &SetExpr) -> Result<Relation> {
        let SetExpr::SetOperation {
            left,
            op,
            set_quantifier,
            right,
        } = body
        else {
            return self.body(body);
        };
        // A run of the same UNION is one operator with many inputs.
        let (mut first, mut rest) = (left.as_ref(), vec![right.as_ref()]);
        while let SetExpr::SetOperation {
            left,
            op: SetOperator::Union,
            set_quantifier: inner,
            right,
        } = first
            && *op == SetOperator::Union
            && inner == set_quantifier
        {
            first = left;
            rest.push(right);
        }
        if rest.len() >= MAX_BRANCHES {
            return Err(Error::invalid(format!(
                "a UNION has more than {MAX_BRANCHES} branches"
            )));
        }
        let written: Vec<&SetExpr> = [first].into_iter().chain(rest.into_iter().rev()).collect();
        let mut branches = written
            .iter()
            .map(|branch| self.body(branch))
            .collect::<Result<Vec<_>>>()?;
        use SetQuantifier::*;
        if matches!(set_quantifier, ByName | AllByName | DistinctByName) {
            branches = aligned_by_name(branches);
        }
        let mut columns: Vec<Column> = branches[0]
            .names
            .iter()
            .map(|named| named.column.twin().shown_as(&named.name))
            .collect();
        for (branch, written) in branches.iter().zip(written) {
            columns = widened(&columns, branch).map_err(|error| error.at(|| written.span()))?;
        }
        let branches = branches
            .into_iter()
            .map(|branch| self.converted(branch, &columns))
            .collect::<Result<_>>()?;
        let all = matches!(set_quantifier, All | AllByName);
        Ok(match op {
            SetOperator::Union if all => {
                Relation::of(Plan::union(branches, columns.clone()), &columns)
            }
            SetOperator::Union => Relation::of(
                Plan::union(branches, columns.clone()).distinct(&columns),
                &columns,
            ),
            SetOperator::Intersect => self.matched(branches, JoinKind::Semi, all, &columns),
            SetOperator::Except | SetOperator::Minus => {
                self.matched(branches, JoinKind::Anti, all, &columns)
            }
        })
    }

    /// The branch's plan and columns, with the types of `targets`.
    pub fn converted(&self, branch: Relation, targets: &[Column]) -> Result<(Plan, Vec<Column>)> {
        let (mut columns, mut casts) = (branch.columns(), vec![]);
        for (column, target) in columns
            .iter_mut()
            .zip(targets)
            .filter(|(column, target)| column.ty() != target.ty())
        {
            let cast = self.cast(Expr::from(&*column), target.ty())?;
            *column = cast.to_column(column.name());
            casts.push((column.clone(), cast));
        }
        Ok((branch.plan.compute(casts), columns))
    }

    /// With `ALL`, the nth copy of a row matches only the nth copy on the other side.
    fn matched(
        &self,
        branches: Vec<(Plan, Vec<Column>)>,
        kind: JoinKind,
        all: bool,
        targets: &[Column],
    ) -> Relation {
        let names = targets
            .iter()
            .zip(&branches[0].1)
            .map(|(target, column)| Named::new(target.name(), column.clone()));
        let names = names.collect();
        let mut sides = branches.into_iter().map(|(plan, mut columns)| {
            if !all {
                return (plan, columns);
            }
            let (plan, copy) = plan.numbered(
                columns.iter().map(Expr::from).collect(),
                vec![],
                self.catalog,
            );
            columns.push(copy);
            (plan, columns)
        });
        let (left, right) = (
            sides.next().unwrap_or_default(),
            sides.next().unwrap_or_default(),
        );
        let (left_plan, right_plan) = if all {
            (left.0, right.0)
        } else {
            (left.0.distinct(&left.1), right.0)
        };
        Relation {
            plan: left_plan.join(right_plan, kind, not_distinct(&left.1, &right.1)),
            names,
        }
    }
}

/// `columns`, widened to hold the branch's values too.
pub fn widened(columns: &[Column], branch: &Relation) -> Result<Vec<Column>> {
    if branch.names.len() != columns.len() {
        let message = format!(
            "this query gives {} columns, and the first gives {}",
            branch.names.len(),
            columns.len()
        );
        return Err(Error::invalid(message));
    }
    let widen = |(column, other): (&Column, &Named)| {
        let (ours, theirs) = (column.ty(), other.column.ty());
        let text = (*ours == Type::Text || *theirs == Type::Text).then_some(Type::Text);
        let Some(ty) = ours.common(theirs).or(text) else {
            return Err(Error::mistyped(format!(
                "column \"{column}\" is {ours} in one query and {theirs} in another"
            )));
        };
        let doubt = column.doubt().or(other.column.doubt()).map(str::to_owned);
        Ok(Column::described(
            column.name(),
            ty,
            doubt,
            *column.statistics(),
        ))
    };
    columns.iter().zip(&branch.names).map(widen).collect()
}

/// Gives every branch the columns of all, in one order, with NULL for those that it lacks.
fn aligned_by_name(branches: Vec<Relation>) -> Vec<Relation> {
    let mut all: Vec<String> = vec![];
    for named in branches.iter().flat_map(|branch| &branch.names) {
        if !all.iter().any(|name| same(name, &named.name)) {
            all.push(named.name.clone());
        }
    }
    let align = |mut branch: Relation| {
        crate::names::make_unique(branch.names.iter_mut().map(|named| &mut named.name), 1);
        let null = Column::new("NULL", Type::Null);
        let column = |name| {
            branch
                .names
                .iter()
                .find(|named| same(&named.name, name))
                .map_or(&null, |named| &named.column)
        };
        let names = all
            .iter()
            .map(|name| Named::new(name, column(name).clone()))
            .collect();
        Relation {
            plan: branch.plan.compute(vec![(null, Expr::null(Type::Null))]),
            names,
        }
    };
    branches.into_iter().map(align).collect()
}
