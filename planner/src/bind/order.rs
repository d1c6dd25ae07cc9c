//! Sort keys, and the other keys that may refer to an item of the select list by name or by number.

use sqlparser::ast::{self, OrderByOptions, OrderBySort, Spanned};

use super::binder::Binder;
use super::coerce::refuse_doubtful;
use super::relation::{Item, ambiguous_column};
use super::written::{OrderKey, order_key};
use crate::expr::SortKey;
use crate::names::same;
use crate::{Error, Expr, Result, Value};

impl Binder<'_> {
    /// Binds the `ORDER BY` of a query that gives `items`.
    pub(super) fn bind_order_by(
        &mut self,
        order_by: &ast::OrderByKind,
        items: &[Item],
    ) -> Result<Vec<SortKey>> {
        match order_by {
            ast::OrderByKind::Expressions(keys) => self.bind_output_sort_keys(keys, items),
            ast::OrderByKind::All(options) => items
                .iter()
                .map(|item| self.sort_key(item.value.clone(), options))
                .collect(),
        }
    }

    /// Binds sort keys that may refer to the select list.
    pub(super) fn bind_output_sort_keys(
        &mut self,
        keys: &[ast::OrderByExpr],
        items: &[Item],
    ) -> Result<Vec<SortKey>> {
        self.bind_sort_keys_with(keys, |binder, expr| binder.bind_output_key(expr, items))
    }

    /// Binds the sort keys of a window or an aggregate, which are plain expressions.
    pub(super) fn bind_sort_keys(&mut self, keys: &[ast::OrderByExpr]) -> Result<Vec<SortKey>> {
        self.bind_sort_keys_with(keys, Self::bind_expr)
    }

    fn bind_sort_keys_with(
        &mut self,
        keys: &[ast::OrderByExpr],
        bind_value: impl Fn(&mut Self, &ast::Expr) -> Result<Expr>,
    ) -> Result<Vec<SortKey>> {
        let mut bound = vec![];
        for key in keys {
            let OrderKey { expr, options } = order_key(key)?;
            let place = |error: Error| error.at(|| expr.span());
            let value = bind_value(self, expr).map_err(place)?;
            bound.push(self.sort_key(value, options).map_err(place)?);
        }
        Ok(bound)
    }

    /// The key that sorts by `value`. NULLs come last, except that HiveQL has them as the least
    /// value.
    pub(super) fn sort_key(&self, value: Expr, options: &OrderByOptions) -> Result<SortKey> {
        let OrderByOptions { sort, nulls_first } = options;
        let descending = match sort {
            None | Some(OrderBySort::Asc) => false,
            Some(OrderBySort::Desc) => true,
            Some(OrderBySort::Using(_)) => {
                return Err(Error::unsupported("ORDER BY with USING").hint("write ASC or DESC"));
            }
        };
        refuse_doubtful(&value)?;
        let nulls_first_by_default = self.language.is_hive() && !descending;
        Ok(SortKey {
            expr: self.ranked(value)?,
            descending,
            nulls_first: nulls_first.unwrap_or(nulls_first_by_default),
        })
    }

    /// Binds the keys of `DISTINCT ON`, `DISTRIBUTE BY` or `CLUSTER BY`.
    pub(super) fn bind_output_keys(
        &mut self,
        keys: &[ast::Expr],
        items: &[Item],
    ) -> Result<Vec<Expr>> {
        keys.iter()
            .map(|key| self.bind_output_key(key, items))
            .collect()
    }

    /// A key that is a bare name means an item of the select list sooner than a column of `FROM`.
    fn bind_output_key(&mut self, key: &ast::Expr, items: &[Item]) -> Result<Expr> {
        if let ast::Expr::Identifier(name) = key {
            let mut namesakes = items.iter().filter(|item| same(&item.name, &name.value));
            if let Some(first) = namesakes.next() {
                if namesakes.any(|other| other.value != first.value) {
                    return Err(ambiguous_column(name));
                }
                return Ok(first.value.clone());
            }
        }
        self.bind_numbered_key(key, items)
    }

    /// A key that is a bare number means that item of the select list, counting from 1.
    pub(super) fn bind_numbered_key(&mut self, key: &ast::Expr, items: &[Item]) -> Result<Expr> {
        let bound = self.bind_expr(key)?;
        // `1 + 1` is folded to a literal too, but was not written as one.
        let (ast::Expr::Value(_), Some(Value::Integer(number))) = (key, bound.as_literal()) else {
            return Ok(bound);
        };
        // A short decimal, such as 1.5, is also held as an integer.
        if bound.ty.is_integer()
            && let Ok(index) = usize::try_from(number - 1)
            && let Some(item) = items.get(index)
        {
            return Ok(item.value.clone());
        }
        let count = items.len();
        let message = format!("there is no column number {bound}; the query has {count}");
        Err(Error::invalid(message).at(|| key.span()))
    }
}
