//! The expression tree: its operators, how to build one, and how to take one apart.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use crate::column::Column;
use crate::function::Function;
use crate::types::Type;
use crate::value::Value;

/// A value that is computed for each row.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Expr {
    /// The outermost operator.
    pub op: Op,
    /// Its operands, as each [`Op`] describes them.
    pub args: Vec<Expr>,
    /// The type of the result.
    pub ty: Type,
}

/// An operator. Most of SQL's are plain functions; these are the ones that the planner reasons about, and those that
/// evaluate an argument for only some of the rows.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// The row's value in this column.
    Column(Column),
    /// The same value for every row.
    Literal(Value),
    /// A scalar function of the arguments.
    Call(Function),
    /// The argument in the expression's type. A value that does not convert is an error.
    Cast,
    /// Like `Cast`, but a value that does not convert gives NULL.
    TryCast,
    /// Compares two arguments of one layout.
    Compare(Comparison),
    /// Whether all of two or more arguments are true.
    And,
    /// Whether any of two or more arguments is true.
    Or,
    /// The opposite of the argument.
    Not,
    /// Whether the argument is NULL.
    IsNull,
    /// Whether the argument is one of these values, none of which is NULL.
    In(Arc<[Value]>),
    /// The arguments are pairs of condition and result, then the result for the remaining rows.
    Case,
    /// The first argument that is not NULL.
    Coalesce,
    /// Its argument, a condition that can fail. Where that fails, this is true instead, for the whole batch.
    ///
    /// It lets a filter drop rows early that the condition itself, tested later, would drop anyway.
    Tentative,
    /// The list made by evaluating the second argument for each element of the first.
    Each {
        /// Stands for the element in the second argument.
        element: Column,
        /// Stands for the element's position in its list.
        position: Column,
    },
}

/// One term of an `ORDER BY`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SortKey {
    /// The value to sort by.
    pub expr: Expr,
    /// Whether greater values come first.
    pub descending: bool,
    /// Whether NULLs come first, whichever the direction.
    pub nulls_first: bool,
}

impl SortKey {
    /// The default order: ascending, with NULLs last.
    pub fn ascending(expr: Expr) -> SortKey {
        SortKey {
            expr,
            descending: false,
            nulls_first: false,
        }
    }
}

impl From<&Column> for Expr {
    fn from(column: &Column) -> Expr {
        Expr::new(Op::Column(column.clone()), vec![], column.ty().clone())
    }
}

/// SQL's `NOT`, folded into its operand where that is simpler: `!(a < b)` is `a >= b`.
impl std::ops::Not for Expr {
    type Output = Expr;

    fn not(mut self) -> Expr {
        match &self.op {
            Op::Not => self.args.remove(0),
            Op::Literal(Value::Boolean(value)) => Expr::boolean(!value),
            Op::Compare(comparison) if let Some(negated) = comparison.negated() => {
                Expr::new(Op::Compare(negated), self.args, self.ty)
            }
            _ => Expr::new(Op::Not, vec![self], Type::Boolean),
        }
    }
}

/// Building expressions. The caller sees to it that the types agree.
impl Expr {
    /// An operator applied to its arguments.
    pub fn new(op: Op, args: Vec<Expr>, ty: Type) -> Expr {
        Expr { op, args, ty }
    }

    /// A constant of the given type.
    pub fn literal(value: Value, ty: Type) -> Expr {
        Expr::new(Op::Literal(value), vec![], ty)
    }

    /// The NULL of the given type.
    pub fn null(ty: Type) -> Expr {
        Expr::literal(Value::Null, ty)
    }

    /// `true` or `false`.
    pub fn boolean(value: bool) -> Expr {
        Expr::literal(Value::Boolean(value), Type::Boolean)
    }

    /// A `BIGINT` constant.
    pub fn integer(value: i64) -> Expr {
        Expr::literal(Value::Integer(value), Type::BigInt)
    }

    /// A text constant.
    pub fn text(value: impl Into<String>) -> Expr {
        Expr::literal(Value::Text(value.into()), Type::Text)
    }

    /// `self <comparison> other`
    pub fn compare(self, comparison: Comparison, other: Expr) -> Expr {
        Expr::new(Op::Compare(comparison), vec![self, other], Type::Boolean)
    }

    /// `self IS NULL`
    pub fn is_null(self) -> Expr {
        Expr::new(Op::IsNull, vec![self], Type::Boolean)
    }

    /// `coalesce(self, fallback)`
    pub fn or_else(self, fallback: Expr) -> Expr {
        let ty = self.ty.clone();
        Expr::new(Op::Coalesce, vec![self, fallback], ty)
    }

    /// `CASE WHEN condition THEN then ELSE otherwise END`
    pub fn when(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let ty = then.ty.clone();
        Expr::new(Op::Case, vec![condition, then, otherwise], ty)
    }

    /// This condition in a form that raises no error. See [`Op::Tentative`].
    pub(crate) fn tentative(self) -> Expr {
        Expr::new(Op::Tentative, vec![self], Type::Boolean)
    }

    /// The terms joined by `AND`, or `true` if there are none.
    pub fn all(terms: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::connect(Op::And, terms)
    }

    /// The terms joined by `OR`, or `false` if there are none.
    pub fn any(terms: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::connect(Op::Or, terms)
    }

    /// Joins terms into one flat `AND` or `OR`, without the literals `true` and `false`.
    fn connect(connective: Op, terms: impl IntoIterator<Item = Expr>) -> Expr {
        // `true` changes no `AND`, and `false` no `OR`. The other literal decides the result alone.
        let neutral = connective == Op::And;
        let mut args = Vec::new();
        for term in terms {
            match term.as_literal() {
                Some(Value::Boolean(value)) if *value == neutral => {}
                Some(Value::Boolean(_)) => return term,
                _ if term.op == connective => args.extend(term.args),
                _ => args.push(term),
            }
        }
        match args.len() {
            0 => Expr::boolean(neutral),
            1 => args.remove(0),
            _ => Expr::new(connective, args, Type::Boolean),
        }
    }
}

/// Taking expressions apart.
impl Expr {
    /// The terms that must all be true for this condition to be.
    pub fn conjuncts(self) -> Vec<Expr> {
        match self.op {
            Op::And => self.args,
            Op::Literal(Value::Boolean(true)) => vec![],
            _ => vec![self],
        }
    }

    /// The column, if the expression is nothing more.
    pub fn as_column(&self) -> Option<&Column> {
        match &self.op {
            Op::Column(column) => Some(column),
            _ => None,
        }
    }

    /// The value, if the expression is a constant.
    pub fn as_literal(&self) -> Option<&Value> {
        match &self.op {
            Op::Literal(value) => Some(value),
            _ => None,
        }
    }

    /// The text, if the expression is a string constant. JSON is held as text too, but does not count.
    pub fn as_text(&self) -> Option<&str> {
        if self.ty == Type::Json {
            return None;
        }
        self.as_literal()?.as_text()
    }

    /// The parts of `column <comparison> literal`, whichever way round it is written.
    pub fn as_column_test(&self) -> Option<(&Column, Comparison, &Value)> {
        let Op::Compare(comparison) = self.op else {
            return None;
        };
        match (&self.args[0].op, &self.args[1].op) {
            (Op::Column(column), Op::Literal(value)) => Some((column, comparison, value)),
            (Op::Literal(value), Op::Column(column)) => {
                Some((column, comparison.mirrored(), value))
            }
            _ => None,
        }
    }

    /// Whether this is `=` or `IS NOT DISTINCT FROM`, the two tests that a hash table can answer.
    pub(crate) fn is_equality(&self) -> bool {
        matches!(
            self.op,
            Op::Compare(Comparison::Equal | Comparison::NotDistinct)
        )
    }

    /// The condition that a tentative one stands for. Any other stands for itself.
    pub(crate) fn without_tentative(&self) -> &Expr {
        match self.op {
            Op::Tentative => &self.args[0],
            _ => self,
        }
    }

    /// Whether this is what [`Expr::tentative`] makes of `original`.
    pub(crate) fn is_tentative_copy_of(&self, original: &Expr) -> bool {
        self.op == Op::Tentative && self.args[0] == *original
    }

    /// Whether the expression, or any part of it, passes the test.
    pub fn contains(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.contains(test))
    }

    /// The number of operators in the tree.
    pub fn size(&self) -> usize {
        let size_of_args: usize = self.args.iter().map(Expr::size).sum();
        1 + size_of_args
    }

    /// Replaces the outermost parts for which `replacement` has something.
    pub fn replace(&mut self, replacement: &mut impl FnMut(&Expr) -> Option<Expr>) {
        if let Some(new) = replacement(self) {
            *self = new;
            return;
        }
        for arg in &mut self.args {
            arg.replace(replacement);
        }
    }
}
