//! One item of a `FROM` clause: a source of rows, and perhaps an alias.

use sqlparser::ast::{self, Ident, TableFactor};

use super::call::{Argument, arguments};
use super::names::dotted;
use super::refusal::refuse_if;
use crate::{Error, Result};

/// `source AS alias`
pub struct FromItem<'a> {
    /// Where the rows come from.
    pub source: FromSource<'a>,
    /// What the rest of the query calls them.
    pub alias: Option<TableAlias<'a>>,
}

/// What can stand in `FROM`.
pub enum FromSource<'a> {
    /// A `WITH` query, a table, a view or a path.
    Named(&'a ast::ObjectName),
    /// A table function, such as `read_csv('a.csv')` or `unnest(list)`.
    Function(TableCall<'a>),
    /// A query in parentheses.
    Subquery(&'a ast::Query),
    /// Joins in parentheses.
    Joins(&'a ast::TableWithJoins),
    /// Turns rows into columns.
    Pivot(Pivot<'a>),
    /// Turns columns into rows.
    Unpivot(Unpivot<'a>),
}

/// `name(arguments) [WITH ORDINALITY]`
pub struct TableCall<'a> {
    /// The function's name, in lower case.
    pub name: String,
    /// The arguments, with and without names.
    pub arguments: Vec<Argument<'a>>,
    /// Whether a last column numbers the rows.
    pub with_ordinality: bool,
}

/// `table PIVOT (measures FOR keys IN (values))`
pub struct Pivot<'a> {
    /// The rows to aggregate.
    pub table: &'a TableFactor,
    /// The aggregates that fill the new columns.
    pub measures: &'a [ast::ExprWithAlias],
    /// The expressions whose values become columns.
    pub keys: &'a [ast::Expr],
    /// Which of their values do.
    pub values: &'a ast::PivotValueSource,
}

/// `table UNPIVOT (value FOR name IN (columns))`
pub struct Unpivot<'a> {
    /// The rows to take apart.
    pub table: &'a TableFactor,
    /// The name of the new column for the values, or several in parentheses.
    pub value: &'a ast::Expr,
    /// The name of the new column for the old columns' names.
    pub name: &'a Ident,
    /// The columns that become rows.
    pub columns: &'a [ast::ExprWithAlias],
    /// Whether a NULL gives a row too.
    pub includes_nulls: bool,
}

/// `AS name (columns)`
pub struct TableAlias<'a> {
    /// The name of the table.
    pub name: &'a Ident,
    /// The names of its first columns.
    pub columns: Vec<&'a Ident>,
}

impl<'a> TableAlias<'a> {
    /// Takes an alias apart.
    pub fn new(alias: &'a ast::TableAlias) -> Result<Self> {
        let ast::TableAlias {
            name,
            columns,
            at,
            explicit: _,
        } = alias;
        refuse_if(at.is_some(), "AT after an alias")?;
        let mut column_names = vec![];
        for ast::TableAliasColumnDef { name, data_type } in columns {
            if data_type.is_some() {
                let error = Error::unsupported("a type in a list of column aliases");
                return Err(error.hint("cast the column").at(|| name.span));
            }
            column_names.push(name);
        }
        Ok(TableAlias {
            name,
            columns: column_names,
        })
    }
}

impl<'a> FromItem<'a> {
    /// Takes an item of `FROM` apart.
    pub fn new(factor: &'a TableFactor) -> Result<Self> {
        match factor {
            TableFactor::Table {
                name,
                alias,
                args,
                with_ordinality,
                sample,
                with_hints,
                version,
                partitions,
                json_path,
                index_directives,
                inheritance,
            } => {
                refuse_sample(sample.as_ref())?;
                refuse_if(!with_hints.is_empty(), "WITH (...) after a table")?;
                refuse_if(version.is_some(), "reading a table's earlier version")?;
                refuse_if(!partitions.is_empty(), "PARTITION after a table")?;
                refuse_if(json_path.is_some(), "a JSON path after a table")?;
                refuse_if(!index_directives.is_empty(), "an index hint")?;
                refuse_if(inheritance.is_some(), "table inheritance")?;
                let Some(ast::TableFunctionArgs { args, settings }) = args else {
                    refuse_if(*with_ordinality, "WITH ORDINALITY after a table")?;
                    return Self::aliased(FromSource::Named(name), alias);
                };
                refuse_if(settings.is_some(), "SETTINGS")?;
                Self::aliased(table_call(name, args, *with_ordinality)?, alias)
            }
            // An item may always use those to its left, so `LATERAL` adds nothing.
            TableFactor::Function {
                name,
                args,
                with_ordinality,
                alias,
                lateral: _,
            } => Self::aliased(table_call(name, args, *with_ordinality)?, alias),
            TableFactor::Derived {
                subquery,
                alias,
                sample,
                lateral: _,
            } => {
                refuse_sample(sample.as_ref())?;
                Self::aliased(FromSource::Subquery(subquery), alias)
            }
            TableFactor::UNNEST {
                array_exprs,
                with_ordinality,
                alias,
                with_offset,
                with_offset_alias,
            } => {
                if *with_offset || with_offset_alias.is_some() {
                    return Err(Error::unsupported("WITH OFFSET").hint("use WITH ORDINALITY"));
                }
                let call = TableCall {
                    name: "unnest".to_owned(),
                    arguments: array_exprs.iter().map(Argument::unnamed).collect(),
                    with_ordinality: *with_ordinality,
                };
                Self::aliased(FromSource::Function(call), alias)
            }
            TableFactor::NestedJoin {
                table_with_joins,
                alias,
            } => Self::aliased(FromSource::Joins(table_with_joins), alias),
            TableFactor::Pivot {
                table,
                aggregate_functions,
                value_column,
                value_source,
                default_on_null,
                alias,
            } => {
                if default_on_null.is_some() {
                    return Err(Error::unsupported("DEFAULT ON NULL").hint("use coalesce"));
                }
                let pivot = Pivot {
                    table,
                    measures: aggregate_functions,
                    keys: value_column,
                    values: value_source,
                };
                Self::aliased(FromSource::Pivot(pivot), alias)
            }
            TableFactor::Unpivot {
                table,
                value,
                name,
                columns,
                null_inclusion,
                alias,
            } => {
                let unpivot = Unpivot {
                    table,
                    value,
                    name,
                    columns,
                    includes_nulls: *null_inclusion == Some(ast::NullInclusion::IncludeNulls),
                };
                Self::aliased(FromSource::Unpivot(unpivot), alias)
            }
            other => Err(Error::unsupported(format!("\"{other}\""))),
        }
    }

    fn aliased(source: FromSource<'a>, alias: &'a Option<ast::TableAlias>) -> Result<Self> {
        let alias = alias.as_ref().map(TableAlias::new).transpose()?;
        Ok(FromItem { source, alias })
    }
}

fn table_call<'a>(
    name: &ast::ObjectName,
    args: &'a [ast::FunctionArg],
    with_ordinality: bool,
) -> Result<FromSource<'a>> {
    Ok(FromSource::Function(TableCall {
        name: dotted(name).to_lowercase(),
        arguments: arguments(args)?,
        with_ordinality,
    }))
}

fn refuse_sample(sample: Option<&ast::TableSampleKind>) -> Result<()> {
    refuse_if(sample.is_some(), "TABLESAMPLE")
        .map_err(|error| error.hint("filter with random() < 0.01"))
}
