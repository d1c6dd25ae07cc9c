//! `UNPIVOT`, planned as one copy of each row for each listed column.
//!
//! `FROM sales UNPIVOT (amount FOR month IN (jan, feb))` makes two variants of a row: one in which
//! `(month, amount)` is `('jan', jan)`, and one in which it is `('feb', feb)`. With several value
//! columns, as in `(low, high) FOR month IN ((jan_low, jan_high), ...)`, each entry lists as many.

use sqlparser::ast::{self, Spanned};

use super::binder::Binder;
use super::relation::{NamedColumn, Relation, find_column, require_column, unknown_column};
use super::written::Unpivot;
use crate::expr::columns_of;
use crate::plan::Node;
use crate::{Column, Error, Expr, Result, Type};

/// One entry of `IN (...)`, which gives one row for each row of the source.
struct Entry {
    /// What goes into the name column.
    label: String,
    /// What goes into each value column.
    values: Vec<Expr>,
}

impl Binder<'_> {
    /// Binds `table UNPIVOT (...)`.
    pub(super) fn bind_unpivot(&mut self, unpivot: &Unpivot) -> Result<Relation> {
        let Relation { plan, mut columns } = self.bind_from_item(unpivot.table)?;
        let value_names = value_names(unpivot.value)?;
        let mut entries = vec![];
        for written in unpivot.columns {
            entries.push(bind_entry(written, &columns, value_names.len())?);
        }
        let consumed = columns_of(entries.iter().flat_map(|entry| &entry.values));

        let mut added = vec![Column::new(&unpivot.name.value, Type::Text)];
        let mut variants: Vec<Vec<Expr>> = entries
            .iter()
            .map(|entry| vec![Expr::text(&entry.label)])
            .collect();
        let mut not_null = vec![];
        for (index, name) in value_names.into_iter().enumerate() {
            let values = entries.iter().map(|entry| entry.values[index].clone());
            let (values, ty) = self.unify(values.collect())?;
            for (variant, value) in variants.iter_mut().zip(values) {
                variant.push(value);
            }
            let column = Column::new(name, ty);
            not_null.push(!Expr::from(&column).is_null());
            added.push(column);
        }

        columns.retain(|named| !consumed.contains(&named.column));
        for column in &added {
            columns.push(NamedColumn::new(column.name(), column.clone()));
        }
        let mut plan = plan.then(Node::Expand {
            columns: added,
            variants,
        });
        if !unpivot.includes_nulls {
            plan = plan.filter(vec![Expr::any(not_null)]);
        }
        Ok(Relation { plan, columns })
    }
}

/// The members of `(a, b)`, or the lone `a`.
fn members(expr: &ast::Expr) -> &[ast::Expr] {
    match expr {
        ast::Expr::Tuple(members) => members,
        ast::Expr::Nested(inner) => members(inner),
        single => std::slice::from_ref(single),
    }
}

fn value_names(written: &ast::Expr) -> Result<Vec<&str>> {
    let mut names = vec![];
    for member in members(written) {
        let ast::Expr::Identifier(name) = member else {
            return Err(not_a_column_name(member));
        };
        names.push(name.value.as_str());
    }
    Ok(names)
}

fn bind_entry(
    ast::ExprWithAlias { expr, alias }: &ast::ExprWithAlias,
    source: &[NamedColumn],
    width: usize,
) -> Result<Entry> {
    if members(expr).len() != width {
        return Err(Error::invalid(format!("{expr} must have {width} columns")));
    }
    let mut names = vec![];
    let mut values = vec![];
    for member in members(expr) {
        let named = &source[column_index(member, source)?];
        names.push(named.name.as_str());
        values.push(named.value());
    }
    let label = match alias {
        Some(alias) => alias.value.clone(),
        None => names.join("_"),
    };
    Ok(Entry { label, values })
}

fn column_index(written: &ast::Expr, source: &[NamedColumn]) -> Result<usize> {
    match written {
        ast::Expr::Identifier(name) => require_column(source, name),
        ast::Expr::CompoundIdentifier(parts) if let [table, name] = parts.as_slice() => {
            let index = find_column(source, Some(&table.value), name)?;
            index.ok_or_else(|| unknown_column(source, &ast::Ident::new(written.to_string())))
        }
        other => Err(not_a_column_name(other)),
    }
}

fn not_a_column_name(written: &ast::Expr) -> Error {
    let message = format!("UNPIVOT takes the name of a column here, not {written}");
    Error::invalid(message).at(|| written.span())
}
