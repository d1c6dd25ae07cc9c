//! SQL to run, with the name that an error shows for it.

use std::io;

use mrsql_executor::{Error, Result};

pub struct Script {
    /// Its file, unless it was typed or given with `-c`.
    pub name: Option<String>,
    pub text: String,
}

impl Script {
    pub fn unnamed(text: String) -> Script {
        Script { name: None, text }
    }

    /// `-` is standard input.
    pub fn read(path: &str) -> Result<Script> {
        let (name, text) = match path {
            "-" => ("standard input", io::read_to_string(io::stdin())),
            _ => (path, std::fs::read_to_string(path)),
        };
        let text = text.map_err(Error::io(name))?;
        Ok(Script {
            name: Some(name.to_owned()),
            text: text.trim_start_matches('\u{feff}').to_owned(),
        })
    }
}
