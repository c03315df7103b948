//! Pushes a task's branch, and opens a pull request for it.

use std::time::Duration;

use overpane_shared::review::{Opened, PullRequest, Pushed};

use super::branch::outcome;
use super::{ask, check, commit_of, links_in, text};
use crate::github::gh::{Gh, Repository};
use crate::github::sources::repository_of;
use crate::{Checkout, Error, condition};

/// A push tells of its progress all the time, unless a helper waits for a password that nobody can give.
const PUSH_SILENCE: Duration = Duration::from_secs(30);

/// How git's reports of progress begin.
const PROGRESS: [&str; 6] =
    ["Enumerating", "Counting", "Delta compression", "Compressing", "Writing", "Total"];

/// Where `git push` would send a branch, else `origin`, else the only remote.
pub(crate) async fn remote(checkout: &Checkout, branch: &str) -> Result<Option<String>, Error> {
    let remotes = checkout.git().arg("remote").text().await?;
    let remotes: Vec<&str> = remotes.lines().collect();
    if remotes.len() <= 1 {
        return Ok(remotes.first().map(|only| only.to_string()));
    }
    for key in
        [&format!("branch.{branch}.pushRemote"), "remote.pushDefault", &format!("branch.{branch}.remote")]
    {
        let chosen = ask(checkout, &["config", "--get", key]).await?;
        if chosen.as_deref().is_some_and(|chosen| remotes.contains(&chosen)) {
            return Ok(chosen);
        }
    }
    Ok(remotes.contains(&"origin").then(|| "origin".to_owned()))
}

/// Under its own name, and never by force. Other changes need not wait for the remote, so it gives up the queue.
pub async fn push(checkout: Checkout) -> Result<Pushed, Error> {
    let (Pushed { remote, branch }, checkout) = (destination(&checkout).await?, checkout.released());
    let refspec = format!("refs/heads/{branch}:refs/heads/{branch}");
    let mut git =
        checkout.git().with_hooks().args(["push", "--progress", "--set-upstream", "--", &remote, &refspec]);
    let hook = checkout.git().args(["rev-parse", "--git-path", "hooks/pre-push"]).text().await?;
    if !checkout.root.join(hook).exists() {
        git = git.unless_silent_for(PUSH_SILENCE);
    }
    let failure = format!("{branch} was not pushed to {remote}");
    let advice = "If it needs a password, use an ssh agent or a credential helper that asks nothing";
    let mut output =
        git.output().await.map_err(|error| Error::Conflict(format!("{failure}: {error}. {advice}")))?;
    let said = String::from_utf8_lossy(&output.stderr);
    let lines =
        said.split_inclusive('\n').filter_map(|line| line.trim_end_matches(['\r', '\n']).rsplit('\r').next());
    let lines = lines.filter(|line| !PROGRESS.iter().any(|start| line.starts_with(start)));
    let needs_password =
        ["terminal prompts disabled", "Permission denied ("].iter().any(|sign| said.contains(sign));
    output.stderr = lines.chain(needs_password.then_some(advice)).collect::<Vec<_>>().join("\n").into_bytes();
    outcome(&failure, &output).map(|_| Pushed { remote, branch })
}

async fn destination(checkout: &Checkout) -> Result<Pushed, Error> {
    check(checkout)?;
    condition::require_none_underway(checkout).await?;
    let refuse = |why: &str| Err(Error::Conflict(why.to_owned()));
    let Some(branch) = checkout.branch().await? else {
        return refuse("HEAD is detached, so there is no branch to push. Make one with `git switch -c NAME`");
    };
    if commit_of(checkout, "HEAD").await?.is_none() {
        return refuse("there is no commit to push");
    }
    let Some(remote) = remote(checkout, &branch).await? else {
        return refuse("there is no remote to push to. Add one with `git remote add origin URL`");
    };
    if let Some(link) = links_in(checkout, "HEAD").await?.first() {
        return refuse(&format!("the link {link} was committed. Run `git rm --cached {link}` and commit"));
    }
    Ok(Pushed { remote, branch })
}

/// Pushes first.
pub async fn open(checkout: Checkout, request: PullRequest) -> Result<Opened, Error> {
    if request.title.trim().is_empty() {
        return Err(Error::Invalid("a pull request needs a title".to_owned()));
    }
    let gh = Gh::find(&checkout).await?;
    let (queued, checkout) = (checkout.clone(), checkout.released());
    let pushed = push(queued).await?;
    let target = target(&checkout, &pushed).await?;

    let words = [format!("--title={}", request.title.trim()), format!("--body={}", request.body)];
    let flags = words.iter().chain(&target).map(String::as_str).chain(request.draft.then_some("--draft"));
    let failed = |failure| {
        Error::Conflict(format!(
            "the branch was pushed, but gh opened no pull request: {}",
            Error::from(failure)
        ))
    };
    let said = text(
        &gh.run(None, &["pr", "create"].into_iter().chain(flags).collect::<Vec<_>>())
            .await
            .map_err(failed)?,
    );
    match said.lines().rfind(|line| line.starts_with("https://") || line.starts_with("http://")) {
        Some(url) => Ok(Opened { url: url.to_owned() }),
        None => Err(Error::Failed(format!("gh gave no address for the pull request: {said}"))),
    }
}

/// gh's flags for the head and the base. It cannot find the head by itself in a clone that tracks only one branch, and
/// takes a base's name without its remote.
async fn target(checkout: &Checkout, pushed: &Pushed) -> Result<Vec<String>, Error> {
    let remotes = checkout.git().arg("remote").text().await?;
    let base = checkout.task.base.as_deref();
    let on_remote = |remote| Some((remote, base?.strip_prefix(remote)?.strip_prefix('/')?));
    let (named, base) =
        remotes.lines().find_map(on_remote).map_or((None, base), |(remote, name)| (Some(remote), Some(name)));
    let upstream = named.or(remotes.lines().find(|remote| *remote == "upstream")).unwrap_or(&pushed.remote);
    let mut flags = Vec::from_iter(base.map(|base| format!("--base={base}")));
    match repository_of(checkout, &pushed.remote).await?.zip(repository_of(checkout, upstream).await?) {
        Some((fork, Repository { host, owner, name })) if fork.owner != owner => {
            flags.extend([
                format!("--head={}:{}", fork.owner, pushed.branch),
                format!("--repo={host}/{owner}/{name}"),
            ]);
        }
        _ => flags.push(format!("--head={}", pushed.branch)),
    }
    Ok(flags)
}
