//! Text files as people really have them.

use crate::scratch::Scratch;

/// More rows than the sample takes, and then a last part.
fn long_file(header: &str, row: impl Fn(usize) -> String, last: &str) -> String {
    format!(
        "{header}{}{last}",
        (1..=20_000).map(|at| row(at) + "\n").collect::<String>()
    )
}

#[test]
fn every_way_of_saving_a_table_reads_the_same() {
    let utf16: Vec<u8> = "\u{feff}name\tpay\thired\r\nZoë\t1250.5\t1981-09-28\r\nBo\t800\t\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let forms: [&[u8]; 11] = [
        "name,pay,hired\nZoë,1250.5,1981-09-28\nBo,800,".as_bytes(),
        "name,pay,hired\rZoë,1250.5,1981/9/28\rBo,800,NA\r".as_bytes(),
        "Staff list\n\nname;pay;hired\r\n\r\nZoë;1.250,5;28.09.1981\nBo;800;\n\n".as_bytes(),
        "Staff list,,\n,,\nname,pay,hired\nZoë,\"1,250.50\",09/28/1981\nBo,800,\n".as_bytes(),
        "sep=|\nname|pay|hired\nZoë|1 250,5|28/09/1981\nBo|800|\\N\n".as_bytes(),
        "name, pay, hired\n\"Zoë\", 1250.5, \"Sep 28, 1981\"\nBo, 800, \n".as_bytes(),
        "\"name\",\"pay\",\"hired\"\n\"Zoë\",\"1.2505e3\",\"28-Sep-1981\"\n\"Bo\",\"800\",\"\"\n".as_bytes(),
        &utf16,
        "{\"name\":\"Zo\\u00eb\",\"pay\":1250.5,\"hired\":\"1981-09-28\"}\n\n{\"pay\": 800, \"name\": \"Bo\"}\n".as_bytes(),
        "[\n {\"name\": \"Zoë\",\n  \"pay\": 1250.5, \"hired\": \"1981-09-28\"},\n {\"name\": \"Bo\", \"pay\": 8e2, \"hired\": null}\n]".as_bytes(),
        "name=Zoë pay=1250.5 hired=1981-09-28\nname=\"Bo\" pay=800\n".as_bytes(),
    ];
    for form in forms {
        let done = Scratch::new().write("staff", form).sql("FROM './staff'");
        assert_eq!(
            done.output(),
            "name,pay,hired\nZoë,1250.5,1981-09-28\nBo,800.0,\n",
            "{}",
            String::from_utf8_lossy(form)
        );
    }
}

#[test]
fn what_is_ambiguous_is_refused_by_name() {
    let scratch = Scratch::new();
    scratch
        .write(
            "a.csv",
            "id,pay,day\n1,\"1,250\",03/04/2021\n2,\"2,500\",05/06/2021\n",
        )
        .write("b.csv", "red,small\nblue,large\nred,large\n");
    scratch.sql("SELECT sum(pay) FROM 'a.csv'").assert_fails(
        4,
        &["a.csv, line 2", "\"1,250\" may have thousands or decimals"],
    );
    scratch
        .sql("CREATE TABLE t AS FROM 'a.csv'; FROM t ORDER BY day")
        .assert_fails(4, &["day or the month first"]);
    scratch.sql("FROM 'b.csv'").assert_fails(4, &["header =>"]);
    let declared = "SELECT sum(pay) AS pay, max(day) AS day FROM read_csv('a.csv', thousands => ',', dateformat => '%d/%m/%Y')";
    assert_eq!(scratch.sql(declared).output(), "pay,day\n3750,2021-06-05\n");
}

#[test]
fn a_late_value_widens_its_column() {
    for (last, query, expected) in [
        ("0,7.25,2024-01-01,\n", "sum(n)", "160007.25"),
        (
            "0,99999999999999999999,2024-01-01,\n",
            "max(n)",
            "99999999999999999999",
        ),
        ("0,007,2024-01-01,\n", "min(n)", "007"),
        (
            "0,annex,2024-01-01,\n",
            "count(*) FILTER (n = 'annex')",
            "1",
        ),
        ("0,8,2024-01-02 10:30,\n", "max(day)", "2024-01-02 10:30:00"),
        ("0,8,2024-01-01,x\n", "max(upper(note))", "X"),
    ] {
        let file = long_file("id,n,day,note\n", |at| format!("{at},8,2024-01-01,"), last);
        assert_eq!(
            Scratch::new()
                .write("t.csv", file)
                .sql(&format!("SELECT {query} AS x FROM 't.csv'"))
                .output(),
            format!("x\n{expected}\n")
        );
    }
}

#[test]
fn a_late_value_settles_the_order_of_day_and_month() {
    let scratch = Scratch::new();
    scratch.write(
        "t.csv",
        long_file(
            "id,day\n",
            |at| format!("{at},03/04/2021"),
            "0,04/25/2021\n",
        ),
    );
    assert_eq!(
        scratch.sql("SELECT min(day) AS x FROM 't.csv'").output(),
        "x\n2021-03-04\n"
    );
    assert_eq!(
        scratch
            .sql("SELECT day AS x FROM read_csv('t.csv', types => {'day': 'DATE'}) LIMIT 1")
            .output(),
        "x\n2021-03-04\n"
    );
}

#[test]
fn late_json_keys_become_columns() {
    let scratch = Scratch::new();
    scratch.write(
        "t.jsonl",
        long_file(
            "",
            |at| format!(r#"{{"id":{at},"o":{{"a":[1]}}}}"#),
            r#"{"id":0,"cause":"disk","o":{"a":[2.5],"b":true}}"#,
        ),
    );
    assert_eq!(
        scratch.sql("FROM 't.jsonl' WHERE id = 0").output(),
        "id,o,cause\n0,\"{'a': [2.5], 'b': true}\",disk\n"
    );
    assert_eq!(
        scratch
            .sql("SELECT max(cause) AS x FROM 't.jsonl'")
            .output(),
        "x\ndisk\n"
    );
}

#[test]
fn line_breaks_in_quotes_may_lie_anywhere() {
    let note = |at: usize| {
        if at < 15_000 {
            "x".to_owned()
        } else {
            "\"\n1,pasted\n2,rows\n\"".to_owned()
        }
    };
    let scratch = Scratch::new();
    scratch.write(
        "t.csv",
        long_file("id,note\n", |at| format!("{at},{}", note(at)), ""),
    );
    for split_size in [1_000, 7_777, 1_000_000] {
        let done = scratch.sql(&format!(
            "SET split_size = {split_size}; SELECT count(*) AS n, sum(id) AS ids FROM 't.csv'"
        ));
        assert_eq!(done.output(), "n,ids\n20000,200010000\n");
    }
}

#[test]
fn a_bad_row_is_an_error_whichever_columns_are_used() {
    for (last, problem) in [
        ("1,2,3\n5,6\n", "3 fields"),
        ("1\n", "1 fields"),
        ("1,\"open\n2,b\n", "never closed"),
        ("1,\"a\"b\n", "closing quote"),
    ] {
        let file = long_file("id,note\n", |at| format!("{at},ok"), last);
        Scratch::new()
            .write("t.csv", file)
            .sql("SELECT count(*) FROM 't.csv'")
            .assert_fails(4, &["t.csv, line 20002", problem]);
    }
    Scratch::new()
        .write("t.json", "[{\"a\": 1}, {\"a\": 2}")
        .sql("FROM 't.json'")
        .assert_fails(4, &["never closed"]);
}

#[test]
fn rejects_account_for_every_line() {
    let scratch = Scratch::new();
    scratch
        .write("t.csv", b"id,n\n1,5\n2,x\n3,4,4\n4,\xff\n5,6\n")
        .write("out.csv", "old");
    let source = |most| {
        format!(
            "read_csv('t.csv', types => {{'n': 'INTEGER'}}, rejects => 'bad.csv', max_rejects => {most})"
        )
    };
    scratch
        .sql(&format!("COPY (FROM {}) TO 'out.csv'", source(2)))
        .assert_fails(4, &["max_rejects"]);
    assert_eq!(scratch.files(""), ["out.csv", "t.csv"]);
    assert_eq!(
        scratch
            .sql(&format!("SELECT id FROM {} LIMIT 1", source(3)))
            .output(),
        "id\n1\n"
    );
    let expected = "file,line,reason,raw\nt.csv,3,\"column \"\"n\"\": \"\"x\"\" is not of type INTEGER\",\"2,x\"\n\
        t.csv,4,\"the row has 3 fields, and the file has 2 columns\",\"3,4,4\"\nt.csv,5,the text is not UTF-8,\"4,\u{fffd}\"\n";
    assert_eq!(scratch.read("bad.csv"), expected);
}

#[test]
fn logs_are_read_in_the_format_that_they_fit() {
    let scratch = Scratch::new();
    scratch.write("web.log", "::1 - a b [17/May/2015:10:05:03 +0200] \"GET /a b HTTP/1.1\" 200 - \"-\" \"x \\\"y\\\"\"\n::1 - - [17/May/2015:10:05:04 +0000] \"\\x16\" 400 7 \"-\" \"-\"\n");
    let expected = "user,ts,method,path,bytes,agent\na b,2015-05-17 08:05:03+00,GET,/a b,,\"x \\\"\"y\\\"\"\"\n,2015-05-17 10:05:04+00,,\\x16,7,\n";
    assert_eq!(
        scratch
            .sql("SELECT \"user\", ts, method, path, bytes, agent FROM 'web.log'")
            .output(),
        expected
    );
    scratch.write(
        "app.log",
        "2024-06-03 10:00:00,250 [main] ERROR failed\n\tat Job.run\n[2024-06-03 10:00:01,000] INFO done\n",
    );
    let expected = "ts,thread,level,message\n2024-06-03 10:00:00.25,main,ERROR,\"failed\n\tat Job.run\"\n2024-06-03 10:00:01,,INFO,done\n";
    assert_eq!(scratch.sql("FROM 'app.log'").output(), expected);
    scratch.write(
        "sys.log",
        "Dec 31 23:59:59 web1 sshd[42]: bye\nJan  1 00:00:01 web1 kernel: hello\n",
    );
    let expected = "ts,host,program,pid,message\n2023-12-31 23:59:59,web1,sshd,42,bye\n2024-01-01 00:00:01,web1,kernel,,hello\n";
    assert_eq!(
        scratch
            .shell("touch -t 202401020000 sys.log; mrsql -c \"FROM 'sys.log'\"")
            .output(),
        expected
    );
    assert_eq!(
        scratch
            .write("other.log", "just\n\nwords\n")
            .sql("FROM 'other.log'")
            .output(),
        "line\njust\n\"\"\nwords\n"
    );
}

#[test]
fn what_is_written_reads_back() {
    let scratch = Scratch::new();
    let query = "SELECT range AS n, ['', 'a,\"b\"' || chr(10), NULL][range % 3 + 1] AS s, range / 7 AS x FROM range(30000)";
    let expected = scratch.sql(query).output();
    for file in [
        "t.csv",
        "t.tsv.gz",
        "t.csv.zst",
        "t.csv.bz2",
        "t.csv.deflate",
        "t.jsonl.gz",
        "t.json",
        "t.parquet",
    ] {
        assert_eq!(
            scratch
                .sql(&format!("COPY ({query}) TO '{file}'; FROM '{file}'"))
                .output(),
            expected,
            "{file}"
        );
    }
    assert_eq!(
        scratch
            .shell("cat t.csv.zst | mrsql -c \"FROM '-'\"")
            .output(),
        expected
    );
    for file in ["t.csv.zst", "t.csv.deflate"] {
        scratch
            .shell(&format!(
                "head -c 2000 {file} > cut.{file}; mrsql -c \"FROM 'cut.{file}'\""
            ))
            .assert_fails(4, &["damaged"]);
    }
}

#[test]
fn many_files_need_few_descriptors() {
    let scratch = Scratch::new();
    (0..500).for_each(|at| {
        _ = scratch.write(
            &format!("in/k={}/{at}.csv", at % 5),
            format!("n,s\n{at},x\n"),
        )
    });
    scratch.write("in/k=4/bad.csv", "n,s\n1,2,3\n");
    let done = scratch
        .shell("ulimit -n 32; mrsql --threads 2 -c \"SELECT count(*) AS files, sum(n) AS n FROM 'in' WHERE k < 4\"");
    assert_eq!(done.output(), "files,n\n400,99600\n");
}

#[test]
fn json_of_mixed_kinds_is_copied_unchanged() {
    let scratch = Scratch::new();
    let lines = "{\"v\":{\"a\":1}}\n{\"v\":5}\n{\"v\":\"5\"}\n{\"v\":null}\n";
    scratch
        .write("in.jsonl", lines)
        .sql("COPY (FROM 'in.jsonl') TO 'out.jsonl'; COPY (FROM 'in.jsonl') TO 'out.parquet'")
        .output();
    assert_eq!(scratch.read("out.jsonl"), lines);
}

#[test]
fn a_header_with_no_line_break_is_an_empty_table() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "id,name");
    assert_eq!(scratch.sql("FROM 't.csv'").output(), "id,name\n");
}
