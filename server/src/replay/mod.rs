//! Reads recordings back: as markers, and as the frames that a live pane would have sent.

pub mod markers;
pub mod player;
mod projector;

use std::sync::Arc;
use std::time::Duration;

pub use projector::Projector;
use serde::Deserialize;
use tokio::task::spawn_blocking;

use crate::config::Within;
use crate::files;
use crate::keeper::shelf;
use crate::panes::Panes;

const SWEEP_EVERY: Duration = Duration::from_secs(3600);

/// The configuration's `[recording]`.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// For all of one pane's recordings together.
    pub max_mib: Within<1, 1_000_000>,
    pub keep_days: Within<1, 36_500>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { max_mib: Within(64), keep_days: Within(14) }
    }
}

/// Deletes the recordings that ended too long ago, now and from then on.
pub(crate) async fn keep_swept(panes: Arc<Panes>) {
    let kept = Duration::from_secs(u64::from(panes.config.recording.keep_days.0) * 24 * 3600);
    loop {
        for pane in panes.all() {
            let Some(newest) = pane.info().recording else { continue };
            let folder = panes.home.recordings(pane.id);
            let sweep = move || {
                let mut all = shelf::list(&folder)?;
                all.truncate(all.len().saturating_sub(newest.on.into()));
                all.retain(|each| each.written.elapsed().is_ok_and(|age| age > kept));
                all.iter().try_for_each(|old| files::remove(&old.path))
            };
            if let Ok(Err(error)) = spawn_blocking(sweep).await {
                tracing::warn!("cannot delete the old recordings of {}: {error}", pane.id);
            }
            pane.recordings_were_deleted().await;
        }
        tokio::time::sleep(SWEEP_EVERY).await;
    }
}
