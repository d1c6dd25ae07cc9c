//! A label and a number as bars.

use mrsql_executor::{Result, Rows};
use unicode_width::UnicodeWidthStr;

use super::table::{boxed, clipped};
use super::{Screen, escaped};

const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
const MOST_BARS: usize = 1_000;

/// The last number column gives the bars, and the columns before it their labels. Any other result is a table.
pub fn bars(rows: &Rows, screen: Option<Screen>) -> Result<String> {
    let number = rows
        .columns()
        .iter()
        .rposition(|column| column.ty().is_number());
    let Some(number) = number.filter(|_| (1..=MOST_BARS).contains(&rows.len())) else {
        return boxed(rows, screen);
    };
    let width = screen.map_or(80, |screen| screen.width);
    let entry = |row: Vec<Option<String>>| {
        let text: Vec<&str> = row
            .iter()
            .map(|cell| cell.as_deref().unwrap_or("NULL"))
            .collect();
        let value = text[number]
            .parse::<f64>()
            .ok()
            .filter(|value| value.is_finite())
            .unwrap_or(0.0);
        (
            clipped(&escaped(&text[..number].join(" ")), width / 3),
            text[number].to_owned(),
            value,
        )
    };
    let entries: Vec<(String, String, f64)> =
        rows.cells(0..rows.len())?.into_iter().map(entry).collect();
    let (labels, numbers) = entries
        .iter()
        .fold((0, 0), |(labels, numbers), (label, text, _)| {
            (label.width().max(labels), text.len().max(numbers))
        });
    let (low, high) = entries
        .iter()
        .fold((0.0_f64, 0.0_f64), |(low, high), (.., value)| {
            (low.min(*value), high.max(*value))
        });
    let cells = |value: f64| {
        if high > low {
            value / (high - low) * width.saturating_sub(labels + numbers + 4) as f64
        } else {
            0.0
        }
    };
    let zero = cells(-low).round() as usize;
    let line = |(label, text, value): &(String, String, f64)| {
        let (left, eighths) = (
            (cells(-value).round() as usize).min(zero),
            (8.0 * cells(*value)).round() as usize,
        );
        let bar = " ".repeat(zero - left) + &"█".repeat(left + eighths / 8) + EIGHTHS[eighths % 8];
        format!(
            "{label}{} {text:>numbers$} {bar}",
            " ".repeat(labels - label.width())
        )
        .trim_end()
        .to_owned()
            + "\n"
    };
    Ok(entries.iter().map(line).collect())
}
