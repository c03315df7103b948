//! Files that a sandbox cannot write, such as an agent's hooks, must not change by way of git either. A version of
//! one comes out only if the real repository had it already, or a person has put it on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use overpane_base::beneath::Folder;

use super::Repository;
use super::index::{Change, Entry};
use super::side::Seen;

/// Of the commits that new ones build on, and of the tips that are searched for a protected file.
const MOST_VOUCHERS: usize = 20;
const MOST_TIPS: usize = 500;

/// A file's mode and id.
type Version = (String, String);

/// Of each protected file.
type Versions = BTreeMap<Vec<u8>, Version>;

impl Repository {
    pub(super) fn is_protected(&self, path: &[u8]) -> bool {
        let is_below = |top: &String| {
            path.strip_prefix(top.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'/', ..]))
        };
        self.setup.protected.iter().any(is_below)
    }

    /// Whether one of these commits has a protected file.
    pub(super) fn tracks_protected<'a>(&self, tips: impl Iterator<Item = &'a String>) -> Result<bool> {
        let (mut seen, mut questions) = (BTreeSet::new(), String::new());
        for tip in tips.filter(|tip| seen.insert(*tip)).take(MOST_TIPS) {
            questions.extend(self.setup.protected.iter().map(|path| format!("{tip}:{path}\n")));
        }
        let ask = || self.outside(&["cat-file", "--batch-check=%(objecttype)"]).input(&questions).text();
        Ok(!questions.is_empty() && ask()?.lines().any(|kind| ["blob", "tree"].contains(&kind)))
    }

    /// The first that a new tip changes with nobody to vouch for it.
    pub(super) fn unvouched_in_commit(&self, outside: &Seen, tip: &str) -> Result<Option<String>> {
        let old =
            outside.refs.get(&outside.head).map(|old| self.versions(old)).transpose()?.unwrap_or_default();
        let new = self.versions(tip)?;
        let changed = old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path));
        self.first_unvouched(outside, changed.map(|path| (path, new.get(path).cloned())).collect(), &[tip])
    }

    /// `from` are the commits that its entries may have come from.
    pub(super) fn unvouched_in_index(
        &self,
        outside: &Seen,
        change: &Change,
        from: &[&str],
    ) -> Result<Option<String>> {
        let mut wanted = Vec::new();
        // The first stage of a conflict is history, and never gets to be a file.
        for (path, [_, new]) in change.paths.iter().filter(|(path, _)| self.is_protected(path)) {
            wanted.extend(
                new.iter()
                    .filter(|it| it.stage != 1)
                    .map(|it| (path, Some((it.mode.clone(), it.id.clone())))),
            );
            wanted.extend(new.is_empty().then_some((path, None)));
        }
        self.first_unvouched(outside, wanted, from)
    }

    /// Those whose files are as the index has them, and so can follow it.
    pub(super) fn unedited_protected<'a>(&self, change: &'a Change) -> Result<Vec<&'a [u8]>> {
        let mut unedited = Vec::new();
        for (path, [old, _]) in change.paths.iter().filter(|(path, _)| self.is_protected(path)) {
            if old.iter().all(|entry| entry.stage == 0)
                && self.on_disk(path)?.as_ref() == old.first().map(|it| &it.id)
            {
                unedited.push(&path[..]);
            }
        }
        Ok(unedited)
    }

    /// In place, since a file that is replaced loses its read-only mount for a moment.
    pub(super) fn write_protected(&self, change: &Change, paths: &[&[u8]]) -> Result<()> {
        let folder = Folder::open(&self.setup.folder)?;
        for (path, [_, new]) in change.paths.iter().filter(|(path, _)| paths.contains(&&path[..])) {
            let path = Path::new(OsStr::from_bytes(path));
            // A link on the way, as to the project's own agent folder, leads to what is not this task's.
            let _ = match &new[..] {
                [] => folder.place(path).and_then(|place| place.remove_file()),
                [Entry { mode, id, stage: 0, .. }] if mode.starts_with("100") => {
                    let name = [OsStr::new("--path"), path.as_os_str(), id.as_ref()];
                    let bytes = self.outside(&["cat-file", "--filters"]).args(name).bytes()?;
                    let mode = if mode.ends_with("755") { 0o755 } else { 0o644 };
                    folder
                        .make_place(path)
                        .and_then(|place| place.overwrite(mode))
                        .and_then(|mut file| file.write_all(&bytes))
                }
                _ => io::Result::Ok(()),
            };
        }
        Ok(())
    }

    fn first_unvouched(
        &self,
        outside: &Seen,
        wanted: Vec<(&Vec<u8>, Option<Version>)>,
        from: &[&str],
    ) -> Result<Option<String>> {
        if wanted.is_empty() {
            return Ok(None);
        }
        let mut vouchers: Vec<String> = outside.refs.get(&outside.head).cloned().into_iter().collect();
        for commit in from {
            let new = self
                .outside(&["rev-list", "--boundary", commit, "--not", "--branches", "--remotes", "--"])
                .text()?;
            vouchers.extend(
                new.lines().filter_map(|line| line.strip_prefix('-')).take(MOST_VOUCHERS).map(str::to_owned),
            );
            vouchers.extend(new.is_empty().then(|| (*commit).to_owned()));
        }
        let vouched: Vec<Versions> =
            vouchers.iter().map(|commit| self.versions(commit)).collect::<Result<_>>()?;
        for (path, version) in wanted {
            let is_known = vouched.iter().any(|versions| versions.get(path) == version.as_ref());
            let id = version.map(|(_, id)| id);
            if !is_known && self.on_disk(path)? != id && !self.is_on_a_branch(outside, path, id.as_deref())? {
                return Ok(Some(String::from_utf8_lossy(path).chars().take(200).collect()));
            }
        }
        Ok(None)
    }

    /// As after a squash of the base, which leaves no trace of where it came from.
    fn is_on_a_branch(&self, outside: &Seen, path: &[u8], id: Option<&str>) -> Result<bool> {
        let Some(id) = id.filter(|_| !path.contains(&b'\n')) else { return Ok(false) };
        let tips = outside.refs.iter().filter(|(name, _)| name.starts_with("refs/heads/")).take(MOST_TIPS);
        let questions: Vec<u8> =
            tips.flat_map(|(_, tip)| [tip.as_bytes(), b":", path, b"\n"].concat()).collect();
        Ok(self
            .outside(&["cat-file", "--batch-check=%(objectname)"])
            .input(questions)
            .text()?
            .lines()
            .any(|it| it == id))
    }

    fn versions(&self, commit: &str) -> Result<Versions> {
        let listed = self
            .outside(&["ls-tree", "-r", "-z", "--full-tree", commit, "--"])
            .args(&self.setup.protected)
            .bytes()?;
        let version = |record: &[u8]| {
            let (start, path) = record.split_at(memchr::memchr(b'\t', record)?);
            let [mode, _, id] = str::from_utf8(start).ok()?.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some((path[1..].to_vec(), (mode.to_owned(), id.to_owned())))
        };
        let all = listed.split(|byte| *byte == 0).filter_map(version);
        Ok(all.filter(|(path, _)| self.is_protected(path)).collect())
    }

    /// The id that its content would have. `None` unless it is a plain file.
    fn on_disk(&self, path: &[u8]) -> Result<Option<String>> {
        let path = Path::new(OsStr::from_bytes(path));
        let file = Folder::open(&self.setup.folder)?.place(path).and_then(|place| place.open()).ok();
        let Some(file) = file.filter(|file| file.metadata().is_ok_and(|it| it.is_file())) else {
            return Ok(None);
        };
        self.outside(&["hash-object", "--stdin", "--path"]).args([path]).input_from(file).text().map(Some)
    }
}
