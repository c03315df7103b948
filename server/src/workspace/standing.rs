//! Measures a task against its base.

use std::path::Path;

use overpane_shared::workspace::{Project, Standing};

use super::review::disk::{self, Entry};
use super::review::listing;
use super::{Checkout, Error, Workspace, blocking};

/// New files past this many, or larger than this, count as files but their lines do not.
const NEW_FILES_READ: usize = 500;
const LARGEST_READ: u64 = 1 << 20;

impl Workspace {
    /// As they are at this moment.
    pub async fn measured_projects(&self) -> Vec<Project> {
        let open: Vec<u32> = self.state().open_tasks().map(|task| task.id).collect();
        for task in open {
            self.measure(task).await;
        }
        self.projects()
    }

    pub(super) async fn measure(&self, task: u32) {
        let Ok(checkout) = self.checkout(task).await else { return };
        let measured = measure(&checkout).await;
        self.state().measured.insert(task, measured);
        self.publish();
    }
}

async fn measure(checkout: &Checkout) -> Result<Option<Standing>, Error> {
    if !checkout.root.is_dir() {
        return Err(Error::NotFound(format!("the folder {} is gone", checkout.root.display())));
    }
    if !checkout.is_repository() {
        return Ok(None);
    }
    let mut standing = Standing { branch: checkout.branch().await?, ..Standing::default() };
    let fork = checkout.fork_point().await?;
    let changed = checkout.git().arg("diff-index").args(listing::RECORDS).args(checkout.caution());
    for change in listing::diff(&changed.args([&fork, "--"]).run().await?).values() {
        standing.added = standing.added.saturating_add(change.added);
        standing.removed = standing.removed.saturating_add(change.removed);
        standing.files += 1;
    }

    let new = checkout.git().args(["ls-files", "--others", "--exclude-standard", "-z"]).fields().await?;
    standing.files += new.len() as u32;
    let root = checkout.root.clone();
    let count = move || Ok(new.iter().take(NEW_FILES_READ).filter_map(|path| lines(&root, path)).sum());
    standing.added = standing.added.saturating_add(blocking(count).await?);

    let against = checkout.base_commit().await?.unwrap_or_else(|| "@{upstream}".to_owned());
    let git =
        checkout.git().args(["rev-list", "--left-right", "--count", &format!("{against}...HEAD"), "--"]);
    if let Some((behind, ahead)) = git.answer().await?.as_ref().and_then(|counts| counts.split_once('\t')) {
        (standing.behind, standing.ahead) = (behind.parse().unwrap_or(0), ahead.parse().unwrap_or(0));
    }
    Ok(Some(standing))
}

fn lines(root: &Path, path: &str) -> Option<u32> {
    let entry = Entry::at(root, path).filter(|entry| entry.metadata.len() <= LARGEST_READ)?;
    entry.read().ok().filter(|bytes| !disk::is_binary(bytes)).map(|bytes| disk::count_lines(&bytes))
}
