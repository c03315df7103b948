//! Installs hooks into agents' own settings, with the user's consent, and takes them out again.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use overpane_agents::hooks::Hooks;
use overpane_agents::hooks::install::installable;
use overpane_agents::kinds::Dialect;
use overpane_base::home::Home;

use super::args::HooksAction;
use super::output::{Output, agrees, note};

pub fn change(home: &Home, action: HooksAction, output: Output) -> Result<()> {
    let hooks = Hooks::of(home);
    let mut files: Vec<PathBuf> = Vec::new();
    match action {
        HooksAction::Install { agents, yes } => {
            let is_present =
                |(dialect, file): &(Dialect, PathBuf)| which::which(dialect.name()).is_ok() || file.exists();
            let chosen = named(&agents)?.unwrap_or_else(|| installable().filter(is_present).collect());
            ensure!(
                !chosen.is_empty(),
                "found no agent that takes installed hooks. Name one: {}",
                names("or")
            );
            files.extend(chosen.iter().map(|(_, file)| file.clone()));
            if !yes && io::stdin().is_terminal() {
                confirm(&files)?;
            }
            chosen.iter().try_for_each(|(dialect, file)| hooks.install(*dialect, file))?;
            note(
                "Installed. Agents that start from now on report their turns; later releases keep these up to date.",
            );
        }
        HooksAction::Uninstall { agents } => {
            for (dialect, _) in named(&agents)?.unwrap_or_else(|| installable().collect()) {
                files.extend(hooks.uninstall(dialect)?);
            }
            note(if files.is_empty() { "None were installed." } else { "Removed from:" });
        }
    }
    output.print(&files, |files| files.iter().map(|file| format!("{}\n", file.display())).collect())
}

fn named(agents: &[String]) -> Result<Option<Vec<(Dialect, PathBuf)>>> {
    let find = |agent: &String| match Dialect::named(agent) {
        Some(dialect) => Ok((dialect, dialect.installation().map_err(anyhow::Error::msg)?.file)),
        None => bail!("hooks can be installed for {}, not for {agent:?}", names("and")),
    };
    (!agents.is_empty()).then(|| agents.iter().map(find).collect()).transpose()
}

/// The agents that take installed hooks, with this word before the last.
fn names(conjunction: &str) -> String {
    let mut names: Vec<&str> = installable().map(|(dialect, _)| dialect.name()).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} {conjunction} {last}", names.join(", "))
}

fn confirm(files: &[PathBuf]) -> Result<()> {
    note("This adds overpane's hooks, which do nothing outside its panes, to:");
    files.iter().for_each(|file| note(&format!("  {}", file.display())));
    ensure!(agrees("Go ahead?")?, "nothing was changed");
    Ok(())
}
