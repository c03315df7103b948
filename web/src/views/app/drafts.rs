//! Keeps each pane's draft, in the page and in the browser's storage, and sends it.

use std::collections::BTreeMap;
use std::rc::Rc;

use overpane_shared::pane::PaneId;
use overpane_shared::prompt::Receipt;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{File, HtmlTextAreaElement};
use yew::Callback;

use super::Msg;
use super::keyboard::compose_box;
use crate::connection::api;
use crate::dom::{self, Stored};
use crate::model::compose::{Draft, StoredDrafts, storage_key, words};
use crate::model::desk::Desk;
use crate::model::desk::commands::PaneCommand;
use crate::model::desk::faces::Face;
use crate::model::desk::toasts::Tone;
use crate::model::focus::{Focus, Target};
use crate::model::link::RequestFailure;
use crate::views::conversation;

const DRAFTS: Stored = Stored::Lasting("overpane.drafts");

pub enum ComposeMsg {
    /// The person has typed. The text is read from the box.
    Typed,
    /// Sends what the box held when the person asked.
    Send(String),
    Settled(PaneId, Result<Receipt, RequestFailure>),
    Target(PaneId, bool),
    /// Has the next prompt wait for this time, or with None go as soon as it can.
    Schedule(Option<String>),
    Insert(String),
    Attach(Vec<File>),
    /// A file's name, and its path or why it has none.
    Uploaded(String, Result<String, String>),
    Close,
}

pub struct Drafts {
    /// The drafts of the panes whose box has ever been open.
    all: BTreeMap<PaneId, Rc<Draft>>,
    open: Vec<PaneId>,
    send: Callback<Msg>,
}

impl Drafts {
    pub fn new(send: Callback<Msg>) -> Self {
        Self { all: BTreeMap::new(), open: Vec::new(), send }
    }

    pub fn shown(&self, pane: PaneId, desk: &Desk) -> Option<&Rc<Draft>> {
        self.all.get(&pane).filter(|_| self.open.contains(&pane) || is_always_open(pane, desk))
    }

    pub fn open(&mut self, id: PaneId, desk: &Desk) {
        if !self.open.contains(&id) && !is_always_open(id, desk) {
            self.open.push(id);
        }
        self.prepare(id, desk);
    }

    /// Must follow every change of the desk.
    pub fn follow(&mut self, desk: &Desk) {
        desk.shown().into_iter().filter(|id| is_always_open(*id, desk)).for_each(|id| self.prepare(id, desk));
    }

    fn prepare(&mut self, id: PaneId, desk: &Desk) {
        let stored = || load().remove(&storage_key(desk.pane(id)?));
        self.all.entry(id).or_insert_with(|| Rc::new(Draft::new(id, stored())));
    }

    /// The box is read and written here and now, since a render can trail the person's typing.
    pub fn handle(
        &mut self,
        id: PaneId,
        message: ComposeMsg,
        online: bool,
        desk: &mut Rc<Desk>,
        focus: &mut Focus,
    ) {
        let Some(mut draft) = self.all.get(&id).map(|draft| Draft::clone(draft)) else { return };
        let (element, stored) = (text_area(id), draft.keep());
        element.iter().for_each(|element| draft.text = element.value());
        self.change(&mut draft, message, online, desk, focus);
        if let Some(element) = element.filter(|element| element.value() != draft.text) {
            element.set_value(&draft.text);
        }
        if draft.keep() != stored && !store(&draft, desk, online) {
            Rc::make_mut(desk).fail("This browser would not keep the draft. It lasts until a reload.".into());
        }
        self.all.insert(id, Rc::new(draft));
    }

    fn change(
        &mut self,
        draft: &mut Draft,
        message: ComposeMsg,
        online: bool,
        desk: &mut Rc<Desk>,
        focus: &mut Focus,
    ) {
        let id = draft.pane;
        let tell = self.send.reform(move |message| Msg::Compose(id, message));
        match message {
            ComposeMsg::Typed if draft.is_sending() || draft.failures().next().is_some() => {}
            ComposeMsg::Typed => draft.outcomes.clear(),
            ComposeMsg::Send(_) if !online => {}
            ComposeMsg::Send(text) => {
                conversation::go_to_the_latest(id);
                for (pane, prompt) in draft.send(&text, desk.panes(), &api::request_id()) {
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
                let is_shown = text_area(id).is_some();
                if let Some((_, outcome)) = draft.failures().find(|(other, _)| *other == pane && !is_shown) {
                    let text = format!("Your prompt is still in its box. {}", words::outcome(outcome));
                    Rc::make_mut(desk).toasts.add(Tone::Failure, Some(id), text);
                }
            }
            ComposeMsg::Target(pane, chosen) => draft.target(pane, chosen),
            ComposeMsg::Schedule(at) => draft.at = at,
            ComposeMsg::Insert(text) => {
                draft.add_paragraph(&text);
                *focus = Focus::To(Target::ComposeBox(id));
            }
            ComposeMsg::Attach(files) => {
                draft.uploads.extend(files.iter().map(File::name));
                *focus = Focus::To(Target::ComposeBox(id));
                spawn_local(async move {
                    for file in files {
                        tell.emit(ComposeMsg::Uploaded(file.name(), api::upload(id, file).await));
                    }
                });
            }
            ComposeMsg::Uploaded(name, path) => {
                draft.attach(&name, path.as_deref().ok());
                if let Err(why) = path {
                    Rc::make_mut(desk).toasts.add(
                        Tone::Failure,
                        Some(id),
                        format!("{name} was not uploaded: {why}"),
                    );
                }
            }
            ComposeMsg::Close => {
                self.open.retain(|other| *other != id);
                focus.request_terminal();
            }
        }
    }
}

/// As it is under a conversation.
fn is_always_open(id: PaneId, desk: &Desk) -> bool {
    let takes_prompts = |pane| PaneCommand::Compose.suits(pane) && desk.offers_on(pane, PaneCommand::Compose);
    desk.face(id) == Face::Conversation && desk.pane(id).is_some_and(takes_prompts)
}

fn text_area(pane: PaneId) -> Option<HtmlTextAreaElement> {
    dom::document().query_selector(&compose_box(pane)).ok()?.map(JsCast::unchecked_into)
}

fn load() -> StoredDrafts {
    DRAFTS.get().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

/// Leaves alone what other tabs keep for other panes, and drops the drafts of panes that are gone. Returns false
/// if the browser refused.
fn store(draft: &Draft, desk: &Desk, online: bool) -> bool {
    let Some(key) = desk.pane(draft.pane).map(storage_key) else { return true };
    let (mut all, known): (_, Vec<_>) = (load(), desk.panes().iter().map(|pane| storage_key(pane)).collect());
    all.retain(|other, _| *other != key && (!online || known.contains(other)));
    all.extend(draft.keep().map(|stored| (key, stored)));
    DRAFTS.set(&serde_json::to_string(&all).unwrap_or_default())
}
