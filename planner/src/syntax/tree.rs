//! Builds the nodes of `sqlparser`'s trees, for syntax that is short for something longer.

use sqlparser::ast::helpers::attached_token::AttachedToken;
use sqlparser::ast::{
    Expr, Function, FunctionArg, FunctionArgumentList, FunctionArguments, GroupByExpr, Ident,
    ObjectName, Query, Select, SelectFlavor, SelectItem, SetExpr, TableFactor, TableFunctionArgs,
    TableWithJoins, Value,
};

/// A string literal.
pub fn string(text: impl Into<String>) -> Expr {
    Expr::value(Value::SingleQuotedString(text.into()))
}

/// `true` or `false`.
pub fn boolean(value: bool) -> Expr {
    Expr::value(Value::Boolean(value))
}

/// An argument without a name.
pub fn positional(value: Expr) -> FunctionArg {
    FunctionArg::Unnamed(value.into())
}

/// `name(args)`
pub fn call(name: Ident, args: Vec<FunctionArg>) -> Expr {
    Expr::Function(Function {
        name: ObjectName::from(vec![name]),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        args: FunctionArguments::List(FunctionArgumentList {
            duplicate_treatment: None,
            args,
            clauses: vec![],
        }),
        filter: None,
        null_treatment: None,
        over: None,
        within_group: vec![],
    })
}

/// A table in a `FROM` clause. With arguments it is the call of a table function.
pub fn table(name: Ident, args: Option<Vec<FunctionArg>>) -> TableFactor {
    TableFactor::Table {
        name: ObjectName::from(vec![name]),
        alias: None,
        args: args.map(|args| TableFunctionArgs {
            args,
            settings: None,
        }),
        with_hints: vec![],
        version: None,
        with_ordinality: false,
        partitions: vec![],
        json_path: None,
        sample: None,
        index_directives: vec![],
        inheritance: None,
    }
}

/// `SELECT * FROM "name"`, where the name is that of a table, a view or a path.
pub fn select_all_from(name: &str) -> Box<Query> {
    select_all(table(Ident::with_quote('"', name), None))
}

/// `SELECT * FROM relation`
pub fn select_all(relation: TableFactor) -> Box<Query> {
    let source = TableWithJoins {
        relation,
        joins: vec![],
    };
    select(SelectItem::Wildcard(Default::default()), vec![source])
}

/// `SELECT expr AS alias`
pub fn select_value(expr: Expr, alias: Ident) -> Box<Query> {
    select(SelectItem::ExprWithAlias { expr, alias }, vec![])
}

fn select(item: SelectItem, from: Vec<TableWithJoins>) -> Box<Query> {
    let select = Select {
        select_token: AttachedToken::empty(),
        optimizer_hints: vec![],
        distinct: None,
        select_modifiers: None,
        top: None,
        top_before_distinct: false,
        projection: vec![item],
        exclude: None,
        into: None,
        from,
        lateral_views: vec![],
        prewhere: None,
        selection: None,
        connect_by: vec![],
        group_by: GroupByExpr::Expressions(vec![], vec![]),
        cluster_by: vec![],
        distribute_by: vec![],
        sort_by: vec![],
        having: None,
        named_window: vec![],
        qualify: None,
        window_before_qualify: false,
        value_table_mode: None,
        flavor: SelectFlavor::Standard,
    };
    Box::new(Query {
        with: None,
        body: Box::new(SetExpr::Select(Box::new(select))),
        order_by: None,
        limit_clause: None,
        fetch: None,
        locks: vec![],
        for_clause: None,
        settings: None,
        format_clause: None,
        pipe_operators: vec![],
    })
}
