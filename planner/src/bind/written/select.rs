//! The clauses of one `SELECT`, and the options of a `*` in its list.

use sqlparser::ast::{self, Ident};

use super::refusal::refuse_if;
use crate::{Error, Result, Span};

/// One `SELECT`, without the `ORDER BY` and `LIMIT` of the query around it.
pub struct Select<'a> {
    /// `DISTINCT`, `DISTINCT ON` or `ALL`
    pub distinct: Option<&'a ast::Distinct>,
    /// The select list. It is empty if the query starts with `FROM` and has none.
    pub items: &'a [ast::SelectItem],
    /// What the commas of `FROM` separate.
    pub from: &'a [ast::TableWithJoins],
    /// `WHERE`
    pub filter: Option<&'a ast::Expr>,
    /// `GROUP BY`, which has no keys if it was not written.
    pub group_by: &'a ast::GroupByExpr,
    /// `HAVING`
    pub having: Option<&'a ast::Expr>,
    /// `WINDOW`
    pub windows: &'a [ast::NamedWindowDefinition],
    /// `QUALIFY`
    pub qualify: Option<&'a ast::Expr>,
    /// `DISTRIBUTE BY`: the keys that choose a row's reducer.
    pub distribute_by: &'a [ast::Expr],
    /// `SORT BY`: the order within each reducer.
    pub sort_by: &'a [ast::OrderByExpr],
    /// `CLUSTER BY`: keys for both of the above.
    pub cluster_by: &'a [ast::Expr],
}

impl<'a> Select<'a> {
    /// Takes a `SELECT` apart.
    pub fn new(select: &'a ast::Select) -> Result<Self> {
        let ast::Select {
            select_token,
            distinct,
            projection,
            from,
            selection,
            group_by,
            having,
            named_window,
            qualify,
            distribute_by,
            sort_by,
            cluster_by,
            select_modifiers,
            top,
            exclude,
            into,
            lateral_views,
            prewhere,
            connect_by,
            value_table_mode,
            // A hint is a comment, and changes no result.
            optimizer_hints: _,
            // These record only the order in which the clauses were written.
            top_before_distinct: _,
            window_before_qualify: _,
            flavor: _,
        } = select;
        let refuse = |is_written, syntax| {
            refuse_if(is_written, syntax).map_err(|error| error.at(|| select_token.0.span))
        };
        refuse(select_modifiers.is_some(), "a MySQL modifier of SELECT")?;
        refuse(top.is_some(), "TOP")?;
        refuse(exclude.is_some(), "EXCLUDE after a select list")?;
        refuse(into.is_some(), "SELECT INTO")?;
        refuse(
            !lateral_views.is_empty(),
            "LATERAL VIEW without --dialect hive",
        )?;
        refuse(prewhere.is_some(), "PREWHERE")?;
        refuse(!connect_by.is_empty(), "CONNECT BY")?;
        refuse(value_table_mode.is_some(), "SELECT AS STRUCT or AS VALUE")?;
        Ok(Select {
            distinct: distinct.as_ref(),
            items: projection,
            from,
            filter: selection.as_ref(),
            group_by,
            having: having.as_ref(),
            windows: named_window,
            qualify: qualify.as_ref(),
            distribute_by,
            sort_by,
            cluster_by,
        })
    }
}

/// What follows a star: `* EXCLUDE (a) REPLACE (b + 1 AS b) RENAME (c AS d)`.
pub struct StarOptions<'a> {
    /// Where the star is.
    pub span: Span,
    /// The columns to leave out.
    pub excluded: &'a [ast::ObjectName],
    /// The columns that get another value, each with that value.
    pub replaced: Vec<(&'a Ident, &'a ast::Expr)>,
    /// The columns that get another name, each with that name.
    pub renamed: Vec<(&'a Ident, &'a Ident)>,
}

impl<'a> StarOptions<'a> {
    /// For a star that is implied, or has no options.
    pub fn none() -> Self {
        StarOptions {
            span: Span::empty(),
            excluded: &[],
            replaced: vec![],
            renamed: vec![],
        }
    }

    /// Takes a star's options apart.
    pub fn new(options: &'a ast::WildcardAdditionalOptions) -> Result<Self> {
        let ast::WildcardAdditionalOptions {
            wildcard_token,
            opt_exclude,
            opt_replace,
            opt_rename,
            opt_ilike,
            opt_except,
            opt_alias,
        } = options;
        let span = wildcard_token.0.span;
        let place = |error: Error| error.at(|| span);
        refuse_if(opt_ilike.is_some(), "* ILIKE").map_err(place)?;
        refuse_if(opt_except.is_some(), "* EXCEPT").map_err(place)?;
        refuse_if(opt_alias.is_some(), "an alias for *").map_err(place)?;
        let excluded = match opt_exclude {
            Some(ast::ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ast::ExcludeSelectItem::Multiple(names)) => names,
            None => &[],
        };
        Ok(StarOptions {
            span,
            excluded,
            replaced: opt_replace.as_ref().map(replacements).unwrap_or_default(),
            renamed: opt_rename.as_ref().map(renamings).unwrap_or_default(),
        })
    }
}

fn replacements(clause: &ast::ReplaceSelectItem) -> Vec<(&Ident, &ast::Expr)> {
    let ast::ReplaceSelectItem { items } = clause;
    let mut replaced = vec![];
    for item in items {
        let ast::ReplaceSelectElement {
            column_name,
            expr,
            as_keyword: _,
        } = item.as_ref();
        replaced.push((column_name, expr));
    }
    replaced
}

fn renamings(clause: &ast::RenameSelectItem) -> Vec<(&Ident, &Ident)> {
    let items = match clause {
        ast::RenameSelectItem::Single(one) => std::slice::from_ref(one),
        ast::RenameSelectItem::Multiple(several) => several,
    };
    items
        .iter()
        .map(|ast::IdentWithAlias { ident, alias }| (ident, alias))
        .collect()
}
