//! What `git status` says of each path.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use overpane_shared::files::Mark;

use crate::{Checkout, Error};

#[derive(Default)]
pub struct Marks {
    /// A folder's mark holds for all that is in it.
    own: HashMap<String, Mark>,
    holding_changes: HashSet<String>,
}

pub async fn status(checkout: &Checkout, repository: &Path) -> Result<Vec<u8>, Error> {
    if checkout.was_sandboxed && repository != checkout.root && repository.starts_with(&checkout.root) {
        return Ok(Vec::new());
    }
    let flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching"];
    checkout.git().arg("-C").arg(repository).arg("status").args(flags).args(checkout.caution()).run().await
}

impl Marks {
    pub fn read(status: &[u8]) -> Self {
        let mut marks = Self::default();
        for record in String::from_utf8_lossy(status).split('\0') {
            let Some((code, path)) = record.split_at_checked(3) else { continue };
            let path = path.trim_end_matches('/');
            let mark = match code.as_bytes() {
                [b'?', ..] => Mark::Untracked,
                [b'!', ..] => Mark::Ignored,
                [b'U', ..] | [_, b'U', ..] | b"AA " | b"DD " => Mark::Conflicted,
                [b'A', ..] | [_, b'A', ..] => Mark::Added,
                _ => Mark::Modified,
            };
            if mark != Mark::Ignored {
                marks.holding_changes.extend(folders_above(path).map(str::to_owned));
            }
            marks.own.insert(path.to_owned(), mark);
        }
        marks
    }

    pub fn of(&self, path: &str) -> Option<Mark> {
        let given = [path].into_iter().chain(folders_above(path)).find_map(|path| self.own.get(path));
        given.copied().or(self.holding_changes.contains(path).then_some(Mark::Modified))
    }
}

/// The nearest first.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..at])
}
