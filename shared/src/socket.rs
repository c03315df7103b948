//! The messages on the WebSocket.
//!
//! A client sends [`Request`]s as binary postcard. The server sends [`Notice`]s as JSON text, which a page
//! from another build can still read, and [`Rows`] as binary postcard. Notices go first when both wait.
//!
//! A page connects to `/ws`, or `/ws?after=CURSOR` to get the events that it missed, and offers two
//! subprotocols: [`PROTOCOL`], and [`KEY_PROTOCOL`] followed by its key.

use serde::{Deserialize, Serialize};

use crate::api::Appearance;
use crate::geometry::{CellPixels, Size};
use crate::hosts::Host;
use crate::palette::Palette;
use crate::pane::{Event, Pane, PaneId};
use crate::people::Person;
use crate::presence::Visitor;
use crate::screen::Frame;
use crate::search::{Found, History, HistoryRange, Locate, Located, Search};
use crate::workspace::Project;

pub const PROTOCOL: &str = "overpane";
pub const KEY_PROTOCOL: &str = "key.";

/// How often the server sends [`Notice::Beat`]. It drops a client that is silent for six of them.
pub const BEAT_MS: u32 = 5000;

/// The most bytes in one [`Request::Input`].
pub const MAX_INPUT: usize = 8 << 20;

/// The shortest time between frames of sustained output.
pub const FASTEST_MS: u16 = 33;

/// What a client would make of a pane if it drove it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fit {
    pub size: Size,
    pub cell: CellPixels,
    pub palette: Palette,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request {
    /// Starts frames, at most one per `interval_ms`. The first is whole and current. It is answered with
    /// [`Notice::Driver`]. Sent again, it starts over with a whole frame.
    Watch { pane: PaneId, interval_ms: u16 },
    /// Stops frames and gives up driving. Frames already on their way still arrive.
    Unwatch { pane: PaneId },
    /// Must follow each [`Rows::Frame`], whether it was used or not.
    Ack,
    /// `at` is the client's estimate of the server's clock: the last `now` that it heard, plus the time
    /// since. Input that a stalled link held up for seconds is refused, with [`Notice::Refused`].
    Input { pane: PaneId, at: u64, bytes: Vec<u8> },
    /// Takes over a watched pane's size, or updates it. When a driver goes, the one before takes over again.
    /// While another person drives and is active, this and `Input` are refused.
    Drive { pane: PaneId, fit: Fit },
    /// Answered with [`Rows::History`].
    History { pane: PaneId, range: HistoryRange },
    /// Answered with [`Rows::Found`], which repeats `id`.
    Search { pane: PaneId, id: u32, search: Search },
    /// Whether a person is at this client. It starts as absent.
    Presence { present: bool },
    /// Asks for a [`Notice::Beat`] now.
    Ping,
    /// Answers a [`Notice::Beat`].
    Pong,
    /// A [`Request::Drive`] that is deliberate, and so is taken from an active person too.
    TakeOver { pane: PaneId, fit: Fit },
    /// The pane that has the focus, for those who follow this client's view.
    Focus { pane: Option<PaneId> },
    /// Answered with [`Rows::Located`].
    Locate { pane: PaneId, locate: Locate },
}

impl Request {
    /// The pane whose terminal it is for.
    pub fn pane_mut(&mut self) -> Option<&mut PaneId> {
        match self {
            Self::Watch { pane, .. } | Self::Unwatch { pane } | Self::Input { pane, .. } => Some(pane),
            Self::Drive { pane, .. } | Self::TakeOver { pane, .. } => Some(pane),
            Self::History { pane, .. } | Self::Search { pane, .. } | Self::Locate { pane, .. } => Some(pane),
            Self::Ack | Self::Presence { .. } | Self::Ping | Self::Pong | Self::Focus { .. } => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Driver {
    #[default]
    Nobody,
    You,
    Other,
    /// Nobody, since `overpane resize` has just set a size that is meant to stand.
    Dismissed,
}

/// The first message on every connection.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hello {
    /// Keep this field's name and place: pages from older builds read it to learn that they must reload.
    pub build: String,
    /// The server's clock, in milliseconds from any start.
    pub now: u64,
    pub panes: Vec<Pane>,
    /// Where in the event log this connection starts.
    pub cursor: String,
    /// As last saved through `/api/v1/layout`.
    pub layout: Option<String>,
    pub appearance: Appearance,
    /// The home folder, to shorten paths with.
    pub home: String,
    pub problems: Vec<String>,
    pub you: Person,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    Hello(Hello),
    Beat {
        now: u64,
    },
    /// A pane is new or has changed.
    Pane(Box<Pane>),
    Gone {
        pane: PaneId,
    },
    /// The next entry of the event log. `Pane` and `Gone` carry the state; this is for telling people.
    Event(Event),
    Driver {
        pane: PaneId,
        driver: Driver,
    },
    /// Another person drives a pane that this client drove.
    TakenOver {
        pane: PaneId,
        by: String,
    },
    /// Every other client, whenever that changes. A connection starts with none.
    Presence(Vec<Visitor>),
    /// Every host, whenever that changes. A connection starts with none.
    Hosts(Vec<Host>),
    /// Every port that this person may open, whenever that changes. A connection starts with none.
    Ports(Vec<crate::preview::PanePort>),
    /// A program set the clipboard. Only the pane's driver is told.
    Clipboard {
        pane: PaneId,
        text: String,
    },
    /// All that is wrong with the server now, such as a full disk.
    Problems(Vec<String>),
    /// All of them, after the hello and after each change. Only operators are told.
    Projects(Vec<Project>),
    /// A request was not carried out.
    Refused {
        pane: Option<PaneId>,
        message: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rows {
    Frame { pane: PaneId, frame: Frame },
    History { pane: PaneId, history: History },
    Found { pane: PaneId, id: u32, result: Result<Found, String> },
    Located { pane: PaneId, located: Located },
}
