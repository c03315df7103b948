//! A project's scripts. Only text that a person has saved in its settings ever runs.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use overpane_shared::api::Launch;
use overpane_shared::pane::Pane;
use overpane_shared::workspace::{PROJECT_FILE, Project, Script, Settings, Task};
use serde::Deserialize;

use super::{Error, Workspace};

/// What a repository may propose.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Proposal {
    copy: Option<Vec<String>>,
    setup: Option<String>,
    run: Option<String>,
    check: Option<String>,
    ports: Option<Vec<String>>,
}

/// The settings as the project's file would have them, if that differs from those in force.
pub(super) fn proposal(project: &Project) -> Result<Option<Settings>, Error> {
    let path = Path::new(&project.path).join(PROJECT_FILE);
    let unreadable = |why: String| Error::Invalid(format!("{}: {why}", path.display()));
    // A pipe or a device would hold up the server.
    if path.metadata().is_ok_and(|file| !file.is_file() || file.len() > 1 << 20) {
        return Err(unreadable("it must be a plain file of 1 MiB at most".to_owned()));
    }
    let text = match overpane_base::files::read_text(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|error| unreadable(error.to_string()))?,
    };
    let file: Proposal = toml::from_str(&text).map_err(|error| unreadable(error.to_string()))?;
    let mut proposed = project.settings.clone();
    // To a shell, a carriage return is part of the last word.
    let script = |text: String| text.replace("\r\n", "\n");
    proposed.copy = file.copy.unwrap_or(proposed.copy);
    proposed.ports = file.ports.unwrap_or(proposed.ports);
    proposed.setup = file.setup.map_or(proposed.setup, script);
    proposed.run = file.run.map_or(proposed.run, script);
    proposed.check = file.check.map_or(proposed.check, script);
    Ok(Some(proposed).filter(|proposed| *proposed != project.settings))
}

impl Workspace {
    pub async fn run_script(
        self: &Arc<Self>,
        task: &str,
        script: Script,
        like: Launch,
    ) -> Result<Pane, Error> {
        let checkout = self.checkout(task).await?;
        checkout.require_confirmed()?;
        let pane = match script {
            _ if self.script(&checkout.task, script).is_none() => None,
            Script::Check => self.start_check(checkout.task.id, like.by).await?,
            _ => self.start_script(&checkout.task, script, like).await?,
        };
        pane.ok_or_else(|| {
            Error::Conflict(format!(
                "the project has no approved {} script. Write or approve one in its settings, or with \
                 `overpane project approve`",
                script.as_str()
            ))
        })
    }

    /// The text that may run in a task.
    pub(super) fn script(&self, task: &Task, script: Script) -> Option<String> {
        let settings = self.project(&task.project.to_string()).ok()?.settings;
        let text = match script {
            Script::Setup => settings.setup,
            Script::Run => settings.run,
            Script::Check => settings.check,
        };
        Some(text).filter(|text| !text.trim().is_empty() && task.unconfirmed.is_none())
    }

    /// `like` gives who asks, the environment, and all else that a pane inherits. `None` if there is no such script.
    pub(super) async fn start_script(
        &self,
        task: &Task,
        script: Script,
        like: Launch,
    ) -> Result<Option<Pane>, Error> {
        let Some(text) = self.script(task, script) else { return Ok(None) };
        let launch = Launch {
            request_id: None,
            argv: vec!["sh".to_owned(), "-exc".to_owned(), text],
            name: Some(self.panes.unused_name(&format!("{}-{}", task.name, script.as_str()))),
            cwd: Some(task.path.clone()),
            agent: None,
            prompt: None,
            limits: Default::default(),
            budget: Default::default(),
            script: Some(script),
            ..like
        };
        Ok(Some(self.panes.clone().start(launch).await?))
    }
}
