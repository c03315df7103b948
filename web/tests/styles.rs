//! The style sheets, read as text.

use std::fs;
use std::path::Path;

fn sheets() -> Vec<(String, String)> {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("styles")).unwrap();
    let read = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())
    };
    folder.map(Result::unwrap).map(read).collect()
}

#[test]
fn every_variable_that_is_used_is_defined() {
    let all: String = sheets().into_iter().map(|(_, text)| text).collect();
    let used: Vec<&str> =
        all.split("var(").skip(1).filter_map(|rest| rest.split([')', ',']).next()).collect();
    assert!(used.contains(&"--page"));
    for name in used {
        assert!(all.contains(&format!("{}:", name.trim())), "{name} is not defined");
    }
}

#[test]
fn trunk_is_given_every_sheet_that_a_release_has() {
    for (name, _) in sheets() {
        assert!(include_str!("../index.html").contains(&format!(r#"href="styles/{name}""#)), "{name}");
    }
}
