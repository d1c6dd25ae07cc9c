//! Joins. The right side may always use the left side's columns, with or without `LATERAL`.

use sqlparser::ast::{self, JoinConstraint, JoinOperator, Spanned};

use super::Binder;
use super::scope::{Frame, Named, Relation, find, require};
use crate::expr::{Comparison, columns_of};
use crate::names::same;
use crate::plan::{JoinKind, Plan};
use crate::{Error, Expr, Result};

const MAX_TABLES: usize = 256;

impl Binder<'_> {
    pub fn from(&mut self, items: &[ast::TableWithJoins]) -> Result<Relation> {
        if items.iter().map(|item| 1 + item.joins.len()).sum::<usize>() > MAX_TABLES {
            return Err(Error::invalid(format!(
                "a FROM clause joins more than {MAX_TABLES} tables"
            )));
        }
        let Some((first, rest)) = items.split_first() else {
            return Ok(Relation::default());
        };
        rest.iter().try_fold(self.joined(first)?, |left, item| {
            let right = self.in_frame(Frame::over(&left.names), |binder| binder.joined(item))?;
            self.join(left, right, JoinKind::Inner, &JoinConstraint::None)
        })
    }

    pub fn joined(&mut self, item: &ast::TableWithJoins) -> Result<Relation> {
        item.joins
            .iter()
            .try_fold(self.table_factor(&item.relation)?, |left, join| {
                if let Some(with_view) = self.lateral_view(&left, &join.relation)? {
                    return Ok(with_view);
                }
                use JoinOperator::*;
                let (kind, constraint) = match &join.join_operator {
                    Join(constraint) | Inner(constraint) | CrossJoin(constraint) => {
                        (JoinKind::Inner, constraint)
                    }
                    Left(constraint) | LeftOuter(constraint) => (JoinKind::Left, constraint),
                    Right(constraint) | RightOuter(constraint) => (JoinKind::Right, constraint),
                    FullOuter(constraint) => (JoinKind::Full, constraint),
                    Semi(constraint) | LeftSemi(constraint) => (JoinKind::Semi, constraint),
                    Anti(constraint) | LeftAnti(constraint) => (JoinKind::Anti, constraint),
                    RightSemi(constraint) => (JoinKind::RightSemi, constraint),
                    RightAnti(constraint) => (JoinKind::RightAnti, constraint),
                    CrossApply => (JoinKind::Inner, &JoinConstraint::None),
                    OuterApply => (JoinKind::Left, &JoinConstraint::None),
                    _ => return Err(Error::unsupported("this kind of join").at(|| join.span())),
                };
                if *constraint == JoinConstraint::None
                    && !self.language.is_hive()
                    && !matches!(join.join_operator, CrossJoin(_) | CrossApply | OuterApply)
                {
                    let error = Error::invalid("this join has no condition").at(|| join.span());
                    return Err(error.hint(
                        "add ON or USING, or write CROSS JOIN to pair every row with every row",
                    ));
                }
                let right = self.in_frame(Frame::over(&left.names), |binder| {
                    binder.table_factor(&join.relation)
                })?;
                self.join(left, right, kind, constraint)
                    .map_err(|error| error.at(|| join.span()))
            })
    }

    fn join(
        &mut self,
        left: Relation,
        right: Relation,
        kind: JoinKind,
        constraint: &JoinConstraint,
    ) -> Result<Relation> {
        if let JoinConstraint::On(condition) = constraint
            && let Some(terms) = super::as_of::terms(condition)
        {
            return self.as_of(left, right, kind, terms);
        }
        let shared_names: Vec<ast::Ident> = match constraint {
            JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _) => names
                .iter()
                .filter_map(|name| name.0.last()?.as_ident().cloned())
                .collect(),
            JoinConstraint::Natural => natural_names(&left, &right)?,
            JoinConstraint::On(_) | JoinConstraint::None => vec![],
        };
        let pairs = shared_names
            .iter()
            .map(|name| Ok((require(&left.names, name)?, require(&right.names, name)?)));
        let pairs: Vec<(usize, usize)> = pairs.collect::<Result<_>>()?;
        let (
            Relation {
                plan: left,
                names: mut left_names,
            },
            Relation {
                plan: right,
                names: mut right_names,
            },
        ) = (left, right);
        let both = Frame::over(&[left_names.as_slice(), &right_names].concat());
        let mut plan = self.in_frame(both, |binder| {
            let mut conditions = match constraint {
                JoinConstraint::On(condition) => binder.condition(condition)?.conjuncts(),
                _ => vec![],
            };
            for (ours, theirs) in &pairs {
                let (ours, theirs) = (
                    Expr::from(&left_names[*ours].column),
                    Expr::from(&right_names[*theirs].column),
                );
                conditions.push(binder.compare(ours, Comparison::Equal, theirs)?);
            }
            binder.join_plans(left, right, kind.clone(), conditions)
        })?;
        if !kind.gives_right() || !kind.gives_left() {
            return Ok(Relation {
                plan,
                names: if kind.gives_left() {
                    left_names
                } else {
                    right_names
                },
            });
        }
        // Each pair becomes one column, in the left one's place.
        let mut merged = vec![];
        for (ours, theirs) in pairs {
            let (left, right) = (&mut left_names[ours], &mut right_names[theirs]);
            let column = match kind {
                JoinKind::Right => right.column.clone(),
                JoinKind::Full => {
                    let either = self.call(
                        "coalesce",
                        vec![Expr::from(&left.column), Expr::from(&right.column)],
                    )?;
                    let column = either.to_column(&left.name);
                    plan = plan.compute(vec![(column.clone(), either)]);
                    column
                }
                _ => left.column.clone(),
            };
            right.hidden = true;
            merged.push((ours, Named::new(&left.name, column)));
        }
        merged.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
        for (at, named) in merged {
            left_names[at].hidden = true;
            left_names.insert(at, named);
        }
        // A merged column that is merged again has no table to be reached through.
        left_names.extend(right_names);
        left_names.retain(|named| {
            !(named.hidden
                && named.table.is_none()
                && shared_names
                    .iter()
                    .any(|name| same(&name.value, &named.name)))
        });
        Ok(Relation {
            plan,
            names: left_names,
        })
    }

    fn join_plans(
        &mut self,
        mut left: Plan,
        mut right: Plan,
        kind: JoinKind,
        conditions: Vec<Expr>,
    ) -> Result<Plan> {
        let used = columns_of(&conditions);
        self.refuse_computed_later(used.clone(), "in a join's condition")?;
        if kind == JoinKind::Inner && !self.frame().deferred.is_empty() {
            let pairs = self.decorrelator().join(left, right, kind, vec![])?;
            return self.filter(pairs, Expr::all(conditions));
        }
        // A subquery that needs nothing of the right side is answered on the left, and any other on the right.
        let right_columns = right.columns();
        for column in used {
            if self
                .with_dependencies([column.clone()].into())
                .is_disjoint(&right_columns)
            {
                left = self.attach(left, [column].into())?;
            } else {
                right = self.attach(right, [column].into())?;
            }
        }
        self.decorrelator().join(left, right, kind, conditions)
    }
}

fn natural_names(left: &Relation, right: &Relation) -> Result<Vec<ast::Ident>> {
    let mut names = vec![];
    for name in left.visible().map(|named| ast::Ident::new(&named.name)) {
        if find(&right.names, None, &name)?.is_some() {
            names.push(name);
        }
    }
    if names.is_empty() {
        Err(Error::invalid(
            "the sides of this NATURAL JOIN share no column name",
        ))
    } else {
        Ok(names)
    }
}
