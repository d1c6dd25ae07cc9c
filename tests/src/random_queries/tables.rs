//! The random tables. Each has the integer columns `a` and `b` and the text column `s`, all with NULLs.

use fastrand::Rng;

pub const TABLE_NAMES: [&str; 3] = ["t0", "t1", "t2"];

/// Long texts are held differently from short ones. All are in lower case, because SQLite's `LIKE` ignores case.
const WORDS: [&str; 4] = [
    "",
    "x",
    "more than twelve bytes",
    "more than twelve bytes, and then x",
];

/// How much data there is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// A few rows with a few values, so that any query is cheap, and empty groups and repeated rows are common.
    Small,
    /// Enough rows to overflow small buffers. Column `a` is nearly unique, so that joins on it stay small.
    Large,
}

impl Scale {
    fn row_counts(self) -> [usize; 3] {
        match self {
            Scale::Small => [9, 6, 3],
            Scale::Large => [2_000, 1_200, 300],
        }
    }

    /// The values of `a` are below this.
    pub fn key_limit(self) -> usize {
        match self {
            Scale::Small => 4,
            Scale::Large => 1_000,
        }
    }

    /// The values of `b` are below this.
    pub fn value_limit(self) -> usize {
        match self {
            Scale::Small => 4,
            Scale::Large => 40,
        }
    }

    /// One value in so many is NULL.
    fn null_odds(self) -> usize {
        match self {
            Scale::Small => 6,
            Scale::Large => 40,
        }
    }
}

/// Statements that create and fill the tables, in either engine.
pub fn create_tables(random: &mut Rng, scale: Scale) -> String {
    let mut script = String::new();
    for (name, row_count) in TABLE_NAMES.into_iter().zip(scale.row_counts()) {
        let rows: Vec<String> = (0..row_count).map(|_| row(random, scale)).collect();
        script += &format!("CREATE TABLE {name} (a BIGINT, b BIGINT, s TEXT);");
        script += &format!("INSERT INTO {name} VALUES {};", rows.join(", "));
    }
    script
}

fn row(random: &mut Rng, scale: Scale) -> String {
    let a = random.usize(..scale.key_limit()).to_string();
    let b = random.usize(..scale.value_limit()).to_string();
    let word = WORDS[random.usize(..WORDS.len())];
    let s = match scale {
        Scale::Small => format!("'{word}'"),
        Scale::Large => format!("'{word}{}'", random.usize(..50)),
    };
    let mut values = [a, b, s];
    for value in &mut values {
        if random.usize(..scale.null_odds()) == 0 {
            *value = "NULL".to_owned();
        }
    }
    format!("({})", values.join(", "))
}
