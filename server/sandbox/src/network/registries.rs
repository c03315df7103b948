//! The registries that a person's package managers use. They are asked away from any project, with nothing of it.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use futures_util::future::join_all;
use overpane_agents::manifest::Network;
use overpane_base::environment::Environment;
use overpane_base::host_pattern::Pattern;
use tokio::process::Command;

use super::sources::{Sources, hosts_in};
use crate::secrets::fits;

const TIME_LIMIT: Duration = Duration::from_secs(20);

/// What a package manager, or the shim that stands for it, needs to find itself and its settings.
const VARIABLES: &str =
    "HOME PATH XDG_* npm_config_* NPM_CONFIG_* PIP_* GO* PYENV_* ASDF_* MISE_* NVM_* VOLTA_*";

/// For what needs no program to be asked, and for cargo and uv, which have no command that tells.
const KEYS: &str = "
    npm_config_registry NPM_CONFIG_REGISTRY PIP_INDEX_URL PIP_EXTRA_INDEX_URL GOPROXY CARGO_REGISTRIES_*_INDEX
    UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL";
const FILE_KEYS: &str = "registry index url index-url extra-index-url";
const FILES: &str = "
    $CARGO_HOME/config.toml ~/.cargo/config.toml $XDG_CONFIG_HOME/uv/uv.toml ~/.config/uv/uv.toml /etc/uv/uv.toml";

/// The person's variables, less those that a project's own files have set or that lead into it.
pub fn variables(env: &Environment, is_own: impl Fn(&Path) -> bool) -> Environment {
    let mut env = env.clone();
    // `npm run` hands its scripts the project's `.npmrc` as variables.
    let is_in_script = env.contains_key("npm_config_local_prefix");
    env.retain(|name, _| !(is_in_script && name.starts_with("npm_config_")));
    if let Some(path) = env.get_mut("PATH") {
        let folders = path.split(':').filter(|folder| folder.starts_with('/') && is_own(folder.as_ref()));
        *path = folders.collect::<Vec<_>>().join(":");
    }
    env.retain(|name, value| name == "PATH" || !value.starts_with('/') || is_own(value.as_ref()));
    env
}

pub fn needs(variable: &str) -> bool {
    VARIABLES.split_whitespace().any(|pattern| fits(pattern, variable))
}

/// Those that variables and files name.
pub fn written(env: &Environment, is_own: impl Fn(&Path) -> bool) -> Vec<Pattern> {
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let keys = [words(KEYS), words(FILE_KEYS)].concat();
    Sources(&Network { keys, files: words(FILES), ..Network::default() }).named(env, &[], is_own)
}

/// Those that npm, pip and go say they use. One that is missing or fails says nothing.
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only a running sandbox asks"))]
pub async fn reported(env: &Environment) -> Vec<Pattern> {
    let Ok(scratch) = tempfile::tempdir() else { return Vec::new() };
    let ask = async |programs: &[&str], arguments: &str| {
        let program = programs.iter().find_map(|name| which::which_in(name, env.get("PATH"), "/").ok())?;
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir("/").env_clear().envs(env);
        command.env("npm_config_cache", scratch.path()).env("TMPDIR", scratch.path()).env("COLUMNS", "4000");
        let output = command.stdin(Stdio::null()).kill_on_drop(true).output();
        Some(
            String::from_utf8_lossy(&tokio::time::timeout(TIME_LIMIT, output).await.ok()?.ok()?.stdout)
                .into_owned(),
        )
    };
    // Each with the sign of a line that names a registry. Only pip's help has its default.
    let questions = [
        (&["npm"][..], "config list --json --no-update-notifier", "registry\":"),
        (&["pip3", "pip"], "config list", "index-url="),
        (&["pip3", "pip"], "download --help", "--index-url <url>"),
        (&["go"], "env GOPROXY GOSUMDB", ""),
    ];
    let answers = join_all(questions.map(|(programs, arguments, _)| ask(programs, arguments))).await;
    let mut found = Vec::new();
    for ((.., sign), said) in questions.iter().zip(answers) {
        for line in said.iter().flat_map(|said| said.lines()).filter(|line| line.contains(sign)) {
            // Go names its database of checksums with no scheme, and may put a key after it.
            let bare = line.split(['+', ' ']).next().filter(|_| sign.is_empty() && !line.contains("://"));
            let bare = bare.filter(|name| name.contains('.')).map(|name| format!("https://{name}"));
            found.extend(hosts_in(bare.as_deref().unwrap_or(line)));
        }
    }
    found
}
