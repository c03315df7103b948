//! Everything that can happen to the page.

use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::search::Search;
use web_sys::{File, PointerEvent};

use super::{CardMsg, ComposeMsg, RecoveryMsg};
use crate::connection::{Update, api};
use crate::model::attention::turns::TurnSearch;
use crate::model::desk::commands::{Command, PaneCommand, Topic};
use crate::model::desk::drag::DragHandle;
use crate::model::desk::layout::Place;
use crate::model::desk::settings::Settings;
use crate::terminal::{self, Report};
use crate::views::dialogs::Dialog;
use crate::views::task_panel::TaskPanelMsg;

pub enum Msg {
    Connection(Update),
    /// The notices that were held back are due.
    HeldNotices,
    /// The views that load later are there, or have failed to come.
    Loaded,
    Terminals(Report),
    /// Runs a command, on the focused pane if it needs one.
    Run(Command),
    RunOn(PaneId, PaneCommand),
    Shortcut(Command),
    /// The person has agreed to lose what the pane, as it was then, would lose.
    Confirmed(Box<Pane>, PaneCommand),
    Show(PaneId),
    /// Shows a pane's conversation at the entry with this id.
    Seek(PaneId, u64),
    /// A notification was clicked that leads to this path.
    Link(String),
    /// The person has used the browser's Back or Forward.
    HistoryMoved,
    Open(Dialog),
    CloseDialog,
    SignInAnswered,
    Launched(Box<Pane>, Place),
    Failed(String),
    Dismiss(u32),
    Retry,
    Search(Option<Search>),
    StepMatch(terminal::Command),
    Grab(DragHandle, PointerEvent),
    Pointer(PointerEvent),
    /// Moves the divider with this index by a part of both its halves.
    Nudge(usize, f64),
    Choose(Settings),
    /// The system's theme, the screen's shape or the settings in another tab have changed.
    EnvironmentChanged,
    /// The part of the page that is visible has changed.
    ViewportChanged,
    Saved(Result<(), api::Error>),
    /// Previews a pane beside the top of its row. None says that the pointer or the focus has left the row.
    Preview(PaneId, Option<i32>),
    /// Shows the app on a pane's port beside the terminals, or with None closes it.
    ShowApp(Option<crate::model::desk::apps::ShownApp>),
    WidenApp(bool),
    Details(Option<(PaneId, Topic)>),
    Jump(Option<TurnSearch>),
    /// It is time to note what the person has on screen.
    Look,
    /// Something has happened on the card of the decision with this id.
    Card(String, CardMsg),
    SweepCards,
    ClearCards,
    Compose(PaneId, ComposeMsg),
    /// The keyboard has entered a pane's card or compose box.
    Docked(PaneId),
    ToTerminal,
    /// Follows the colleague with this name, or with None stops following.
    Follow(Option<String>),
    Touch(TouchMsg),
    TaskPanel(TaskPanelMsg),
    Recovery(RecoveryMsg),
    Notify(bool),
    Permitted(Result<(), &'static str>),
}

/// The controls that only a narrow screen or a touch screen has.
pub enum TouchMsg {
    Panes,
    Inbox,
    /// Goes to whichever of those two the pane was opened from.
    Back,
    /// Opens the compose box, and attaches these files.
    Write(PaneId, Vec<File>),
}
