//! Runs the user's own `git`, with no shell.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use super::Error;
use crate::descriptors::detach;
use crate::panes::environment::Environment;

/// A server that was started from a git hook has these, and they would lead every command to that repository.
const MISLEADING: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

/// Paths are no patterns, a look takes no lock that an agent's own git would trip over, and nobody is asked.
const ALWAYS: [(&str, &str); 3] =
    [("GIT_LITERAL_PATHSPECS", "1"), ("GIT_OPTIONAL_LOCKS", "0"), ("GIT_TERMINAL_PROMPT", "0")];

/// How long git's messages are read after its exit. A hook's background job may keep their pipe open for good.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// It runs to its end even if nobody waits any more, since a git that is killed leaves its locks behind.
pub struct Git {
    command: Command,
    folder: PathBuf,
    input: Option<Vec<u8>>,
}

impl Git {
    pub fn at(folder: impl AsRef<Path>) -> Self {
        Self::in_environment(folder, &Environment::new())
    }

    /// With more variables than the server has, such as the login shell's, which hooks and credentials need.
    pub fn in_environment(folder: impl AsRef<Path>, more: &Environment) -> Self {
        let mut command = Command::new("git");
        command.current_dir(&folder).args(["-c", "core.fsmonitor=false"]).envs(more).envs(ALWAYS);
        for variable in MISLEADING {
            command.env_remove(variable);
        }
        // With no terminal, ssh fails where it would ask for a passphrase.
        detach(&mut command);
        Self { command, folder: folder.as_ref().to_owned(), input: None }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(key, value);
        self
    }

    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(bytes.into()), ..self }
    }

    /// Whatever its exit status.
    pub async fn output(mut self) -> Result<Output, Error> {
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        let spawned = self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let folder = self.folder.display();
        let mut child = spawned.map_err(|error| match error.kind() {
            ErrorKind::NotFound if self.folder.is_dir() => {
                Error::Failed("git is not installed, or not on the server's PATH".to_owned())
            }
            ErrorKind::NotFound => Error::NotFound(format!("the folder {folder} is gone")),
            ErrorKind::InvalidInput => Error::Invalid("git takes no text that holds a NUL".to_owned()),
            _ => Error::Failed(format!("cannot run git in {folder}: {error}")),
        })?;
        if let Some((mut stdin, input)) = child.stdin.take().zip(self.input) {
            // A git that stops reading says why itself.
            tokio::spawn(async move { drop(stdin.write_all(&input).await) });
        }
        finish(child).await.map_err(|error| Error::Failed(format!("cannot read from git: {error}")))
    }

    /// What it prints. A failure has git's own message.
    pub async fn run(self) -> Result<Vec<u8>, Error> {
        let output = self.output().await?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said =
            String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
        Err(Error::Conflict(match said.trim().trim_start_matches("fatal: ") {
            "" => format!("git failed with {}", output.status),
            said => format!("git: {said}"),
        }))
    }

    /// Without the last line break.
    pub async fn text(self) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.run().await?).trim_end_matches('\n').to_owned())
    }

    /// For a question that git answers with its exit status: the text, or `None` for no.
    pub async fn answer(self) -> Result<Option<String>, Error> {
        match self.text().await {
            Err(Error::Conflict(_)) => Ok(None),
            other => other.map(Some),
        }
    }

    /// What it prints under `-z`.
    pub async fn fields(self) -> Result<Vec<String>, Error> {
        Ok(String::from_utf8_lossy(&self.run().await?).split_terminator('\0').map(str::to_owned).collect())
    }
}

async fn finish(mut child: Child) -> std::io::Result<Output> {
    let (mut stdout, mut stderr, messages) = (Vec::new(), Vec::new(), child.stderr.take());
    let status = {
        let mut said = std::pin::pin!(read_all(messages, &mut stderr));
        let ended = async {
            read_all(child.stdout.take(), &mut stdout).await?;
            child.wait().await
        };
        let mut ended = std::pin::pin!(ended);
        tokio::select! {
            _ = &mut said => ended.await?,
            status = &mut ended => {
                let _ = tokio::time::timeout(LAST_WORDS, said).await;
                status?
            }
        }
    };
    Ok(Output { status, stdout, stderr })
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>, into: &mut Vec<u8>) -> std::io::Result<usize> {
    match pipe {
        Some(mut pipe) => pipe.read_to_end(into).await,
        None => Ok(0),
    }
}
