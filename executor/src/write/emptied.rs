//! Refuses an overwrite that would leave standing a partition whose rows it meant to remove.
//!
//! An overwrite replaces only the partitions that get rows. So if all of Switzerland's rows have
//! id 42, then this leaves them all in place:
//!
//! ```sql
//! INSERT OVERWRITE pay FROM pay WHERE id <> 42;
//! ```
//!
//! But with `WHERE country = 'DE'` instead, Switzerland is rightly left alone. The difference is
//! that a condition on partition keys *chooses* partitions, while any other removes rows from them.
//!
//! To tell them apart, the query is cut down to the target's rows and the conditions on their keys
//! alone. What that gives are the chosen partitions. One of them that got no rows was emptied.

use mrsql_base::{Error, Result};
use mrsql_planner::expr::{ColumnSet, Comparison, Op};
use mrsql_planner::names::same;
use mrsql_planner::plan::{JoinKind, Limit, Node, Plan, Source};
use mrsql_planner::{Column, Expr, Query, Value};

use crate::queries::Queries;

/// `own_tables` are the ids of the tables that read the target. `keys` are the query's partition
/// columns, and `written` are the values of those in the partitions that got rows.
pub fn refuse_emptied_partitions(
    queries: Queries,
    query: &Query,
    own_tables: &[usize],
    keys: &[Column],
    written: &[Vec<Value>],
) -> Result<()> {
    if queries.is_checking() {
        return Ok(());
    }
    let tracer = Tracer {
        query,
        own_tables,
        keys,
    };
    for flow in tracer.flows(&query.plan) {
        if !keys.iter().all(|key| flow.rewrites(key)) {
            continue;
        }
        let emptied = queries.collect_unreported(flow.first_outside(query, keys, written))?;
        if let Some(partition) = emptied.first_row()? {
            return Err(Error::value(format!(
                "the query leaves no rows for the partition with {partition}, \
                 so an overwrite would keep its old ones"
            ))
            .with_hint(
                "this needs a DELETE: name that partition in an INSERT OVERWRITE of its own, \
                 or write the whole table anew",
            ));
        }
    }
    Ok(())
}

/// One way by which the target's rows reach an operator, less the conditions on other columns.
struct Flow {
    plan: Plan,
    /// The keys of the partition that each row was read from.
    origin: Vec<Column>,
    /// The columns that depend on no column of the target but its keys.
    known: ColumnSet,
    /// Those of them that can hold a key unchanged.
    carriers: ColumnSet,
    /// The columns that are worked out from a key in any way.
    derived: ColumnSet,
    /// Whether a condition has chosen among the partitions.
    is_narrowed: bool,
}

impl Flow {
    /// Whether rows with this as their new key take the place of the old ones. `day + 1` for one
    /// chosen day only copies that day, but `upper(country)` for a whole table is meant to move it.
    fn rewrites(&self, key: &Column) -> bool {
        self.carriers.contains(key) || (self.derived.contains(key) && !self.is_narrowed)
    }

    fn knows(&self, expr: &Expr) -> bool {
        expr.uses_only(&self.known) && !expr.is_volatile()
    }

    fn carries(&self, expr: &Expr) -> bool {
        match &expr.op {
            Op::Column(column) => self.carriers.contains(column),
            Op::Cast | Op::TryCast | Op::Case | Op::Coalesce => {
                expr.args.iter().any(|arg| self.carries(arg))
            }
            _ => false,
        }
    }

    fn filter(mut self, conditions: &[Expr]) -> Flow {
        let terms = conditions.iter().cloned().flat_map(Expr::conjuncts);
        let on_keys: Vec<Expr> = terms.filter(|term| self.knows(term)).collect();
        self.is_narrowed |= !on_keys.is_empty();
        self.plan = self.plan.filter(on_keys);
        self
    }

    fn compute(mut self, columns: impl IntoIterator<Item = (Column, Expr)>) -> Flow {
        let mut computed = vec![];
        for (column, expr) in columns {
            if self.carries(&expr) {
                self.carriers.insert(column.clone());
            }
            if expr.uses_any(&self.derived) {
                self.derived.insert(column.clone());
            }
            if self.knows(&expr) && !self.known.contains(&column) {
                computed.push((column, expr));
            }
        }
        self.known
            .extend(computed.iter().map(|(column, _)| column.clone()));
        self.plan = self.plan.compute(computed);
        self
    }

    fn rename<'c>(self, pairs: impl Iterator<Item = (&'c Column, &'c Column)>) -> Flow {
        self.compute(pairs.map(|(new, old)| (new.clone(), Expr::from(old))))
    }

    /// Joins the rows, as the left side, with `other`.
    fn join(mut self, other: &Plan, kind: JoinKind, conditions: &[Expr]) -> Flow {
        let mut available = other.columns();
        available.extend(self.known.iter().cloned());
        let (on_keys, on_rows): (Vec<Expr>, Vec<Expr>) = conditions
            .iter()
            .cloned()
            .partition(|condition| condition.uses_only(&available));
        self.is_narrowed |= !on_keys.is_empty();
        // The other side's rows that have no match are not the target's.
        let kind = match kind {
            JoinKind::Right => JoinKind::Inner,
            JoinKind::Full => JoinKind::Left,
            kind => kind,
        };
        if on_rows.is_empty() {
            if kind.gives_right() {
                self.known = available;
            } else if let JoinKind::Mark(mark) = &kind {
                self.known.insert(mark.clone());
            }
            self.plan = self.plan.join(other.clone(), kind, on_keys);
        } else if !kind.keeps_lone_left() && !on_keys.is_empty() {
            self.plan = self.plan.join(other.clone(), JoinKind::Semi, on_keys);
        }
        self
    }

    /// A query for one partition that rows come from, and that is not among `written`.
    fn first_outside(self, query: &Query, keys: &[Column], written: &[Vec<Value>]) -> Query {
        let is_partition = |values: &Vec<Value>| {
            let mut terms = vec![];
            for ((origin, key), value) in self.origin.iter().zip(keys).zip(values) {
                let mut found = Expr::from(origin);
                if origin.ty() != key.ty() {
                    found = Expr::new(Op::TryCast, vec![found], key.ty().clone());
                }
                let value = Expr::literal(value.clone(), key.ty().clone());
                terms.push(found.compare(Comparison::NotDistinct, value));
            }
            Expr::all(terms)
        };
        let is_written = Expr::any(written.iter().map(is_partition));
        let first = Limit {
            offset: 0,
            count: Some(1),
        };
        Query {
            plan: self.plan.filter(vec![!is_written]).then(Node::Limit(first)),
            output: self.origin,
            shared: query.shared.clone(),
            open_ended: false,
        }
    }
}

/// Follows the target's rows up through a query.
struct Tracer<'a> {
    query: &'a Query,
    own_tables: &'a [usize],
    keys: &'a [Column],
}

impl Tracer<'_> {
    fn flows(&self, plan: &Plan) -> Vec<Flow> {
        let from_input = |index: usize| self.flows(&plan.inputs[index]).into_iter();
        match &plan.node {
            Node::Read { source, columns } => self.flows_of_read(plan, source, columns),
            Node::Values { .. } | Node::Stream(_) | Node::Recursion { .. } => vec![],
            Node::Filter(conditions) => from_input(0).map(|flow| flow.filter(conditions)).collect(),
            Node::Compute(columns) => from_input(0)
                .map(|flow| flow.compute(columns.clone()))
                .collect(),
            Node::Aggregate(grouping) => from_input(0)
                .map(|flow| flow.compute(grouping.keys.clone()))
                .collect(),
            Node::Unnest(_)
            | Node::Expand { .. }
            | Node::Window(_)
            | Node::Sort(_)
            | Node::Distribute { .. }
            | Node::Limit(_) => from_input(0).collect(),
            Node::Union { columns, sources } => {
                let mut flows = vec![];
                for (index, source) in sources.iter().enumerate() {
                    let renamed = |flow: Flow| flow.rename(columns.iter().zip(source));
                    flows.extend(from_input(index).map(renamed));
                }
                flows
            }
            Node::Join { kind, conditions } => {
                let mut flows = vec![];
                for (index, kind) in [(0, Some(kind.clone())), (1, kind.mirrored())] {
                    if let Some(kind) = kind.filter(JoinKind::gives_left) {
                        let other = &plan.inputs[1 - index];
                        let joined = |flow: Flow| flow.join(other, kind.clone(), conditions);
                        flows.extend(from_input(index).map(joined));
                    }
                }
                flows
            }
        }
    }

    fn flows_of_read(
        &self,
        plan: &Plan,
        source: &Source,
        columns: &[(usize, Column)],
    ) -> Vec<Flow> {
        match source {
            Source::Table(table) if self.own_tables.contains(&table.id) => {
                self.flow_from_target(plan, columns).into_iter().collect()
            }
            Source::Shared { index, .. } => {
                let shared = &self.query.shared[*index];
                let (copy, outputs) = shared.plan.duplicate(&shared.columns);
                let pairs = columns
                    .iter()
                    .map(|(position, read)| (read, &outputs[*position]));
                let flows = self.flows(&copy).into_iter();
                flows.map(|flow| flow.rename(pairs.clone())).collect()
            }
            Source::Table(_) | Source::Rounds { .. } => vec![],
        }
    }

    fn flow_from_target(&self, read: &Plan, columns: &[(usize, Column)]) -> Option<Flow> {
        let mut origin = vec![];
        for key in self.keys {
            let mut columns = columns.iter().map(|(_, column)| column);
            origin.push(
                columns
                    .find(|column| same(column.name(), key.name()))?
                    .clone(),
            );
        }
        let known: ColumnSet = origin.iter().cloned().collect();
        Some(Flow {
            plan: read.clone(),
            origin,
            carriers: known.clone(),
            derived: known.clone(),
            is_narrowed: false,
            known,
        })
    }
}
