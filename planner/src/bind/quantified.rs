//! Comparisons with a whole set: `value IN (query)`, `value op ANY (...)` and `value op ALL (...)`.
//!
//! `IN` is `= ANY`, and `x < ALL s` is `NOT (x >= ANY s)`, so only `ANY` needs a plan. It is true
//! if some row compares as true. Otherwise it is NULL if some row compares as NULL, and else false.
//!
//! The two questions are answered apart, and put together as `found OR (unknown AND NULL)`. In a
//! filter, where NULL is as good as false, the second part is simplified away and a semi join is
//! left.

use sqlparser::ast;

use super::binder::Binder;
use super::compare::{comparison_of, is_row_constructor};
use super::relation::Item;
use crate::decorrelate::Reusable;
use crate::expr::{Comparison, renaming};
use crate::{Column, Error, Expr, Result, Type, Value};

/// For how many of the set's values a comparison must hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantifier {
    /// At least one.
    Any,
    /// Every one.
    All,
}

impl Binder<'_> {
    /// Binds `value operator ANY (set)` or `ALL (set)`, where the set is a subquery or a list.
    pub(super) fn bind_quantified(
        &mut self,
        value: &ast::Expr,
        operator: &ast::BinaryOperator,
        quantifier: Quantifier,
        set: &ast::Expr,
    ) -> Result<Expr> {
        let unsupported = || Error::unsupported(format!("\"{operator}\" with ANY or ALL"));
        let comparison = comparison_of(operator).ok_or_else(unsupported)?;
        let opposite = comparison.negated().ok_or_else(unsupported)?;
        let value = self.bind_expr(value)?;
        match quantifier {
            Quantifier::Any => self.bind_any(value, comparison, set),
            Quantifier::All => Ok(!self.bind_any(value, opposite, set)?),
        }
    }

    fn bind_any(&mut self, value: Expr, comparison: Comparison, set: &ast::Expr) -> Result<Expr> {
        if let ast::Expr::Subquery(query) = set {
            return self.bind_any_of_subquery(value, comparison, query);
        }
        let list = self.bind_expr(set)?;
        self.formula(
            &format!("_any_true(list_transform(l, lambda x: v {comparison} x))"),
            vec![Item::new("v", value), Item::new("l", list)],
        )
    }

    /// Binds `value comparison ANY (query)`. If `value` is `(a, b)`, the query gives two columns.
    pub(super) fn bind_any_of_subquery(
        &mut self,
        value: Expr,
        comparison: Comparison,
        query: &ast::Query,
    ) -> Result<Expr> {
        let mut values = vec![];
        for field in row_fields(value) {
            values.push(self.reusable(field));
        }
        let relation = self.bind_subquery_of_width(query, values.len())?;
        let columns = relation.plan_columns();
        let rows = Reusable::new(columns, relation.plan, false, &mut self.shared);

        let found = match values.as_slice() {
            _ if comparison == Comparison::Equal => self.some_row_equals(&values, &rows)?,
            [value] => self.an_extreme_compares(value, comparison, &rows)?,
            _ => {
                return Err(Error::invalid(
                    "several columns can be compared with a subquery only by IN",
                ));
            }
        };
        let unknown = match values.as_slice() {
            [value] => self.some_value_is_unknown(value, &rows)?,
            _ => self.some_row_is_unknown(&values, &rows)?,
        };
        let null_if_unknown = Expr::all([unknown, Expr::null(Type::Boolean)]);
        Ok(Expr::any([found, null_if_unknown]))
    }

    fn some_row_equals(&mut self, values: &[Expr], rows: &Reusable) -> Result<Expr> {
        let (plan, columns) = rows.instance();
        let equalities = self.equalities(values, &columns)?;
        self.has_match(plan, equalities)
    }

    fn equalities(&mut self, values: &[Expr], columns: &[Column]) -> Result<Vec<Expr>> {
        let mut equalities = vec![];
        for (value, column) in values.iter().zip(columns) {
            let mut sides = self.coerce_for_membership(vec![value.clone(), Expr::from(column)])?;
            let right = sides.remove(1);
            let left = sides.remove(0);
            equalities.push(self.compare(left, Comparison::Equal, right)?);
        }
        Ok(equalities)
    }

    /// Whether `<`, `<=`, `>`, `>=` or `<>` holds for some row. If it does, then it holds for the
    /// least value or for the greatest, so those two stand for all.
    fn an_extreme_compares(
        &mut self,
        value: &Expr,
        comparison: Comparison,
        rows: &Reusable,
    ) -> Result<Expr> {
        let (plan, columns) = rows.instance();
        let member = Expr::from(&columns[0]);
        // The extremes must be those of the type in which the values are compared.
        let ty = self.common_type([value, &member])?;
        let member = self.coerce(member, &ty)?;
        let least = self.plain_aggregate("min", vec![member.clone()])?;
        let greatest = self.plain_aggregate("max", vec![member])?;
        let mut tests = vec![];
        for extreme in self.totals(plan, [least, greatest])? {
            tests.push(self.compare(value.clone(), comparison, extreme)?);
        }
        Ok(Expr::any(tests).or_else(Expr::boolean(false)))
    }

    /// Whether one value compares as NULL with some row: either a row is NULL, or there is a row
    /// and the value is NULL. Two counts tell that.
    fn some_value_is_unknown(&mut self, value: &Expr, rows: &Reusable) -> Result<Expr> {
        let (plan, columns) = rows.instance();
        let total = self.plain_aggregate("count", vec![])?;
        let known = self.plain_aggregate("count", vec![Expr::from(&columns[0])])?;
        let [total, known] = self.totals(plan, [total, known])?;
        let parameters = vec![
            Item::new("total", total),
            Item::new("known", known),
            Item::new("v", value.clone()),
        ];
        self.formula("total > known OR (total > 0 AND v IS NULL)", parameters)
    }

    /// Whether several values compare as NULL with some row.
    ///
    /// Counts cannot tell, since `(1, NULL) = (2, 3)` is false and not NULL. So this takes a join
    /// with no equality to hash on. To keep its nested loops short, it is split by the side that
    /// has the NULL, and most rows take part in neither half.
    fn some_row_is_unknown(&mut self, values: &[Expr], rows: &Reusable) -> Result<Expr> {
        let (plan, columns) = rows.instance();
        let is_unknown = Expr::all(self.equalities(values, &columns)?).is_null();
        let values_have_null = Expr::any(values.iter().cloned().map(Expr::is_null));
        let row_has_null = Expr::any(columns.iter().map(Expr::from).map(Expr::is_null));

        let (copy, copy_columns) = plan.duplicate(&columns);
        let is_unknown_in_copy = is_unknown
            .clone()
            .substituted(&renaming(&columns, &copy_columns));
        let by_row = self.has_match(plan.filter(vec![row_has_null]), vec![is_unknown])?;
        let by_values = self.has_match(copy, vec![values_have_null, is_unknown_in_copy])?;
        Ok(Expr::any([by_row, by_values]))
    }
}

/// The members of `(a, b)`, or else the value alone.
fn row_fields(value: Expr) -> Vec<Expr> {
    if is_row_constructor(&value) {
        return value.args;
    }
    // A row of literals has been folded to one struct, whose fields have no names.
    if let Some(Value::Struct(values)) = value.as_literal()
        && let Type::Struct(fields) = &value.ty
        && fields.iter().all(|(name, _)| name.is_empty())
    {
        let typed = values.iter().zip(fields.iter());
        return typed
            .map(|(value, (_, ty))| Expr::literal(value.clone(), ty.clone()))
            .collect();
    }
    vec![value]
}
