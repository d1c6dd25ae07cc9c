//! Small inputs that engines often get silently wrong. Each folder of `cases/` has a query, its
//! files, perhaps words for the command line in `args`, and either its result or the words that its
//! error must have. The expected results are model-labelled.

use std::fs;

use crate::scratch::{Scratch, copy_folder, project};

#[test]
fn every_case_is_right() {
    for entry in fs::read_dir(project("tests/cases")).unwrap() {
        let case = entry.unwrap().path();
        let scratch = Scratch::new();
        copy_folder(&case, &scratch.path(""));
        let extra_args = fs::read_to_string(case.join("args")).unwrap_or_default();
        let mut args = vec!["-f", "query.sql"];
        args.extend(extra_args.split_whitespace());
        let done = scratch.run(&args);
        if let Ok(expected) = fs::read_to_string(case.join("expected.csv")) {
            assert_eq!(done.output(), expected, "{}", case.display());
        } else {
            let words = scratch.read("expected.error");
            done.assert_fails(4, &words.lines().collect::<Vec<_>>());
        }
    }
}
