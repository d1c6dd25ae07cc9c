//! `PIVOT`, as aggregates with filters, and `UNPIVOT`, as copies of each row.

use sqlparser::ast::{self, PivotValueSource, TableFactor};

use super::scope::{Frame, Named, Relation, require};
use super::select::Output;
use super::select_list::name_of;
use super::{Binder, call, dotted};
use crate::expr::{ColumnSet, Comparison, SortKey, Substitution, columns_of};
use crate::plan::{Limit, Node, firsts};
use crate::syntax::PIVOT_GROUPS;
use crate::{Column, Error, Expr, Result, Type};

const MAX_PIVOT_VALUES: usize = 10_000;

/// The name of an output column, and the values of the pivot keys that belong in it.
type Heading = (String, Vec<Expr>);

impl Binder<'_> {
    pub fn pivot(&mut self, factor: &TableFactor) -> Result<Relation> {
        let TableFactor::Pivot {
            table,
            aggregate_functions,
            value_column,
            value_source,
            default_on_null: None,
            ..
        } = factor
        else {
            return Err(Error::unsupported("DEFAULT ON NULL").hint("use coalesce"));
        };
        let source = self.table_factor(table)?;
        self.in_frame(Frame::over(&source.names), |binder| {
            let keys = binder.exprs(value_column)?;
            let headings = binder.headings(&source, &keys, value_source)?;
            let (mut groups, mut measures) = (None, vec![]);
            for ast::ExprWithAlias { expr, alias } in aggregate_functions {
                match expr {
                    ast::Expr::Function(marker) if dotted(&marker.name) == PIVOT_GROUPS => {
                        let written = call::arguments(marker)?.into_iter();
                        groups = Some(
                            written
                                .map(|(_, key)| Ok((name_of(key), binder.expr(key)?)))
                                .collect::<Result<_>>()?,
                        );
                    }
                    _ => measures.push((
                        alias.as_ref().map(|alias| alias.value.clone()),
                        name_of(expr),
                        binder.expr(expr)?,
                    )),
                }
            }
            let aggregates = std::mem::take(&mut binder.frame().aggregates);
            let used: ColumnSet = columns_of(
                aggregates
                    .iter()
                    .flat_map(|(_, call)| call.exprs())
                    .chain(&keys),
            );
            let rest = source
                .visible()
                .filter(|named| !used.contains(&named.column));
            let items: Vec<_> = groups.unwrap_or_else(|| {
                rest.map(|named| (named.name.clone(), Expr::from(&named.column)))
                    .collect()
            });
            let sets = vec![items.iter().map(|item| item.1.clone()).collect()];
            let mut output = Output {
                items,
                ..Output::default()
            };
            for (heading, values) in headings {
                let tests = keys.iter().zip(values).map(|(key, value)| {
                    binder.compare(key.clone(), Comparison::NotDistinct, value)
                });
                let belongs = Expr::all(tests.collect::<Result<Vec<_>>>()?);
                let mut filtered = Substitution::new();
                for (column, mut call) in aggregates.iter().cloned() {
                    let twin = column.twin();
                    call.restrict(belongs.clone());
                    filtered.insert(column, Expr::from(&twin));
                    binder.frame().aggregates.push((twin, call));
                }
                for (alias, text, measure) in &measures {
                    let suffix = alias.as_ref().or(Some(text).filter(|_| measures.len() > 1));
                    let name =
                        suffix.map_or(heading.clone(), |suffix| format!("{heading}_{suffix}"));
                    output
                        .items
                        .push((name, measure.clone().substituted(&filtered)));
                }
            }
            let plan = binder.group(source.plan.clone(), sets, &mut output)?;
            binder.project(plan, output, false, false)
        })
    }

    fn headings(
        &mut self,
        source: &Relation,
        keys: &[Expr],
        values: &PivotValueSource,
    ) -> Result<Vec<Heading>> {
        let relation = match values {
            PivotValueSource::List(list) => {
                return list
                    .iter()
                    .map(|entry| self.listed_heading(entry, keys.len()))
                    .collect();
            }
            PivotValueSource::Subquery(query) => self.query(query)?,
            PivotValueSource::Any(_) => {
                let computed: Vec<_> = keys
                    .iter()
                    .map(|key| (key.to_column("key"), key.clone()))
                    .collect();
                let columns: Vec<Column> = firsts(&computed).collect();
                let known = columns
                    .iter()
                    .map(|column| !Expr::from(column).is_null())
                    .collect();
                let order = columns
                    .iter()
                    .map(|column| SortKey::ascending(column.into()))
                    .collect();
                let plan = source
                    .plan
                    .clone()
                    .compute(computed)
                    .filter(known)
                    .distinct(&columns);
                Relation::of(plan.then(Node::Sort(order)), &columns)
            }
        };
        if !relation.plan.outer_columns().is_empty() || relation.names.len() != keys.len() {
            return Err(
                Error::invalid("the values of this PIVOT cannot be looked up")
                    .hint("list them after IN"),
            );
        }
        let columns = relation.columns();
        let plan = relation.plan.then(Node::Limit(Limit {
            offset: 0,
            count: Some(MAX_PIVOT_VALUES + 1),
        }));
        let rows = self.catalog.rows(self.finish(Relation {
            plan,
            names: relation.names,
        }))?;
        if rows.len() > MAX_PIVOT_VALUES {
            return Err(Error::invalid(format!(
                "this PIVOT would make more than {MAX_PIVOT_VALUES} columns"
            )));
        }
        let typed = |row: Vec<_>| {
            row.into_iter()
                .zip(&columns)
                .map(|(value, column)| Expr::literal(value, column.ty().clone()))
                .collect()
        };
        rows.into_iter()
            .map(|row| self.heading(typed(row)))
            .collect()
    }

    fn listed_heading(&mut self, entry: &ast::ExprWithAlias, width: usize) -> Result<Heading> {
        let written = if let ast::Expr::Tuple(values) = &entry.expr {
            values
        } else {
            std::slice::from_ref(&entry.expr)
        };
        if written.len() != width {
            return Err(Error::invalid(format!(
                "{} must have {width} values",
                entry.expr
            )));
        }
        let values = written.iter().map(|value| match value {
            ast::Expr::Identifier(word) => Ok(Expr::text(&word.value)),
            _ => self.constant(value),
        });
        let values = values.collect::<Result<_>>()?;
        let (name, values) = self.heading(values)?;
        Ok((
            entry
                .alias
                .as_ref()
                .map_or(name, |alias| alias.value.clone()),
            values,
        ))
    }

    fn heading(&self, values: Vec<Expr>) -> Result<Heading> {
        let spell = |value: &Expr| {
            Ok(self
                .cast(value.clone(), &Type::Text)?
                .as_text()
                .unwrap_or("NULL")
                .to_owned())
        };
        Ok((
            values
                .iter()
                .map(spell)
                .collect::<Result<Vec<_>>>()?
                .join("_"),
            values,
        ))
    }

    pub fn unpivot(&mut self, factor: &TableFactor) -> Result<Relation> {
        let TableFactor::Unpivot {
            table,
            value,
            name,
            columns,
            null_inclusion,
            ..
        } = factor
        else {
            return self.table_factor(factor);
        };
        let Relation { plan, mut names } = self.table_factor(table)?;
        let parts = |expr: &ast::Expr| {
            if let ast::Expr::Tuple(parts) = expr {
                parts.clone()
            } else {
                vec![expr.clone()]
            }
        };
        let value_names: Vec<String> = parts(value).iter().map(name_of).collect();
        let (mut variants, mut consumed) = (vec![], vec![]);
        for entry in columns {
            let written = parts(&entry.expr);
            if written.len() != value_names.len() {
                return Err(Error::invalid(format!(
                    "{} must have {} columns",
                    entry.expr,
                    value_names.len()
                )));
            }
            let positions = written
                .iter()
                .map(|part| require(&names, &ast::Ident::new(name_of(part))));
            let chosen: Vec<&Named> = positions.map(|at| Ok(&names[at?])).collect::<Result<_>>()?;
            let label = chosen
                .iter()
                .map(|named| named.name.as_str())
                .collect::<Vec<_>>()
                .join("_");
            let label = Expr::text(
                entry
                    .alias
                    .as_ref()
                    .map_or(label, |alias| alias.value.clone()),
            );
            variants.push(
                [label]
                    .into_iter()
                    .chain(chosen.iter().map(|named| Expr::from(&named.column)))
                    .collect::<Vec<_>>(),
            );
            consumed.extend(chosen.iter().map(|named| named.column.clone()));
        }
        let mut added = vec![Column::new(&name.value, Type::Text)];
        for (at, name) in (1..).zip(value_names) {
            let (values, ty) =
                self.unify(variants.iter().map(|variant| variant[at].clone()).collect())?;
            variants
                .iter_mut()
                .zip(values)
                .for_each(|(variant, value)| variant[at] = value);
            added.push(Column::new(name, ty));
        }
        let mut plan = plan.then(Node::Expand {
            columns: added.clone(),
            variants,
        });
        if *null_inclusion != Some(ast::NullInclusion::IncludeNulls) {
            plan = plan.filter(vec![Expr::any(
                added[1..]
                    .iter()
                    .map(|column| !Expr::from(column).is_null()),
            )]);
        }
        names.retain(|named| !consumed.contains(&named.column));
        names.extend(
            added
                .into_iter()
                .map(|column| Named::new(column.name(), column.clone())),
        );
        Ok(Relation { plan, names })
    }
}
