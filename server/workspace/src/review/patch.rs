//! A task's changes as one patch, which `git apply` takes.

use overpane_shared::review::Scope;

use super::changes::states;
use super::commit::SavedIndex;
use super::listing::DIFF;
use super::staging::FROM_INPUT;
use super::{against, blocking, nul_ended};
use crate::{Checkout, Error};

/// They overrule whatever settings would change its form.
pub fn options(stat: bool) -> &'static [&'static str] {
    match stat {
        true => &["--find-renames", "--stat"],
        false => &[
            "--find-renames",
            "--binary",
            "--unified=3",
            "--submodule=short",
            "--src-prefix=a/",
            "--dst-prefix=b/",
        ],
    }
}

/// Git compares only files that are in an index, so the untracked ones are added to a copy of it.
pub async fn of(checkout: &Checkout, scope: Scope, stat: bool) -> Result<Vec<u8>, Error> {
    let failed = |error: std::io::Error| Error::Failed(format!("cannot copy the index: {error}"));
    let (against, states) = (against(checkout, scope).await?, states(checkout).await?);
    let (index, folder) = (SavedIndex::of(checkout).await?, tempfile::tempdir().map_err(failed)?);
    let copy = folder.path().join("index");
    let git = || checkout.git().env("GIT_INDEX_FILE", &copy).args(["-c", "core.splitIndex=false"]);
    let target = copy.clone();
    blocking(move || index.copy_to(&target)).await?.map_err(failed)?;
    let new = states
        .iter()
        .filter(|(path, state)| state.untracked && !state.submodule && !path.contains('\u{fffd}'));
    let new = nul_ended(new.map(|(path, _)| path.as_str()));
    if !new.is_empty() {
        git()
            .args(["add", "--sparse", "--force", "--intent-to-add"])
            .args(FROM_INPUT)
            .input(new)
            .run()
            .await?;
    }
    if !checkout.links.is_empty() {
        git().args(["update-index", "--force-remove", "--"]).args(&checkout.links).run().await?;
    }
    // Only the copy is refreshed, which leaves out a file whose time alone has changed.
    let diff = git().args(["-c", "diff.autoRefreshIndex=true"]).args(&DIFF[2..]);
    diff.args(options(stat)).args(checkout.caution()).args([&against, "--"]).run().await
}
