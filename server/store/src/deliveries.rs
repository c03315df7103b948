//! Alerts that have yet to go out, as JSON whose shape is the caller's, and how far the log has been looked through.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Store, StoreError, json, to_json};

const PROGRESS: &str = "alerts_progress";

impl Store {
    /// Oldest first, each with its id and its target.
    pub async fn deliveries<D: DeserializeOwned + Send + 'static>(
        &self,
    ) -> Result<Vec<(i64, String, D)>, StoreError> {
        self.read(|db| {
            let mut all = db.prepare("SELECT id, target, record FROM deliveries ORDER BY id")?;
            all.query_map([], |row| Ok((row.get(0)?, row.get(1)?, json(row, "record")?)))?.collect()
        })
        .await
    }

    pub async fn alerts_progress<P: DeserializeOwned>(&self) -> Result<Option<P>, StoreError> {
        Ok(self.setting(PROGRESS).await?.and_then(|text| serde_json::from_str(&text).ok()))
    }

    /// Adds one for each target together with the progress, so that no event is taken twice or not at all.
    pub async fn add_deliveries(
        &self,
        targets: Vec<String>,
        delivery: impl Serialize + Send + 'static,
        progress: impl Serialize + Send + 'static,
    ) -> Result<Vec<i64>, StoreError> {
        self.write(move |db| {
            db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (PROGRESS, to_json(&progress)?))?;
            let (mut insert, record) = (
                db.prepare_cached("INSERT INTO deliveries (target, record) VALUES (?, ?)")?,
                to_json(&delivery)?,
            );
            targets.iter().map(|target| insert.insert((target, &record))).collect()
        })
        .await
    }

    pub async fn update_delivery(
        &self,
        id: i64,
        delivery: impl Serialize + Send + 'static,
    ) -> Result<(), StoreError> {
        let update = "UPDATE deliveries SET record = ? WHERE id = ?";
        self.write(move |db| db.execute(update, (to_json(&delivery)?, id)).map(drop)).await
    }

    pub async fn remove_delivery(&self, id: i64) -> Result<(), StoreError> {
        self.write(move |db| db.execute("DELETE FROM deliveries WHERE id = ?", [id]).map(drop)).await
    }
}
