//! Gives each hook in the spool its effect once, through any crash.
//!
//! A hook's file is removed only after its effect is stored. The record names the files in between, for a crash that
//! comes after the write.

use std::path::{Path, PathBuf};

use crate::Effect;
use crate::context::Context;

#[derive(Default)]
pub struct Spool {
    /// Files that have had their effect, each with whether its removal is under way.
    delivered: Vec<(PathBuf, bool)>,
}

impl Spool {
    pub fn delivered(&self) -> Vec<PathBuf> {
        self.delivered.iter().map(|(path, _)| path.clone()).collect()
    }

    /// Says whether the hook has yet to have its effect.
    pub fn deliver(&mut self, cx: &Context, path: PathBuf) -> bool {
        let is_new = !cx.record.last_hooks.contains(&name(&path));
        self.delivered.push((path, false));
        is_new
    }

    /// For a hook that changes the pane.
    pub fn note_effect(&self, cx: &mut Context, path: &Path) {
        cx.record.last_hooks.push(name(path));
        cx.journal.mark_changed();
    }

    /// For when all of the spool has been seen. The record need not name what is not there.
    pub fn forget_removed(&self, cx: &mut Context) {
        cx.record.last_hooks.retain(|known| self.delivered.iter().any(|(path, _)| name(path) == *known));
    }

    /// The effects of these are stored.
    pub fn remove(&mut self, cx: &mut Context, mut paths: Vec<PathBuf>) {
        paths.retain(|path| {
            let entry = self.delivered.iter_mut().find(|(known, is_going)| known == path && !is_going);
            entry.map(|(_, is_going)| *is_going = true).is_some()
        });
        if !paths.is_empty() {
            cx.emit(Effect::RemoveHooks(paths));
        }
    }

    /// A file that could not be removed stays known, so it is not delivered again.
    pub fn removed(&mut self, paths: &[PathBuf]) {
        self.delivered.retain(|(path, _)| !paths.contains(path));
    }
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
