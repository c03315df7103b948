//! Decides when each alert in the log goes to each target, and tries again where that fails.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use overpane_shared::agent::AgentState;
use overpane_shared::pane::{Event, Happening, Pane};
use overpane_store::{AlertTarget, Way};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Alerts;
use super::message::{Message, stands};
use super::post::Outlook;
use crate::people::Visibility;

/// The pauses between attempts, in seconds. The last is also the longest that a receiver may ask for.
const PAUSES: [u64; 6] = [1, 5, 30, 120, 600, 1800];

/// A person who reloads the page, or goes from one to another, has not left.
const PARTING: Duration = Duration::from_secs(3);

/// A card opens a moment after its alert, once the dialog has settled. Some waits never get one.
const CARD_TIME: Duration = Duration::from_secs(5);

/// How often an alert that is held back is asked whether it still stands.
const REVIEW: Duration = Duration::from_secs(60);

impl Alerts {
    /// For every alert after the cursor, for ever.
    pub async fn dispatch(self: Arc<Self>, mut after: String) {
        // Each agent's last alert, which its next one makes out of date.
        let mut latest: HashMap<_, Arc<CancellationToken>> = HashMap::new();
        loop {
            let mut events = pin!(self.panes.clone().follow(Some(after.clone())));
            while let Some(Ok(event)) = events.next().await {
                if let Happening::Alert { entry, .. } = event.what {
                    let Ok(alert_targets) = self.services.store.alert_targets().await else { break };
                    let outdated = Arc::new(CancellationToken::new());
                    latest.retain(|_, token| Arc::strong_count(token) > 1);
                    latest.insert((event.pane, entry), outdated.clone()).inspect(|older| older.cancel());
                    for target in alert_targets {
                        tokio::spawn(self.clone().deliver(event.clone(), target, outdated.clone()));
                    }
                }
                after = event.cursor;
            }
            tracing::warn!("alerts wait, since the database cannot be read");
            sleep(Duration::from_secs(5)).await;
        }
    }

    async fn deliver(
        self: Arc<Self>,
        event: Event,
        target: AlertTarget,
        outdated: Arc<CancellationToken>,
    ) -> Option<()> {
        let is_team = matches!(&target.way, Way::Webhook(webhook) if webhook.team);
        let is_watched = matches!(event.what, Happening::Alert { watched: true, .. });
        if is_watched {
            let wait = Duration::from_secs(self.services.config.alerts.watched_seconds.0.into());
            outdated.run_until_cancelled(sleep(wait)).await?;
        }
        let _ = timeout(CARD_TIME, self.until_card(&event)).await;
        let (mut message, mut pauses) = (None, PAUSES.into_iter());
        loop {
            // A team's channel is a record, so it is told even of what is over by the time that it answers.
            if !is_team {
                message = Some(outdated.run_until_cancelled(self.once_away(&event, &target)).await??);
            } else if message.is_none() {
                let (event, pane) = self.as_seen(&event, &target).await?;
                message = Message::of(&event, &pane).filter(|_| !is_watched || stands(&event, &pane));
            }
            // It may have been removed or revoked meanwhile.
            self.services.store.alert_targets().await.ok()?.iter().find(|each| each.id == target.id)?;
            let failure = self.attempt(&target, message.as_ref()?).await.err()?;
            let (Outlook::Later(asked), Some(pause)) = (failure.outlook, pauses.next()) else {
                tracing::warn!("an alert for {} was not delivered: {}", target.person.name, failure.why);
                return None;
            };
            sleep(Duration::from_secs(asked.as_secs().clamp(pause, PAUSES[PAUSES.len() - 1]))).await;
        }
    }

    async fn until_card(&self, event: &Event) -> Option<()> {
        let Happening::Alert { state: AgentState::NeedsYou, reason, .. } = &event.what else { return None };
        let mut changes = self.panes.subscribe();
        let mut pane = self.panes.settled(event.pane?).await?;
        while reason.as_deref() != Some("notification") && pane.decisions.is_empty() && stands(event, &pane) {
            let _ = changes.recv().await;
            pane = self.panes.info(pane.id)?;
        }
        Some(())
    }

    /// The message, once its reader is at no page. None if it is not for them, or is dealt with by then.
    async fn once_away(&self, event: &Event, target: &AlertTarget) -> Option<Message> {
        let (name, mut present) = (&target.person.name, self.present.subscribe());
        loop {
            let (event, pane) = self.as_seen(event, target).await?;
            if pane.silenced || !stands(&event, &pane) {
                return None;
            }
            if !present.borrow().contains_key(name) {
                return Message::of(&event, &pane);
            }
            let _ = timeout(REVIEW, present.wait_for(|present| !present.contains_key(name))).await;
            sleep(PARTING).await;
        }
    }

    async fn as_seen(&self, event: &Event, target: &AlertTarget) -> Option<(Event, Pane)> {
        let pane = self.panes.settled(event.pane?).await?;
        let mut visibility = Visibility::new(&target.person, &self.panes);
        visibility.event(event.clone()).zip(visibility.pane(pane))
    }
}
