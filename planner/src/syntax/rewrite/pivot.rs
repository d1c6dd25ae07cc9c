//! DuckDB's `PIVOT` and `UNPIVOT` statements, as the standard's clauses of the same names.
//!
//! ```text
//! PIVOT sales ON year USING sum(amount) GROUP BY city
//! SELECT * FROM sales PIVOT (sum(amount), "pivot groups"(city) FOR (year) IN (ANY))
//!
//! UNPIVOT pay ON sal, comm INTO NAME kind VALUE amount
//! SELECT * FROM pay UNPIVOT (amount FOR kind IN (sal, comm))
//! ```

use sqlparser::tokenizer::TokenWithSpan;

use crate::syntax::builder::{sql, starting_with};
use crate::syntax::tokens::{Tokens, find_phrase, is_word, split_before, token_at};
use crate::{Error, Result};

/// Stands among a `PIVOT`'s aggregates and holds its `GROUP BY`, for which the standard form has no
/// place.
pub const PIVOT_GROUPS: &str = "pivot groups";

/// What can follow the statement's own clauses.
const CLOSING_CLAUSES: [&str; 6] = [
    "order by",
    "limit",
    "offset",
    "union",
    "intersect",
    "except",
];

/// `PIVOT source ON keys [IN (values)] [USING aggregates] [GROUP BY columns]`
///
/// `None` if the tokens do not have that shape, and so their first word is a name.
pub fn expand_pivot(tokens: &[TokenWithSpan]) -> Result<Option<Tokens>> {
    let Some(mut statement) = Reshaping::split(tokens) else {
        return Ok(None);
    };
    let groups = statement.take_last_clause("group by")?;
    let aggregates = statement.take_last_clause("using")?;
    let values = statement.take_last_clause("in")?;

    let mut query = sql("SELECT * FROM").tokens(statement.source).sql("PIVOT (");
    query = match aggregates {
        Some(aggregates) => query.tokens(aggregates),
        None => query.sql("count(*)"),
    };
    if let Some(groups) = groups {
        query = query.sql(",").name(PIVOT_GROUPS);
        query = query.sql("(").tokens(groups).sql(")");
    }
    query = query.sql("FOR (").tokens(statement.after_on).sql(") IN");
    query = match values {
        Some(values) => query.tokens(values),
        None => query.sql("(ANY)"),
    };
    Ok(Some(query.sql(")").tokens(statement.closing).finish()))
}

/// `UNPIVOT source ON columns [INTO NAME column VALUE column]`
///
/// `None` if the tokens do not have that shape, and so their first word is a name.
pub fn expand_unpivot(tokens: &[TokenWithSpan]) -> Result<Option<Tokens>> {
    let Some(mut statement) = Reshaping::split(tokens) else {
        return Ok(None);
    };
    let output_columns = match statement.take_last_clause("into")? {
        None => sql("value FOR name"),
        Some(into @ [first, _, second, _])
            if is_word(&first.token, "name") && is_word(&second.token, "value") =>
        {
            let name_column = &into[1..2];
            let value_column = &into[3..];
            starting_with(value_column).sql("FOR").tokens(name_column)
        }
        Some(_) => {
            return Err(Error::invalid(
                "UNPIVOT ends with INTO NAME <column> VALUE <column>",
            ));
        }
    };
    let query = sql("SELECT * FROM")
        .tokens(statement.source)
        .sql("UNPIVOT (")
        .tokens(&output_columns.finish())
        .sql("IN (")
        .tokens(statement.after_on)
        .sql("))")
        .tokens(statement.closing);
    Ok(Some(query.finish()))
}

/// The parts that the two statements share.
struct Reshaping<'a> {
    /// The table or subquery before `ON`.
    source: &'a [TokenWithSpan],
    /// What follows `ON`, less the clauses that have been taken off its end.
    after_on: &'a [TokenWithSpan],
    /// `ORDER BY`, `LIMIT` and so on, which apply to the result.
    closing: &'a [TokenWithSpan],
}

impl<'a> Reshaping<'a> {
    /// The tokens start with the word `PIVOT` or `UNPIVOT`.
    fn split(tokens: &'a [TokenWithSpan]) -> Option<Self> {
        let tokens = &tokens[1..];
        // A table called `pivot` can be followed by `ON` as well, but only after one of the others.
        let on = find_phrase(tokens, &["on", "join", "select", "from"])?;
        if on == 0 || !is_word(token_at(tokens, on), "on") {
            return None;
        }
        let (after_on, closing) = split_before(&tokens[on + 1..], &CLOSING_CLAUSES);
        Some(Reshaping {
            source: &tokens[..on],
            after_on,
            closing,
        })
    }

    /// Cuts the clause that starts with these keywords off the end, and gives what follows them.
    fn take_last_clause(&mut self, keywords: &str) -> Result<Option<&'a [TokenWithSpan]>> {
        let (before, clause) = split_before(self.after_on, &[keywords]);
        let Some(first) = clause.first() else {
            return Ok(None);
        };
        let contents = &clause[keywords.split(' ').count()..];
        if contents.is_empty() {
            let message = format!("nothing follows {}", keywords.to_uppercase());
            return Err(Error::invalid(message).at(|| first.span));
        }
        self.after_on = before;
        Ok(Some(contents))
    }
}
