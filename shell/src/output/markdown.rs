//! A result as a Markdown table, in which no cell can add markup.

use mrsql_executor::{Column, Result, Rows};

use super::terminal::escaped;

const ROWS_AT_ONCE: usize = 65_536;
const MARKUP: &str = "\\|*_`[]<>&~!$";

pub fn table(rows: &Rows, print: &mut dyn FnMut(String) -> Result<()>) -> Result<()> {
    let columns = rows.columns();
    print(line(columns.iter().map(|column| plain(column.name()))))?;
    print(line(columns.iter().map(alignment)))?;
    for start in (0..rows.len()).step_by(ROWS_AT_ONCE) {
        let cells = rows.cells(start..start + ROWS_AT_ONCE)?;
        print(cells.iter().map(|row| line(row.iter().map(cell))).collect())?;
    }
    Ok(())
}

fn line(cells: impl Iterator<Item = String>) -> String {
    let cells: Vec<String> = cells.collect();
    format!("| {} |\n", cells.join(" | "))
}

fn alignment(column: &Column) -> String {
    let dashes = if column.ty().is_number() {
        "--:"
    } else {
        "---"
    };
    dashes.to_owned()
}

fn cell(value: &Option<String>) -> String {
    match value {
        Some(text) => plain(text),
        None => "*NULL*".to_owned(),
    }
}

fn plain(text: &str) -> String {
    let mut plain = String::new();
    for letter in escaped(text).chars() {
        if MARKUP.contains(letter) {
            plain.push('\\');
        }
        plain.push(letter);
    }
    plain
}
