//! `PIVOT`, planned as one grouping with filtered aggregates.
//!
//! ```sql
//! FROM sales PIVOT (sum(amount) FOR year IN (2023, 2024))
//! ```
//!
//! has a copy of each [`Measure`] under each [`Heading`], and groups by the columns that are left:
//!
//! ```sql
//! SELECT city, sum(amount) FILTER (WHERE year = 2023) AS "2023",
//!              sum(amount) FILTER (WHERE year = 2024) AS "2024"
//! FROM sales GROUP BY city
//! ```
//!
//! If the values are not listed, a query finds them first, since they decide the result's columns.

use sqlparser::ast::{self, PivotValueSource};

use super::binder::Binder;
use super::frame::Frame;
use super::output::Output;
use super::relation::{Item, NamedColumn, Relation};
use super::written::{Call, Pivot, default_name, refuse_if};
use crate::expr::{Comparison, SortKey, Substitution, columns_of};
use crate::plan::{Aggregate, Limit, Node, firsts};
use crate::syntax::PIVOT_GROUPS;
use crate::{Column, Error, Expr, Result, Type};

/// More columns than this mean that the wrong key was chosen.
const MAX_PIVOT_VALUES: usize = 10_000;

/// One combination of the keys' values, which gets columns of its own.
struct Heading {
    name: String,
    /// A literal for each key.
    values: Vec<Expr>,
}

/// An expression over aggregates, which is computed under each heading.
struct Measure {
    alias: Option<String>,
    /// The expression as it was written.
    text: String,
    value: Expr,
}

impl Measure {
    /// `2024`, or `2024_total` if the measure has an alias or must be told from others.
    fn column_name(&self, heading: &Heading, measure_count: usize) -> String {
        match &self.alias {
            Some(alias) => format!("{}_{alias}", heading.name),
            None if measure_count > 1 => format!("{}_{}", heading.name, self.text),
            None => heading.name.clone(),
        }
    }
}

/// What precedes `FOR`.
#[derive(Default)]
struct Measures {
    measures: Vec<Measure>,
    /// The `GROUP BY` of a `PIVOT` statement, which the parser puts among the measures.
    groups: Option<Vec<Item>>,
}

impl Binder<'_> {
    /// Binds `table PIVOT (...)`.
    pub(super) fn bind_pivot(&mut self, pivot: &Pivot) -> Result<Relation> {
        let source = self.bind_from_item(pivot.table)?;
        self.in_frame(Frame::over(&source), |binder| {
            binder.pivot_rows(source, pivot)
        })
    }

    fn pivot_rows(&mut self, source: Relation, pivot: &Pivot) -> Result<Relation> {
        let keys = self.bind_exprs(pivot.keys)?;
        let headings = self.bind_headings(&source, &keys, pivot.values)?;
        let Measures { measures, groups } = self.bind_measures(pivot.measures)?;
        // These are only patterns: their filtered copies take their place in the frame.
        let aggregates = std::mem::take(&mut self.frame_mut().aggregates);

        let mut items = groups.unwrap_or_else(|| unused_columns(&source, &keys, &aggregates));
        let group_keys = items.iter().map(|item| item.value.clone()).collect();
        for heading in &headings {
            let copies = self.filter_aggregates(&aggregates, &keys, heading)?;
            for measure in &measures {
                let name = measure.column_name(heading, measures.len());
                items.push(Item::new(name, measure.value.clone().substituted(&copies)));
            }
        }
        let mut output = Output::new(items);
        let grouped = self.group(source.plan, &[group_keys], &mut output)?;
        self.project(grouped, output)
    }

    fn bind_measures(&mut self, written: &[ast::ExprWithAlias]) -> Result<Measures> {
        let mut bound = Measures::default();
        for ast::ExprWithAlias { expr, alias } in written {
            if let Some(marker) = Call::from_expr(expr)?
                && marker.name == PIVOT_GROUPS
            {
                let mut groups = vec![];
                for key in marker.plain_arguments()? {
                    groups.push(Item::new(default_name(key), self.bind_expr(key)?));
                }
                bound.groups = Some(groups);
                continue;
            }
            bound.measures.push(Measure {
                alias: alias.as_ref().map(|alias| alias.value.clone()),
                text: default_name(expr),
                value: self.bind_expr(expr)?,
            });
        }
        Ok(bound)
    }

    /// Adds to the frame a copy of each aggregate that sees only the heading's rows. Gives the
    /// substitution that makes a measure use the copies.
    fn filter_aggregates(
        &mut self,
        aggregates: &[(Column, Aggregate)],
        keys: &[Expr],
        heading: &Heading,
    ) -> Result<Substitution> {
        let mut tests = vec![];
        for (key, value) in keys.iter().zip(&heading.values) {
            tests.push(self.compare(key.clone(), Comparison::NotDistinct, value.clone())?);
        }
        let is_under_heading = Expr::all(tests);
        let mut copies = Substitution::new();
        for (column, mut call) in aggregates.iter().cloned() {
            let copy = column.twin();
            call.restrict(is_under_heading.clone());
            copies.insert(column, Expr::from(&copy));
            self.frame_mut().aggregates.push((copy, call));
        }
        Ok(copies)
    }

    fn bind_headings(
        &mut self,
        source: &Relation,
        keys: &[Expr],
        values: &PivotValueSource,
    ) -> Result<Vec<Heading>> {
        let lookup = match values {
            PivotValueSource::List(list) => {
                let bind = |entry| self.bind_listed_heading(entry, keys.len());
                return list.iter().map(bind).collect();
            }
            PivotValueSource::Subquery(query) => self.bind_query(query)?,
            PivotValueSource::Any(order_by) => {
                refuse_if(!order_by.is_empty(), "ORDER BY after ANY")
                    .map_err(|error| error.hint("write a subquery after IN"))?;
                distinct_values(source, keys)
            }
        };
        if !lookup.plan.outer_columns().is_empty() || lookup.columns.len() != keys.len() {
            let error = Error::invalid("the values of this PIVOT cannot be looked up");
            return Err(error.hint("list them after IN"));
        }
        self.look_up_headings(lookup)
    }

    /// Runs the query, and makes a heading of each row.
    fn look_up_headings(&mut self, mut lookup: Relation) -> Result<Vec<Heading>> {
        let columns = lookup.plan_columns();
        // One row past the limit is enough to show that it is passed.
        lookup.plan = lookup.plan.then(Node::Limit(Limit {
            offset: 0,
            count: Some(MAX_PIVOT_VALUES + 1),
        }));
        let rows = self.catalog.rows(self.finish(lookup))?;
        if rows.len() > MAX_PIVOT_VALUES {
            let message = format!("this PIVOT would make more than {MAX_PIVOT_VALUES} columns");
            return Err(Error::invalid(message));
        }
        let mut headings = vec![];
        for row in rows {
            let literals = row
                .into_iter()
                .zip(&columns)
                .map(|(value, column)| Expr::literal(value, column.ty().clone()))
                .collect();
            headings.push(self.heading(literals)?);
        }
        Ok(headings)
    }

    /// Binds one entry of `IN (...)`, such as `2024` or `('EU', 2024) AS europe`.
    fn bind_listed_heading(
        &mut self,
        ast::ExprWithAlias { expr, alias }: &ast::ExprWithAlias,
        key_count: usize,
    ) -> Result<Heading> {
        let written = match expr {
            ast::Expr::Tuple(values) => values,
            single => std::slice::from_ref(single),
        };
        if written.len() != key_count {
            let message = format!("{expr} must have {key_count} values");
            return Err(Error::invalid(message));
        }
        let mut values = vec![];
        for value in written {
            values.push(match value {
                // No column could stand here, so a bare word is a string.
                ast::Expr::Identifier(word) => Expr::text(&word.value),
                constant => self.bind_constant(constant)?,
            });
        }
        let mut heading = self.heading(values)?;
        if let Some(alias) = alias {
            heading.name = alias.value.clone();
        }
        Ok(heading)
    }

    /// A heading that is named after its values, as in `EU_2024`.
    fn heading(&self, values: Vec<Expr>) -> Result<Heading> {
        let mut words = vec![];
        for value in &values {
            let text = self.cast(value.clone(), &Type::Text)?;
            words.push(text.as_text().unwrap_or("NULL").to_owned());
        }
        Ok(Heading {
            name: words.join("_"),
            values,
        })
    }
}

/// The source's columns that neither a key nor an aggregate uses.
fn unused_columns(
    source: &Relation,
    keys: &[Expr],
    aggregates: &[(Column, Aggregate)],
) -> Vec<Item> {
    let mut used = columns_of(keys);
    for (_, call) in aggregates {
        used.extend(columns_of(call.exprs()));
    }
    source
        .visible()
        .filter(|named| !used.contains(&named.column))
        .map(NamedColumn::to_item)
        .collect()
}

/// The combinations of the keys' values that occur and have no NULL, in order.
fn distinct_values(source: &Relation, keys: &[Expr]) -> Relation {
    let computed: Vec<(Column, Expr)> = keys
        .iter()
        .map(|key| (key.to_column("key"), key.clone()))
        .collect();
    let columns: Vec<Column> = firsts(&computed).collect();
    let values = columns.iter().map(Expr::from);
    let not_null = values.clone().map(|value| !value.is_null()).collect();
    let order = values.map(SortKey::ascending).collect();

    let known = source.plan.clone().compute(computed).filter(not_null);
    let sorted = known.distinct(&columns).then(Node::Sort(order));
    Relation::new(sorted, &columns)
}
