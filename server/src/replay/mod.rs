//! Serves recordings as frames, and deletes old ones.

mod worker;

use std::sync::Arc;
use std::time::Duration;

use overpane_base::files;
use overpane_keeper::shelf;
use tokio::task::spawn_blocking;
pub use worker::ReplayWorker;

use crate::panes::Panes;
use crate::services::Services;

const SWEEP_EVERY: Duration = Duration::from_secs(3600);

/// Deletes the recordings that ended too long ago, now and from then on.
pub(crate) async fn keep_swept(services: Services, panes: Arc<Panes>) {
    let kept = Duration::from_secs(u64::from(services.config.recording.keep_days.0) * 24 * 3600);
    loop {
        for pane in panes.all() {
            let Some(newest) = pane.info().recording else { continue };
            let folder = services.home.recordings(pane.id);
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
