//! What the view of a task's changes shows, and what it says.

pub mod condition;
pub mod layout;
pub mod reading;
pub mod tree;
pub mod turns;
pub mod words;

use std::rc::Rc;

use overpane_shared::pane::{Pane, Status};
use overpane_shared::review::{Change, Changes, Scope, Staged};
use overpane_shared::workspace::TaskId;

/// All that a file's diff depends on, so that it is fetched again only when it may differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub scope: Scope,
    pub against: String,
    pub path: String,
    pub from: Option<String>,
    pub version: String,
    pub staged: Option<Staged>,
    /// The task's, for a file that is partly staged. Nothing else tells that another part has been.
    pub revision: u64,
    pub hides_space: bool,
}

impl Subject {
    pub fn of(scope: Scope, changes: &Changes, change: &Change) -> Self {
        let Change { path, from, version, staged, .. } = change.clone();
        Self {
            scope,
            against: changes.against.clone(),
            path,
            from,
            version,
            staged,
            revision: 0,
            hides_space: false,
        }
    }
}

/// The file to show: the one that was, under its new name too, or else the one that has taken its place.
pub fn kept<'a>(files: &'a [Change], chosen: Option<&str>) -> Option<&'a Change> {
    let Some(chosen) = chosen else { return files.iter().find(|file| !file.viewed).or(files.first()) };
    (files.iter().find(|file| file.path == chosen))
        .or_else(|| files.iter().find(|file| file.from.as_deref() == Some(chosen)))
        .or_else(|| files.iter().find(|file| *file.path > *chosen))
        .or(files.last())
}

/// The next that has not been viewed, going round the list.
pub fn next_unviewed<'a>(files: &'a [Change], after: &str) -> Option<&'a Change> {
    let (before, rest) = files.split_at(files.partition_point(|file| *file.path <= *after));
    rest.iter().chain(before).find(|file| !file.viewed && file.path != after)
}

/// The panes of a task that a prompt can go to.
pub fn agents(panes: &[Rc<Pane>], task: TaskId) -> Vec<&Pane> {
    let is_agent =
        |pane: &&Pane| pane.status == Status::Running && super::attention::main_agent(pane).is_some();
    panes.iter().map(Rc::as_ref).filter(|pane| pane.task == Some(task)).filter(is_agent).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_choice_follows_a_rename_and_viewing_moves_on_to_what_is_left() {
        let file = |path: &str, viewed| Change { path: path.to_owned(), viewed, ..Change::default() };
        let renamed = Change { from: Some("a".to_owned()), ..file("f", true) };
        let files = [file("b", true), file("c", false), file("e", false), renamed];
        let shown = |chosen| &*kept(&files, chosen).unwrap().path;
        assert_eq!([None, Some("b"), Some("a"), Some("d"), Some("z")].map(shown), ["c", "b", "f", "e", "f"]);
        assert_eq!(
            ["b", "c", "e"].map(|after| &*next_unviewed(&files, after).unwrap().path),
            ["c", "e", "c"]
        );
        assert_eq!(next_unviewed(&files[..2], "c"), None);
    }
}
