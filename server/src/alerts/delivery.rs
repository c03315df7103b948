//! Decides when one alert goes to one target, and tries again where that fails.

use std::sync::Arc;
use std::time::Duration;

use overpane_base::clock;
use overpane_shared::agent::AgentState;
use overpane_shared::inbox::Cause;
use overpane_shared::pane::{Event, Happening};
use overpane_store::AlertTarget;
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Alerts;
use super::message::{Message, stands};
use super::post::Outlook;
use crate::config::Config;
use crate::people::Visibility;

/// The pauses between attempts, in seconds. The last is also the longest that a receiver may ask for.
const PAUSES: [u64; 6] = [1, 5, 30, 120, 600, 1800];

/// A person who reloads the page, or goes from one to another, has not left.
const PARTING: Duration = Duration::from_secs(3);

/// How often an alert that is held back is asked whether it still stands.
const REVIEW: Duration = Duration::from_secs(60);

/// How long the cause of a failure may take to show, in milliseconds.
const CAUSE_TIME: u64 = 1000;

/// How long a dormant agent is given to be resumed unasked, in milliseconds.
const RESUME_TIME: u64 = 30_000;

/// It is stored, so a field that is added needs a default.
#[derive(Clone, Serialize, Deserialize)]
pub struct Delivery {
    event: Event,
    /// In Unix milliseconds, with how long that was after its start.
    due: (u64, u64),
    /// How many attempts have failed.
    failures: usize,
    /// What a team's channel is told, from the first attempt on.
    message: Option<Message>,
}

/// The alert as its reader may see it.
struct Reading {
    message: Message,
    /// Nobody has dealt with it.
    stands: bool,
    is_silenced: bool,
}

impl Delivery {
    pub fn of(event: Event, config: &Config) -> Self {
        let settings = &config.alerts;
        let wait = match event.what {
            Happening::Stopped { cause: Cause::Dormant, .. } if config.overnight.resume => RESUME_TIME,
            _ if is_watched(&event) => u64::from(settings.watched_seconds.0) * 1000,
            Happening::Host { .. } => u64::from(settings.lost_host_seconds.0) * 1000,
            Happening::Alert { state: AgentState::Failed, message: None, .. } => CAUSE_TIME,
            _ => 0,
        };
        Self { event, due: (clock::millis() + wait, wait), failures: 0, message: None }
    }

    pub fn event(&self) -> &Event {
        &self.event
    }

    /// No longer than it was to wait, if the clock has been set back.
    fn pause(&self) -> Duration {
        Duration::from_millis(self.due.0.saturating_sub(clock::millis()).min(self.due.1))
    }
}

impl Alerts {
    /// `id` is its row, if it could be stored.
    pub(super) async fn deliver(
        self: Arc<Self>,
        id: Option<i64>,
        target: String,
        mut delivery: Delivery,
        outdated: Arc<CancellationToken>,
    ) {
        loop {
            let ready = self.prepare_delivery(&target, &mut delivery, &outdated).await;
            // A server that stops waits until the outcome of an attempt is stored.
            let _attempting = self.attempts.read().await;
            let pause = match ready {
                Some((target, message)) => self.try_once(&target, &message, delivery.failures).await,
                None => None,
            };
            let store = &self.services.store;
            // The store reports its own failures.
            let Some(pause) = pause else {
                if let Some(id) = id {
                    let _ = store.remove_delivery(id).await;
                }
                return;
            };
            (delivery.due, delivery.failures) = ((clock::millis() + pause, pause), delivery.failures + 1);
            async { store.update_delivery(id?, delivery.clone()).await.ok() }.await;
        }
    }

    /// The milliseconds until the next attempt, if there is to be one.
    async fn try_once(&self, target: &AlertTarget, message: &Message, failures: usize) -> Option<u64> {
        let failure = self.attempt(target, message).await.err()?;
        let (Outlook::Later(asked), Some(pause)) = (failure.outlook, PAUSES.get(failures)) else {
            tracing::warn!("an alert for {} was not delivered: {}", target.person.name, failure.why);
            return None;
        };
        Some(asked.as_secs().clamp(*pause, PAUSES[PAUSES.len() - 1]) * 1000)
    }

    /// Waits until it is time for an attempt. `None` if there is to be none.
    async fn prepare_delivery(
        &self,
        target: &str,
        delivery: &mut Delivery,
        outdated: &CancellationToken,
    ) -> Option<(AlertTarget, Message)> {
        let event = &delivery.event;
        let may_lapse = is_watched(event)
            || matches!(
                event.what,
                Happening::Host { .. } | Happening::Stopped { cause: Cause::Dormant, .. }
            );
        match may_lapse && delivery.failures == 0 {
            true => outdated.run_until_cancelled(sleep(delivery.pause())).await?,
            false => sleep(delivery.pause()).await,
        }
        if let (Some(pane), Happening::Alert { state: AgentState::NeedsYou, .. }) = (event.pane, &event.what)
        {
            self.panes.until_card(pane).await;
        }
        let reader = self.target(target).await?;
        let message = match &delivery.message {
            Some(first) => first.clone(),
            // A team's channel is a record, so it is told even of what is over by the time that it answers.
            None if reader.is_team() => {
                let reading =
                    self.read(event, &reader).await.filter(|reading| reading.stands || !may_lapse)?;
                delivery.message.insert(reading.message).clone()
            }
            None => outdated.run_until_cancelled(self.once_away(event, &reader)).await??,
        };
        // It may have been removed or revoked meanwhile.
        Some((self.target(target).await?, message))
    }

    async fn target(&self, id: &str) -> Option<AlertTarget> {
        loop {
            match self.services.store.alert_targets().await {
                Ok(all) => return all.into_iter().find(|target| target.id == id),
                Err(_) => sleep(REVIEW).await,
            }
        }
    }

    /// The message, once its reader is at no page. None if it is not for them, or is dealt with by then.
    async fn once_away(&self, event: &Event, target: &AlertTarget) -> Option<Message> {
        let (name, mut present) = (&target.person.name, self.present.subscribe());
        loop {
            let reading =
                self.read(event, target).await.filter(|reading| reading.stands && !reading.is_silenced)?;
            if !present.borrow().contains_key(name) {
                return Some(reading.message);
            }
            let _ = timeout(REVIEW, present.wait_for(|present| !present.contains_key(name))).await;
            sleep(PARTING).await;
        }
    }

    async fn read(&self, event: &Event, target: &AlertTarget) -> Option<Reading> {
        let mut visibility = Visibility::new(&target.person, &self.panes);
        let seen = visibility.event(event.clone())?;
        if let Happening::Host { name, .. } = &event.what {
            let stands =
                self.hosts.list(&target.person).iter().any(|host| host.name == *name && !host.reachable);
            let is_silenced = self.panes.has_muted(&target.person.name);
            return Some(Reading { message: Message::of_lost_host(&seen)?, stands, is_silenced });
        }
        let pane = visibility.pane(self.panes.settled(event.pane?).await?)?;
        Some(Reading {
            message: Message::of(&seen, &pane)?,
            stands: stands(&seen, &pane),
            is_silenced: pane.silenced,
        })
    }
}

fn is_watched(event: &Event) -> bool {
    matches!(event.what, Happening::Alert { watched: true, .. } | Happening::Stopped { watched: true, .. })
}
