//! Typed expressions over the columns of a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::signature::{Function, Purity};
use crate::{Column, Type, Value};

pub type ColumnSet = BTreeSet<Column>;
pub type Substitution = BTreeMap<Column, Expr>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    Column(Column),
    Literal(Value),
    Call(Function),
    Cast,
    TryCast,
    /// Compares two arguments of one layout.
    Compare(Comparison),
    And,
    Or,
    Not,
    IsNull,
    /// Whether the argument is one of these values, none of which is NULL.
    In(Arc<[Value]>),
    /// The arguments are pairs of condition and result, then the result for the remaining rows.
    Case,
    Coalesce,
    /// Its argument, a condition that can fail. Where that fails, this is true instead, for the whole batch.
    ///
    /// It lets a filter drop rows early that the condition itself, tested later, would drop anyway.
    Tentative,
    /// The list made by evaluating the second argument for each element of the first.
    Each {
        element: Column,
        position: Column,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Equality under which NULL equals NULL.
    NotDistinct,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

impl SortKey {
    pub fn ascending(expr: Expr) -> SortKey {
        SortKey {
            expr,
            descending: false,
            nulls_first: false,
        }
    }
}

impl Comparison {
    /// The comparison that gives the same answer with its sides exchanged.
    pub fn mirrored(self) -> Comparison {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            symmetric => symmetric,
        }
    }

    pub fn negated(self) -> Option<Comparison> {
        Some(match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
            Self::NotDistinct => return None,
        })
    }

    pub fn orders(self) -> bool {
        self.mirrored() != self
    }
}

impl From<&Column> for Expr {
    fn from(column: &Column) -> Expr {
        Expr::new(Op::Column(column.clone()), vec![], column.ty().clone())
    }
}

impl std::ops::Not for Expr {
    type Output = Expr;

    fn not(mut self) -> Expr {
        match &self.op {
            Op::Not => self.args.remove(0),
            Op::Literal(Value::Boolean(value)) => Expr::boolean(!value),
            Op::Compare(comparison) if let Some(negated) = comparison.negated() => Expr {
                op: Op::Compare(negated),
                ..self
            },
            _ => Expr::new(Op::Not, vec![self], Type::Boolean),
        }
    }
}

impl Expr {
    pub fn new(op: Op, args: Vec<Expr>, ty: Type) -> Expr {
        Expr { op, args, ty }
    }

    pub fn literal(value: Value, ty: Type) -> Expr {
        Expr::new(Op::Literal(value), vec![], ty)
    }

    pub fn null(ty: Type) -> Expr {
        Expr::literal(Value::Null, ty)
    }

    pub fn boolean(value: bool) -> Expr {
        Expr::literal(Value::Boolean(value), Type::Boolean)
    }

    pub fn integer(value: i64) -> Expr {
        Expr::literal(Value::Integer(value), Type::BigInt)
    }

    pub fn text(value: impl Into<String>) -> Expr {
        Expr::literal(Value::Text(value.into()), Type::Text)
    }

    pub fn compare(self, comparison: Comparison, other: Expr) -> Expr {
        Expr::new(Op::Compare(comparison), vec![self, other], Type::Boolean)
    }

    pub fn is_null(self) -> Expr {
        Expr::new(Op::IsNull, vec![self], Type::Boolean)
    }

    pub fn or_else(self, fallback: Expr) -> Expr {
        let ty = self.ty.clone();
        Expr::new(Op::Coalesce, vec![self, fallback], ty)
    }

    pub fn when(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let ty = then.ty.clone();
        Expr::new(Op::Case, vec![condition, then, otherwise], ty)
    }

    pub fn all(terms: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::connect(Op::And, true, terms)
    }

    pub fn any(terms: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::connect(Op::Or, false, terms)
    }

    fn connect(op: Op, neutral: bool, terms: impl IntoIterator<Item = Expr>) -> Expr {
        let mut args = Vec::new();
        for term in terms {
            match term.as_literal() {
                Some(Value::Boolean(value)) if *value == neutral => {}
                Some(Value::Boolean(_)) => return term,
                _ if term.op == op => args.extend(term.args),
                _ => args.push(term),
            }
        }
        match args.len() {
            0 => Expr::boolean(neutral),
            1 => args.remove(0),
            _ => Expr::new(op, args, Type::Boolean),
        }
    }

    /// The terms that must all be true for this condition to be.
    pub fn conjuncts(self) -> Vec<Expr> {
        match self.op {
            Op::And => self.args,
            Op::Literal(Value::Boolean(true)) => vec![],
            _ => vec![self],
        }
    }

    pub fn as_column(&self) -> Option<&Column> {
        match &self.op {
            Op::Column(column) => Some(column),
            _ => None,
        }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        match &self.op {
            Op::Literal(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        self.as_literal()?
            .as_text()
            .filter(|_| self.ty != Type::Json)
    }

    /// The parts of `column <comparison> literal`, whichever way round it is written.
    pub fn as_column_test(&self) -> Option<(&Column, Comparison, &Value)> {
        let (Op::Compare(comparison), [left, right]) = (&self.op, self.args.as_slice()) else {
            return None;
        };
        match (&left.op, &right.op) {
            (Op::Column(column), Op::Literal(value)) => Some((column, *comparison, value)),
            (Op::Literal(value), Op::Column(column)) => {
                Some((column, comparison.mirrored(), value))
            }
            _ => None,
        }
    }

    /// A new column that can hold this expression's values.
    pub fn to_column(&self, name: impl Into<String>) -> Column {
        let statistics = self
            .as_column()
            .map(|column| *column.statistics())
            .unwrap_or_default();
        let doubt = self.doubtful().and_then(Column::doubt).map(str::to_owned);
        Column::described(name, self.ty.clone(), doubt, statistics)
    }

    /// The doubtful column whose values this expression hands on unchanged.
    pub fn doubtful(&self) -> Option<&Column> {
        match &self.op {
            Op::Column(column) => column.doubt().map(|_| column),
            Op::Case | Op::Coalesce if self.ty == Type::Text => {
                self.args.iter().find_map(Expr::doubtful)
            }
            _ => None,
        }
    }

    pub fn contains(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.contains(test))
    }

    pub fn size(&self) -> usize {
        1 + self.args.iter().map(Expr::size).sum::<usize>()
    }

    pub fn columns(&self) -> ColumnSet {
        let mut columns = ColumnSet::new();
        self.add_columns_to(&mut columns);
        columns
    }

    pub fn add_columns_to(&self, columns: &mut ColumnSet) {
        self.args.iter().for_each(|arg| arg.add_columns_to(columns));
        match &self.op {
            Op::Column(column) => drop(columns.insert(column.clone())),
            Op::Each { element, position } => {
                columns.retain(|column| column != element && column != position)
            }
            _ => {}
        }
    }

    pub fn uses_only(&self, columns: &ColumnSet) -> bool {
        self.columns().is_subset(columns)
    }

    pub fn uses_any(&self, columns: &ColumnSet) -> bool {
        self.contains(&|expr| {
            expr.as_column()
                .is_some_and(|column| columns.contains(column))
        })
    }

    pub fn is_volatile(&self) -> bool {
        self.contains(
            &|expr| matches!(&expr.op, Op::Call(function) if function.purity == Purity::Volatile),
        )
    }

    /// Whether ordinary values can make this fail, so that it must not see rows that the query would have dropped.
    pub fn can_fail(&self) -> bool {
        self.contains(&|expr| match &expr.op {
            Op::Cast => matches!(expr.args[0].ty, Type::Text | Type::Json) && expr.ty != Type::Text,
            Op::Call(function) => match function.purity {
                Purity::Total => false,
                Purity::Divides => expr.args[1].as_literal().is_none(),
                Purity::Partial | Purity::Volatile => true,
            },
            _ => false,
        })
    }

    /// Replaces the outermost parts for which `replacement` has something.
    pub fn replace(&mut self, replacement: &mut impl FnMut(&Expr) -> Option<Expr>) {
        match replacement(self) {
            Some(new) => *self = new,
            None => self
                .args
                .iter_mut()
                .for_each(|arg| arg.replace(replacement)),
        }
    }

    pub fn substitute(&mut self, substitution: &Substitution) {
        self.replace(&mut |expr| substitution.get(expr.as_column()?).cloned());
    }

    pub fn substituted(mut self, substitution: &Substitution) -> Expr {
        self.substitute(substitution);
        self
    }
}

/// The substitution that puts each column of `to` in the place of the matching column of `from`.
pub fn renaming<'a>(
    from: impl IntoIterator<Item = &'a Column>,
    to: impl IntoIterator<Item = &'a Column>,
) -> Substitution {
    from.into_iter()
        .cloned()
        .zip(to.into_iter().map(Expr::from))
        .collect()
}

pub fn columns_of<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> ColumnSet {
    let mut columns = ColumnSet::new();
    exprs
        .into_iter()
        .for_each(|expr| expr.add_columns_to(&mut columns));
    columns
}
