//! Changes who a pane's alerts are for.

use overpane_shared::alerts::Audience;
use overpane_shared::pane::Pane;

use super::handle::Command;
use super::{Handle, PaneError, Panes};
use crate::sync::locked;

pub(super) type Change = Box<dyn FnOnce(&mut Audience) + Send>;

impl Handle {
    pub async fn change_audience(
        &self,
        change: impl FnOnce(&mut Audience) + Send + 'static,
    ) -> Result<(), PaneError> {
        self.request(|reply| Command::Audience(Box::new(change), reply)).await
    }

    /// The pane as it is after every event that is in the log by now.
    pub async fn settled(&self) -> Pane {
        self.settle().await;
        self.info()
    }
}

impl Panes {
    pub fn has_muted(&self, name: &str) -> bool {
        locked(&self.muted).contains(name)
    }

    /// For every pane.
    pub async fn set_muted(&self, name: &str, muted: bool) -> Result<(), PaneError> {
        self.store.set_muted(name.to_owned(), muted).await?;
        let all = self.store.muted().await?;
        *locked(&self.muted) = all;
        self.everywhere().await.iter().for_each(|pane| self.announce(pane.id));
        Ok(())
    }

    /// For a person who is gone. What was assigned to them goes to everybody again.
    pub async fn forget_person(&self, name: &str) -> Result<(), PaneError> {
        for pane in self.all() {
            let (before, name) = (pane.info().audience, name.to_owned());
            let mut after = before.clone();
            after.forget(&name);
            if after != before {
                pane.change_audience(move |audience| audience.forget(&name)).await?;
            }
        }
        self.set_muted(name, false).await
    }
}
