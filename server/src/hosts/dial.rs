//! Runs the command that reaches a host, and says what to do when it does not.

use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use overpane_base::descriptors::detach;
use overpane_base::environment::Environment;
use overpane_base::sync::locked;
use overpane_shared::hosts::Way;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader, Join};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// `overpane stdio` prints this and its version on a line. What a login prints before it is skipped.
pub const GREETING: &str = "overpane-link ";

const MAX_BANNER: u64 = 64 << 10;
const MAX_COMPLAINT: usize = 1000;

/// For a command that has closed its output to finish saying why.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// Nothing of the hub is forwarded, whatever the user's configuration says, and nothing is asked.
const SSH_FLAGS: [&str; 6] =
    ["-T", "-a", "-x", "-oBatchMode=yes", "-oClearAllForwardings=yes", "-oRemoteCommand=none"];

/// A command's login often lacks the folders that a user installs into. A copy that the hub has made comes first.
const FAR_COMMAND: &str = r#"sh -c 'PATH="$HOME/.local/bin:$PATH:$HOME/.cargo/bin" exec overpane stdio'"#;

pub type Pipes = Join<BufReader<ChildStdout>, ChildStdin>;

#[derive(Debug, thiserror::Error)]
#[error("{why}")]
pub struct Failure {
    pub why: String,
    /// Only a person can mend it, and trying often could get the hub banned.
    pub is_lasting: bool,
    /// The host has no overpane, or one that does not fit.
    pub lacks_program: bool,
}

impl Failure {
    pub fn passing(why: impl ToString) -> Self {
        Self { why: why.to_string(), is_lasting: false, lacks_program: false }
    }

    pub fn lasting(why: impl ToString) -> Self {
        Self { why: why.to_string(), is_lasting: true, lacks_program: false }
    }
}

/// The running command. Dropping it ends it, with all that it started here.
pub struct Carrier {
    child: Child,
    complaint: Arc<Mutex<Vec<u8>>>,
    listener: JoinHandle<()>,
}

/// `far` is what ssh runs there.
pub fn command(way: &Way, far: &str, login: &Environment) -> Command {
    let mut command = Command::new(if let Way::Ssh(_) = way { "ssh" } else { "/bin/sh" });
    match way {
        Way::Ssh(target) => command.args(SSH_FLAGS).args(["--", target, far]),
        Way::Command(line) => command.args(["-c", line]),
    };
    let path = [std::env::var("PATH").ok(), login.get("PATH").cloned()];
    command.envs(login).env("PATH", path.into_iter().flatten().collect::<Vec<_>>().join(":"));
    command
}

/// Returns once the far side has greeted.
pub async fn dial(way: &Way, login: &Environment) -> Result<(Carrier, Pipes), Failure> {
    let mut command = command(way, FAR_COMMAND, login);
    detach(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()));
    let mut child = command.spawn().map_err(|error| {
        let program = command.as_std().get_program().display();
        Failure::lasting(format!("{program} cannot be run here: {error}. Is it installed?"))
    })?;
    let (Some(input), Some(output), Some(mut errors)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(Failure::passing("the command has no pipes"));
    };
    let complaint = Arc::<Mutex<Vec<u8>>>::default();
    let heard = complaint.clone();
    let listener = tokio::spawn(async move {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = errors.read(&mut buffer).await {
            let mut heard = locked(&heard);
            heard.extend(&buffer[..count]);
            let surplus = heard.len().saturating_sub(MAX_COMPLAINT);
            heard.drain(..surplus);
        }
    });
    let mut carrier = Carrier { child, complaint, listener };
    let mut output = BufReader::with_capacity(64 << 10, output).take(MAX_BANNER);
    loop {
        let mut line = Vec::new();
        if !matches!(output.read_until(b'\n', &mut line).await, Ok(1..)) {
            return Err(diagnose(way, &carrier.last_words().await));
        }
        if let Some((_, version)) = String::from_utf8_lossy(&line).split_once(GREETING) {
            if version.ends_with("\r\n") {
                return Err(Failure::lasting("the command gives overpane a terminal. Leave out its -t"));
            }
            let fits = check_version(version.trim(), "Install the same release on both");
            fits.map_err(|failure| Failure { lacks_program: true, ..failure })?;
            return Ok((carrier, tokio::io::join(output.into_inner(), input)));
        }
    }
}

/// Releases that differ only in their last number fit.
pub fn check_version(theirs: &str, advice: &str) -> Result<(), Failure> {
    if theirs.split('.').take(2).eq(VERSION.split('.').take(2)) {
        return Ok(());
    }
    let theirs: String = theirs.chars().take(40).collect();
    Err(Failure::lasting(format!("it runs overpane {theirs}, which does not fit {VERSION} here. {advice}")))
}

impl Carrier {
    /// The end of what it wrote to standard error, on one line.
    pub async fn last_words(&mut self) -> String {
        let _ = timeout(LAST_WORDS, &mut self.listener).await;
        let complaint = locked(&self.complaint);
        String::from_utf8_lossy(&complaint).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

impl Drop for Carrier {
    fn drop(&mut self) {
        self.listener.abort();
        // It is never waited for before this, so the number is still its own.
        if let Some(group) = self.child.id().and_then(|pid| Pid::from_raw(pid as i32)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

fn diagnose(way: &Way, said: &str) -> Failure {
    let has = |words: &str| said.contains(words);
    let login = way.describe();
    let is_missing = ["overpane: not found", "overpane: command not found", "overpane: No such file"]
        .into_iter()
        .chain(["command not found: overpane", "\"overpane\": executable file not found"])
        .any(has);
    let advice = if is_missing {
        "overpane is not installed there. Put it on the PATH, or with ssh in ~/.local/bin".to_owned()
    } else if has("unrecognized subcommand") {
        format!("its overpane is too old. Install {VERSION} there")
    } else if has("Permission denied (") || has("Too many authentication failures") {
        "ssh could not sign in without asking. If your key has a passphrase, give it to an agent with \
         `ssh-add`, and start the server where SSH_AUTH_SOCK names that agent. If you have no key there, \
         use `ssh-copy-id`"
            .to_owned()
    } else if has("Host key verification failed") {
        format!("ssh does not know its key, or the key has changed. Run `{login}` once, and check the key")
    } else if said.is_empty() {
        return Failure::passing("the command ended without running `overpane stdio`");
    } else {
        return Failure::passing(format!("the command failed: {said}"));
    };
    let lacks_program = is_missing || has("unrecognized subcommand");
    Failure { lacks_program, ..Failure::lasting(format!("{advice}. It said: {said}")) }
}
