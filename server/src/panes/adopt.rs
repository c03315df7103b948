//! Takes over the panes that earlier servers left.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures_util::future::join_all;
use overpane_agents::hooks::{Hooks, spool};
use overpane_pane::PaneRecord;
use overpane_shared::pane::PaneId;
use tokio::sync::{broadcast, watch};

use super::link::Link;
use super::runner::{Origin, Runner};
use super::watcher::load_manifests;
use super::workers::Workers;
use super::{Handle, Panes};
use crate::services::Services;

/// Skipped after a restore, since panes may have come and gone that the backup never knew.
const LOST_IDS: u32 = 100;

impl Panes {
    /// Returns once each pane shows what happened to it while there was no server.
    ///
    /// A launch writes the pane's folder before the database, and a removal deletes it before. So where
    /// the two differ, after a crash or with a restored backup, the folders say which panes there are.
    pub async fn adopt(services: Services, port: u16) -> Result<Arc<Self>> {
        let Services { home, store, problems, .. } = &services;
        let folders = std::fs::read_dir(home.panes())
            .with_context(|| format!("cannot list {}", home.panes().display()))?;
        let mut ids: BTreeSet<PaneId> =
            folders.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect();
        let mut records: BTreeMap<PaneId, PaneRecord> =
            store.panes::<PaneRecord>().await?.into_iter().map(|record| (record.id, record)).collect();
        ids.extend(records.keys());
        let mut last_id = store.last_pane_id().await?.max(ids.last().map_or(0, |id| id.0));
        if store.is_restored() {
            last_id += LOST_IDS;
            records.values_mut().for_each(PaneRecord::mark_restored);
            let save =
                |record: &PaneRecord| store.save_pane(record.id, record.clone(), Vec::new(), Vec::new());
            // A failure shows as a problem, and the panes are taken over all the same.
            join_all(records.values().map(save)).await;
            let _ = store.set_last_pane_id(last_id).await;
        }
        let panes = Arc::new(Self {
            catalog: watch::Sender::new(load_manifests(home, problems)),
            muted: store.muted().await?.into(),
            workers: Workers::start()?,
            services,
            remote: Default::default(),
            port,
            own_variables: Default::default(),
            sandbox_sockets: Default::default(),
            handles: Default::default(),
            naming: last_id.into(),
            counting: Default::default(),
            holdings: Default::default(),
            task_folders: Default::default(),
            task_folders_changed: Default::default(),
            changes: broadcast::Sender::new(1024),
        });
        spool::sweep(&Hooks::of(&panes.services.home).spool(), |id| ids.contains(&id));
        panes.prepare_hooks();
        for id in ids {
            panes.reopen_socket(id);
            panes
                .adopt_one(id, records.remove(&id))
                .await
                .with_context(|| format!("cannot take over {id}"))?;
        }
        join_all(panes.all().iter().map(Handle::sync)).await;
        panes.services.conversations.keep_only(panes.all().iter().map(|pane| pane.id).collect());
        Ok(panes)
    }

    async fn adopt_one(self: &Arc<Self>, id: PaneId, stored: Option<PaneRecord>) -> Result<()> {
        let link = match Link::connect(&self.services.home, id).await {
            Ok(link) => Some(link),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => None,
            // Such as a lack of descriptors. To go on would be to call a living program dead.
            Err(error) => return Err(error.into()),
        };
        match (stored, self.load_copy(id)) {
            (Some(_), _) if link.is_none() && !self.services.home.pane(id).exists() => {
                // On a full disk the next server tries again.
                let _ = self.services.store.remove_pane(id).await;
            }
            (Some(record), _) => {
                drop(Runner::spawn(self.clone(), record, Origin::Adopted { link, is_stored: true }))
            }
            (None, _) if link.is_none() && !self.services.home.rows(id).exists() => {
                self.remove_files(id).await?
            }
            (None, Ok(mut record)) => {
                if self.check_name(&record.name).is_err() {
                    record.name = format!("{}-{id}", record.name);
                }
                Runner::spawn(self.clone(), record, Origin::Adopted { link, is_stored: false });
            }
            (None, Err(error)) => {
                tracing::warn!("leaving {} alone: {error}", self.services.home.pane(id).display())
            }
        }
        Ok(())
    }
}
