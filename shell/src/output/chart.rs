//! A result as a bar chart: on each line a label, a number and a bar.

use mrsql_executor::{Result, Rows};
use unicode_width::UnicodeWidthStr;

use super::table::boxed;
use super::terminal::{Screen, USUAL_WIDTH, clipped, escaped};

/// The end of a bar, by how many eighths of its last cell it fills.
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
const MOST_BARS: usize = 1_000;
/// The spaces between the parts of a line, and room for rounding.
const SPACING: usize = 4;

struct Bar {
    label: String,
    number: String,
    value: f64,
}

/// The last number column gives the bars, and the columns before it their labels. Any other result
/// is shown as a table.
pub fn bars(rows: &Rows, screen: Option<Screen>) -> Result<String> {
    let mut columns = rows.columns().iter();
    let Some(number_column) = columns.rposition(|column| column.ty().is_number()) else {
        return boxed(rows, screen);
    };
    if rows.is_empty() || rows.len() > MOST_BARS {
        return boxed(rows, screen);
    }
    let width = screen.map_or(USUAL_WIDTH, |screen| screen.width);
    let cells = rows.cells(0..rows.len())?;
    let bar_of = |row: &Vec<_>| Bar::of(&row[..=number_column], width / 3);
    let bars: Vec<Bar> = cells.iter().map(bar_of).collect();

    let label_width = bars.iter().map(|bar| bar.label.width()).fold(0, usize::max);
    let number_width = bars.iter().map(|bar| bar.number.len()).fold(0, usize::max);
    let axis = Axis::new(
        &bars,
        width.saturating_sub(label_width + number_width + SPACING),
    );
    let mut chart = String::new();
    for Bar {
        label,
        number,
        value,
    } in &bars
    {
        let padding = " ".repeat(label_width - label.width());
        let line = format!(
            "{label}{padding} {number:>number_width$} {}",
            axis.draw(*value)
        );
        chart += line.trim_end();
        chart.push('\n');
    }
    Ok(chart)
}

impl Bar {
    /// The last cell is the number.
    fn of(cells: &[Option<String>], label_width: usize) -> Bar {
        let mut texts: Vec<&str> = cells
            .iter()
            .map(|cell| cell.as_deref().unwrap_or("NULL"))
            .collect();
        let number = texts.pop().unwrap_or_default();
        let value = number.parse().ok().filter(|value: &f64| value.is_finite());
        Bar {
            label: clipped(&escaped(&texts.join(" ")), label_width),
            number: number.to_owned(),
            value: value.unwrap_or(0.0),
        }
    }
}

/// Maps values to cells of the terminal. Negative values reach to the left of zero.
struct Axis {
    lowest: f64,
    range: f64,
    width: usize,
}

impl Axis {
    fn new(bars: &[Bar], width: usize) -> Axis {
        let values = || bars.iter().map(|bar| bar.value);
        let lowest = values().fold(0.0, f64::min);
        let highest = values().fold(0.0, f64::max);
        Axis {
            lowest,
            range: highest - lowest,
            width,
        }
    }

    /// The length of a positive value in cells. Any other has none.
    fn cells(&self, value: f64) -> f64 {
        if value > 0.0 {
            value / self.range * self.width as f64
        } else {
            0.0
        }
    }

    fn draw(&self, value: f64) -> String {
        let zero = self.cells(-self.lowest).round() as usize;
        let to_the_left = (self.cells(-value).round() as usize).min(zero);
        let eighths = (8.0 * self.cells(value)).round() as usize;
        let full_cells = to_the_left + eighths / 8;
        " ".repeat(zero - to_the_left) + &"█".repeat(full_cells) + EIGHTHS[eighths % 8]
    }
}
