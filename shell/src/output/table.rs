//! A result as a table in a box. On a terminal, rows and columns are left out of the middle until it
//! fits.

use comfy_table::{Attribute, Cell, CellAlignment, ContentLineStyle, Table, presets};
use mrsql_executor::{Column, Result, Rows};
use mrsql_planner::names::counted;
use unicode_width::UnicodeWidthStr;

use super::terminal::{GAP, Screen, clipped, escaped};

/// On a terminal, a longer result is cut to its head and its tail.
const MOST_ROWS: usize = 40;
/// A column is left out before it is made narrower than this.
const NARROWEST: usize = 16;
/// The bar and the two spaces between one cell's text and the next.
const BORDER: usize = 3;
const BARS: ContentLineStyle = ContentLineStyle::new('│', '│', '│');

/// A row's cells as they are shown. `None` is NULL.
type Row = Vec<Option<String>>;

pub fn boxed(rows: &Rows, screen: Option<Screen>) -> Result<String> {
    let is_cut = screen.is_some() && rows.len() > MOST_ROWS;
    let body = body_of(rows, is_cut)?;
    let headings: Vec<[String; 2]> = rows.columns().iter().map(heading).collect();
    let widths = widths_of(&headings, &body);
    let layout = match screen {
        Some(screen) => Layout::fitted(&widths, screen.width),
        None => Layout::with_columns(widths.len(), widths.len(), usize::MAX),
    };

    let mut table = empty_table(screen);
    table.set_header(layout.line(rows.columns(), |column| {
        let lines = headings[column].each_ref().map(|text| layout.clip(text));
        Cell::new(lines.join("\n"))
    }));
    for (number, row) in body.iter().enumerate() {
        if is_cut && number == MOST_ROWS / 2 {
            table.add_row(layout.line(rows.columns(), |_| faint(GAP)));
        }
        table.add_row(layout.line(rows.columns(), |column| match &row[column] {
            Some(text) => Cell::new(layout.clip(text)),
            None => faint("NULL"),
        }));
    }

    let mut footer = count_shown(rows.len(), "row", body.len());
    let columns_shown = layout.columns.iter().flatten().count();
    if columns_shown < widths.len() {
        footer += &format!(", {}", count_shown(widths.len(), "column", columns_shown));
    }
    Ok(format!("{table}\n{footer}\n"))
}

fn body_of(rows: &Rows, is_cut: bool) -> Result<Vec<Row>> {
    let count = rows.len();
    let mut body = if is_cut {
        let head = rows.cells(0..MOST_ROWS / 2)?;
        let tail = rows.cells(count - MOST_ROWS / 2..count)?;
        [head, tail].concat()
    } else {
        rows.cells(0..count)?
    };
    for text in body.iter_mut().flatten().flatten() {
        // Text that could be taken for NULL is shown in quotes.
        *text = match text.as_str() {
            "NULL" => "'NULL'".to_owned(),
            text => escaped(text),
        };
    }
    Ok(body)
}

/// A column's name above its type.
fn heading(column: &Column) -> [String; 2] {
    let ty = column.ty().to_string().to_lowercase();
    let ty = ty.replace(" with time zone", "tz");
    [escaped(column.name()), escaped(&ty)]
}

fn widths_of(headings: &[[String; 2]], body: &[Row]) -> Vec<usize> {
    let mut widths = vec![];
    for (column, [name, ty]) in headings.iter().enumerate() {
        let cells = body
            .iter()
            .map(|row| row[column].as_deref().unwrap_or("NULL"));
        widths.push(
            cells
                .map(str::width)
                .fold(name.width().max(ty.width()), usize::max),
        );
    }
    widths
}

fn empty_table(screen: Option<Screen>) -> Table {
    let mut table = Table::new();
    let style = presets::UTF8_FULL_CONDENSED;
    table.load_style(style.header_lines(BARS).content_lines(BARS));
    table.style_text_only();
    if screen.is_some_and(|screen| screen.has_colour) {
        table.enforce_styling();
    } else {
        table.force_no_tty();
    }
    table
}

fn faint(text: &str) -> Cell {
    Cell::new(text).add_attribute(Attribute::Dim)
}

/// Such as `100 rows (40 shown)`.
fn count_shown(count: usize, noun: &str, shown: usize) -> String {
    let all = counted(count, noun);
    if shown < count {
        format!("{all} ({shown} shown)")
    } else {
        all
    }
}

/// Which columns are shown, and how wide.
struct Layout {
    /// Their positions in the result, with one `None` for those left out between them.
    columns: Vec<Option<usize>>,
    widest: usize,
}

impl Layout {
    /// So many columns of `total`, taken from both ends.
    fn with_columns(count: usize, total: usize, widest: usize) -> Layout {
        let mut columns: Vec<_> = (0..count.div_ceil(2)).map(Some).collect();
        if count < total {
            columns.push(None);
        }
        columns.extend((total - count / 2..total).map(Some));
        Layout { columns, widest }
    }

    /// As many columns as fit the screen, and then each as wide as fits.
    fn fitted(widths: &[usize], screen: usize) -> Layout {
        let fits = |count, widest| {
            Layout::with_columns(count, widths.len(), widest).width(widths) <= screen
        };
        let mut counts = 2..=widths.len().min(screen);
        let count = counts.rfind(|count| fits(*count, NARROWEST)).unwrap_or(1);
        let widest = (1..screen)
            .rfind(|widest| fits(count, *widest))
            .unwrap_or(1);
        Layout::with_columns(count, widths.len(), widest)
    }

    fn width(&self, widths: &[usize]) -> usize {
        let width_of = |column: &Option<usize>| match column {
            Some(column) => BORDER + widths[*column].min(self.widest),
            None => BORDER + GAP.width(),
        };
        1 + self.columns.iter().map(width_of).sum::<usize>()
    }

    fn clip(&self, text: &str) -> String {
        clipped(text, self.widest)
    }

    /// One line of the table. Numbers are aligned to the right.
    fn line(&self, columns: &[Column], cell_at: impl Fn(usize) -> Cell) -> Vec<Cell> {
        let cell = |shown: &Option<usize>| match *shown {
            Some(column) if columns[column].ty().is_number() => {
                cell_at(column).set_alignment(CellAlignment::Right)
            }
            Some(column) => cell_at(column).set_alignment(CellAlignment::Left),
            None => faint(GAP),
        };
        self.columns.iter().map(cell).collect()
    }
}
