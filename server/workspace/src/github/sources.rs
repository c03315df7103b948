//! Finds the pull request or the issue that a task starts from, and the pull request of a task's branch.

use overpane_base::clock;
use overpane_shared::workspace::{ProjectId, TaskId};
use serde_json::Value;

use super::gh::{Failure, Gh, Repository};
use super::reading::{self, text};
use crate::feedback::{ONLY_A_RECORD, quoted};
use crate::review::branch::outcome;
use crate::{Checkout, Error, Workspace};

/// How much of a title names a task, in characters.
const NAME_LENGTH: usize = 50;

pub struct Source {
    pub name: String,
    pub url: String,
    pub kind: Kind,
}

pub enum Kind {
    /// With what its agent is told.
    Issue(String),
    Pull(Fetched),
}

/// A pull request whose commits are here.
pub struct Fetched {
    pub number: u32,
    pub head: String,
    pub branch: String,
    pub base: String,
    /// Whose fork it is from.
    pub fork: Option<String>,
}

pub fn unconfirmed(task: &str) -> Error {
    Error::Conflict(format!(
        "{task} is from a fork, and no script or agent runs in it until a person confirms it. Read its changes, then \
         choose Confirm or run `overpane task confirm`"
    ))
}

impl Workspace {
    /// `wanted` is a number or an address. `own` is the project's own checkout.
    pub(crate) async fn source(&self, own: &Checkout, wanted: &str) -> Result<Source, Error> {
        crate::checkout::check(own)?;
        let (named, wanted) = (Repository::with_number(wanted.trim()), wanted.trim());
        let number =
            named.as_ref().map(|(_, number)| *number).or(wanted.trim_start_matches('#').parse().ok());
        let number = number.ok_or_else(|| {
            Error::Invalid(format!("{wanted:?} is no number or address of a pull request or an issue"))
        })?;
        let read = async {
            let gh = Gh::find(own).await?;
            // gh knows which remote is meant, and which hosts may be given its token.
            let url = text(&gh.json::<Value>(&["repo", "view", "--json=url"]).await?["url"]);
            let (repository, _) = Repository::in_address(&url)
                .ok_or_else(|| Failure::Other(format!("gh names the repository {url:?}")))?;
            if named.is_some_and(|(named, _)| !named.has_names_of(&repository)) {
                return Err(Failure::Other(format!(
                    "{wanted} is not in the project's repository, which is {url}"
                )));
            }
            let issue: Value = gh.get(&repository, &format!("issues/{number}")).await?;
            let pull: Option<Value> = match issue["pull_request"].is_object() {
                true => Some(gh.get(&repository, &format!("pulls/{number}")).await?),
                false => None,
            };
            Ok((url, repository, issue, pull))
        };
        let (url, repository, issue, pull) = self.pulls.ask(read).await?;
        let (title, url) = (
            text(&issue["title"]),
            format!("{url}/{}/{number}", if pull.is_some() { "pull" } else { "issues" }),
        );
        let kind = match pull {
            Some(pull) => {
                Kind::Pull(fetch(own, &repository, reading::pull(&url, number, &pull), &pull).await?)
            }
            None => {
                let quote = quoted(&format!("{title}\n\n{}", text(&issue["body"])));
                Kind::Issue(format!("Please resolve issue #{number}, {url}\n\n{quote}\n{ONLY_A_RECORD}"))
            }
        };
        let words: String = title.chars().filter(|letter| !letter.is_control()).take(NAME_LENGTH).collect();
        Ok(Source { name: format!("#{number} {words}").trim().to_owned(), url, kind })
    }

    /// For a new task on a local branch, which may be from before the pull request's last push.
    pub(crate) async fn catch_up_with_pull(&self, task: TaskId, pull: &Fetched) -> Result<(), Error> {
        let (checkout, Fetched { head, branch, number, .. }) = (self.checkout(task).await?, pull);
        if checkout.is_ancestor(head, "HEAD").await?
            || checkout.git().args(["merge", "--quiet", "--ff-only", head]).output().await?.status.success()
        {
            return Ok(());
        }
        let why = format!(
            "Your {branch} has parted from pull request #{number}, and lacks its last commit, {head:.8}"
        );
        self.warn(task, why).await;
        Ok(())
    }

    /// Whether a branch was made for a task from a fork. One that nobody has confirmed is refused.
    pub(crate) fn is_from_fork(&self, project: ProjectId, branch: &str) -> Result<bool, Error> {
        let (state, branch) = (self.state(), branch.trim_start_matches("refs/").trim_start_matches("heads/"));
        let mut newest_first = state.tasks.values().rev().filter(|task| task.project == project);
        match newest_first.find(|task| task.made_branch.as_deref() == Some(branch)) {
            Some(task) if task.unconfirmed.is_some() => Err(unconfirmed(&task.name)),
            task => Ok(task.is_some_and(|task| task.is_from_fork)),
        }
    }
}

async fn fetch(
    own: &Checkout,
    repository: &Repository,
    pull: overpane_shared::pulls::Pull,
    said: &Value,
) -> Result<Fetched, Error> {
    let (number, remote) = (pull.number, remote_for(own, repository).await?);
    let (branch, base, fork) = (text(&said["head"]["ref"]), text(&said["base"]["ref"]), reading::fork(said));
    let tracked = |name: &str| format!("+refs/heads/{name}:refs/remotes/{remote}/{name}");
    let head = if fork.is_some() { format!("refs/pull/{number}/head") } else { tracked(&branch) };
    let git = own.git().args([
        "fetch",
        "--quiet",
        "--no-tags",
        "--no-recurse-submodules",
        "--",
        &remote,
        &head,
        &tracked(&base),
    ]);
    outcome(&format!("pull request #{number} was not fetched from {remote}"), &git.output().await?)?;
    // A local base that is behind would make other people's commits look like this one's.
    let theirs = format!("{remote}/{base}");
    let fork_point =
        own.git().args(["merge-base", &pull.head, &format!("refs/remotes/{theirs}")]).answer().await?;
    let is_local_enough = match fork_point {
        Some(fork_point) => own.is_ancestor(&fork_point, &format!("refs/heads/{base}")).await?,
        None => false,
    };
    Ok(Fetched { number, head: pull.head, branch, base: if is_local_enough { base } else { theirs }, fork })
}

async fn remote_for(own: &Checkout, wanted: &Repository) -> Result<String, Error> {
    let remotes = own.git().arg("remote").text().await?;
    for remote in remotes.lines() {
        if repository_of(own, remote).await?.is_some_and(|it| it.has_names_of(wanted)) {
            return Ok(remote.to_owned());
        }
    }
    Err(Error::Conflict(format!(
        "no remote leads to {}/{}. Add one with `git remote add`",
        wanted.owner, wanted.name
    )))
}

pub async fn repository_of(checkout: &Checkout, remote: &str) -> Result<Option<Repository>, Error> {
    let url = checkout.git().args(["config", "--get", &format!("remote.{remote}.url")]).answer().await?;
    Ok(url.as_deref().and_then(Repository::in_address).filter(|(_, rest)| rest.is_empty()).map(|(it, _)| it))
}

/// Its address. One that was closed before the task began is of an earlier branch of that name.
pub async fn pull_of_branch(gh: &Gh, checkout: &Checkout) -> Result<Option<String>, Failure> {
    let found: Value = match gh.json(&["pr", "view", "--json=url,state,createdAt"]).await {
        // It has none, or the repository is not on GitHub.
        Err(Failure::Other(_)) => return Ok(None),
        Err(Failure::SignedOut) if !is_on_github(checkout).await => return Ok(None),
        other => other?,
    };
    let is_own = clock::parse(&text(&found["createdAt"])) >= clock::parse(&checkout.task.created_at);
    Ok((found["state"] == "OPEN" || is_own).then(|| text(&found["url"])))
}

async fn is_on_github(checkout: &Checkout) -> bool {
    checkout.git().args(["remote", "--verbose"]).text().await.is_ok_and(|remotes| remotes.contains("github"))
}
