//! Runs the user's own `gh`, and says in plain words why it failed.

use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Duration;

use overpane_base::clock;
use overpane_base::descriptors::detach;
use overpane_base::environment::Environment;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use crate::{Checkout, Error, blocking};

const TIME_LIMIT: Duration = Duration::from_secs(120);

/// Of more than this, only the end is read.
const MOST_BYTES: usize = 16 << 20;

/// gh's exit status when it has no account.
const NEEDS_SIGN_IN: i32 = 4;

/// GitHub asks for this long a pause after a limit whose end it does not tell.
const SHORTEST_PAUSE_MS: u64 = 60_000;

/// The headers say how long a secondary rate limit lasts.
const WITH_HEADERS: &str = "--include";

/// They overrule whatever would change the form of its output, or have it ask.
const ALWAYS: [(&str, &str); 5] = [
    ("GH_PROMPT_DISABLED", "1"),
    ("GH_NO_UPDATE_NOTIFIER", "1"),
    ("NO_COLOR", "1"),
    ("CLICOLOR_FORCE", "0"),
    ("GH_PAGER", ""),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Missing,
    SignedOut,
    /// Until this time, in Unix milliseconds.
    Limited(u64),
    Other(String),
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Conflict(match failure {
            Failure::Missing => "`gh` is not installed. Install it and run `gh auth login`".to_owned(),
            Failure::SignedOut => "`gh` is signed out. Run `gh auth login` on the task's machine".to_owned(),
            Failure::Limited(_) => "GitHub's rate limit is reached".to_owned(),
            Failure::Other(said) => said,
        })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error.to_string())
    }
}

/// A repository on GitHub.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    pub host: String,
    pub owner: String,
    pub name: String,
}

impl Repository {
    /// From a remote's address, or from that of one of its pages. Also gives what follows its name.
    pub fn in_address(url: &str) -> Option<(Self, &str)> {
        let (host, path) = match url.split_once("://") {
            Some((_, rest)) => rest.split_once('/')?,
            None => url.split_once(':')?,
        };
        let host = host.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())?;
        let mut parts = path.trim_matches('/').splitn(3, '/');
        let (owner, name) = (parts.next()?, parts.next()?.trim_end_matches(".git"));
        let [host, owner, name] = [host, owner, name].map(str::to_owned);
        Some((Self { host, owner, name }, parts.next().unwrap_or_default()))
    }

    /// From the address of a pull request or an issue, with its number.
    pub fn with_number(url: &str) -> Option<(Self, u32)> {
        let (repository, rest) = Self::in_address(url)?;
        let number = rest.strip_prefix("pull/").or(rest.strip_prefix("issues/"))?;
        Some((repository, number.split(['/', '#', '?']).next()?.parse().ok()?))
    }

    /// A remote's host may be an alias of ssh's, so it does not count.
    pub fn has_names_of(&self, other: &Self) -> bool {
        self.owner.eq_ignore_ascii_case(&other.owner) && self.name.eq_ignore_ascii_case(&other.name)
    }
}

pub struct Gh {
    program: PathBuf,
    folder: PathBuf,
    login: Environment,
}

impl Gh {
    /// From the PATH of the user's login shell.
    pub async fn find(checkout: &Checkout) -> Result<Self, Failure> {
        let folders = checkout.login.get("PATH").cloned().or_else(|| std::env::var("PATH").ok());
        let program = blocking(move || Ok(which::which_in("gh", folders, "/").ok())).await?;
        Ok(Self {
            program: program.ok_or(Failure::Missing)?,
            folder: checkout.root.clone(),
            login: checkout.login.clone(),
        })
    }

    /// What it prints. `host` is the one that is asked, if that is known.
    pub async fn run(&self, host: Option<&str>, arguments: &[&str]) -> Result<Vec<u8>, Failure> {
        let output = self.output(arguments).await?;
        let said = String::from_utf8_lossy(&output.stderr);
        match output.status.code() {
            Some(0) => Ok(output.stdout),
            Some(NEEDS_SIGN_IN) => Err(Failure::SignedOut),
            _ if said.contains("HTTP 401") => Err(Failure::SignedOut),
            _ if said.contains("rate limit") || said.contains("HTTP 429") => {
                let end = match retry_after(&output.stdout) {
                    Some(seconds) => clock::millis() + seconds.clamp(1, 3600) * 1000,
                    None => self.end_of_limit(host).await,
                };
                Err(Failure::Limited(end))
            }
            _ if said.trim().is_empty() => Err(Failure::Other(format!("gh failed with {}", output.status))),
            _ => Err(Failure::Other(format!("gh: {:.500}", said.trim().trim_start_matches("gh: ")))),
        }
    }

    pub async fn json<T: DeserializeOwned + Send + 'static>(&self, arguments: &[&str]) -> Result<T, Failure> {
        parse(self.run(None, arguments).await?).await?.pop().ok_or_else(|| unreadable("it is empty"))
    }

    /// Who is signed in at the repository's host.
    pub async fn login(&self, repository: &Repository) -> Result<String, Failure> {
        let said = self
            .run(Some(&repository.host), &["api", "--hostname", &repository.host, "user", "--jq=.login"])
            .await?;
        Ok(String::from_utf8_lossy(&said).trim().to_owned())
    }

    /// `path` is below the repository's, in GitHub's REST API.
    pub async fn call(
        &self,
        repository: &Repository,
        path: &str,
        flags: &[&str],
    ) -> Result<Vec<u8>, Failure> {
        let Repository { host, owner, name } = repository;
        let (flag, path) = (format!("--hostname={host}"), format!("repos/{owner}/{name}/{path}"));
        self.run(Some(host), &[&["api", &flag, &path], flags].concat()).await
    }

    pub async fn get<T: DeserializeOwned + Send + 'static>(
        &self,
        repository: &Repository,
        path: &str,
    ) -> Result<T, Failure> {
        parse(self.call(repository, path, &[WITH_HEADERS]).await?)
            .await?
            .pop()
            .ok_or_else(|| unreadable("it is empty"))
    }

    /// Every page of a list. gh follows the links from one to the next.
    pub async fn pages<T: DeserializeOwned + Send + 'static>(
        &self,
        repository: &Repository,
        path: &str,
    ) -> Result<Vec<T>, Failure> {
        parse(self.call(repository, &format!("{path}?per_page=100"), &["--paginate", WITH_HEADERS]).await?)
            .await
    }

    /// Every page of a GraphQL query that takes `$owner`, `$name`, `$number` and `$endCursor`.
    pub async fn query(
        &self,
        repository: &Repository,
        number: u32,
        query: &str,
    ) -> Result<Vec<Value>, Failure> {
        let Repository { host, owner, name } = repository;
        let flags = [
            format!("--hostname={host}"),
            format!("--raw-field=query={query}"),
            format!("--raw-field=owner={owner}"),
            format!("--raw-field=name={name}"),
            format!("--field=number={number}"),
        ];
        let arguments = ["api", "graphql", "--paginate", WITH_HEADERS]
            .into_iter()
            .chain(flags.iter().map(String::as_str));
        parse(self.run(Some(host), &arguments.collect::<Vec<_>>()).await?).await
    }

    /// To ask for it counts against no limit.
    async fn end_of_limit(&self, host: Option<&str>) -> u64 {
        let flag = host.map(|host| format!("--hostname={host}"));
        let output =
            self.output(&["api", "rate_limit"].into_iter().chain(flag.as_deref()).collect::<Vec<_>>()).await;
        let limits: Value =
            output.ok().and_then(|it| serde_json::from_slice(&it.stdout).ok()).unwrap_or_default();
        let spent = ["core", "graphql"]
            .map(|name| &limits["resources"][name])
            .into_iter()
            .filter(|it| it["remaining"] == 0);
        let reset = spent
            .filter_map(|limit| limit["reset"].as_u64())
            .max()
            .map(|seconds| seconds.saturating_mul(1000));
        // A limit holds for an hour at most, whatever this machine's clock says.
        let now = clock::millis();
        reset.filter(|reset| *reset > now).map_or(now + SHORTEST_PAUSE_MS, |reset| reset.min(now + 3_600_000))
    }

    async fn output(&self, arguments: &[&str]) -> Result<Output, Failure> {
        let failed = |error: std::io::Error| Failure::Other(format!("gh cannot be run: {error}"));
        let mut child =
            command(&self.program, &self.folder, &self.login).args(arguments).spawn().map_err(failed)?;
        let (stdout, stderr) = (end_of(child.stdout.take()), end_of(child.stderr.take()));
        let all =
            tokio::time::timeout(TIME_LIMIT, async { tokio::try_join!(child.wait(), stdout, stderr) }).await;
        let late = |_| Failure::Other(format!("gh did not answer in {} s", TIME_LIMIT.as_secs()));
        let (status, stdout, stderr) = all.map_err(late)?.map_err(failed)?;
        Ok(Output { status, stdout, stderr })
    }
}

/// In seconds.
fn retry_after(said: &[u8]) -> Option<u64> {
    String::from_utf8_lossy(said)
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix("Retry-After:")?.trim().parse().ok())
}

fn command(program: &Path, folder: &Path, login: &Environment) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).envs(login).envs(ALWAYS).env_remove("GH_FORCE_TTY").env_remove("GH_DEBUG");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    detach(&mut command);
    command
}

async fn end_of(pipe: Option<impl AsyncRead + Unpin>) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let Some(mut pipe) = pipe else { return Ok(bytes) };
    while pipe.read_buf(&mut bytes).await? > 0 {
        if bytes.len() > MOST_BYTES {
            bytes.drain(..MOST_BYTES / 2);
        }
    }
    Ok(bytes)
}

async fn parse<T: DeserializeOwned + Send + 'static>(bytes: Vec<u8>) -> Result<Vec<T>, Failure> {
    blocking(move || Ok(bodies(&bytes))).await?.map_err(unreadable)
}

/// Each answer's JSON, with or without its headers before it.
fn bodies<T: DeserializeOwned>(mut said: &[u8]) -> Result<Vec<T>, serde_json::Error> {
    let mut all = Vec::new();
    loop {
        said = said.trim_ascii_start();
        if said.starts_with(b"HTTP/") {
            said = &said[said.windows(4).position(|four| four == b"\r\n\r\n").unwrap_or(0)..];
        }
        let mut values = serde_json::Deserializer::from_slice(said).into_iter();
        let Some(value) = values.next() else { return Ok(all) };
        all.push(value?);
        said = &said[values.byte_offset()..];
    }
}

fn unreadable(why: impl std::fmt::Display) -> Failure {
    Failure::Other(format!("GitHub's answer cannot be read, or is over {} MiB: {why}", MOST_BYTES >> 20))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_found_in_a_remote_and_in_a_page() {
        let shop = Repository { host: "github.com".into(), owner: "acme".into(), name: "shop".into() };
        for url in [
            "git@github.com:acme/shop.git",
            "ssh://git@github.com:22/acme/shop",
            "https://me@github.com/acme/shop/",
        ] {
            assert_eq!(Repository::in_address(url), Some((shop.clone(), "")));
        }
        assert_eq!(Repository::with_number("https://github.com/acme/shop/pull/7/files#a"), Some((shop, 7)));
        assert_eq!(Repository::with_number("https://github.com/acme/shop/tree/7"), None);
        assert_eq!(Repository::in_address("/srv/acme/shop.git"), None);
    }
}
