//! Asks the system to tell of changes in tasks' folders. Ignored ones, such as `node_modules`, are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ignore::WalkBuilder;
use notify::event::{CreateKind, ModifyKind};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use overpane_base::sync::locked;
use overpane_shared::workspace::TaskId;
use tokio::sync::Notify;

/// Each takes one of the user's inotify watches. A task with more folders is polled.
const MOST_FOLDERS: usize = 10_000;

/// Where a repository keeps its refs, in either of git's formats.
const REFS: [&str; 2] = ["refs", "reftable"];

#[derive(Clone)]
pub struct Folders {
    pub root: PathBuf,
    /// Its own git folder, and the one that it shares.
    pub git: Option<(PathBuf, PathBuf)>,
}

#[derive(Default)]
pub struct Watches {
    news: Arc<News>,
    system: Arc<Mutex<System>>,
    unwatched: BTreeSet<TaskId>,
}

/// Shared with the watcher's thread.
#[derive(Default)]
struct News {
    heard: Mutex<Heard>,
    stirred: Notify,
}

#[derive(Default)]
struct Heard {
    tasks: BTreeMap<TaskId, Folders>,
    changed: BTreeSet<TaskId>,
    /// The tasks whose folders must be gone through again.
    grown: BTreeSet<TaskId>,
}

/// Its calls wait for the watcher's thread.
#[derive(Default)]
struct System {
    /// One for all tasks, since a user has few, and none until there is a task.
    watcher: Option<RecommendedWatcher>,
    paths: BTreeMap<TaskId, BTreeSet<PathBuf>>,
}

impl Watches {
    /// False too for a task that has new folders.
    pub fn covers(&self, task: TaskId) -> bool {
        let heard = locked(&self.news.heard);
        heard.tasks.contains_key(&task) && !heard.grown.contains(&task)
    }

    pub async fn add(&mut self, task: TaskId, folders: Folders) {
        locked(&self.news.heard).grown.remove(&task);
        locked(&self.news.heard).tasks.insert(task, folders.clone());
        let (system, news) = (self.system.clone(), self.news.clone());
        let watched = tokio::task::spawn_blocking(move || locked(&system).watch(task, &folders, news)).await;
        match watched {
            Ok(Some(())) => self.unwatched.remove(&task),
            _ => self.unwatched.insert(task),
        };
    }

    pub async fn retain(&mut self, open: &BTreeSet<TaskId>) {
        self.unwatched.retain(|task| open.contains(task));
        let gone = locked(&self.news.heard).tasks.extract_if(.., |task, _| !open.contains(task)).count();
        if gone > 0 {
            let (system, open) = (self.system.clone(), open.clone());
            let _ = tokio::task::spawn_blocking(move || locked(&system).retain(&open)).await;
        }
    }

    /// Since the last call.
    pub fn changed(&self) -> BTreeSet<TaskId> {
        std::mem::take(&mut locked(&self.news.heard).changed)
    }

    pub fn unwatched(&self) -> BTreeSet<TaskId> {
        self.unwatched.clone()
    }

    pub async fn stirred(&self) {
        self.news.stirred.notified().await;
    }
}

impl News {
    fn hear(&self, event: &Event) {
        let mut heard = locked(&self.heard);
        let is_about =
            |folders: &Folders| event.need_rescan() || event.paths.iter().any(|path| folders.hold(path));
        let tasks: Vec<TaskId> =
            heard.tasks.iter().filter(|(_, folders)| is_about(folders)).map(|(id, _)| *id).collect();
        let has_grown = match event.kind {
            EventKind::Create(CreateKind::Folder) => true,
            EventKind::Modify(ModifyKind::Name(_)) => event.paths.iter().any(|path| path.is_dir()),
            _ => event.need_rescan(),
        };
        heard.grown.extend(tasks.iter().filter(|_| has_grown));
        if !tasks.is_empty() {
            heard.changed.extend(tasks);
            self.stirred.notify_one();
        }
    }
}

impl Folders {
    fn hold(&self, path: &Path) -> bool {
        match &self.git {
            Some((own, shared)) if path.starts_with(shared) => {
                let holds_refs =
                    |folder: &PathBuf| REFS.iter().any(|name| path.starts_with(folder.join(name)));
                let is_state = path.parent() == Some(own) || holds_refs(shared) || holds_refs(own);
                is_state && path.extension().is_none_or(|end| end != "lock")
            }
            _ => path.starts_with(&self.root),
        }
    }
}

impl System {
    /// `None` if some folder goes unwatched.
    fn watch(&mut self, task: TaskId, folders: &Folders, news: Arc<News>) -> Option<()> {
        if self.watcher.is_none() {
            let hear = move |event: notify::Result<Event>| event.iter().for_each(|event| news.hear(event));
            let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
            self.watcher = RecommendedWatcher::new(hear, config).ok();
        }
        let (watcher, paths) = (self.watcher.as_mut()?, self.paths.entry(task).or_default());
        let mut add = |path: PathBuf, mode| match watcher.watch(&path, mode) {
            Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => None,
            // A folder that went meanwhile, or cannot be read, has nothing to show.
            Err(_) => Some(()),
            Ok(()) => Some(_ = paths.insert(path)),
        };
        if let Some((own, shared)) = &folders.git {
            add(own.clone(), RecursiveMode::NonRecursive)?;
            add(own.join("reftable"), RecursiveMode::NonRecursive)?;
            REFS.iter().try_for_each(|name| add(shared.join(name), RecursiveMode::Recursive))?;
        }
        if overpane_base::platform::WATCHES_TREES {
            return add(folders.root.clone(), RecursiveMode::Recursive);
        }
        let mut walk = WalkBuilder::new(&folders.root);
        walk.hidden(false).ignore(false).parents(false);
        walk.filter_entry(|entry| {
            entry.file_name() != ".git" && entry.file_type().is_some_and(|kind| kind.is_dir())
        });
        let mut walk = walk.build().flatten();
        walk.by_ref()
            .take(MOST_FOLDERS)
            .try_for_each(|entry| add(entry.into_path(), RecursiveMode::NonRecursive))?;
        (walk.next().is_none() && folders.root.is_dir()).then_some(())
    }

    fn retain(&mut self, open: &BTreeSet<TaskId>) {
        let gone: Vec<_> = self.paths.extract_if(.., |task, _| !open.contains(task)).collect();
        let Some(watcher) = &mut self.watcher else { return };
        for path in gone.iter().flat_map(|(_, paths)| paths) {
            if !self.paths.values().any(|kept| kept.contains(path)) {
                let _ = watcher.unwatch(path);
            }
        }
    }
}
