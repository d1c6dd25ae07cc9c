//! `WITH`, recursive or not.

use sqlparser::ast::{self, SetExpr, SetOperator, SetQuantifier};

use super::Binder;
use super::scope::Relation;
use super::set_operation::widened;
use crate::decorrelate::Reusable;
use crate::names::same;
use crate::plan::{JoinKind, Node, Plan, Source, not_distinct};
use crate::syntax::MAX_DEPTH;
use crate::{Column, Error, Result, Type};

/// A decimal that still grows after this many tries would grow for ever, and becomes a double.
const EXACT_WIDENINGS: usize = 3;
const MAX_WIDENINGS: usize = 12;

pub struct Cte {
    name: String,
    rows: Reusable,
}

impl Binder<'_> {
    pub fn with(&mut self, with: &ast::With) -> Result<()> {
        for (at, cte) in with.cte_tables.iter().enumerate() {
            let name = &cte.alias.name;
            if self.ctes.len() >= MAX_DEPTH {
                return Err(Error::invalid(format!(
                    "a statement has more than {MAX_DEPTH} WITH queries"
                )));
            }
            if with.cte_tables[..at]
                .iter()
                .any(|earlier| same(&earlier.alias.name.value, &name.value))
            {
                return Err(
                    Error::invalid(format!("\"{}\" is defined twice", name.value)).at(|| name.span),
                );
            }
            let recursion = if with.recursive {
                self.recursion(cte)?
            } else {
                None
            };
            let relation = recursion.map_or_else(
                || self.query(&cte.query)?.called(None, &cte.alias.columns),
                Ok,
            )?;
            let columns = relation
                .names
                .iter()
                .map(|named| named.column.shown_as(&named.name))
                .collect();
            let pinned = cte.materialized == Some(ast::CteAsMaterialized::Materialized);
            let rows = Reusable::new(columns, relation.plan, pinned, &mut self.shared);
            self.ctes.push(Cte {
                name: name.value.clone(),
                rows,
            });
        }
        Ok(())
    }

    pub fn cte(&self, name: &str) -> Option<Relation> {
        let (plan, columns) = self
            .ctes
            .iter()
            .rfind(|cte| same(&cte.name, name))?
            .rows
            .instance();
        Some(Relation::of(plan, &columns))
    }

    /// The query as a recursion, if it is one.
    fn recursion(&mut self, cte: &ast::Cte) -> Result<Option<Relation>> {
        let SetExpr::SetOperation {
            left,
            op: SetOperator::Union,
            set_quantifier,
            right,
        } = cte.query.body.as_ref()
        else {
            return Ok(None);
        };
        let (visible_ctes, id) = (self.ctes.len(), self.recursions);
        self.recursions += 1;
        cte.query.with.iter().try_for_each(|with| self.with(with))?;
        let anchor = self.body(left)?.called(None, &cte.alias.columns)?;
        let mut columns: Vec<Column> = anchor
            .names
            .iter()
            .map(|named| named.column.twin().shown_as(&named.name))
            .collect();
        let place = |error: Error| error.at(|| cte.alias.name.span);
        let step = self
            .step(&cte.alias.name.value, id, right, &mut columns)
            .map_err(place)?;
        self.ctes.truncate(visible_ctes);
        let Some(step) = step else { return Ok(None) };
        if cte.query.order_by.is_some() || cte.query.limit_clause.is_some() {
            return Err(place(Error::invalid(
                "a recursive query can have no ORDER BY or LIMIT of its own",
            )));
        }
        let (mut anchor, mut step) = (
            self.converted(anchor, &columns)?,
            self.converted(step, &columns)?,
        );
        if *set_quantifier != SetQuantifier::All {
            let seen: Vec<Column> = columns.iter().map(Column::twin).collect();
            let earlier = Plan::read(Source::Rounds { id, all: true }, &seen);
            anchor.0 = anchor.0.distinct(&anchor.1);
            step.0 = step.0.distinct(&step.1).join(
                earlier,
                JoinKind::Anti,
                not_distinct(&step.1, &seen),
            );
        }
        let node = Node::Recursion {
            id,
            columns: columns.clone(),
            sources: vec![anchor.1, step.1],
        };
        Ok(Some(Relation::of(
            Plan {
                node,
                inputs: vec![anchor.0, step.0],
            },
            &columns,
        )))
    }

    /// Binds the step, widening `columns` until they hold what it gives. `None` if it does not read itself.
    fn step(
        &mut self,
        name: &str,
        id: usize,
        step: &SetExpr,
        columns: &mut [Column],
    ) -> Result<Option<Relation>> {
        for attempt in 0..MAX_WIDENINGS {
            let last_round = Plan::read(Source::Rounds { id, all: false }, columns);
            let rows = Reusable::new(columns.to_vec(), last_round, false, &mut self.shared);
            self.ctes.push(Cte {
                name: name.to_owned(),
                rows,
            });
            let bound = self.body(step);
            self.ctes.pop();
            let bound = bound?;
            if !bound.plan.contains(
                &|node| matches!(node, Node::Read { source: Source::Rounds { id: read, .. }, .. } if *read == id),
            ) {
                return Ok(None);
            }
            let wider = widened(columns, &bound)?;
            if wider
                .iter()
                .zip(columns.iter())
                .all(|(wider, column)| wider.ty() == column.ty())
            {
                return Ok(Some(bound));
            }
            for (column, wider) in columns
                .iter_mut()
                .zip(wider)
                .filter(|(column, wider)| column.ty() != wider.ty())
            {
                let ty = match wider.ty() {
                    Type::Decimal(_, scale)
                        if attempt >= EXACT_WIDENINGS && *scale > column.ty().scale() =>
                    {
                        Type::Double
                    }
                    Type::Decimal(_, scale) => Type::Decimal(Type::MAX_PRECISION, *scale),
                    other => other.clone(),
                };
                *column = Column::new(column.name(), ty);
            }
        }
        Err(
            Error::mistyped("the types of this recursive query never settle")
                .hint("cast its columns in the step"),
        )
    }
}
