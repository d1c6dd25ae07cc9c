//! `FROM source INSERT ... SELECT ... INSERT ...`, and `WITH ... INSERT ...`.
//!
//! Several branches become one query, their union, so that the source is scanned once and before any is written. Each
//! branch is then inserted from that query's rows.

use sqlparser::tokenizer::TokenWithSpan;

use super::clauses::{find, parenthesized_length, select_from, start_of_body};
use crate::Result;
use crate::syntax::sugar::{Tokens, assemble, is_word};

/// The table that holds the rows of all the branches.
pub const MULTI_INSERT_ROWS: &str = "rows of a multi-insert";

/// The plain statements that do what this one says.
pub fn statements(tokens: Tokens) -> Result<Vec<Tokens>> {
    let (head, mut rest) = tokens.split_at(find(&tokens, &["insert"]));
    if rest.is_empty()
        || !head
            .first()
            .is_some_and(|first| is_word(first, "from") || is_word(first, "with"))
    {
        return Ok(vec![tokens]);
    }
    let (with, source) = head.split_at(find(head, &["from"]));
    let (mut with, mut source) = (with.to_vec(), source.get(1..).unwrap_or_default().to_vec());
    // A subquery gets a name, so that it is computed once.
    if let Some(length) = parenthesized_length(&source) {
        let lead = if with.is_empty() { "WITH" } else { "," };
        with = assemble(
            &format!("? {lead} \"common source\" AS ?"),
            &[&with, &source[..length]],
        )?;
        source = assemble("\"common source\" ?", &[&source[length..]])?;
    }
    let mut branches: Vec<(&[TokenWithSpan], Tokens)> = vec![];
    while !rest.is_empty() {
        let own;
        (own, rest) = rest.split_at(1 + find(&rest[1..], &["insert"]));
        let (target, body) = own.split_at(start_of_body(own));
        branches.push((
            target,
            if source.is_empty() {
                body.to_vec()
            } else {
                select_from(body, &source)?
            },
        ));
    }
    if let [(target, query)] = branches.as_slice() {
        return Ok(vec![assemble("? ? ?", &[target, &with, query])?]);
    }
    let mut statements = vec![assemble(
        &format!("CREATE OR REPLACE TEMPORARY TABLE \"{MULTI_INSERT_ROWS}\" AS ?"),
        &[&with],
    )?];
    for (at, (target, query)) in branches.iter().enumerate() {
        let union = if at > 0 { "UNION ALL BY NAME" } else { "" };
        let tagged = format!(
            "{union} SELECT {at} AS branch, \"whole row\" AS row{at} FROM (?) AS \"whole row\""
        );
        statements[0].extend(assemble(&tagged, &[query])?);
        statements.push(assemble(
            &format!("? SELECT row{at}.* FROM \"{MULTI_INSERT_ROWS}\" WHERE branch = {at}"),
            &[target],
        )?);
    }
    Ok(statements)
}
