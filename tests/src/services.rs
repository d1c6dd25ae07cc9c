//! Real Spark, YARN, HDFS and S3. `tests/cluster/run` starts them, and then these tests.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::scratch::{Done, Scratch};
use crate::{manual, tpch};

const REMOTE_STORES: [&str; 2] = ["S3", "HDFS"];

/// The address of a service. The script that gives it also sets S3's endpoint and keys, so nothing runs without it.
fn service(name: &str) -> String {
    std::env::var(format!("MRSQL_TEST_{name}")).expect("tests/cluster/run starts these tests")
}

fn fresh_folder(store: &str) -> String {
    format!("{}/{:x}", service(store), fastrand::u64(..))
}

fn command_on(master: &str, scratch: &Scratch, args: &[&str]) -> Command {
    let mut command = scratch.command(&["--master", master]);
    command.args(args);
    command
}

/// What a run on a cluster prints. It must succeed.
#[track_caller]
fn output_on(master: &str, scratch: &Scratch, args: &[&str]) -> String {
    let done = Done::of(&mut command_on(master, scratch, args));
    assert!(
        done.status == 0 && done.stderr.starts_with("Spark application "),
        "{done:?}"
    );
    done.stdout
}

fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(
            began.elapsed() < Duration::from_secs(180),
            "{what} did not happen"
        );
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
#[ignore = "needs tests/cluster/run"]
fn the_examples_give_the_same_rows_on_sparks_workers() {
    let scripts = manual::files("examples", ".sql");
    let mut args = vec![];
    for script in &scripts {
        args.extend(["-f", script, "-c", "RESET reducers"]);
    }
    args.extend(["--var", "out=.", "--var", "day=2024-06-03"]);
    args.extend(["--file", "examples/streaming/mapper.awk"]);
    args.extend(["--file", "examples/streaming/reducer.awk"]);
    let here = Scratch::with_examples();
    let there = Scratch::with_examples();
    assert_eq!(
        output_on(&service("SPARK"), &there, &args),
        here.run(&args).output()
    );
    assert_eq!(there.read("rejects.csv"), here.read("rejects.csv"));
}

#[test]
#[ignore = "needs tests/cluster/run"]
fn tpch_gives_the_same_rows_on_sparks_workers() {
    let scratch = Scratch::new();
    tpch::prepare(&scratch, 0.1);
    let args = ["-c", "SET split_size = '2MB'", "-f", "tpch.sql"];
    let local = scratch.run(&args).output();
    let on_spark = output_on(&service("SPARK"), &scratch, &args);
    assert!(tpch::summary(&on_spark, usize::MAX) == tpch::summary(&local, usize::MAX));
}

const LOG_JOB_AND_SORT: &str = "
    SET split_size = '1MB';
    COPY (SELECT *, ts::DATE AS day FROM read_log('${in}/logs/*.log', 'combined', rejects => '${out}/rejects.csv'))
    TO '${out}/hits' (FORMAT parquet, PARTITION_BY (day), OVERWRITE);
    SELECT day, status, count(*), sum(bytes) FROM '${out}/hits' GROUP BY ALL ORDER BY ALL;
    SELECT line, raw FROM '${out}/rejects.csv';
    COPY (SELECT ip, path, bytes FROM read_log('${in}/logs/0*', 'combined') ORDER BY path DESC) TO '${out}/sorted/';
    COPY (FROM '${out}/sorted') TO '${out}/sorted.parquet';
    FROM '${out}/sorted.parquet';";

const LOG_LINES: usize = 60_000;

/// A request in Apache's combined format. Its number is its size, and decides the rest.
fn log_line(number: usize) -> String {
    let host = number % 251;
    let day = 1 + number % 3;
    let page = number * 7_919 % 10_007;
    let status = [200, 404, 500][number % 7 % 3];
    format!(
        "10.0.0.{host} - - [0{day}/Jun/2024:10:00:00 +0000] \"GET /p/{page} HTTP/1.1\" {status} {number} \"-\" \"curl\"\n"
    )
}

/// Runs the job on local files, then on remote ones, and then on remote ones by a cluster.
fn log_job_and_sort_agree(master: &str, store: &str) {
    let scratch = Scratch::new();
    let remote = fresh_folder(store);
    scratch.write(
        "logs/0.log",
        (0..LOG_LINES).map(log_line).collect::<String>(),
    );
    scratch.write("logs/1.log", log_line(1) + "not a request\n" + &log_line(2));
    for name in ["logs/0.log", "logs/1.log"] {
        let upload = format!("COPY (FROM read_lines('{name}')) TO '{remote}/{name}'");
        scratch.sql(&upload).output();
    }

    let args = ["-c", LOG_JOB_AND_SORT, "--var", "in=.", "--var", "out=."];
    let expected = scratch.run(&args).output();
    assert!(expected.contains("2,not a request") && expected.lines().count() > LOG_LINES);

    let input = format!("in={remote}");
    let output = format!("out={remote}/alone");
    let args = ["-c", LOG_JOB_AND_SORT, "--var", &input, "--var", &output];
    assert!(scratch.run(&args).output() == expected);

    let output = format!("out={remote}/together");
    let args = ["-c", LOG_JOB_AND_SORT, "--var", &input, "--var", &output];
    assert!(output_on(master, &scratch, &args) == expected);
}

#[test]
#[ignore = "needs tests/cluster/run"]
fn a_log_job_and_a_sort_on_yarn_over_hdfs() {
    log_job_and_sort_agree("yarn", "HDFS");
}

#[test]
#[ignore = "needs tests/cluster/run"]
fn a_log_job_and_a_sort_on_s3() {
    log_job_and_sort_agree(&service("SPARK"), "S3");
}

#[test]
#[cfg(debug_assertions)]
#[ignore = "needs tests/cluster/run"]
fn a_remote_table_holds_what_the_model_says() {
    for store in REMOTE_STORES {
        for seed in crate::writers::seeds(0..3) {
            crate::writers::run_trial(&fresh_folder(store), seed);
        }
    }
}

/// Starts a statement, and kills it after a while. It must not have failed by then.
fn kill_after(delay: Duration, scratch: &Scratch, sql: &str) {
    let mut command = scratch.command(&["-c", sql]);
    let mut writer = command.stderr(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(delay);
    writer.kill().unwrap();
    let errors = writer.wait_with_output().unwrap().stderr;
    assert_eq!(
        String::from_utf8_lossy(&errors),
        "",
        "what an earlier kill left is in the way"
    );
}

#[test]
#[ignore = "needs tests/cluster/run"]
fn a_remote_folder_is_old_or_new_wherever_its_writer_is_killed() {
    for store in REMOTE_STORES {
        let scratch = Scratch::new();
        let out = fresh_folder(store);
        let write = |version: u32| {
            format!(
                "COPY (SELECT range % 12 AS k, {version} AS v FROM range(120)) TO '{out}' (PARTITION_BY (k), OVERWRITE)"
            )
        };
        let read = format!("SELECT count(*) AS n, count(DISTINCT v) AS versions FROM '{out}'");

        scratch.sql(&write(0)).output();
        let began = Instant::now();
        scratch.sql(&write(1)).output();
        // The last kills come after the time of a whole write, since each writer first clears up after the one before.
        let step = began.elapsed() / 14;
        for version in 2..20 {
            kill_after(step * version, &scratch, &write(version));
            assert_eq!(scratch.sql(&read).output(), "n,versions\n120,1\n");
        }

        scratch.sql(&write(1)).output();
        scratch.write("append.sql", write(20).replace("OVERWRITE", "APPEND"));
        scratch.run(&["-f", "append.sql"]).output();
        scratch.run(&["-f", "append.sql", "--resume"]).output();
        assert_eq!(scratch.sql(&read).output(), "n,versions\n240,2\n");
    }
}

#[test]
#[ignore = "needs tests/cluster/run"]
fn hdfs_files_follow_the_umask_unless_they_replace_one() {
    let scratch = Scratch::new();
    let out = fresh_folder("HDFS");
    let run_with_umask = |umask: &str, sql: &str| {
        let property = format!("<name>fs.permissions.umask-mode</name><value>{umask}</value>");
        scratch.write(
            "core-site.xml",
            format!("<configuration><property>{property}</property></configuration>"),
        );
        let mut command = scratch.command(&["-c", sql]);
        Done::of(command.env("HADOOP_CONF_DIR", scratch.path(""))).output();
    };
    let write_file = format!("COPY (SELECT 1 AS n) TO '{out}/one.csv'");
    run_with_umask("027", &write_file);
    run_with_umask(
        "027",
        &format!("COPY (SELECT 1 AS n, 2 AS m, 3 AS d) TO '{out}/t' (PARTITION_BY (m, d))"),
    );
    run_with_umask("000", &write_file);

    let name_node = service("HDFS");
    let client = hdfs_native::sync::ClientBuilder::new()
        .with_url(&name_node)
        .build()
        .unwrap();
    let statuses = client.list_status(&out[name_node.len()..], true).unwrap();
    // `one.csv`, three folders, a part file and `_SUCCESS`.
    assert_eq!(statuses.len(), 6);
    for status in statuses {
        let expected = if status.isdir { 0o750 } else { 0o640 };
        assert_eq!(status.permission, expected, "{}", status.path);
    }
}

#[test]
#[ignore = "needs tests/cluster/run"]
fn a_wrong_key_is_not_quoted() {
    let scratch = Scratch::new();
    let mut command = scratch.command(&["-c", &format!("FROM '{}/'", fresh_folder("S3"))]);
    command.env("AWS_SECRET_ACCESS_KEY", "hunter2");
    command.env("AWS_SESSION_TOKEN", "hunter3");
    let done = Done::of(&mut command);
    assert!(
        done.status == 5 && !done.stderr.contains("hunter"),
        "{done:?}"
    );
}

/// Passes rows on. If a file `hold` is there, one call takes it, leaves its process id in `held`, and waits.
const GATE: &str = r#"if mv "$1/hold" "$1/taken" 2>/dev/null; then echo $$ > "$1/held"; exec sleep 100; fi; exec cat"#;

fn gated_sort(scratch: &Scratch, target: &str) -> String {
    scratch.write("gate.sh", GATE);
    format!(
        "SET split_size = '200kB'; SET reducers = 4;
         COPY (SELECT TRANSFORM (k, n) USING 'sh gate.sh {}' AS (k, n)
               FROM (SELECT range % 1009 AS k, range AS n FROM range(300000) DISTRIBUTE BY k SORT BY k)) TO '{target}'",
        scratch.path("").display()
    )
}

/// A job on Spark, one of whose tasks waits at the gate.
struct HeldJob {
    driver: Child,
    /// The process id of the program that holds the task up.
    gate: String,
}

impl HeldJob {
    fn start(scratch: &Scratch) -> HeldJob {
        scratch.write("hold", "");
        let args = ["--file", "gate.sh", "-c", &gated_sort(scratch, "out/")];
        let mut command = command_on(&service("SPARK"), scratch, &args);
        let driver = command.stderr(Stdio::piped()).spawn().unwrap();
        let held = || std::fs::read_to_string(scratch.path("held")).unwrap_or_default();
        wait_until("the second stage", || held().ends_with('\n'));
        let gate = held().trim().to_owned();
        HeldJob { driver, gate }
    }

    /// The process id of the JVM that runs the task.
    fn executor(&self) -> String {
        let mut process = self.gate.clone();
        while process_field(&process, "Name:").unwrap() != "java" {
            process = process_field(&process, "PPid:").unwrap();
        }
        process
    }

    /// The address of the application's web page, which is the end of the driver's first line.
    fn web_page(&mut self) -> String {
        let mut line = String::new();
        let errors = self.driver.stderr.as_mut().unwrap();
        BufReader::new(errors).read_line(&mut line).unwrap();
        let (_, address) = line.trim().rsplit_once("http://").unwrap();
        address.to_owned()
    }
}

fn process_field(pid: &str, field: &str) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(value.trim().to_owned())
}

fn signal(name: &str, pid: &str) {
    let line = format!("kill -{name} {pid}");
    let status = Command::new("sh").args(["-c", &line]).status().unwrap();
    assert!(status.success());
}

#[test]
#[ignore = "needs tests/cluster/run"]
fn a_killed_executor_changes_nothing() {
    let scratch = Scratch::new();
    let mut job = HeldJob::start(&scratch);
    signal("KILL", &job.executor());
    assert!(job.driver.wait().unwrap().success());

    let args = ["--file", "gate.sh", "-c", &gated_sort(&scratch, "calm/")];
    output_on(&service("SPARK"), &scratch, &args);
    assert_eq!(scratch.files("out"), scratch.files("calm"));
    let mut lines = 0;
    for file in scratch.files("out") {
        let text = scratch.read(&format!("out/{file}"));
        assert!(
            text == scratch.read(&format!("calm/{file}")),
            "{file} differs"
        );
        lines += text.lines().count();
    }
    // Each of the four files has a header.
    assert_eq!(lines, 300_004);
}

#[test]
#[ignore = "needs tests/cluster/run"]
fn an_interrupt_ends_the_application() {
    let scratch = Scratch::new();
    let mut job = HeldJob::start(&scratch);
    let task = process_field(&job.gate, "PPid:").unwrap();
    let page = job.web_page();
    assert!(TcpStream::connect(&page).is_ok());

    signal("INT", &job.driver.id().to_string());
    assert_eq!(job.driver.wait().unwrap().code(), Some(130));
    wait_until("the application's end", || {
        TcpStream::connect(&page).is_err()
    });
    wait_until("the task's end", || {
        process_field(&task, "State:").is_none_or(|state| state.starts_with('Z'))
    });
    assert!(!scratch.path("out").exists());
}
