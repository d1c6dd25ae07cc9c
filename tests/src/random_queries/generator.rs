//! Writes random queries. Every query gives the columns `a`, `b` and `s`, as the tables do, so any query can stand
//! wherever a table can. Every query has one right answer: no limit or window leaves a tie open.
//!
//! The engines share nearly all of this SQL. What SQLite lacks (`ROLLUP`, `EXCEPT ALL`, `ANY`) is spelled out for it by
//! its definition. The [`Engine`] never changes a random choice, so one seed gives the same query in both spellings.

use fastrand::Rng;

use super::tables::{Scale, TABLE_NAMES};

/// How many levels of subqueries a query may have.
const DEPTH: usize = 2;
/// The name of the query's `WITH` query.
const COMMON_TABLE: &str = "common";

/// Whom a query is written for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Mrsql,
    Sqlite,
}

/// The query for this seed.
pub fn random_query(seed: u64, scale: Scale, engine: Engine) -> String {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        scale,
        engine,
        tables: TABLE_NAMES.to_vec(),
        scope: vec![],
        alias_count: 0,
    };
    if !generator.one_in(4) {
        return generator.query(DEPTH);
    }
    let common = generator.query(DEPTH - 1);
    // Listed twice, so that it is often read twice.
    generator.tables.extend([COMMON_TABLE, COMMON_TABLE]);
    let main = generator.query(DEPTH - 1);
    format!("WITH {COMMON_TABLE} AS ({common}) {main}")
}

struct Generator {
    random: Rng,
    scale: Scale,
    engine: Engine,
    /// The names that `FROM` may use.
    tables: Vec<&'static str>,
    /// The aliases that an expression may use, outermost first.
    scope: Vec<String>,
    alias_count: usize,
}

/// An item of `FROM`.
struct Relation {
    /// Such as `t0 AS r1`.
    sql: String,
    alias: String,
}

/// A subquery without its select list.
struct Subquery {
    /// `FROM ... WHERE ...`
    body: String,
    alias: String,
}

/// The pieces from which a `SELECT` of any shape is put together.
struct Pieces {
    /// `FROM ... WHERE ...`
    body: String,
    /// Columns of the query's own relations. SQLite cannot group or aggregate by an enclosing query's.
    key: String,
    value: String,
    text: String,
    /// Any two numbers.
    a: String,
    b: String,
}

/// Choices.
impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.random.usize(..odds) == 0
    }

    /// A column with one of these names. The innermost relations are the likeliest.
    fn column(&mut self, names: &[&'static str]) -> String {
        let first = self.random.usize(..self.scope.len());
        let second = self.random.usize(..self.scope.len());
        let name = self.pick(names);
        format!("{}.{name}", self.scope[first.max(second)])
    }
}

/// Expressions.
impl Generator {
    fn number(&mut self, depth: usize) -> String {
        let kinds = if depth == 0 { 5 } else { 11 };
        match self.random.usize(..kinds) {
            0 => self.random.usize(..self.scale.value_limit()).to_string(),
            1..=3 => self.column(&["a", "b"]),
            4 => format!(
                "({} {})",
                self.column(&["a", "b"]),
                self.pick(&["+ 1", "% 3", "* 2"])
            ),
            5 => {
                let operator = self.pick(&["+", "-", "*"]);
                format!("({} {operator} {})", self.number(depth - 1), self.number(0))
            }
            6 => {
                let function = self.pick(&["coalesce", "nullif"]);
                format!("{function}({}, {})", self.number(depth - 1), self.number(0))
            }
            7 => format!(
                "CASE WHEN {} THEN {} END",
                self.condition(depth - 1),
                self.number(depth - 1)
            ),
            8 => format!("length({})", self.column(&["s"])),
            9 => {
                let function = self.pick(&["count", "max", "sum"]);
                let Subquery { body, alias } = self.subquery(depth - 1);
                format!("(SELECT {function}({alias}.b) {body})")
            }
            _ => {
                let Subquery { body, alias } = self.subquery(depth - 1);
                format!("(SELECT {alias}.b {body} ORDER BY 1 DESC NULLS LAST LIMIT 1)")
            }
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        let comparison = match self.scale {
            Scale::Small => self.pick(&["=", "=", "<", ">=", "<>", "IS DISTINCT FROM"]),
            // Among many values an equality would seldom leave a row.
            Scale::Large => self.pick(&["<", ">=", ">", "<>", "IS DISTINCT FROM"]),
        };
        let kinds = if depth == 0 { 6 } else { 13 };
        match self.random.usize(..kinds) {
            0..=2 => {
                let column = self.column(&["a", "b"]);
                format!(
                    "{column} {comparison} {}",
                    self.number(depth.saturating_sub(1))
                )
            }
            3 => format!(
                "{} {comparison} {}",
                self.column(&["s"]),
                self.column(&["s"])
            ),
            4 => {
                let tests = [
                    "IS NULL",
                    "IS NOT NULL",
                    "IN (1, 3)",
                    "NOT IN (2, 3)",
                    "BETWEEN 1 AND 20",
                ];
                format!("{} {}", self.column(&["a", "b"]), self.pick(&tests))
            }
            5 => {
                let tests = [
                    "LIKE '%x%'",
                    "NOT LIKE 'more%'",
                    "> 'n'",
                    "IN ('x', 'x1', NULL)",
                ];
                format!("{} {}", self.column(&["s"]), self.pick(&tests))
            }
            6..=8 => {
                let connective = self.pick(&["AND", "OR"]);
                format!(
                    "({} {connective} {})",
                    self.condition(depth - 1),
                    self.condition(depth - 1)
                )
            }
            9 => format!("NOT ({})", self.condition(depth - 1)),
            10 => {
                let keyword = self.pick(&["EXISTS", "NOT EXISTS"]);
                format!("{keyword} (SELECT 1 {})", self.subquery(depth - 1).body)
            }
            11 => {
                let value = self.number(0);
                let keyword = self.pick(&["IN", "NOT IN"]);
                let Subquery { body, alias } = self.subquery(depth - 1);
                format!("{value} {keyword} (SELECT {alias}.b {body})")
            }
            _ => self.greater_than_any(depth - 1),
        }
    }

    fn greater_than_any(&mut self, depth: usize) -> String {
        let value = self.number(0);
        let Subquery { body, alias } = self.subquery(depth);
        match self.engine {
            Engine::Mrsql => format!("({value} > ANY (SELECT {alias}.b {body}))"),
            Engine::Sqlite => format!(
                "CASE WHEN EXISTS (SELECT 1 {body} AND {value} > {alias}.b) THEN true \
                 WHEN EXISTS (SELECT 1 {body} AND ({value} > {alias}.b) IS NULL) THEN NULL ELSE false END"
            ),
        }
    }

    /// A subquery that may use the columns in scope.
    fn subquery(&mut self, depth: usize) -> Subquery {
        let mut conditions = Vec::new();
        let relation = match self.scale {
            Scale::Small => self.relation(depth),
            // SQLite runs it for each outer row, so it must find its rows through an index.
            Scale::Large => {
                let relation = self.relation(0);
                conditions.push(format!("{}.a = {}", relation.alias, self.column(&["a"])));
                relation
            }
        };
        self.scope.push(relation.alias.clone());
        conditions.push(self.condition(depth));
        self.scope.pop();
        Subquery {
            body: format!("FROM {} WHERE {}", relation.sql, conditions.join(" AND ")),
            alias: relation.alias,
        }
    }
}

/// Queries.
impl Generator {
    fn query(&mut self, depth: usize) -> String {
        if depth > 0 && self.one_in(6) {
            return self.set_operation(depth - 1);
        }
        let pieces = self.pieces(depth);
        let Pieces {
            body, text, a, b, ..
        } = &pieces;
        match self.random.usize(..10) {
            0..=3 => self.aggregation(&pieces),
            4 | 5 => self.window(&pieces),
            6 => {
                let limit = self.pick(&["LIMIT 4", "LIMIT 300 OFFSET 2"]);
                let order = "1 DESC NULLS LAST, 2 NULLS FIRST, 3 NULLS LAST";
                format!("SELECT {a} AS a, {b} AS b, {text} AS s {body} ORDER BY {order} {limit}")
            }
            7 => format!("SELECT DISTINCT {a} AS a, {b} AS b, {text} AS s {body}"),
            _ => format!("SELECT {a} AS a, {b} AS b, {text} AS s {body}"),
        }
    }

    fn set_operation(&mut self, depth: usize) -> String {
        let operator = self.pick(&["UNION", "INTERSECT", "EXCEPT"]);
        let left = self.query(depth);
        let right = self.query(depth);
        if self.random.bool() {
            return format!("SELECT * FROM ({left}) {operator} SELECT * FROM ({right})");
        }
        if self.engine == Engine::Mrsql || operator == "UNION" {
            return format!("SELECT * FROM ({left}) {operator} ALL SELECT * FROM ({right})");
        }
        // Numbering the copies of each row makes a set of a bag.
        let numbered = "SELECT *, row_number() OVER (PARTITION BY a, b, s) FROM";
        format!("SELECT a, b, s FROM ({numbered} ({left}) {operator} {numbered} ({right}))")
    }

    fn aggregation(&mut self, pieces: &Pieces) -> String {
        let Pieces {
            body,
            key,
            value,
            text,
            ..
        } = pieces;
        let total = match self.random.usize(..5) {
            0 => format!("count(DISTINCT {value})"),
            1 => format!("(sum(DISTINCT {value}) + count(DISTINCT {text}))"),
            2 => format!("count(*) FILTER (WHERE {value} > 1)"),
            _ => format!("{}({value})", self.pick(&["count", "sum", "min"])),
        };
        let by_key =
            format!("SELECT {key} AS a, {total} AS b, max({text}) AS s {body} GROUP BY {key}");
        let by_both = format!("SELECT {key} AS a, {total} AS b, {text} AS s {body} GROUP BY");
        match self.random.usize(..6) {
            0 => format!("SELECT count(*) AS a, {total} AS b, min({text}) AS s {body}"),
            1 => format!("{by_key} HAVING count(*) > 1"),
            2 => format!("{by_both} {key}, {text}"),
            3 if self.engine == Engine::Mrsql => format!("{by_both} ROLLUP ({key}, {text})"),
            3 => format!(
                "{by_both} {key}, {text} \
                 UNION ALL SELECT {key}, {total}, NULL {body} GROUP BY {key} \
                 UNION ALL SELECT NULL, {total}, NULL {body}"
            ),
            _ => by_key,
        }
    }

    /// Each of these functions gives the same value to all the rows that tie.
    fn window(&mut self, pieces: &Pieces) -> String {
        let Pieces {
            body,
            key,
            value,
            text,
            a,
            ..
        } = pieces;
        let partition = if self.one_in(4) {
            String::new()
        } else {
            format!("PARTITION BY {key}")
        };
        let window = format!("{partition} ORDER BY {value} NULLS LAST");
        let call = match self.random.usize(..5) {
            0 => format!("sum({value}) OVER ({window} RANGE BETWEEN 1 PRECEDING AND CURRENT ROW)"),
            1 => format!("count(*) OVER ({window} GROUPS BETWEEN CURRENT ROW AND 1 FOLLOWING)"),
            2 => format!("dense_rank() OVER ({window})"),
            _ => format!("rank() OVER ({window})"),
        };
        let condition = self.pick(&["b < 3", "b = 1", "a > 1", "true"]);
        format!(
            "SELECT * FROM (SELECT {a} AS a, {call} AS b, {text} AS s {body}) WHERE {condition}"
        )
    }

    fn pieces(&mut self, depth: usize) -> Pieces {
        let relation_count = self.random.usize(1..=depth + 1);
        let relations = (0..relation_count).map(|_| self.relation(depth)).collect();

        let enclosing = std::mem::take(&mut self.scope);
        let mut conditions = Vec::new();
        let from = self.joins(relations, &mut conditions);
        let key = self.column(&["a", "b"]);
        let value = self.column(&["a", "b"]);
        let text = self.column(&["s"]);

        self.scope.splice(0..0, enclosing.clone());
        if self.random.bool() {
            conditions.push(self.condition(depth));
        }
        let a = match self.scale {
            Scale::Small => self.number(depth),
            Scale::Large => self.column(&["a"]),
        };
        let b = self.number(depth);
        self.scope = enclosing;

        conditions.push("true".to_owned());
        let body = format!("FROM {from} WHERE {}", conditions.join(" AND "));
        Pieces {
            body,
            key,
            value,
            text,
            a,
            b,
        }
    }

    fn relation(&mut self, depth: usize) -> Relation {
        self.alias_count += 1;
        let alias = format!("r{}", self.alias_count);
        let sql = if depth == 0 || self.random.bool() {
            format!("{} AS {alias}", self.pick(&self.tables.clone()))
        } else {
            format!("({}) AS {alias}", self.query(depth - 1))
        };
        Relation { sql, alias }
    }

    /// Joins the relations, and brings them into scope. A cross join leaves its condition to `WHERE`.
    fn joins(
        &mut self,
        mut relations: Vec<Relation>,
        where_conditions: &mut Vec<String>,
    ) -> String {
        let first = relations.remove(0);
        self.scope.push(first.alias);
        let mut from = first.sql;
        for Relation { sql, alias } in relations {
            let (key, comparison) = match self.scale {
                Scale::Small => (
                    self.column(&["a", "b"]),
                    self.pick(&["=", "=", "+ 1 =", "<", "IS NOT DISTINCT FROM"]),
                ),
                Scale::Large => (self.column(&["a"]), self.pick(&["=", "=", "=", "+ 1 ="])),
            };
            let mut condition = format!("({key} {comparison} {alias}.a)");
            self.scope.push(alias);
            if self.random.bool() {
                condition += &format!(" AND {}", self.condition(0));
            }
            let kind = self.pick(&["INNER", "INNER", "LEFT", "RIGHT", "FULL"]);
            // Without rewrites a cross join is really made, which large tables cannot afford.
            if self.scale == Scale::Small && self.one_in(5) {
                from += &format!(" CROSS JOIN {sql}");
                where_conditions.push(condition);
            } else {
                from += &format!(" {kind} JOIN {sql} ON {condition}");
            }
        }
        from
    }
}
