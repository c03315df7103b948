//! A task's branch and its commits, and whose name goes on new ones.

use overpane_shared::people::OWNER;
use overpane_shared::review::{Branch, Committed};

use super::{check, commit_of, publish, text};
use crate::git::Git;
use crate::github::gh::Gh;
use crate::{Checkout, Error};

/// A hook may print a whole test run, of which the end says most.
const MAX_SAID: usize = 2000;

pub async fn show(checkout: &Checkout) -> Result<Branch, Error> {
    check(checkout)?;
    let name = checkout.branch().await?;
    let remote = publish::remote(checkout, name.as_deref().unwrap_or_default()).await?;
    let commits = match commit_of(checkout, "HEAD").await? {
        Some(head) => {
            let tips = checkout.merged_tips().await?;
            let merged = tips.iter().map(String::as_str).chain(tips.is_empty().then_some(&*head));
            log(checkout, &["--max-count=100", &head, "--not"].into_iter().chain(merged).collect::<Vec<_>>())
                .await?
        }
        None => Vec::new(),
    };
    Ok(Branch { name, remote, gh: Gh::find(checkout).await.is_ok(), commits })
}

pub(super) async fn log(checkout: &Checkout, range: &[&str]) -> Result<Vec<Committed>, Error> {
    let options = ["log", "-z", "--no-show-signature", "--format=%H%n%an%n%s"];
    let output = checkout.git().args(options).args(range).arg("--").text().await?;
    let commit = |record: &str| {
        let mut fields = record.splitn(3, '\n').map(str::to_owned);
        Some(Committed { id: fields.next()?, author: fields.next()?, subject: fields.next()? })
    };
    Ok(output.split('\0').filter_map(commit).collect())
}

pub(super) async fn described(checkout: &Checkout, commit: &str) -> Result<Committed, Error> {
    let found = log(checkout, &["--max-count=1", commit]).await?.pop();
    found.ok_or_else(|| Error::Failed(format!("git cannot show {commit}")))
}

/// For a command that a hook, a remote or a person's own edits may turn down. Gives what it printed.
pub(super) async fn insist(failure: &str, git: Git) -> Result<String, Error> {
    outcome(failure, &git.with_hooks().output().await?)
}

pub fn outcome(failure: &str, output: &std::process::Output) -> Result<String, Error> {
    if output.status.success() {
        return Ok(text(&output.stdout));
    }
    let said = text(&[&output.stdout[..], &output.stderr].concat());
    let said = &said[said.ceil_char_boundary(said.len().saturating_sub(MAX_SAID))..];
    let said = if said.is_empty() { output.status.to_string() } else { said.to_owned() };
    Err(Error::Conflict(format!("{failure}: {said}")))
}

/// Names and addresses.
pub(super) struct Signature {
    author: [String; 2],
    committer: [String; 2],
}

impl Signature {
    /// Git's own identity is the owner's. It stays the committer for others, since a signing key goes with it.
    pub async fn of(checkout: &Checkout, person: &str) -> Result<Self, Error> {
        let asking = checkout.git().args(["-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT"]);
        let own = text(&asking.output().await?.stdout);
        let own = own.split_once(" <").and_then(|(name, rest)| Some([name, rest.split_once('>')?.0]));
        let own = own.map(|own| own.map(str::to_owned));
        let author =
            own.clone().filter(|_| person == OWNER).unwrap_or_else(|| [person.to_owned(), address(person)]);
        Ok(Self { committer: own.unwrap_or_else(|| author.clone()), author })
    }

    /// For commits that are somebody else's, as in a rebase.
    pub fn sign_as_committer(&self, git: Git) -> Git {
        git.env("GIT_COMMITTER_NAME", &self.committer[0]).env("GIT_COMMITTER_EMAIL", &self.committer[1])
    }

    pub fn sign(&self, git: Git) -> Git {
        self.sign_as_committer(
            git.env("GIT_AUTHOR_NAME", &self.author[0]).env("GIT_AUTHOR_EMAIL", &self.author[1]),
        )
    }
}

/// A name that is an address, as from a proxy, is its own. Others get one that can belong to nobody.
fn address(person: &str) -> String {
    let word = person.replace(' ', ".");
    if person.contains('@') { word } else { format!("{}@overpane.invalid", word.to_lowercase()) }
}
