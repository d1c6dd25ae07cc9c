//! Dates to and from text, by formats such as `%d/%m/%Y`.

mod plain;

use arrow::array::ArrayRef;
use chrono::format::{Item, StrftimeItems};
use chrono::{DateTime, Utc};
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_column::parse::formatted_moment;
use mrsql_column::typed::{Written, collect};

use super::arithmetic::in_range;
use super::{Args, Declaration, formula, partial, scalar};
use mrsql_planner::{Expr, Type};
use plain::PlainFormat;

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    scalar("strftime(moment timestamp, format text) -> text", |args| write(args, chrono_tz::UTC))
        .help("Writes by a format: `%Y %m %d %H %M %S`, `%f` microseconds, `%g` milliseconds, `%b %B %a %A %j %p %I %y %z %Z`; `%-d` has no padding.", "strftime(DATE '2024-05-07', '%-d %b %Y')", "7 May 2024"),
    scalar("strftime(moment timestamptz, format text) -> text", |args| write(args, args.clock.zone)),
    formula("strftime(format text, moment timestamp) -> text", "strftime(moment, format)"),
    partial("strptime(s text, format text) -> timestamp", |args| read(args, true)).typed_by(read_type)
        .help("Reads by a format. With `%z`, or `%Z` for a name such as `UTC` or `Europe/Berlin`, the result has a time zone.", "strptime('07/05/2024 10:30', '%d/%m/%Y %H:%M')", "2024-05-07 10:30:00"),
    formula("strptime(s text, formats text[]) -> timestamp", "coalesce(try_strptime(s, formats), strptime(s, formats[1]))"),
    scalar("try_strptime(s text, format text) -> timestamp", |args| read(args, false)).typed_by(read_type)
        .help("Like `strptime`, but NULL for text that does not fit.", "try_strptime('soon', '%Y')", "NULL"),
    formula("try_strptime(s text, formats text[]) -> timestamp", "list_filter(list_transform(formats, lambda f: try_strptime(s, f)), lambda t: t IS NOT NULL)[1]"),
];

pub type DateFormat = Vec<Item<'static>>;

/// A format for `chrono`, whose spelling differs from SQL's in a few codes.
pub fn chrono_format(format: &str, reading: bool) -> Result<DateFormat> {
    let (mut out, mut letters) = (String::new(), format.chars());
    while let Some(letter) = letters.next() {
        match (letter == '%').then(|| letters.next()).flatten() {
            Some('f' | 'g' | 'n') if reading && out.ends_with('.') => {
                out = format!("{}%.f", &out[..out.len() - 1])
            }
            Some('f') => out += "%6f",
            Some('g') => out += "%3f",
            Some('n') => out += "%9f",
            Some('z') => out += if reading { "%#z" } else { "%:z" },
            Some('c') => out += "%F %T",
            Some('x') => out += "%F",
            code => out.extend([letter].into_iter().chain(code)),
        }
    }
    StrftimeItems::new(&out)
        .parse_to_owned()
        .map_err(|_| Error::sql(format!("{} is not a date format", excerpt(format))))
}

fn read_type(args: &[Expr]) -> mrsql_planner::Result<Type> {
    Ok(
        if args[1]
            .as_text()
            .is_some_and(|format| format.contains("%z") || format.contains("%Z"))
        {
            Type::TimestampTz
        } else {
            Type::Timestamp
        },
    )
}

/// The format that the last row had.
#[derive(Default)]
struct Compiled<'a> {
    written: &'a str,
    items: DateFormat,
    plain: Option<PlainFormat>,
}

impl<'a> Compiled<'a> {
    #[inline]
    fn update(&mut self, written: &'a str, reading: bool) -> Result<()> {
        if !std::ptr::eq(written, self.written) && written != self.written {
            self.items = chrono_format(written, reading)?;
            self.plain = PlainFormat::of(&self.items);
        }
        self.written = written;
        Ok(())
    }
}

fn read(args: &Args, strict: bool) -> Result<ArrayRef> {
    let mut last = Compiled::default();
    args.map2(|text: &str, format: &str| {
        last.update(format, true)?;
        if let Some(moment) = last.plain.as_ref().and_then(|plain| plain.read(text)) {
            return Ok(Some(moment));
        }
        let utc = mrsql_base::time::Clock {
            zone: chrono_tz::UTC,
            ..*args.clock
        };
        match formatted_moment(text.trim(), &last.items).and_then(|moment| moment.instant(&utc)) {
            None if strict => {
                let error = Error::value(format!(
                    "{} does not fit the format {}",
                    excerpt(text),
                    excerpt(format)
                ));
                Err(error.with_hint("try_strptime gives NULL for such values"))
            }
            moment => Ok(moment),
        }
    })
}

fn write(args: &Args, zone: chrono_tz::Tz) -> Result<ArrayRef> {
    let (moments, formats) = (args.reader::<i64>(0), args.reader::<&str>(1));
    let last = std::cell::RefCell::new(Compiled::default());
    collect((0..args.rows).map(|row| {
        let (moment, format, last) = (moments(row)?, formats(row)?, &last);
        Some(Written(move |out: &mut String| {
            let mut last = last.borrow_mut();
            last.update(format, false)?;
            let local = if zone == chrono_tz::UTC {
                Some(moment)
            } else {
                args.clock.to_local(moment)
            };
            if last
                .plain
                .as_ref()
                .zip(local)
                .and_then(|(plain, local)| plain.write(local, out))
                .is_some()
            {
                return Ok(());
            }
            let moment: DateTime<Utc> = in_range(DateTime::from_timestamp_micros(moment))?;
            let written = match last.items.iter().any(|item| matches!(item, Item::Fixed(_)))
                || zone != chrono_tz::UTC
            {
                true => in_range(
                    mrsql_base::time::Clock {
                        zone,
                        ..*args.clock
                    }
                    .zoned(moment.timestamp_micros()),
                )?
                .format_with_items(last.items.iter())
                .write_to(out),
                false => moment
                    .naive_utc()
                    .format_with_items(last.items.iter())
                    .write_to(out),
            };
            written
                .map_err(|_| Error::sql(format!("{} is not a format for writing", excerpt(format))))
        }))
    }))
}
