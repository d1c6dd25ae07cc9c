//! Parquet's logical types keep their meaning, and our own files keep to what older readers know.

use std::fs::File;
use std::sync::Arc;

use parquet::basic::ColumnOrder;
use parquet::data_type::{
    ByteArrayType, DataType, FixedLenByteArray, FixedLenByteArrayType, Int64Type, Int96, Int96Type,
};
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::scratch::{Done, Scratch};

/// `t.parquet` with one optional column `v`, which has these values and then a NULL. `nested` puts it in a struct `s`.
fn file_of<T: DataType>(declaration: &str, nested: bool, values: &[T::T]) -> Scratch {
    let scratch = Scratch::new();
    let mut field = format!("optional {declaration};");
    if nested {
        field = format!("required group s {{ {field} }}");
    }
    let schema = Arc::new(parse_message_type(&format!("message m {{ {field} }}")).unwrap());
    let out = File::create(scratch.path("t.parquet")).unwrap();
    let mut file = SerializedFileWriter::new(out, schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let mut levels = vec![1; values.len()];
    levels.push(0);
    let writer = column.typed::<T>();
    writer.write_batch(values, Some(&levels), None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.close().unwrap();
    scratch
}

fn int96(days_since_1970: i32, nanos_of_day: u64) -> Int96 {
    let julian_day = (2_440_588 + days_since_1970) as u32;
    let halves = [nanos_of_day as u32, (nanos_of_day >> 32) as u32];
    Int96::from(vec![halves[0], halves[1], julian_day])
}

fn in_new_york(scratch: &Scratch, script: &str) -> Done {
    let script = format!("SET spark.sql.session.timeZone=America/New_York; {script}");
    scratch.run(&["--dialect", "hive", "-c", &script])
}

#[test]
fn intervals_uuids_and_enums_keep_their_meaning_at_any_depth() {
    let interval: FixedLenByteArray = [14_u32, 3, 1_500].map(u32::to_le_bytes).concat().into();
    let uuid: FixedLenByteArray = (0xf0..=0xff).collect::<Vec<u8>>().into();
    for (nested, column) in [(false, "v"), (true, "s.v")] {
        let intervals = file_of::<FixedLenByteArrayType>(
            "fixed_len_byte_array(12) v (INTERVAL)",
            nested,
            std::slice::from_ref(&interval),
        );
        let uuids = file_of::<FixedLenByteArrayType>(
            "fixed_len_byte_array(16) v (UUID)",
            nested,
            std::slice::from_ref(&uuid),
        );
        let enums = file_of::<ByteArrayType>("binary v (ENUM)", nested, &["café".into()]);
        for (scratch, value) in [
            (intervals, "1 year 2 months 3 days 00:00:01.5"),
            (uuids, "f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff"),
            (enums, "café"),
        ] {
            let all = format!("SELECT {column} AS v FROM 't.parquet'");
            assert_eq!(scratch.sql(&all).output(), format!("v\n{value}\n\n"));
            let found = scratch.sql(&format!("{all} WHERE {column} = '{value}'"));
            assert_eq!(found.output(), format!("v\n{value}\n"));
        }
    }
}

#[test]
fn nanoseconds_are_dropped_only_when_that_is_asked_for() {
    let timestamps = "int64 v (TIMESTAMP(NANOS, false))";
    let times = "int64 v (TIME(NANOS, false))";
    let old = |nanos| file_of::<Int96Type>("int96 v", false, &[int96(-200_000, nanos)]);
    for (exact, inexact, value) in [
        (
            file_of::<Int64Type>(timestamps, false, &[-2_000]),
            file_of::<Int64Type>(timestamps, false, &[-1_001]),
            "1969-12-31 23:59:59.999998",
        ),
        (
            file_of::<Int64Type>(times, false, &[1_000]),
            file_of::<Int64Type>(times, false, &[1_999]),
            "00:00:00.000001",
        ),
        (old(1_000), old(1_999), "1422-06-03 00:00:00.000001"),
    ] {
        let expected = format!("v\n{value}\n\n");
        assert_eq!(exact.sql("FROM 't.parquet'").output(), expected);
        for query in [
            "FROM 't.parquet'".to_owned(),
            format!("SELECT count(*) FROM 't.parquet' WHERE v > '{value}'"),
        ] {
            let refused = inexact.sql(&query);
            refused.assert_fails(4, &["column \"v\"", "truncate_nanoseconds => true"]);
        }
        let truncated = inexact.sql("FROM read_parquet('t.parquet', truncate_nanoseconds => true)");
        assert_eq!(truncated.output(), expected);
        let unused = inexact.sql("SELECT count(*) AS n FROM 't.parquet'");
        assert_eq!(unused.output(), "n\n2\n");
    }
}

#[test]
fn the_hive_dialect_reads_and_writes_timestamps_as_instants() {
    const HOUR: u64 = 3_600_000_000_000;
    let old = file_of::<Int96Type>("int96 v", false, &[int96(0, 12 * HOUR)]);
    let noon = [(12 * HOUR / 1_000) as i64];
    let instant = file_of::<Int64Type>("int64 v (TIMESTAMP(MICROS, true))", false, &noon);
    let local = file_of::<Int64Type>("int64 v (TIMESTAMP(MICROS, false))", false, &noon);
    for (scratch, time) in [(old, "07"), (instant, "07"), (local, "12")] {
        let script = format!(
            "CREATE EXTERNAL TABLE t (v TIMESTAMP) STORED AS PARQUET LOCATION '.';
             SELECT v FROM t WHERE v = '1970-01-01 {time}:00:00'"
        );
        let rows = in_new_york(&scratch, &script).output();
        assert_eq!(rows, format!("v\n1970-01-01 {time}:00:00\n"));
    }

    let scratch = Scratch::new();
    let script =
        "CREATE EXTERNAL TABLE t (v TIMESTAMP, vs ARRAY<TIMESTAMP>) STORED AS PARQUET LOCATION 't';
        INSERT INTO t SELECT v, array(v) FROM (SELECT TIMESTAMP '2024-07-01 08:00:00' AS v) one;
        SELECT v, vs[0] AS first FROM t";
    assert_eq!(
        in_new_york(&scratch, script).output(),
        "v,first\n2024-07-01 08:00:00,2024-07-01 08:00:00\n"
    );
    assert_eq!(
        scratch.sql("SELECT v, vs[1] AS first FROM 't'").output(),
        "v,first\n2024-07-01 12:00:00+00,2024-07-01 12:00:00+00\n"
    );
}

#[test]
fn doubles_are_written_in_the_order_that_older_readers_know() {
    let scratch = Scratch::new();
    let copy = "COPY (SELECT x::DOUBLE AS x, [x::FLOAT] AS xs
        FROM (VALUES ('0'), ('0'), ('-0.0'), ('-0.0'), ('nan'), ('1'), ('-1'), ('2')) t(x))
        TO 't.parquet' (ROW_GROUP_SIZE 2)";
    scratch.sql(copy).output();

    let file = File::open(scratch.path("t.parquet")).unwrap();
    let footer = ParquetMetaDataReader::new()
        .parse_and_finish(&file)
        .unwrap();
    for order in footer.file_metadata().column_orders().unwrap() {
        assert!(matches!(order, ColumnOrder::TYPE_DEFINED_ORDER(_)));
    }
    let expected = [
        Some([-0.0, 0.0]),
        Some([-0.0, 0.0]),
        None,
        Some([-1.0, 2.0]),
    ];
    for (group, expected) in footer.row_groups().iter().zip(expected) {
        let statistics = group.column(0).statistics().unwrap();
        let bounds = statistics.min_bytes_opt().zip(statistics.max_bytes_opt());
        assert_eq!(
            bounds.map(|(least, greatest)| [least, greatest].concat()),
            expected.map(|ends| ends.map(f64::to_le_bytes).concat())
        );
    }
    for (condition, count) in [
        ("x = 0", 4),
        ("x < 0", 1),
        ("x <= -0.0::DOUBLE", 5),
        ("x = 1", 1),
        ("x > 5", 1),
        ("x = 'nan'::DOUBLE", 1),
    ] {
        let query = format!("SELECT count(*) AS n FROM 't.parquet' WHERE {condition}");
        assert_eq!(scratch.sql(&query).output(), format!("n\n{count}\n"));
    }
}
