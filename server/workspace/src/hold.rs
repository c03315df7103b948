//! What a change holds while it has its turn in the queues.

use std::fs::File;
use std::sync::Arc;

use tokio::sync::OwnedMutexGuard;

/// A turn in the queues.
#[derive(Debug, Default)]
pub(super) struct Hold {
    pub(super) lock: Option<Arc<File>>,
    pub(super) guards: Vec<OwnedMutexGuard<()>>,
}
