//! A function call: its name, its arguments, and the clauses that only aggregates take.

use sqlparser::ast::{self, FunctionArg, FunctionArgExpr, FunctionArgumentClause, Ident, Spanned};

use super::names::dotted;
use super::refusal::refuse_if;
use crate::{Error, Result};

/// `name(arguments) clauses`
pub struct Call<'a> {
    /// The function's name, in lower case.
    pub name: String,
    /// The name as it was written, in which `x.f` may mean the function `f` of the column `x`.
    pub written_name: &'a ast::ObjectName,
    /// What is between the parentheses, unless that is a bare query.
    pub args: &'a [FunctionArg],
    /// The query in `ARRAY(SELECT ...)`.
    pub subquery: Option<&'a ast::Query>,
    /// All else, inside the parentheses and after them.
    pub clauses: CallClauses<'a>,
}

/// What makes a call that of an aggregate or a window function.
pub struct CallClauses<'a> {
    /// `f(DISTINCT x)`
    pub distinct: bool,
    /// `f(x ORDER BY y)`
    pub order_by: &'a [ast::OrderByExpr],
    /// `f(x) WITHIN GROUP (ORDER BY y)`
    pub within_group: &'a [ast::OrderByExpr],
    /// `IGNORE NULLS` or `RESPECT NULLS`, inside the parentheses or after them.
    pub null_treatment: Option<ast::NullTreatment>,
    /// `f(x) FILTER (WHERE y)`
    pub filter: Option<&'a ast::Expr>,
    /// `f(x) OVER (...)`
    pub over: Option<&'a ast::WindowType>,
}

/// `value`, or `name => value`
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    /// The name, if it has one.
    pub name: Option<&'a Ident>,
    /// The expression.
    pub value: &'a ast::Expr,
}

impl<'a> Argument<'a> {
    /// An argument that is known by its position.
    pub fn unnamed(value: &'a ast::Expr) -> Self {
        Argument { name: None, value }
    }
}

impl<'a> Call<'a> {
    /// The expression as a call, if it is one.
    pub fn from_expr(expr: &'a ast::Expr) -> Result<Option<Self>> {
        let ast::Expr::Function(function) = expr else {
            return Ok(None);
        };
        let call = Call::new(function).map_err(|error| error.at(|| expr.span()))?;
        Ok(Some(call))
    }

    /// Takes a call apart.
    pub fn new(function: &'a ast::Function) -> Result<Self> {
        let ast::Function {
            name,
            args,
            within_group,
            null_treatment,
            filter,
            over,
            parameters,
            // `{fn f(x)}` means `f(x)`.
            uses_odbc_syntax: _,
        } = function;
        refuse_if(
            *parameters != ast::FunctionArguments::None,
            "a second list of arguments",
        )?;
        let mut call = Call {
            name: dotted(name).to_lowercase(),
            written_name: name,
            args: &[],
            subquery: None,
            clauses: CallClauses {
                distinct: false,
                order_by: &[],
                within_group,
                null_treatment: *null_treatment,
                filter: filter.as_deref(),
                over: over.as_ref(),
            },
        };
        match args {
            ast::FunctionArguments::None => {}
            ast::FunctionArguments::Subquery(query) => call.subquery = Some(query),
            ast::FunctionArguments::List(list) => call.read_argument_list(list)?,
        }
        Ok(call)
    }

    fn read_argument_list(&mut self, list: &'a ast::FunctionArgumentList) -> Result<()> {
        let ast::FunctionArgumentList {
            args,
            duplicate_treatment,
            clauses,
        } = list;
        self.args = args;
        self.clauses.distinct = *duplicate_treatment == Some(ast::DuplicateTreatment::Distinct);
        for clause in clauses {
            match clause {
                FunctionArgumentClause::OrderBy(keys) => {
                    refuse_if(
                        !self.clauses.within_group.is_empty(),
                        "ORDER BY both among the arguments and in WITHIN GROUP",
                    )?;
                    self.clauses.order_by = keys;
                }
                FunctionArgumentClause::IgnoreOrRespectNulls(treatment) => {
                    refuse_if(
                        self.clauses.null_treatment.is_some(),
                        "a second IGNORE NULLS or RESPECT NULLS",
                    )?;
                    self.clauses.null_treatment = Some(*treatment);
                }
                other => return Err(Error::unsupported(format!("\"{other}\""))),
            }
        }
        Ok(())
    }

    /// Whether the call is `name(*)`.
    pub fn has_only_a_star(&self) -> bool {
        matches!(self.args, [FunctionArg::Unnamed(FunctionArgExpr::Wildcard)])
    }

    /// The arguments. `count(*)` has none, and no other call takes a star.
    pub fn arguments(&self) -> Result<Vec<Argument<'a>>> {
        refuse_if(self.subquery.is_some(), "a query without its parentheses")?;
        if self.name == "count" && self.has_only_a_star() {
            refuse_if(self.clauses.distinct, "count(DISTINCT *)")?;
            return Ok(vec![]);
        }
        arguments(self.args)
    }

    /// The arguments of a function that takes neither names nor clauses.
    pub fn plain_arguments(&self) -> Result<Vec<&'a ast::Expr>> {
        self.refuse_clauses()?;
        positional(&self.arguments()?)
    }

    /// Fails if the call has a clause that only an aggregate or a window function can have.
    pub fn refuse_clauses(&self) -> Result<()> {
        let CallClauses {
            distinct,
            order_by,
            within_group,
            null_treatment,
            filter,
            over,
        } = self.clauses;
        let has_clause = distinct
            || !order_by.is_empty()
            || !within_group.is_empty()
            || null_treatment.is_some()
            || filter.is_some()
            || over.is_some();
        if has_clause {
            let name = &self.name;
            let message = format!("\"{name}\" is not an aggregate or a window function");
            return Err(Error::invalid(message));
        }
        Ok(())
    }
}

/// Takes a list of arguments apart. Each must be an expression.
pub(super) fn arguments(args: &[FunctionArg]) -> Result<Vec<Argument<'_>>> {
    args.iter().map(argument).collect()
}

fn argument(arg: &FunctionArg) -> Result<Argument<'_>> {
    match arg {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => Ok(Argument::unnamed(value)),
        FunctionArg::Named {
            name,
            arg: FunctionArgExpr::Expr(value),
            // `=>` and `:=` mean the same.
            operator: _,
        } => Ok(Argument {
            name: Some(name),
            value,
        }),
        other => Err(Error::unsupported(format!("the argument {other}"))),
    }
}

/// The values of arguments that must have no names.
pub fn positional<'a>(arguments: &[Argument<'a>]) -> Result<Vec<&'a ast::Expr>> {
    let mut values = vec![];
    for Argument { name, value } in arguments {
        if let Some(name) = name {
            return Err(Error::invalid("this function's arguments have no names").at(|| name.span));
        }
        values.push(*value);
    }
    Ok(values)
}
