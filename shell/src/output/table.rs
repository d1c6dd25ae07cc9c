//! Results as tables.

use comfy_table::{Attribute, Cell, CellAlignment, ContentLineStyle, Table, presets};
use mrsql_executor::{Column, Result, Rows};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Screen, escaped};

/// On a terminal, a longer result is cut to its head and its tail.
const MOST_ROWS: usize = 40;
/// A column is left out before it is made narrower than this.
const NARROWEST: usize = 16;
const BORDER: usize = 3;
const BARS: ContentLineStyle = ContentLineStyle::new('│', '│', '│');
const GAP: &str = "…";

pub fn clipped(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(0);
        used < width
    };
    text.chars().take_while(fits).chain(GAP.chars()).collect()
}

/// Text that could be taken for NULL is shown in quotes.
fn shown(cell: Option<String>) -> Option<String> {
    cell.map(|text| {
        if text == "NULL" {
            "'NULL'".to_owned()
        } else {
            escaped(&text)
        }
    })
}

/// The columns that fit, with `None` for those left out between them, and the most that each may be wide.
fn fitted(widths: &[usize], screen: usize) -> (Vec<Option<usize>>, usize) {
    let needs = |columns: &[Option<usize>], most: usize| {
        1 + columns
            .iter()
            .map(|at| at.map_or(1, |at| widths[at].min(most)) + BORDER)
            .sum::<usize>()
    };
    let with = |count: usize| -> Vec<Option<usize>> {
        let (head, tail) = (0..count.div_ceil(2), widths.len() - count / 2..widths.len());
        head.map(Some)
            .chain((count < widths.len()).then_some(None))
            .chain(tail.map(Some))
            .collect()
    };
    let columns = (2..=widths.len().min(screen))
        .rev()
        .map(with)
        .find(|columns| needs(columns, NARROWEST) <= screen)
        .unwrap_or_else(|| with(1));
    let most = (1..screen)
        .rev()
        .find(|most| needs(&columns, *most) <= screen)
        .unwrap_or(1);
    (columns, most)
}

fn counted(count: usize, noun: &str, shown: usize) -> String {
    format!(
        "{count} {noun}{}{}",
        if count == 1 { "" } else { "s" },
        if shown < count {
            format!(" ({shown} shown)")
        } else {
            String::new()
        }
    )
}

pub fn boxed(rows: &Rows, screen: Option<Screen>) -> Result<String> {
    let (count, is_cut) = (rows.len(), screen.is_some() && rows.len() > MOST_ROWS);
    let cells = if is_cut {
        [
            rows.cells(0..MOST_ROWS / 2)?,
            rows.cells(count - MOST_ROWS / 2..count)?,
        ]
        .concat()
    } else {
        rows.cells(0..count)?
    };
    let cells: Vec<Vec<Option<String>>> = cells
        .into_iter()
        .map(|row| row.into_iter().map(shown).collect())
        .collect();
    let heading = |column: &Column| {
        [
            escaped(column.name()),
            escaped(
                &column
                    .ty()
                    .to_string()
                    .to_lowercase()
                    .replace(" with time zone", "tz"),
            ),
        ]
    };
    let headings: Vec<[String; 2]> = rows.columns().iter().map(heading).collect();
    let width = |at: usize| {
        cells
            .iter()
            .map(|row| row[at].as_deref().unwrap_or("NULL"))
            .chain(headings[at].iter().map(String::as_str))
            .map(str::width)
            .max()
    };
    let widths: Vec<usize> = (0..headings.len()).filter_map(width).collect();
    let (columns, most) = screen.map_or(
        ((0..widths.len()).map(Some).collect(), usize::MAX),
        |screen| fitted(&widths, screen.width),
    );

    let mut table = Table::new();
    table
        .load_style(
            presets::UTF8_FULL_CONDENSED
                .header_lines(BARS)
                .content_lines(BARS),
        )
        .style_text_only();
    if screen.is_some_and(|screen| screen.has_colour) {
        table.enforce_styling()
    } else {
        table.force_no_tty()
    };
    let faint = |text: &str| Cell::new(text).add_attribute(Attribute::Dim);
    let line = |cell: &dyn Fn(usize) -> Cell| {
        let aligned = |at: usize| {
            cell(at).set_alignment(if rows.columns()[at].ty().is_number() {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            })
        };
        columns
            .iter()
            .map(|at| at.map_or_else(|| faint(GAP), aligned))
            .collect::<Vec<_>>()
    };
    table.set_header(line(&|at| {
        Cell::new(
            headings[at]
                .each_ref()
                .map(|text| clipped(text, most))
                .join("\n"),
        )
    }));
    for (number, row) in cells.iter().enumerate() {
        if is_cut && number == MOST_ROWS / 2 {
            table.add_row(line(&|_| faint(GAP)));
        }
        table.add_row(line(&|at| {
            row[at]
                .as_ref()
                .map_or_else(|| faint("NULL"), |text| Cell::new(clipped(text, most)))
        }));
    }
    let shown_columns = columns.iter().flatten().count();
    let of_columns = if shown_columns < widths.len() {
        format!(", {}", counted(widths.len(), "column", shown_columns))
    } else {
        String::new()
    };
    Ok(format!(
        "{table}\n{}{of_columns}\n",
        counted(count, "row", cells.len())
    ))
}

/// No cell can add markup.
pub fn markdown(rows: &Rows, print: &mut dyn FnMut(String) -> Result<()>) -> Result<()> {
    const ROWS_AT_ONCE: usize = 65_536;
    let plain = |text: &str| {
        let protect = |letter: char| {
            "\\|*_`[]<>&~!$"
                .contains(letter)
                .then_some('\\')
                .into_iter()
                .chain([letter])
        };
        escaped(text).chars().flat_map(protect).collect::<String>()
    };
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    print(line(
        rows.columns()
            .iter()
            .map(|column| plain(column.name()))
            .collect(),
    ))?;
    print(line(
        rows.columns()
            .iter()
            .map(|column| {
                if column.ty().is_number() {
                    "--:"
                } else {
                    "---"
                }
                .to_owned()
            })
            .collect(),
    ))?;
    (0..rows.len()).step_by(ROWS_AT_ONCE).try_for_each(|start| {
        let cells = rows.cells(start..start + ROWS_AT_ONCE)?.into_iter();
        print(
            cells
                .map(|row| {
                    line(
                        row.iter()
                            .map(|cell| cell.as_deref().map_or("*NULL*".to_owned(), plain))
                            .collect(),
                    )
                })
                .collect(),
        )
    })
}
