//! Compares mrsql's answers with SQLite's, and checks that the queries reached the code that they are meant to test.

use std::collections::BTreeSet;

use fastrand::Rng;
use mrsql_executor::report::StageCounters;
use mrsql_planner::Rewrites;

use super::engines::{Mrsql, Rows, Sqlite};
use super::generator::{Engine, random_query};
use super::tables::{Scale, create_tables};
use crate::scratch::SETTINGS;

/// One task with room for everything. Its combiner never fills.
const ROOMY: &str = "SET threads = 1";
/// One task that spills every shuffled block, and whose combiner holds only 16,000 bytes.
const CRAMPED: &str =
    "SET threads = 1; SET batch_size = 256; SET shuffle_memory = 0; SET partition_size = 2000";
/// Several tasks, each with a part of the large tables.
const PARALLEL: &str =
    "SET threads = 3; SET batch_size = 500; SET split_size = 8000; SET reducers = 3";

fn number_from_environment(name: &str, default: u64) -> u64 {
    match std::env::var(name) {
        Ok(text) => text.parse().unwrap(),
        Err(_) => default,
    }
}

/// A query and its right answer.
struct Case {
    query: String,
    expected: Rows,
}

impl Case {
    #[track_caller]
    fn check(&self, mrsql: &mut Mrsql, settings: &str) {
        let query = &self.query;
        let rows = mrsql
            .rows(query)
            .unwrap_or_else(|error| panic!("{error}\n{settings}\n{query}"));
        let first_difference = rows
            .iter()
            .zip(&self.expected)
            .find(|(ours, theirs)| ours != theirs);
        assert!(
            rows == self.expected,
            "{} rows for SQLite's {}, first differing in {first_difference:?}\n{settings}\n{query}",
            rows.len(),
            self.expected.len(),
        );
    }

    /// Checks the query without any rewrite, then without each rewrite that changes its plan. Returns those rewrites.
    fn check_without_rewrites(&self, mrsql: &mut Mrsql) -> Vec<&'static str> {
        let full_plan = mrsql.plan(&self.query);
        mrsql.set_rewrites("false");
        self.check(mrsql, "SET rewrites = false");

        let mut effective = Vec::new();
        for rewrite in Rewrites::names() {
            mrsql.set_rewrites(&format!("except {rewrite}"));
            if mrsql.plan(&self.query) != full_plan {
                self.check(mrsql, &format!("SET rewrites = 'except {rewrite}'"));
                effective.push(rewrite);
            }
        }
        mrsql.set_rewrites("true");
        effective
    }
}

/// Random tables, and random queries over them.
struct Trial {
    create_tables: String,
    cases: Vec<Case>,
}

impl Trial {
    fn new(scale: Scale, default_queries: u64) -> Trial {
        let mut random = Rng::with_seed(number_from_environment("SEED", 1));
        let create_tables = create_tables(&mut random, scale);
        let sqlite = Sqlite::new(&create_tables);

        let mut cases = Vec::new();
        for _ in 0..number_from_environment("QUERIES", default_queries) {
            let seed = random.u64(..);
            let for_sqlite = random_query(seed, scale, Engine::Sqlite);
            cases.push(Case {
                query: random_query(seed, scale, Engine::Mrsql),
                expected: sqlite
                    .rows(&for_sqlite)
                    .unwrap_or_else(|error| panic!("{error}\n{for_sqlite}")),
            });
        }
        let with_rows = cases
            .iter()
            .filter(|case| !case.expected.is_empty())
            .count();
        assert!(
            2 * with_rows > cases.len(),
            "only {with_rows} queries give any rows"
        );
        Trial {
            create_tables,
            cases,
        }
    }

    fn mrsql(&self, settings: &str) -> Mrsql {
        Mrsql::new(&self.create_tables, settings)
    }
}

#[test]
fn intricate_queries_on_small_tables_agree_with_sqlite() {
    let trial = Trial::new(Scale::Small, 80);
    let mut roomy = trial.mrsql(ROOMY);
    let mut others = SETTINGS.map(|settings| (trial.mrsql(settings), settings));
    let mut untested: BTreeSet<&str> = Rewrites::names().collect();
    for (number, case) in trial.cases.iter().enumerate() {
        case.check(&mut roomy, ROOMY);
        for rewrite in case.check_without_rewrites(&mut roomy) {
            untested.remove(rewrite);
        }
        // The other settings take turns, to keep the test quick.
        let (mrsql, settings) = &mut others[number % SETTINGS.len()];
        case.check(mrsql, settings);
    }
    assert!(untested.is_empty(), "no query was changed by {untested:?}");
}

/// The rows that a stage's combiner gave, if it has one.
fn combined_rows(stage: &StageCounters) -> usize {
    let has_combiner = stage.plan.iter().any(|(phase, _)| *phase == "combine");
    if has_combiner {
        stage.combine_output_rows.get()
    } else {
        0
    }
}

#[test]
fn queries_that_spill_and_fill_the_combiner_agree_with_sqlite() {
    let trial = Trial::new(Scale::Large, 16);
    let mut roomy = trial.mrsql(ROOMY);
    let mut cramped = trial.mrsql(CRAMPED);
    let mut parallel = trial.mrsql(PARALLEL);
    let mut spilled = 0;
    let mut filled_combiner = 0;
    for case in &trial.cases {
        case.check(&mut roomy, ROOMY);
        case.check(&mut cramped, CRAMPED);
        if cramped.latest_total(|stage| stage.spill_rows.get()) > 0 {
            spilled += 1;
        }
        // A combiner that fills hands on its groups and starts afresh, and so gives some groups more than once.
        if cramped.latest_total(combined_rows) > roomy.latest_total(combined_rows) {
            filled_combiner += 1;
        }
        case.check(&mut parallel, PARALLEL);
        case.check_without_rewrites(&mut parallel);
    }
    let count = trial.cases.len();
    assert!(
        2 * spilled > count,
        "only {spilled} of {count} queries spilled"
    );
    assert!(
        5 * filled_combiner > count,
        "only {filled_combiner} of {count} queries filled a combiner"
    );
}
