//! Gives syslog's timestamps the year that they lack.

use chrono::Datelike;
use mrsql_base::time;
use mrsql_column::parse::{self, DayOrder};
use mrsql_planner::spelling::MICROS_PER_DAY;

/// The longest wait for a February 29, as from 1896 to 1904.
const MAX_YEARS_BACK: i32 = 8;

/// Reads a stamp such as `Jan  2 10:00:00`, in the last year that does not put it after its file was `modified`. So in
/// a file last written in January, the lines from December belong to the year before.
pub(crate) fn yearless_timestamp(text: &str, modified: i64) -> Option<i64> {
    // The stamp is in local time, which may be ahead of UTC.
    let latest = modified + MICROS_PER_DAY;
    let latest_year = time::moment(latest)?.year();
    let words: Vec<&str> = text.split_whitespace().collect();
    let [month, day, clock] = words[..] else {
        return None;
    };
    let in_year = |year: i32| {
        let with_year = format!("{month} {day} {year} {clock}");
        parse::moment(&with_year, DayOrder::Unknown)?.local()
    };
    let years = (latest_year - MAX_YEARS_BACK..=latest_year).rev();
    years
        .filter_map(in_year)
        .find(|timestamp| *timestamp <= latest)
}
