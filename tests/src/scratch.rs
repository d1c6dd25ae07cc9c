//! What the tests share: sessions under several settings, and a folder in which to run the binary.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::SystemTime;

use mrsql_executor::{Session, TextFormat};
use tempfile::TempDir;

/// No result may depend on these. The small sizes take tiny inputs through the paths that large ones need.
pub const SETTINGS: [&str; 5] = [
    "SET threads = 1",
    "SET threads = 3; SET batch_size = 2; SET split_size = 100; SET reducers = 5",
    "SET threads = 2; SET batch_size = 3; SET split_size = 200; SET partition_size = 60",
    "SET threads = 2; SET shuffle_memory = 0; SET partition_size = 300; SET spill_compression = lz4",
    "SET threads = 2; SET rewrites = false; SET combiner = false",
];

pub fn session(setup: &str) -> Session {
    let mut session = Session::new();
    session.run(setup, |_| Ok(())).unwrap();
    session
}

/// The last result as CSV.
pub fn csv(session: &mut Session, sql: &str) -> Result<String, String> {
    let mut text = vec![];
    session
        .query(sql)
        .and_then(|rows| rows.write(&TextFormat::delimited(b','), &mut text, ""))
        .map_err(|error| error.to_string())?;
    Ok(String::from_utf8(text).unwrap())
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// The `mrsql` binary, beside the folder of this test's own executable.
///
/// Cargo builds it when the whole workspace is tested, but not for `cargo test -p mrsql-tests`. So
/// if any source is newer than the binary, it is built here.
pub fn binary() -> PathBuf {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        let test = std::env::current_exe().unwrap();
        let binary = test.parent().unwrap().with_file_name("mrsql");
        let sources = ["planner", "executor", "shell"].map(|folder| last_change(&project(folder)));
        if last_change(&binary) < sources.into_iter().max().unwrap() {
            build(&binary);
        }
        binary
    });
    BINARY.clone()
}

/// When a file, or the newest file below a folder, was last changed.
fn last_change(path: &Path) -> Option<SystemTime> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .filter_map(|entry| last_change(&entry.ok()?.path()))
            .max(),
        Err(_) => fs::metadata(path).ok()?.modified().ok(),
    }
}

fn build(binary: &Path) {
    let profile = match binary.parent().and_then(Path::file_name).unwrap() {
        folder if folder == "debug" => "dev".as_ref(),
        folder => folder,
    };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(project(""));
    cargo
        .args(["test", "--workspace", "--no-run", "--profile"])
        .arg(profile);
    let built = Done::of(&mut cargo);
    assert_eq!(built.status, 0, "{}", built.stderr);
}

pub struct Scratch {
    folder: TempDir,
    state: TempDir,
}

#[derive(Debug)]
pub struct Done {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Done {
    pub fn of(command: &mut Command) -> Done {
        let done = command.output().unwrap();
        let [stdout, stderr] =
            [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Done {
            status: done.status.code().unwrap_or(-1),
            stdout,
            stderr,
        }
    }

    #[track_caller]
    pub fn output(self) -> String {
        assert_eq!((self.status, self.stderr.as_str()), (0, ""));
        self.stdout
    }

    #[track_caller]
    pub fn assert_fails(&self, status: i32, message_parts: &[&str]) {
        assert!(
            self.status == status
                && self.stdout.is_empty()
                && message_parts.iter().all(|part| self.stderr.contains(part)),
            "{self:?}"
        );
    }
}

impl Scratch {
    pub fn new() -> Scratch {
        Scratch {
            folder: TempDir::new().unwrap(),
            state: TempDir::new().unwrap(),
        }
    }

    /// With the example scripts and their data, as in a checkout.
    pub fn with_examples() -> Scratch {
        let scratch = Scratch::new();
        copy_folder(&project("examples"), &scratch.path("examples"));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn state(&self) -> &Path {
        self.state.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Scratch {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Every file below a folder, hidden or not, in order.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let mut files = vec![];
        for name in fs::read_dir(self.path(folder))
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        {
            let below = Path::new(folder).join(&name).display().to_string();
            files.extend(if self.path(&below).is_dir() {
                self.files(&below)
                    .iter()
                    .map(|file| format!("{name}/{file}"))
                    .collect()
            } else {
                vec![name]
            });
        }
        files.sort();
        files
    }

    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(&self.folder)
            .env("XDG_STATE_HOME", self.state())
            .env_remove("RUST_BACKTRACE");
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(binary());
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Done {
        Done::of(&mut self.command(args))
    }

    pub fn sql(&self, sql: &str) -> Done {
        self.run(&["-c", sql])
    }

    /// Runs a line of `sh`, in which `mrsql` is the binary under test.
    pub fn shell(&self, line: &str) -> Done {
        let path = format!(
            "{}:{}",
            binary().parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        Done::of(self.program("sh").env("PATH", path).args(["-c", line]))
    }
}
