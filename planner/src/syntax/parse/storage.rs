//! The clauses that say how the files of a table or a folder are laid out.
//!
//! Hive has many ways to say one thing, and each becomes the option that `COPY` or `read_csv` would
//! take for it. `FIELDS TERMINATED BY ','` and `WITH SERDEPROPERTIES ('field.delim' = ',')` are
//! both `delim ','`. Where an option is given twice the later one counts, so what is only a default
//! goes to the front of the list.

use sqlparser::ast::{Expr, Ident, Value};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::cursor::{accept, accept_any, accept_before, expect, name, parenthesized};
use super::options::{is_text, option_list};
use crate::syntax::language::Dialect;
use crate::syntax::statement::Options;
use crate::syntax::tree::string;
use crate::{Error, Result};

/// The clauses of `ROW FORMAT DELIMITED`, each with its option.
const DELIMITER_CLAUSES: [(&str, &str); 6] = [
    ("fields terminated by", "delim"),
    ("escaped by", "escape"),
    ("collection items terminated by", "item_delim"),
    ("map keys terminated by", "key_delim"),
    ("null defined as", "nullstr"),
    ("lines terminated by", "line_delim"),
];

/// The properties of a table or a SerDe that we honour, each with its option.
const PROPERTIES: [(&str, &str); 14] = [
    ("field.delim", "delim"),
    ("separatorchar", "delim"),
    ("escape.delim", "escape"),
    ("escapechar", "escape"),
    ("quotechar", "quote"),
    ("collection.delim", "item_delim"),
    // Older versions of Hive spell it so.
    ("colelction.delim", "item_delim"),
    ("mapkey.delim", "key_delim"),
    ("line.delim", "line_delim"),
    ("serialization.null.format", "nullstr"),
    ("serialization.encoding", "encoding"),
    ("input.regex", "pattern"),
    ("skip.header.line.count", "skip"),
    ("parquet.compression", "compression"),
];

/// How the other properties that would change a result start. They are refused unless they are
/// switched off. A property that is in neither list is taken for a remark.
const REFUSED_PROPERTIES: [&str; 9] = [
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

/// Reads one clause into the options, and says whether one came.
pub fn storage_clause(
    parser: &mut Parser,
    options: &mut Options,
    dialect: Dialect,
) -> Result<bool> {
    if let Some(option) = delimiter_clause(parser) {
        let delimiter = parser.parse_literal_string()?;
        options.push(layout_option(parser, options, option, &delimiter));
    } else if accept(parser, "stored as inputformat") {
        format_classes(parser, options)?;
    } else if accept(parser, "using parquet") {
        options.push(hive_option(parser, "format", "parquet"));
    } else if accept(parser, "stored as") {
        let format = name(parser)?.value;
        // In HiveQL it is the SerDe that says what kind of text a TEXTFILE holds.
        if dialect != Dialect::Hive || !format.eq_ignore_ascii_case("textfile") {
            options.push(hive_option(parser, "format", &format));
        }
    } else if accept(parser, "row format delimited") {
        if dialect != Dialect::Hive {
            options.insert(0, (Ident::new("format"), string("textfile")));
        }
    } else if accept(parser, "row format serde") {
        options.push(serde_class(parser)?);
    } else if accept_any(parser, &["with serdeproperties", "tblproperties"]) {
        parenthesized(parser, |parser| property(parser, options))?;
    } else if accept(parser, "options")
        || accept_before(parser, "with", |next| *next == Token::LParen)
    {
        options.extend(option_list(parser)?);
    } else {
        return Ok(false);
    }
    Ok(true)
}

/// Reads the words of one of the [`DELIMITER_CLAUSES`], and gives its option.
fn delimiter_clause(parser: &mut Parser) -> Option<&'static str> {
    for (phrase, option) in DELIMITER_CLAUSES {
        if accept(parser, phrase) {
            return Some(option);
        }
    }
    None
}

/// An option from the text that Hive has for its value, placed where the parser stands.
fn hive_option(parser: &Parser, option: &str, text: &str) -> (Ident, Expr) {
    let is_count = option == "skip" && text.parse::<u64>().is_ok();
    let value = if is_count {
        Expr::value(Value::Number(text.to_owned(), false))
    } else {
        string(text)
    };
    let place = parser.peek_token_ref().span;
    (Ident::with_span(place, option), value)
}

/// The same for an option that may be a delimiter. A SerDe takes that as it is written, and has its
/// own rules for it. For our own formats, a number is the character with that code.
fn layout_option(parser: &Parser, earlier: &Options, option: &str, text: &str) -> (Ident, Expr) {
    if option.ends_with("delim")
        && has_option(earlier, "format")
        && let Ok(code) = text.parse::<u8>()
    {
        return hive_option(parser, option, &char::from(code).to_string());
    }
    hive_option(parser, option, text)
}

/// A Java class's name without its package, in lower case.
fn simple_name(class: &str) -> String {
    let last = class.rsplit('.').next().unwrap_or(class);
    last.to_lowercase()
}

/// `'input class' OUTPUTFORMAT 'output class'`. A table is read and written in one format.
fn format_classes(parser: &mut Parser, options: &mut Options) -> Result<()> {
    let input = parser.parse_literal_string()?;
    expect(parser, "OUTPUTFORMAT")?;
    let output = parser.parse_literal_string()?;
    let matching_output = match simple_name(&input).as_str() {
        "textinputformat" => "textoutputformat",
        "mapredparquetinputformat" => {
            options.push(hive_option(parser, "format", "parquet"));
            "parquetoutputformat"
        }
        _ => return Err(Error::unsupported(format!("the input format {input}"))),
    };
    if !simple_name(&output).ends_with(matching_output) {
        return Err(Error::unsupported(format!(
            "the output format {output} with this input format"
        )));
    }
    Ok(())
}

/// Reads the class after `ROW FORMAT SERDE`, and gives the option that stands for it.
fn serde_class(parser: &mut Parser) -> Result<(Ident, Expr)> {
    let class = parser.parse_literal_string()?;
    match simple_name(&class).as_str() {
        "lazysimpleserde" => Ok(hive_option(parser, "serde", "lazy_simple")),
        "multidelimitserde" => Ok(hive_option(parser, "serde", "delimited")),
        "regexserde" => Ok(hive_option(parser, "serde", "regex")),
        "opencsvserde" => Ok(hive_option(parser, "serde", "csv")),
        "jsonserde" => Ok(hive_option(parser, "format", "json")),
        "parquethiveserde" => Ok(hive_option(parser, "format", "parquet")),
        _ => Err(Error::unsupported(format!("the SerDe {class}"))),
    }
}

/// `'key' = 'value'`
fn property(parser: &mut Parser, options: &mut Options) -> Result<()> {
    let place = parser.peek_token_ref().span;
    let key = parser.parse_literal_string()?.to_lowercase();
    parser.expect_token(&Token::Eq)?;
    let value = parser.parse_literal_string()?;

    if let Some((_, option)) = PROPERTIES.iter().find(|(known, _)| *known == key) {
        options.push(layout_option(parser, options, option, &value));
    } else if key == "serialization.format" {
        // It is the delimiter, unless that is given as well. `OpenCSVSerde` does not look at it.
        let is_csv = options
            .iter()
            .any(|(name, value)| name.value == "serde" && is_text(value, "csv"));
        if !is_csv {
            options.insert(0, layout_option(parser, options, "delim", &value));
        }
    } else if would_change_results(&key, &value) {
        return Err(Error::unsupported(format!("the property {key}")).at(|| place));
    }
    Ok(())
}

fn would_change_results(key: &str, value: &str) -> bool {
    let is_off = value == "0" || value == "false";
    !is_off
        && REFUSED_PROPERTIES
            .iter()
            .any(|start| key.starts_with(start))
}

/// Gives the options the meaning that Hive would: its delimited text is the default, and an option
/// that the format has no use for is passed over.
pub fn complete_for_hive(options: &mut Options) {
    if has_option(options, "format") {
        let is_parquet = options.iter().any(|(_, value)| is_text(value, "parquet"));
        options.retain(|(name, _)| !is_for_serdes(&name.value));
        if is_parquet {
            options.retain(|(name, _)| name.value != "skip" && name.value != "encoding");
        }
        return;
    }
    options.retain(|(name, _)| name.value != "compression");
    if !has_option(options, "serde") {
        options.insert(0, (Ident::new("serde"), string("lazy_simple")));
    }
}

fn has_option(options: &Options, option: &str) -> bool {
    options.iter().any(|(name, _)| name.value == option)
}

/// Whether only Hive's own kinds of text have this option.
fn is_for_serdes(option: &str) -> bool {
    option == "serde" || DELIMITER_CLAUSES.iter().any(|(_, known)| *known == option)
}
