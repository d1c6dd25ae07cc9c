//! `SUMMARIZE`: stores a query's rows, and gives one row of statistics for each of its columns.

use mrsql_base::Result;
use mrsql_planner::names::string_literal;
use mrsql_planner::syntax::{Language, ast};
use mrsql_planner::{Column, Layout};

use crate::queries::{Queries, numbered};
use crate::rows::Rows;

pub fn summarize(queries: Queries, query: &ast::Query) -> Result<Rows> {
    let rows = queries.run(query)?;
    let numbered = numbered(rows.columns());
    let table = queries.name_rows(&rows, &numbered)?;
    let mut summaries = vec![];
    for (position, column) in rows.columns().iter().enumerate() {
        let statistics = statistics_of(column, numbered[position].name());
        summaries.push(format!(
            "SELECT {position} AS place, {statistics} FROM {table}"
        ));
    }
    let all = summaries.join(" UNION ALL ");
    let sql = format!("SELECT * EXCLUDE (place) FROM ({all}) ORDER BY place");
    queries.run_text(&sql, &Language::PLAIN)
}

/// The select list that summarises a column, which is called `x` in the stored rows.
fn statistics_of(column: &Column, x: &str) -> String {
    let ty = column.ty();
    let is_nested = matches!(ty.layout(), Layout::List | Layout::Struct);
    let is_ordered = column.doubt().is_none() && !is_nested;
    let has_quantiles = ty.is_number() || ty.is_instant();
    // Columns of many types share each statistic, so it is shown as text.
    let text_if = |applies: bool, call: String, name: &str| {
        let value = if applies { &call } else { "NULL" };
        format!("{value}::TEXT AS {name}")
    };
    let null_share = format!("100 - 100 * count({x}) / nullif(count(*), 0)");
    [
        format!("{} AS column_name", string_literal(column.name())),
        format!("{} AS column_type", string_literal(&ty.to_string())),
        text_if(is_ordered, format!("min({x})"), "min"),
        text_if(is_ordered, format!("max({x})"), "max"),
        format!("approx_count_distinct({x}) AS approx_unique"),
        text_if(ty.is_number(), format!("avg({x})"), "avg"),
        text_if(ty.is_number(), format!("stddev({x})"), "std"),
        text_if(has_quantiles, format!("quantile_disc({x}, 0.25)"), "q25"),
        text_if(has_quantiles, format!("quantile_disc({x}, 0.5)"), "q50"),
        text_if(has_quantiles, format!("quantile_disc({x}, 0.75)"), "q75"),
        "count(*) AS count".to_owned(),
        format!("({null_share})::DECIMAL(9, 2) AS null_percentage"),
    ]
    .join(", ")
}
