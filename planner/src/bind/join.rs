//! The `FROM` clause as a chain of joins, in the order written. A rewrite chooses a better one.
//!
//! The right side of a join may always use the left side's columns, with or without `LATERAL`. So
//! it is bound in a frame over the left side, and the decorrelator makes the join.

use sqlparser::ast::{self, Ident, JoinConstraint, JoinOperator, Spanned};

use super::binder::Binder;
use super::frame::Frame;
use super::placement::Place;
use super::relation::{NamedColumn, Relation, find_column, require_column};
use super::written::{name_parts, refuse_if};
use crate::expr::{ColumnSet, Comparison, columns_of};
use crate::names::same;
use crate::plan::{JoinKind, Plan};
use crate::syntax::AS_OF;
use crate::{Column, Error, Expr, Result};

/// Each table nests the plan one level deeper, and lengthens the search for a join order.
const MAX_TABLES: usize = 256;

/// A column that `USING` or `NATURAL` compares, by its index in each side's columns.
#[derive(Clone, Copy)]
struct SharedColumn {
    left: usize,
    right: usize,
}

impl Binder<'_> {
    /// Binds a `FROM` clause. A comma is a cross join, and no item at all is one empty row.
    pub(super) fn bind_from(&mut self, items: &[ast::TableWithJoins]) -> Result<Relation> {
        let table_count: usize = items.iter().map(|item| 1 + item.joins.len()).sum();
        if table_count > MAX_TABLES {
            let message = format!("a FROM clause joins more than {MAX_TABLES} tables");
            return Err(Error::invalid(message));
        }
        let Some((first, rest)) = items.split_first() else {
            return Ok(Relation::default());
        };
        let mut left = self.bind_joins(first)?;
        for item in rest {
            let right = self.in_frame(Frame::over(&left), |binder| binder.bind_joins(item))?;
            left = self.join_on(left, right, JoinKind::Inner, None)?;
        }
        Ok(left)
    }

    /// Binds `a JOIN b ON ... JOIN c ON ...`.
    pub(super) fn bind_joins(&mut self, item: &ast::TableWithJoins) -> Result<Relation> {
        let ast::TableWithJoins { relation, joins } = item;
        let mut left = self.bind_from_item(relation)?;
        for join in joins {
            let joined = self.bind_join(left, join);
            left = joined.map_err(|error| error.at(|| join.span()))?;
        }
        Ok(left)
    }

    fn bind_join(&mut self, left: Relation, join: &ast::Join) -> Result<Relation> {
        let ast::Join {
            relation,
            join_operator,
            global,
        } = join;
        refuse_if(*global, "GLOBAL JOIN")?;
        if let Some(with_view) = self.bind_lateral_view(&left, relation)? {
            return Ok(with_view);
        }
        let (kind, constraint) = kind_and_constraint(join_operator)?;
        // A forgotten condition is far likelier than a wish for every pair. HiveQL allows it.
        let lacks_condition = *constraint == JoinConstraint::None && !is_cross(join_operator);
        if lacks_condition && !self.language.is_hive() {
            return Err(Error::invalid("this join has no condition")
                .hint("add ON or USING, or write CROSS JOIN to pair every row with every row"));
        }

        let right = self.in_frame(Frame::over(&left), |binder| binder.bind_from_item(relation))?;
        match constraint {
            JoinConstraint::None => self.join_on(left, right, kind, None),
            JoinConstraint::On(condition) => match as_of_terms(condition) {
                Some(terms) => self.as_of_join(left, right, kind, &terms),
                None => self.join_on(left, right, kind, Some(condition)),
            },
            JoinConstraint::Using(names) => {
                let names = using_names(names)?;
                self.join_using(left, right, kind, &names)
            }
            JoinConstraint::Natural => {
                let names = natural_names(&left, &right)?;
                self.join_using(left, right, kind, &names)
            }
            JoinConstraint::UsingAlias(_, alias) => {
                Err(Error::unsupported("an alias after USING").at(|| alias.span))
            }
        }
    }

    /// Joins by a condition, or pairs every row with every row.
    fn join_on(
        &mut self,
        left: Relation,
        right: Relation,
        kind: JoinKind,
        condition: Option<&ast::Expr>,
    ) -> Result<Relation> {
        let plan = self.in_frame(Frame::over_both(&left, &right), |binder| {
            let conditions = match condition {
                Some(condition) => binder.bind_condition(condition)?.conjuncts(),
                None => vec![],
            };
            binder.join_plans(left.plan, right.plan, kind.clone(), conditions)
        })?;
        let columns = columns_of_join(&kind, left.columns, right.columns);
        Ok(Relation { plan, columns })
    }

    /// Joins on the equality of the columns with these names, and makes one column of each pair.
    fn join_using(
        &mut self,
        mut left: Relation,
        mut right: Relation,
        kind: JoinKind,
        names: &[Ident],
    ) -> Result<Relation> {
        let mut shared = vec![];
        for name in names {
            shared.push(SharedColumn {
                left: require_column(&left.columns, name)?,
                right: require_column(&right.columns, name)?,
            });
        }
        let mut plan = self.in_frame(Frame::over_both(&left, &right), |binder| {
            let mut conditions = vec![];
            for pair in &shared {
                let left_value = left.columns[pair.left].value();
                let right_value = right.columns[pair.right].value();
                conditions.push(binder.compare(left_value, Comparison::Equal, right_value)?);
            }
            binder.join_plans(left.plan, right.plan, kind.clone(), conditions)
        })?;
        if !kind.gives_left() || !kind.gives_right() {
            let columns = columns_of_join(&kind, left.columns, right.columns);
            return Ok(Relation { plan, columns });
        }

        // From the right, so that an insertion moves no column that is still to come.
        shared.sort_by_key(|pair| std::cmp::Reverse(pair.left));
        for pair in shared {
            let left_named = &mut left.columns[pair.left];
            let right_named = &mut right.columns[pair.right];
            let column;
            (plan, column) = self.merge_columns(plan, &kind, left_named, right_named)?;
            left_named.hidden = true;
            right_named.hidden = true;
            let merged = NamedColumn::new(&left_named.name, column);
            left.columns.insert(pair.left, merged);
        }
        let mut columns = columns_of_join(&kind, left.columns, right.columns);
        // A column that an earlier `USING` merged has no table to be reached through, and would
        // make the newly merged one ambiguous.
        let is_shared =
            |named: &NamedColumn| names.iter().any(|name| same(&name.value, &named.name));
        columns.retain(|named| !(named.hidden && named.table.is_none() && is_shared(named)));
        Ok(Relation { plan, columns })
    }

    /// The one column that stands for both of a pair: that of the side which every row has.
    fn merge_columns(
        &mut self,
        plan: Plan,
        kind: &JoinKind,
        left: &NamedColumn,
        right: &NamedColumn,
    ) -> Result<(Plan, Column)> {
        match kind {
            JoinKind::Right => Ok((plan, right.column.clone())),
            JoinKind::Full => {
                let either = self.call("coalesce", vec![left.value(), right.value()])?;
                let column = either.to_column(&left.name);
                Ok((plan.compute(vec![(column.clone(), either)]), column))
            }
            _ => Ok((plan, left.column.clone())),
        }
    }

    /// Joins the plans, and finds a place for each subquery of the conditions.
    fn join_plans(
        &mut self,
        mut left: Plan,
        mut right: Plan,
        kind: JoinKind,
        conditions: Vec<Expr>,
    ) -> Result<Plan> {
        let used = columns_of(&conditions);
        self.refuse_aggregates_and_windows(&used, Place::JoinCondition)?;
        // An inner join is a filter over all pairs, where a subquery can use both sides.
        if kind == JoinKind::Inner && !self.frame().deferred.is_empty() {
            let pairs = self.decorrelator().join(left, right, kind, vec![])?;
            return self.filter(pairs, Expr::all(conditions));
        }
        // A subquery that needs nothing of the right side is answered on the left. Any other is
        // answered on the right, which may use the left side's columns.
        let right_columns = right.columns();
        for column in used {
            let wanted = ColumnSet::from([column]);
            let needed = self.frame().with_dependencies(wanted.clone());
            if needed.is_disjoint(&right_columns) {
                left = self.attach(left, wanted)?;
            } else {
                right = self.attach(right, wanted)?;
            }
        }
        self.decorrelator().join(left, right, kind, conditions)
    }
}

fn kind_and_constraint(operator: &JoinOperator) -> Result<(JoinKind, &JoinConstraint)> {
    use JoinOperator::*;
    Ok(match operator {
        Join(on) | Inner(on) | CrossJoin(on) => (JoinKind::Inner, on),
        Left(on) | LeftOuter(on) => (JoinKind::Left, on),
        Right(on) | RightOuter(on) => (JoinKind::Right, on),
        FullOuter(on) => (JoinKind::Full, on),
        Semi(on) | LeftSemi(on) => (JoinKind::Semi, on),
        Anti(on) | LeftAnti(on) => (JoinKind::Anti, on),
        RightSemi(on) => (JoinKind::RightSemi, on),
        RightAnti(on) => (JoinKind::RightAnti, on),
        CrossApply => (JoinKind::Inner, &JoinConstraint::None),
        OuterApply => (JoinKind::Left, &JoinConstraint::None),
        _ => return Err(Error::unsupported("this kind of join")),
    })
}

/// Whether the join is of a kind that is written without a condition.
fn is_cross(operator: &JoinOperator) -> bool {
    matches!(
        operator,
        JoinOperator::CrossJoin(_) | JoinOperator::CrossApply | JoinOperator::OuterApply
    )
}

/// The terms of a join's condition, if it is an `ASOF` join's.
///
/// The parser gives `ASOF JOIN t ON a AND b` as `JOIN t ON marker AND a AND b`.
fn as_of_terms(mut condition: &ast::Expr) -> Option<Vec<&ast::Expr>> {
    let mut terms = vec![];
    while let ast::Expr::BinaryOp {
        left,
        op: ast::BinaryOperator::And,
        right,
    } = condition
    {
        terms.push(right.as_ref());
        condition = left;
    }
    terms.reverse();
    let is_marked = matches!(condition, ast::Expr::Identifier(marker) if marker.value == AS_OF);
    is_marked.then_some(terms)
}

/// The columns of the sides that a join of this kind gives.
fn columns_of_join(
    kind: &JoinKind,
    left: Vec<NamedColumn>,
    right: Vec<NamedColumn>,
) -> Vec<NamedColumn> {
    let mut columns = vec![];
    if kind.gives_left() {
        columns.extend(left);
    }
    if kind.gives_right() {
        columns.extend(right);
    }
    columns
}

/// The names after `USING`, each once.
fn using_names(written: &[ast::ObjectName]) -> Result<Vec<Ident>> {
    let mut names: Vec<Ident> = vec![];
    for name in written {
        let Ok([name]) = <[Ident; 1]>::try_from(name_parts(name)) else {
            let error = Error::invalid("USING takes the names of columns, without their tables");
            return Err(error.at(|| name.span()));
        };
        if !names.iter().any(|seen| same(&seen.value, &name.value)) {
            names.push(name);
        }
    }
    Ok(names)
}

/// The names that both sides have.
fn natural_names(left: &Relation, right: &Relation) -> Result<Vec<Ident>> {
    let mut names = vec![];
    for named in left.visible() {
        let name = Ident::new(&named.name);
        if find_column(&right.columns, None, &name)?.is_some() {
            names.push(name);
        }
    }
    if names.is_empty() {
        return Err(Error::invalid(
            "the sides of this NATURAL JOIN share no column name",
        ));
    }
    Ok(names)
}
