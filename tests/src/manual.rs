//! The examples and the manual say what mrsql does. `INSTA_UPDATE=always` writes the generated pages again.

use std::fs;

use mrsql_executor::reference;

use crate::scratch::{Scratch, project, session};

pub fn files(folder: &str, extension: &str) -> Vec<String> {
    let mut names: Vec<String> = fs::read_dir(project(folder))
        .unwrap()
        .map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display()))
        .collect();
    names.retain(|name| name.ends_with(extension));
    names.sort();
    names
}

#[test]
fn examples() {
    let scratch = Scratch::with_examples();
    let run = |script: &String| {
        format!(
            "-- {script}\n{}\n",
            scratch
                .run(&["-f", script, "--var", "out=.", "--var", "day=2024-06-03"])
                .output()
        )
    };
    insta::assert_snapshot!(
        files("examples", ".sql")
            .iter()
            .map(run)
            .collect::<String>()
    );
}

#[test]
fn each_function_gives_what_its_example_says() {
    let mut session = session(
        "CREATE TABLE t AS FROM (VALUES ('a', 1), ('b', 2), ('c', 2), ('d', 7)) AS t(k, x)",
    );
    let wrong = reference::functions().filter_map(|entry| {
        let from = match entry.family {
            "Window functions" => " FROM t ORDER BY k",
            "Aggregates" if !entry.example.starts_with('(') => " FROM t",
            _ => "",
        };
        let cells = session
            .query(&format!("SELECT {}{from}", entry.example))
            .and_then(|rows| rows.cells(0..rows.len()));
        let given = cells.map_or_else(
            |error| error.to_string(),
            |cells| {
                cells
                    .iter()
                    .map(|row| row[0].as_deref().unwrap_or("NULL"))
                    .collect::<Vec<_>>()
                    .join(" ")
            },
        );
        (given != entry.result).then(|| format!("{} gives {given}", entry.example))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_generated_pages_are_current() {
    for (page, text) in [
        ("docs/functions.md", reference::function_page()),
        ("docs/settings.md", reference::settings_page()),
    ] {
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            fs::write(project(page), &text).unwrap();
        }
        assert!(
            fs::read_to_string(project(page)).unwrap() == text,
            "{page} is out of date"
        );
    }
}

/// In a `console` block, a line that starts with `$ ` is a command, and what follows it is its output. A command goes
/// on while a quote or a here-document is open. The blocks of one page run in one folder.
#[test]
fn the_commands_of_the_manual_print_what_it_shows() {
    for page in files("docs", ".md")
        .into_iter()
        .chain(["README.md".to_owned()])
    {
        let scratch = Scratch::with_examples();
        let text = fs::read_to_string(project(&page)).unwrap();
        for block in text
            .split("```console")
            .skip(1)
            .map(|rest| rest.split("\n```").next().unwrap())
        {
            for mut lines in block.split("\n$ ").skip(1).map(str::lines) {
                let mut command = lines.next().unwrap().to_owned();
                while if command.contains("<<'EOF'") {
                    !command.ends_with("\nEOF")
                } else {
                    command.matches('"').count() % 2 == 1
                } {
                    command = format!("{command}\n{}", lines.next().unwrap());
                }
                let printed = scratch.shell(&format!("exec 2>&1\n{command}")).stdout;
                assert_eq!(
                    printed.lines().collect::<Vec<_>>(),
                    lines.collect::<Vec<_>>(),
                    "{page}: {command}"
                );
            }
        }
    }
}
