//! The binary against a mock of S3: odd stores, failing ones, and whose keys are used.

mod mock;

use std::process::Command;

use crate::scratch::{Done, Scratch};
use mock::MockS3;

const WRITE_FILE: &str = "COPY (SELECT 1 AS n) TO 's3://b/one.csv'";
const WRITE_TABLE: &str =
    "COPY (SELECT 2 AS n, 1 AS d) TO 's3://b/t' (FORMAT csv, PARTITION_BY d, OVERWRITE)";

/// A run that has no keys yet, and that knows no address but the mock's, not even for a machine's role.
fn without_keys(scratch: &Scratch, s3: &MockS3, sql: &str) -> Command {
    let mut command = scratch.command(&["-c", sql]);
    command.env_clear();
    command.env("PATH", std::env::var("PATH").unwrap());
    command.env("HOME", scratch.path(""));
    command.env("AWS_ENDPOINT_URL", &s3.endpoint);
    command.env("AWS_METADATA_ENDPOINT", &s3.endpoint);
    command
}

fn with_keys(scratch: &Scratch, s3: &MockS3, sql: &str) -> Command {
    let mut command = without_keys(scratch, s3, sql);
    command.env("AWS_ACCESS_KEY_ID", "ENVIRONMENT");
    command.env("AWS_SECRET_ACCESS_KEY", "not-a-secret");
    command
}

fn run(s3: &MockS3, sql: &str) -> Done {
    Done::of(&mut with_keys(&Scratch::new(), s3, sql))
}

fn put(s3: &MockS3, key: &str, contents: &str) {
    s3.bucket().objects.insert(key.to_owned(), contents.into());
}

#[test]
fn a_store_that_ignores_conditions_takes_files_and_no_folders() {
    let s3 = MockS3::start();
    s3.bucket().ignores_conditions = true;
    run(&s3, WRITE_TABLE).assert_fails(5, &["ignores If-None-Match"]);
    run(&s3, WRITE_FILE).output();
    assert!(s3.bucket().objects.keys().eq(["one.csv"]));
}

#[test]
fn empty_keys_that_stand_for_folders_are_ignored() {
    let s3 = MockS3::start();
    for placeholder in [
        "t",
        "t/",
        "t_$folder$",
        "t/d=1",
        "t/d=1/",
        "t/d=1_$folder$",
        "t/d=3/",
    ] {
        put(&s3, placeholder, "");
    }
    put(&s3, "t/d=1/part-00000.csv", "n\n1\n");
    assert_eq!(run(&s3, "FROM 's3://b/t'").output(), "n,d\n1,1\n");
    run(&s3, WRITE_TABLE).output();
    assert_eq!(run(&s3, "FROM 's3://b/t'").output(), "n,d\n2,1\n");
}

#[test]
fn a_commit_that_the_first_release_left_is_followed_and_finished() {
    let s3 = MockS3::start();
    let run_folder = ".t.856a5aa8.staging/0000abcd";
    let journal = r#"{"new":["/t/d=2/part-1.csv"],"old":["/t/d=2/part-0.csv"],"success":["/t/_SUCCESS",true]}"#;
    put(&s3, &format!("{run_folder}/journal"), journal);
    put(&s3, &format!("{run_folder}/verdict"), "commit");
    put(&s3, "t/d=2/_COMMITTING-0000abcd", &format!("/{run_folder}"));
    put(&s3, "t/d=2/part-0.csv", "n\n0\n");
    put(&s3, "t/d=2/part-1.csv", "n\n1\n");
    assert_eq!(run(&s3, "FROM 's3://b/t'").output(), "n,d\n1,2\n");
    run(&s3, WRITE_TABLE).output();
    assert_eq!(run(&s3, "FROM 's3://b/t'").output(), "n,d\n2,1\n1,2\n");
    // Two part files, and `_SUCCESS`.
    assert_eq!(s3.bucket().objects.len(), 3);
}

#[test]
fn requests_are_retried_as_often_as_the_user_allows() {
    let s3 = MockS3::start();
    let attempt = |most: &str| {
        Done::of(with_keys(&Scratch::new(), &s3, WRITE_FILE).env("AWS_MAX_ATTEMPTS", most))
    };
    s3.bucket().refusals = 5;
    attempt("2").assert_fails(5, &["503 Service Unavailable"]);
    assert_eq!(s3.bucket().refusals, 3);
    attempt("0").assert_fails(5, &["AWS_MAX_ATTEMPTS"]);
    run(&s3, WRITE_FILE).output();
}

const CONFIG: &str = "
[profile work]
region = eu-west-1

[profile program]
credential_process = cat keys.json

[profile broken]
credential_process = false

[profile sso]
sso_session = corporate
";

const CREDENTIALS: &str = "
[default]
aws_access_key_id = DEFAULT
aws_secret_access_key = not-a-secret

[work]
aws_access_key_id = WORK
aws_secret_access_key = not-a-secret
";

fn home_with_profiles() -> Scratch {
    let home = Scratch::new();
    home.write(".aws/config", CONFIG);
    home.write(".aws/credentials", CREDENTIALS);
    home.write(
        "keys.json",
        r#"{"Version": 1, "AccessKeyId": "PROGRAM", "SecretAccessKey": "s", "Expiration": "2024-06-03T00:00:00Z"}"#,
    );
    home
}

#[test]
fn requests_are_signed_with_the_profiles_keys() {
    let home = home_with_profiles();
    let s3 = MockS3::start();
    let signers = |command: &mut Command| {
        Done::of(command).output();
        let mut signers = std::mem::take(&mut s3.bucket().signers);
        signers.dedup();
        signers
    };
    let as_profile =
        |name: &str| signers(without_keys(&home, &s3, WRITE_FILE).env("AWS_PROFILE", name));
    assert_eq!(as_profile("work"), ["WORK eu-west-1"]);
    assert_eq!(as_profile("program"), ["PROGRAM us-east-1"]);
    assert_eq!(as_profile(""), ["DEFAULT us-east-1"]);
    assert_eq!(
        signers(&mut with_keys(&home, &s3, WRITE_FILE)),
        ["ENVIRONMENT us-east-1"]
    );
}

#[test]
fn a_profile_that_cannot_be_followed_sends_nothing() {
    let home = home_with_profiles();
    let s3 = MockS3::start();
    for (profile, problem) in [
        ("missing", "there is no AWS profile"),
        ("sso", "sso_session"),
        ("broken", "credential_process failed"),
        ("work", "other keys than AWS_ACCESS_KEY_ID"),
    ] {
        let mut command = with_keys(&home, &s3, WRITE_FILE);
        Done::of(command.env("AWS_PROFILE", profile)).assert_fails(5, &[problem]);
    }
    assert!(s3.bucket().signers.is_empty());
}
