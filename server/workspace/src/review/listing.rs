//! Reads git's lists of changed files.

use std::collections::BTreeMap;

use overpane_shared::review::{Change, Form, Kind, Staged};

pub const SUBMODULE: &str = "160000";

/// What `git status` says of a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub staged: bool,
    pub unstaged: bool,
    pub untracked: bool,
    pub conflicted: bool,
    pub submodule: bool,
}

impl State {
    pub fn staging(self) -> Staged {
        match (self.staged, self.unstaged) {
            (false, _) => Staged::No,
            (true, true) => Staged::Partly,
            (true, false) => Staged::Wholly,
        }
    }
}

pub const STATUS: [&str; 5] = ["status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames"];

pub fn status(output: &[u8]) -> BTreeMap<String, State> {
    let mut states = BTreeMap::<String, State>::new();
    for record in String::from_utf8_lossy(output).split('\0') {
        let before_path = match record.split(' ').next() {
            Some("?") => 1,
            Some("1") => 8,
            Some("u") => 10,
            _ => continue,
        };
        let fields: Vec<&str> = record.splitn(before_path + 1, ' ').collect();
        let Some(path) = fields.get(before_path) else { continue };
        // A path that was taken from the index and left on disk has two records.
        let state = states.entry(path.trim_end_matches('/').to_owned()).or_default();
        match fields[0] {
            "?" => (state.untracked, state.unstaged, state.submodule) = (true, true, path.ends_with('/')),
            "u" => (state.conflicted, state.unstaged) = (true, true),
            _ => {
                state.staged = !fields[1].starts_with('.');
                state.unstaged |= !fields[1].ends_with('.');
                state.submodule = fields[2].starts_with('S');
            }
        }
    }
    states
}

/// Left to itself, `git diff` locks the index to refresh it, and an agent's own git then fails.
pub const DIFF: [&str; 6] =
    ["-c", "diff.autoRefreshIndex=false", "diff", "--no-color", "--no-ext-diff", "--no-textconv"];

/// For [`diff`] to read.
pub const RECORDS: [&str; 4] = ["--raw", "--numstat", "-z", "--find-renames"];

/// By path. All the raw records come first, and then the counts.
pub fn diff(output: &[u8]) -> BTreeMap<String, Change> {
    let output = String::from_utf8_lossy(output);
    let (mut fields, mut changes) = (output.split('\0'), BTreeMap::new());
    while let Some(record) = fields.next() {
        if let Some(raw) = record.strip_prefix(':') {
            let kind = match raw.rsplit(' ').next().and_then(|status| status.chars().next()) {
                Some('A') => Kind::Added,
                Some('D') => Kind::Deleted,
                Some('R') => Kind::Renamed,
                _ => Kind::Modified,
            };
            let from = (kind == Kind::Renamed).then(|| fields.next()).flatten().map(str::to_owned);
            let Some(path) = fields.next().map(str::to_owned) else { break };
            let is_submodule = raw.split(' ').take(2).any(|mode| mode == SUBMODULE);
            let form = if is_submodule { Form::Submodule } else { Form::Text };
            changes.insert(path.clone(), Change { path, from, kind, form, ..Change::default() });
        } else if let [added, removed, path] = record.splitn(3, '\t').collect::<Vec<_>>()[..] {
            let path = if path.is_empty() { fields.nth(1) } else { Some(path) };
            let Some(change) = path.and_then(|path| changes.get_mut(path)) else { continue };
            match (added.parse(), removed.parse()) {
                (Ok(added), Ok(removed)) => (change.added, change.removed) = (added, removed),
                _ => change.form = Form::Binary,
            }
        }
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_look_like_records_are_names() {
        let changes = diff(b":100644 100644 a b R094\0:a\0-b\t1 \0:000000 100644 0 c A\0:c\x001\t0\t\0:a\0-b\t1 \0-\t-\t:c\0");
        let renamed = &changes["-b\t1 "];
        assert_eq!(
            (renamed.from.as_deref(), renamed.added, changes[":c"].form),
            (Some(":a"), 1, Form::Binary)
        );

        let states = status(b"1 D. N... 100644 0 0 a 0 ? a b\0? ? a b\0? inner/\0# stash 1\0");
        assert_eq!(states.keys().collect::<Vec<_>>(), ["? a b", "inner"]);
        assert_eq!((states["? a b"].staging(), states["inner"].submodule), (Staged::Partly, true));
    }
}
