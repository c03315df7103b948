//! The environment that a pane's program starts with.

use std::collections::BTreeMap;
use std::env;
use std::io::{Read, Seek};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use overpane_shared::pane::PaneId;
use tokio::process::Command;
use tokio::sync::OnceCell;

use crate::home::{HOME_VARIABLE, Home, expand_tilde};

pub type Environment = BTreeMap<String, String>;

const LOGIN_TIMEOUT: Duration = Duration::from_secs(8);

/// Sets the variables apart from whatever the shell's start-up files print.
const MARKER: &str = "overpane-environment";

/// What a terminal, a multiplexer, an agent or a service manager says about itself to its children, and
/// would be false in a new pane. A `*` stands for any ending. Settings and credentials are not listed.
const INHERITED_BY_MISTAKE: &str = "
    _ OLDPWD SHLVL COLUMNS LINES TERMCAP COLORFGBG WINDOWID TERM_PROGRAM* TERM_SESSION_ID LC_TERMINAL*
    OVERPANE_PANE OVERPANE_TASK OVERPANE_PROJECT OVERPANE_PORT OVERPANE_SHIMS OVERPANE_ARGUMENTS OVERPANE_RESUME*
    TMUX TMUX_PANE STY WINDOW ZELLIJ ZELLIJ_PANE_ID ZELLIJ_SESSION_NAME
    ITERM_* KITTY_* WEZTERM_* GHOSTTY_* ALACRITTY_* KONSOLE_* GNOME_TERMINAL_* VTE_VERSION WT_SESSION VSCODE_*
    CLAUDECODE CLAUDE_PID CLAUDE_PROJECT_DIR CLAUDE_ENV_FILE CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_SESSION_ID
    CLAUDE_CODE_SSE_PORT CLAUDE_CODE_EXECPATH CLAUDE_CODE_CHILD_SESSION
    CODEX_THREAD_ID CODEX_SANDBOX* CODEX_CI CODEX_MANAGED_BY_* GEMINI_CLI GEMINI_CLI_NO_RELAUNCH
    OPENCODE OPENCODE_PID AI_AGENT
    INVOCATION_ID JOURNAL_STREAM NOTIFY_SOCKET SYSTEMD_EXEC_PID";

/// The environment of the user's interactive login shell, looked at once. A server that a service manager
/// started would not otherwise find what nvm, Homebrew or pipx installed.
#[derive(Default)]
pub struct Login(OnceCell<Environment>);

impl Login {
    pub async fn get(&self) -> &Environment {
        self.0.get_or_init(login_or_own).await
    }
}

/// This process's variables, but for those that are not text.
pub fn own() -> Environment {
    env::vars_os()
        .filter_map(|(key, value)| Some((key.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

pub fn user_shell() -> String {
    let given = env::var("SHELL").ok().filter(|shell| !shell.is_empty());
    given.unwrap_or_else(|| portable_pty::CommandBuilder::new_default_prog().get_shell())
}

/// `base`, less what does not belong in a pane, then the pane's own variables, then each of `chosen`.
pub fn for_pane(
    id: PaneId,
    home: &Home,
    cwd: &str,
    mut base: Environment,
    chosen: [&Environment; 3],
) -> Environment {
    base.retain(|key, _| !is_inherited_by_mistake(key));
    if !["LC_ALL", "LC_CTYPE", "LANG"].iter().any(|key| base.contains_key(*key)) {
        base.insert("LANG".to_owned(), crate::platform::UTF8_LOCALE.to_owned());
    }
    let (id, state) = (id.to_string(), home.state.to_string_lossy());
    let own = [
        ("TERM", "xterm-256color"),
        ("COLORTERM", "truecolor"),
        ("TERM_PROGRAM", "overpane"),
        ("TERM_PROGRAM_VERSION", env!("CARGO_PKG_VERSION")),
        ("OVERPANE_PANE", &id),
        ("PWD", cwd),
    ];
    let own = own.into_iter().chain(home.is_custom.then_some((HOME_VARIABLE, &*state)));
    base.extend(own.map(|(key, value)| (key.to_owned(), value.to_owned())));
    let expanded = |value: &str| expand_tilde(value).to_string_lossy().into_owned();
    base.extend(chosen.into_iter().flatten().map(|(key, value)| (key.clone(), expanded(value))));
    base
}

fn is_inherited_by_mistake(key: &str) -> bool {
    let matches =
        |pattern: &str| pattern.strip_suffix('*').map_or(pattern == key, |start| key.starts_with(start));
    INHERITED_BY_MISTAKE.split_whitespace().any(matches)
}

async fn login_or_own() -> Environment {
    let mut own = own();
    own.retain(|key, _| !is_inherited_by_mistake(key));
    let mut login = match ask_shell(&own).await {
        Ok(login) => login,
        Err(error) => {
            tracing::warn!("panes get the server's own environment: {}: {error:#}", user_shell());
            return own;
        }
    };
    // Some systems' profiles replace PATH, which would hide programs that the server's starter can run.
    let mut path: Vec<&str> = Vec::new();
    for folder in
        [&login, &own].into_iter().filter_map(|from| from.get("PATH")).flat_map(|path| path.split(':'))
    {
        if !path.contains(&folder) {
            path.push(folder);
        }
    }
    let path = path.join(":");
    login.insert("PATH".to_owned(), path);
    login
}

async fn ask_shell(own: &Environment) -> Result<Environment> {
    // A file with no name, since a daemon that the profile starts would hold a pipe open for ever.
    let mut output = tempfile::tempfile()?;
    let mut command = Command::new(user_shell());
    command.args(["-l", "-i", "-c", &format!("printf '{MARKER}'; env -0")]).env_clear().envs(own);
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(Stdio::null()).kill_on_drop(true);
    crate::descriptors::detach(&mut command);
    tokio::time::timeout(LOGIN_TIMEOUT, command.status()).await.context("it took too long to start")??;

    let mut bytes = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let (_, variables) = text.split_once(MARKER).context("it did not run our command")?;
    let pairs = variables.split_inclusive('\0').filter_map(|pair| pair.strip_suffix('\0')?.split_once('='));
    let login: Environment = pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
    Some(login).filter(|login| !login.is_empty()).context("it listed no variables")
}
