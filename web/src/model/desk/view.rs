//! What is on screen, and the ways from one view to another. Each view's address is in [`super::route`].

use overpane_shared::pane::PaneId;

use super::work::TaskPanel;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    /// The panes of the current tab.
    #[default]
    Terminals,
    /// The recordings of the focused pane.
    Replay(PaneId),
    /// A task's panel, with the terminals beside it if they fit.
    Task(TaskPanel),
    /// The inbox, with the task panel that comes back when it closes.
    Inbox(Option<TaskPanel>),
    /// A narrow screen's list of panes, which lies over the inbox.
    PaneList(Option<TaskPanel>),
}

impl View {
    /// Whether the inbox is on the stage, even if the list of panes lies over it.
    pub fn is_inbox(self) -> bool {
        matches!(self, Self::Inbox(_) | Self::PaneList(_))
    }

    pub fn is_pane_list(self) -> bool {
        matches!(self, Self::PaneList(_))
    }

    pub fn is_replay(self) -> bool {
        matches!(self, Self::Replay(_))
    }

    /// Whether the stage is the terminals', though a wide task panel may leave it no room.
    pub fn has_terminals(self) -> bool {
        match self {
            Self::Terminals | Self::Task(_) => true,
            Self::Replay(_) | Self::Inbox(_) | Self::PaneList(_) => false,
        }
    }

    /// The task panel that is open, even if the inbox hides it.
    pub fn task_panel(self) -> Option<TaskPanel> {
        match self {
            Self::Task(panel) => Some(panel),
            Self::Inbox(panel) | Self::PaneList(panel) => panel,
            Self::Terminals | Self::Replay(_) => None,
        }
    }

    /// The same view on a screen that has a sidebar in place of the list of panes.
    pub fn without_pane_list(self) -> Self {
        if let Self::PaneList(panel) = self { Self::Inbox(panel) } else { self }
    }

    /// Opens, changes or closes the task panel. An open inbox stays over it.
    pub fn set_task_panel(&mut self, panel: Option<TaskPanel>) {
        *self = match (*self, panel) {
            (Self::Inbox(_), _) => Self::Inbox(panel),
            (Self::PaneList(_), _) => Self::PaneList(panel),
            (_, Some(panel)) => Self::Task(panel),
            (Self::Task(_), None) => Self::Terminals,
            (other, None) => other,
        };
    }

    pub fn open_inbox(&mut self) {
        *self = Self::Inbox(self.task_panel());
    }

    pub fn open_pane_list(&mut self) {
        *self = Self::PaneList(self.task_panel());
    }

    pub fn close_inbox(&mut self) {
        if self.is_inbox() {
            self.show_terminals();
        }
    }

    /// From the list of panes this leads to the inbox under it.
    pub fn toggle_inbox(&mut self) {
        if matches!(self, Self::Inbox(_)) { self.close_inbox() } else { self.open_inbox() }
    }

    pub fn close_replay(&mut self) {
        if self.is_replay() {
            self.show_terminals();
        }
    }

    /// Gives the stage back to the terminals. The task panel stays open.
    pub fn show_terminals(&mut self) {
        *self = self.task_panel().map_or(Self::Terminals, Self::Task);
    }
}

#[cfg(test)]
mod tests {
    use super::super::work::Tool;
    use super::*;
    use overpane_shared::workspace::TaskId;

    const FILES: TaskPanel = TaskPanel { task: TaskId(1), tool: Tool::Files, wide: true };

    #[test]
    fn the_inbox_gives_back_a_task_panel_but_not_a_replay() {
        for (mut view, after) in
            [(View::Task(FILES), View::Task(FILES)), (View::Replay(PaneId(1)), View::Terminals)]
        {
            view.toggle_inbox();
            assert!(view.is_inbox() && !view.has_terminals());
            view.toggle_inbox();
            assert_eq!(view, after);
        }
    }

    #[test]
    fn closing_the_task_panel_leaves_other_views_on_screen() {
        let views = [View::Task(FILES), View::PaneList(Some(FILES)), View::Replay(PaneId(1))];
        let closed = views.map(|mut view| {
            view.set_task_panel(None);
            view
        });
        assert_eq!(closed, [View::Terminals, View::PaneList(None), View::Replay(PaneId(1))]);
    }
}
