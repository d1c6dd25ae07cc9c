//! Publishing on this machine: who is kept out, who may read the result, and what other programs may do meanwhile.

use std::cell::Cell;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use mrsql_executor::Error;
use mrsql_storage::{Change, NewFile, Snapshot, Staging, stage_for};

use crate::scratch::Scratch;

fn stage(scratch: &Scratch, target: &str) -> Result<Box<dyn Staging>, Error> {
    stage_for(&scratch.path(target), scratch.state())
}

/// Adds files that hold "new", and removes those that the target has of these names.
fn change(staging: &dyn Staging, added: &[&str], removed: &[&str]) -> Change {
    let mut change = Change::default();
    for (number, path) in added.iter().enumerate() {
        let staged = staging.folder().join(format!("{number}.tmp"));
        fs::write(&staged, "new").unwrap();
        let path = path.into();
        change.added.push(NewFile { staged, path });
    }
    change.removed = Snapshot::of(staging.target()).unwrap().files;
    change
        .removed
        .retain(|file| removed.iter().any(|name| file.path == Path::new(name)));
    change
}

/// Publishes, and calls `meanwhile` once the commit is prepared and before readers see any of it.
fn publish(staging: Box<dyn Staging>, change: &Change, meanwhile: impl Fn()) -> Result<(), Error> {
    let is_first = Cell::new(true);
    staging.publish(change, &|| {
        if is_first.replace(false) {
            meanwhile();
        }
        Ok(())
    })
}

/// Each file as `path:contents`.
fn contents(scratch: &Scratch) -> Vec<String> {
    let files = scratch.files("");
    files
        .iter()
        .map(|file| format!("{file}:{}", scratch.read(file)))
        .collect()
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().mode() & 0o7777
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_writer_keeps_out_those_above_and_below_it_and_no_sibling() {
    let scratch = Scratch::new();
    scratch.write("t/hour=7/a", "");
    let writer = stage(&scratch, "t/hour=7").unwrap();
    for rival in ["t", "t/hour=7", "t/HOUR=07", "t/hour=7/minute=1"] {
        let error = stage(&scratch, rival).err().unwrap();
        assert!(
            error.to_string().contains("another run is writing"),
            "{error}"
        );
    }
    assert!(stage(&scratch, "t/hour=8").is_ok());
    drop(writer);
    assert!(stage(&scratch, "t").is_ok());
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 1);
}

#[test]
fn what_another_program_does_during_an_exchange_is_kept() {
    let scratch = Scratch::new();
    for name in ["t/old", "t/deleted", "t/replaced", "t/stays"] {
        scratch.write(name, "before");
    }
    let staging = stage(&scratch, "t").unwrap();
    let change = change(&*staging, &["a.csv"], &["old"]);
    let meanwhile = || {
        fs::remove_file(scratch.path("t/deleted")).unwrap();
        fs::remove_file(scratch.path("t/replaced")).unwrap();
        for name in ["t/replaced", "t/a.csv", "t/below/added"] {
            scratch.write(name, "theirs");
        }
    };
    publish(staging, &change, meanwhile).unwrap();
    assert_eq!(
        contents(&scratch),
        [
            "t/a-1.csv:theirs",
            "t/a.csv:new",
            "t/below/added:theirs",
            "t/replaced:theirs",
            "t/stays:before"
        ]
    );
}

#[test]
fn a_commit_neither_removes_a_changed_file_nor_replaces_an_unseen_one() {
    let scratch = Scratch::new();
    let cases: [(&[&str], &[&str], &str); 3] = [
        (&["b"], &["a"], "a"),
        (&[], &["a"], "a"),
        (&["b"], &[], "b"),
    ];
    for (added, removed, written) in cases {
        scratch.write("t/a", "before");
        let staging = stage(&scratch, "t").unwrap();
        let change = change(&*staging, added, removed);
        let path = format!("t/{written}");
        let meanwhile = || {
            scratch.write(&path, "another program's");
        };
        let error = publish(staging, &change, meanwhile).unwrap_err();
        assert!(
            error.to_string().contains("while the statement ran"),
            "{error}"
        );
        assert_eq!(scratch.read(&path), "another program's");
        assert!(!contents(&scratch).concat().contains("new"));
    }
}

#[test]
fn staged_rows_are_private_and_replacements_keep_their_modes() {
    let scratch = Scratch::new();
    scratch.write("t/d=1/a", "before");
    set_mode(&scratch.path("t"), 0o2775);
    set_mode(&scratch.path("t/d=1"), 0o750);
    set_mode(&scratch.path("t/d=1/a"), 0o640);
    let staging = stage(&scratch, "t").unwrap();
    assert_eq!(mode(staging.folder()) & 0o077, 0);
    let change = change(&*staging, &["d=1/a", "d=2/a"], &["d=1/a"]);
    publish(staging, &change, || ()).unwrap();
    assert_eq!(mode(&scratch.path("t/d=1")), 0o750);
    assert_eq!(mode(&scratch.path("t/d=1/a")), 0o640);
    assert_eq!(mode(&scratch.path("t/d=2")) & 0o2000, 0o2000);
}

#[test]
fn emptied_folders_go_and_a_linked_one_stays_a_link() {
    let scratch = Scratch::new();
    scratch.write("t/m=1/d=1/a", "before");
    scratch.write("elsewhere/a", "before");
    symlink(scratch.path("elsewhere"), scratch.path("t/m=2")).unwrap();
    let staging = stage(&scratch, "t").unwrap();
    let change = change(&*staging, &["m=2/b"], &["m=1/d=1/a", "m=2/a"]);
    publish(staging, &change, || ()).unwrap();
    assert!(!scratch.path("t/m=1").exists());
    assert_eq!(contents(&scratch), ["elsewhere/b:new", "t/m=2/b:new"]);
}

#[test]
fn a_file_is_never_replaced_by_a_folder() {
    let scratch = Scratch::new();
    scratch.write("t/d=1", "before");
    for target in ["t", "t/d=1"] {
        let staging = stage(&scratch, target).unwrap();
        let change = change(&*staging, &["d=1/a", "d=1/b"], &[]);
        assert!(publish(staging, &change, || ()).is_err());
        assert_eq!(contents(&scratch), ["t/d=1:before"]);
    }
}

#[test]
fn the_working_folder_can_be_overwritten() {
    let scratch = Scratch::new();
    scratch.write("t/part-00000.csv", "n\n1\n");
    let line = "cd t && mrsql -c \"COPY (SELECT 2 AS n) TO './' (OVERWRITE)\" && cat part*";
    assert_eq!(scratch.shell(line).output(), "n\n2\n");
}

#[test]
fn a_commit_that_the_first_release_left_is_undone() {
    let scratch = Scratch::new();
    let staging = ".t.856a5aa8.staging";
    // Days 1 and 2 were exchanged, and the user has deleted day 2 since. Day 3 was not reached.
    scratch.write("t/d=1/part-0.csv", "v\nnew\n");
    scratch.write("t/d=3/part-0.csv", "v\nold\n");
    for (number, version) in ["old", "old", "new"].iter().enumerate() {
        scratch.write(
            &format!("{staging}/{number}.new/part-0.csv"),
            format!("v\n{version}\n"),
        );
    }
    let inode = |path: &str| fs::metadata(scratch.path(path)).unwrap().ino();
    let journal = serde_json::json!([
        ["d=1", inode("t/d=1")],
        ["d=2", 0],
        ["d=3", inode(&format!("{staging}/2.new"))]
    ]);
    scratch.write(&format!("{staging}/journal"), journal.to_string());

    assert_eq!(scratch.sql("FROM 't'").output(), "v,d\nold,1\nold,3\n");
    assert!(!scratch.path(staging).exists());
}
