//! Hive's functions of dates and times.
//!
//! A timestamp is what the session's clocks show, and text stands for one wherever it can be read
//! so.

use std::cell::RefCell;

use arrow::array::ArrayRef;
use mrsql_base::error::excerpt;
use mrsql_base::time::days_of;
use mrsql_base::{Error, Result};
use mrsql_column::typed::Written;
use mrsql_planner::{self as planner, Expr, Interval, Type, Value};

use super::date_pattern::DatePattern;
use super::moments::Zone;
use crate::builtin::arithmetic::in_range;
use crate::declaration::{Declaration, fallible, formula, scalar};
use crate::kernel::{Args, LastParsed};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Declaration] = &[
    formula("current_timestamp|now() -> timestamp", "now()::TIMESTAMP"),
    formula("to_date(day date) -> date", "day"),
    formula("to_date(s text, pattern text) -> date", "hive.to_timestamp(s, pattern)::DATE"),
    formula("to_timestamp(x any) -> timestamp", "hive._cast(x, NULL::TIMESTAMP)"),
    fallible("to_timestamp(s text, pattern text) -> timestamp", read)
        .typed_by(|args| if_pattern_is_valid(args, Type::Timestamp)),
    fallible("date_format(moment timestamp, pattern text) -> text", write)
        .typed_by(|args| if_pattern_is_valid(args, Type::Text)),
    formula(
        "from_unixtime(seconds bigint) -> text",
        "hive.from_unixtime(seconds, 'yyyy-MM-dd HH:mm:ss')",
    ),
    formula(
        "from_unixtime(seconds bigint, pattern text) -> text",
        "hive.date_format(hive.timestamp_seconds(seconds), pattern)",
    ),
    formula(
        "timestamp_seconds(seconds bigint) -> timestamp",
        "hive.timestamp_micros(seconds * 1000000)",
    ),
    formula("timestamp_millis(millis bigint) -> timestamp", "hive.timestamp_micros(millis * 1000)"),
    scalar("timestamp_micros(micros bigint) -> timestamp", local_time_of_instant),
    formula("unix_timestamp|to_unix_timestamp() -> bigint", "epoch_us(now()) // 1000000"),
    formula("unix_timestamp(s text) -> bigint", "hive.unix_timestamp(s, 'yyyy-MM-dd HH:mm:ss')"),
    formula(
        "unix_timestamp(s text, pattern text) -> bigint",
        "hive.unix_timestamp(hive.to_timestamp(s, pattern))",
    ),
    formula(
        "unix_timestamp(moment timestamp, pattern text?) -> bigint",
        "hive._cast(moment, NULL::BIGINT)",
    ),
    formula("unix_millis(moment timestamp) -> bigint", "epoch_us(moment::TIMESTAMPTZ) // 1000"),
    formula(
        "from_utc_timestamp(moment timestamp, zone text) -> timestamp",
        "hive._shifted(moment, 'UTC', zone)",
    ),
    formula(
        "to_utc_timestamp(moment timestamp, zone text) -> timestamp",
        "hive._shifted(moment, zone, 'UTC')",
    ),
    fallible("_shifted(moment timestamp, old text, new text) -> timestamp", move_between_zones),
    formula("date_add|dateadd(day date, days bigint) -> date", "day + days"),
    formula("date_sub(day date, days bigint) -> date", "day - days"),
    formula("datediff|date_diff(later date, earlier date) -> bigint", "later - earlier"),
    formula("add_months(day date, months bigint) -> date", "(day + to_months(months))::DATE"),
    formula(
        "months_between(a timestamp, b timestamp) -> double",
        "round(12 * (year(a) - year(b)) + month(a) - month(b) + CASE WHEN day(a) = day(b) OR \
         (a::DATE = last_day(a) AND b::DATE = last_day(b)) THEN 0 ELSE ((day(a) - day(b)) * 86400 \
         + epoch_us(a::TIME) // 1000000 - epoch_us(b::TIME) // 1000000) / (31 * 86400) END, 8)",
    ),
    formula("last_day(day date) -> date", "last_day(day)"),
    formula(
        "next_day(day date, name text) -> date",
        "day + 1 + (list_position(['MO', 'TU', 'WE', 'TH', 'FR', 'SA', 'SU'], upper(left(name, \
         2))) - isodow(day) + 6) % 7",
    ),
    scalar("make_date(year bigint, month bigint, day bigint) -> date", |args| args.map3(days_of)),
    formula(
        "trunc(day date, part text) -> date",
        "CASE WHEN hive._unit(part) IN ('year', 'quarter', 'month', 'week') THEN \
         date_trunc(hive._unit(part), day)::DATE END",
    ),
    formula(
        "date_trunc(part text, moment timestamp) -> timestamp",
        "date_trunc(hive._unit(part), moment)",
    ),
    scalar("_unit(part text) -> text", |args| args.map1(unit_name)),
    formula(
        "date_part|datepart(part text, moment timestamp) -> bigint",
        "date_part(part, moment) + CASE WHEN lower(part) IN ('dow', 'dayofweek') THEN 1 ELSE 0 END",
    ),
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
    formula("_day_plus(day date, span interval) -> any", "day + span")
        .typed_by(date_plus_interval_type),
];

/// A constant of whole days and months leaves a date a date.
fn date_plus_interval_type(args: &[Expr]) -> planner::Result<Type> {
    match args[1].as_literal() {
        Some(Value::Wide(span)) if Interval::unpack(*span).micros == 0 => Ok(Type::Date),
        _ => Ok(Type::Timestamp),
    }
}

/// Refuses a constant pattern before any row is read.
fn if_pattern_is_valid(args: &[Expr], result: Type) -> planner::Result<Type> {
    if let Some(pattern) = args[1].as_text() {
        DatePattern::parse(pattern)?;
    }
    Ok(result)
}

fn read(args: &Args) -> Result<ArrayRef> {
    let mut patterns = LastParsed::new();
    args.map2(|text, pattern| {
        let pattern = patterns.get(pattern, DatePattern::parse)?;
        Ok(pattern.read(text, args.clock))
    })
}

fn write(args: &Args) -> Result<ArrayRef> {
    // Each row's writer runs after its closure has returned, so the cache is borrowed only then.
    let patterns = &RefCell::new(LastParsed::new());
    args.map2(|timestamp: i64, pattern: &str| {
        Written(move |out: &mut String| {
            let mut patterns = patterns.borrow_mut();
            let pattern = patterns.get(pattern, DatePattern::parse)?;
            in_range(pattern.write(timestamp, args.clock, out))
        })
    })
}

fn local_time_of_instant(args: &Args) -> Result<ArrayRef> {
    args.map1(|instant| args.clock.to_local(instant))
}

/// What the clocks of one zone show when those of another show this timestamp.
fn move_between_zones(args: &Args) -> Result<ArrayRef> {
    let mut old_zones = LastParsed::new();
    let mut new_zones = LastParsed::new();
    args.map3(|timestamp, old_zone, new_zone| {
        let old_zone = old_zones.get(old_zone, parse_zone)?;
        let new_zone = new_zones.get(new_zone, parse_zone)?;
        let instant = in_range(old_zone.to_instant(timestamp))?;
        Ok(new_zone.to_local(instant))
    })
}

/// A name that stands alone may have hyphens and digits too, as `America/Port-au-Prince` has.
fn parse_zone(text: &str) -> Result<Zone> {
    let zone = Zone::parse(text).or_else(|| text.parse().ok().map(Zone::named));
    zone.ok_or_else(|| Error::value(format!("{} is not a time zone", excerpt(text))))
}

/// Our name for a unit of `trunc` or `date_trunc`. An unknown unit makes those NULL.
fn unit_name(unit: &str) -> Option<&'static str> {
    Some(match unit.to_lowercase().as_str() {
        "year" | "yyyy" | "yy" => "year",
        "quarter" => "quarter",
        "month" | "mm" | "mon" => "month",
        "week" => "week",
        "day" | "dd" => "day",
        "hour" => "hour",
        "minute" => "minute",
        "second" => "second",
        _ => return None,
    })
}
