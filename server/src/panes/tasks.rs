//! Which task a pane is in, and what else the workspace asks of the panes. A pane's task follows from the folder that it
//! started in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use overpane_base::Error;
use overpane_base::sync::locked;
use overpane_base::task_folder::TaskFolder;
use overpane_pane::{FailedCheck, Request};
use overpane_shared::api::Launch;
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::prompt::{Prompt, Receipt};
use overpane_shared::workspace::TaskId;
use tokio::sync::broadcast;

use super::{Handle, Panes};
use crate::config::profiles;

impl Panes {
    /// The innermost that holds a folder, and of those the newest.
    pub fn task_of(&self, folder: &str) -> Option<TaskFolder> {
        let all = locked(&self.task_folders);
        let holding = all.iter().filter(|task| Path::new(folder).starts_with(&task.path));
        holding.max_by_key(|task| task.path.as_os_str().len()).cloned()
    }

    pub(super) fn task_folders(&self) -> Vec<TaskFolder> {
        locked(&self.task_folders).clone()
    }

    /// Does nothing to a pane that is gone.
    fn with<'a, F>(&self, id: PaneId, work: impl FnOnce(Handle) -> F) -> BoxFuture<'a, Result<(), Error>>
    where
        F: Future<Output = Result<(), Error>> + Send + 'a,
    {
        self.get(id).map_or_else(|| async { Ok(()) }.boxed(), |pane| work(pane).boxed())
    }
}

impl overpane_workspace::Panes for Panes {
    fn pane(&self, id: PaneId) -> Option<Pane> {
        self.get(id).as_ref().map(Handle::info)
    }

    fn in_task(&self, task: TaskId) -> Vec<Pane> {
        let is_in = |pane: &Pane| self.task_of(&pane.folder).is_some_and(|folder| folder.task == task);
        self.all().iter().filter(|pane| pane.peek(is_in)).map(Handle::info).collect()
    }

    fn changes(&self) -> broadcast::Receiver<PaneId> {
        self.subscribe()
    }

    fn task_folder(&self, folder: &str) -> Option<TaskFolder> {
        self.task_of(folder)
    }

    fn set_task_folders(&self, all: Vec<TaskFolder>) {
        if std::mem::replace(&mut *locked(&self.task_folders), all.clone()) != all {
            self.all().iter().for_each(Handle::stir);
            self.task_folders_changed.notify_one();
        }
    }

    fn folder(&self, given: Option<&str>) -> PathBuf {
        self.folder(given)
    }

    fn unused_name(&self, stem: &str) -> String {
        self.unused_name(stem)
    }

    fn start(self: Arc<Self>, launch: Launch) -> BoxFuture<'static, Result<Pane, Error>> {
        async move { Ok(self.launch(launch).await?.info()) }.boxed()
    }

    fn takes_prompts(&self, launch: &Launch) -> bool {
        let (catalog, mut launch) = (self.catalog(), launch.clone());
        let _ = profiles::expand(&self.services.config.profiles, &catalog, &mut launch);
        let found = catalog.recognise(&launch.argv);
        let is_one_shot = found.as_ref().is_some_and(|agent| agent.one_shot);
        let manifest = launch.agent.and_then(|kind| catalog.get(&kind)).or(found.map(|agent| agent.manifest));
        !is_one_shot && manifest.is_some_and(|manifest| manifest.takes_prompts())
    }

    fn until_ended(&self, id: PaneId) -> BoxFuture<'_, ()> {
        self.with(id, async |pane| pane.until_ended().map(Ok).await).map(drop).boxed()
    }

    fn transcript(&self, id: PaneId) -> BoxFuture<'_, Result<String, Error>> {
        async move { self.find(&id.to_string())?.transcript().await }.boxed()
    }

    fn prompt(&self, id: PaneId, prompt: Prompt, by: String) -> BoxFuture<'_, Result<Receipt, Error>> {
        async move { self.find(&id.to_string())?.prompt(prompt, by).await }.boxed()
    }

    fn sync(&self, id: PaneId) -> BoxFuture<'_, ()> {
        self.with(id, async |pane| pane.sync().map(Ok).await).map(drop).boxed()
    }

    fn tell_agent(&self, id: PaneId, notice: String) -> BoxFuture<'_, ()> {
        let told = self.with(id, async |pane| pane.request(|reply| Request::Notice(notice, reply)).await);
        let warn =
            move |error| tracing::warn!("the agent in {id} cannot be told of a change to its files: {error}");
        told.map(move |told| told.unwrap_or_else(warn)).boxed()
    }

    fn set_failed_checks(&self, id: PaneId, all: Vec<FailedCheck>) -> BoxFuture<'_, Result<(), Error>> {
        self.with(id, async |pane| pane.request(|reply| Request::FailedChecks(all, reply)).await)
    }

    fn end(&self, id: PaneId) -> BoxFuture<'_, Result<(), Error>> {
        self.with(id, async |pane| pane.end().await)
    }

    fn remove(&self, id: PaneId) -> BoxFuture<'_, Result<(), Error>> {
        self.with(id, async |pane| pane.remove(true).await)
    }
}
