//! A seeded model test of writers.
//!
//! Each `trial` runs a random sequence of statements on one `table`. A `mishap` may strike each at any of its calls to
//! storage, and other programs change the table in between. The `model` says what the table may hold after all that.
//!
//! `MRSQL_SEEDS=100..2000` runs other seeds. Faults can be injected only into a debug build.

mod mishap;
mod model;
mod table;
mod trial;
mod warehouse;

use std::ops::Range;

use mrsql_storage::remote::serve_from_memory;

pub use trial::run_trial;

/// The seeds that the environment asks for, or else the usual ones.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(asked) = std::env::var("MRSQL_SEEDS") else {
        return usual;
    };
    let (start, end) = asked.split_once("..").expect("MRSQL_SEEDS is a range");
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn a_local_table_holds_what_the_model_says() {
    for seed in seeds(0..20) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().canonicalize().unwrap();
        run_trial(path.to_str().unwrap(), seed);
    }
}

#[test]
fn a_table_on_s3_holds_what_the_model_says() {
    for seed in seeds(0..20) {
        serve_from_memory("s3://model");
        run_trial("s3://model/trial", seed);
    }
}
