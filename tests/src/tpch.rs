//! TPC-H at scale 0.01, with the data and the queries of the `tpchgen` crate, against answers recorded from DuckDB.
//!
//! `DUCKDB=path/to/duckdb` records the answers again.

use std::fmt::Display;

use tpchgen::generators::*;

use crate::scratch::{Done, Scratch, project};

const ROWS_RECORDED: usize = 10;

/// Each query's parameters, separated by commas.
const PARAMETERS: [&str; 22] = [
    "90",
    "15,BRASS,EUROPE",
    "BUILDING,1995-03-15",
    "1993-07-01",
    "ASIA,1994-01-01",
    "1994-01-01,0.06,24",
    "FRANCE,GERMANY",
    "BRAZIL,AMERICA,ECONOMY ANODIZED STEEL",
    "green",
    "1993-10-01",
    "GERMANY,0.001",
    "MAIL,SHIP,1994-01-01",
    "special,requests",
    "1995-09-01",
    "1996-01-01",
    "Brand#45,MEDIUM POLISHED,49,14,23,45,19,3,36,9",
    "Brand#44,WRAP PKG",
    "270",
    "Brand#12,Brand#23,Brand#34,1,10,20",
    "forest,1994-01-01,CANADA",
    "SAUDI ARABIA",
    "13,31,23,29,30,18,17",
];

/// Writes a table, and gives the statement that loads it.
fn table(
    scratch: &Scratch,
    name: &str,
    prefix: &str,
    columns: &str,
    rows: impl IntoIterator<Item: Display>,
) -> String {
    scratch.write(
        name,
        rows.into_iter()
            .map(|row| row.to_string().trim_end_matches('|').to_owned() + "\n")
            .collect::<String>(),
    );
    let type_of = |column: &str| match column {
        _ if column.ends_with("key")
            || ["size", "availqty", "linenumber", "shippriority"].contains(&column) =>
        {
            "BIGINT"
        }
        _ if column.ends_with("price")
            || ["acctbal", "supplycost", "quantity", "discount", "tax"].contains(&column) =>
        {
            "DECIMAL(15, 2)"
        }
        _ if column.ends_with("date") => "DATE",
        _ => "VARCHAR",
    };
    let columns: Vec<String> = columns
        .split(' ')
        .map(|column| format!("'{prefix}_{column}': '{}'", type_of(column)))
        .collect();
    let source = format!(
        "read_csv('./{name}', delim = '|', header = false, columns = {{{}}})",
        columns.join(", ")
    );
    format!(
        "COPY (FROM {source}) TO '{name}.parquet'; CREATE VIEW {name} AS FROM '{name}.parquet';"
    )
}

fn query(number: usize) -> String {
    let text = tpchgen::q_and_a::queries::query(number as i32)
        .unwrap()
        .replace(" day (3)", " day")
        .replace(":s", "");
    let parameters: Vec<&str> = PARAMETERS[number - 1].split(',').collect();
    parameters
        .iter()
        .enumerate()
        .rfold(text, |text, (at, value)| {
            text.replace(&format!(":{}", at + 1), value)
        })
        + ";"
}

/// Each result's size and first rows, with numbers to ten digits.
pub fn summary(output: &str, most_rows: usize) -> String {
    let cell = |cell: &str| {
        cell.parse::<f64>().map_or(cell.to_owned(), |number| {
            format!("{number:.9e}").parse::<f64>().unwrap().to_string()
        })
    };
    let result = |(number, text): (usize, &str)| {
        let rows: Vec<_> = csv::Reader::from_reader(text.as_bytes())
            .into_records()
            .map(Result::unwrap)
            .collect();
        let lines = rows.iter().take(most_rows).map(|row| {
            row.iter()
                .map(cell)
                .collect::<Vec<_>>()
                .join("|")
                .trim_end()
                .to_owned()
                + "\n"
        });
        format!(
            "-- query {number}: {} rows\n{}",
            rows.len(),
            lines.collect::<String>()
        )
    };
    output
        .split("next\nquery\n")
        .enumerate()
        .skip(1)
        .map(result)
        .collect()
}

/// Writes the data, and `tpch.sql` to load it and run the 22 queries.
pub fn prepare(scratch: &Scratch, scale: f64) {
    let items = "orderkey partkey suppkey linenumber quantity extendedprice discount tax returnflag linestatus shipdate commitdate receiptdate shipinstruct shipmode comment";
    let tables = [
        table(
            scratch,
            "region",
            "r",
            "regionkey name comment",
            RegionGenerator::new(scale, 1, 1),
        ),
        table(
            scratch,
            "nation",
            "n",
            "nationkey name regionkey comment",
            NationGenerator::new(scale, 1, 1),
        ),
        table(
            scratch,
            "part",
            "p",
            "partkey name mfgr brand type size container retailprice comment",
            PartGenerator::new(scale, 1, 1),
        ),
        table(
            scratch,
            "supplier",
            "s",
            "suppkey name address nationkey phone acctbal comment",
            SupplierGenerator::new(scale, 1, 1),
        ),
        table(
            scratch,
            "partsupp",
            "ps",
            "partkey suppkey availqty supplycost comment",
            PartSuppGenerator::new(scale, 1, 1),
        ),
        table(
            scratch,
            "customer",
            "c",
            "custkey name address nationkey phone acctbal mktsegment comment",
            CustomerGenerator::new(scale, 1, 1),
        ),
        table(
            scratch,
            "orders",
            "o",
            "orderkey custkey orderstatus totalprice orderdate orderpriority clerk shippriority comment",
            OrderGenerator::new(scale, 1, 1),
        ),
        table(
            scratch,
            "lineitem",
            "l",
            items,
            LineItemGenerator::new(scale, 1, 1),
        ),
    ];
    let queries: String = (1..=22)
        .map(|number| format!("SELECT 'query' AS next;\n{}\n", query(number)))
        .collect();
    scratch.write("tpch.sql", tables.concat() + &queries);
}

#[test]
fn answers_are_duckdbs() {
    let scratch = Scratch::new();
    prepare(&scratch, 0.01);
    let answers = project("tests/answers/tpch.txt");
    if let Ok(duckdb) = std::env::var("DUCKDB") {
        std::fs::write(
            &answers,
            summary(
                &Done::of(scratch.program(duckdb).args(["-csv", "-f", "tpch.sql"])).output(),
                ROWS_RECORDED,
            ),
        )
        .unwrap();
    }
    let ours = summary(&scratch.run(&["-f", "tpch.sql"]).output(), ROWS_RECORDED);
    let expected = std::fs::read_to_string(answers).unwrap();
    assert_eq!(ours.lines().count(), expected.lines().count());
    ours.lines()
        .zip(expected.lines())
        .for_each(|(ours, expected)| assert_eq!(ours, expected));
}
