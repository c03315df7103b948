//! The environment that a pane's program starts with.

use std::collections::BTreeMap;
use std::env;

use overpane_shared::pane::PaneId;

use crate::home::{HOME_VARIABLE, Home, expand_tilde};

pub type Environment = BTreeMap<String, String>;

/// What a terminal, a multiplexer, an agent or a service manager says about itself to its children, and
/// would be false in a new pane. A `*` stands for any ending. Settings and credentials are not listed.
const INHERITED_BY_MISTAKE: &str = "
    _ OLDPWD SHLVL COLUMNS LINES TERMCAP COLORFGBG WINDOWID TERM_PROGRAM* TERM_SESSION_ID LC_TERMINAL*
    OVERPANE_PANE OVERPANE_TASK OVERPANE_PROJECT OVERPANE_PORT OVERPANE_PORT_* OVERPANE_SHIMS OVERPANE_ARGUMENTS OVERPANE_RESUME*
    TMUX TMUX_PANE STY WINDOW ZELLIJ ZELLIJ_PANE_ID ZELLIJ_SESSION_NAME
    ITERM_* KITTY_* WEZTERM_* GHOSTTY_* ALACRITTY_* KONSOLE_* GNOME_TERMINAL_* VTE_VERSION WT_SESSION VSCODE_*
    CLAUDECODE CLAUDE_PID CLAUDE_PROJECT_DIR CLAUDE_ENV_FILE CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_SESSION_*
    CLAUDE_CODE_SSE_PORT CLAUDE_CODE_EXECPATH CLAUDE_CODE_CHILD_* CLAUDE_CODE_MESSAGING_*
    CLAUDE_CODE_PERSONS_* CLAUDE_CODE_STARTER_* CLAUDE_SESSION_* CLAUDE_BG_* CLAUDE_JOB_DIR CLAUDE_PLUGIN_* CLAUDE_EFFORT
    CODEX_THREAD_ID CODEX_SANDBOX* CODEX_CI CODEX_MANAGED_BY_* GEMINI_CLI GEMINI_CLI_NO_RELAUNCH
    OPENCODE OPENCODE_PID OPENCODE_SESSION_ID AI_AGENT PI_CODING_AGENT PI_SESSION_* KIMI_SESSION_ID
    COPILOT_CLI COPILOT_AGENT_SESSION_ID QWEN_CODE QWEN_CODE_SESSION_ID QWEN_CODE_NO_RELAUNCH QWEN_CODE_LAUNCHER_*
    INVOCATION_ID JOURNAL_STREAM NOTIFY_SOCKET SYSTEMD_EXEC_PID";

/// Variables that a person may set too, each with the one which shows that a program has, and a part of its value then.
/// VS Code's helpers work only with the variables above.
const SET_BY_A_PROGRAM: [(&str, &str, &str); 4] = [
    ("GIT_ASKPASS", "VSCODE_GIT_ASKPASS_MAIN", "askpass"),
    ("SSH_ASKPASS", "VSCODE_GIT_ASKPASS_MAIN", "ssh-askpass.sh"),
    ("GIT_EDITOR", "VSCODE_GIT_EDITOR_MAIN", "git-editor"),
    ("GIT_EDITOR", "CLAUDECODE", "true"),
];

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
    remove_mistakes(&mut base);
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

pub(crate) fn remove_mistakes(env: &mut Environment) {
    for (key, sign, part) in SET_BY_A_PROGRAM {
        if env.contains_key(sign) && env.get(key).is_some_and(|value| value.contains(part)) {
            env.remove(key);
        }
    }
    env.retain(|key, _| !is_inherited_by_mistake(key));
}

fn is_inherited_by_mistake(key: &str) -> bool {
    let matches =
        |pattern: &str| pattern.strip_suffix('*').map_or(pattern == key, |start| key.starts_with(start));
    INHERITED_BY_MISTAKE.split_whitespace().any(matches)
}
