//! With a test in this folder, `cargo test` also builds the program, which all of `e2e` needs.

use std::process::Command;

#[test]
fn the_reference_in_the_docs_is_current() {
    let printed = Command::new(env!("CARGO_BIN_EXE_overpane")).arg("reference").output().unwrap().stdout;
    let is_current = printed == include_bytes!("../../docs/commands.md");
    assert!(is_current, "docs/commands.md is stale. Run `cargo run -- reference > docs/commands.md`");
}
