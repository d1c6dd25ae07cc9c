//! Reads the template of `printf` or `format`, and fills it for each row.

use std::sync::LazyLock;

use arrow::array::ArrayRef;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_column::spell::Speller;
use regex::{Captures, Regex};

use super::field::{Align, Field};
use crate::kernel::{Args, LastParsed};

/// One way to spell fields.
struct Syntax {
    /// Matches a field, an `escape` such as `%%`, or a `stray` mark that starts neither. The parts
    /// of a field are groups, with the same names in both syntaxes.
    marks: Regex,
    /// The number by which a field names the first value.
    first_position: usize,
    /// `None` puts numbers to the right and everything else to the left.
    default_align: Option<Align>,
}

static PRINTF: LazyLock<Syntax> = LazyLock::new(|| Syntax {
    marks: verbose_regex(
        r"(?<escape> %%)
        | % (?: (?<position> \d+) \$ )?
            (?<flags> [-+0,]*) (?<width> \d{0,4}) (?: \. (?<precision> \d{1,3}) )?
            l* (?<kind> [sdifexXob])
        | (?<stray> %)",
    ),
    first_position: 1,
    default_align: Some(Align::Right),
});

static FORMAT: LazyLock<Syntax> = LazyLock::new(|| Syntax {
    marks: verbose_regex(
        r"(?<escape> \{\{ | \}\})
        | \{ (?<position> \d+)?
            (?: :
                (?: (?<fill> [^{}])? (?<align> [<>^]) )?
                (?<flags> \+? 0?) (?<width> \d{0,4}) (?<comma> ,)? (?: \. (?<precision> \d{1,3}) )?
                (?<kind> [sdfexXob])?
            )?
          \}
        | (?<stray> [{}])",
    ),
    first_position: 0,
    default_align: None,
});

/// A regular expression in which spaces and line breaks mean nothing.
fn verbose_regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?x){pattern}")).expect("the pattern is valid")
}

enum Piece {
    Text(String),
    /// The value with this index among those that follow the template.
    Value(usize, Field),
}

impl Syntax {
    fn parse(&self, template: &str) -> Result<Vec<Piece>> {
        let mut pieces = vec![];
        let mut text_start = 0;
        let mut next_index = 0;
        for mark in self.marks.captures_iter(template) {
            let span = mark.get_match().range();
            pieces.push(Piece::Text(template[text_start..span.start].to_owned()));
            text_start = span.end;

            if mark.name("stray").is_some() {
                return Err(bad_template(template, "has a field that is not understood"));
            }
            if let Some(doubled) = mark.name("escape") {
                pieces.push(Piece::Text(doubled.as_str()[..1].to_owned()));
                continue;
            }
            let index = match group(&mark, "position").parse::<usize>() {
                // `%0$s` wraps around to an index that no value has.
                Ok(position) => position.wrapping_sub(self.first_position),
                Err(_) => {
                    next_index += 1;
                    next_index - 1
                }
            };
            pieces.push(Piece::Value(index, self.field(&mark)));
        }
        pieces.push(Piece::Text(template[text_start..].to_owned()));
        Ok(pieces)
    }

    fn field(&self, mark: &Captures) -> Field {
        let flags = group(mark, "flags");
        let align = match group(mark, "align") {
            "<" => Some(Align::Left),
            "^" => Some(Align::Center),
            ">" => Some(Align::Right),
            _ if flags.contains('-') => Some(Align::Left),
            _ => self.default_align,
        };
        Field {
            kind: group(mark, "kind").chars().next().unwrap_or('s'),
            precision: group(mark, "precision").parse().ok(),
            width: group(mark, "width").parse().unwrap_or(0),
            fill: group(mark, "fill").chars().next().unwrap_or(' '),
            align,
            shows_plus: flags.contains('+'),
            pads_with_zeros: flags.contains('0'),
            groups_thousands: flags.contains(',') || mark.name("comma").is_some(),
        }
    }
}

/// The text of a group, which is empty if the group took no part.
fn group<'a>(mark: &Captures<'a>, name: &str) -> &'a str {
    mark.name(name).map_or("", |group| group.as_str())
}

fn bad_template(template: &str, problem: &str) -> Error {
    Error::value(format!("the format {} {problem}", excerpt(template)))
}

pub(crate) fn printf(args: &Args) -> Result<ArrayRef> {
    fill(args, &PRINTF)
}

pub(crate) fn format(args: &Args) -> Result<ArrayRef> {
    fill(args, &FORMAT)
}

fn fill(args: &Args, syntax: &Syntax) -> Result<ArrayRef> {
    let columns = args.columns()?;
    let types = &args.types[1..];
    let spellers: Vec<Speller> = std::iter::zip(&columns[1..], types)
        .map(|(column, ty)| Speller::new(column, ty, args.clock))
        .collect();
    let templates = args.reader::<&str>(0);
    let mut parsed = LastParsed::new();
    args.each_row(|row| {
        let template = templates(row).unwrap_or_default();
        let mut out = String::new();
        for piece in parsed.get(template, |template| syntax.parse(template))? {
            match piece {
                Piece::Text(text) => out += text,
                Piece::Value(index, field) => {
                    let Some(speller) = spellers.get(*index) else {
                        return Err(bad_template(template, "has more fields than values"));
                    };
                    out += &field.write(&speller.text(row), types[*index])?;
                }
            }
        }
        Ok(out)
    })
}
