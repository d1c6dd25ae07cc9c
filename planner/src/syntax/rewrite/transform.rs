//! `SELECT TRANSFORM`, which sends rows through a program, as a query over a table function.
//!
//! ```text
//! SELECT TRANSFORM (line) USING 'wc.sh' AS (word, n INT) FROM docs WHERE id > 0 ORDER BY n
//!
//! SELECT "word", CAST("n" AS INT) AS "n"
//! FROM "transform rows"((SELECT line FROM docs WHERE id > 0), 'wc.sh', 'word', 'n')
//! ORDER BY n
//! ```
//!
//! The clauses that choose rows apply to the program's input. Those that sort, distribute or limit
//! them apply to its output, as in Hive.

use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::syntax::builder::{quoted_name, sql};
use crate::syntax::tokens::{
    Tokens, is_word, split_at_commas, split_before, split_parenthesized, unparenthesized,
};
use crate::{Error, Result};

/// The table function that `TRANSFORM` becomes. It takes a query, a command, and the name of each
/// field that the program writes. It gives those fields as text.
pub const TRANSFORM_ROWS: &str = "transform rows";

/// The clauses that apply to the program's output.
const OUTPUT_CLAUSES: [&str; 8] = [
    "order by",
    "sort by",
    "cluster by",
    "distribute by",
    "limit",
    "union",
    "intersect",
    "except",
];

/// The fields of a program's output when the query names none.
const DEFAULT_FIELDS: [&str; 2] = ["key", "value"];

/// One field of the lines that the program writes.
struct Field<'a> {
    name: &'a str,
    /// Empty if the field stays text.
    ty: &'a [TokenWithSpan],
}

/// `SELECT TRANSFORM (inputs) USING 'command' [AS (name [type], ...)] [FROM ...]`
///
/// `None` if the tokens do not have that shape, and so `transform` is a column or a function.
pub fn expand_transform(tokens: &[TokenWithSpan]) -> Result<Option<Tokens>> {
    let Some((inputs, [using, command, rest @ ..])) = split_parenthesized(&tokens[2..]) else {
        return Ok(None);
    };
    if !is_word(&using.token, "using") {
        return Ok(None);
    }
    let (rest, output_clauses) = split_before(rest, &OUTPUT_CLAUSES);
    let (declaration, input_clauses) = split_before(rest, &["from"]);
    let fields = declared_fields(declaration)?;

    let mut query = sql("SELECT")
        .separated(",", fields.iter().map(Field::select_item))
        .sql("FROM")
        .name(TRANSFORM_ROWS)
        .sql("((SELECT")
        .tokens(inputs)
        .tokens(input_clauses)
        .sql("),")
        .tokens(std::slice::from_ref(command));
    for field in &fields {
        query = query.sql(",").string(field.name);
    }
    Ok(Some(query.sql(")").tokens(output_clauses).finish()))
}

/// Reads `[AS (name [type], ...)]`, whose parentheses may be left out.
fn declared_fields(declaration: &[TokenWithSpan]) -> Result<Vec<Field<'_>>> {
    let Some((first, list)) = declaration.split_first() else {
        return Ok(DEFAULT_FIELDS.map(|name| Field { name, ty: &[] }).into());
    };
    let malformed = || {
        Error::invalid("after its command, TRANSFORM takes AS and the names of the fields")
            .at(|| first.span)
    };
    let items = split_at_commas(unparenthesized(list));
    if !is_word(&first.token, "as") || items.is_empty() {
        return Err(malformed());
    }
    let mut fields = vec![];
    for item in items {
        let (name, ty) = item.split_first().ok_or_else(malformed)?;
        let Token::Word(name) = &name.token else {
            return Err(malformed());
        };
        let name = name.value.as_str();
        fields.push(Field { name, ty });
    }
    Ok(fields)
}

impl Field<'_> {
    fn select_item(&self) -> Tokens {
        if self.ty.is_empty() {
            return quoted_name(self.name).finish();
        }
        let cast = sql("CAST(").name(self.name).sql("AS").tokens(self.ty);
        cast.sql(") AS").name(self.name).finish()
    }
}
