//! Functions in `FROM`. There are three kinds:
//!
//! - Those of the catalog, such as `read_csv`. Their arguments are constants, and they are scanned
//!   like tables.
//! - `unnest`, and any scalar function that gives a list, which stand for the list's elements.
//!   Their arguments may use the tables to their left.
//! - The one that `SELECT TRANSFORM` is parsed to, which pipes rows through a program.

use std::sync::Arc;

use sqlparser::ast::{self, BinaryOperator};

use super::binder::Binder;
use super::coerce::null_as_list;
use super::frame::Frame;
use super::placement::Place;
use super::relation::{NamedColumn, Relation};
use super::written::{Argument, TableCall, positional};
use crate::catalog::Table;
use crate::expr::columns_of;
use crate::plan::{Node, Plan, Source, Stream};
use crate::syntax::TRANSFORM_ROWS;
use crate::{Column, Error, Expr, Result, Type};

/// The name of the column that `WITH ORDINALITY` adds.
const ORDINALITY: &str = "ordinality";

/// Reads a table. Each scan has columns of its own, so that a table can be joined with itself.
pub(super) fn scan(table: Arc<Table>) -> Relation {
    let columns: Vec<Column> = table.columns.iter().map(Column::twin).collect();
    Relation::new(Plan::read(Source::Table(table), &columns), &columns)
}

/// Reads `header = true` as `header => true`. Only a table function's arguments are read so.
fn with_equality_as_name(argument: Argument) -> Argument {
    if argument.name.is_none()
        && let ast::Expr::BinaryOp {
            left,
            op: BinaryOperator::Eq,
            right,
        } = argument.value
        && let ast::Expr::Identifier(name) = left.as_ref()
    {
        return Argument {
            name: Some(name),
            value: right,
        };
    }
    argument
}

impl Binder<'_> {
    /// Binds a call in `FROM`.
    pub(super) fn bind_table_function(&mut self, call: &TableCall) -> Result<Relation> {
        let name = call.name.as_str();
        let written = call.arguments.iter().copied();
        let arguments: Vec<Argument> = written.map(with_equality_as_name).collect();

        let is_scalar = !self.catalog.overloads(name).is_empty();
        if !is_scalar && name != "unnest" && name != TRANSFORM_ROWS {
            return self.scan_catalog_function(call, &arguments);
        }
        let values = positional(&arguments)?;
        if name == TRANSFORM_ROWS
            && let [ast::Expr::Subquery(query), words @ ..] = values.as_slice()
        {
            return self.bind_transform(query, words);
        }
        if let Some(bounds) = self.integer_series_bounds(call, &values) {
            return Ok(scan(self.catalog.table_function(name, &bounds, &[])?));
        }
        self.in_frame(Frame::default(), |binder| {
            let mut lists = binder.bind_exprs(values)?;
            if name != "unnest" {
                lists = vec![binder.call(name, lists)?];
            }
            binder.unnest_lists(call, lists)
        })
    }

    /// The arguments of `range` or `generate_series`, if they are constant integers. The catalog
    /// can then scan the series in parallel, without ever holding it as a list.
    fn integer_series_bounds(
        &mut self,
        call: &TableCall,
        values: &[&ast::Expr],
    ) -> Option<Vec<Expr>> {
        let is_series = matches!(call.name.as_str(), "range" | "generate_series");
        if !is_series || call.with_ordinality {
            return None;
        }
        let bounds = self.bind_constants(values).ok()?;
        let are_integers = bounds.iter().all(|bound| bound.ty.is_integer());
        are_integers.then_some(bounds)
    }

    fn scan_catalog_function(
        &mut self,
        call: &TableCall,
        arguments: &[Argument],
    ) -> Result<Relation> {
        let mut values = vec![];
        let mut options = vec![];
        for argument in arguments {
            let value = self.bind_constant(argument.value)?;
            match argument.name {
                Some(name) => options.push((name.value.to_lowercase(), value)),
                None => values.push(value),
            }
        }
        let mut relation = scan(self.catalog.table_function(&call.name, &values, &options)?);
        if call.with_ordinality {
            let (plan, number) = relation.plan.numbered(vec![], vec![], self.catalog);
            relation.plan = plan;
            relation.columns.push(NamedColumn::new(ORDINALITY, number));
        }
        Ok(relation)
    }

    /// One column for each list, and one row for each position in the longest.
    fn unnest_lists(&mut self, call: &TableCall, lists: Vec<Expr>) -> Result<Relation> {
        let mut unnested = vec![];
        for list in lists {
            let list = null_as_list(list);
            let Type::List(element) = &list.ty else {
                let message = format!("{list} is {}, which is no table and no list", list.ty);
                return Err(Error::mistyped(message));
            };
            let column = Column::new(&call.name, Type::clone(element));
            unnested.push((column, self.reusable(list)));
        }
        if call.with_ordinality {
            let positions = self.positions_in_longest(&unnested)?;
            unnested.push((Column::new(ORDINALITY, Type::BigInt), positions));
        }
        let used = columns_of(unnested.iter().map(|(_, list)| list));
        self.refuse_aggregates_and_windows(&used, Place::From)?;
        let one_row = self.attach(Plan::default(), used)?;
        let unnest = Node::Unnest(unnested);
        let columns = unnest.defined();
        Ok(Relation::new(one_row.then(unnest), &columns))
    }

    /// The list `[1, 2, ...]` that numbers the rows when it is unnested beside these lists.
    fn positions_in_longest(&mut self, unnested: &[(Column, Expr)]) -> Result<Expr> {
        let mut lengths = vec![];
        for (_, list) in unnested {
            lengths.push(self.call("len", vec![list.clone()])?);
        }
        let longest = self.call("greatest", lengths)?;
        self.call("generate_series", vec![Expr::integer(1), longest])
    }

    /// Pipes the query's rows through a program. `words` are the command, and then the names of the
    /// fields that it writes.
    fn bind_transform(&mut self, query: &ast::Query, words: &[&ast::Expr]) -> Result<Relation> {
        let input = self.bind_query(query)?;
        let words = self.bind_constants(words)?;
        let words: Vec<&str> = words.iter().map_while(Expr::as_text).collect();
        let [command, field_names @ ..] = words.as_slice() else {
            return Err(Error::invalid(
                "TRANSFORM takes its command in quotes, as in USING 'python3 mapper.py'",
            ));
        };
        if !input.plan.outer_columns().is_empty() {
            return Err(Error::invalid(
                "TRANSFORM cannot use the columns of an enclosing query",
            ));
        }
        let mut inputs = vec![];
        for named in input.visible() {
            inputs.push(self.cast(named.value(), &Type::Text)?);
        }
        let columns: Vec<Column> = field_names
            .iter()
            .map(|name| Column::new(*name, Type::Text))
            .collect();
        let stream = Node::Stream(Stream {
            command: command.to_string(),
            inputs,
            columns: columns.clone(),
        });
        Ok(Relation::new(input.plan.then(stream), &columns))
    }
}
