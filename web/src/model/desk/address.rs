//! What is on screen, as the page's address names it.

use super::Desk;
use super::work::{TaskPanel, Tool};
use overpane_shared::people::Right;

/// A narrow screen's list of panes.
pub const PANES: &str = "/panes";

const TOOLS: [(Tool, &str); 3] = [(Tool::Changes, "changes"), (Tool::Files, "files"), (Tool::Task, "about")];

impl Desk {
    pub fn path(&self) -> String {
        let tool = |task_panel: &TaskPanel| {
            TOOLS.iter().find(|(tool, _)| *tool == task_panel.tool).map_or("", |(_, name)| name)
        };
        match (&self.task_panel, self.layout.focus()) {
            _ if self.inbox => "/inbox".to_owned(),
            (Some(task_panel), _) => format!("/task/{}/{}", task_panel.task, tool(task_panel)),
            (None, Some(pane)) if self.replay == Some(pane) => format!("/pane/{pane}/replay"),
            (None, Some(pane)) => format!("/pane/{pane}"),
            (None, None) => "/".to_owned(),
        }
    }

    /// Shows what an address names.
    pub fn visit(&mut self, path: &str) {
        let (wide, parts) =
            (self.task_panel.take().is_some_and(|task_panel| task_panel.wide), path.split('/').skip(1));
        (self.inbox, self.replay) = (false, None);
        match parts.collect::<Vec<_>>()[..] {
            ["inbox"] => self.inbox = true,
            ["task", task, name] => {
                let tool = TOOLS.iter().find(|(_, each)| *each == name).map(|(tool, _)| *tool);
                let is_open = |task: &u32| self.projects.is_none() || self.task(*task).is_some();
                let task = task.parse().ok().filter(|task| is_open(task) && self.you.may(Right::Operate));
                self.task_panel = task.zip(tool).map(|(task, tool)| TaskPanel { task, tool, wide });
                if self.task_panel.is_none() {
                    self.fail(NO_TASK.to_owned());
                }
            }
            ["pane", wanted, ref rest @ ..] => {
                let by_id = wanted.parse().ok().and_then(|id| self.pane(id));
                match by_id.or_else(|| self.panes.iter().find(|pane| pane.name == wanted)).map(|pane| pane.id)
                {
                    Some(pane) => {
                        self.layout.show(pane);
                        self.replay = (rest == ["replay"] && self.you.may(Right::View)).then_some(pane);
                    }
                    None => self.fail(format!("There is no pane {wanted}. It may have been closed.")),
                }
            }
            _ => self.inbox = self.narrow,
        }
    }
}

pub(super) const NO_TASK: &str = "That task is not open to you here. It may have been archived.";

#[cfg(test)]
mod tests {
    use super::super::tests::{desk, pane};

    #[test]
    fn every_view_is_found_again_by_its_address() {
        let mut desk = desk(vec![pane(1, "one"), pane(2, "two")]);
        for path in
            ["/task/7/changes", "/pane/p1/replay", "/inbox", "/task/7/about", "/pane/p2", "/task/3/files"]
        {
            desk.visit(path);
            assert_eq!(desk.path(), path);
        }
        assert!(desk.toasts.shown().is_empty());
        desk.visit("/task/x/files");
        assert_eq!((&*desk.path(), desk.toasts.shown().len()), ("/pane/p2", 1));
    }
}
