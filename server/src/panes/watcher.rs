//! Notices hooks arriving in the spool and manifests being saved.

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

impl Panes {
    /// A failure here costs promptness, not state: hooks are also taken with each signal.
    pub(super) fn prepare_hooks(self: &Arc<Self>) {
        let hooks = Hooks::of(&self.services.home);
        let written = hooks.write().and_then(|()| hooks.write_shims(&self.catalog()));
        let prepared = written.map_err(anyhow::Error::from).and_then(|()| self.watch(&hooks));
        let failure = prepared.and(hooks.upgrade_installed()).err();
        self.services
            .problems
            .set(Topic::Hooks, failure.map(|error| format!("Agents' hooks are not fully set up: {error:#}")));
    }

    fn watch(self: &Arc<Self>, hooks: &Hooks) -> anyhow::Result<()> {
        let (sender, changes) = mpsc::unbounded_channel();
        // Every survey opens the spool, and that is no news.
        let changes_only = Config::default().with_event_kinds(EventKindMask::CORE);
        let tell =
            move |event: notify::Result<Event>| event.into_iter().for_each(|event| drop(sender.send(event)));
        let mut watcher = RecommendedWatcher::new(tell, changes_only)?;
        watcher.watch(&hooks.spool(), RecursiveMode::NonRecursive)?;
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
        let mut reload_at: Option<Instant> = None;
        loop {
            tokio::select! {
                Some(event) = changes.recv() => {
                    if event.need_rescan() {
                        self.all().iter().for_each(Handle::stir);
                    }
                    for path in event.paths {
                        if path.extension().is_some_and(|end| end == "toml") {
                            reload_at = Some(Instant::now() + SETTLE);
                        } else if let Some(pane) = spool::addressee(&path).or(report::subject(&path)).and_then(|id| self.get(id)) && path.exists() {
                            pane.stir();
                        }
                    }
                }
                () = async { sleep_until(reload_at.unwrap_or_else(Instant::now)).await }, if reload_at.is_some() => {
                    reload_at = None;
                    self.catalog.send_replace(load_manifests(&self.services.home, &self.services.problems));
                    let (hooks, catalog) = (Hooks::of(&self.services.home), self.catalog());
                    if let Err(error) = self.workers.files.run(move || hooks.write_shims(&catalog)).await {
                        tracing::warn!("the shims for agents that are typed into a shell are out of date: {error}");
                    }
                    self.all().iter().for_each(Handle::stir);
                }
                else => return,
            }
        }
    }
}
