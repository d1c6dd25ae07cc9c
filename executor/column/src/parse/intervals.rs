//! Intervals from text: a sum of terms, each an amount of a unit or a time such as `04:05:06`.

use mrsql_planner::Interval;
use mrsql_planner::spelling::{
    MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND,
};

use super::calendar::time_of_day;
use super::cursor::Cursor;

const DAYS_PER_MONTH: f64 = 30.0;

fn months(months: i32) -> Interval {
    Interval {
        months,
        ..Interval::default()
    }
}

fn days(days: i32) -> Interval {
    Interval {
        days,
        ..Interval::default()
    }
}

fn micros(micros: i64) -> Interval {
    Interval {
        micros,
        ..Interval::default()
    }
}

/// The interval that a unit's name stands for, in the singular or the plural.
pub fn unit(name: &str) -> Option<Interval> {
    let name = name.to_ascii_lowercase();
    let singular = match name.strip_suffix('s') {
        // `s`, `ms` and `us` are no plurals.
        Some(stem) if stem.len() > 1 => stem,
        _ => &name,
    };
    Some(match singular {
        "millennium" | "millennia" => months(12_000),
        "century" | "centurie" => months(1_200),
        "decade" => months(120),
        "year" | "yr" | "y" => months(12),
        "quarter" => months(3),
        "month" | "mon" => months(1),
        "week" | "w" => days(7),
        "day" | "d" | "dayofmonth" => days(1),
        "hour" | "hr" | "h" => micros(MICROS_PER_HOUR),
        "minute" | "min" | "m" => micros(MICROS_PER_MINUTE),
        "second" | "sec" | "s" => micros(MICROS_PER_SECOND),
        "millisecond" | "msec" | "ms" => micros(1_000),
        "microsecond" | "usec" | "us" => micros(1),
        _ => return None,
    })
}

/// An interval times a number, unless that overflows. A fraction of a month becomes days, and a
/// fraction of a day becomes time: 1.25 months is 1 month, 7 days and 12 hours.
pub fn scaled(interval: Interval, factor: f64) -> Option<Interval> {
    let months = f64::from(interval.months) * factor;
    // Rounded to six places, so that a third of a month is 10 days and not 9.999...
    let carried_days = (months.fract() * DAYS_PER_MONTH * 1e6).round() / 1e6;
    let own_days = f64::from(interval.days) * factor;
    // Each of the two gives up its own fraction, as in PostgreSQL, even if their signs differ.
    let day = MICROS_PER_DAY as f64;
    let fractions = (own_days.fract() + carried_days.fract()) * day;
    let days_in_fractions = (fractions.round() / day).trunc();
    let days = own_days.trunc() + carried_days.trunc() + days_in_fractions;
    let carried_micros = fractions - days_in_fractions * day;
    let micros = (interval.micros as f64 * factor + carried_micros).round();

    let calendar_fits = months.abs().max(days.abs()) < f64::from(i32::MAX);
    let time_fits = micros.abs() < i64::MAX as f64;
    (calendar_fits && time_fits).then_some(Interval {
        months: months as i32,
        days: days as i32,
        micros: micros as i64,
    })
}

/// Reads `1 year 2 months`, `90min`, `3 days 04:05:06` or `2 hours ago`, and gives it
/// [packed](Interval::pack). A number alone counts seconds.
pub fn interval(text: &str) -> Option<i128> {
    if let Some(terms) = text.strip_suffix(" ago") {
        return sum_of_terms(terms)?.checked_neg();
    }
    sum_of_terms(text)
}

fn sum_of_terms(text: &str) -> Option<i128> {
    let mut cursor = Cursor::new(text);
    let mut total = None;
    while !cursor.is_at_end() {
        let amount = cursor.take_text(|letter| letter != ' ' && !letter.is_alphabetic());
        cursor.take_text(char::is_whitespace);
        let unit_name = cursor.take_text(char::is_alphabetic);
        cursor.take_text(|letter| letter == ' ' || letter == ',');

        let is_first = total.is_none();
        let term = match unit_name {
            "" if amount.contains(':') => elapsed_time(amount)?,
            "" if is_first => scaled(micros(MICROS_PER_SECOND), amount.parse().ok()?)?,
            _ => scaled(unit(unit_name)?, amount.parse().ok()?)?,
        };
        total = Some(term.pack()?.checked_add(total.unwrap_or(0))?);
    }
    total
}

/// Reads `-38:15:00`: like a time of day, but with a sign and any number of hours.
fn elapsed_time(text: &str) -> Option<Interval> {
    let (hours, minutes_and_seconds) = text.split_once(':')?;
    let within_hour = time_of_day(&format!("00:{minutes_and_seconds}"))?;
    let whole_hours = hours.parse::<i64>().ok()?.checked_abs()?;
    let length = whole_hours
        .checked_mul(MICROS_PER_HOUR)?
        .checked_add(within_hour)?;
    let is_negative = hours.starts_with('-');
    Some(micros(if is_negative { -length } else { length }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_add_up() {
        let expected = Interval {
            months: 1,
            days: 7,
            micros: 12 * MICROS_PER_HOUR,
        };
        assert_eq!(interval("1.25 months"), expected.pack());
        assert_eq!(interval("1mon, 1 week 12:00"), expected.pack());
        assert_eq!(interval("90min ago"), interval("-1:30:00"));
        assert_eq!(interval("5"), micros(5 * MICROS_PER_SECOND).pack());
        for text in ["", "day", "1 day 5", "1 fortnight"] {
            assert_eq!(interval(text), None, "{text}");
        }
    }
}
