//! The ways back from a removal, and how they are put to a person.

use overpane_shared::checkpoints::{Cause, Checkpoint, DAYS_KEPT, Restored, Undone};
use overpane_shared::review::counted;
use overpane_shared::workspace::{Losses, Task, TaskId};

use super::decisions::words::plainly;

/// What the Undo of a toast does. `task_id` is the task's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Undo {
    /// Puts back what each of these removed, the last one first.
    Restore {
        task_id: TaskId,
        checkpoints: Vec<u32>,
    },
    Unarchive {
        task_id: TaskId,
    },
}

/// The word that something was done, and the way back from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Done {
    pub text: String,
    pub undo: Option<Undo>,
}

impl Done {
    /// With no checkpoint there is nothing to undo.
    pub fn kept(text: String, task_id: TaskId, checkpoints: impl IntoIterator<Item = u32>) -> Self {
        let checkpoints = Vec::from_iter(checkpoints);
        Self { text, undo: (!checkpoints.is_empty()).then_some(Undo::Restore { task_id, checkpoints }) }
    }

    pub fn archived(task: &Task) -> Self {
        let undo = task.kept_until.as_ref().map(|_| Undo::Unarchive { task_id: task.id });
        Self { text: format!("Archived {}.", task.name), undo }
    }

    /// Reports one restore, or several in a row.
    pub fn restored(task_id: TaskId, all: &[Restored]) -> Self {
        let files: Vec<String> = all.iter().flat_map(|each| each.files.clone()).collect();
        let left_out: Vec<String> = all.iter().flat_map(|each| each.left_out.clone()).collect();
        let mut text = match &files[..] {
            [] => "Restored. No file had to change.".to_owned(),
            files => format!("Restored {}.", named(files)),
        };
        if !left_out.is_empty() {
            text += &format!(" Left out: {}.", named(&left_out));
        }
        Self::kept(text, task_id, all.iter().filter_map(|each| each.checkpoint))
    }

    /// A clash is an error that names the files.
    pub fn undone(task_id: TaskId, outcome: &Undone) -> Result<Self, String> {
        match outcome {
            Undone::Undone { turn, files, checkpoint, caveats } => {
                let said = [&[format!("Undid turn {turn} in {}.", named(files))], &caveats[..]].concat();
                Ok(Self::kept(said.join(" "), task_id, [*checkpoint]))
            }
            Undone::Conflict { turn, files } => {
                let files = plainly(&files.join(", "));
                Err(format!("later changes to {files} clash with turn {turn}, so nothing was changed"))
            }
        }
    }
}

/// Such as `a, b, c and 4 more`.
pub fn named(paths: &[String]) -> String {
    plainly(&match paths.split_at_checked(3) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => paths.join(", "),
    })
}

/// What every question before a removal ends with.
pub fn assurance() -> String {
    format!("What goes is kept for {DAYS_KEPT} days, in the task's Checkpoints.")
}

/// The files that a checkpoint's summary only counts.
pub fn removed(checkpoint: &Checkpoint) -> Option<String> {
    let more = match checkpoint.more_paths {
        0 => String::new(),
        more => format!(" and {}", counted(more as usize, "other")),
    };
    (checkpoint.paths.len() > 1).then(|| plainly(&checkpoint.paths.join(", ")) + &more)
}

pub fn can_put_back(checkpoint: &Checkpoint) -> bool {
    checkpoint.cause == Cause::Note || checkpoint.cause.is_removal() && !checkpoint.paths.is_empty()
}

/// Whether it holds the whole folder as it was at one moment.
pub fn can_restore_all(checkpoint: &Checkpoint) -> bool {
    !matches!(checkpoint.cause, Cause::Note | Cause::Staged)
}

/// Whether the archive dialog may say that all is committed and merged.
pub fn is_all_merged(losses: &Losses) -> bool {
    [&losses.uncommitted, &losses.unmerged, &losses.lost, &losses.warnings].iter().all(|list| list.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(names: &str) -> Vec<String> {
        names.split_whitespace().map(str::to_owned).collect()
    }

    #[test]
    fn a_restore_names_its_files_and_can_be_undone_if_it_changed_any() {
        let first = Restored { files: paths("a b c d"), checkpoint: Some(7), left_out: paths("big") };
        let second = Restored { files: paths("e"), checkpoint: Some(8), left_out: vec![] };
        let done = Done::restored(TaskId(1), &[first, second]);
        assert_eq!(done.text, "Restored a, b, c and 2 more. Left out: big.");
        assert_eq!(done.undo, Some(Undo::Restore { task_id: TaskId(1), checkpoints: vec![7, 8] }));
        assert_eq!(Done::restored(TaskId(1), &[Restored::default()]).undo, None);
    }

    #[test]
    fn a_clash_names_every_file() {
        let why =
            Done::undone(TaskId(1), &Undone::Conflict { turn: 2, files: paths("a b c d e") }).unwrap_err();
        assert!(why.contains("a, b, c, d, e clash with turn 2"), "{why}");
    }

    #[test]
    fn an_archive_that_kept_nothing_offers_no_undo() {
        assert_eq!(Done::archived(&Task::default()).undo, None);
        let kept = Task { id: TaskId(3), kept_until: Some("later".into()), ..Task::default() };
        assert_eq!(Done::archived(&kept).undo, Some(Undo::Unarchive { task_id: TaskId(3) }));
    }

    #[test]
    fn a_checkpoint_offers_only_what_it_holds() {
        let offers = |cause, names| {
            let checkpoint = Checkpoint { cause, paths: paths(names), ..Checkpoint::default() };
            (can_put_back(&checkpoint), can_restore_all(&checkpoint))
        };
        assert_eq!(offers(Cause::TurnEnd, ""), (false, true));
        assert_eq!(offers(Cause::Delete, "a"), (true, true));
        assert_eq!(offers(Cause::Note, "Ideas"), (true, false));
    }
}
