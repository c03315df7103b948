//! What panes and sandboxes know of a task.

use overpane_shared::workspace::{TaskId, named_ports};
use std::path::PathBuf;

use crate::environment::Environment;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskFolder {
    pub path: PathBuf,
    /// Its project's own folder.
    pub project: PathBuf,
    pub sandbox: overpane_shared::sandbox::SandboxMode,
    pub task: TaskId,
    pub name: String,
    pub project_name: String,
    pub port: Option<u16>,
    pub port_names: Vec<String>,
    pub record: bool,
    pub keep_going: bool,
    pub budget: overpane_shared::usage::Budget,
    /// It is from a fork, and no agent may start in it yet.
    pub is_unconfirmed: bool,
}

impl TaskFolder {
    pub fn variables(self) -> Environment {
        let all = [
            ("OVERPANE_TASK", Some(self.task.to_string())),
            ("OVERPANE_PROJECT", Some(self.project.to_string_lossy().into_owned())),
            ("OVERPANE_PORT", self.port.map(|port| port.to_string())),
        ];
        let named = self.port.into_iter().flat_map(|first| named_ports(&self.port_names, first));
        let named = named.map(|(variable, port)| (variable, port.to_string()));
        all.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).chain(named).collect()
    }
}
