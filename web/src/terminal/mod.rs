//! The page's terminals, as the rest of the page sees them.

mod display;
mod drawing;
pub mod input;
mod overlay;
mod pane;
mod preview;
mod replay;
mod requests;
mod state;
mod tiles;

use std::pin::Pin;
use std::rc::Rc;

use overpane_shared::api::Appearance;
use overpane_shared::keys::{KeyPress, Mods};
use overpane_shared::pane::PaneId;
use overpane_shared::screen::Screen;
use overpane_shared::search::Search;
use overpane_shared::socket::{Driver, Request, Rows};
use web_sys::{File, HtmlElement};

use self::pane::Progress;
use self::state::{Shared, State};
use crate::dom::steady_now;
pub use crate::model::desk::commands::TerminalCommand as Command;
use crate::model::terminal::metrics::Metrics;
use crate::model::terminal::paths::Mention;
use crate::model::terminal::recovery::Event;

/// The uploaded file's path, or why there is none.
pub type Uploading = Pin<Box<dyn Future<Output = Result<String, String>>>>;

/// What terminals need from the page. Each of these may call back into [`Terminals`].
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
    /// This text is to be shown in a toast.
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
    /// Something was typed in a pane that the person may only watch.
    ReadOnly(PaneId),
    /// The key bar's modifiers that are held for the next key.
    Sticky(Mods),
    /// A `path:line` is to be opened.
    File(PaneId, Mention),
    /// An address on that pane's own machine is to be opened.
    LocalAddress(PaneId, String),
    /// Whether the pane has a size from elsewhere that is not its box's.
    MayFit(PaneId, bool),
    /// A pinch asks for this one.
    FontSize(u8),
}

/// One per page. It owns the one canvas, which lies under the chrome. Frames never pass through Yew.
#[derive(Clone)]
pub struct Terminals(Rc<Shared>);

impl PartialEq for Terminals {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Terminals {
    pub fn new(host: Host) -> Self {
        Self(Shared::new(host))
    }

    pub fn set_appearance(&self, appearance: &Appearance, dark: bool) {
        self.0.with(|state| state.set_appearance(appearance, dark));
    }

    /// Shows a pane in an empty, transparent, positioned box, and follows that box's size.
    pub fn mount(&self, pane: PaneId, body: &HtmlElement) {
        self.0.with(|state| state.mount(pane, body));
    }

    /// Stops the pane's frames. Its scroll position and selection are kept.
    pub fn unmount(&self, pane: PaneId) {
        self.0.with(|state| state.unmount(pane));
    }

    /// Keeps a small picture of one pane in an empty box, and sizes the box. None ends it.
    pub fn preview(&self, wanted: Option<(PaneId, &HtmlElement)>) {
        self.0.with(|state| state.set_preview(wanted));
    }

    /// Keeps the latest rows of a pane in an empty, transparent, positioned box, at no less than that box's
    /// font size. None ends it.
    pub fn tile(&self, pane: PaneId, body: Option<&HtmlElement>) {
        self.0.with(|state| state.set_tile(pane, body));
    }

    /// Takes an empty, transparent, positioned box for recorded screens. None ends it.
    pub fn replay(&self, body: Option<&HtmlElement>) {
        self.0.with(|state| state.set_replay(body));
    }

    pub fn show_replay(&self, screen: &Screen) {
        self.0.with(|state| state.show_replay(screen));
    }

    /// Whether the pane is being watched, and a frame of this watch is on the page.
    pub fn is_drawn(&self, pane: PaneId) -> bool {
        self.0.with(|state| {
            state.panes.get(&pane).is_some_and(|pane| pane.watched && pane.progress == Progress::Drawn)
        })
    }

    /// The pane is gone.
    pub fn forget(&self, pane: PaneId) {
        self.0.with(|state| {
            state.unmount(pane);
            state.panes.remove(&pane);
        });
    }

    /// Boxes may have moved without changing their size.
    pub fn relayout(&self) {
        self.0.with(State::relayout);
    }

    /// A pane that is not running has no cursor and takes no input.
    pub fn set_running(&self, pane: PaneId, running: bool) {
        self.0.with(|state| state.set_running(pane, running));
    }

    /// A read-only pane takes no input, and this page does not begin to drive it.
    pub fn set_read_only(&self, pane: PaneId, read_only: bool) {
        self.0.with(|state| {
            state.panes.entry(pane).or_default().driving.is_read_only = read_only;
            state.changed(pane);
        });
    }

    /// Drives the pane, whoever does now.
    pub fn take_over(&self, pane: PaneId) {
        self.0.with(|state| {
            state.panes.entry(pane).or_default().driving.take_over();
            state.changed(pane);
        });
    }

    pub fn focus(&self, pane: PaneId) {
        self.0.with(|state| state.focus(pane));
    }

    /// Makes it the pane that a key goes to, if nothing has the focus then.
    pub fn aim_at(&self, pane: PaneId) {
        self.0.with(|state| state.make_current(pane));
    }

    /// A key of the key bar.
    pub fn press(&self, pane: PaneId, press: KeyPress) {
        self.0.with(|state| state.press_bar_key(pane, press));
    }

    /// Answered with [`Report::Sticky`].
    pub fn toggle_sticky(&self, pane: PaneId, mods: Mods) {
        self.0.with(|state| state.toggle_sticky(pane, mods));
    }

    /// Must be called after each `Hello`.
    pub fn connected(&self) {
        self.0.with(|state| state.set_online(true));
    }

    pub fn disconnected(&self) {
        self.0.with(|state| state.set_online(false));
    }

    /// Takes rows from the server, and acknowledges a frame.
    pub fn rows(&self, rows: Rows) {
        self.0.with(|state| state.rows(rows));
    }

    pub fn driver(&self, pane: PaneId, driver: Driver) {
        self.0.with(|state| state.driver(pane, driver));
    }

    /// A program has set the clipboard.
    pub fn clipboard(&self, pane: PaneId, text: String) {
        self.0.with(|state| state.write_clipboard(pane, text));
    }

    /// The person is back after a long absence.
    pub fn returned(&self) {
        self.0.with(|state| state.recover(Event::Returned));
    }

    pub fn command(&self, pane: PaneId, command: Command) {
        self.0.with(|state| state.command(pane, command));
    }

    /// Answered with [`Report::Matches`], and again whenever they change.
    pub fn search(&self, pane: PaneId, search: Option<Search>) {
        self.0.with(|state| state.search(pane, search));
    }

    /// The font's, and how many device pixels a CSS pixel has.
    pub fn metrics(&self) -> (Metrics, f64) {
        self.0.with(|state| (state.display.metrics, state.display.viewport.ratio))
    }

    /// Whether the font that the settings name is not on this device.
    pub fn lacks_font(&self) -> bool {
        self.0.with(|state| !state.display.renderer.font.is_installed())
    }

    /// Text for a bug report.
    pub fn diagnostics(&self) -> String {
        self.0.with(|state| {
            let display = &state.display;
            let (viewport, cell) = (display.viewport, display.metrics);
            format!(
                "Canvas: {}x{} at ratio {}\nCell: {}x{}\n{}",
                viewport.width,
                viewport.height,
                viewport.ratio,
                cell.width,
                cell.height,
                display.renderer.diagnostics(steady_now())
            )
        })
    }
}
