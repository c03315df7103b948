//! Push subscriptions, webhooks and mutes. A subscription ends with its device, and a person's own webhook with them.

use std::collections::BTreeSet;

use overpane_shared::alerts::{NewWebhook, Subscription};
use overpane_shared::people::Person;

use super::{Store, StoreError, json, to_json};

/// Beyond this many of one device's subscriptions, the oldest go.
const PUSHES_A_DEVICE: u32 = 16;

/// Somewhere that alerts are posted to.
#[derive(Clone, Debug)]
pub struct AlertTarget {
    /// A subscription's endpoint, or a webhook's id.
    pub id: String,
    pub person: Person,
    pub way: Way,
    pub failure: Option<String>,
}

impl AlertTarget {
    pub fn is_team(&self) -> bool {
        matches!(&self.way, Way::Webhook(webhook) if webhook.team)
    }
}

#[derive(Clone, Debug)]
pub enum Way {
    Push(Subscription),
    Webhook(NewWebhook),
}

impl Store {
    pub async fn alert_targets(&self) -> Result<Vec<AlertTarget>, StoreError> {
        let query = "SELECT endpoint, name, failure, 1, rights, subscription AS way
                     FROM pushes JOIN devices ON id = device JOIN people ON name = person
                     UNION ALL
                     SELECT id, name, failure, 0, rights, webhook FROM webhooks JOIN people ON name = person";
        self.read(move |db| {
            let mut query = db.prepare(query)?;
            let alert_targets = query.query_map([], |row| {
                let way =
                    if row.get(3)? { Way::Push(json(row, "way")?) } else { Way::Webhook(json(row, "way")?) };
                let person = Person { name: row.get(1)?, grant: json(row, "rights")? };
                Ok(AlertTarget { id: row.get(0)?, person, way, failure: row.get(2)? })
            })?;
            alert_targets.collect()
        })
        .await
    }

    pub async fn add_push(&self, device: String, subscription: Subscription) -> Result<(), StoreError> {
        self.write(move |db| {
            db.execute(
                "INSERT INTO pushes VALUES (?1, ?2, ?3, NULL)
                 ON CONFLICT DO UPDATE SET device = ?2, subscription = ?3",
                (&subscription.endpoint, &device, to_json(&subscription)?),
            )?;
            db.execute(
                "DELETE FROM pushes WHERE rowid IN
                 (SELECT rowid FROM pushes WHERE device = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                (device, PUSHES_A_DEVICE),
            )
            .map(drop)
        })
        .await
    }

    /// Whether there was a subscription with that endpoint and that secret. The new one stays with its device.
    pub async fn replace_push(&self, old: Subscription, new: Subscription) -> Result<bool, StoreError> {
        self.write(move |db| {
            let update = "UPDATE OR REPLACE pushes SET endpoint = ?, subscription = ?, failure = NULL
                          WHERE endpoint = ? AND subscription ->> '$.keys.auth' = ?";
            Ok(db.execute(update, (&new.endpoint, to_json(&new)?, &old.endpoint, &old.keys.auth))? > 0)
        })
        .await
    }

    pub async fn add_webhook(&self, id: String, name: String, webhook: NewWebhook) -> Result<(), StoreError> {
        let insert = "INSERT INTO webhooks VALUES (?, ?, ?, NULL)";
        self.write(move |db| db.execute(insert, (id, name, to_json(&webhook)?)).map(drop)).await
    }

    pub async fn remove_alert_target(&self, id: String) -> Result<(), StoreError> {
        self.write(move |db| {
            db.execute("DELETE FROM pushes WHERE endpoint = ?", [&id])?;
            db.execute("DELETE FROM webhooks WHERE id = ?", [&id]).map(drop)
        })
        .await
    }

    pub async fn note_attempt(&self, id: String, failure: Option<String>) -> Result<(), StoreError> {
        self.write(move |db| {
            let values = (&failure, &id);
            db.execute("UPDATE pushes SET failure = ?1 WHERE endpoint = ?2 AND failure IS NOT ?1", values)?;
            db.execute("UPDATE webhooks SET failure = ?1 WHERE id = ?2 AND failure IS NOT ?1", values)
                .map(drop)
        })
        .await
    }

    pub async fn muted(&self) -> Result<BTreeSet<String>, StoreError> {
        let query = "SELECT name FROM people WHERE muted";
        self.read(|db| db.prepare(query)?.query_map([], |row| row.get(0))?.collect()).await
    }

    pub async fn set_muted(&self, name: String, muted: bool) -> Result<(), StoreError> {
        let update = "UPDATE people SET muted = ? WHERE name = ?";
        self.write(move |db| db.execute(update, (muted, name)).map(drop)).await
    }
}
