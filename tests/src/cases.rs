//! Small inputs that engines often get silently wrong. Each folder of `cases/` has a query, its files, and either its
//! result or the words that its error must have. The expected results are model-labelled.

use std::fs;

use crate::scratch::{Scratch, copy_folder, project};

#[test]
fn every_case_is_right() {
    for case in fs::read_dir(project("tests/cases"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let scratch = Scratch::new();
        copy_folder(&case, &scratch.path(""));
        let done = scratch.run(&["-f", "query.sql"]);
        match fs::read_to_string(case.join("expected.csv")) {
            Ok(expected) => assert_eq!(done.output(), expected, "{}", case.display()),
            Err(_) => done.assert_fails(
                4,
                &scratch.read("expected.error").lines().collect::<Vec<_>>(),
            ),
        }
    }
}
