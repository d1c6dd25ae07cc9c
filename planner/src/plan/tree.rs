//! The tree of operators: building a [`Plan`], walking it, and asking which columns it has.

use std::collections::BTreeMap;

use super::aggregate::Grouping;
use super::definitions::plain_keys;
use super::join_kind::JoinKind;
use super::node::{Node, Source};
use crate::column::Column;
use crate::expr::{ColumnSet, Expr, Substitution, columns_of, renaming};

/// An operator, with the plans that give it its rows.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The topmost operator.
    pub node: Node,
    /// Its inputs. A join's are its left side, then its right.
    pub inputs: Vec<Plan>,
}

/// The plan of an operator that has no input.
impl From<Node> for Plan {
    fn from(node: Node) -> Plan {
        Plan {
            node,
            inputs: vec![],
        }
    }
}

/// One row with no columns: what a `SELECT` without `FROM` reads.
impl Default for Plan {
    fn default() -> Plan {
        Plan::from(Node::Values {
            columns: vec![],
            rows: vec![vec![]],
        })
    }
}

/// Building plans, from the scans upward.
impl Plan {
    /// Reads all of a source's columns, as these.
    pub fn read(source: Source, columns: &[Column]) -> Plan {
        let columns = columns.iter().cloned().enumerate().collect();
        Plan::from(Node::Read { source, columns })
    }

    /// Puts an operator on top of this plan.
    pub fn then(self, node: Node) -> Plan {
        Plan {
            node,
            inputs: vec![self],
        }
    }

    /// Keeps the rows that meet all the conditions. With none, no operator is added.
    pub fn filter(self, conditions: Vec<Expr>) -> Plan {
        if conditions.is_empty() {
            return self;
        }
        self.then(Node::Filter(conditions))
    }

    /// Adds columns. With none, no operator is added.
    pub fn compute(self, definitions: Vec<(Column, Expr)>) -> Plan {
        if definitions.is_empty() {
            return self;
        }
        self.then(Node::Compute(definitions))
    }

    /// Joins this plan, as the left side, with another.
    pub fn join(self, right: Plan, kind: JoinKind, conditions: Vec<Expr>) -> Plan {
        Plan {
            node: Node::Join { kind, conditions },
            inputs: vec![self, right],
        }
    }

    /// Gives each combination of these columns once, and no other column.
    pub fn distinct(self, columns: &[Column]) -> Plan {
        self.then(Node::Aggregate(Grouping {
            keys: plain_keys(columns),
            aggregates: vec![],
        }))
    }

    /// The rows of all the branches. Each comes with its counterparts of `columns`.
    pub fn union(branches: Vec<(Plan, Vec<Column>)>, columns: Vec<Column>) -> Plan {
        let (inputs, sources) = branches.into_iter().unzip();
        Plan {
            node: Node::Union { columns, sources },
            inputs,
        }
    }
}

/// Walking plans, and taking them apart.
impl Plan {
    /// Takes the input away from an operator that has one.
    pub fn take_input(&mut self) -> Plan {
        self.inputs.remove(0)
    }

    /// Takes the left and the right input away from a join.
    pub fn take_sides(&mut self) -> (Plan, Plan) {
        let left = self.take_input();
        let right = self.take_input();
        (left, right)
    }

    /// Changes each of the topmost operator's inputs.
    pub fn map_inputs(mut self, change: impl FnMut(Plan) -> Plan) -> Plan {
        self.inputs = self.inputs.into_iter().map(change).collect();
        self
    }

    /// Changes each operator, inputs first.
    pub fn transform_up(self, change: &mut impl FnMut(Plan) -> Plan) -> Plan {
        let plan = self.map_inputs(|input| input.transform_up(change));
        change(plan)
    }

    /// Shows the visitor each operator, inputs first.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Node)) {
        for input in &self.inputs {
            input.visit(visitor);
        }
        visitor(&self.node);
    }

    /// Lets the visitor change each operator in place, inputs first.
    pub fn visit_mut(&mut self, visitor: &mut impl FnMut(&mut Node)) {
        for input in &mut self.inputs {
            input.visit_mut(visitor);
        }
        visitor(&mut self.node);
    }

    /// Whether any operator passes the test.
    pub fn contains(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(&self.node) || self.inputs.iter().any(|input| input.contains(test))
    }
}

/// Plans and their columns.
impl Plan {
    /// The columns that operators above can use.
    pub fn columns(&self) -> ColumnSet {
        let mut visible_inputs = self.visible_inputs().iter().map(Plan::columns);
        // Starting from the first input's set spares a long chain of operators from copying it at each step.
        let mut columns = visible_inputs.next().unwrap_or_default();
        columns.extend(visible_inputs.flatten());
        columns.extend(self.node.defined());
        columns
    }

    /// The inputs whose columns the topmost operator hands on.
    fn visible_inputs(&self) -> &[Plan] {
        match &self.node {
            Node::Aggregate(_) | Node::Union { .. } | Node::Recursion { .. } | Node::Stream(_) => {
                &[]
            }
            Node::Join { kind, .. } if !kind.gives_right() => &self.inputs[..1],
            Node::Join { kind, .. } if !kind.gives_left() => &self.inputs[1..],
            _ => &self.inputs,
        }
    }

    /// The columns of enclosing queries that this plan uses.
    pub fn outer_columns(&self) -> ColumnSet {
        let mut used = ColumnSet::new();
        let mut defined = ColumnSet::new();
        self.visit(&mut |node| {
            used.extend(columns_of(node.exprs()));
            defined.extend(node.defined());
        });
        &used - &defined
    }

    /// Replaces columns in every expression of every operator.
    pub fn substitute(&mut self, substitution: &Substitution) {
        self.visit_mut(&mut |node| {
            for expr in node.exprs_mut() {
                expr.substitute(substitution);
            }
        });
    }

    /// A copy with columns of its own, and the copy's counterparts of `columns`.
    ///
    /// A plain clone would not do: joined with the original, its columns could not be told from the original's.
    pub fn duplicate(&self, columns: &[Column]) -> (Plan, Vec<Column>) {
        let mut copy = self.clone();
        let mut twins: BTreeMap<Column, Column> = BTreeMap::new();
        copy.visit_mut(&mut |node| {
            for column in node.named_mut() {
                let twin = twins.entry(column.clone()).or_insert_with(|| column.twin());
                *column = twin.clone();
            }
        });
        copy.substitute(&renaming(twins.keys(), twins.values()));
        let counterparts = columns.iter().map(|column| twins[column].clone()).collect();
        (copy, counterparts)
    }
}
