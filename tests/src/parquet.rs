//! Parquet as other programs write it.

use std::fs::File;
use std::sync::Arc;

use mrsql_executor::arrow::array::{ArrayRef, Float64Array, Int32Array, RecordBatch, StringArray};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder, WriterVersion};

use crate::scratch::Scratch;

const ROWS: i32 = 100_000;

fn write(scratch: &Scratch, properties: WriterPropertiesBuilder) {
    let columns: [(&str, ArrayRef); 4] = [
        ("id", Arc::new(Int32Array::from_iter_values(0..ROWS))),
        (
            "x",
            Arc::new(Float64Array::from_iter_values(
                (0..ROWS).map(|id| if id == 5 { f64::NAN } else { id.into() }),
            )),
        ),
        (
            "s",
            Arc::new(StringArray::from_iter((0..ROWS).map(|id| {
                (id % 3 > 0).then(|| format!("a rather long key {}", 2 * (id % 1_000)))
            }))),
        ),
        (
            "n",
            Arc::new(Int32Array::from_iter(
                (0..ROWS).map(|id| (id % 7 > 0 && id < 90_000).then_some(id % 50 - 25)),
            )),
        ),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = ArrowWriter::try_new(
        File::create(scratch.path("t.parquet")).unwrap(),
        batch.schema(),
        Some(properties.build()),
    )
    .unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
}

#[test]
fn every_encoding_and_filter_gives_the_same_rows() {
    let plain = || {
        WriterProperties::builder()
            .set_max_row_group_row_count(Some(60_000))
            .set_data_page_row_count_limit(3_000)
    };
    let layouts = [
        plain()
            .set_bloom_filter_enabled(true)
            .set_compression(Compression::SNAPPY),
        plain()
            .set_dictionary_enabled(false)
            .set_compression(Compression::ZSTD(Default::default())),
        plain()
            .set_dictionary_page_size_limit(2_000)
            .set_compression(Compression::LZ4_RAW),
        plain()
            .set_writer_version(WriterVersion::PARQUET_2_0)
            .set_compression(Compression::GZIP(Default::default())),
        plain()
            .set_dictionary_enabled(false)
            .set_column_encoding("id".into(), Encoding::DELTA_BINARY_PACKED),
    ];
    let table = "SELECT range AS id, if(id = 5, 'nan'::DOUBLE, id) AS x, if(id % 3 > 0, 'a rather long key ' || 2 * (id % 1000), NULL) AS s, \
        if(id % 7 > 0 AND id < 90000, id % 50 - 25, NULL) AS n FROM range(100000)";
    let conditions = [
        "true",
        "id BETWEEN 59990 AND 60010",
        "x > 99998",
        "s = 'a rather long key 7'",
        "s LIKE '%77%' AND n < 0",
        "n IS NULL",
        "id IN (3, 70000)",
    ];
    let queries = |source: &str| {
        conditions.map(|condition| format!("SELECT count(*), sum(id), sum(n), count(s), max(s), sum(id * length(s)) FROM {source} WHERE {condition};")).concat()
    };
    let scratch = Scratch::new();
    let expected = scratch
        .sql(&format!("CREATE TABLE t AS {table}; {}", queries("t")))
        .output();
    for properties in layouts {
        write(&scratch, properties);
        assert_eq!(scratch.sql(&queries("'t.parquet'")).output(), expected);
    }
}

#[test]
fn pages_that_cannot_match_are_not_read() {
    let scratch = Scratch::new();
    write(
        &scratch,
        WriterProperties::builder().set_data_page_row_count_limit(1_024),
    );
    scratch
        .run(&[
            "-c",
            "FROM 't.parquet' WHERE id = 50000",
            "--report",
            "r.json",
        ])
        .output();
    let report: serde_json::Value = serde_json::from_str(&scratch.read("r.json")).unwrap();
    assert!(
        report["statements"][0]["stages"][0]["map_input_rows"]
            .as_u64()
            .unwrap()
            <= 1_024
    );
}

#[test]
fn every_type_reads_back() {
    let row = "SELECT true AS a, 1::TINYINT AS b, 1.5::FLOAT AS c, 1.25 AS d, 123456789012345678901.5 AS e, DATE '1960-01-01' AS f, TIME '10:00' AS g, \
        TIMESTAMP '2024-01-01 10:00:00.000001' AS h, TIMESTAMPTZ '2024-01-01 10:00+01' AS i, '\\x00'::BLOB AS j, [[1], NULL] AS k, {'x': [NULL, 'a']} AS l, \
        MAP {'k': 1} AS m, NULL AS n, -123456789012.345 AS o";
    let scratch = Scratch::new();
    let expected = scratch.sql(&format!("{row}; DESCRIBE {row}")).output();
    assert_eq!(
        scratch
            .sql(&format!(
                "COPY ({row}) TO 't.parquet'; FROM 't.parquet'; DESCRIBE 't.parquet'"
            ))
            .output(),
        expected
    );
}

#[test]
fn files_of_differing_schemas_are_matched_by_name() {
    let script = "COPY (SELECT 1 AS a, 'x' AS b) TO '1.parquet'; COPY (SELECT true AS c, 2.5 AS A) TO '2.parquet'; FROM '*.parquet'";
    assert_eq!(
        Scratch::new().sql(script).output(),
        "a,b,c\n1.0,x,\n2.5,,true\n"
    );
}

#[test]
fn a_damaged_file_is_never_a_crash() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(1);
    scratch
        .sql("COPY (SELECT range AS n, 'key ' || range % 9 AS s FROM range(200)) TO 't.parquet' (COMPRESSION none)")
        .output();
    let whole = std::fs::read(scratch.path("t.parquet")).unwrap();
    for _ in 0..60 {
        let mut bytes = whole.clone();
        (0..8).for_each(|_| bytes[random.usize(..whole.len())] = random.u8(..));
        let done = scratch
            .write("bad.parquet", bytes)
            .sql("FROM 'bad.parquet'");
        assert!(
            done.status == 0 || (done.status == 4 && done.stderr.contains("bad.parquet")),
            "{done:?}"
        );
    }
}
