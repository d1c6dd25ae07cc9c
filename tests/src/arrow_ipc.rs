//! Arrow files and streams, as mrsql and as other programs write them.

use std::fs;
use std::sync::Arc;

use mrsql_executor::ErrorKind;
use mrsql_executor::arrow::array::{
    ArrayRef, DictionaryArray, Int32Array, RecordBatch, StringViewArray, TimestampNanosecondArray,
};
use mrsql_executor::arrow::datatypes::Int8Type;
use mrsql_executor::arrow::ipc::writer::StreamWriter;

use crate::scratch::{Scratch, csv, session};
use crate::simulated_cluster;

const SMALL_TASKS: &str = "SET split_size = 2000; SET batch_size = 50";

const EVERY_TYPE: &str = "SELECT i, i % 3 AS k, i % 2 = 0 AS even, (i / 7)::DECIMAL(9, 2) AS money,
    nullif('a text that is too long for a view: ' || i % 5, 'a text that is too long for a view: 0') AS s,
    DATE '2024-01-01' + i::INT AS day, TIMESTAMPTZ '2024-01-01 00:00:00.5' AS moment,
    INTERVAL '1 month 2 days' AS span, 'x'::BLOB AS bytes, [{'n': i, 't': 'v' || i}] AS nested, MAP {'a': i} AS map
    FROM range(600) t(i)";

/// A stream of three batches. Each replaces the dictionary of the one before.
fn stream_from_elsewhere() -> Vec<u8> {
    let batch = |first: i32, cities: [Option<&str>; 2]| {
        let notes = ["short", "longer than twelve bytes"];
        let columns: [(&str, ArrayRef, bool); 3] = [
            (
                "id",
                Arc::new(Int32Array::from(vec![first, first + 1])),
                true,
            ),
            (
                "city",
                Arc::new(DictionaryArray::<Int8Type>::from_iter(cities)),
                true,
            ),
            (
                "note",
                Arc::new(StringViewArray::from_iter_values(notes)),
                true,
            ),
        ];
        RecordBatch::try_from_iter_with_nullable(columns).unwrap()
    };
    stream_of(&[
        batch(0, [Some("Oslo"), Some("Rome")]),
        batch(2, [Some("Lima"), None]),
        batch(4, [Some("Rome"), Some("Oslo")]),
    ])
}

fn stream_of(batches: &[RecordBatch]) -> Vec<u8> {
    let mut writer = StreamWriter::try_new(vec![], &batches[0].schema()).unwrap();
    for batch in batches {
        writer.write(batch).unwrap();
    }
    writer.into_inner().unwrap()
}

#[test]
fn every_type_comes_back_on_one_machine_and_on_a_cluster() {
    for mut session in [
        session(SMALL_TASKS),
        simulated_cluster::session(SMALL_TASKS),
    ] {
        let scratch = Scratch::new();
        let expected = csv(&mut session, EVERY_TYPE).unwrap();
        for (name, options) in [
            ("t.arrow", ""),
            ("t.arrows", ""),
            ("t.feather", "(COMPRESSION lz4)"),
            ("unnamed", "(FORMAT arrows, COMPRESSION zstd)"),
        ] {
            let path = scratch.path(name).display().to_string();
            let script = format!("COPY ({EVERY_TYPE}) TO '{path}' {options}; FROM '{path}'");
            assert_eq!(csv(&mut session, &script).unwrap(), expected, "{name}");
        }
        let starts_with = |name, start| fs::read(scratch.path(name)).unwrap().starts_with(start);
        assert!(starts_with("t.arrow", b"ARROW1") && starts_with("t.arrows", &[0xff; 4]));

        let folder = scratch.path("parts").display().to_string();
        let script = format!(
            "COPY ({EVERY_TYPE}) TO '{folder}' (FORMAT arrow, PARTITION_BY k);
             SELECT count(*) AS n, min(i) AS least FROM read_arrow('{folder}') WHERE k = 2"
        );
        assert_eq!(csv(&mut session, &script).unwrap(), "n,least\n200,2\n");
    }
}

#[test]
fn each_batch_is_read_with_its_own_dictionary_however_the_stream_is_split() {
    let scratch = Scratch::new();
    scratch.write("t.arrow", stream_from_elsewhere());
    for split_size in [1, 500, 100_000] {
        let script = format!(
            "SET split_size = {split_size}; SELECT city, length(note) AS n, id FROM 't.arrow'"
        );
        assert_eq!(
            scratch.sql(&script).output(),
            "city,n,id\nOslo,5,0\nRome,24,1\nLima,5,2\n,24,3\nRome,5,4\nOslo,24,5\n"
        );
    }
}

#[test]
fn nanoseconds_are_dropped_only_when_that_is_asked_for() {
    let times: ArrayRef = Arc::new(TimestampNanosecondArray::from(vec![1_999]));
    let scratch = Scratch::new();
    let batch = RecordBatch::try_from_iter([("t", times)]).unwrap();
    scratch.write("t.arrows", stream_of(&[batch]));
    let refused = scratch.sql("FROM 't.arrows'");
    refused.assert_fails(4, &["truncate_nanoseconds"]);
    let truncated = scratch.sql("FROM read_arrow('t.arrows', truncate_nanoseconds => true)");
    assert_eq!(truncated.output(), "t\n1970-01-01 00:00:00.000001\n");
}

#[test]
fn a_file_that_is_cut_short_anywhere_is_an_error_about_its_data() {
    let scratch = Scratch::new();
    let stream = stream_from_elsewhere();
    scratch.write("t.arrows", &stream);
    scratch.sql("COPY (FROM 't.arrows') TO 't.arrow'").output();
    let file = fs::read(scratch.path("t.arrow")).unwrap();

    let mut session = session("");
    let query = format!("FROM '{}'", scratch.path("bad.arrow").display());
    let mut damaged = vec![stream.repeat(2)];
    for whole in [&stream, &file] {
        let lengths = (8..whole.len()).step_by(8);
        damaged.extend(lengths.map(|length| whole[..length].to_vec()));
    }
    for contents in damaged {
        scratch.write("bad.arrow", &contents);
        let error = session.query(&query).err().unwrap();
        assert!(matches!(error.kind(), ErrorKind::Data { .. }), "{error}");
    }
}
