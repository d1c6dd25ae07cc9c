//! The items of a `FROM` clause: tables, files, views, subqueries and table functions.

use std::sync::Arc;

use sqlparser::ast::{self, FunctionArg, Spanned, TableFactor};

use super::call::argument;
use super::scope::{Frame, Named, Relation};
use super::{Binder, dotted};
use crate::catalog::{self, Table};
use crate::expr::columns_of;
use crate::names::same;
use crate::plan::{Node, Plan, Source, Stream};
use crate::syntax::{TRANSFORM_ROWS, parse_query};
use crate::{Column, Error, Expr, Result, Type};

impl Binder<'_> {
    pub fn table_factor(&mut self, factor: &TableFactor) -> Result<Relation> {
        self.nested(|binder| binder.unplaced_table_factor(factor))
            .map_err(|error| error.at(|| factor.span()))
    }

    fn unplaced_table_factor(&mut self, factor: &TableFactor) -> Result<Relation> {
        let (relation, own_name, alias) = match factor {
            TableFactor::Table {
                sample: Some(_), ..
            }
            | TableFactor::Derived {
                sample: Some(_), ..
            } => {
                return Err(Error::unsupported("TABLESAMPLE").hint("filter with random() < 0.01"));
            }
            TableFactor::Table {
                name,
                alias,
                args: None,
                ..
            } => {
                let written = dotted(name);
                let is_string = name.0.iter().any(|part| {
                    part.as_ident()
                        .is_some_and(|part| part.quote_style == Some('\''))
                });
                let relation = self
                    .named_relation(&written, is_string || !self.language.is_hive())
                    .map_err(|error| error.at(|| name.span()))?;
                let is_path = name.0.len() == 1 && written.contains(['.', '/']);
                let stem = written
                    .rsplit('/')
                    .next()
                    .and_then(|file| file.split('.').next())
                    .unwrap_or_default();
                (
                    relation,
                    Some(if is_path {
                        stem.to_owned()
                    } else {
                        written.clone()
                    }),
                    alias,
                )
            }
            TableFactor::Table {
                name,
                alias,
                args: Some(ast::TableFunctionArgs { args, .. }),
                with_ordinality,
                ..
            }
            | TableFactor::Function {
                name,
                args,
                with_ordinality,
                alias,
                ..
            } => {
                let name = dotted(name).to_lowercase();
                (
                    self.table_function(&name, args, *with_ordinality)?,
                    Some(name),
                    alias,
                )
            }
            TableFactor::UNNEST {
                alias,
                array_exprs,
                with_ordinality,
                with_offset: false,
                ..
            } => {
                let lists = |binder: &mut Self| binder.exprs(array_exprs);
                (
                    self.unnested("unnest", lists, *with_ordinality)?,
                    Some("unnest".to_owned()),
                    alias,
                )
            }
            TableFactor::Derived {
                subquery, alias, ..
            } => (self.query(subquery)?, None, alias),
            TableFactor::NestedJoin {
                table_with_joins,
                alias: None,
            } => return self.joined(table_with_joins),
            TableFactor::NestedJoin {
                table_with_joins,
                alias,
            } => (self.joined(table_with_joins)?, None, alias),
            TableFactor::Pivot { alias, .. } => (self.pivot(factor)?, None, alias),
            TableFactor::Unpivot { alias, .. } => (self.unpivot(factor)?, None, alias),
            other => return Err(Error::unsupported(format!("\"{other}\""))),
        };
        let Some(alias) = alias else {
            return relation.called(own_name.as_deref(), &[]);
        };
        let mut relation = relation.called(Some(&alias.name.value), &alias.columns)?;
        // As in PostgreSQL, the alias of a function that gives one column names that column too.
        let is_function =
            own_name.is_some() && !matches!(factor, TableFactor::Table { args: None, .. });
        if let ([only], true) = (
            relation.names.as_slice(),
            is_function && alias.columns.is_empty(),
        ) {
            relation.names.push(Named {
                name: alias.name.value.clone(),
                hidden: true,
                table: None,
                ..only.clone()
            });
        }
        Ok(relation)
    }

    fn named_relation(&mut self, name: &str, may_be_path: bool) -> Result<Relation> {
        if let Some(cte) = self.cte(name) {
            return Ok(cte);
        }
        let name = &if may_be_path {
            name.to_owned()
        } else {
            self.language.qualified(name)
        };
        match self.catalog.relation(name, may_be_path)? {
            catalog::Relation::Table(table) => Ok(scan(table)),
            catalog::Relation::View(..) if self.views.iter().any(|view| same(view, name)) => {
                Err(Error::invalid(format!("view \"{name}\" reads itself")))
            }
            catalog::Relation::View(text, language) => {
                let enclosing = (
                    std::mem::take(&mut self.frames),
                    std::mem::take(&mut self.ctes),
                );
                self.views.push(name.to_owned());
                let relation = parse_query(&text)
                    .and_then(|query| self.speaking(language, |binder| binder.query(&query)));
                self.views.pop();
                (self.frames, self.ctes) = enclosing;
                relation.map_err(Error::unplaced)
            }
        }
    }

    fn table_function(
        &mut self,
        name: &str,
        written: &[FunctionArg],
        ordinality: bool,
    ) -> Result<Relation> {
        let (mut args, mut options) = (vec![], vec![]);
        for (option, value) in written
            .iter()
            .filter_map(|arg| argument(arg).transpose())
            .collect::<Result<Vec<_>>>()?
        {
            match (option, value) {
                (Some(option), value) => options.push((option, value)),
                (
                    None,
                    ast::Expr::BinaryOp {
                        left,
                        op: ast::BinaryOperator::Eq,
                        right,
                    },
                ) if let ast::Expr::Identifier(option) = left.as_ref() => {
                    options.push((option, right));
                }
                (None, value) => args.push(value),
            }
        }
        // A function that gives a list can stand for the list's rows, and may then use the tables to its left.
        let gives_list = !self.catalog.overloads(name).is_empty();
        if name == "unnest" {
            return self.unnested(name, |binder| binder.exprs(args), ordinality);
        }
        if let (TRANSFORM_ROWS, [ast::Expr::Subquery(query), words @ ..]) = (name, args.as_slice())
        {
            return self.streamed(query, words);
        }
        let constants = args
            .iter()
            .map(|arg| self.constant(arg))
            .collect::<Result<Vec<_>>>();
        let is_series = matches!(name, "range" | "generate_series");
        let counts = |args: &Vec<Expr>| {
            is_series && !ordinality && args.iter().all(|arg| arg.ty.is_integer())
        };
        if gives_list && !constants.as_ref().is_ok_and(counts) {
            let list = |binder: &mut Self| {
                binder
                    .exprs(args)
                    .and_then(|args| Ok(vec![binder.call(name, args)?]))
            };
            return self.unnested(name, list, ordinality);
        }
        let options = options
            .into_iter()
            .map(|(option, value)| Ok((option.value.to_lowercase(), self.constant(value)?)));
        let options = options.collect::<Result<Vec<_>>>()?;
        let mut relation = scan(self.catalog.table_function(name, &constants?, &options)?);
        if ordinality {
            let (plan, number) = relation.plan.numbered(vec![], vec![], self.catalog);
            relation.plan = plan;
            relation.names.push(Named::new("ordinality", number));
        }
        Ok(relation)
    }

    /// `words` are the command, and then the names of the fields that it writes.
    fn streamed(&mut self, query: &ast::Query, words: &[&ast::Expr]) -> Result<Relation> {
        let (input, words) = (
            self.query(query)?,
            words
                .iter()
                .map(|word| self.constant(word))
                .collect::<Result<Vec<_>>>()?,
        );
        let words: Vec<&str> = words.iter().map_while(Expr::as_text).collect();
        let [command, names @ ..] = words.as_slice() else {
            return Err(Error::invalid(
                "TRANSFORM takes its command in quotes, as in USING 'python3 mapper.py'",
            ));
        };
        if !input.plan.outer_columns().is_empty() {
            return Err(Error::invalid(
                "TRANSFORM cannot use the columns of an enclosing query",
            ));
        }
        let inputs = input
            .visible()
            .map(|named| self.cast(Expr::from(&named.column), &Type::Text))
            .collect::<Result<_>>()?;
        let columns: Vec<Column> = names
            .iter()
            .map(|name| Column::new(*name, Type::Text))
            .collect();
        let stream = Stream {
            command: command.to_string(),
            inputs,
            columns: columns.clone(),
        };
        Ok(Relation::of(
            input.plan.then(Node::Stream(stream)),
            &columns,
        ))
    }

    fn unnested(
        &mut self,
        name: &str,
        lists: impl FnOnce(&mut Self) -> Result<Vec<Expr>>,
        ordinality: bool,
    ) -> Result<Relation> {
        self.in_frame(Frame::default(), |binder| {
            let mut unnested = vec![];
            for list in lists(binder)? {
                let list = if list.ty == Type::Null {
                    Expr::null(Type::list(Type::Null))
                } else {
                    list
                };
                let Type::List(element) = &list.ty else {
                    return Err(Error::mistyped(format!(
                        "{list} is {}, which is no table and no list",
                        list.ty
                    )));
                };
                unnested.push((
                    Column::new(name, Type::clone(element)),
                    binder.reusable(list),
                ));
            }
            if ordinality {
                let lengths = unnested
                    .iter()
                    .map(|(_, list)| binder.call("len", vec![list.clone()]));
                let longest = lengths
                    .collect::<Result<_>>()
                    .and_then(|lengths| binder.call("greatest", lengths))?;
                let positions = binder.call("generate_series", vec![Expr::integer(1), longest])?;
                unnested.push((Column::new("ordinality", Type::BigInt), positions));
            }
            let used = columns_of(unnested.iter().map(|(_, list)| list));
            binder.refuse_computed_later(used.clone(), "in FROM")?;
            let node = Node::Unnest(unnested);
            let columns = node.defined();
            Ok(Relation::of(
                binder.attach(Plan::default(), used)?.then(node),
                &columns,
            ))
        })
    }
}

fn scan(table: Arc<Table>) -> Relation {
    let columns: Vec<Column> = table.columns.iter().map(Column::twin).collect();
    Relation::of(Plan::read(Source::Table(table), &columns), &columns)
}
