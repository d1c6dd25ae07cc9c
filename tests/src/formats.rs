//! What holds for every kind of file: names, partition folders, and files that change under a query.

use std::fs;

use mrsql_storage::remote;

use crate::scratch::{Scratch, csv, session};

#[test]
fn a_file_is_written_as_it_is_named() {
    let scratch = Scratch::new();
    let cases: [(&str, &str, &[u8]); 11] = [
        ("x.csv.zstd", "", b"\x28\xb5\x2f\xfd"),
        ("x.csv.GZIP", "", b"\x1f\x8b"),
        ("x.json.bzip2", "", b"BZh"),
        ("x.gz", "", b"\x1f\x8b"),
        ("x.csv.gz", "(COMPRESSION gzip)", b"\x1f\x8b"),
        ("x.tsv", "(FORMAT csv, DELIMITER '\t')", b"a\tb\n"),
        ("x.csv", "(DELIMITER ';')", b"a;b\n"),
        ("x.zip.csv", "", b"a,b\n"),
        ("x.parquet", "(COMPRESSION gzip)", b"PAR1"),
        ("x.dat", "(FORMAT parquet)", b"PAR1"),
        ("x", "(COMPRESSION gzip)", b"\x1f\x8b"),
    ];
    for (name, options, start) in cases {
        let script = format!("COPY (SELECT 1 AS a, 2 AS b) TO '{name}' {options}; FROM './{name}'");
        assert_eq!(scratch.sql(&script).output(), "a,b\n1,2\n", "{name}");
        let contents = fs::read(scratch.path(name)).unwrap();
        assert!(contents.starts_with(start), "{name}");
    }
}

#[test]
fn a_name_that_would_lie_is_refused() {
    let scratch = Scratch::new();
    for (target, message) in [
        ("'x.xlsx'", "does not write .xlsx"),
        ("'x.xlsx' (FORMAT csv)", "does not write .xlsx"),
        ("'x.csv.zip'", "does not write .zip"),
        ("'x.csv.xz'", "does not write .xz"),
        ("'x.csv.snappy'", "does not write .snappy"),
        ("'x.tar.gz'", "does not write .tar"),
        ("'x.ORC'", "does not write .orc"),
        ("'x.avro' (PARTITION_BY a)", "does not write .avro"),
        ("'x.csv' (FORMAT parquet)", "end the name in .parquet"),
        ("'x.txt' (FORMAT parquet)", "end the name in .parquet"),
        ("'x.parquet.gz'", "end the name in .parquet"),
        ("'x.parquet' (FORMAT csv)", "end the name in .csv"),
        ("'x.tsv' (FORMAT csv)", "end the name in .csv"),
        ("'x.jsonl' (ARRAY)", "end the name in .json"),
        ("'x.csv' (COMPRESSION gzip)", "end the name in .csv.gz"),
        ("'x.csv.gz' (COMPRESSION zstd)", "end the name in .csv.zst"),
        ("'x.csv.gz' (COMPRESSION none)", "end the name in .csv"),
    ] {
        let copy = format!("COPY (SELECT 1 AS a, 2 AS b) TO {target}");
        scratch.sql(&copy).assert_fails(3, &[message]);
    }
    for [name, format] in [
        ["x.xlsx", "csv"],
        ["x.parquet", "csv"],
        ["x.csv.gz", "csv"],
        ["x.csv", "json"],
        ["x.json", "table"],
    ] {
        let done = scratch.run(&["-c", "SELECT 1", "-o", name, "--format", format]);
        done.assert_fails(2, &["printed as plain text"]);
    }
    assert_eq!(scratch.files(""), [""; 0]);
}

#[test]
fn a_folder_gives_its_key_whether_or_not_the_files_store_it() {
    for format in ["csv", "json", "parquet"] {
        let scratch = Scratch::new();
        for folder in ["t/day=1", "t/day=2", "t/day=3"] {
            fs::create_dir_all(scratch.path(folder)).unwrap();
        }
        let copy = |columns: &str, folder: &str| {
            let copy = format!("COPY (SELECT {columns}) TO '{folder}/0.{format}'");
            scratch.sql(&copy).output();
        };
        copy("1 AS day, 10 AS n", "t/day=1");
        copy("20 AS n", "t/day=2");
        copy("99 AS day, 30 AS n", "t/day=3");
        let rows = |query: &str| scratch.sql(query).output();
        assert_eq!(rows("FROM 't'"), "day,n\n1,10\n2,20\n3,30\n");
        assert_eq!(rows("SELECT n FROM 't' WHERE day > 1"), "n\n20\n30\n");
        assert_eq!(
            rows("SELECT day FROM read_files('t', hive_partitioning => false)"),
            "day\n1\n\n99\n"
        );

        // A file outside the folders keeps the value that it stores.
        copy("4 AS day, 40 AS n", "t");
        assert_eq!(rows("SELECT n FROM 't' WHERE day % 2 = 0"), "n\n40\n20\n");
    }
}

#[test]
fn unfinished_uploads_and_folder_markers_are_not_data() {
    let scratch = Scratch::new();
    for name in ["a.csv", "é.csv._COPYING_", "day=1_$folder$", "_b.csv"] {
        scratch.write(&format!("t/{name}"), "n\n1\n");
    }
    for path in ["t", "t/*", "t/_*"] {
        let count = scratch.sql(&format!("SELECT count(*) AS n FROM '{path}'"));
        assert_eq!(count.output(), "n\n1\n");
    }
}

#[test]
fn a_folder_that_a_log_governs_is_refused_by_name() {
    for (evidence, name) in [
        ("_delta_log/00000000000000000000.json", "Delta Lake"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("_spark_metadata/0", "Spark stream"),
        ("metadata/00001-5f3a.metadata.json", "Iceberg"),
    ] {
        let scratch = Scratch::new();
        scratch.write("lake/t/day=1/0.csv", "n\n1\n");
        scratch.write(&format!("lake/t/{evidence}"), "{\"n\": 2}\n");
        for path in ["lake", "lake/t", "lake/t/day=1", "lake/*/*/*.csv"] {
            let done = scratch.sql(&format!("FROM '{path}'"));
            done.assert_fails(4, &[name, "lake/t"]);
        }
        let inside = scratch.shell("cd lake/t/day=1 && mrsql -c \"FROM '*.csv'\"");
        inside.assert_fails(4, &[name]);
        let one_file = scratch.sql("SELECT n FROM 'lake/t/day=1/0.csv'");
        assert_eq!(one_file.output(), "n\n1\n");
        let (log, _) = evidence.split_once('/').unwrap();
        let log_itself = scratch.sql(&format!("FROM read_json('lake/t/{log}/*')"));
        assert_eq!(log_itself.output(), "n\n2\n");
    }
}

#[test]
fn hives_transactions_are_told_from_folders_with_like_names() {
    for (file, is_transaction) in [
        ("base_0000005/000000_0", true),
        ("day=1/delta_0000006_0000006_0000/000000_0", true),
        ("delete_delta_7_7/bucket_00000", true),
        ("base_2024/0.csv", false),
        ("delta_20230101_20240101/0.csv", false),
        ("metadata/columns.metadata.json.csv", false),
    ] {
        let scratch = Scratch::new();
        let done = scratch
            .write(&format!("t/{file}"), "n\n1\n")
            .sql("FROM 't'");
        if is_transaction {
            done.assert_fails(4, &["transactional table"]);
        } else {
            assert_eq!(done.output(), "n\n1\n");
        }
    }
}

#[test]
fn a_remote_table_is_refused_from_above_it_and_from_inside_it() {
    remote::serve_from_memory("s3://lake");
    for key in [
        "delta/t/_delta_log/0.json",
        "delta/t/day=1/0.csv",
        "iceberg/t/metadata/v1.metadata.json",
        "iceberg/t/day=1/0.csv",
        "hive/t/day=1/base_0000001/0.csv",
        "plain/t/day=1/0.csv",
        "plain/t/day=1_$folder$",
    ] {
        remote::put(&format!("s3://lake/{key}"), b"n\n1\n".to_vec()).unwrap();
    }
    let rows = |path: &str| {
        csv(
            &mut session(""),
            &format!("SELECT n FROM 's3://lake/{path}'"),
        )
    };
    for (folder, name) in [
        ("delta", "Delta Lake"),
        ("iceberg", "Iceberg"),
        ("hive", "transactional"),
    ] {
        for below in ["", "/t", "/t/day=1", "/*/day=*"] {
            let error = rows(&format!("{folder}{below}")).unwrap_err();
            assert!(error.contains(name), "{error}");
        }
    }
    for path in ["plain", "p*/t", "delta/t/day=1/0.csv"] {
        assert_eq!(rows(path).unwrap(), "n\n1\n");
    }
}
