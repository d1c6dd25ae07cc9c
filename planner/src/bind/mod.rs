//! The binder turns a syntax tree into a plan: it resolves names, checks types, and makes joins of
//! subqueries.
//!
//! A [`Binder`](binder::Binder) walks the tree. A query or an item of `FROM` becomes a
//! [`Relation`](relation::Relation), which is a plan and the names of its columns. An expression
//! becomes an [`Expr`](crate::Expr), whose names are looked up in a stack of
//! [`Frame`](frame::Frame)s, one for each enclosing `SELECT`.
//!
//! SQL's grammar is recursive, so the binder's methods call each other across the modules below.
//!
//! | Subject | Modules |
//! |---|---|
//! | The state, and the ways in | `binder`, `relation`, `frame`, `modifiers`, `entry`, `insert` |
//! | Syntax that is honoured or refused | `written` |
//! | Queries | `query`, `cte`, `set_operation`, `values` |
//! | `FROM` | `from`, `table_function`, `join`, `as_of`, `pivot`, `unpivot` |
//! | `SELECT` | `select`, `select_list`, `star`, `order`, `grouping`, `grouping_sets`, `output` |
//! | Expressions | `expr`, `scope`, `access`, `literal`, `operator`, `special_form`, `constant` |
//! | Calls | `call`, `overload`, `aggregate`, `window` |
//! | Types | `coerce`, `compare`, `written_cast` |
//! | Expressions that need an operator | `deferred`, `subquery`, `quantified`, `placement` |
//! | What HiveQL means differently | `hive` |

mod access;
mod aggregate;
mod as_of;
mod binder;
mod call;
mod coerce;
mod compare;
mod constant;
mod cte;
mod deferred;
mod entry;
mod expr;
mod frame;
mod from;
mod grouping;
mod grouping_sets;
mod hive;
mod insert;
mod join;
mod literal;
mod modifiers;
mod operator;
mod order;
mod output;
mod overload;
mod pivot;
mod placement;
mod quantified;
mod query;
mod relation;
mod scope;
mod select;
mod select_list;
mod set_operation;
mod special_form;
mod star;
mod subquery;
mod table_function;
mod unpivot;
mod values;
mod window;
mod written;
mod written_cast;

pub use entry::{bind, bind_constant};
pub use hive::PREFIX as HIVE_PREFIX;
pub use insert::bind_insert;
