//! Notices hooks arriving in the spool, the hooks' files being deleted, and manifests being saved.

use std::sync::Arc;
use std::time::Duration;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use overpane_agents::hooks::{Hooks, spool};
use overpane_agents::manifest::Catalog;
use overpane_base::files;
use overpane_base::home::Home;
use overpane_base::problems::{Problems, Topic};
use overpane_sandbox::report;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::{Handle, Panes};

/// An editor saves in several steps.
const SETTLE: Duration = Duration::from_millis(100);

pub(super) fn load_manifests(home: &Home, problems: &Problems) -> Arc<Catalog> {
    let (catalog, mistakes) = Catalog::load(&home.manifests());
    let problem = format!("A manifest has a mistake; the rest of it works. {}", mistakes.join(" "));
    problems.set(Topic::Manifests, Some(problem).filter(|_| !mistakes.is_empty()));
    Arc::new(catalog)
}

/// It blocks.
pub(super) fn repair_hooks(hooks: &Hooks, catalog: &Catalog, problems: &Problems) {
    report_failure(problems, hooks.repair(catalog).err());
}

fn report_failure(problems: &Problems, failure: Option<anyhow::Error>) {
    problems.set(Topic::Hooks, failure.map(|error| format!("Agents' hooks are not fully set up: {error:#}")));
}

impl Panes {
    /// A failure here costs promptness, not state: hooks are also taken with each signal.
    pub(super) fn prepare_hooks(self: &Arc<Self>) {
        let hooks = Hooks::of(&self.services.home);
        let repaired = hooks.repair(&self.catalog());
        report_failure(&self.services.problems, self.watch(&hooks).and(repaired).err());
    }

    fn watch(self: &Arc<Self>, hooks: &Hooks) -> anyhow::Result<()> {
        let (sender, changes) = mpsc::unbounded_channel();
        // Every survey opens the spool, and that is no news.
        let changes_only = Config::default().with_event_kinds(EventKindMask::CORE);
        let tell =
            move |event: notify::Result<Event>| event.into_iter().for_each(|event| drop(sender.send(event)));
        let mut watcher = RecommendedWatcher::new(tell, changes_only)?;
        watcher.watch(hooks.folder(), RecursiveMode::Recursive)?;
        // A configuration folder that is read-only has no manifests to come.
        if files::create_folder(&self.services.home.manifests()).is_ok() {
            watcher.watch(&self.services.home.manifests(), RecursiveMode::NonRecursive)?;
        }
        self.sandbox_sockets.watch_with(watcher);
        let panes = self.clone();
        tokio::spawn(async move { panes.follow_changes(changes).await });
        Ok(())
    }

    async fn follow_changes(&self, mut changes: mpsc::UnboundedReceiver<Event>) {
        let (home, hooks) = (&self.services.home, Hooks::of(&self.services.home));
        let mut renew_at: Option<Instant> = None;
        loop {
            tokio::select! {
                Some(event) = changes.recv() => {
                    if event.need_rescan() {
                        self.all().iter().for_each(Handle::stir);
                    }
                    for path in &event.paths {
                        let is_ours = path.starts_with(hooks.folder()) && path.parent() != Some(&hooks.spool());
                        if path.extension().is_some_and(|end| end == "toml") || is_ours && !path.exists() {
                            renew_at = Some(Instant::now() + SETTLE);
                        } else if let Some(pane) = spool::addressee(path).or(report::subject(path)).and_then(|id| self.get(id)) && path.exists() {
                            pane.stir();
                        }
                    }
                }
                () = async { sleep_until(renew_at.unwrap_or_else(Instant::now)).await }, if renew_at.is_some() => {
                    renew_at = None;
                    self.catalog.send_replace(load_manifests(home, &self.services.problems));
                    let (own, catalog, problems) = (Hooks::of(home), self.catalog(), self.services.problems.clone());
                    // A state folder that is being deleted is left to go.
                    if home.database().exists() {
                        // Watched first, so that nothing can be deleted unseen. The repair reports a failure.
                        let spool = hooks.spool();
                        let _ = self.workers.files.run(move || files::create_folder(&spool)).await;
                        self.sandbox_sockets.watch_again(hooks.folder());
                        self.workers.files.run(move || repair_hooks(&own, &catalog, &problems)).await;
                    }
                    self.all().iter().for_each(Handle::stir);
                }
                else => return,
            }
        }
    }
}
