//! The ways into the binder for a query and for a lone expression.

use sqlparser::ast;

use super::binder::Binder;
use crate::syntax::Language;
use crate::{Catalog, Expr, Query, Result};

/// Resolves a query's names and types against the catalog, and gives its plan.
pub fn bind(query: &ast::Query, language: &Language, catalog: &dyn Catalog) -> Result<Query> {
    let mut binder = Binder::new(language, catalog);
    let relation = binder.bind_query(query)?;
    Ok(binder.finish(relation))
}

/// Evaluates an expression that uses no column, and gives its value as a literal.
pub fn bind_constant(expr: &ast::Expr, language: &Language, catalog: &dyn Catalog) -> Result<Expr> {
    Binder::new(language, catalog).bind_constant(expr)
}
