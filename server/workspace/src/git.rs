//! Runs the user's own `git`, with no shell.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::sync::Arc;
use std::time::Duration;

use overpane_base::descriptors::detach;
use overpane_base::environment::Environment;
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::sync::Notify;
use tokio::time::timeout;

use super::{Error, blocking};

/// The first with `merge-tree --write-tree`.
const OLDEST: [u32; 2] = [2, 38];

/// A server that was started from a git hook has some of these, which would lead every command to that repository.
/// The others change what git prints, or what a path means.
const MISLEADING: &str = "
    GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_PREFIX GIT_OBJECT_DIRECTORY GIT_QUARANTINE_PATH
    GIT_NAMESPACE GIT_DIFF_OPTS GIT_EXTERNAL_DIFF GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS GIT_ICASE_PATHSPECS";

/// Paths are no patterns, a look takes no lock that an agent's own git would trip over, and nobody is asked.
const ALWAYS: [(&str, &str); 6] = [
    ("GIT_LITERAL_PATHSPECS", "1"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_EDITOR", "true"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GCM_INTERACTIVE", "never"),
];

const TIME_LIMIT: Duration = Duration::from_secs(2 * 60);
const TIME_LIMIT_WITH_HOOKS: Duration = Duration::from_secs(10 * 60);

/// A git that is told to end takes its locks away first.
const TIME_TO_END: Duration = Duration::from_secs(2);

/// How long git's messages are read after its exit. A hook's background job may keep their pipe open for good.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// It runs on if nobody waits any more, and if the server dies, since a git that is killed leaves its locks behind.
pub struct Git {
    command: Command,
    folder: PathBuf,
    input: Option<Vec<u8>>,
    time_limit: Duration,
    silence_limit: Option<Duration>,
}

impl Git {
    pub fn at(folder: impl AsRef<Path>) -> Self {
        Self::in_environment(folder, &Environment::new())
    }

    /// With more variables than the server has, such as the login shell's, which hooks and credentials need.
    pub fn in_environment(folder: impl AsRef<Path>, more: &Environment) -> Self {
        let mut command = Command::new("git");
        command.current_dir(&folder).args(["-c", "core.fsmonitor=false"]).envs(more).envs(ALWAYS);
        for variable in MISLEADING.split_whitespace() {
            command.env_remove(variable);
        }
        // With no terminal, ssh fails where it would ask for a passphrase.
        detach(&mut command);
        Self {
            command,
            folder: folder.as_ref().to_owned(),
            input: None,
            time_limit: TIME_LIMIT,
            silence_limit: None,
        }
    }

    /// For a command that may run the repository's hooks.
    pub fn with_hooks(self) -> Self {
        // Hooks would inherit literal paths, and one that checks `*.rs` would then check nothing.
        Self { time_limit: TIME_LIMIT_WITH_HOOKS, ..self.env("GIT_LITERAL_PATHSPECS", "0") }
    }

    /// Ends it once it has given no message for this long.
    pub fn unless_silent_for(self, limit: Duration) -> Self {
        Self { silence_limit: Some(limit), ..self }
    }

    /// Lets it hold a file's lock too, so that the lock outlasts a server that dies meanwhile.
    pub fn holding(mut self, lock: Arc<File>) -> Self {
        // SAFETY: this is one bare system call, with no lock or allocation.
        unsafe { self.command.pre_exec(move || Ok(fcntl_setfd(&lock, FdFlags::empty())?)) };
        self
    }

    /// Its version, or what is wrong with that.
    pub async fn version(self) -> Result<String, Error> {
        let said = self.arg("--version").text().await?;
        let version = said.split_whitespace().nth(2).unwrap_or_default().to_owned();
        let numbers: Vec<u32> = version.split('.').map_while(|number| number.parse().ok()).collect();
        let [major, minor] = OLDEST;
        match numbers[..] >= OLDEST[..] {
            true => Ok(version),
            false => Err(Error::Conflict(format!(
                "overpane needs git {major}.{minor} or later, and the one on the PATH is {version}. Install a newer git"
            ))),
        }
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
        let stdin = match self.input {
            Some(input) => blocking(move || as_file(&input).map_err(unreachable)).await?.into(),
            None => Stdio::null(),
        };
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
        let heard = Notify::new();
        let silence = async {
            while timeout(self.silence_limit.unwrap_or(Duration::MAX), heard.notified()).await.is_ok() {}
        };
        let why = tokio::select! {
            output = finish(&mut child, &heard) => return output.map_err(unreachable),
            silent = timeout(self.time_limit, silence) => match self.silence_limit.filter(|_| silent.is_ok()) {
                Some(limit) => format!("was silent for {} s", limit.as_secs()),
                None => format!("took more than {} minutes", self.time_limit.as_secs() / 60),
            },
        };
        end(child).await;
        Err(Error::Failed(format!("git {why} in {folder}, and was ended")))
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

/// A pipe would be cut short if the server died, and git would act on half a list.
fn as_file(input: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input).and_then(|()| file.rewind()).map(|()| file)
}

fn unreachable(error: io::Error) -> Error {
    Error::Failed(format!("cannot talk to git: {error}"))
}

/// With its hooks and helpers, which are in its group.
async fn end(mut child: Child) {
    let Some(group) = child.id().and_then(|pid| Pid::from_raw(pid.cast_signed())) else { return };
    let _ = kill_process_group(group, Signal::TERM);
    if timeout(TIME_TO_END, child.wait()).await.is_err() {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

async fn finish(child: &mut Child, heard: &Notify) -> io::Result<Output> {
    let (mut stdout, mut stderr, messages) = (Vec::new(), Vec::new(), child.stderr.take());
    let status = {
        let mut said = std::pin::pin!(read_all(messages, &mut stderr, heard));
        let ended = async {
            read_all(child.stdout.take(), &mut stdout, heard).await?;
            child.wait().await
        };
        let mut ended = std::pin::pin!(ended);
        tokio::select! {
            _ = &mut said => ended.await?,
            status = &mut ended => {
                let _ = timeout(LAST_WORDS, said).await;
                status?
            }
        }
    };
    Ok(Output { status, stdout, stderr })
}

async fn read_all(
    pipe: Option<impl AsyncRead + Unpin>,
    into: &mut Vec<u8>,
    heard: &Notify,
) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    into.reserve(8 << 10);
    while pipe.read_buf(into).await? > 0 {
        heard.notify_one();
    }
    Ok(())
}
