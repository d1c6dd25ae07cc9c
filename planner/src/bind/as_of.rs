//! `ASOF` joins, planned as a union, a window function and a filter.
//!
//! An `ASOF` join pairs each left row with at most one right row: the nearest in time among those
//! with the same keys. This query finds the price that was in force at each trade:
//!
//! ```sql
//! FROM trades t ASOF JOIN prices p ON t.symbol = p.symbol AND t.time >= p.time
//! ```
//!
//! The engine has no operator for this, and needs none. If the rows of both sides are stacked into
//! one table, partitioned by symbol and sorted by time, then a trade's price is the last price
//! above it. With each right row packed into one struct, that is what the window function
//! `last_value(right_row IGNORE NULLS)` gives:
//!
//! ```text
//! symbol  time  is_left  left columns  right_row   nearest
//! ACME    9:00  false    NULL          (9:00, 10)
//! ACME    9:02  true     trade 1       NULL        (9:00, 10)
//! ACME    9:05  false    NULL          (9:05, 11)
//! ACME    9:05  true     trade 2       NULL        (9:05, 11)
//! ```
//!
//! A filter then keeps the left rows, and the struct is unpacked into the right side's columns. The
//! cost is one shuffle and one sort, however many right rows precede a left row.
//!
//! [`Condition`] is the `ON` clause taken apart, and [`Stacked`] is the table above.

use sqlparser::ast;

use super::binder::Binder;
use super::frame::Frame;
use super::relation::{NamedColumn, Relation};
use crate::expr::{ColumnSet, Comparison, Op, SortKey};
use crate::plan::{Bound, JoinKind, Node, Plan, Window, WindowCall};
use crate::{Column, Error, Expr, Result};

/// Two expressions that correspond: one over the left side's columns, and one over the right's.
struct Pair {
    left: Expr,
    right: Expr,
}

/// The `ON` clause of an `ASOF` join: any number of equalities, and exactly one inequality.
struct Condition {
    /// The values that must be equal, such as `t.symbol` and `p.symbol`.
    keys: Vec<Pair>,
    /// The values that say which row is nearest. They can be of any type that has an order.
    time: Pair,
    /// How the left time must compare with the right time: `<`, `<=`, `>` or `>=`.
    inequality: Comparison,
}

impl Condition {
    /// Sorts the terms that `AND` connects into keys and the time.
    ///
    /// Gives `None` if there is any other term. It could not be left to a filter afterwards, since
    /// it changes which right row is the nearest.
    fn from_terms(terms: Vec<Expr>, left: &Plan, right: &Plan) -> Option<Condition> {
        let left_columns = left.columns();
        let right_columns = right.columns();
        let mut keys = vec![];
        let mut inequalities = vec![];
        for term in terms {
            let (comparison, pair) = left_to_right(term, &left_columns, &right_columns)?;
            match comparison {
                Comparison::Equal => keys.push(pair),
                Comparison::Less
                | Comparison::LessOrEqual
                | Comparison::Greater
                | Comparison::GreaterOrEqual => inequalities.push((comparison, pair)),
                Comparison::NotEqual | Comparison::NotDistinct => return None,
            }
        }
        if inequalities.len() != 1 {
            return None;
        }
        let (inequality, time) = inequalities.remove(0);
        Some(Condition {
            keys,
            time,
            inequality,
        })
    }

    /// The tests that a right row must pass to match anything: NULL satisfies no comparison.
    fn right_row_can_match(&self) -> Vec<Expr> {
        let pairs = self.keys.iter().chain([&self.time]);
        pairs.map(|pair| !pair.right.clone().is_null()).collect()
    }
}

/// Reads a term as a comparison of the left side with the right: `p.time <= t.time` becomes
/// `t.time >= p.time`. Gives `None` if it does not compare one side with the other.
fn left_to_right(term: Expr, left: &ColumnSet, right: &ColumnSet) -> Option<(Comparison, Pair)> {
    let Op::Compare(comparison) = term.op else {
        return None;
    };
    let [first, second] = <[Expr; 2]>::try_from(term.args).ok()?;
    if first.uses_only(left) && second.uses_only(right) {
        let pair = Pair {
            left: first,
            right: second,
        };
        return Some((comparison, pair));
    }
    if second.uses_only(left) && first.uses_only(right) {
        let pair = Pair {
            left: second,
            right: first,
        };
        return Some((comparison.mirrored(), pair));
    }
    None
}

/// Builds the `UNION ALL` of the two sides, one column at a time.
#[derive(Default)]
struct UnionBuilder {
    columns: Vec<Column>,
    left_values: Vec<Expr>,
    right_values: Vec<Expr>,
}

impl UnionBuilder {
    /// Adds a column that holds `values.left` in left rows and `values.right` in right rows.
    fn add(&mut self, values: Pair) -> Column {
        let column = values.left.to_column(values.left.to_string());
        self.columns.push(column.clone());
        self.left_values.push(values.left);
        self.right_values.push(values.right);
        column
    }

    fn finish(self, left: Plan, right: Plan) -> Plan {
        let mut branches = vec![];
        for (side, values) in [(left, self.left_values), (right, self.right_values)] {
            // A column is made by one operator only, so each branch computes twins of them: new
            // columns with the same names and types.
            let sources: Vec<Column> = self.columns.iter().map(Column::twin).collect();
            let computed = sources.iter().cloned().zip(values).collect();
            branches.push((side.compute(computed), sources));
        }
        Plan::union(branches, self.columns)
    }
}

/// The rows of both sides in one table.
struct Stacked {
    plan: Plan,
    /// The left side's columns, which are NULL in a right row.
    left_columns: Vec<NamedColumn>,
    /// All the columns of a right row as one struct, which is NULL in a left row and only there.
    right_row: Column,
    /// Which side the row came from.
    is_left: Column,
    /// The row's own side of each equality.
    keys: Vec<Column>,
    /// The row's own side of the inequality.
    time: Column,
}

impl Stacked {
    /// The order that puts above each left row exactly the right rows that satisfy the inequality,
    /// with the nearest of them last. Of right rows with equal times, any one may be the match.
    ///
    /// | Inequality      | The match is    | Time       | At equal times |
    /// |-----------------|-----------------|------------|----------------|
    /// | `left >= right` | earlier or tied | ascending  | right first    |
    /// | `left > right`  | earlier         | ascending  | left first     |
    /// | `left <= right` | later or tied   | descending | right first    |
    /// | `left < right`  | later           | descending | left first     |
    fn order(&self, inequality: Comparison) -> Vec<SortKey> {
        let match_is_later = matches!(inequality, Comparison::Less | Comparison::LessOrEqual);
        let excludes_ties = matches!(inequality, Comparison::Less | Comparison::Greater);
        let by_time = SortKey {
            expr: Expr::from(&self.time),
            descending: match_is_later,
            // A left row without a time must have no right row above it.
            nulls_first: true,
        };
        let by_side = SortKey {
            expr: Expr::from(&self.is_left),
            // True sorts after false, so descending order puts the left rows first.
            descending: excludes_ties,
            nulls_first: false,
        };
        vec![by_time, by_side]
    }
}

impl Binder<'_> {
    /// Plans `left ASOF JOIN right`, whose `ON` clause connects `terms` with `AND`.
    ///
    /// A left row without a match is dropped if `kind` is inner, and padded with NULL if it is
    /// left.
    pub(super) fn as_of_join(
        &mut self,
        left: Relation,
        right: Relation,
        kind: JoinKind,
        terms: &[&ast::Expr],
    ) -> Result<Relation> {
        if !matches!(kind, JoinKind::Inner | JoinKind::Left) {
            return Err(Error::invalid("an ASOF join is an inner or a left join"));
        }
        // The sides are computed apart from each other, as the branches of a union.
        if !right.plan.outer_columns().is_disjoint(&left.plan.columns()) {
            return Err(Error::invalid(
                "the right side of an ASOF join cannot use the left side's columns",
            ));
        }
        let condition = self.bind_as_of_condition(&left, &right, terms)?;
        let inequality = condition.inequality;
        let right_columns = right.columns.clone();

        let stacked = self.stack_sides(left, right, condition)?;
        let (window, nearest) = self.nearest_right_row(&stacked, inequality)?;

        let mut kept = vec![Expr::from(&stacked.is_left)];
        if kind == JoinKind::Inner {
            kept.push(!Expr::from(&nearest).is_null());
        }
        let matched_left_rows = Relation {
            plan: stacked.plan.then(Node::Window(window)).filter(kept),
            columns: stacked.left_columns,
        };
        self.unpack_right_row(matched_left_rows, &nearest, right_columns)
    }

    /// Resolves the names in the `ON` clause, and takes it apart.
    fn bind_as_of_condition(
        &mut self,
        left: &Relation,
        right: &Relation,
        terms: &[&ast::Expr],
    ) -> Result<Condition> {
        let both_sides = Frame::over_both(left, right);
        let bound = self.in_frame(both_sides, |binder| {
            let mut bound = vec![];
            for term in terms {
                bound.extend(binder.bind_condition(term)?.conjuncts());
            }
            Ok(bound)
        })?;
        Condition::from_terms(bound, &left.plan, &right.plan).ok_or_else(|| {
            Error::invalid(
                "an ASOF join takes equalities between its sides, and one of <, <=, > and >=",
            )
        })
    }

    /// Puts the rows of both sides into one table.
    fn stack_sides(
        &mut self,
        left: Relation,
        right: Relation,
        condition: Condition,
    ) -> Result<Stacked> {
        // A struct is not NULL even if all its fields are, so `IGNORE NULLS` skips only left rows.
        let right_values = right.columns.iter().map(NamedColumn::value).collect();
        let packed = self.call("row", right_values)?;
        // Without this filter, the window would put NULL keys together as if they were equal.
        let candidates = right.plan.filter(condition.right_row_can_match());

        let mut union = UnionBuilder::default();
        let mut left_columns = left.columns;
        for named in &mut left_columns {
            named.column = union.add(Pair {
                left: named.value(),
                right: Expr::null(named.column.ty().clone()),
            });
        }
        let right_row = union.add(Pair {
            left: Expr::null(packed.ty.clone()),
            right: packed,
        });
        let is_left = union.add(Pair {
            left: Expr::boolean(true),
            right: Expr::boolean(false),
        });
        let mut keys = vec![];
        for key in condition.keys {
            keys.push(union.add(key));
        }
        let time = union.add(condition.time);
        Ok(Stacked {
            plan: union.finish(left.plan, candidates),
            left_columns,
            right_row,
            is_left,
            keys,
            time,
        })
    }

    /// The window operator that finds each row's match, and the column that it puts the match in:
    /// `last_value(right_row IGNORE NULLS) OVER (PARTITION BY keys ORDER BY time, is_left ROWS
    /// UNBOUNDED PRECEDING)`.
    fn nearest_right_row(
        &self,
        stacked: &Stacked,
        inequality: Comparison,
    ) -> Result<(Window, Column)> {
        let right_row = Expr::from(&stacked.right_row);
        let (nearest, last_value) = self.plain_aggregate("last_value", vec![right_row])?;
        let call = WindowCall {
            call: last_value,
            frame: [Bound::Unbounded, Bound::Rows(0)],
            ignore_nulls: true,
        };
        let window = Window {
            partition: stacked.keys.iter().map(Expr::from).collect(),
            order: stacked.order(inequality),
            calls: vec![(nearest.clone(), call)],
            only_top: None,
        };
        Ok((window, nearest))
    }

    /// Adds the right side's columns to `rows`, under their old names, from the struct `nearest`.
    /// Where there was no match the struct is NULL, and so is each of its fields.
    fn unpack_right_row(
        &mut self,
        mut rows: Relation,
        nearest: &Column,
        right_columns: Vec<NamedColumn>,
    ) -> Result<Relation> {
        let mut fields = vec![];
        for (index, mut named) in right_columns.into_iter().enumerate() {
            let field = self.field_at(Expr::from(nearest), index)?;
            named.column = named.column.twin();
            fields.push((named.column.clone(), field));
            rows.columns.push(named);
        }
        rows.plan = rows.plan.compute(fields);
        Ok(rows)
    }
}
