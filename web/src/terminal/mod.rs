//! The page's terminals, as the rest of the page sees them.

use std::pin::Pin;
use std::rc::Rc;

use overpane_shared::api::Appearance;
use overpane_shared::pane::PaneId;
use overpane_shared::search::Search;
use overpane_shared::socket::{Driver, Request, Rows};
use web_sys::{File, HtmlElement};

/// The uploaded file's path, or why there is none.
pub type Uploading = Pin<Box<dyn Future<Output = Result<String, String>>>>;

/// What terminals need from the page.
pub struct Host {
    /// False if offline: the request is dropped, never queued.
    pub send: Box<dyn Fn(Request) -> bool>,
    /// The estimate of the server's clock.
    pub clock: Box<dyn Fn() -> u64>,
    pub upload: Box<dyn Fn(PaneId, File) -> Uploading>,
    pub report: Box<dyn Fn(Report)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    Focused(PaneId),
    /// `webgl` or `dom`.
    Renderer(&'static str),
    /// For a toast.
    Message(String),
    /// `current` counts from 1, and is 0 if there is none.
    Matches {
        pane: PaneId,
        current: usize,
        total: usize,
        more: bool,
        error: Option<String>,
    },
    /// Something was typed while offline.
    NotSent(PaneId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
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

#[derive(Clone)]
pub struct Terminals(Rc<Host>);

impl PartialEq for Terminals {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Terminals {
    pub fn new(host: Host) -> Self {
        Self(Rc::new(host))
    }
    pub fn set_appearance(&self, _appearance: &Appearance, _dark: bool) {}
    pub fn mount(&self, _pane: PaneId, _body: &HtmlElement) {}
    pub fn unmount(&self, _pane: PaneId) {}
    pub fn forget(&self, _pane: PaneId) {}
    pub fn relayout(&self) {}
    pub fn set_running(&self, _pane: PaneId, _running: bool) {}
    pub fn focus(&self, _pane: PaneId) {}
    pub fn connected(&self) {}
    pub fn disconnected(&self) {}
    pub fn rows(&self, _rows: Rows) {}
    pub fn driver(&self, _pane: PaneId, _driver: Driver) {}
    pub fn clipboard(&self, _pane: PaneId, _text: String) {}
    pub fn returned(&self) {}
    pub fn command(&self, _pane: PaneId, _command: Command) {}
    pub fn search(&self, _pane: PaneId, _search: Option<Search>) {}
    pub fn diagnostics(&self) -> String {
        String::new()
    }
}
