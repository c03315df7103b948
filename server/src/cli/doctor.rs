//! Checks the installation, and says how to mend each finding.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use overpane_agents::hooks::Hooks;
use overpane_agents::manifest::{Catalog, Manifest};
use overpane_base::environment::Environment;
use overpane_base::home::Home;
use overpane_base::login::Login;
use overpane_shared::pane::{Pane, Status};
use overpane_shared::routes;
use overpane_store::file::{self, Condition};
use overpane_workspace::git::Git;
use serde::Serialize;

use super::client::{Client, NoServer};
use super::output::{Output, table};
use super::service;
use crate::config::Config;

const LOW_DISK: u64 = 100 << 20;

const VERSION_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Level {
    Ok,
    Warning,
    Error,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    level: Level,
    found: String,
    fix: Option<String>,
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    fn ok(&mut self, check: &'static str, found: impl ToString) {
        self.0.push(Finding { check, level: Level::Ok, found: found.to_string(), fix: None });
    }

    /// For a warning whose first sentence is the finding, and whose others say what to do.
    fn advise(&mut self, check: &'static str, warning: &str) {
        let (found, fix) = warning.split_once(". ").unwrap_or((warning, ""));
        self.add(Level::Warning, check, found, fix);
    }

    fn add(&mut self, level: Level, check: &'static str, found: impl ToString, fix: impl ToString) {
        self.0.push(Finding { check, level, found: found.to_string(), fix: Some(fix.to_string()) });
    }
}

pub async fn examine(home: &Home, client: &Client, output: Output) -> Result<()> {
    let mut findings = Findings::default();
    let config = configuration(home, &mut findings);
    state_folder(home, &mut findings);
    database(home, &mut findings);
    server(client, &config, &mut findings).await;
    programs(home, &mut findings).await;
    output.print(&findings.0, |findings| describe(findings))?;
    let errors = findings.0.iter().filter(|finding| finding.level == Level::Error).count();
    ensure!(errors == 0, "{errors} of the checks failed");
    Ok(())
}

fn describe(findings: &[Finding]) -> String {
    let mut rows = Vec::new();
    for Finding { check, level, found, fix } in findings {
        let mark = match level {
            Level::Ok => "ok",
            Level::Warning => "warning",
            Level::Error => "ERROR",
        };
        rows.push([mark.to_owned(), (*check).to_owned(), found.clone()]);
        rows.extend(fix.iter().map(|fix| [String::new(), String::new(), format!("Fix: {fix}")]));
    }
    table(&rows)
}

fn configuration(home: &Home, findings: &mut Findings) -> Config {
    let loaded = Config::load(&home.config);
    match &loaded {
        Ok(_) if home.config.exists() => findings.ok("configuration", home.config.display()),
        Ok(_) => findings.ok("configuration", format!("the defaults; there is no {}", home.config.display())),
        Err(error) => {
            findings.add(Level::Error, "configuration", format!("{error:#}"), "correct or remove that line")
        }
    }
    loaded.unwrap_or_default()
}

fn state_folder(home: &Home, findings: &mut Findings) {
    let (check, state) = ("state folder", home.state.display());
    if !home.state.exists() {
        return findings.ok(check, format!("{state} will be made at the first start"));
    }
    if let Err(error) = tempfile::tempfile_in(&home.state) {
        let fix = "make it yours and writable, or set OVERPANE_HOME to a folder that is";
        return findings.add(Level::Error, check, format!("cannot write to {state}: {error}"), fix);
    }
    let private = [home.run(), home.panes(), home.database(), file::backup_path(&home.database())];
    let is_open =
        |path: &&PathBuf| fs::metadata(path).is_ok_and(|file| file.permissions().mode() & 0o077 != 0);
    match private.iter().find(is_open) {
        Some(open) => {
            let found = format!("other users can read {}", open.display());
            findings.add(Level::Error, check, found, format!("chmod -R go= {:?}", home.state));
        }
        None => findings.ok(check, state),
    }
    if let Ok(disk) = rustix::fs::statvfs(&home.state) {
        match disk.f_bavail.saturating_mul(disk.f_frsize) {
            free @ LOW_DISK.. => findings.ok("disk", format!("{} MiB free", free >> 20)),
            free => {
                let fix = "free some space, for instance with `overpane rm` on panes that have ended";
                findings.add(Level::Warning, "disk", format!("only {} MiB free", free >> 20), fix);
            }
        }
    }
}

fn database(home: &Home, findings: &mut Findings) {
    let database = home.database();
    let checks = [
        ("database", database.clone(), "restart the server, which sets it aside and restores the backup"),
        ("backup", file::backup_path(&database), "start or restart the server, which makes a new one"),
    ];
    for (check, path, mend) in checks {
        match file::inspect(&path) {
            Ok(Condition::Missing) => findings.ok(check, "none yet"),
            Ok(Condition::Sound { version }) => findings.ok(check, format!("sound, format {version}")),
            Ok(Condition::Damaged(cause)) => {
                findings.add(Level::Error, check, format!("damaged: {cause}"), mend)
            }
            Ok(Condition::Newer { version }) => {
                findings.add(
                    Level::Error,
                    check,
                    format!("format {version} is from a newer release"),
                    "upgrade overpane",
                );
            }
            Err(error) => {
                findings.add(Level::Error, check, format!("{error:#}"), "make the file yours and readable")
            }
        }
    }
}

async fn server(client: &Client, config: &Config, findings: &mut Findings) {
    match client.call(routes::SHOW_SERVER).await {
        Ok(info) if info.version != env!("CARGO_PKG_VERSION") => {
            let found = format!("it runs {}, and this is {}", info.version, env!("CARGO_PKG_VERSION"));
            findings.add(
                Level::Warning,
                "server",
                found,
                "`overpane stop`, then start it again; panes live on",
            );
        }
        Ok(info) => {
            let place = if info.url.ends_with(":0") { "no port" } else { &info.url };
            findings.ok("server", format!("process {} at {place}", info.pid));
            for problem in info.problems {
                findings.add(
                    Level::Warning,
                    "server",
                    problem,
                    "mend the cause. If it tells of a restored database, that is done, and the notice goes at a restart",
                );
            }
            for host in client.call(routes::LIST_HOSTS).await.unwrap_or_default() {
                let (name, fix) =
                    (&host.name, format!("mend that, then `overpane host retry {}`", host.name));
                match host.problem {
                    Some(why) => findings.add(Level::Warning, "hosts", format!("{name}: {why}"), fix),
                    None => findings.ok("hosts", name),
                }
            }
            panes(&client.call(routes::LIST_PANES).await.unwrap_or_default(), findings);
        }
        Err(error) if !error.is::<NoServer>() => {
            findings.add(Level::Error, "server", format!("{error:#}"), "restart it")
        }
        Err(_) => match TcpListener::bind(config.listen.0) {
            Ok(_) => findings.add(
                Level::Warning,
                "server",
                "not running",
                "run `overpane`, or `overpane service install`",
            ),
            Err(error) => {
                let found = format!("not running, and it cannot listen on {}: {error}", config.listen.0);
                findings.add(
                    Level::Warning,
                    "server",
                    found,
                    "set `listen` in the configuration, or pass --listen",
                );
            }
        },
    }
    let definition = service::definition_path();
    let program = std::env::current_exe().unwrap_or_default();
    match fs::read_to_string(&definition) {
        Ok(text) if text.contains(&*program.to_string_lossy()) => {
            findings.ok("service", definition.display())
        }
        Ok(_) => {
            let found = format!("{} runs another binary than this", definition.display());
            findings.add(Level::Warning, "service", found, "run `overpane service install` again");
        }
        Err(_) => findings.ok("service", "not installed"),
    }
}

fn panes(panes: &[Pane], findings: &mut Findings) {
    let running = panes.iter().filter(|pane| pane.status == Status::Running).count();
    findings.ok("panes", format!("{running} running of {}", panes.len()));
    for pane in panes.iter().filter(|pane| pane.status == Status::Running) {
        let warnings = pane.agent.iter().flat_map(|agent| &agent.warnings);
        warnings.for_each(|warning| findings.advise("panes", &format!("{}: {warning}", pane.id)));
    }
    for (pane, note) in panes.iter().filter_map(|pane| Some((pane, pane.note.as_ref()?))) {
        let fix = match pane.status {
            Status::Running => "free space in the state folder, or make it writable".to_owned(),
            _ => format!("`overpane resume {0}` or `overpane rm {0}`", pane.id),
        };
        findings.add(Level::Warning, "panes", format!("{}: {note}", pane.id), fix);
    }
}

async fn programs(home: &Home, findings: &mut Findings) {
    let login = Login::default();
    let path = login.get().await.get("PATH");
    if let Some(problem) = login.problem().await {
        let fix = "have your start-up files wait for nothing and `exec` nothing when there is no terminal";
        findings.add(Level::Warning, "shell", problem, fix);
    }
    let (catalog, mistakes) = Catalog::load(&home.manifests());
    for mistake in mistakes {
        findings.add(Level::Error, "manifests", mistake, "correct or remove that line");
    }
    let program_of =
        |known: &Manifest| known.programs.iter().find_map(|name| which::which_in(name, path, "/").ok());
    let installed: Vec<(&Manifest, PathBuf)> =
        catalog.all().filter_map(|known| Some((&**known, program_of(known)?))).collect();
    hooks(home, &installed, login.get().await, findings);
    let mut labels = Vec::new();
    for (known, program) in &installed {
        let version =
            if known.tested.is_empty() { None } else { version_of(program, login.get().await).await };
        labels.push(
            version.as_ref().map_or(known.label.clone(), |version| format!("{} {version}", known.label)),
        );
        if let Some(warning) = version.and_then(|version| known.version_warning(&version)) {
            findings.advise("agents", &warning);
        }
    }
    match labels.join(", ") {
        none if none.is_empty() => {
            let fix = "install one, or add its folder to PATH in your shell's profile";
            findings.add(Level::Warning, "agents", "none on the login shell's PATH", fix);
        }
        labels => findings.ok("agents", labels),
    }
    match Git::in_environment("/", login.get().await).version().await {
        Ok(version) => findings.ok("git", version),
        Err(error) => findings.add(
            Level::Warning,
            "git",
            error,
            "install git 2.38 or later. Tasks and checkpoints need it",
        ),
    }
    match Command::new("infocmp").arg("xterm-256color").output() {
        Ok(output) if output.status.success() => findings.ok("terminfo", "xterm-256color is known"),
        _ => findings.add(
            Level::Warning,
            "terminfo",
            "`infocmp xterm-256color` fails",
            "install ncurses and its terminfo",
        ),
    }
}

fn hooks(home: &Home, agents: &[(&Manifest, PathBuf)], login: &Environment, findings: &mut Findings) {
    let hooks = Hooks::of(home);
    // The server's own files are its to write, since it may be another release.
    let installed = match hooks.upgrade_installed().and_then(|()| hooks.installed()) {
        Ok(installed) => installed,
        Err(error) => {
            return findings.add(
                Level::Error,
                "hooks",
                format!("{error:#}"),
                "mend or remove that file, and install them again",
            );
        }
    };
    let names: String =
        installed.iter().map(|(dialect, _)| format!(", installed for {}", dialect.name())).collect();
    let count = findings.0.len();
    for (known, _) in agents {
        if let Some(why) = known.hooks.and_then(|dialect| hooks.obstacle(dialect, login)) {
            let found = format!("{} has none, so its prompts and tools do not show", known.label);
            findings.add(Level::Warning, "hooks", found, why);
        }
    }
    if findings.0.len() == count {
        findings.ok("hooks", format!("added to each launch{names}"));
    }
}

/// The first word of its `--version` that looks like one.
async fn version_of(program: &Path, login: &Environment) -> Option<String> {
    let mut command = tokio::process::Command::new(program);
    command.arg("--version").env_clear().envs(login).stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(VERSION_TIME, command.output()).await.ok()?.ok()?;
    let said = String::from_utf8_lossy(&output.stdout);
    let mut words = said
        .split(|letter: char| !letter.is_ascii_digit() && letter != '.')
        .map(|word| word.trim_matches('.'));
    words.find(|word| word.contains('.')).map(str::to_owned)
}
