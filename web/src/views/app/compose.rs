//! Keeps each pane's draft, in the page and in the browser's storage, and sends it.

use std::collections::BTreeMap;
use std::rc::Rc;

use overpane_shared::pane::PaneId;
use overpane_shared::prompt::Receipt;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{File, HtmlTextAreaElement};

use super::{App, Msg, window};
use crate::connection::api;
use crate::dom::{self, Stored};
use crate::model::compose::{Draft, StoredDrafts, storage_key, words};
use crate::model::desk::toasts::Tone;
use crate::model::link::RequestFailure;
use crate::model::link::reattach::Status;

const SHELF: Stored = Stored::Lasting("overpane.drafts");

pub enum ComposeMsg {
    /// The box has the text.
    Typed,
    /// With what the box held at that moment.
    Send(String),
    Settled(PaneId, Result<Receipt, RequestFailure>),
    Target(PaneId, bool),
    Insert(String),
    Attach(Vec<File>),
    /// A file's name, and its path or why it has none.
    Uploaded(String, Result<String, String>),
    Close,
}

#[derive(Default)]
pub struct Drafts {
    /// Those of the panes whose box has been open.
    all: BTreeMap<PaneId, Rc<Draft>>,
    open: Vec<PaneId>,
}

impl Drafts {
    pub fn shown(&self, pane: PaneId) -> Option<&Rc<Draft>> {
        self.all.get(&pane).filter(|_| self.open.contains(&pane))
    }
}

impl App {
    /// Opens the box and gives it the keyboard. If it has the keyboard already, closes it.
    pub(super) fn compose(&mut self, id: PaneId) {
        if window::focus_is_in(&format!("[data-pane={id}] .compose")) {
            return self.on_compose(id, ComposeMsg::Close);
        }
        self.open_box(id);
    }

    pub(super) fn open_box(&mut self, id: PaneId) {
        if !self.drafts.open.contains(&id) {
            self.drafts.open.push(id);
        }
        let kept = || shelf().remove(&storage_key(self.desk.pane(id)?));
        self.drafts.all.entry(id).or_insert_with(|| Rc::new(Draft::new(id, kept())));
        self.show(id);
        self.summon(text_box(id));
    }

    /// The box is read and written here and now, since a render can trail the person's typing.
    pub(super) fn on_compose(&mut self, id: PaneId, message: ComposeMsg) {
        let Some(mut draft) = self.drafts.all.get(&id).map(|draft| Draft::clone(draft)) else { return };
        let element = dom::document().query_selector(&text_box(id)).ok().flatten();
        let element = element.map(JsCast::unchecked_into::<HtmlTextAreaElement>);
        let kept = draft.keep();
        element.iter().for_each(|element| draft.text = element.value());
        self.change_draft(&mut draft, message, element.is_some());
        if let Some(element) = element.filter(|element| element.value() != draft.text) {
            element.set_value(&draft.text);
        }
        if draft.keep() != kept {
            self.shelve(&draft);
        }
        self.drafts.all.insert(id, Rc::new(draft));
    }

    fn change_draft(&mut self, draft: &mut Draft, message: ComposeMsg, is_shown: bool) {
        let id = draft.pane;
        let tell = self.send.reform(move |message| Msg::Compose(id, message));
        match message {
            ComposeMsg::Typed if draft.is_sending() || draft.failures().next().is_some() => {}
            ComposeMsg::Typed => draft.outcomes.clear(),
            ComposeMsg::Send(_) if self.status != Status::Live => {}
            ComposeMsg::Send(text) => {
                for (pane, prompt) in draft.send(&text, self.desk.panes(), &api::request_id()) {
                    let tell = tell.clone();
                    spawn_local(async move {
                        tell.emit(ComposeMsg::Settled(
                            pane,
                            api::prompt(pane, &prompt).await.map_err(RequestFailure::from),
                        ))
                    });
                }
            }
            ComposeMsg::Settled(pane, result) => {
                draft.settle(pane, result);
                if let Some((_, outcome)) = draft.failures().find(|(other, _)| *other == pane && !is_shown) {
                    let text = format!("Your prompt is still in its box. {}", words::outcome(outcome));
                    self.desk_mut().toasts.add(Tone::Failure, Some(id), text);
                }
            }
            ComposeMsg::Target(pane, chosen) => draft.target(pane, chosen),
            ComposeMsg::Insert(text) => {
                draft.add_paragraph(&text);
                self.summon(text_box(id));
            }
            ComposeMsg::Attach(files) => {
                draft.uploads.extend(files.iter().map(File::name));
                self.summon(text_box(id));
                spawn_local(async move {
                    for file in files {
                        tell.emit(ComposeMsg::Uploaded(file.name(), api::upload(id, file).await));
                    }
                });
            }
            ComposeMsg::Uploaded(name, path) => {
                draft.attach(&name, path.as_deref().ok());
                if let Err(why) = path {
                    self.desk_mut().toasts.add(
                        Tone::Failure,
                        Some(id),
                        format!("{name} was not uploaded: {why}"),
                    );
                }
            }
            ComposeMsg::Close => {
                self.drafts.open.retain(|other| *other != id);
                self.refocus = true;
            }
        }
    }

    /// Leaves alone what other tabs keep for other panes, and drops the drafts of panes that are gone.
    fn shelve(&mut self, draft: &Draft) {
        let Some(key) = self.desk.pane(draft.pane).map(storage_key) else { return };
        let (mut shelf, known): (_, Vec<_>) = (shelf(), self.desk.panes().iter().map(storage_key).collect());
        shelf.retain(|other, _| *other != key && (self.status != Status::Live || known.contains(other)));
        shelf.extend(draft.keep().map(|kept| (key, kept)));
        if !SHELF.set(&serde_json::to_string(&shelf).unwrap_or_default()) {
            self.desk_mut().fail("This browser would not keep the draft. It lasts until a reload.".into());
        }
    }
}

fn shelf() -> StoredDrafts {
    SHELF.get().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

fn text_box(pane: PaneId) -> String {
    format!("[data-pane={pane}] .compose [name=prompt]")
}
