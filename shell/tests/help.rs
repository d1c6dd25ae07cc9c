//! The program's own reference. Having this test also makes `cargo test` build the binary that `tests/` drives.

use std::process::Command;

#[test]
fn help_man_page_and_completions_name_the_options() {
    for args in [
        &["--help"][..],
        &["--man"],
        &["--completions", "bash"],
        &["--completions", "zsh"],
    ] {
        let done = Command::new(env!("CARGO_BIN_EXE_mrsql"))
            .args(args)
            .output()
            .unwrap();
        assert!(
            done.status.success() && String::from_utf8_lossy(&done.stdout).contains("warehouse"),
            "{args:?}"
        );
    }
}
