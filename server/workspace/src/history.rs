//! What has happened in a task.

use overpane_shared::workspace::{Entry, TaskDetails, TaskId};

use super::{Error, Workspace};

impl Workspace {
    /// Of an archived task too.
    pub async fn task_details(&self, name: &str) -> Result<TaskDetails, Error> {
        let id = self.state().find_task(name)?.id;
        self.measure(id).await;
        let mut history = self.store.history(id).await?;
        let task = {
            let state = self.state();
            state.task(state.find_task(name)?)
        };
        if task.archived_at.is_none() {
            history.extend(self.prompts_and_answers(id).await?);
        }
        history.sort_by(|first, second| first.at.cmp(&second.at));
        // A task that was archived and brought back has its copies too.
        history.dedup();
        Ok(TaskDetails { task, history })
    }

    /// The prompts and answers of a task's panes. They go with a pane, so an archived task has a copy.
    pub(super) async fn prompts_and_answers(&self, task: TaskId) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        for pane in self.panes.in_task(task) {
            let name = pane.name;
            for turn in self.store.turns(pane.id, String::new()).await? {
                let ended = turn.ended_at.unwrap_or_else(|| turn.began_at.clone());
                entries.extend(turn.prompt.map(|text| Entry {
                    at: turn.began_at,
                    by: format!("to {name}"),
                    text,
                }));
                entries.extend(turn.answer.map(|text| Entry { at: ended, by: name.clone(), text }));
            }
        }
        Ok(entries)
    }
}
