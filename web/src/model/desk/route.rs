//! Every address of the page, printed and parsed.

use std::rc::Rc;

use overpane_shared::pane::{Pane, PaneId};

use super::faces::Face;
use super::view::View;
use super::work::{TaskPanel, Tool};

pub(super) const NO_TASK: &str = "That task is not open to you here. It may have been archived.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// The address leaves out a task panel's width, and a task panel that the inbox hides.
    View(View),
    /// The terminals, with the focus on this pane.
    Pane(PaneId),
    /// The same, for a pane that shows another face than it would on this screen.
    Face(PaneId, Face),
    /// The dialog of tokens and cost.
    Spending,
    /// The Activity dialog's usage figures.
    Activity,
    /// The Activity dialog's timeline.
    Timeline,
    /// The wall, which is a page of its own.
    Wall,
}

impl Route {
    pub const HOME: Self = Self::View(View::Terminals);

    /// The path below the server's root.
    pub fn path(self) -> String {
        match self {
            Self::View(View::Terminals) => "/".to_owned(),
            Self::View(View::Replay(pane)) => format!("/pane/{pane}/replay"),
            Self::View(View::Task(panel)) => format!("/task/{}/{}", panel.task, tool_name(panel.tool)),
            Self::View(View::Inbox(_)) => "/inbox".to_owned(),
            Self::View(View::PaneList(_)) => "/panes".to_owned(),
            Self::Pane(pane) => format!("/pane/{pane}"),
            Self::Face(pane, Face::Conversation) => format!("/pane/{pane}/conversation"),
            Self::Face(pane, Face::Terminal) => format!("/pane/{pane}/terminal"),
            Self::Spending => "/usage".to_owned(),
            Self::Activity => "/activity".to_owned(),
            Self::Timeline => "/timeline".to_owned(),
            Self::Wall => "/wall".to_owned(),
        }
    }

    /// The address for a link, which is relative to the document's base.
    pub fn href(self) -> String {
        self.path().split_off(1)
    }

    /// A pane may be given by its id or its name. An unknown path leads home, and an error is for the person.
    pub fn parse(path: &str, panes: &[Rc<Pane>]) -> Result<Self, String> {
        Ok(match path.split('/').skip(1).collect::<Vec<_>>()[..] {
            ["pane", pane, "replay"] => Self::View(View::Replay(find_pane(pane, panes)?)),
            ["pane", pane, "conversation"] => Self::Face(find_pane(pane, panes)?, Face::Conversation),
            ["pane", pane, "terminal"] => Self::Face(find_pane(pane, panes)?, Face::Terminal),
            ["pane", pane, ..] => Self::Pane(find_pane(pane, panes)?),
            ["task", task, tool] => {
                let tool = Tool::ALL.into_iter().find(|each| tool_name(*each) == tool);
                let (task, tool) = task.parse().ok().zip(tool).ok_or(NO_TASK)?;
                Self::View(View::Task(TaskPanel { task, tool, wide: false }))
            }
            ["inbox"] => Self::View(View::Inbox(None)),
            ["panes"] => Self::View(View::PaneList(None)),
            ["usage"] => Self::Spending,
            ["activity"] => Self::Activity,
            ["timeline"] => Self::Timeline,
            ["wall"] => Self::Wall,
            _ => Self::HOME,
        })
    }
}

fn tool_name(tool: Tool) -> &'static str {
    match tool {
        Tool::Changes => "changes",
        Tool::Files => "files",
        Tool::Task => "about",
    }
}

fn find_pane(wanted: &str, panes: &[Rc<Pane>]) -> Result<PaneId, String> {
    let by_id = wanted.parse().ok().and_then(|id: PaneId| panes.iter().find(|pane| pane.id == id));
    let found = by_id.or_else(|| panes.iter().find(|pane| pane.name == wanted));
    found.map(|pane| pane.id).ok_or_else(|| format!("There is no pane {wanted}. It may have been closed."))
}

#[cfg(test)]
mod tests {
    use super::super::tests::pane;
    use super::*;
    use overpane_shared::workspace::TaskId;

    #[test]
    fn every_address_is_printed_and_parsed_back() {
        let task = |tool| Route::View(View::Task(TaskPanel { task: TaskId(7), tool, wide: false }));
        let panes = [Rc::new(pane(1, "api"))];
        for (route, path) in [
            (Route::HOME, "/"),
            (Route::Pane(PaneId(1)), "/pane/p1"),
            (Route::View(View::Replay(PaneId(1))), "/pane/p1/replay"),
            (task(Tool::Changes), "/task/7/changes"),
            (task(Tool::Files), "/task/7/files"),
            (task(Tool::Task), "/task/7/about"),
            (Route::View(View::Inbox(None)), "/inbox"),
            (Route::View(View::PaneList(None)), "/panes"),
            (Route::Spending, "/usage"),
            (Route::Activity, "/activity"),
            (Route::Timeline, "/timeline"),
            (Route::Wall, "/wall"),
        ] {
            assert_eq!((route.path().as_str(), Route::parse(path, &panes)), (path, Ok(route)));
        }
    }

    #[test]
    fn an_id_comes_before_a_name_and_what_is_missing_is_said() {
        let panes = [pane(1, "p2"), pane(2, "api")].map(Rc::new);
        let parse = |path| Route::parse(path, &panes);
        assert_eq!([parse("/pane/p2"), parse("/pane/api")], [const { Ok(Route::Pane(PaneId(2))) }; 2]);
        assert!(parse("/pane/p9").unwrap_err().contains("no pane p9"));
        assert_eq!(parse("/task/7/other"), Err(NO_TASK.to_owned()));
        assert_eq!(parse("/elsewhere"), Ok(Route::HOME));
    }
}
