//! Keeps the server's copy of the layout current, one request at a time, and keeps what the person's other pages saved.

use gloo_timers::callback::Timeout;
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use super::Msg;
use crate::connection::api;
use crate::model::desk::layout::Layout;

/// Opening a pane by its address changes the layout, and saving that must not compete with the first frame.
const FIRST_FRAME_MS: u32 = 500;

#[derive(Default)]
pub struct Saver {
    /// What was last sent, or found on the server.
    sent: Layout,
    /// The last that the server is known to have taken.
    base: Layout,
    busy: bool,
    /// The last request failed. The next change or the next connection tries again.
    failed: bool,
    retry: bool,
}

impl Saver {
    pub fn start(&mut self, saved: Layout, send: &Callback<Msg>) {
        (self.base, self.sent, self.busy) = (saved.clone(), saved, true);
        let send = send.clone();
        Timeout::new(FIRST_FRAME_MS, move || send.emit(Msg::Saved(Ok(())))).forget();
    }

    /// A request that is still out was made before the break, and may yet fail.
    pub fn reconnected(&mut self) {
        self.retry = self.failed || self.busy;
    }

    pub fn keep(&mut self, layout: &Layout, send: &Callback<Msg>) {
        if self.busy || *layout == self.sent && !(self.failed && self.retry) {
            return;
        }
        (self.sent, self.busy, self.failed, self.retry) = (layout.clone(), true, false, false);
        let (own, base, send) = (layout.clone(), self.base.clone(), send.clone());
        spawn_local(async move {
            let save = async {
                api::save_layout(own.merged(&base, Layout::load(&api::layout().await?)).save()).await
            };
            send.emit(Msg::Saved(save.await))
        });
    }

    /// Returns the server's reason if it refused. No answer at all shows as the page being offline.
    pub fn finish(&mut self, outcome: Result<(), api::Error>) -> Option<String> {
        (self.busy, self.failed) = (false, outcome.is_err());
        if outcome.is_ok() {
            self.base = self.sent.clone();
        }
        outcome.err().filter(|error| error.status.is_some()).map(|error| error.message)
    }
}
