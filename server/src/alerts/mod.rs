//! Takes alerts to people who are away from the page, by Web Push and by webhooks.

mod delivery;
mod dispatch;
mod message;
mod post;
mod push;
mod webhook;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use message::Message;
use overpane_store::{AlertTarget, Way};
use tokio::sync::{OnceCell, RwLock, watch};
pub use webhook::host;

use self::post::{Client, Failure, Outlook, Post};
use crate::hosts::Hosts;
use crate::panes::Panes;
use crate::remote::Reach;
use crate::services::Services;

pub struct Alerts {
    services: Services,
    panes: Arc<Panes>,
    hosts: Arc<Hosts>,
    /// Read from the start of each attempt until its outcome is stored.
    attempts: RwLock<()>,
    /// Gives what links begin with.
    reach: Arc<Reach>,
    /// Made at first use, so that a full disk cannot keep the server from starting.
    sender: OnceCell<push::Sender>,
    client: Client,
    /// How many pages each person is at.
    present: watch::Sender<BTreeMap<String, usize>>,
}

impl Alerts {
    pub fn new(services: Services, panes: Arc<Panes>, hosts: Arc<Hosts>, reach: Arc<Reach>) -> Arc<Self> {
        Arc::new(Self {
            services,
            panes,
            hosts,
            attempts: RwLock::default(),
            reach,
            sender: OnceCell::new(),
            client: Client::new(),
            present: Default::default(),
        })
    }

    /// A person came to one of their pages, or left it.
    pub fn note_presence(&self, name: &str, came: bool) {
        self.present.send_modify(|present| {
            let pages = present.entry(name.to_owned()).or_default();
            *pages = if came { *pages + 1 } else { pages.saturating_sub(1) };
            present.retain(|_, pages| *pages > 0);
        });
    }

    /// For a server that stops. It lets the attempts that are under way end, so that the next server repeats none.
    pub async fn finish(&self) {
        let last = tokio::time::timeout(Duration::from_secs(3), self.attempts.write()).await;
        std::mem::forget(last);
    }

    pub async fn push_key(&self) -> Result<Vec<u8>, String> {
        Ok(self.sender().await?.public_key().to_vec())
    }

    /// Says why nothing could ever be sent this way, without sending anything.
    pub async fn check(&self, way: &Way) -> Result<(), String> {
        self.prepare(way, &Message::test()).await.map(drop)
    }

    /// One attempt, now.
    pub async fn test(&self, target: &AlertTarget) -> Result<(), String> {
        self.attempt(target, &Message::test()).await.map_err(|failure| failure.why)
    }

    async fn attempt(&self, target: &AlertTarget, message: &Message) -> Result<(), Failure> {
        let mut result = match self.prepare(&target.way, message).await {
            Ok(post) => self.client.send(post).await,
            Err(why) => Err(Failure { why, outlook: Outlook::Hopeless }),
        };
        let (store, id) = (&self.services.store, target.id.clone());
        // The store reports its own failures.
        let _ = match (&mut result, &target.way) {
            (Err(Failure { outlook: Outlook::Gone, why }), Way::Push(_)) => {
                *why = "the push service has ended this subscription. Turn push on again".to_owned();
                store.remove_alert_target(id).await
            }
            (result, _) => {
                store.note_attempt(id, result.as_ref().err().map(|failure| failure.why.clone())).await
            }
        };
        result
    }

    async fn prepare(&self, way: &Way, message: &Message) -> Result<Post, String> {
        match way {
            Way::Push(subscription) => self.sender().await?.post(subscription, message),
            Way::Webhook(webhook) => webhook::post(webhook, message, &self.reach.outer().url()),
        }
    }

    async fn sender(&self) -> Result<&push::Sender, String> {
        let settings = &self.services.config.alerts;
        let load = || {
            push::Sender::load(
                &self.services.store,
                settings.contact().to_owned(),
                settings.push_services.clone(),
            )
        };
        self.sender
            .get_or_try_init(load)
            .await
            .map_err(|error| format!("the server has no key for push: {error}"))
    }
}
