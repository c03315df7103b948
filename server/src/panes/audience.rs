//! Changes who a pane's alerts are for.

use overpane_base::Error;
use overpane_base::sync::locked;

use super::Panes;

impl Panes {
    pub fn has_muted(&self, name: &str) -> bool {
        locked(&self.muted).contains(name)
    }

    /// For every pane.
    pub async fn set_muted(&self, name: &str, muted: bool) -> Result<(), Error> {
        self.services.store.set_muted(name.to_owned(), muted).await?;
        let all = self.services.store.muted().await?;
        *locked(&self.muted) = all;
        self.everywhere().await.iter().for_each(|pane| self.announce(pane.id));
        Ok(())
    }

    /// For a person who is gone. What was assigned to them goes to everybody again.
    pub async fn forget_person(&self, name: &str) -> Result<(), Error> {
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
