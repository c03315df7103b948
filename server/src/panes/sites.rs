//! Which task a pane is in. That follows from the folder that it started in.

use std::path::{Path, PathBuf};

use super::environment::Environment;
use super::{Handle, Panes};

/// A task's folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub path: PathBuf,
    /// Its project's own folder.
    pub project: PathBuf,
    pub sandbox: overpane_shared::sandbox::SandboxMode,
    pub task: u32,
    pub port: Option<u16>,
    pub record: bool,
}

impl Site {
    pub(super) fn variables(self) -> Environment {
        let all = [
            ("OVERPANE_TASK", Some(self.task.to_string())),
            ("OVERPANE_PROJECT", Some(self.project.to_string_lossy().into_owned())),
            ("OVERPANE_PORT", self.port.map(|port| port.to_string())),
        ];
        all.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
    }
}

impl Panes {
    pub fn set_sites(&self, sites: Vec<Site>) {
        if *self.sites.borrow() != sites {
            self.sites.send_replace(sites);
            self.all().iter().for_each(Handle::look_again);
        }
    }

    /// The innermost that holds a folder, and of those the newest.
    pub fn site(&self, folder: &str) -> Option<Site> {
        let sites = self.sites.borrow();
        let holding = sites.iter().filter(|site| Path::new(folder).starts_with(&site.path));
        holding.max_by_key(|site| site.path.as_os_str().len()).cloned()
    }

    pub fn in_task(&self, task: u32) -> Vec<Handle> {
        let is_in =
            |pane: &Handle| self.site(&pane.info.borrow().folder).is_some_and(|site| site.task == task);
        self.all().into_iter().filter(is_in).collect()
    }
}
