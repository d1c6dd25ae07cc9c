//! The bound query: a tree of relational operators.
//!
//! No operator selects or renames columns. A column is there for as long as something above uses it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::catalog::Table;
use crate::expr::{ColumnSet, Comparison, Expr, SortKey, Substitution, columns_of, renaming};
use crate::signature::Function;
use crate::{Catalog, Column, Type, Value};

#[derive(Clone, Debug)]
pub struct Query {
    pub plan: Plan,
    /// The result's columns, each shown under its output name.
    pub output: Vec<Column>,
    /// Subplans that are computed once and read from several places. Each reads only earlier ones.
    pub shared: Vec<Shared>,
    /// Whether the query takes whatever columns a table has, as `*` does.
    pub open_ended: bool,
}

#[derive(Clone, Debug)]
pub struct Shared {
    pub plan: Plan,
    pub columns: Vec<Column>,
    /// The user asked for it to be computed once.
    pub pinned: bool,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub node: Node,
    pub inputs: Vec<Plan>,
}

#[derive(Clone, Debug)]
pub enum Node {
    /// The source's columns at these positions.
    Read {
        source: Source,
        columns: Vec<(usize, Column)>,
    },
    /// Literal rows.
    Values {
        columns: Vec<Column>,
        rows: Vec<Vec<Value>>,
    },
    /// The input's rows for which every condition is true.
    Filter(Vec<Expr>),
    /// The input's columns and these, each computed from the input's alone.
    Compute(Vec<(Column, Expr)>),
    /// Each input row once for each position in its longest list, with the lists' elements there.
    Unnest(Vec<(Column, Expr)>),
    /// Each input row once for each variant, with `columns` set to that variant's values.
    Expand {
        columns: Vec<Column>,
        variants: Vec<Vec<Expr>>,
    },
    /// The columns of the sides that the kind keeps.
    Join {
        kind: JoinKind,
        conditions: Vec<Expr>,
    },
    /// The keys and the aggregates.
    Aggregate(Grouping),
    /// The input's columns and the functions' results.
    Window(Window),
    Sort(Vec<SortKey>),
    /// Sends rows with equal keys to one reducer, and sorts each reducer's rows.
    Distribute {
        keys: Vec<Expr>,
        order: Vec<SortKey>,
    },
    Limit(Limit),
    /// The stream's columns alone.
    Stream(Stream),
    /// `columns`, taken from the matching entry of `sources` for each input.
    Union {
        columns: Vec<Column>,
        sources: Vec<Vec<Column>>,
    },
    /// Like `Union`, but the second input is run again and again, until it gives no rows.
    Recursion {
        id: usize,
        columns: Vec<Column>,
        sources: Vec<Vec<Column>>,
    },
}

/// A program that reads lines of `inputs` and writes lines of `columns`. All of them are text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stream {
    pub command: String,
    pub inputs: Vec<Expr>,
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug)]
pub enum Source {
    Table(Arc<Table>),
    /// An entry of [`Query::shared`].
    Shared {
        index: usize,
        estimated_rows: f64,
    },
    /// What the recursion with this id gave in its last round, or in all of them.
    Rounds {
        id: usize,
        all: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// The left rows that have a match.
    Semi,
    /// The left rows that have none.
    Anti,
    RightSemi,
    RightAnti,
    /// The left rows, with whether each has a match in this column.
    Mark(Column),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Grouping {
    pub keys: Vec<(Column, Expr)>,
    pub aggregates: Vec<(Column, Aggregate)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Aggregate {
    pub function: Function,
    pub args: Vec<Expr>,
    pub ty: Type,
    pub distinct: bool,
    pub filter: Option<Expr>,
    pub order: Vec<SortKey>,
    pub combines: bool,
    /// A column of partial states to merge, in place of evaluating `args` and `filter`.
    pub merges: Option<Expr>,
    /// Whether the result is left as a partial state.
    pub partial: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Window {
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub calls: Vec<(Column, WindowCall)>,
    /// Rows that do not rank this high in their partition are dropped above, so a combiner may drop them sooner.
    pub only_top: Option<Top>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Top {
    pub rows: usize,
    /// Whether the rows that tie with the last one count too.
    pub with_ties: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WindowCall {
    pub call: Aggregate,
    /// Where each row's frame starts and ends.
    pub frame: [Bound; 2],
    pub ignore_nulls: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Bound {
    Unbounded,
    /// The first or last row that ties with the current one.
    Peers,
    /// So many rows after the current one.
    Rows(i64),
    /// So many groups of ties after the current one.
    Groups(i64),
    /// Where the sort key reaches this value.
    Value(Expr),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limit {
    pub offset: usize,
    pub count: Option<usize>,
}

impl Limit {
    /// How many leading rows decide the result.
    pub fn reach(self) -> Option<usize> {
        Some(self.count?.saturating_add(self.offset))
    }
}

impl JoinKind {
    pub fn gives_left(&self) -> bool {
        !matches!(self, Self::RightSemi | Self::RightAnti)
    }

    pub fn gives_right(&self) -> bool {
        !matches!(self, Self::Semi | Self::Anti | Self::Mark(_))
    }

    /// Whether a left row without a match can be in the result.
    pub fn keeps_lone_left(&self) -> bool {
        matches!(self, Self::Left | Self::Full | Self::Anti | Self::Mark(_))
    }

    pub fn keeps_lone_right(&self) -> bool {
        matches!(self, Self::Right | Self::Full | Self::RightAnti)
    }

    /// Whether some right rows can be given only once every left row has been seen.
    pub fn tracks_right(&self) -> bool {
        self.keeps_lone_right() || *self == Self::RightSemi
    }

    /// The kind that gives the same rows with the inputs exchanged.
    pub fn mirrored(&self) -> Option<JoinKind> {
        Some(match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
            Self::Semi => Self::RightSemi,
            Self::RightSemi => Self::Semi,
            Self::Anti => Self::RightAnti,
            Self::RightAnti => Self::Anti,
            Self::Inner | Self::Full => self.clone(),
            Self::Mark(_) => return None,
        })
    }
}

impl Aggregate {
    pub fn new(function: Function, args: Vec<Expr>, ty: Type, combines: bool) -> Aggregate {
        Aggregate {
            function,
            args,
            ty,
            distinct: false,
            filter: None,
            order: vec![],
            combines,
            merges: None,
            partial: false,
        }
    }

    /// The expressions that are evaluated on the input.
    pub fn exprs(&self) -> Vec<&Expr> {
        match &self.merges {
            Some(states) => vec![states],
            None => self
                .args
                .iter()
                .chain(&self.filter)
                .chain(self.order.iter().map(|key| &key.expr))
                .collect(),
        }
    }

    pub(crate) fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let order = self.order.iter_mut().map(|key| &mut key.expr);
        self.args
            .iter_mut()
            .chain(&mut self.filter)
            .chain(order)
            .chain(&mut self.merges)
            .collect()
    }

    /// Whether a combiner can work out part of this aggregate from part of the rows.
    pub fn splits(&self) -> bool {
        self.combines && !self.distinct && self.order.is_empty()
    }

    /// The aggregate as two: one that leaves partial states in the returned column, and one that merges them.
    pub(crate) fn split(self) -> ((Column, Aggregate), Aggregate) {
        let states = Column::new(self.to_string(), self.ty.clone());
        let merging = Aggregate {
            merges: Some(Expr::from(&states)),
            ..self.clone()
        };
        (
            (
                states,
                Aggregate {
                    partial: true,
                    ..self
                },
            ),
            merging,
        )
    }

    pub(crate) fn restrict(&mut self, condition: Expr) {
        self.filter = Some(Expr::all([condition].into_iter().chain(self.filter.take())));
    }
}

impl Grouping {
    pub fn exprs(&self) -> Vec<&Expr> {
        let keys = self.keys.iter().map(|(_, key)| key);
        keys.chain(
            self.aggregates
                .iter()
                .flat_map(|(_, aggregate)| aggregate.exprs()),
        )
        .collect()
    }

    pub fn columns(&self) -> Vec<Column> {
        firsts(&self.keys).chain(firsts(&self.aggregates)).collect()
    }
}

impl WindowCall {
    pub(crate) fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let limits = self.frame.iter_mut().filter_map(|bound| match bound {
            Bound::Value(limit) => Some(limit),
            _ => None,
        });
        self.call.exprs_mut().into_iter().chain(limits).collect()
    }
}

impl Window {
    pub fn exprs(&self) -> Vec<&Expr> {
        let mut exprs: Vec<&Expr> = self
            .partition
            .iter()
            .chain(self.order.iter().map(|key| &key.expr))
            .collect();
        for (_, call) in &self.calls {
            exprs.extend(call.call.exprs());
            exprs.extend(call.frame.iter().filter_map(|bound| match bound {
                Bound::Value(limit) => Some(limit),
                _ => None,
            }));
        }
        exprs
    }
}

pub(crate) fn firsts<T>(pairs: &[(Column, T)]) -> impl Iterator<Item = Column> {
    pairs.iter().map(|(column, _)| column.clone())
}

/// Keys that group by these columns and keep their identities.
pub(crate) fn plain_keys<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Vec<(Column, Expr)> {
    let mut seen = ColumnSet::new();
    let columns = columns
        .into_iter()
        .filter(|column| seen.insert(Column::clone(column)));
    columns
        .map(|column| (column.clone(), column.into()))
        .collect()
}

/// Conditions that hold when the columns match pairwise, NULLs included.
pub(crate) fn not_distinct(left: &[Column], right: &[Column]) -> Vec<Expr> {
    left.iter()
        .zip(right)
        .map(|(left, right)| Expr::from(left).compare(Comparison::NotDistinct, right.into()))
        .collect()
}

impl Node {
    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Node::Filter(conditions) | Node::Join { conditions, .. } => conditions.iter().collect(),
            Node::Stream(stream) => stream.inputs.iter().collect(),
            Node::Compute(columns) | Node::Unnest(columns) => {
                columns.iter().map(|(_, expr)| expr).collect()
            }
            Node::Expand { variants, .. } => variants.iter().flatten().collect(),
            Node::Aggregate(grouping) => grouping.exprs(),
            Node::Window(window) => window.exprs(),
            Node::Sort(keys) => keys.iter().map(|key| &key.expr).collect(),
            Node::Distribute { keys, order } => keys
                .iter()
                .chain(order.iter().map(|key| &key.expr))
                .collect(),
            _ => vec![],
        }
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Node::Filter(conditions) | Node::Join { conditions, .. } => {
                conditions.iter_mut().collect()
            }
            Node::Stream(stream) => stream.inputs.iter_mut().collect(),
            Node::Compute(columns) | Node::Unnest(columns) => {
                columns.iter_mut().map(|(_, expr)| expr).collect()
            }
            Node::Expand { variants, .. } => variants.iter_mut().flatten().collect(),
            Node::Aggregate(Grouping { keys, aggregates }) => {
                let aggregates = aggregates
                    .iter_mut()
                    .flat_map(|(_, aggregate)| aggregate.exprs_mut());
                keys.iter_mut()
                    .map(|(_, key)| key)
                    .chain(aggregates)
                    .collect()
            }
            Node::Window(Window {
                partition,
                order,
                calls,
                ..
            }) => {
                let calls = calls.iter_mut().flat_map(|(_, call)| call.exprs_mut());
                partition
                    .iter_mut()
                    .chain(order.iter_mut().map(|key| &mut key.expr))
                    .chain(calls)
                    .collect()
            }
            Node::Sort(keys) => keys.iter_mut().map(|key| &mut key.expr).collect(),
            Node::Distribute { keys, order } => keys
                .iter_mut()
                .chain(order.iter_mut().map(|key| &mut key.expr))
                .collect(),
            _ => vec![],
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
            | Node::Stream(Stream { columns, .. })
            | Node::Recursion { columns, .. } => columns.clone(),
            Node::Compute(columns) | Node::Unnest(columns) => firsts(columns).collect(),
            Node::Join {
                kind: JoinKind::Mark(mark),
                ..
            } => vec![mark.clone()],
            Node::Aggregate(grouping) => grouping.columns(),
            Node::Window(window) => firsts(&window.calls).collect(),
            Node::Filter(_)
            | Node::Join { .. }
            | Node::Sort(_)
            | Node::Distribute { .. }
            | Node::Limit(_) => vec![],
        }
    }

    /// The columns that this operator holds outside its expressions.
    pub(crate) fn named_mut(&mut self) -> Vec<&mut Column> {
        match self {
            Node::Read { columns, .. } => columns.iter_mut().map(|(_, column)| column).collect(),
            Node::Values { columns, .. }
            | Node::Expand { columns, .. }
            | Node::Stream(Stream { columns, .. }) => columns.iter_mut().collect(),
            Node::Union { columns, sources }
            | Node::Recursion {
                columns, sources, ..
            } => columns
                .iter_mut()
                .chain(sources.iter_mut().flatten())
                .collect(),
            Node::Compute(columns) | Node::Unnest(columns) => {
                columns.iter_mut().map(|(column, _)| column).collect()
            }
            Node::Join {
                kind: JoinKind::Mark(mark),
                ..
            } => vec![mark],
            Node::Aggregate(Grouping { keys, aggregates }) => keys
                .iter_mut()
                .map(|key| &mut key.0)
                .chain(aggregates.iter_mut().map(|call| &mut call.0))
                .collect(),
            Node::Window(window) => window.calls.iter_mut().map(|(column, _)| column).collect(),
            Node::Filter(_)
            | Node::Join { .. }
            | Node::Sort(_)
            | Node::Distribute { .. }
            | Node::Limit(_) => vec![],
        }
    }
}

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
        Node::Values {
            columns: vec![],
            rows: vec![vec![]],
        }
        .into()
    }
}

impl Plan {
    pub fn read(source: Source, columns: &[Column]) -> Plan {
        Node::Read {
            source,
            columns: columns.iter().cloned().enumerate().collect(),
        }
        .into()
    }

    /// Puts an operator on top of this plan.
    pub fn then(self, node: Node) -> Plan {
        Plan {
            node,
            inputs: vec![self],
        }
    }

    pub fn filter(self, conditions: Vec<Expr>) -> Plan {
        if conditions.is_empty() {
            self
        } else {
            self.then(Node::Filter(conditions))
        }
    }

    pub fn compute(self, columns: Vec<(Column, Expr)>) -> Plan {
        if columns.is_empty() {
            self
        } else {
            self.then(Node::Compute(columns))
        }
    }

    pub fn join(self, right: Plan, kind: JoinKind, conditions: Vec<Expr>) -> Plan {
        Plan {
            node: Node::Join { kind, conditions },
            inputs: vec![self, right],
        }
    }

    pub fn distinct(self, columns: &[Column]) -> Plan {
        self.then(Node::Aggregate(Grouping {
            keys: plain_keys(columns),
            aggregates: vec![],
        }))
    }

    pub fn union(branches: Vec<(Plan, Vec<Column>)>, columns: Vec<Column>) -> Plan {
        let (inputs, sources) = branches.into_iter().unzip();
        Plan {
            node: Node::Union { columns, sources },
            inputs,
        }
    }

    /// Adds a column that numbers the rows of each partition from 1.
    pub fn numbered(
        self,
        partition: Vec<Expr>,
        order: Vec<SortKey>,
        catalog: &dyn Catalog,
    ) -> (Plan, Column) {
        let (id, signature) = catalog.overloads("row_number")[0];
        let function = Function {
            id,
            name: signature.name().to_owned(),
            purity: signature.purity,
        };
        let call = Aggregate::new(function, vec![], Type::BigInt, false);
        let number = Column::new("row_number()", Type::BigInt);
        let calls = vec![(
            number.clone(),
            WindowCall {
                call,
                frame: [Bound::Unbounded, Bound::Peers],
                ignore_nulls: false,
            },
        )];
        (
            self.then(Node::Window(Window {
                partition,
                order,
                calls,
                only_top: None,
            })),
            number,
        )
    }

    /// Applies a limit to each partition on its own.
    pub fn limit_each(
        self,
        partition: Vec<Expr>,
        order: Vec<SortKey>,
        limit: Limit,
        catalog: &dyn Catalog,
    ) -> Plan {
        let (plan, number) = self.numbered(partition, order, catalog);
        let test = |comparison, rows: usize| {
            Expr::from(&number).compare(
                comparison,
                Expr::integer(rows.try_into().unwrap_or(i64::MAX)),
            )
        };
        let after_offset = (limit.offset > 0).then(|| test(Comparison::Greater, limit.offset));
        plan.filter(
            limit
                .reach()
                .map(|reach| test(Comparison::LessOrEqual, reach))
                .into_iter()
                .chain(after_offset)
                .collect(),
        )
    }

    /// Takes the input away from an operator that has one.
    pub fn take_input(&mut self) -> Plan {
        self.inputs.remove(0)
    }

    pub fn take_sides(&mut self) -> (Plan, Plan) {
        (self.take_input(), self.take_input())
    }

    pub fn map_inputs(mut self, change: impl FnMut(Plan) -> Plan) -> Plan {
        self.inputs = self.inputs.into_iter().map(change).collect();
        self
    }

    /// Changes each operator, inputs first.
    pub fn transform_up(self, change: &mut impl FnMut(Plan) -> Plan) -> Plan {
        let plan = self.map_inputs(|input| input.transform_up(change));
        change(plan)
    }

    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Node)) {
        self.inputs.iter().for_each(|input| input.visit(visitor));
        visitor(&self.node);
    }

    pub fn visit_mut(&mut self, visitor: &mut impl FnMut(&mut Node)) {
        self.inputs
            .iter_mut()
            .for_each(|input| input.visit_mut(visitor));
        visitor(&mut self.node);
    }

    pub fn contains(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(&self.node) || self.inputs.iter().any(|input| input.contains(test))
    }

    /// The columns that operators above can use.
    pub fn columns(&self) -> ColumnSet {
        let handed_on = match &self.node {
            Node::Aggregate(_) | Node::Union { .. } | Node::Recursion { .. } | Node::Stream(_) => {
                &[]
            }
            Node::Join { kind, .. } if !kind.gives_right() => &self.inputs[..1],
            Node::Join { kind, .. } if !kind.gives_left() => &self.inputs[1..],
            _ => self.inputs.as_slice(),
        };
        let mut columns = handed_on.first().map(Plan::columns).unwrap_or_default();
        columns.extend(
            handed_on
                .iter()
                .skip(1)
                .flat_map(Plan::columns)
                .chain(self.node.defined()),
        );
        columns
    }

    /// The columns of enclosing queries that this plan uses.
    pub fn outer_columns(&self) -> ColumnSet {
        let (mut used, mut defined) = (ColumnSet::new(), ColumnSet::new());
        self.visit(&mut |node| {
            used.extend(columns_of(node.exprs()));
            defined.extend(node.defined());
        });
        &used - &defined
    }

    pub fn substitute(&mut self, substitution: &Substitution) {
        self.visit_mut(&mut |node| {
            node.exprs_mut()
                .into_iter()
                .for_each(|expr| expr.substitute(substitution))
        });
    }

    /// A copy with columns of its own, and the copy's counterparts of `columns`.
    pub fn duplicate(&self, columns: &[Column]) -> (Plan, Vec<Column>) {
        let (mut copy, mut twins) = (self.clone(), BTreeMap::new());
        copy.visit_mut(&mut |node| {
            for column in node.named_mut() {
                *column = twins
                    .entry(column.clone())
                    .or_insert_with(|| column.twin())
                    .clone();
            }
        });
        copy.substitute(&renaming(twins.keys(), twins.values()));
        (
            copy,
            columns.iter().map(|column| twins[column].clone()).collect(),
        )
    }
}

impl Query {
    /// The main plan and the shared ones.
    pub fn plans_mut(&mut self) -> impl Iterator<Item = &mut Plan> {
        self.shared
            .iter_mut()
            .map(|shared| &mut shared.plan)
            .chain([&mut self.plan])
    }

    pub fn runs_programs(&self) -> bool {
        self.shared
            .iter()
            .map(|shared| &shared.plan)
            .chain([&self.plan])
            .any(|plan| plan.contains(&|node| matches!(node, Node::Stream(_))))
    }

    pub(crate) fn change_plans(&mut self, mut change: impl FnMut(Plan) -> Plan) {
        self.plans_mut()
            .for_each(|plan| *plan = change(std::mem::take(plan)));
    }
}
