//! Keeps the server's copy of the layout current, and keeps what the person's other pages saved.

use gloo_timers::callback::Timeout;
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use super::Msg;
use crate::connection::api;
use crate::model::desk::layout::Layout;
use crate::model::desk::saver::Saver;

/// Opening a pane by its address changes the layout, and saving that must not compete with the first frame.
const FIRST_FRAME_MS: u32 = 500;

pub struct LayoutSaver {
    saver: Saver,
    send: Callback<Msg>,
}

impl LayoutSaver {
    pub fn new(send: Callback<Msg>) -> Self {
        Self { saver: Saver::default(), send }
    }

    pub fn start(&mut self, saved: Layout) {
        self.saver.start(saved);
        let send = self.send.clone();
        Timeout::new(FIRST_FRAME_MS, move || send.emit(Msg::Saved(Ok(())))).forget();
    }

    pub fn reconnected(&mut self) {
        self.saver.reconnected();
    }

    pub fn keep(&mut self, layout: &Layout) {
        let Some(base) = self.saver.begin(layout) else { return };
        let (own, send) = (layout.clone(), self.send.clone());
        spawn_local(async move { send.emit(Msg::Saved(save(&own, &base).await)) });
    }

    /// Fails with the server's reason if it refused. No answer at all shows as the page being offline.
    pub fn finish(&mut self, outcome: Result<(), api::Error>) -> Result<(), String> {
        self.saver.finish(outcome.is_ok());
        outcome.or_else(|error| error.status.map_or(Ok(()), |_| Err(error.message)))
    }
}

/// It merges again whenever another page has saved first.
async fn save(own: &Layout, base: &Layout) -> Result<(), api::Error> {
    let mut saved = api::layout().await?;
    loop {
        let merged = own.merged(base, Layout::load(&saved)).save();
        saved = api::swap_layout(saved, merged.clone()).await?;
        if saved == merged {
            return Ok(());
        }
    }
}
