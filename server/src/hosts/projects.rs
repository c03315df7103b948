//! Every host's projects beside the hub's own.

use std::sync::Arc;

use overpane_shared::workspace::Project;
use overpane_workspace::{Subscription, Workspace};
use tokio::sync::watch;

use super::Hosts;

/// While there is one, each host keeps its tasks measured.
pub struct Everywhere {
    hosts: Arc<Hosts>,
    own: (Subscription, Vec<Project>),
    changed: watch::Receiver<()>,
    told: Option<Vec<Project>>,
}

impl Hosts {
    /// As last heard.
    pub fn projects(&self) -> Vec<Project> {
        self.all().values().flat_map(|host| host.state.borrow().projects.clone()).collect()
    }

    pub fn watch_projects(self: &Arc<Self>, workspace: &Arc<Workspace>) -> Everywhere {
        self.lookers.send_modify(|lookers| *lookers += 1);
        let own = (workspace.subscribe(), workspace.projects());
        Everywhere { hosts: self.clone(), own, changed: self.subscribe(), told: None }
    }
}

impl Everywhere {
    /// All projects: at once the first time, and then after each change. It can be cancelled at any time.
    pub async fn next(&mut self) -> Vec<Project> {
        loop {
            tokio::select! {
                own = self.own.0.next() => self.own.1 = own,
                _ = self.changed.changed() => {}
            }
            let all = [self.own.1.clone(), self.hosts.projects()].concat();
            if self.told.replace(all.clone()).as_ref() != Some(&all) {
                return all;
            }
        }
    }
}

impl Drop for Everywhere {
    fn drop(&mut self) {
        self.hosts.lookers.send_modify(|lookers| *lookers -= 1);
    }
}
