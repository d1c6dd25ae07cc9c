//! The clauses around a query's body: `WITH`, `ORDER BY` and the limits. Also the rows of `VALUES`.

use sqlparser::ast::{self, Spanned};

use super::refusal::refuse_if;
use crate::{Error, Result};

/// `WITH ... body ORDER BY ... LIMIT ... OFFSET ...`
pub struct Query<'a> {
    /// The named queries that the body can read.
    pub with: Option<&'a ast::With>,
    /// A `SELECT`, a set operation, `VALUES`, or a query in parentheses.
    pub body: &'a ast::SetExpr,
    /// The keys after `ORDER BY`.
    pub order_by: Option<&'a ast::OrderByKind>,
    /// The count after `LIMIT`.
    pub limit: Option<&'a ast::Expr>,
    /// The standard's form of `LIMIT`. A query has at most one of the two.
    pub fetch: Option<&'a ast::Fetch>,
    /// How many rows to skip.
    pub offset: Option<&'a ast::Expr>,
}

impl<'a> Query<'a> {
    /// Takes a query apart.
    pub fn new(query: &'a ast::Query) -> Result<Self> {
        Self::unplaced(query).map_err(|error| error.at(|| query.span()))
    }

    fn unplaced(query: &'a ast::Query) -> Result<Self> {
        let ast::Query {
            with,
            body,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        refuse_if(!locks.is_empty(), "FOR UPDATE or FOR SHARE")?;
        refuse_if(for_clause.is_some(), "FOR XML, FOR JSON or FOR BROWSE")?;
        refuse_if(settings.is_some(), "SETTINGS")?;
        refuse_if(format_clause.is_some(), "FORMAT after a query")?;
        refuse_if(!pipe_operators.is_empty(), "the pipe operator |>")?;

        let mut query = Query {
            with: with.as_ref(),
            body,
            order_by: None,
            limit: None,
            fetch: fetch.as_ref(),
            offset: None,
        };
        if let Some(ast::OrderBy { kind, interpolate }) = order_by {
            refuse_if(interpolate.is_some(), "INTERPOLATE")?;
            query.order_by = Some(kind);
        }
        if let Some(clause) = limit_clause {
            query.read_limit_clause(clause)?;
        }
        if query.limit.is_some() && query.fetch.is_some() {
            return Err(Error::invalid("a query takes LIMIT or FETCH, not both"));
        }
        Ok(query)
    }

    fn read_limit_clause(&mut self, clause: &'a ast::LimitClause) -> Result<()> {
        match clause {
            ast::LimitClause::LimitOffset {
                limit,
                offset,
                limit_by,
            } => {
                refuse_if(!limit_by.is_empty(), "LIMIT BY")?;
                self.limit = limit.as_ref();
                if let Some(ast::Offset { value, rows: _ }) = offset {
                    self.offset = Some(value);
                }
            }
            ast::LimitClause::OffsetCommaLimit { offset, limit } => {
                self.limit = Some(limit);
                self.offset = Some(offset);
            }
        }
        Ok(())
    }

    /// Whether any clause follows the body.
    pub fn is_ordered_or_limited(&self) -> bool {
        self.order_by.is_some()
            || self.limit.is_some()
            || self.fetch.is_some()
            || self.offset.is_some()
    }
}

/// One key of an `ORDER BY`, whether of a query, a window or an aggregate.
pub struct OrderKey<'a> {
    /// What to sort by.
    pub expr: &'a ast::Expr,
    /// The direction, and the place of NULLs.
    pub options: &'a ast::OrderByOptions,
}

/// Takes a sort key apart.
pub fn order_key(key: &ast::OrderByExpr) -> Result<OrderKey<'_>> {
    let ast::OrderByExpr {
        expr,
        options,
        with_fill,
    } = key;
    refuse_if(with_fill.is_some(), "WITH FILL")?;
    Ok(OrderKey { expr, options })
}

/// The cells of each row of `VALUES`.
pub fn rows_of(values: &ast::Values) -> Vec<&[ast::Expr]> {
    let ast::Values {
        rows,
        explicit_row: _,
        value_keyword: _,
    } = values;
    let mut cells = Vec::with_capacity(rows.len());
    for row in rows {
        let ast::Parens {
            content,
            opening_token: _,
            closing_token: _,
        } = row;
        cells.push(content.as_slice());
    }
    cells
}
