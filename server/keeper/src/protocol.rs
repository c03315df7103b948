//! What a server and a keeper say to each other: postcard, each message after its length in four
//! big-endian bytes.
//!
//! Keepers outlive upgrades, so this grows only by adding variants at the end of an enum. Nothing here or
//! in the shared types that it carries may be reordered, removed or given a field. Each side skips a message
//! that it cannot decode, and [`Greeting::version`] tells a server what a keeper will understand.

use std::collections::BTreeMap;
use std::path::PathBuf;

use overpane_shared::geometry::{CellPixels, Size};
use overpane_shared::palette::Palette;
use overpane_shared::screen::Frame;
use overpane_shared::search::{Found, History, HistoryRange, Locate, Located, Search};
use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 3;

/// The first version that answers [`Query::Locate`].
pub const LOCATES_SINCE: u32 = 3;

/// Above the text of the longest history at the widest size.
pub const MAX_MESSAGE: usize = 512 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Start {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
    pub size: Size,
    pub history_lines: u32,
    /// Where to save the rows. If rows are there already, the program starts below them.
    pub archive: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ToKeeper {
    Start(Start),
    /// Input that needs no answer unless it is refused, which [`FromKeeper::InputRefused`] tells.
    Input(Vec<u8>),
    Resize(Size),
    /// What to answer queries with from now on.
    Look {
        cell: CellPixels,
        palette: Palette,
    },
    /// The least time between frames; `None` for no frames but those that [`Query::Sync`] asks for.
    Pace {
        interval_ms: Option<u16>,
    },
    Ask {
        id: u64,
        query: Query,
    },
    /// Signals up to this number are stored and may be forgotten.
    Acknowledge(u64),
    /// Hangs up on the program, and kills it if it stays.
    Kill,
    /// Lets the keeper of an ended program go.
    Release,
    /// An event for the recording, if there is one.
    Note {
        code: String,
        text: String,
    },
    Agents(Agents),
}

/// How to tell an agent from other programs, since they measure text differently.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agents {
    pub programs: Vec<String>,
    pub packages: Vec<String>,
    /// The pane's own program is one, whatever its name.
    pub is_launched: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Query {
    /// Answered after a frame that brings the server's replica up to date.
    Sync,
    Input(Vec<u8>),
    History(HistoryRange),
    Search(Search),
    /// History and screen as text.
    Transcript,
    /// The process group that holds the terminal at this moment. No server asks, but it holds its number.
    Foreground,
    /// Starts or stops [`FromKeeper::Output`]. It is answered like `Sync`, so the output goes on from a known screen.
    Tap(bool),
    /// Starts or stops recording. Before [`ToKeeper::Start`], it takes in the program's first output.
    Record(Option<Order>),
    Locate(Locate),
}

/// What to record, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub folder: PathBuf,
    /// For all the files in the folder.
    pub max_bytes: u64,
    pub keys: bool,
    /// Keeps keys too, but masks their text.
    pub evidence: bool,
    /// These go into each file's header.
    pub title: String,
    pub one_shot: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Recorded {
    Off,
    /// With the file that is being written.
    On {
        id: u64,
        keys: bool,
        evidence: bool,
    },
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Done,
    Refused(String),
    History(History),
    Found(Found),
    Text(String),
    Foreground(Option<u32>),
    Located(Located),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FromKeeper {
    /// First on every connection. A whole frame and the unacknowledged signals follow.
    Hello(Greeting),
    /// Instead of `Hello`, if the program could not be started.
    Failed(String),
    Frame(Frame),
    /// Numbered from `first`.
    Signals {
        first: u64,
        signals: Vec<Signal>,
    },
    Answer {
        id: u64,
        answer: Answer,
    },
    InputRefused(String),
    /// The program's output as it is. Some is dropped if the server falls far behind.
    Output(Vec<u8>),
    /// After the greeting, and whenever it changes.
    Recorded(Recorded),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Greeting {
    pub version: u32,
    pub keeper_pid: u32,
    pub pid: u32,
    /// The last of each signal that describes a state, acknowledged or not.
    pub latest: Vec<Signal>,
}

/// Something that a program told its terminal, other than what to show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Signal {
    Title(String),
    Bell,
    /// OSC 7.
    Cwd(String),
    /// OSC 9, 99 and 777.
    Notification {
        title: String,
        body: String,
    },
    /// OSC 9;4.
    Progress {
        state: u8,
        percent: u8,
    },
    /// OSC 52.
    Clipboard(String),
    /// What follows `133;`.
    Shell(String),
    /// What follows `7501;`.
    Status(String),
    /// Why the rows could not be saved; `None` once they can again.
    Unsaved(Option<String>),
    /// The exit status, or 128 plus the number of the signal that ended the program. It comes after all
    /// that the program said.
    Exit(i32),
    /// Stands for this many, up to its own number, that were dropped before a server acknowledged them.
    Lost(u64),
}

/// A message with its length in front.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut bytes = postcard::to_extend(message, vec![0; 4]).expect("a Vec takes any message");
    let length = (bytes.len() - 4) as u32;
    bytes[..4].copy_from_slice(&length.to_be_bytes());
    bytes
}
