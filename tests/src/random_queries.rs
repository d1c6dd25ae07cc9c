//! Seeded random queries give the same rows with the rewrites on and off, and under any partitioning.
//!
//! `QUERIES=n` runs more of them, and `SCRIPT=file` saves them for another engine to answer.

use fastrand::Rng;

use crate::scratch::{SETTINGS, csv, session};

/// Every relation has the integer columns `a` and `b`, and the text column `s`.
struct Generator {
    random: Rng,
    /// The relations that an expression may use.
    scope: Vec<String>,
    aliases: usize,
}

impl Generator {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    fn column(&mut self, names: &[&str]) -> String {
        // The innermost relations are the likeliest.
        let at = self
            .random
            .usize(..self.scope.len())
            .max(self.random.usize(..self.scope.len()));
        format!("{}.{}", self.scope[at].clone(), self.pick(names))
    }

    fn number(&mut self, depth: usize) -> String {
        match self.random.usize(..if depth == 0 { 4 } else { 9 }) {
            0 => self.random.i32(0..4).to_string(),
            1..=3 => self.column(&["a", "b"]),
            4 => format!(
                "({} {} {})",
                self.number(depth - 1),
                self.pick(&["+", "-", "*"]),
                self.number(0)
            ),
            5 => format!("coalesce({}, {})", self.number(depth - 1), self.number(0)),
            6 => format!(
                "CASE WHEN {} THEN {} END",
                self.condition(depth - 1),
                self.number(depth - 1)
            ),
            7 => format!("length({})", self.column(&["s"])),
            _ => self.subquery(depth, |own, alias| {
                format!("{}({alias}.b)", own.pick(&["count", "max", "sum"]))
            }),
        }
    }

    fn subquery(&mut self, depth: usize, item: impl FnOnce(&mut Self, &str) -> String) -> String {
        let (relation, alias) = self.relation(depth - 1);
        self.scope.push(alias.clone());
        let query = format!(
            "(SELECT {} FROM {relation} WHERE {})",
            item(self, &alias),
            self.condition(depth - 1)
        );
        self.scope.pop();
        query
    }

    fn condition(&mut self, depth: usize) -> String {
        let comparison = self.pick(&["=", "=", "<", ">=", "<>"]);
        match self.random.usize(..if depth == 0 { 5 } else { 11 }) {
            0..=2 => format!(
                "{} {comparison} {}",
                self.column(&["a", "b"]),
                self.number(depth.saturating_sub(1))
            ),
            3 => format!(
                "{} {comparison} {}",
                self.column(&["s"]),
                self.column(&["s"])
            ),
            4 => format!(
                "{} {}",
                self.column(&["a", "b"]),
                self.pick(&["IS NULL", "IS NOT NULL", "IN (1, 3)", "NOT IN (2, NULL)"])
            ),
            5 | 6 => {
                format!(
                    "({} {} {})",
                    self.condition(depth - 1),
                    self.pick(&["AND", "OR"]),
                    self.condition(depth - 1)
                )
            }
            7 => format!("NOT ({})", self.condition(depth - 1)),
            8 => format!(
                "{}EXISTS {}",
                self.pick(&["", "NOT "]),
                self.subquery(depth, |_, _| "1".to_owned())
            ),
            _ => format!(
                "{} {} {}",
                self.number(0),
                self.pick(&["IN", "NOT IN", "> ANY", "<= ALL"]),
                self.subquery(depth, |_, alias| format!("{alias}.a"))
            ),
        }
    }

    fn relation(&mut self, depth: usize) -> (String, String) {
        self.aliases += 1;
        let alias = format!("r{}", self.aliases);
        let source = if depth == 0 || self.random.bool() {
            self.pick(&["t0", "t1", "t2"]).to_owned()
        } else {
            format!("({})", self.query(depth - 1))
        };
        (format!("{source} AS {alias}"), alias)
    }

    fn query(&mut self, depth: usize) -> String {
        if depth > 0 && self.random.usize(..6) == 0 {
            let operator = self.pick(&[
                "UNION",
                "UNION ALL",
                "INTERSECT",
                "INTERSECT ALL",
                "EXCEPT",
                "EXCEPT ALL",
            ]);
            return format!(
                "({}) {operator} ({})",
                self.query(depth - 1),
                self.query(depth - 1)
            );
        }
        let relations: Vec<_> = (0..self.random.usize(1..=depth.min(2) + 1))
            .map(|_| self.relation(depth))
            .collect();
        let (outer, mut from) = (std::mem::take(&mut self.scope), String::new());
        for (relation, alias) in relations {
            let key = if from.is_empty() {
                String::new()
            } else {
                self.column(&["a", "b"])
            };
            self.scope.push(alias.clone());
            let (kind, other) = (
                self.pick(&["", "", "LEFT", "RIGHT", "FULL"]),
                self.pick(&["=", "=", "=", "<", "IS NOT DISTINCT FROM"]),
            );
            let more = if self.random.bool() {
                format!(" AND {}", self.condition(0))
            } else {
                String::new()
            };
            from += &if from.is_empty() {
                relation
            } else {
                format!(" {kind} JOIN {relation} ON ({key} {other} {alias}.a){more}")
            };
        }
        let (key, text, value) = (
            self.column(&["a", "b"]),
            self.column(&["s"]),
            self.column(&["a", "b"]),
        );
        let (aggregate, window) = (
            self.pick(&["count(", "sum(", "min(", "count(DISTINCT "]),
            self.pick(&["rank()", "dense_rank()", "count(*)"]),
        );
        self.scope.splice(0..0, outer.clone());
        let (filter, a, b) = (
            if self.random.bool() {
                self.condition(depth)
            } else {
                "true".to_owned()
            },
            self.number(depth),
            self.number(0),
        );
        self.scope = outer;
        let rest = format!("FROM {from} WHERE {filter}");
        match self.random.usize(..8) {
            0 => format!(
                "SELECT {key} AS a, {aggregate}{value}) AS b, max({text}) AS s {rest} GROUP BY {key}"
            ),
            1 => format!(
                "SELECT {key} AS a, {aggregate}{value}) AS b, {text} AS s {rest} GROUP BY ROLLUP ({key}, {text})"
            ),
            2 => format!("SELECT count(*) AS a, {aggregate}{value}) AS b, min({text}) AS s {rest}"),
            3 => format!(
                "SELECT * FROM (SELECT {a} AS a, {window} OVER (PARTITION BY {key} ORDER BY {value}) AS b, {text} AS s {rest}) WHERE b < 3"
            ),
            4 => format!(
                "SELECT {a} AS a, {b} AS b, {text} AS s {rest} ORDER BY 1 DESC, 2, 3 LIMIT 4"
            ),
            5 => format!("SELECT DISTINCT {a} AS a, {b} AS b, {text} AS s {rest}"),
            _ => format!("SELECT {a} AS a, {b} AS b, {text} AS s {rest}"),
        }
    }

    fn table(&mut self, name: &str, rows: usize) -> String {
        let numbers = ["0", "1", "1", "2", "3", "NULL"];
        let row = |_| {
            format!(
                "({}, {}, {})",
                self.pick(&numbers),
                self.pick(&numbers),
                self.pick(&["''", "'x'", "'more than twelve bytes'", "NULL"])
            )
        };
        format!(
            "CREATE TABLE {name} (a BIGINT, b BIGINT, s TEXT); INSERT INTO {name} VALUES {};",
            (0..rows).map(row).collect::<Vec<_>>().join(", ")
        )
    }
}

#[test]
fn no_setting_changes_a_result() {
    let mut generator = Generator {
        random: Rng::with_seed(1),
        scope: vec![],
        aliases: 0,
    };
    let tables = [("t0", 9), ("t1", 6), ("t2", 3)]
        .map(|(name, rows)| generator.table(name, rows))
        .concat();
    let count = std::env::var("QUERIES").map_or(150, |count| count.parse().unwrap());
    let queries: Vec<String> = (0..count)
        .map(|_| format!("SELECT * FROM ({}) ORDER BY ALL", generator.query(2)))
        .collect();
    std::env::var("SCRIPT").into_iter().for_each(|file| {
        std::fs::write(file, format!("{tables}\n{}", queries.join("\n"))).unwrap()
    });
    let [mut first, mut others @ ..] =
        SETTINGS.map(|settings| session(&format!("{settings}; {tables}")));
    for query in queries {
        let expected = csv(&mut first, &query).unwrap_or_else(|error| panic!("{error}\n{query}"));
        for (other, settings) in others.iter_mut().zip(&SETTINGS[1..]) {
            assert_eq!(
                csv(other, &query).as_ref(),
                Ok(&expected),
                "{settings}\n{query}"
            );
        }
    }
}
