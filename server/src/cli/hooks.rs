//! Installs hooks into agents' own settings, with the user's consent, and takes them out again.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::args::HooksAction;
use super::output::{Output, agrees, note};
use crate::agents::hooks::install::{INSTALLABLE, settings_file};
use crate::agents::hooks::{Hooks, name};
use crate::agents::manifest::Dialect;
use crate::home::Home;

pub fn change(home: &Home, action: HooksAction, output: Output) -> Result<()> {
    let hooks = Hooks::of(home);
    let mut files: Vec<PathBuf> = Vec::new();
    match action {
        HooksAction::Install { agents, yes } => {
            let is_present =
                |dialect: &Dialect| which::which(name(*dialect)).is_ok() || settings_file(*dialect).exists();
            let chosen: Vec<Dialect> = match named(&agents)? {
                Some(named) => named,
                None => INSTALLABLE.into_iter().filter(is_present).collect(),
            };
            ensure!(
                !chosen.is_empty(),
                "found no agent that takes installed hooks. Name one: claude, gemini or opencode"
            );
            files.extend(chosen.iter().map(|dialect| settings_file(*dialect)));
            if !yes && io::stdin().is_terminal() {
                confirm(&files)?;
            }
            chosen.into_iter().zip(&files).try_for_each(|(dialect, file)| hooks.install(dialect, file))?;
            note(
                "Installed. Agents that start from now on report their turns; later releases keep these up to date.",
            );
        }
        HooksAction::Uninstall { agents } => {
            for dialect in named(&agents)?.unwrap_or(INSTALLABLE.to_vec()) {
                files.extend(hooks.uninstall(dialect)?);
            }
            note(if files.is_empty() { "None were installed." } else { "Removed from:" });
        }
    }
    output.print(&files, |files| files.iter().map(|file| format!("{}\n", file.display())).collect())
}

fn named(agents: &[String]) -> Result<Option<Vec<Dialect>>> {
    let dialect = |agent: &String| match INSTALLABLE.into_iter().find(|dialect| name(*dialect) == agent) {
        Some(dialect) => Ok(dialect),
        None if agent == "codex" => bail!(
            "Codex takes no installed hooks: its shared server would run them with another launch's environment. \
             Start it with `overpane run` or the launcher to get them"
        ),
        None => bail!("hooks can be installed for claude, gemini and opencode, not for {agent:?}"),
    };
    (!agents.is_empty()).then(|| agents.iter().map(dialect).collect()).transpose()
}

fn confirm(files: &[PathBuf]) -> Result<()> {
    note("This adds overpane's hooks, which do nothing outside its panes, to:");
    files.iter().for_each(|file| note(&format!("  {}", file.display())));
    ensure!(agrees("Go ahead?")?, "nothing was changed");
    Ok(())
}
