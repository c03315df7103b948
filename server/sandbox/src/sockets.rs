//! Each sandbox's two ways out: a socket and a spool folder of its own. Which one is used says who is calling.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::Mutex;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use overpane_base::files;
use overpane_base::home::{self, Home};
use overpane_base::sync::locked;
use overpane_shared::pane::PaneId;
use tokio::net::UnixListener;
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

/// A socket to be served until it is closed.
pub struct SandboxSocket {
    pub pane: PaneId,
    pub listener: UnixListener,
    pub closed: CancellationToken,
}

pub struct SandboxSockets {
    open: Mutex<BTreeMap<PaneId, DropGuard>>,
    opened: mpsc::UnboundedSender<SandboxSocket>,
    unserved: tokio::sync::Mutex<mpsc::UnboundedReceiver<SandboxSocket>>,
    /// The one that watches the common spool.
    watcher: Mutex<Option<RecommendedWatcher>>,
}

impl Default for SandboxSockets {
    fn default() -> Self {
        let (opened, unserved) = mpsc::unbounded_channel();
        Self { open: Mutex::default(), opened, unserved: unserved.into(), watcher: Mutex::default() }
    }
}

impl SandboxSockets {
    pub fn watch_with(&self, watcher: RecommendedWatcher) {
        *locked(&self.watcher) = Some(watcher);
    }

    /// Has that watcher follow a folder that may have been made anew.
    pub fn watch_again(&self, folder: &std::path::Path) {
        if let Some(Err(error)) =
            locked(&self.watcher).as_mut().map(|it| it.watch(folder, RecursiveMode::Recursive))
        {
            tracing::warn!("cannot watch {}: {error}", folder.display());
        }
    }

    pub fn open(&self, home: &Home, pane: PaneId) -> io::Result<()> {
        let mut open = locked(&self.open);
        if open.contains_key(&pane) {
            return Ok(());
        }
        let (run, spool) = (super::run_folder(home, pane), super::spool(home, pane));
        files::create_folder(&run).and_then(|()| files::create_folder(&spool))?;
        // The folder's own path may be too long for a socket.
        let folder = File::open(run)?;
        let listener =
            home::listen(&PathBuf::from(format!("/proc/self/fd/{}/server.sock", folder.as_raw_fd())))?;
        listener.set_nonblocking(true)?;
        if let Some(watcher) = &mut *locked(&self.watcher) {
            // The folder above has the supervisor's report.
            for folder in spool.ancestors().take(2) {
                watcher.watch(folder, RecursiveMode::NonRecursive).map_err(io::Error::other)?;
            }
        }
        let socket = SandboxSocket {
            pane,
            listener: UnixListener::from_std(listener)?,
            closed: CancellationToken::new(),
        };
        open.insert(pane, socket.closed.clone().drop_guard());
        let _ = self.opened.send(socket);
        Ok(())
    }

    /// The watch goes with the folder.
    pub fn close(&self, pane: PaneId) {
        locked(&self.open).remove(&pane);
    }

    pub async fn next(&self) -> Option<SandboxSocket> {
        self.unserved.lock().await.recv().await
    }
}
