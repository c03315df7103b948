//! Other hosts' panes as they were last heard of. They have no runner here, and so no [`Handle`].

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use overpane_base::Error;
use overpane_base::sync::locked;
use overpane_shared::pane::{Pane, PaneId};

use super::{Handle, Panes};

#[derive(Default)]
pub struct RemotePanes {
    panes: Mutex<BTreeMap<PaneId, Pane>>,
    /// Held from a change of the panes until its events are in the log.
    pub copying: tokio::sync::Mutex<()>,
}

impl RemotePanes {
    pub fn all(&self) -> Vec<Pane> {
        self.panes().values().cloned().collect()
    }

    fn panes(&self) -> MutexGuard<'_, BTreeMap<PaneId, Pane>> {
        locked(&self.panes)
    }
}

impl Panes {
    /// A pane of any host.
    pub fn info(&self, id: PaneId) -> Option<Pane> {
        match id.host() {
            0 => self.get(id).as_ref().map(Handle::info),
            _ => self.remote.panes().get(&id).cloned(),
        }
    }

    /// The same as it is after every event that is in the log by now.
    pub async fn settled(&self, id: PaneId) -> Option<Pane> {
        match self.get(id) {
            Some(pane) => Some(pane.settled().await),
            None => self.info(id),
        }
    }

    /// As [`Self::list`], with the other hosts' too.
    pub async fn everywhere(&self) -> Vec<Pane> {
        let mut panes = self.list().await;
        panes.extend(self.remote.all());
        panes
    }

    /// As [`Self::find`], on any host. A name means this server's pane first, then `HOST:PANE`, and then the
    /// one pane on a host that has it.
    pub fn locate(&self, name: &str) -> Result<PaneId, Error> {
        let missing = match self.find(name) {
            Ok(pane) => return Ok(pane.id),
            Err(missing) => missing,
        };
        let (name, remote) = (name.strip_prefix('@').unwrap_or(name), self.remote.panes());
        if let Ok(id) = name.parse::<PaneId>() {
            return (id.host() != 0).then_some(id).ok_or(missing);
        }
        let is_meant = |pane: &&Pane| match name.split_once(':') {
            Some((host, own)) => {
                pane.host == host && own.parse().map_or(pane.name == own, |id| pane.id.on(0) == id)
            }
            None => pane.name == name,
        };
        match remote.values().filter(is_meant).collect::<Vec<_>>()[..] {
            [] => Err(missing),
            [pane] => Ok(pane.id),
            [one, other, ..] => Err(Error::Conflict(format!(
                "{} on {} and {} on {} are both called {name:?}. Give an id, or HOST:NAME",
                one.id, one.host, other.id, other.host
            ))),
        }
    }

    /// Replaces all of one host's panes.
    pub fn mirror(&self, host: u32, panes: impl IntoIterator<Item = Pane>) {
        let mut remote = self.remote.panes();
        let mut before: BTreeMap<_, _> = remote.extract_if(.., |id, _| id.host() == host).collect();
        for pane in panes {
            if before.remove(&pane.id).as_ref() != Some(&pane) {
                self.announce(pane.id);
            }
            remote.insert(pane.id, pane);
        }
        before.into_keys().for_each(|id| self.announce(id));
    }
}
