//! Dates and times. A timestamp is what the session's clocks show, and text stands for one wherever it can be read so.

use std::cell::RefCell;

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_base::time::{Clock, days_of};
use mrsql_column::typed::{Written, collect};
use mrsql_planner::{self as planner, Expr, Interval, Type, Value};

use crate::arithmetic::in_range;
use crate::hive::date_pattern::DatePattern;
use crate::{Args, Declaration, formula, partial, scalar};

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    formula("current_timestamp|now() -> timestamp", "now()::TIMESTAMP"),
    formula("to_date(day date) -> date", "day"),
    formula("to_date(s text, pattern text) -> date", "hive.to_timestamp(s, pattern)::DATE"),
    formula("to_timestamp(x any) -> timestamp", "hive._cast(x, NULL::TIMESTAMP)"),
    partial("to_timestamp(s text, pattern text) -> timestamp", read).typed_by(|args| checked_pattern(args, Type::Timestamp)),
    partial("date_format(moment timestamp, pattern text) -> text", write).typed_by(|args| checked_pattern(args, Type::Text)),
    formula("from_unixtime(seconds bigint) -> text", "hive.from_unixtime(seconds, 'yyyy-MM-dd HH:mm:ss')"),
    formula("from_unixtime(seconds bigint, pattern text) -> text", "hive.date_format(hive.timestamp_seconds(seconds), pattern)"),
    formula("timestamp_seconds(seconds bigint) -> timestamp", "hive.timestamp_micros(seconds * 1000000)"),
    formula("timestamp_millis(millis bigint) -> timestamp", "hive.timestamp_micros(millis * 1000)"),
    scalar("timestamp_micros(micros bigint) -> timestamp", |args| args.map1(|instant| args.clock.to_local(instant))),
    formula("unix_timestamp|to_unix_timestamp() -> bigint", "epoch_us(now()) // 1000000"),
    formula("unix_timestamp(s text) -> bigint", "hive.unix_timestamp(s, 'yyyy-MM-dd HH:mm:ss')"),
    formula("unix_timestamp(s text, pattern text) -> bigint", "hive.unix_timestamp(hive.to_timestamp(s, pattern))"),
    formula("unix_timestamp(moment timestamp, pattern text?) -> bigint", "hive._cast(moment, NULL::BIGINT)"),
    formula("unix_millis(moment timestamp) -> bigint", "epoch_us(moment::TIMESTAMPTZ) // 1000"),
    formula("from_utc_timestamp(moment timestamp, zone text) -> timestamp", "hive._shifted(moment, 'UTC', zone)"),
    formula("to_utc_timestamp(moment timestamp, zone text) -> timestamp", "hive._shifted(moment, zone, 'UTC')"),
    partial("_shifted(moment timestamp, old text, new text) -> timestamp", |args| args.map3(shifted)),
    formula("date_add|dateadd(day date, days bigint) -> date", "day + days"),
    formula("date_sub(day date, days bigint) -> date", "day - days"),
    formula("datediff|date_diff(later date, earlier date) -> bigint", "later - earlier"),
    formula("add_months(day date, months bigint) -> date", "(day + to_months(months))::DATE"),
    formula("months_between(a timestamp, b timestamp) -> double",
        "round(12 * (year(a) - year(b)) + month(a) - month(b) + CASE WHEN day(a) = day(b) OR (a::DATE = last_day(a) AND b::DATE = last_day(b)) THEN 0 \
         ELSE ((day(a) - day(b)) * 86400 + epoch_us(a::TIME) // 1000000 - epoch_us(b::TIME) // 1000000) / (31 * 86400) END, 8)"),
    formula("last_day(day date) -> date", "last_day(day)"),
    formula("next_day(day date, name text) -> date",
        "day + 1 + (list_position(['MO', 'TU', 'WE', 'TH', 'FR', 'SA', 'SU'], upper(left(name, 2))) - isodow(day) + 6) % 7"),
    scalar("make_date(year bigint, month bigint, day bigint) -> date", |args| args.map3(days_of)),
    formula("trunc(day date, part text) -> date",
        "CASE WHEN hive._unit(part) IN ('year', 'quarter', 'month', 'week') THEN date_trunc(hive._unit(part), day)::DATE END"),
    formula("date_trunc(part text, moment timestamp) -> timestamp", "date_trunc(hive._unit(part), moment)"),
    scalar("_unit(part text) -> text", |args| args.map1(unit)),
    formula("date_part|datepart(part text, moment timestamp) -> bigint",
        "date_part(part, moment) + CASE WHEN lower(part) IN ('dow', 'dayofweek') THEN 1 ELSE 0 END"),
    formula("year(day date) -> bigint", "year(day)"),
    formula("quarter(day date) -> bigint", "quarter(day)"),
    formula("month(day date) -> bigint", "month(day)"),
    formula("weekofyear(day date) -> bigint", "week(day)"),
    formula("day|dayofmonth(day date) -> bigint", "day(day)"),
    formula("dayofyear(day date) -> bigint", "dayofyear(day)"),
    formula("dayofweek(day date) -> bigint", "dayofweek(day) + 1"),
    formula("weekday(day date) -> bigint", "isodow(day) - 1"),
    formula("hour(moment timestamp) -> bigint", "hour(moment)"),
    formula("minute(moment timestamp) -> bigint", "minute(moment)"),
    formula("second(moment timestamp) -> bigint", "second(moment)"),
    formula("_day_plus(day date, span interval) -> any", "day + span").typed_by(day_or_moment),
];

/// Whole days and months leave a date a date.
fn day_or_moment(args: &[Expr]) -> planner::Result<Type> {
    let is_whole = matches!(args[1].as_literal(), Some(Value::Wide(span)) if Interval::unpack(*span).micros == 0);
    Ok(if is_whole {
        Type::Date
    } else {
        Type::Timestamp
    })
}

/// So that a constant pattern is refused before any row is read.
fn checked_pattern(args: &[Expr], result: Type) -> planner::Result<Type> {
    Ok(args[1]
        .as_text()
        .map(DatePattern::new)
        .transpose()
        .map(|_| result)?)
}

fn unit(part: &str) -> Option<&'static str> {
    Some(match part.to_lowercase().as_str() {
        "year" | "yyyy" | "yy" => "year",
        "month" | "mm" | "mon" => "month",
        "day" | "dd" => "day",
        other => ["quarter", "week", "hour", "minute", "second"]
            .into_iter()
            .find(|unit| *unit == other)?,
    })
}

fn shifted(moment: i64, old: &str, new: &str) -> Result<Option<i64>> {
    let instant = |zone: &str, local| {
        let mut rest = crate::hive::moments::Cursor(zone);
        let known = rest.instant(local).filter(|_| rest.0.is_empty());
        known.ok_or_else(|| {
            mrsql_base::Error::value(format!(
                "{} is not a time zone",
                mrsql_base::error::excerpt(zone)
            ))
        })
    };
    let universal = instant(old, moment)?;
    Ok(match new.parse() {
        Ok(zone) => {
            Clock::of_zone(zone, mrsql_base::time::RepeatedHour::Earlier).to_local(universal)
        }
        Err(_) => universal.checked_sub(instant(new, 0)?),
    })
}

/// The last pattern, compiled.
#[derive(Default)]
struct Patterns<'a>(&'a str, DatePattern);

impl<'a> Patterns<'a> {
    fn get(&mut self, pattern: &'a str) -> Result<&DatePattern> {
        if pattern != self.0 {
            *self = Patterns(pattern, DatePattern::new(pattern)?);
        }
        Ok(&self.1)
    }
}

fn read(args: &Args) -> Result<ArrayRef> {
    let mut patterns = Patterns::default();
    args.map2(|text: &str, pattern| {
        patterns
            .get(pattern)
            .map(|pattern| pattern.read(text, args.clock))
    })
}

fn write(args: &Args) -> Result<ArrayRef> {
    let (moments, written, patterns) = (
        args.reader::<i64>(0),
        args.reader::<&str>(1),
        &RefCell::new(Patterns::default()),
    );
    collect((0..args.rows).map(|row| {
        let (moment, pattern) = (moments(row)?, written(row)?);
        Some(Written(move |out: &mut String| {
            in_range(
                patterns
                    .borrow_mut()
                    .get(pattern)?
                    .write(moment, args.clock, out),
            )
        }))
    }))
}
