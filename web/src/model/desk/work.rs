//! The projects and their tasks, and the task panel on which one task's changes or files lie.

use std::rc::Rc;

use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::workspace::{Project, ProjectId, Started, Task, TaskId};

use super::Desk;
use super::layout::Place;
use super::tree::Side;
use super::view::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Changes,
    Files,
    /// The task's facts, scripts, rivals and history.
    Task,
}

impl Tool {
    pub const ALL: [Self; 3] = [Self::Changes, Self::Files, Self::Task];
}

/// A place in a task's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileLocation {
    pub path: String,
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskPanel {
    pub task: TaskId,
    pub tool: Tool,
    /// It takes the terminals' room too.
    pub wide: bool,
}

impl Desk {
    pub fn projects(&self) -> &[Project] {
        self.projects.as_deref().unwrap_or_default()
    }

    pub fn project(&self, id: ProjectId) -> Option<&Project> {
        self.projects().iter().find(|project| project.id == id)
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.projects().iter().flat_map(|project| &project.tasks)
    }

    pub fn task(&self, id: TaskId) -> Option<&Task> {
        self.tasks().find(|task| task.id == id)
    }

    pub fn task_of(&self, pane: &Pane) -> Option<&Task> {
        self.task(pane.task?)
    }

    /// Where a pane works: its project and task, or else its folder.
    pub fn place_of(&self, pane: &Pane) -> String {
        match self.task_of(pane).and_then(|task| Some((self.project(task.project)?, task))) {
            Some((project, task)) if task.worktree => format!("{} / {}", project.name, task.name),
            Some((project, _)) => project.name.clone(),
            None => super::words::short_path(&pane.folder, self.home_on(&pane.host)),
        }
    }

    /// Such as ` · in shop`. It is empty for a person who is not told where a pane is.
    pub fn place_after_a_dot(&self, pane: &Pane) -> String {
        Some(self.place_of(pane))
            .filter(|place| !place.is_empty())
            .map_or_else(String::new, |place| format!(" · in {place}"))
    }

    pub fn panes_of(&self, task: TaskId) -> impl Iterator<Item = &Pane> {
        self.panes.iter().map(Rc::as_ref).filter(move |pane| pane.task == Some(task))
    }

    /// The one on the task panel, or else the focused pane's.
    pub fn current_task(&self) -> Option<&Task> {
        self.task(self.view.task_panel().map(|panel| panel.task).or_else(|| self.focused()?.task)?)
    }

    /// Its task is archived. It is listed with that task's history, and no longer in the sidebar.
    pub fn is_archived(&self, pane: &Pane) -> bool {
        let is_gone = |task| self.projects.is_some() && self.task(task).is_none();
        pane.status != Status::Running && pane.task.is_some_and(is_gone)
    }

    /// Whether the task panel leaves the terminals no room.
    pub fn is_covered(&self) -> bool {
        self.view.task_panel().is_some_and(|panel| panel.wide || !self.fits_both())
    }

    /// Whether the terminals can lie beside the task panel.
    pub fn fits_both(&self) -> bool {
        !self.narrow && !self.cramped
    }

    pub fn set_projects(&mut self, projects: Vec<Project>) {
        let had: Vec<(ProjectId, TaskId)> = self.tasks().map(|task| (task.project, task.id)).collect();
        let is_first = self.projects.replace(projects).is_none();
        for (project, task) in had {
            if self.task(task).is_none() && self.project(project).is_some() {
                let panes: Vec<PaneId> = self.panes_of(task).map(|pane| pane.id).collect();
                panes.into_iter().for_each(|pane| self.layout.hide(pane));
            }
        }
        if self.view.task_panel().is_some_and(|panel| self.task(panel.task).is_none()) {
            self.view.set_task_panel(None);
            if is_first {
                self.fail(super::route::NO_TASK.to_owned());
            }
        }
    }

    pub fn open_task_panel(&mut self, task: TaskId, tool: Tool) {
        let wide = self.view.task_panel().is_some_and(|panel| panel.wide);
        self.view = View::Task(TaskPanel { task, tool, wide });
    }

    pub fn widen_task_panel(&mut self, wide: bool) {
        self.view.set_task_panel(self.view.task_panel().map(|panel| TaskPanel { wide, ..panel }));
    }

    /// Makes room for a pane that the person has just chosen, and takes the task panel along to its task.
    pub fn follow_with_task_panel(&mut self) {
        let task = self.focused().and_then(|pane| self.task_of(pane)).map(|task| task.id);
        let panel = self.view.task_panel().filter(|_| self.fits_both());
        self.view.set_task_panel(panel.zip(task).map(|(panel, task)| TaskPanel {
            task,
            wide: false,
            ..panel
        }));
    }

    /// Sees to it that a terminal beside the task panel is the task's own, an agent's if possible.
    pub fn show_a_pane_of(&mut self, task: TaskId) {
        let is_shown = self.arrange().panes.iter().any(|(id, _)| self.panes_of(task).any(|it| it.id == *id));
        let best = self.panes_of(task).min_by_key(|pane| pane.agent.is_none()).map(|pane| pane.id);
        if let Some(pane) = best.filter(|_| !is_shown) {
            self.layout.show(pane);
        }
    }

    /// Racers lie side by side in one tab. A lone task has its set-up below its agent.
    pub fn show_started(&mut self, started: Vec<Started>) {
        // One from a fork is to be read first.
        if let Some(task) = started.iter().map(|each| &each.task).find(|task| task.unconfirmed.is_some()) {
            return self.open_task_panel(task.id, Tool::Changes);
        }
        let is_race = started.len() > 1;
        let mut placed: Vec<PaneId> = Vec::new();
        for each in started {
            for pane in each.pane.into_iter().chain(each.setup.filter(|_| !is_race)) {
                let id = pane.id;
                self.add_if_new(pane);
                let place = placed.first().map_or(Place::NewTab, |first| Place::Beside(*first, Side::Below));
                self.layout.put(id, place);
                placed.push(id);
            }
        }
        if is_race {
            self.layout.gather(&placed);
        }
        if let Some(first) = placed.first() {
            self.layout.show(*first);
        }
        self.view.close_inbox();
        self.view.set_task_panel(None);
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::{desk, pane};
    use super::*;

    fn shop(tasks: &[u32]) -> Vec<Project> {
        let tasks = tasks
            .iter()
            .map(|&id| Task { id: TaskId(id), project: ProjectId(1), ..Task::default() })
            .collect();
        vec![Project { id: ProjectId(1), tasks, ..Project::default() }]
    }

    fn working() -> Desk {
        let within = |id, task| Pane { task: Some(task), status: Status::Exited, ..pane(id, "a") };
        let mut desk = desk(vec![pane(1, "loose"), within(2, TaskId(1)), within(3, TaskId(2))]);
        desk.set_projects(shop(&[1, 2]));
        desk
    }

    fn listed(desk: &Desk) -> Vec<u32> {
        desk.sections().iter().flat_map(|section| &section.panes).map(|pane| pane.id.0).collect()
    }

    #[test]
    fn an_archived_task_takes_its_panes_and_its_panel_out_of_sight() {
        let mut desk = working();
        desk.layout.show(PaneId(3));
        desk.open_task_panel(TaskId(2), Tool::Changes);
        desk.set_projects(shop(&[1]));
        assert_eq!((desk.view.task_panel(), desk.shown(), listed(&desk)), (None, vec![PaneId(1)], vec![1]));
    }

    #[test]
    fn one_who_is_told_of_no_projects_finds_every_pane_under_its_folder() {
        assert_eq!(listed(&Desk { projects: None, ..working() }), [1, 2, 3]);
    }

    #[test]
    fn the_task_panel_goes_along_to_a_chosen_panes_task_and_makes_room_for_it() {
        let mut desk = working();
        desk.view = View::Task(TaskPanel { task: TaskId(1), tool: Tool::Files, wide: true });
        assert_eq!(desk.shown(), []);
        desk.layout.show(PaneId(3));
        desk.follow_with_task_panel();
        assert_eq!(
            (desk.view.task_panel().map(|panel| panel.task), desk.shown()),
            (Some(TaskId(2)), vec![PaneId(3)])
        );
    }
}
