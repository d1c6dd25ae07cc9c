//! Real Spark, YARN, HDFS and S3. `tests/cluster/run` starts them, and then these tests.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::scratch::{Done, Scratch};
use crate::{manual, tpch};

/// What the script says of a service. It also sets S3's endpoint and keys, so nothing runs without it.
fn service(name: &str) -> String {
    std::env::var(format!("MRSQL_TEST_{name}")).expect("tests/cluster/run starts these tests")
}

fn fresh_folder(root: &str) -> String {
    format!("{}/{:x}", service(root), fastrand::u64(..))
}

fn on(master: &str, scratch: &Scratch, args: &[&str]) -> Command {
    let mut command = scratch.command(&["--master", master]);
    command.args(args);
    command
}

#[track_caller]
fn output_of(mut command: Command) -> String {
    let done = Done::of(&mut command);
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
fn the_examples_and_tpch_give_the_same_rows_on_sparks_workers() {
    let scripts = manual::files("examples", ".sql");
    let mut args: Vec<&str> = scripts
        .iter()
        .flat_map(|script| ["-f", script, "-c", "RESET reducers"])
        .collect();
    args.extend(["--var", "out=.", "--var", "day=2024-06-03"]);
    args.extend([
        "--file",
        "examples/streaming/mapper.awk",
        "--file",
        "examples/streaming/reducer.awk",
    ]);
    let (here, there) = (Scratch::with_examples(), Scratch::with_examples());
    assert_eq!(
        output_of(on(&service("SPARK"), &there, &args)),
        here.run(&args).output()
    );
    assert_eq!(there.read("rejects.csv"), here.read("rejects.csv"));

    tpch::prepare(&here, 0.1);
    let args = ["-c", "SET split_size = '2MB'", "-f", "tpch.sql"];
    let (local, on_spark) = (
        here.run(&args).output(),
        output_of(on(&service("SPARK"), &here, &args)),
    );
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

fn log_job_and_sort_agree(master: &str, root: &str) {
    let (scratch, remote) = (Scratch::new(), fresh_folder(root));
    let line = |at: usize| {
        let (ip, day, path, status) = (
            at % 251,
            1 + at % 3,
            at * 7_919 % 10_007,
            [200, 404, 500][at % 7 % 3],
        );
        format!(
            "10.0.0.{ip} - - [0{day}/Jun/2024:10:00:00 +0000] \"GET /p/{path} HTTP/1.1\" {status} {at} \"-\" \"curl\"\n"
        )
    };
    scratch.write("logs/0.log", (0..60_000).map(line).collect::<String>());
    scratch.write("logs/1.log", line(1) + "not a request\n" + &line(2));
    for name in ["logs/0.log", "logs/1.log"] {
        scratch
            .sql(&format!(
                "COPY (FROM read_lines('{name}')) TO '{remote}/{name}'"
            ))
            .output();
    }
    let local = scratch
        .run(&["-c", LOG_JOB_AND_SORT, "--var", "in=.", "--var", "out=."])
        .output();
    assert!(local.contains("2,not a request") && local.lines().count() > 60_000);
    let [input, alone, together] = [
        format!("in={remote}"),
        format!("out={remote}/alone"),
        format!("out={remote}/together"),
    ];
    assert!(
        scratch
            .run(&["-c", LOG_JOB_AND_SORT, "--var", &input, "--var", &alone])
            .output()
            == local
    );
    assert!(
        output_of(on(
            master,
            &scratch,
            &["-c", LOG_JOB_AND_SORT, "--var", &input, "--var", &together]
        )) == local
    );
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
#[ignore = "needs tests/cluster/run"]
fn a_remote_folder_is_old_or_new_wherever_its_writer_is_killed() {
    for root in ["S3", "HDFS"] {
        let (scratch, out) = (Scratch::new(), fresh_folder(root));
        let write = |version: usize| {
            format!(
                "COPY (SELECT range % 12 AS k, {version} AS v FROM range(120)) TO '{out}' (PARTITION_BY (k), OVERWRITE)"
            )
        };
        let read = || {
            scratch
                .sql(&format!(
                    "SELECT count(*) AS n, count(DISTINCT v) AS versions FROM '{out}'"
                ))
                .output()
        };
        scratch.sql(&write(0)).output();
        let began = Instant::now();
        scratch.sql(&write(1)).output();
        let whole = began.elapsed();
        for version in 2..20 {
            let mut writer = scratch
                .command(&["-c", &write(version)])
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
            std::thread::sleep(whole * version as u32 / 14);
            let said = writer
                .kill()
                .and_then(|()| writer.wait_with_output())
                .unwrap()
                .stderr;
            assert_eq!(
                String::from_utf8_lossy(&said),
                "",
                "what an earlier kill left is in the way"
            );
            assert_eq!(read(), "n,versions\n120,1\n");
        }
        scratch.sql(&write(1)).output();
        scratch.write("append.sql", write(20).replace("OVERWRITE", "APPEND"));
        [&["-f", "append.sql"][..], &["-f", "append.sql", "--resume"]]
            .iter()
            .for_each(|args| drop(scratch.run(args).output()));
        assert_eq!(read(), "n,versions\n240,2\n");
    }
}

#[test]
#[ignore = "needs tests/cluster/run"]
fn a_wrong_key_is_not_quoted() {
    let mut command = Scratch::new().command(&["-c", &format!("FROM '{}/'", fresh_folder("S3"))]);
    command
        .current_dir("/")
        .env("AWS_SECRET_ACCESS_KEY", "hunter2")
        .env("AWS_SESSION_TOKEN", "hunter3");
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

/// Starts the job, and gives the process id of the program that holds it up.
fn held_job(scratch: &Scratch) -> (Child, String) {
    scratch.write("hold", "");
    let args = ["--file", "gate.sh", "-c", &gated_sort(scratch, "out/")];
    let job = on(&service("SPARK"), scratch, &args)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let held = || std::fs::read_to_string(scratch.path("held")).unwrap_or_default();
    wait_until("the second stage", || held().ends_with('\n'));
    (job, held().trim().to_owned())
}

fn process_field(pid: &str, field: &str) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status
        .lines()
        .find_map(|line| Some(line.strip_prefix(field)?.trim().to_owned()))
}

fn signal(name: &str, pid: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {pid}")])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
#[ignore = "needs tests/cluster/run"]
fn a_killed_executor_changes_nothing() {
    let scratch = Scratch::new();
    let (mut job, program) = held_job(&scratch);
    let mut ancestors = std::iter::successors(Some(program), |pid| process_field(pid, "PPid:"));
    signal(
        "KILL",
        &ancestors
            .find(|pid| process_field(pid, "Name:").is_some_and(|name| name == "java"))
            .unwrap(),
    );
    assert!(job.wait().unwrap().success());
    output_of(on(
        &service("SPARK"),
        &scratch,
        &["--file", "gate.sh", "-c", &gated_sort(&scratch, "calm/")],
    ));
    assert_eq!(scratch.files("out"), scratch.files("calm"));
    let contents = |folder: &str| {
        scratch
            .files(folder)
            .iter()
            .map(|file| scratch.read(&format!("{folder}/{file}")))
            .collect::<Vec<_>>()
    };
    assert!(
        contents("out") == contents("calm") && contents("out").concat().lines().count() == 300_004
    );
}

#[test]
#[ignore = "needs tests/cluster/run"]
fn an_interrupt_ends_the_application() {
    let scratch = Scratch::new();
    let (mut job, program) = held_job(&scratch);
    let (mut said, task) = (String::new(), process_field(&program, "PPid:").unwrap());
    BufReader::new(job.stderr.as_mut().unwrap())
        .read_line(&mut said)
        .unwrap();
    let page = said.trim().rsplit_once("http://").unwrap().1;
    assert!(std::net::TcpStream::connect(page).is_ok());
    signal("INT", &job.id().to_string());
    assert_eq!(job.wait().unwrap().code(), Some(130));
    wait_until("the application's end", || {
        std::net::TcpStream::connect(page).is_err()
    });
    wait_until("the task's end", || {
        process_field(&task, "State:").is_none_or(|state| state.starts_with('Z'))
    });
    assert!(!scratch.path("out").exists());
}
