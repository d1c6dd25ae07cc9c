//! The clauses that say how a table's or a folder's files are laid out, as the options of their format.

use sqlparser::ast::{Expr, Ident, Value};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::{accept, expect, name, options, parenthesized, text_value};
use crate::syntax::{Dialect, Options};
use crate::{Error, Result};

const MARKS: [(&str, &str); 6] = [
    ("fields terminated by", "delim"),
    ("escaped by", "escape"),
    ("collection items terminated by", "item_delim"),
    ("map keys terminated by", "key_delim"),
    ("null defined as", "nullstr"),
    ("lines terminated by", "line_delim"),
];

/// The last part of a SerDe's class, and the option that stands for it.
const SERDES: [(&str, &str, &str); 6] = [
    ("lazysimpleserde", "serde", "delimited"),
    ("multidelimitserde", "serde", "delimited"),
    ("regexserde", "serde", "regex"),
    ("opencsvserde", "serde", "csv"),
    ("jsonserde", "format", "json"),
    ("parquethiveserde", "format", "parquet"),
];

/// The properties that are options. Any other is taken for a remark, unless it starts like those below.
const PROPERTIES: [(&str, &str); 14] = [
    ("field.delim", "delim"),
    ("separatorchar", "delim"),
    ("escape.delim", "escape"),
    ("escapechar", "escape"),
    ("quotechar", "quote"),
    ("collection.delim", "item_delim"),
    ("colelction.delim", "item_delim"),
    ("mapkey.delim", "key_delim"),
    ("line.delim", "line_delim"),
    ("serialization.null.format", "nullstr"),
    ("serialization.encoding", "encoding"),
    ("input.regex", "pattern"),
    ("skip.header.line.count", "skip"),
    ("parquet.compression", "compression"),
];
const RESULT_PROPERTIES: [&str; 9] = [
    "skip.footer",
    "timestamp.formats",
    "mapping.",
    "ignore.malformed",
    "input.regex.",
    "serialization.last",
    "serialization.escape",
    "textinputformat.",
    "parquet.column.index",
];

fn set(all: &mut Options, parser: &Parser, option: &str, value: String) {
    let value = match value.parse::<u8>() {
        Ok(_) if option == "skip" => Expr::value(Value::Number(value, false)),
        // To Hive, a delimiter that is a number is the character with that code.
        Ok(code) if option.ends_with("delim") => text_value(char::from(code)),
        _ => text_value(value),
    };
    all.push((
        Ident::with_span(parser.peek_token_ref().span, option),
        value,
    ));
}

/// Takes a clause, if one comes next.
pub fn storage_clause(parser: &mut Parser, all: &mut Options, dialect: Dialect) -> Result<bool> {
    if let Some((_, option)) = MARKS.iter().find(|(words, _)| accept(parser, words)) {
        let mark = parser.parse_literal_string()?;
        set(all, parser, option, mark);
    } else if accept(parser, "stored as inputformat") {
        let class = parser.parse_literal_string()?;
        expect(parser, "OUTPUTFORMAT")?;
        parser.parse_literal_string()?;
        match class.rsplit('.').next() {
            Some("TextInputFormat") => {}
            Some("MapredParquetInputFormat") => set(all, parser, "format", "parquet".to_owned()),
            _ => return Err(Error::unsupported(format!("the input format {class}"))),
        }
    } else if accept(parser, "using parquet") {
        set(all, parser, "format", "parquet".to_owned());
    } else if accept(parser, "stored as") {
        let format = name(parser)?.value;
        if dialect != Dialect::Hive || !format.eq_ignore_ascii_case("textfile") {
            set(all, parser, "format", format);
        }
    } else if accept(parser, "row format delimited") {
        all.splice(
            ..0,
            (dialect != Dialect::Hive).then(|| (Ident::new("format"), text_value("textfile"))),
        );
    } else if accept(parser, "row format serde") {
        let class = parser.parse_literal_string()?;
        let known = SERDES
            .iter()
            .find(|(last, ..)| class.to_lowercase().rsplit('.').next() == Some(last));
        let (_, option, value) =
            known.ok_or_else(|| Error::unsupported(format!("the SerDe {class}")))?;
        set(all, parser, option, value.to_string());
    } else if accept(parser, "with serdeproperties") || accept(parser, "tblproperties") {
        parenthesized(parser, |parser| property(parser, all))?;
    } else if accept(parser, "options")
        || (parser.peek_nth_token_ref(1).token == Token::LParen && accept(parser, "with"))
    {
        all.extend(options(parser)?);
    } else {
        return Ok(false);
    }
    Ok(true)
}

fn property(parser: &mut Parser, all: &mut Options) -> Result<()> {
    let (place, key) = (
        parser.peek_token_ref().span,
        parser.parse_literal_string()?.to_lowercase(),
    );
    parser.expect_token(&Token::Eq)?;
    let value = parser.parse_literal_string()?;
    match PROPERTIES.iter().find(|(known, _)| *known == key) {
        Some((_, option)) => set(all, parser, option, value),
        // It is the delimiter, unless that is given as well.
        None if key == "serialization.format" => {
            set(all, parser, "delim", value);
            all.rotate_right(1);
        }
        None if RESULT_PROPERTIES.iter().any(|start| key.starts_with(start))
            && !["0", "false"].contains(&value.as_str()) =>
        {
            return Err(Error::unsupported(format!("the property {key}")).at(|| place));
        }
        None => {}
    }
    Ok(())
}

/// Hive's default is its delimited text, and it passes over the marks that a format has no use for.
pub fn complete_for_hive(all: &mut Options) {
    let has = |all: &Options, option: &str| all.iter().any(|(name, _)| name.value == option);
    if has(all, "format") {
        let is_columnar = all
            .iter()
            .any(|(_, value)| value.to_string().eq_ignore_ascii_case("'parquet'"));
        let is_needless = |name: &str| {
            name == "serde"
                || (is_columnar && ["skip", "encoding"].contains(&name))
                || MARKS.iter().any(|(_, mark)| *mark == name)
        };
        all.retain(|(name, _)| !is_needless(&name.value));
    } else {
        all.retain(|(name, _)| name.value != "compression");
        all.splice(
            ..0,
            (!has(all, "serde")).then(|| (Ident::new("serde"), text_value("delimited"))),
        );
    }
}
