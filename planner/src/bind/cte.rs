//! `WITH` queries, recursive or not.
//!
//! Each is bound once, and becomes a [`Cte`] that hands a plan to every place that reads it.
//!
//! A recursive one has the form `anchor UNION [ALL] step`. The anchor gives the first round of
//! rows. The step reads the last round under the query's own name and gives the next, until a round
//! is empty.

use sqlparser::ast::{self, SetExpr, SetOperator, SetQuantifier};

use super::binder::{Binder, Cte};
use super::relation::Relation;
use super::set_operation::{Branch, fresh_columns, is_by_name, keeps_duplicates, widened};
use super::written::{self, TableAlias, refuse_if};
use crate::decorrelate::Reusable;
use crate::names::same;
use crate::plan::{JoinKind, Node, Plan, Source, not_distinct};
use crate::syntax::MAX_DEPTH;
use crate::{Column, Error, Result, Type};

/// A decimal whose scale still grows after this many tries would grow for ever, as it does in
/// `balance * 1.05`, and becomes a double.
const EXACT_WIDENINGS: usize = 3;
/// How often a step is bound in search of types that hold its results. A step such as `[x]` has
/// none.
const MAX_WIDENINGS: usize = 12;

/// The step of a recursive query, with the types that it needs.
struct Step {
    rows: Relation,
    /// The columns of the whole query, wide enough for the anchor and for every round.
    columns: Vec<Column>,
}

impl Binder<'_> {
    /// Brings the queries of a `WITH` clause into scope. Each can read those before it.
    pub(super) fn bind_with(&mut self, with: &ast::With) -> Result<()> {
        let ast::With {
            recursive,
            cte_tables,
            with_token: _,
        } = with;
        let first_of_this_clause = self.ctes.len();
        for cte in cte_tables {
            let ast::Cte {
                alias,
                query,
                materialized,
                from,
                closing_paren_token: _,
            } = cte;
            refuse_if(from.is_some(), "FROM and a name right after a WITH query")?;
            let alias = TableAlias::new(alias)?;
            self.check_new_cte(alias.name, first_of_this_clause)?;

            let relation = if *recursive && let Some(rows) = self.bind_recursion(&alias, query)? {
                rows
            } else {
                self.bind_query(query)?.aliased(None, &alias.columns)?
            };
            // `NOT MATERIALIZED` is a hint, and leaves the choice to the planner as no word does.
            let pinned = *materialized == Some(ast::CteAsMaterialized::Materialized);
            let columns = relation.shown_columns();
            self.ctes.push(Cte {
                name: alias.name.value.clone(),
                rows: Reusable::new(columns, relation.plan, pinned, &mut self.shared),
            });
        }
        Ok(())
    }

    fn check_new_cte(&self, name: &ast::Ident, first_of_this_clause: usize) -> Result<()> {
        // Each can read the one before it, which nests their plans.
        if self.ctes.len() >= MAX_DEPTH {
            let message = format!("a statement has more than {MAX_DEPTH} WITH queries");
            return Err(Error::invalid(message));
        }
        let siblings = &self.ctes[first_of_this_clause..];
        if siblings.iter().any(|cte| same(&cte.name, &name.value)) {
            return Err(
                Error::invalid(format!("\"{}\" is defined twice", name.value)).at(|| name.span),
            );
        }
        Ok(())
    }

    /// The rows of the innermost `WITH` query of this name, if there is one.
    pub(super) fn read_cte(&self, name: &str) -> Option<Relation> {
        let cte = self.ctes.iter().rfind(|cte| same(&cte.name, name))?;
        let (plan, columns) = cte.rows.instance();
        Some(Relation::new(plan, &columns))
    }

    /// Binds a query of `WITH RECURSIVE`. Gives `None` unless it is a union that reads itself.
    fn bind_recursion(
        &mut self,
        alias: &TableAlias,
        query: &ast::Query,
    ) -> Result<Option<Relation>> {
        let query = written::Query::new(query)?;
        let SetExpr::SetOperation {
            left: anchor,
            op: SetOperator::Union,
            set_quantifier,
            right: step,
        } = query.body
        else {
            return Ok(None);
        };
        let place = |error: Error| error.at(|| alias.name.span);
        let id = self.next_recursion_id;
        self.next_recursion_id += 1;

        let enclosing_ctes = self.ctes.len();
        if let Some(with) = query.with {
            self.bind_with(with)?;
        }
        let anchor = self.bind_body(anchor)?.aliased(None, &alias.columns)?;
        let step = self.bind_step(&alias.name.value, id, step, fresh_columns(&anchor));
        self.ctes.truncate(enclosing_ctes);
        let Some(step) = step.map_err(place)? else {
            return Ok(None);
        };

        if query.is_ordered_or_limited() {
            let message = "a recursive query can have no ORDER BY or LIMIT of its own";
            return Err(place(Error::invalid(message)));
        }
        refuse_if(is_by_name(*set_quantifier), "BY NAME in a recursive query").map_err(place)?;
        let recursion = self.plan_recursion(id, anchor, step, *set_quantifier)?;
        Ok(Some(recursion))
    }

    /// Binds the step again and again, until the columns that it reads can hold what it gives.
    ///
    /// `SELECT 1 UNION ALL SELECT n + 1 FROM t` starts with an INTEGER, but the sum is a BIGINT. So
    /// the step is bound once more with `n` as a BIGINT, and then the types agree.
    ///
    /// Gives `None` if the step does not read the query called `name`.
    fn bind_step(
        &mut self,
        name: &str,
        id: usize,
        step: &SetExpr,
        mut columns: Vec<Column>,
    ) -> Result<Option<Step>> {
        for attempt in 0..MAX_WIDENINGS {
            let last_round = Plan::read(Source::Rounds { id, all: false }, &columns);
            self.ctes.push(Cte {
                name: name.to_owned(),
                rows: Reusable::new(columns.clone(), last_round, false, &mut self.shared),
            });
            let rows = self.bind_body(step);
            self.ctes.pop();
            let rows = rows?;
            if !reads_rounds(&rows.plan, id) {
                return Ok(None);
            }
            let needed = widened(&columns, &rows)?;
            let mut has_changed = false;
            for (column, needed) in columns.iter_mut().zip(needed) {
                if column.ty() != needed.ty() {
                    let ty = next_type(column.ty(), needed.ty(), attempt);
                    *column = Column::new(column.name(), ty);
                    has_changed = true;
                }
            }
            if !has_changed {
                return Ok(Some(Step { rows, columns }));
            }
        }
        let error = Error::mistyped("the types of this recursive query never settle");
        Err(error.hint("cast its columns in the step"))
    }

    fn plan_recursion(
        &self,
        id: usize,
        anchor: Relation,
        Step { rows, columns }: Step,
        quantifier: SetQuantifier,
    ) -> Result<Relation> {
        let mut anchor = self.cast_branch(anchor, &columns)?;
        let mut step = self.cast_branch(rows, &columns)?;
        if !keeps_duplicates(quantifier) {
            anchor = anchor.distinct();
            step = without_earlier_rows(step.distinct(), id, &columns);
        }
        let plan = Plan {
            node: Node::Recursion {
                id,
                columns: columns.clone(),
                sources: vec![anchor.columns, step.columns],
            },
            inputs: vec![anchor.plan, step.plan],
        };
        Ok(Relation::new(plan, &columns))
    }
}

fn reads_rounds(plan: &Plan, recursion: usize) -> bool {
    plan.contains(&|node| match node {
        Node::Read {
            source: Source::Rounds { id, .. },
            ..
        } => *id == recursion,
        _ => false,
    })
}

/// The type to try next for a column that has `current`, and turned out to need `needed`.
fn next_type(current: &Type, needed: &Type, attempt: usize) -> Type {
    let Type::Decimal(_, scale) = *needed else {
        return needed.clone();
    };
    if attempt >= EXACT_WIDENINGS && scale > current.scale() {
        return Type::Double;
    }
    // Each sum has one digit more than its terms, so go straight to the most.
    Type::Decimal(Type::MAX_PRECISION, scale)
}

/// Drops the rows that any earlier round gave. This is what ends a walk around a cycle.
fn without_earlier_rows(mut step: Branch, id: usize, columns: &[Column]) -> Branch {
    let seen: Vec<Column> = columns.iter().map(Column::twin).collect();
    let earlier_rounds = Plan::read(Source::Rounds { id, all: true }, &seen);
    let same_row = not_distinct(&step.columns, &seen);
    step.plan = step.plan.join(earlier_rounds, JoinKind::Anti, same_row);
    step
}
