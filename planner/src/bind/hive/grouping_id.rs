//! `GROUPING__ID`, the virtual column that says which grouping set a row belongs to.

use sqlparser::ast;

use crate::bind::binder::Binder;
use crate::bind::frame::Alias;

/// The column's name.
pub const GROUPING_ID: &str = "grouping__id";

impl Binder<'_> {
    /// In HiveQL, the column as an alias for `grouping_id(...)` of all the keys of this `GROUP BY`.
    /// Like any alias, it costs nothing unless it is used.
    pub(in crate::bind) fn hive_grouping_id(&self, group_by: &ast::GroupByExpr) -> Option<Alias> {
        if !self.language.is_hive() {
            return None;
        }
        let ast::GroupByExpr::Expressions(elements, _) = group_by else {
            return None;
        };
        let keys = distinct_keys(elements);
        if keys.is_empty() {
            return None;
        }
        Some(Alias::new(GROUPING_ID, call_of("grouping_id", keys)))
    }
}

/// Each key once, in the order of its first appearance.
fn distinct_keys(elements: &[ast::Expr]) -> Vec<ast::Expr> {
    let mut keys = vec![];
    for element in elements {
        let element_keys = match element {
            ast::Expr::Rollup(lists) | ast::Expr::Cube(lists) | ast::Expr::GroupingSets(lists) => {
                lists.concat()
            }
            key => vec![key.clone()],
        };
        for key in element_keys {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
    }
    keys
}

/// The syntax of `function(args)`.
fn call_of(function: &str, args: Vec<ast::Expr>) -> ast::Expr {
    let unnamed = |arg| ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(arg));
    ast::Expr::Function(ast::Function {
        name: vec![ast::Ident::new(function)].into(),
        args: ast::FunctionArguments::List(ast::FunctionArgumentList {
            args: args.into_iter().map(unnamed).collect(),
            duplicate_treatment: None,
            clauses: vec![],
        }),
        parameters: ast::FunctionArguments::None,
        uses_odbc_syntax: false,
        within_group: vec![],
        null_treatment: None,
        filter: None,
        over: None,
    })
}
