//! `FROM source INSERT ... SELECT ... INSERT ...` and `WITH ... INSERT ...`, as plain statements.
//!
//! Hive reads the source once, and before it writes anything, so a branch may overwrite the very
//! table that the others read. To do the same, the branches become one query, whose rows are kept in
//! a temporary table. Each branch's row is a struct in a column of its own, so that their shapes
//! need not agree:
//!
//! ```text
//! FROM t INSERT INTO a SELECT x INSERT INTO b SELECT y, z
//!
//! CREATE TEMPORARY TABLE rows AS
//!     SELECT 0 AS branch, r AS row0 FROM (SELECT x FROM t) AS r UNION ALL BY NAME
//!     SELECT 1 AS branch, r AS row1 FROM (SELECT y, z FROM t) AS r;
//! INSERT INTO a SELECT row0.* FROM rows WHERE branch = 0;
//! INSERT INTO b SELECT row1.* FROM rows WHERE branch = 1;
//! ```

use sqlparser::tokenizer::TokenWithSpan;

use super::clauses::{INSERTS, split_before_body, with_source};
use crate::syntax::builder::{quoted_name, sql, starting_with};
use crate::syntax::tokens::{
    Tokens, find_phrase, split_before, split_parenthesized, starts_any_phrase,
};

/// The table that holds the rows of all the branches.
pub const MULTI_INSERT_ROWS: &str = "rows of a multi-insert";

/// The name that a subquery gets as a source.
const COMMON_SOURCE: &str = "common source";

/// The alias of a branch's query. As an expression, it is that query's row as a struct.
const WHOLE_ROW: &str = "whole row";

/// What comes before the first `INSERT`. Either part may be empty.
struct Head {
    /// The `WITH` clause.
    with: Tokens,
    /// What follows `FROM`.
    source: Tokens,
}

/// One `INSERT` of the statement.
struct Branch<'a> {
    /// From `INSERT` up to the query.
    target: &'a [TokenWithSpan],
    /// The query, with the source in its place.
    query: Tokens,
}

/// The plain statements that do what this one says. Most statements are plain already.
pub fn split_multi_insert(tokens: Tokens) -> Vec<Tokens> {
    let (head, inserts) = split_before(&tokens, &INSERTS);
    if inserts.is_empty() || !starts_any_phrase(head, 0, &["from", "with"]) {
        return vec![tokens];
    }
    let head = Head::new(head);
    let branches = read_branches(inserts, &head.source);
    if let [only] = branches.as_slice() {
        let insert = starting_with(only.target).tokens(&head.with);
        return vec![insert.tokens(&only.query).finish()];
    }

    let mut tagged_queries = vec![];
    let mut inserts = vec![];
    for (number, branch) in (0..).zip(&branches) {
        tagged_queries.push(branch.tagged_query(number));
        inserts.push(branch.insert_from_rows(number));
    }
    let create = sql("CREATE OR REPLACE TEMPORARY TABLE")
        .name(MULTI_INSERT_ROWS)
        .sql("AS")
        .tokens(&head.with)
        .separated("UNION ALL BY NAME", tagged_queries);
    let mut statements = vec![create.finish()];
    statements.extend(inserts);
    statements
}

impl Head {
    /// A source that is a subquery moves into the `WITH` clause, so that it is computed once.
    fn new(tokens: &[TokenWithSpan]) -> Head {
        let (with, from) = split_before(tokens, &["from"]);
        let source = from.get(1..).unwrap_or_default();
        let Some((subquery, after_subquery)) = split_parenthesized(source) else {
            return Head {
                with: with.to_vec(),
                source: source.to_vec(),
            };
        };
        let opening = if with.is_empty() { "WITH" } else { "," };
        let with = starting_with(with).sql(opening).name(COMMON_SOURCE);
        Head {
            with: with.sql("AS (").tokens(subquery).sql(")").finish(),
            source: quoted_name(COMMON_SOURCE).tokens(after_subquery).finish(),
        }
    }
}

/// `inserts` starts at the first `INSERT`.
fn read_branches<'a>(
    mut inserts: &'a [TokenWithSpan],
    source: &[TokenWithSpan],
) -> Vec<Branch<'a>> {
    let mut branches = vec![];
    while !inserts.is_empty() {
        let next = find_phrase(&inserts[1..], &INSERTS);
        let length = next.map_or(inserts.len(), |offset| offset + 1);
        let (target, body) = split_before_body(&inserts[..length]);
        let query = if source.is_empty() {
            body.to_vec()
        } else {
            with_source(body, source)
        };
        branches.push(Branch { target, query });
        inserts = &inserts[length..];
    }
    branches
}

impl Branch<'_> {
    /// The branch's rows, each packed into one column and marked with the branch's number.
    fn tagged_query(&self, number: u64) -> Tokens {
        let tag = sql("SELECT").number(number).sql("AS branch,");
        let row = tag.name(WHOLE_ROW).sql("AS").name(&row_column(number));
        let from = row.sql("FROM (").tokens(&self.query).sql(")");
        from.sql("AS").name(WHOLE_ROW).finish()
    }

    /// The statement that unpacks the branch's rows into its target.
    fn insert_from_rows(&self, number: u64) -> Tokens {
        starting_with(self.target)
            .sql("SELECT")
            .name(&row_column(number))
            .sql(".* FROM")
            .name(MULTI_INSERT_ROWS)
            .sql("WHERE branch =")
            .number(number)
            .finish()
    }
}

fn row_column(branch: u64) -> String {
    format!("row{branch}")
}
