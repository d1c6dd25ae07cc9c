//! `printf` and `format`: two spellings of the same fields.

use std::sync::LazyLock;

use arrow::array::ArrayRef;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_column::spell::Speller;
use mrsql_planner::Type;
use regex::{Captures, Regex};

use crate::Args;

static PRINTF: LazyLock<Regex> = LazyLock::new(|| {
    let field = r"%(?:(?<position>\d+)\$)?(?<flags>[-+0,]*)(?<width>\d{0,4})(?:\.(?<precision>\d{1,3}))?l*(?<kind>[sdifexXob])";
    Regex::new(&format!("(?<escape>%%)|{field}|(?<stray>%)")).expect("the pattern is valid")
});

static FORMAT: LazyLock<Regex> = LazyLock::new(|| {
    let spec = r"(?:(?<fill>[^{}])?(?<align>[<>^]))?(?<flags>\+?0?)(?<width>\d{0,4})(?<comma>,)?(?:\.(?<precision>\d{1,3}))?(?<kind>[sdfexXob])?";
    Regex::new(&format!(
        r"(?<escape>\{{\{{|\}}\}})|\{{(?<position>\d+)?(?::{spec})?\}}|(?<stray>[{{}}])"
    ))
    .expect("the pattern is valid")
});

enum Piece {
    Text(String),
    Field(Field),
}

struct Field {
    position: usize,
    fill: char,
    align: Option<char>,
    flags: String,
    width: usize,
    precision: Option<usize>,
    kind: char,
}

pub fn printf(args: &Args) -> Result<ArrayRef> {
    fill(args, &PRINTF, 1, Some('>'))
}

pub fn format(args: &Args) -> Result<ArrayRef> {
    fill(args, &FORMAT, 0, None)
}

fn fill(
    args: &Args,
    syntax: &Regex,
    first_position: usize,
    align: Option<char>,
) -> Result<ArrayRef> {
    let columns = args.columns()?;
    let values: Vec<_> = (1..columns.len())
        .map(|at| {
            (
                Speller::new(&columns[at], args.types[at], args.clock),
                args.types[at],
            )
        })
        .collect();
    let (template, mut parsed) = (args.reader::<&str>(0), ("", vec![]));
    args.each_row(|row| {
        let template = template(row).unwrap_or_default();
        if template != parsed.0 {
            parsed = (template, pieces(template, syntax, first_position, align)?);
        }
        let mut out = String::new();
        for piece in &parsed.1 {
            match piece {
                Piece::Text(text) => out += text,
                Piece::Field(field) => {
                    let missing = || {
                        Error::value(format!(
                            "the format {} has more fields than values",
                            excerpt(template)
                        ))
                    };
                    let (speller, ty) = values.get(field.position).ok_or_else(missing)?;
                    out += &field.spell(speller.text(row), ty)?;
                }
            }
        }
        Ok(out)
    })
}

fn pieces(
    template: &str,
    syntax: &Regex,
    first_position: usize,
    align: Option<char>,
) -> Result<Vec<Piece>> {
    let (mut pieces, mut done, mut positions) = (vec![], 0, 0..);
    for found in syntax.captures_iter(template) {
        let (whole, part) = (found.get_match(), |name| text_of(&found, name));
        pieces.push(Piece::Text(template[done..whole.start()].to_owned()));
        done = whole.end();
        if !part("stray").is_empty() {
            return Err(Error::value(format!(
                "the format {} has a field that is not understood",
                excerpt(template)
            )));
        }
        let flags = [part("flags"), part("comma")].concat();
        let mut field = || Field {
            position: part("position").parse().map_or_else(
                |_| positions.next().unwrap_or(0),
                |at: usize| at.wrapping_sub(first_position),
            ),
            fill: part("fill").chars().next().unwrap_or(' '),
            align: if flags.contains('-') {
                Some('<')
            } else {
                part("align").chars().next().or(align)
            },
            flags: flags.clone(),
            width: part("width").parse().unwrap_or(0),
            precision: part("precision").parse().ok(),
            kind: part("kind").chars().next().unwrap_or('s'),
        };
        pieces.push(if part("escape").is_empty() {
            Piece::Field(field())
        } else {
            Piece::Text(part("escape")[..1].to_owned())
        });
    }
    pieces.push(Piece::Text(template[done..].to_owned()));
    Ok(pieces)
}

fn text_of<'a>(found: &Captures<'a>, name: &str) -> &'a str {
    found.name(name).map_or("", |part| part.as_str())
}

impl Field {
    fn spell(&self, value: String, ty: &Type) -> Result<String> {
        let mut text = self.converted(&value, ty).ok_or_else(|| {
            Error::value(format!(
                "{} cannot be formatted as \"{}\"",
                excerpt(&value),
                self.kind
            ))
        })?;
        if ty.is_number() {
            if self.flags.contains('+') && !text.starts_with('-') {
                text.insert(0, '+');
            }
            let sign = usize::from(text.starts_with(['+', '-']));
            if self.flags.contains(',') {
                let digits = text[sign..].bytes().take_while(u8::is_ascii_digit).count();
                (1..digits)
                    .rev()
                    .filter(|at| (digits - at) % 3 == 0)
                    .for_each(|at| text.insert(sign + at, ','));
            }
            if self.flags.contains('0') && self.align != Some('<') {
                text.insert_str(sign, &"0".repeat(self.width.saturating_sub(text.len())));
            }
        }
        let missing = self.width.saturating_sub(text.chars().count());
        let before = match self.align.unwrap_or(if ty.is_number() { '>' } else { '<' }) {
            '<' => 0,
            '^' => missing / 2,
            _ => missing,
        };
        let fill = |count| String::from(self.fill).repeat(count);
        Ok(fill(before) + &text + &fill(missing - before))
    }

    fn converted(&self, value: &str, ty: &Type) -> Option<String> {
        let (integer, number) = (|| value.parse::<i128>().ok(), || value.parse::<f64>().ok());
        let places = self.precision.unwrap_or(6);
        Some(match self.kind {
            's' if ty.is_number() && self.precision.is_some() => return None,
            's' => value
                .chars()
                .take(self.precision.unwrap_or(usize::MAX))
                .collect(),
            'f' => format!("{:.places$}", number()?),
            'e' => {
                let spelled = format!("{:.places$e}", number()?);
                let (digits, exponent) = spelled.split_once('e')?;
                format!("{digits}e{:+03}", exponent.parse::<i32>().ok()?)
            }
            'x' => format!("{:x}", integer()?),
            'X' => format!("{:X}", integer()?),
            'o' => format!("{:o}", integer()?),
            'b' => format!("{:b}", integer()?),
            _ => integer()?.to_string(),
        })
    }
}
