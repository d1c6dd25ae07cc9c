//! The table of functions of dates, times and intervals.

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_base::time::Clock;

use super::{buckets, calendar, differences, parts, zones};
use crate::declaration::{Declaration, fallible, formula, scalar};
use crate::kernel::Args;

#[rustfmt::skip]
pub(crate) const FUNCTIONS: &[Declaration] = &[
    scalar(
        "now|current_timestamp|get_current_timestamp() -> timestamptz",
        |args| args.each_row(|_| args.clock.now),
    )
    .help("When the statement began.", "now() > TIMESTAMP '2020-01-01'", "true"),
    formula("current_date|today() -> date", "now()::DATE")
        .help("Today.", "today() = now()::DATE", "true"),
    formula("localtimestamp() -> timestamp", "now()::TIMESTAMP")
        .help("`now()` without its zone.", "localtimestamp::DATE = today()", "true"),
    formula("localtime|current_time() -> time", "now()::TIME")
        .help("The time of day.", "typeof(localtime)", "TIME"),
    scalar("date_part|datepart(part text, moment timestamp) -> bigint", parts::part_of_timestamp)
        .help(
            "A part such as `year`, `quarter`, `week`, `dow`, `isodow`, `doy`, `hour` or `epoch`; \
             also `extract(part FROM x)`.",
            "date_part('quarter', DATE '2024-05-17')", "2",
        ),
    scalar("date_part(part text, span interval) -> bigint", parts::part_of_interval),
    formula(
        "date_part(part text, clock time) -> bigint",
        "date_part(part, DATE '1970-01-01' + clock)",
    ),
    formula("year(x any) -> bigint", "date_part('year', x)")
        .help("The year.", "year(DATE '2024-05-17')", "2024"),
    formula("isoyear(x any) -> bigint", "date_part('isoyear', x)")
        .help("The year that the ISO week belongs to.", "isoyear(DATE '2021-01-01')", "2020"),
    formula("quarter(x any) -> bigint", "date_part('quarter', x)")
        .help("The quarter.", "quarter(DATE '2024-05-17')", "2"),
    formula("month(x any) -> bigint", "date_part('month', x)")
        .help("The month.", "month(DATE '2024-05-17')", "5"),
    formula("week|weekofyear(x any) -> bigint", "date_part('week', x)")
        .help("The ISO week.", "week(DATE '2024-05-17')", "20"),
    formula("yearweek(x any) -> bigint", "isoyear(x) * 100 + week(x)")
        .help("The ISO year and week.", "yearweek(DATE '2024-05-17')", "202420"),
    formula("day|dayofmonth(x any) -> bigint", "date_part('day', x)")
        .help("The day of the month.", "day(DATE '2024-05-17')", "17"),
    formula("dayofweek|weekday(x any) -> bigint", "date_part('dow', x)")
        .help("The day of the week, with Sunday as 0.", "dayofweek(DATE '2024-05-19')", "0"),
    formula("isodow(x any) -> bigint", "date_part('isodow', x)")
        .help("The day of the week, with Monday as 1.", "isodow(DATE '2024-05-19')", "7"),
    formula("dayofyear(x any) -> bigint", "date_part('doy', x)")
        .help("The day of the year.", "dayofyear(DATE '2024-02-01')", "32"),
    formula("hour(x any) -> bigint", "date_part('hour', x)")
        .help("The hour.", "hour(TIME '17:45:10')", "17"),
    formula("minute(x any) -> bigint", "date_part('minute', x)")
        .help("The minute.", "minute(TIME '17:45:10')", "45"),
    formula("second(x any) -> bigint", "date_part('second', x)")
        .help("The second.", "second(TIME '17:45:10')", "10"),
    formula("millisecond(x any) -> bigint", "date_part('millisecond', x)")
        .help("The milliseconds into the minute.", "millisecond(TIME '17:45:10.5')", "10500"),
    formula("microsecond(x any) -> bigint", "date_part('microsecond', x)")
        .help("The microseconds into the minute.", "microsecond(TIME '17:45:01')", "1000000"),
    formula("dayname(day timestamp) -> text", "strftime(day, '%A')")
        .help("The weekday's English name.", "dayname(DATE '2024-05-17')", "Friday"),
    formula("monthname(day timestamp) -> text", "strftime(day, '%B')")
        .help("The month's English name.", "monthname(DATE '2024-05-17')", "May"),
    scalar("date_trunc|datetrunc(part text, moment timestamp) -> timestamp", parts::truncate)
        .help(
            "The start of the year, month, week, day, hour and so on.",
            "date_trunc('month', TIMESTAMP '2024-05-17 10:30')", "2024-05-01 00:00:00",
        ),
    formula(
        "date_trunc(part text, moment timestamptz) -> timestamptz",
        "_rezone(moment, date_trunc(part, moment::TIMESTAMP))",
    ),
    fallible(
        "time_bucket(width interval, moment timestamp, origin timestamp?) -> timestamp",
        |args| args.map3(buckets::bucket_start),
    )
    .help(
        "The start of the bucket. Buckets count from Monday 2000-01-03, or for months from \
         2000-01-01, on the clocks of the session's time zone.",
        "time_bucket(INTERVAL 15 MINUTE, TIMESTAMP '2024-05-17 10:38')", "2024-05-17 10:30:00",
    ),
    formula(
        "time_bucket(width interval, day date) -> date",
        "time_bucket(width, day::TIMESTAMP)::DATE",
    ),
    formula(
        "time_bucket(width interval, moment timestamptz) -> timestamptz",
        "_rezone(moment, time_bucket(width, moment::TIMESTAMP))",
    ),
    formula(
        "time_bucket(width interval, moment timestamp, shift interval) -> timestamp",
        "time_bucket(width, moment - shift) + shift",
    ),
    scalar("_rezone(near timestamptz, clock timestamp) -> timestamptz", zones::start_of_period),
    scalar(
        "date_diff|datediff(part text, first timestamp, last timestamp) -> bigint",
        differences::boundaries_crossed,
    )
    .help(
        "How many boundaries of the part lie between two moments.",
        "date_diff('month', DATE '2024-01-31', DATE '2024-02-01')", "1",
    ),
    formula(
        "date_diff(part text, first timestamptz, last timestamptz) -> bigint",
        "CASE WHEN _is_calendar_part(part) THEN date_diff(part, first::TIMESTAMP, \
         last::TIMESTAMP) ELSE date_diff(part, timezone('UTC', first), timezone('UTC', last)) \
         END",
    ),
    formula(
        "date_diff(part text, first time, last time) -> bigint",
        "date_diff(part, DATE '1970-01-01' + first, DATE '1970-01-01' + last)",
    ),
    scalar("_is_calendar_part(part text) -> boolean", |args| args.map1(parts::is_calendar_part)),
    scalar(
        "date_sub|datesub(part text, first timestamp, last timestamp) -> bigint",
        differences::whole_units,
    )
    .help(
        "How many whole units lie between two moments.",
        "date_sub('month', DATE '2024-01-31', DATE '2024-02-01')", "0",
    ),
    formula("date_add(moment any, span any) -> any", "moment + span")
        .help(
            "`moment + span`.",
            "date_add(DATE '2024-01-31', INTERVAL 1 MONTH)", "2024-02-29 00:00:00",
        ),
    scalar(
        "age(later timestamp, earlier timestamp) -> interval",
        |args| args.map2(differences::age),
    )
    .help(
        "The years, months, days and time between two moments, or up to today.",
        "age(DATE '2024-05-17', DATE '1981-09-28')", "42 years 7 months 19 days",
    ),
    formula("age(earlier timestamp) -> interval", "age(today(), earlier)"),
    formula(
        "last_day(day timestamp) -> date",
        "(date_trunc('month', day) + INTERVAL 1 MONTH)::DATE - 1",
    )
    .help("The last day of the month.", "last_day(DATE '2024-02-10')", "2024-02-29"),
    formula("date(x any) -> date", "x::DATE")
        .help("`CAST(x AS DATE)`.", "date('2024-05-17 10:30')", "2024-05-17"),
    fallible(
        "make_date(year bigint, month bigint, day bigint) -> date",
        |args| args.map3(calendar::make_date),
    )
    .help("A date from its parts.", "make_date(2024, 5, 17)", "2024-05-17"),
    fallible(
        "make_time(hour bigint, minute bigint, seconds double) -> time",
        |args| args.map3(calendar::make_time),
    )
    .help("A time from its parts.", "make_time(17, 45, 10.5)", "17:45:10.5"),
    formula(
        "make_timestamp(y bigint, mo bigint, d bigint, h bigint, mi bigint, s double) -> timestamp",
        "make_date(y, mo, d) + make_time(h, mi, s)",
    )
    .help(
        "A timestamp from its parts, or from microseconds since 1970.",
        "make_timestamp(2024, 5, 17, 10, 30, 0)", "2024-05-17 10:30:00",
    ),
    scalar("make_timestamp(micros bigint) -> timestamp", reinterpret),
    formula("epoch(x any) -> double", "epoch_us(x) / 1e6")
        .help("Seconds since 1970, or in an interval.", "epoch(TIMESTAMP '1970-01-02')", "86400.0"),
    formula("epoch(span interval) -> double", "epoch_us(span) / 1e6 + year(span) * 5.25 * 86400"),
    formula("epoch_ms(millis bigint) -> timestamp", "make_timestamp(millis * 1000)")
        .help("To or from milliseconds since 1970.", "epoch_ms(86400000)", "1970-01-02 00:00:00"),
    formula("epoch_ms(x any) -> bigint", "epoch_us(x) // 1000"),
    scalar("epoch_us(moment timestamp) -> bigint", reinterpret)
        .help(
            "Microseconds since 1970, or in an interval.",
            "epoch_us(INTERVAL 2 SECOND)", "2000000",
        ),
    scalar("epoch_us(moment timestamptz) -> bigint", reinterpret),
    scalar("epoch_us(clock time) -> bigint", reinterpret),
    scalar("epoch_us(span interval) -> bigint", |args| args.map1(calendar::interval_micros)),
    formula(
        "to_timestamp(seconds double) -> timestamptz",
        "timezone('UTC', make_timestamp((seconds * 1e6)::BIGINT))",
    )
    .help(
        "The instant so many seconds after 1970.",
        "to_timestamp(86400)", "1970-01-02 00:00:00+00",
    ),
    fallible(
        "timezone(zone text, moment timestamp) -> timestamptz",
        |args| zones::convert(args, Clock::to_instant),
    )
    .help(
        "Between an instant and what a zone's clocks show; also `moment AT TIME ZONE zone`.",
        "timezone('Europe/Berlin', TIMESTAMPTZ '2024-05-17 10:00+00')", "2024-05-17 12:00:00",
    ),
    fallible(
        "timezone(zone text, moment timestamptz) -> timestamp",
        |args| zones::convert(args, Clock::to_local),
    ),
    formula("to_years(n bigint) -> interval", "INTERVAL 1 YEAR * n")
        .help("So many years.", "to_years(2)", "2 years"),
    formula("to_months(n bigint) -> interval", "INTERVAL 1 MONTH * n")
        .help("So many months.", "to_months(14)", "1 year 2 months"),
    formula("to_weeks(n bigint) -> interval", "INTERVAL 1 WEEK * n")
        .help("So many weeks.", "to_weeks(2)", "14 days"),
    formula("to_days(n bigint) -> interval", "INTERVAL 1 DAY * n")
        .help("So many days.", "to_days(3)", "3 days"),
    formula("to_hours(n bigint) -> interval", "INTERVAL 1 HOUR * n")
        .help("So many hours.", "to_hours(30)", "30:00:00"),
    formula("to_minutes(n bigint) -> interval", "INTERVAL 1 MINUTE * n")
        .help("So many minutes.", "to_minutes(90)", "01:30:00"),
    formula("to_seconds(n double) -> interval", "INTERVAL 1 SECOND * n")
        .help("So many seconds.", "to_seconds(1.5)", "00:00:01.5"),
    formula("to_milliseconds(n double) -> interval", "INTERVAL 1 MILLISECOND * n")
        .help("So many milliseconds.", "to_milliseconds(20)", "00:00:00.02"),
];

/// Timestamps and times are held as their microseconds, so only the type changes.
fn reinterpret(args: &Args) -> Result<ArrayRef> {
    args.column(0)
}
