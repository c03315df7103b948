//! Reads what git says of a repository's worktrees, and the small files that point from one folder to another.

use std::fs;
use std::io::Read;
use std::path::Path;

use crate::beneath::Folder;

/// An entry of `git worktree list`.
pub struct Listed {
    /// With links resolved, if it is there.
    pub path: String,
    pub branch: Option<String>,
    /// The repository's own checkout, as opposed to a linked one.
    pub is_main: bool,
    pub is_there: bool,
}

pub fn read_worktrees(fields: &[String]) -> Vec<Listed> {
    let listed = fields.split(String::is_empty).enumerate().filter_map(|(at, facts)| {
        let fact = |key| facts.iter().find_map(|fact| fact.strip_prefix(key));
        let named = fact("worktree ").filter(|_| fact("bare").is_none())?;
        let real = fs::canonicalize(named).ok().and_then(|real| real.into_os_string().into_string().ok());
        let branch = fact("branch refs/heads/").map(str::to_owned);
        Some(Listed {
            is_there: real.is_some(),
            path: real.unwrap_or_else(|| named.to_owned()),
            branch,
            is_main: at == 0,
        })
    });
    listed.collect()
}

/// Of a small file, which may be anything that a sandbox has left there.
pub fn line(folder: &Path, name: &str) -> Option<String> {
    let file = Folder::open(folder).ok()?.place(name.as_ref()).ok()?.open().ok()?;
    Some(std::io::read_to_string(file.take(8192)).ok()?.lines().next().unwrap_or_default().to_owned())
}
