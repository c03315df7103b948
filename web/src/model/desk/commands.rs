//! The one table of commands, behind the shortcuts, the palette, the menus and the shortcut sheet.

use overpane_shared::agent::AgentState;
use overpane_shared::pane::{Pane, Status};
use overpane_shared::people::Right;

use super::faces::Face;
use super::task_commands::{GitCommand, TaskCommand};
use super::tree::{Axis, Side};
use super::work::Tool;
use crate::model::attention::main_agent;
use crate::model::people::Section;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Palette,
    NewPane,
    NewTask,
    AddProject,
    /// Opens a tool of the current task, or closes it if it is open.
    Tool(Tool),
    OnTask(TaskCommand),
    Unarchive,
    Inbox,
    NextWaiting,
    Answer,
    ResumeAll,
    Tile,
    TurnTab(isize),
    ToggleSidebar,
    /// Takes the keyboard out of a terminal, round the page and back.
    NextPart,
    FullScreen,
    Settings,
    PastConversations,
    Spending,
    Activity,
    Timeline,
    Alerts,
    Hosts,
    Wall,
    Shortcuts,
    Diagnostics,
    People(Section),
    OnPane(PaneCommand),
}

/// These act on the focused pane, or on the one whose menu or button was used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PaneCommand {
    Split(Side),
    Focus(Side),
    Grow(Option<Axis>, i16),
    Zoom,
    ToNewTab,
    Hide,
    HideTab,
    Rename,
    Resume,
    Restart,
    End,
    Close,
    Face(Face),
    Compose,
    Interrupt,
    HandOver,
    /// Follows a program with no manifest as an agent, or no longer.
    Mark(bool),
    Budget,
    TakeOver,
    Fit,
    Audience,
    Details(Topic),
    Record {
        keys: bool,
    },
    StopRecording,
    Replay,
    Find,
    Terminal(TerminalCommand),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TerminalCommand {
    Copy,
    Paste,
    SelectAll,
    ScrollToTop,
    ScrollToBottom,
    SendCtrl(char),
    /// Downward, to newer text. A search starts at the newest match.
    NextMatch,
    PreviousMatch,
}

/// A part of the agent details.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Now,
    Turns,
    Why,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keys {
    None,
    /// With Ctrl+Shift, or Cmd+Shift on a Mac. The page takes it before any terminal.
    Page(&'static str),
    /// The terminal takes these itself. They are written for a PC, then for a Mac.
    Terminal(&'static str, &'static str),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Entry {
    pub command: Command,
    pub label: &'static str,
    pub keys: Keys,
}

const fn page(command: Command, label: &'static str, keys: Keys) -> Entry {
    Entry { command, label, keys }
}

const fn pane(command: PaneCommand, label: &'static str, keys: Keys) -> Entry {
    page(Command::OnPane(command), label, keys)
}

const fn task(command: TaskCommand, label: &'static str) -> Entry {
    page(Command::OnTask(command), label, Keys::None)
}

const fn git(command: GitCommand, label: &'static str) -> Entry {
    task(TaskCommand::Git(command), label)
}

const fn terminal(command: TerminalCommand, label: &'static str, keys: Keys) -> Entry {
    pane(PaneCommand::Terminal(command), label, keys)
}

const fn everywhere(keys: &'static str) -> Keys {
    Keys::Terminal(keys, keys)
}

pub const GROUPS: [(&str, &[Entry]); 6] = [
    (
        "Agents",
        &[
            page(Command::NextWaiting, "Go to the next that waits", Keys::Page("A")),
            page(Command::Inbox, "Inbox", Keys::Page("M")),
            page(Command::Answer, "Answer a decision", Keys::Page("Space")),
            pane(PaneCommand::Compose, "Write a prompt", Keys::Page("Enter")),
            pane(PaneCommand::Interrupt, "Interrupt the agent", Keys::None),
            pane(PaneCommand::Face(Face::Conversation), "Read the conversation", Keys::None),
            pane(PaneCommand::Face(Face::Terminal), "Show the terminal", Keys::None),
            pane(PaneCommand::HandOver, "Hand over to another agent", Keys::None),
            pane(PaneCommand::Mark(true), "Treat this program as an agent", Keys::None),
            pane(PaneCommand::Mark(false), "Stop treating it as an agent", Keys::None),
            pane(PaneCommand::Budget, "Budget, and keep going", Keys::None),
            page(Command::PastConversations, "Past conversations", Keys::None),
            page(Command::Spending, "Tokens and cost: usage", Keys::None),
            pane(PaneCommand::Audience, "Assign, follow or mute", Keys::None),
            pane(PaneCommand::Details(Topic::Now), "Agent details", Keys::None),
            pane(PaneCommand::Details(Topic::Turns), "Prompts and answers", Keys::None),
            pane(PaneCommand::Details(Topic::Why), "Why this state?", Keys::None),
        ],
    ),
    (
        "Panes",
        &[
            page(Command::NewPane, "New pane", Keys::Page("O")),
            pane(PaneCommand::Split(Side::Right), "Split right", Keys::Page("D")),
            pane(PaneCommand::Split(Side::Below), "Split down", Keys::Page("S")),
            pane(PaneCommand::TakeOver, "Take over", Keys::None),
            pane(PaneCommand::Fit, "Fit to this screen", Keys::None),
            pane(PaneCommand::Rename, "Rename pane", Keys::None),
            pane(PaneCommand::Replay, "Replay", Keys::None),
            pane(PaneCommand::Record { keys: false }, "Start recording", Keys::None),
            pane(PaneCommand::Record { keys: true }, "Start recording, with keys", Keys::None),
            pane(PaneCommand::StopRecording, "Stop recording", Keys::None),
            pane(PaneCommand::Hide, "Hide pane", Keys::Page("X")),
            pane(PaneCommand::Resume, "Resume pane", Keys::None),
            page(Command::ResumeAll, "Resume all", Keys::None),
            pane(PaneCommand::Restart, "Restart pane", Keys::None),
            pane(PaneCommand::End, "End program", Keys::None),
            pane(PaneCommand::Close, "Close pane", Keys::None),
        ],
    ),
    (
        "Tasks",
        &[
            page(Command::NewTask, "New task", Keys::None),
            page(Command::Tool(Tool::Changes), "Review the changes: the diff", Keys::None),
            page(Command::Tool(Tool::Files), "Browse the files", Keys::None),
            page(Command::Tool(Tool::Task), "This task: scripts, history, archive", Keys::None),
            git(GitCommand::Commit, "Commit"),
            git(GitCommand::Update, "Update from base"),
            git(GitCommand::Continue, "Continue the merge or rebase"),
            git(GitCommand::Abort, "Abort the merge or rebase"),
            task(TaskCommand::Base, "Change the base"),
            git(GitCommand::Merge { squash: false }, "Merge into the base"),
            git(GitCommand::Merge { squash: true }, "Squash into the base"),
            git(GitCommand::Push, "Push the branch"),
            git(GitCommand::PullRequest, "Pull request"),
            task(TaskCommand::UndoTurn, "Undo the last turn"),
            task(TaskCommand::Checkpoints, "Checkpoints: restore files"),
            task(TaskCommand::Archive, "Archive this task"),
            page(Command::Unarchive, "Unarchive a task", Keys::None),
            page(Command::AddProject, "Add a project", Keys::None),
        ],
    ),
    (
        "Page",
        &[
            page(Command::Palette, "Search or run", Keys::Page("K")),
            page(Command::NextPart, "Leave the terminal, and move on", Keys::Page("F6")),
            page(Command::ToggleSidebar, "Show or hide the sidebar", Keys::Page("B")),
            page(Command::FullScreen, "Full screen", Keys::None),
            page(Command::Activity, "Activity: CPU, memory, ports", Keys::None),
            page(Command::Timeline, "Timeline: time at work and waiting", Keys::None),
            page(Command::Settings, "Settings", Keys::None),
            page(Command::People(Section::Devices), "Devices: sign in another, or sign out", Keys::None),
            page(Command::People(Section::Phone), "Use it on a phone or a tablet", Keys::None),
            page(Command::People(Section::People), "People", Keys::None),
            page(Command::People(Section::Invite), "Invite a person, or make a token", Keys::None),
            page(Command::People(Section::Activity), "Who did what", Keys::None),
            page(Command::Alerts, "Alerts: push, webhooks and mute", Keys::None),
            page(Command::Hosts, "Hosts: other machines", Keys::None),
            page(Command::Wall, "Open the wall", Keys::None),
            page(Command::Shortcuts, "Keyboard shortcuts", Keys::None),
            page(Command::Diagnostics, "Diagnostics", Keys::None),
        ],
    ),
    (
        "Layout",
        &[
            pane(PaneCommand::Focus(Side::Left), "Focus left", Keys::Page("←")),
            pane(PaneCommand::Focus(Side::Right), "Focus right", Keys::Page("→")),
            pane(PaneCommand::Focus(Side::Above), "Focus up", Keys::Page("↑")),
            pane(PaneCommand::Focus(Side::Below), "Focus down", Keys::Page("↓")),
            page(Command::TurnTab(-1), "Previous tab", Keys::Page("H")),
            page(Command::TurnTab(1), "Next tab", Keys::Page("L")),
            pane(PaneCommand::Zoom, "Zoom in or out", Keys::Page("Z")),
            pane(PaneCommand::Grow(None, 1), "Grow pane", Keys::Page("G")),
            pane(PaneCommand::Grow(None, -1), "Shrink pane", Keys::Page("Y")),
            pane(PaneCommand::Grow(Some(Axis::Across), 2), "Make wider", Keys::None),
            pane(PaneCommand::Grow(Some(Axis::Across), -2), "Make narrower", Keys::None),
            pane(PaneCommand::Grow(Some(Axis::Down), 2), "Make taller", Keys::None),
            pane(PaneCommand::Grow(Some(Axis::Down), -2), "Make shorter", Keys::None),
            pane(PaneCommand::ToNewTab, "Move to a new tab", Keys::None),
            pane(PaneCommand::HideTab, "Hide tab", Keys::None),
            page(Command::Tile, "Tile all panes in one tab", Keys::None),
        ],
    ),
    (
        "Terminal",
        &[
            pane(PaneCommand::Find, "Find in history", Keys::Page("F")),
            terminal(TerminalCommand::Copy, "Copy", Keys::Terminal("Ctrl+Shift+C", "Cmd+C")),
            terminal(TerminalCommand::Paste, "Paste", Keys::Terminal("Ctrl+Shift+V", "Cmd+V")),
            terminal(TerminalCommand::SelectAll, "Select all", Keys::None),
            terminal(TerminalCommand::ScrollToTop, "Scroll to the top", everywhere("Shift+Home")),
            terminal(TerminalCommand::ScrollToBottom, "Scroll to the bottom", everywhere("Shift+End")),
            terminal(TerminalCommand::SendCtrl('w'), "Send Ctrl-W", everywhere("Ctrl+Alt+W")),
            terminal(TerminalCommand::SendCtrl('t'), "Send Ctrl-T", everywhere("Ctrl+Alt+T")),
            terminal(TerminalCommand::SendCtrl('n'), "Send Ctrl-N", everywhere("Ctrl+Alt+N")),
        ],
    ),
];

/// What a terminal does that is no command, for the shortcut sheet: what, on a PC, on a Mac.
pub const GESTURES: [(&str, Keys); 5] = [
    ("Scroll a page up", everywhere("Shift+PageUp")),
    ("Scroll a page down", everywhere("Shift+PageDown")),
    ("Select a block", Keys::Terminal("Alt+drag", "Option+drag")),
    ("Select when the program has the mouse", everywhere("Shift+drag")),
    ("Open a link", Keys::Terminal("Ctrl+click", "Cmd+click")),
];

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    GROUPS.iter().flat_map(|(_, entries)| *entries)
}

impl Keys {
    pub fn written(self, mac: bool) -> Option<String> {
        match self {
            Self::None => None,
            Self::Page(key) => Some(format!("{}+Shift+{key}", if mac { "Cmd" } else { "Ctrl" })),
            Self::Terminal(on_pc, on_mac) => Some(if mac { on_mac } else { on_pc }.to_owned()),
        }
    }
}

impl Command {
    pub fn label(self) -> &'static str {
        self.entry().map_or("", |entry| entry.label)
    }

    pub fn keys(self) -> Keys {
        self.entry().map_or(Keys::None, |entry| entry.keys)
    }

    /// The page offers a command only to those who have this.
    pub fn right(self) -> Right {
        match self {
            Self::NewPane | Self::PastConversations | Self::Answer | Self::ResumeAll => Right::Operate,
            Self::NewTask | Self::AddProject | Self::Tool(_) => Right::Operate,
            Self::OnTask(_) | Self::Unarchive => Right::Operate,
            Self::People(section) => section.right(),
            Self::Spending | Self::Activity | Self::Timeline => Right::ReadHistory,
            Self::Alerts => Right::Personal,
            Self::OnPane(command) => command.right(),
            _ => Right::ReadStatus,
        }
    }

    fn entry(self) -> Option<&'static Entry> {
        entries().find(|entry| entry.command == self)
    }

    /// The command for a key pressed with Ctrl+Shift, from the event's `key` and `code`.
    pub fn for_key(key: &str, code: &str) -> Option<Self> {
        let name = match key {
            "ArrowLeft" => "←",
            "ArrowRight" => "→",
            "ArrowUp" => "↑",
            "ArrowDown" => "↓",
            _ if code == "Space" => "Space",
            _ if key.is_ascii() => key,
            // A layout with no Latin letters goes by the key's place.
            _ => code.strip_prefix("Key")?,
        };
        let bound = |entry: &&Entry| matches!(entry.keys, Keys::Page(key) if key.eq_ignore_ascii_case(name));
        entries().find(bound).map(|entry| entry.command)
    }

    /// Whether a text box has its own use for this command's keys: selecting words, or redo.
    pub fn keys_edit_text(self) -> bool {
        matches!(self, Self::OnPane(PaneCommand::Focus(_) | PaneCommand::Zoom))
    }
}

impl PaneCommand {
    pub fn right(self) -> Right {
        match self {
            Self::Focus(_) | Self::Grow(..) | Self::Zoom | Self::ToNewTab | Self::Hide | Self::HideTab => {
                Right::ReadStatus
            }
            Self::Audience => Right::Personal,
            Self::Details(Topic::Now) => Right::ReadScreens,
            Self::Terminal(TerminalCommand::Paste | TerminalCommand::SendCtrl(_)) => Right::Operate,
            Self::Face(_) | Self::Details(_) | Self::Replay | Self::Find | Self::Terminal(_) => {
                Right::ReadHistory
            }
            _ => Right::Operate,
        }
    }

    /// Whether it makes sense only with the terminal on screen.
    pub fn needs_terminal(self) -> bool {
        matches!(
            self,
            Self::TakeOver | Self::Fit | Self::Find | Self::Details(Topic::Turns) | Self::Terminal(_)
        )
    }

    pub fn suits(self, pane: &Pane) -> bool {
        let running = pane.status == Status::Running && !pane.unreachable;
        match self {
            Self::Resume => !running && !pane.unreachable,
            Self::Record { .. } => running && !Self::StopRecording.suits(pane),
            Self::StopRecording => pane.recording.as_ref().is_some_and(|recording| recording.on),
            // A queue outlasts its agent.
            Self::Compose => main_agent(pane).is_some() || !pane.queue.prompts.is_empty(),
            Self::HandOver => pane.conversation_revision.is_some() || main_agent(pane).is_some(),
            Self::Mark(true) => running && main_agent(pane).is_none(),
            Self::Mark(false) => running && pane.agent.as_ref().is_some_and(|agent| agent.is_marked),
            Self::Budget => pane.agent.is_some() || pane.budget.is_set(),
            Self::Interrupt => main_agent(pane).is_some_and(|agent| agent.state == AgentState::Working),
            Self::Restart | Self::End | Self::TakeOver | Self::Fit => running,
            Self::Terminal(TerminalCommand::Paste | TerminalCommand::SendCtrl(_)) => running,
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_shortcut_is_bound_twice_or_kept_by_a_browser_or_the_terminal() {
        let mut taken = vec!["N", "T", "W", "Q", "P", "I", "J", "R", "U", "E", "C", "V"];
        for entry in entries() {
            if let Keys::Page(key) = entry.keys {
                assert!(!taken.contains(&key), "{entry:?}");
                taken.push(key);
            }
        }
    }

    #[test]
    fn a_shortcut_follows_the_letter_or_else_the_place() {
        assert_eq!(Command::for_key("K", "KeyV"), Some(Command::Palette));
        assert_eq!(Command::for_key("k", "KeyK"), Some(Command::Palette));
        assert_eq!(Command::for_key("Л", "KeyK"), Some(Command::Palette));
        assert_eq!(Command::for_key("T", "KeyK"), None);
        assert_eq!(Command::for_key(" ", "Space"), Some(Command::Answer));
        assert_eq!(Command::for_key("ArrowUp", ""), Some(Command::OnPane(PaneCommand::Focus(Side::Above))));
    }
}
