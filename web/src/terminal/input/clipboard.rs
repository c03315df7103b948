//! Copy, paste, and files that are pasted or dropped.

use gloo_events::{EventListener, EventListenerOptions};
use gloo_utils::{document, window};
use js_sys::Array;
use overpane_shared::pane::PaneId;
use overpane_shared::paste;
use overpane_shared::socket::MAX_INPUT;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::spawn_local;
use web_sys::{
    Blob, Clipboard, ClipboardEvent, ClipboardItem, DataTransfer, DragEvent, File, FileList, HtmlDocument,
};

use crate::terminal::state::State;

/// An upload that takes longer is announced.
const SLOW_UPLOAD_MS: u32 = 1000;

enum Content {
    Text(String),
    Files(Vec<File>),
}

impl State {
    fn shortcut(&self, letter: char) -> String {
        format!("{}{letter}", if self.input.is_mac() { "⌘" } else { "Ctrl+Shift+" })
    }

    pub(super) fn copy(&mut self, id: PaneId) {
        match self.panes.get_mut(&id).filter(|pane| pane.view.selection.is_some()) {
            Some(pane) => pane.awaits_copy = true,
            None => {
                return self
                    .input
                    .refused_copy
                    .take()
                    .into_iter()
                    .for_each(|text| self.write_clipboard(id, text));
            }
        }
        self.finish_copy(id);
        if !self.online && self.panes.get_mut(&id).is_some_and(|pane| std::mem::take(&mut pane.awaits_copy)) {
            self.tell("Not copied: part of the selection is still on the server. Copy again once connected.");
        }
    }

    /// Carries out a copy whose rows have all arrived.
    pub fn finish_copy(&mut self, id: PaneId) {
        let Some(pane) = self.panes.get_mut(&id).filter(|pane| pane.awaits_copy) else { return };
        let Some(selection) = &pane.view.selection else {
            pane.awaits_copy = false;
            return self.tell("Not copied: the selected text changed. Select it again.");
        };
        if let Some(text) = selection.text(&pane.view.buffer) {
            pane.awaits_copy = false;
            self.write_clipboard(id, text);
        }
    }

    /// Copy was chosen in the browser's own menu.
    pub(super) fn copied(&mut self, id: PaneId, event: &ClipboardEvent) {
        if event.default_prevented() {
            return;
        }
        event.prevent_default();
        let view = self.panes.get(&id).map(|pane| &pane.view);
        match view.and_then(|view| view.selection.as_ref()?.text(&view.buffer)) {
            Some(text) => give(event, &text),
            None => self.copy(id),
        }
    }

    pub fn write_clipboard(&mut self, id: PaneId, text: String) {
        self.input.refused_copy = None;
        let handle = self.handle.clone();
        self.later(move |_| {
            let written = write(&text);
            spawn_local(async move {
                if !written.await {
                    handle.with(|state| state.copy_refused(id, text));
                }
            });
        });
    }

    fn copy_refused(&mut self, id: PaneId, text: String) {
        self.input.refused_copy = Some(text);
        let keys = self.shortcut('C');
        self.tell(format!(
            "The browser kept pane {id} from setting the clipboard. Press {keys} to copy the text."
        ));
    }

    pub(super) fn pasted(&mut self, id: PaneId, event: &ClipboardEvent) {
        event.prevent_default();
        if self.input.key_has_pasted.as_mut().is_some_and(|pasted| std::mem::replace(pasted, true)) {
            return;
        }
        match event.clipboard_data().as_ref().and_then(content) {
            Some(content) => self.insert(id, content),
            // Chromium's Ctrl+Shift+V leaves out all but text, so an image has to be asked for.
            None => self.paste_from_clipboard(id),
        }
    }

    pub(super) fn dropped(&mut self, id: PaneId, event: &DragEvent) {
        event.prevent_default();
        self.focus(id);
        event
            .data_transfer()
            .as_ref()
            .and_then(content)
            .into_iter()
            .for_each(|content| self.insert(id, content));
    }

    pub(super) fn paste_from_clipboard(&mut self, id: PaneId) {
        let handle = self.handle.clone();
        spawn_local(async move {
            let content = read().await;
            handle.with(|state| match content {
                Ok(Some(content)) => state.insert(id, content),
                Ok(None) => state.tell("The clipboard holds no text or image."),
                Err(_) => {
                    let keys = if state.input.is_mac() { "⌘V" } else { "Shift+Insert" };
                    state.tell(format!(
                        "The browser kept the page from reading the clipboard. Press {keys} to paste."
                    ));
                }
            });
        });
    }

    fn insert(&mut self, id: PaneId, content: Content) {
        match content {
            _ if self.panes.get(&id).is_none_or(|pane| pane.stopped) => {}
            Content::Text(text) => self.paste(id, &text),
            Content::Files(files) => self.upload(id, files, false),
        }
    }

    fn paste(&mut self, id: PaneId, text: &str) {
        let bytes = paste::encode(text, &self.modes(id));
        if bytes.len() > MAX_INPUT {
            let limit = MAX_INPUT >> 20;
            return self
                .tell(format!("Not pasted: the text is over {limit} MB. Drop it here as a file instead."));
        }
        self.type_bytes(id, bytes);
    }

    /// Each path is a paste of its own, which is what agents look for an image in.
    fn upload(&mut self, id: PaneId, mut files: Vec<File>, follows_another: bool) {
        if files.is_empty() {
            return;
        }
        let (file, handle) = (files.remove(0), self.handle.clone());
        let name = file.name();
        let slow = format!("Uploading {name}…");
        let notice = handle.after(SLOW_UPLOAD_MS, |state| state.tell(slow));
        self.later(move |host| {
            let uploading = (host.upload)(id, file);
            spawn_local(async move {
                let path = uploading.await;
                drop(notice);
                handle.with(|state| {
                    match &path {
                        Ok(path) => {
                            state.type_bytes(id, follows_another.then_some(b' ').into_iter().collect());
                            state.paste(id, &shlex::try_quote(path).unwrap_or_default());
                        }
                        Err(why) => state.tell(format!("{name} was not uploaded: {why}")),
                    }
                    state.upload(id, files, follows_another || path.is_ok());
                });
            });
        });
    }
}

pub fn files_of(list: Option<FileList>) -> Vec<File> {
    list.iter().flat_map(|list| (0..list.length()).filter_map(|at| list.get(at))).collect()
}

/// None if it is to be taken as text.
pub fn files_in(data: &DataTransfer) -> Option<Vec<File>> {
    // Office programs put a picture of copied text beside it. A file manager puts the file's name, but no HTML.
    let is_rich_text = text_in(data).is_some() && data.types().includes(&"text/html".into(), 0);
    Some(files_of(data.files())).filter(|files| !files.is_empty() && !is_rich_text)
}

fn text_in(data: &DataTransfer) -> Option<String> {
    data.get_data("text/plain").ok().filter(|text| !text.is_empty())
}

fn content(data: &DataTransfer) -> Option<Content> {
    files_in(data).map(Content::Files).or_else(|| text_in(data).map(Content::Text))
}

/// A page that is served over plain HTTP from another machine has none.
fn clipboard() -> Option<Clipboard> {
    window().is_secure_context().then(|| window().navigator().clipboard())
}

fn give(event: &ClipboardEvent, text: &str) {
    event.clipboard_data().iter().for_each(|data| _ = data.set_data("text/plain", text));
}

/// Starts at once, while the key press still counts as leave to copy.
fn write(text: &str) -> impl Future<Output = bool> + use<> {
    let writing = clipboard().map(|clipboard| clipboard.write_text(text));
    let written = writing.is_none() && {
        let (text, mut options) = (text.to_owned(), EventListenerOptions::run_in_capture_phase());
        options.passive = false;
        let _listener = EventListener::new_with_options(&document(), "copy", options, move |event| {
            event.prevent_default();
            give(event.unchecked_ref(), &text);
        });
        document().unchecked_into::<HtmlDocument>().exec_command("copy") == Ok(true)
    };
    async move {
        match writing {
            Some(writing) => writing.await.is_ok(),
            None => written,
        }
    }
}

async fn read() -> Result<Option<Content>, JsValue> {
    let items: Array = clipboard().ok_or(JsValue::NULL)?.read().await?.unchecked_into();
    let Some(item) = items.iter().next().map(JsCast::unchecked_into::<ClipboardItem>) else {
        return Ok(None);
    };
    let has = |kind: &str| item.types().includes(&kind.into(), 0);
    if has("text/plain") {
        let blob: Blob = item.get_type("text/plain").await?.unchecked_into();
        Ok(blob.text().await?.as_string().map(Content::Text))
    } else if has("image/png") {
        let parts = Array::of1(&item.get_type("image/png").await?);
        Ok(Some(Content::Files(vec![File::new_with_blob_sequence(&parts, "image.png")?])))
    } else {
        Ok(None)
    }
}
