//! Text that is fit to show on a terminal.

use std::io::{self, IsTerminal};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Stands for what is left out.
pub const GAP: &str = "…";
pub const USUAL_WIDTH: usize = 80;

/// The terminal that results must fit.
#[derive(Clone, Copy)]
pub struct Screen {
    pub width: usize,
    pub has_colour: bool,
}

impl Screen {
    pub fn of_standard_output() -> Option<Screen> {
        if !io::stdout().is_terminal() {
            return None;
        }
        let width = match comfy_table::Table::new().width() {
            Some(width @ 1..) => usize::from(width),
            _ => USUAL_WIDTH,
        };
        Some(Screen {
            width,
            has_colour: has_colour(true),
        })
    }
}

pub fn has_colour(is_terminal: bool) -> bool {
    is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// The text with nothing in it that a terminal would obey, or that would reorder what is around it.
pub fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        let sets_direction = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let breaks_line = matches!(letter, '\u{2028}' | '\u{2029}');
        if letter.is_control() || sets_direction || breaks_line {
            safe.extend(letter.escape_default());
        } else {
            safe.push(letter);
        }
    }
    safe
}

/// The text, cut to so many cells of the terminal.
pub fn clipped(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut start = String::new();
    let mut used = GAP.width();
    for letter in text.chars() {
        used += letter.width().unwrap_or(0);
        if used > width {
            break;
        }
        start.push(letter);
    }
    start + GAP
}
