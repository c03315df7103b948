//! The palette's commands for the current task, and when each can act.

use overpane_shared::review::Condition;
use overpane_shared::workspace::Task;

use crate::model::review::condition::can_continue;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskCommand {
    Git(GitCommand),
    Base,
    Checkpoints,
    UndoTurn,
    Archive,
}

/// These are carried out in Changes, which shows how they went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitCommand {
    Commit,
    Update,
    Continue,
    Abort,
    Merge {
        squash: bool,
    },
    Push,
    PullRequest,
    /// Shows the changes of the turn with this number.
    ShowTurn(u32),
}

impl TaskCommand {
    pub fn suits(self, task: &Task) -> bool {
        match self {
            Self::Git(command) => command.suits(task),
            Self::Base => task.worktree,
            Self::Checkpoints => true,
            Self::UndoTurn => task.git.as_ref().is_none_or(|git| git.condition.underway().is_none()),
            Self::Archive => task.worktree,
        }
    }
}

impl GitCommand {
    pub fn suits(self, task: &Task) -> bool {
        let Some(git) = &task.git else { return false };
        let (is_settled, has_base) =
            (git.condition.underway().is_none(), task.base.is_some() && !git.base_is_gone);
        match self {
            Self::Commit => is_settled || git.condition == Condition::Merging,
            Self::Continue => can_continue(git.condition),
            Self::ShowTurn(_) => true,
            Self::Abort => !is_settled,
            Self::Update | Self::Merge { .. } => is_settled && has_base,
            Self::Push => git.condition == Condition::Clean,
            Self::PullRequest => git.condition == Condition::Clean && has_base,
        }
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::workspace::Standing;

    use super::super::commands::{Command, entries};
    use super::*;

    fn offered(task: &Task) -> Vec<&'static str> {
        let suits = |command| matches!(command, Command::OnTask(command) if command.suits(task));
        let labels = entries().filter(|entry| suits(entry.command)).map(|entry| entry.label);
        labels.filter_map(|label| label.split([' ', ':']).next()).collect()
    }

    #[test]
    fn a_task_is_offered_what_its_condition_allows() {
        let task = |condition, base_is_gone| Task {
            worktree: true,
            base: Some("main".to_owned()),
            git: Some(Standing { condition, base_is_gone, ..Standing::default() }),
            ..Task::default()
        };
        assert_eq!(offered(&Task::default()), ["Undo", "Checkpoints"]);
        assert_eq!(
            offered(&task(Condition::Rebasing, false)),
            ["Continue", "Abort", "Change", "Checkpoints", "Archive"]
        );
        assert_eq!(
            offered(&task(Condition::Clean, true)),
            ["Commit", "Change", "Push", "Undo", "Checkpoints", "Archive"]
        );
    }
}
