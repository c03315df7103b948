//! The environment of the user's interactive login shell, looked at once. A server that a service manager started would
//! not otherwise find what nvm, Homebrew or pipx installed.

use std::io::{Read, Seek};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::process::Command;
use tokio::sync::OnceCell;
use tokio::time::error::Elapsed;

use crate::environment::{self, Environment, remove_mistakes, user_shell};

const TIMEOUT: Duration = Duration::from_secs(8);

/// Sets the variables apart from whatever the shell's start-up files print.
const MARKER: &str = "overpane-environment";

/// A start-up file that replaces its shell with a multiplexer first looks at one of these.
const IN_A_MULTIPLEXER: [(&str, &str); 4] =
    [("TMUX", "-"), ("STY", "-"), ("ZELLIJ", "0"), ("TERM", "screen")];

#[derive(Default)]
pub struct Login(OnceCell<(Environment, Option<String>)>);

impl Login {
    pub async fn get(&self) -> &Environment {
        &self.0.get_or_init(read).await.0
    }

    /// Which of the user's start-up files could not be followed, and why.
    pub async fn problem(&self) -> Option<&str> {
        self.0.get_or_init(read).await.1.as_deref()
    }
}

async fn read() -> (Environment, Option<String>) {
    let mut own = environment::own();
    remove_mistakes(&mut own);
    let error = match ask_interactively(&own).await {
        Ok(login) => return (with_both_paths(login, &own), None),
        Err(error) => error,
    };
    let (found, lost) = match ask_shell(&own, &["-l"]).await {
        Ok(login) => (with_both_paths(login, &own), "what only an interactive shell sets"),
        Err(_) => (own, "all that your start-up files set"),
    };
    let problem = format!("panes lack {lost}, since {}: {error:#}", user_shell());
    tracing::warn!("{problem}");
    (found, Some(problem))
}

async fn ask_interactively(own: &Environment) -> Result<Environment> {
    match ask_shell(own, &["-l", "-i"]).await {
        Err(error) if !error.is::<Elapsed>() => {
            let marks = IN_A_MULTIPLEXER.map(|(key, value)| (key.to_owned(), value.to_owned()));
            let mut login = ask_shell(&own.clone().into_iter().chain(marks).collect(), &["-l", "-i"]).await?;
            login.retain(|key, _| IN_A_MULTIPLEXER.iter().all(|(mark, _)| mark != key));
            Ok(login)
        }
        first => first,
    }
}

/// Some systems' profiles replace PATH, which would hide programs that the server's starter can run.
fn with_both_paths(mut login: Environment, own: &Environment) -> Environment {
    let mut path: Vec<&str> = Vec::new();
    for folder in
        [&login, own].into_iter().filter_map(|from| from.get("PATH")).flat_map(|path| path.split(':'))
    {
        if !path.contains(&folder) {
            path.push(folder);
        }
    }
    let path = path.join(":");
    login.insert("PATH".to_owned(), path);
    login
}

async fn ask_shell(own: &Environment, flags: &[&str]) -> Result<Environment> {
    // A file with no name, since a daemon that the profile starts would hold a pipe open for ever.
    let mut output = tempfile::tempfile()?;
    let mut command = Command::new(user_shell());
    command.args(flags).args(["-c", &format!("printf '{MARKER}'; env -0")]).env_clear().envs(own);
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(Stdio::null()).kill_on_drop(true);
    crate::descriptors::detach(&mut command);
    tokio::time::timeout(TIMEOUT, command.status()).await.context("it took too long to start")??;

    let mut bytes = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let (_, variables) = text.split_once(MARKER).context("it did not run our command")?;
    let pairs = variables.split_inclusive('\0').filter_map(|pair| pair.strip_suffix('\0')?.split_once('='));
    let login: Environment = pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
    Some(login).filter(|login| !login.is_empty()).context("it listed no variables")
}
