//! `strftime` and `strptime`.

use std::cell::RefCell;

use arrow::array::ArrayRef;
use chrono::format::Item;
use chrono_tz::UTC;
use mrsql_base::error::excerpt;
use mrsql_base::time::{self, Clock};
use mrsql_base::{Error, Result};
use mrsql_column::parse::formatted_moment;
use mrsql_column::typed::Written;
use mrsql_planner::{self as planner, Expr, Type};

use super::fixed_width::FixedWidthFormat;
use super::syntax::{DateFormat, chrono_format};
use crate::builtin::arithmetic::in_range;
use crate::declaration::{Declaration, fallible, formula, scalar};
use crate::kernel::{Args, LastParsed};

#[rustfmt::skip]
pub(crate) const FUNCTIONS: &[Declaration] = &[
    scalar(
        "strftime(moment timestamp, format text) -> text",
        |args| write(args, &in_utc(args.clock)),
    )
    .help(
        "Writes by a format: `%Y %m %d %H %M %S`, `%f` microseconds, `%g` milliseconds, `%b \
         %B %a %A %j %p %I %y %z %Z`; `%-d` has no padding.",
        "strftime(DATE '2024-05-07', '%-d %b %Y')", "7 May 2024",
    ),
    scalar("strftime(moment timestamptz, format text) -> text", |args| write(args, args.clock)),
    formula("strftime(format text, moment timestamp) -> text", "strftime(moment, format)"),
    fallible("strptime(s text, format text) -> timestamp", |args| read(args, OnMisfit::Fail))
        .typed_by(parsed_type)
        .help(
            "Reads by a format. With `%z`, or `%Z` for a name such as `UTC` or `Europe/Berlin`, \
             the result has a time zone.",
            "strptime('07/05/2024 10:30', '%d/%m/%Y %H:%M')", "2024-05-07 10:30:00",
        ),
    formula(
        "strptime(s text, formats text[]) -> timestamp",
        "coalesce(try_strptime(s, formats), strptime(s, formats[1]))",
    ),
    scalar("try_strptime(s text, format text) -> timestamp", |args| read(args, OnMisfit::GiveNull))
        .typed_by(parsed_type)
        .help(
            "Like `strptime`, but NULL for text that does not fit.",
            "try_strptime('soon', '%Y')", "NULL",
        ),
    formula(
        "try_strptime(s text, formats text[]) -> timestamp",
        "list_filter(list_transform(formats, lambda f: try_strptime(s, f)), lambda t: t IS NOT \
         NULL)[1]",
    ),
];

/// A timestamp without a zone is read and written as if it were an instant in UTC.
fn in_utc(clock: &Clock) -> Clock {
    Clock {
        zone: UTC,
        ..*clock
    }
}

struct Format {
    items: DateFormat,
    fixed_width: Option<FixedWidthFormat>,
}

impl Format {
    fn for_reading(text: &str) -> Result<Format> {
        chrono_format(text, true).map(Format::new)
    }

    fn for_writing(text: &str) -> Result<Format> {
        chrono_format(text, false).map(Format::new)
    }

    fn new(items: DateFormat) -> Format {
        let fixed_width = FixedWidthFormat::of(&items);
        Format { items, fixed_width }
    }

    #[inline]
    fn read(&self, text: &str, clock: &Clock) -> Option<i64> {
        if let Some(fixed_width) = &self.fixed_width
            && let Some(timestamp) = fixed_width.read(text)
        {
            return Some(timestamp);
        }
        formatted_moment(text.trim(), &self.items)?.instant(clock)
    }

    /// `text` is the format as it was written, for the error message.
    #[inline]
    fn write(&self, text: &str, instant: i64, clock: &Clock, out: &mut String) -> Result<()> {
        if let Some(fixed_width) = &self.fixed_width
            && let Some(local) = clock.to_local(instant)
            && fixed_width.try_write(local, out)
        {
            return Ok(());
        }
        // Writing with a zone is slower, and of all items only a `Fixed` one can ask for it.
        let may_show_zone = self.items.iter().any(|item| matches!(item, Item::Fixed(_)));
        let items = self.items.iter();
        let written = if may_show_zone || clock.zone != UTC {
            let zoned = in_range(clock.zoned(instant))?;
            zoned.format_with_items(items).write_to(out)
        } else {
            let timestamp = in_range(time::moment(instant))?;
            timestamp.format_with_items(items).write_to(out)
        };
        written.map_err(|_| Error::sql(format!("{} is not a format for writing", excerpt(text))))
    }
}

/// A constant format that reads a zone gives an instant.
fn parsed_type(args: &[Expr]) -> planner::Result<Type> {
    let format = args[1].as_text().unwrap_or_default();
    if format.contains("%z") || format.contains("%Z") {
        return Ok(Type::TimestampTz);
    }
    Ok(Type::Timestamp)
}

/// What becomes of a text that does not fit its format.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OnMisfit {
    Fail,
    GiveNull,
}

fn read(args: &Args, on_misfit: OnMisfit) -> Result<ArrayRef> {
    let clock = in_utc(args.clock);
    let mut formats = LastParsed::new();
    args.map2(|text, format| {
        let timestamp = formats.get(format, Format::for_reading)?.read(text, &clock);
        if timestamp.is_none() && on_misfit == OnMisfit::Fail {
            return Err(misfit(text, format));
        }
        Ok(timestamp)
    })
}

fn misfit(text: &str, format: &str) -> Error {
    let problem = format!(
        "{} does not fit the format {}",
        excerpt(text),
        excerpt(format)
    );
    Error::value(problem).with_hint("try_strptime gives NULL for such values")
}

fn write(args: &Args, clock: &Clock) -> Result<ArrayRef> {
    // Each row's writer runs after its closure has returned, so the cache is borrowed only then.
    let formats = &RefCell::new(LastParsed::new());
    args.map2(|instant: i64, text: &str| {
        Written(move |out: &mut String| {
            let mut formats = formats.borrow_mut();
            let format = formats.get(text, Format::for_writing)?;
            format.write(text, instant, clock, out)
        })
    })
}
