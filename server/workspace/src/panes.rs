//! What the workspace asks of the server's panes.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use overpane_base::Error;
use overpane_base::task_folder::TaskFolder;
use overpane_pane::FailedCheck;
use overpane_shared::api::Launch;
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::prompt::{Prompt, Receipt};
use overpane_shared::workspace::TaskId;
use tokio::sync::broadcast;

/// Only this machine's panes count. Whatever is asked of one that is gone does nothing.
pub trait Panes: Send + Sync {
    fn pane(&self, id: PaneId) -> Option<Pane>;

    fn in_task(&self, task: TaskId) -> Vec<Pane>;

    /// Names each pane that changes, comes or goes from now on.
    fn changes(&self) -> broadcast::Receiver<PaneId>;

    /// The innermost that holds a folder, and of those the newest.
    fn task_folder(&self, folder: &str) -> Option<TaskFolder>;

    fn set_task_folders(&self, all: Vec<TaskFolder>);

    /// The given folder or the configured one, as an absolute path. A relative one starts at home.
    fn folder(&self, given: Option<&str>) -> PathBuf;

    /// The name, or the name with a number after it.
    fn unused_name(&self, stem: &str) -> String;

    fn start(self: Arc<Self>, launch: Launch) -> BoxFuture<'static, Result<Pane, Error>>;

    /// Whether it would start an agent that takes a first prompt.
    fn takes_prompts(&self, launch: &Launch) -> bool;

    /// Returns once its program no longer runs, or it is gone.
    fn until_ended(&self, id: PaneId) -> BoxFuture<'_, ()>;

    /// All that it has shown.
    fn transcript(&self, id: PaneId) -> BoxFuture<'_, Result<String, Error>>;

    fn prompt(&self, id: PaneId, prompt: Prompt, by: String) -> BoxFuture<'_, Result<Receipt, Error>>;

    /// Catches up with its keeper, if that answers soon.
    fn sync(&self, id: PaneId) -> BoxFuture<'_, ()>;

    /// Its agent hears this with its next prompt.
    fn tell_agent(&self, id: PaneId, notice: String) -> BoxFuture<'_, ()>;

    /// In place of the earlier ones, oldest first. It is in the inbox for the newest while its agent rests.
    fn set_failed_checks(&self, id: PaneId, all: Vec<FailedCheck>) -> BoxFuture<'_, Result<(), Error>>;

    /// Returns once its program and its keeper are gone.
    fn end(&self, id: PaneId) -> BoxFuture<'_, Result<(), Error>>;

    /// Ends it first.
    fn remove(&self, id: PaneId) -> BoxFuture<'_, Result<(), Error>>;
}
