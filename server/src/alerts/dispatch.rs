//! Finds the alerts in the log, and stores a delivery of each for every target.

use std::collections::{BTreeSet, HashMap};
use std::mem::{Discriminant, discriminant};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use overpane_shared::pane::{Event, Happening, PaneId};
use overpane_store::{AlertTarget, Page, StoreError};
use serde::{Deserialize, Serialize};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::Alerts;
use super::delivery::Delivery;

/// It is stored with each event's deliveries.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    cursor: String,
    /// The hosts whose loss has had its alert. A new server logs each of them again.
    lost_hosts: BTreeSet<String>,
}

/// An alert makes the last one of its kind about the same pane and agent out of date.
#[derive(Default)]
struct Latest(HashMap<Subject, (String, Arc<CancellationToken>)>);

type Subject = (Discriminant<Happening>, Option<PaneId>, String);

impl Latest {
    /// The token is cancelled when the event is out of date.
    fn follow(&mut self, event: &Event) -> Arc<CancellationToken> {
        let about = match &event.what {
            Happening::Alert { entry, .. } => entry.to_string(),
            Happening::Host { name, .. } => name.clone(),
            _ => String::new(),
        };
        self.0.retain(|_, (_, token)| Arc::strong_count(token) > 1);
        let (cursor, token) = self.0.entry((discriminant(&event.what), event.pane, about)).or_default();
        if std::mem::replace(cursor, event.cursor.clone()) != event.cursor {
            std::mem::take(token).cancel();
        }
        token.clone()
    }
}

impl Alerts {
    /// For ever. It goes on where the last server stopped, or else at the cursor.
    pub async fn dispatch(self: Arc<Self>, start: String) {
        let (mut latest, mut progress) = (Latest::default(), None);
        loop {
            if let Err(error) = self.follow_log(&start, &mut progress, &mut latest).await {
                tracing::warn!("alerts wait, since {error}");
            }
            sleep(Duration::from_secs(5)).await;
        }
    }

    async fn follow_log(
        self: &Arc<Self>,
        start: &str,
        progress: &mut Option<Progress>,
        latest: &mut Latest,
    ) -> Result<(), StoreError> {
        let progress = match progress {
            Some(known) => known,
            None => progress.insert(self.take_over(start, latest).await?),
        };
        let mut events = pin!(self.panes.clone().follow(Some(progress.cursor.clone())));
        while let Some(event) = events.try_next().await? {
            let mut next = Progress { cursor: event.cursor.clone(), ..progress.clone() };
            let is_news = match &event.what {
                Happening::Alert { .. } | Happening::Stopped { .. } | Happening::Assigned { .. } => true,
                Happening::Host { name, reachable: false, .. } => next.lost_hosts.insert(name.clone()),
                Happening::Host { name, .. } => next.lost_hosts.remove(name),
                _ => false,
            };
            if is_news {
                let (store, outdated) = (&self.services.store, latest.follow(&event));
                let mut targets = store.alert_targets().await?;
                targets.retain(|target| is_for(&event, target));
                let targets: Vec<String> = targets.into_iter().map(|target| target.id).collect();
                let delivery = Delivery::of(event, &self.services.config);
                // With a database that takes nothing, the alert still goes out.
                let ids = store
                    .add_deliveries(targets.clone(), delivery.clone(), next.clone())
                    .await
                    .unwrap_or_default();
                for (at, target) in targets.into_iter().enumerate() {
                    tokio::spawn(self.clone().deliver(
                        ids.get(at).copied(),
                        target,
                        delivery.clone(),
                        outdated.clone(),
                    ));
                }
            }
            *progress = next;
        }
        Ok(())
    }

    /// Goes on with the deliveries that the last server left.
    async fn take_over(self: &Arc<Self>, start: &str, latest: &mut Latest) -> Result<Progress, StoreError> {
        let store = &self.services.store;
        let mut progress: Progress = store.alerts_progress().await?.unwrap_or_default();
        if matches!(store.events(Some(progress.cursor.clone()), 1).await?, Page::Gap) {
            start.clone_into(&mut progress.cursor);
            // The store reports its own failures.
            let _ = store.add_deliveries(Vec::new(), (), progress.clone()).await;
        }
        for (id, target, delivery) in store.deliveries::<Delivery>().await? {
            let outdated = latest.follow(delivery.event());
            tokio::spawn(self.clone().deliver(Some(id), target, delivery, outdated));
        }
        Ok(progress)
    }
}

fn is_for(event: &Event, target: &AlertTarget) -> bool {
    match &event.what {
        Happening::Assigned { name, by } => {
            !target.is_team() && name.as_ref() == Some(&target.person.name) && *by != target.person.name
        }
        Happening::Host { reachable, .. } => !reachable,
        _ => true,
    }
}
